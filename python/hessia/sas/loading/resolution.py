"""Whether a column of a text file is a resolution, and which kind."""

import numpy as np

from hessia.arguments import Floats

# One instrument has one slit, and a merged curve has a few.
_MAX_SLITS = 3


def objection(width: Floats, q: Floats, intensity: Floats) -> str | None:
    """Say why these values cannot be a resolution."""
    if len(np.unique(width[width < 0])) > _MAX_SLITS:
        return "it has many different negative values"
    rows = np.flatnonzero((width > 0) & (q > 0) & np.isfinite(width + q + intensity))
    rows = rows[np.argsort(q[rows])]
    if not len(rows):
        return None
    width, q, intensity = width[rows], q[rows], intensity[rows]
    if (intensity > 0).all() and intensity.max() > 2 * intensity.min():
        share = width / intensity
        if share.max() < 1.01 * share.min():
            return f"it is {100 * share.mean():.3g} % of the intensity throughout"
    ratio = np.median(width / q)
    if ratio > 0.5:
        return f"it is typically {ratio:.3g} times q"
    quarter = max(1, len(rows) // 4)
    if np.median(width[:quarter]) > 3 * np.median(width[-quarter:]):
        return "it falls steeply as q grows, like an intensity or its error"
    return None


def pinhole_and_slit(width: Floats) -> tuple[Floats, Floats]:
    """Part dq from slit lengths, which NIST writes in the same column with a minus sign."""
    return np.where(width < 0, 0, width), np.where(width < 0, -width, 0)
