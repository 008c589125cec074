"""A measured scattering curve."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hessia.arguments import Floats, describe
from hessia.columns import column
from hessia.errors import DataError

_RESOLUTIONS = ("dq", "slit_length", "slit_width")
_COLUMNS = ("q", "intensity", "error", *_RESOLUTIONS)


@dataclass(frozen=True, init=False, repr=False, eq=False)
class Data:
    """A scattering curve, as read-only arrays with one value for each point.

    Every point is kept as given, in the order given. `ChiSquare` reports those that it cannot use.
    A number in place of an error or a resolution stands for all the points.

    Args:
        q: The scattering vector, in 1/Å.
        intensity: In 1/cm, if it is on an absolute scale.
        error: One σ of the intensity, or None if it is unknown.
        dq: One σ of the pinhole resolution, in 1/Å.
        slit_length: The slit's reach across q, in 1/Å.
        slit_width: The slit's reach along q, in 1/Å.
        name: What messages call the curve.
        notes: Sentences that the report of a fit must show.
        intensity_unit: Such as "1/cm" or "counts". None means that it is unknown.
    """

    q: Floats
    intensity: Floats
    error: Floats | None
    dq: Floats | None
    slit_length: Floats | None
    slit_width: Floats | None
    name: str | None
    notes: tuple[str, ...]
    intensity_unit: str | None

    def __init__(
        self,
        q: ArrayLike,
        intensity: ArrayLike,
        error: ArrayLike | None,
        dq: ArrayLike | None = None,
        slit_length: ArrayLike | None = None,
        slit_width: ArrayLike | None = None,
        *,
        name: str | None = None,
        notes: Iterable[str] = (),
        intensity_unit: str | None = None,
    ) -> None:
        points = len(column(q, "q"))
        given = (q, intensity, error, dq, slit_length, slit_width)
        for field, values in zip(_COLUMNS, given, strict=True):
            object.__setattr__(self, field, _per_point(values, field, points))
        for field, text in (("name", name), ("intensity_unit", intensity_unit)):
            if not isinstance(text, str | None):
                raise DataError(f"{field} must be a string or None, not {describe(text)}.")
            object.__setattr__(self, field, text)
        object.__setattr__(self, "notes", _sentences(notes))

    def __len__(self) -> int:
        return len(self.q)

    def __getitem__(self, selection: slice | ArrayLike) -> "Data":
        """Select points by a boolean mask, a slice or a list of indices."""
        try:
            rows = np.arange(len(self))[selection]  # type: ignore[index]
        except (IndexError, TypeError, ValueError):
            rows = np.array(0)
        if rows.ndim != 1:
            raise DataError(
                f"select from the {len(self)} points with a mask of that length, a slice or a "
                f"list of indices, not with {describe(selection)}."
            )
        state = self.__getstate__()
        chosen = {field: state[field][rows] for field in _COLUMNS if state[field] is not None}
        return Data(**state | chosen)

    # Python would otherwise iterate by indexing with integers.
    __iter__ = None

    def __getstate__(self) -> dict[str, Any]:
        return {field: getattr(self, field) for field in self.__dataclass_fields__}

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Copied arrays come back writeable.
        Data.__init__(self, **state)

    def __repr__(self) -> str:
        parts = [f"{len(self)} point{'s' * (len(self) != 1)}"]
        finite = self.q[np.isfinite(self.q)]
        if len(finite):
            parts.append(f"q from {finite.min():.4g} to {finite.max():.4g} 1/Å")
        if self.error is None:
            parts.append("no errors")
        parts += [f"with {field}" for field in _RESOLUTIONS if getattr(self, field) is not None]
        name = f" {self.name}" if self.name else ""
        return "\n  ".join([f"<sas.Data{name}: {', '.join(parts)}", *self.notes]) + ">"


def _per_point(values: ArrayLike | None, field: str, points: int) -> Floats | None:
    optional = field not in ("q", "intensity")
    if values is None and optional:
        return None
    array = column(values, field, scalar=optional)
    if array.ndim and len(array) != points:
        raise DataError(f"{field} has {len(array)} value(s), but q has {points}.")
    array = np.broadcast_to(array, points)
    if field in _RESOLUTIONS and (array < 0).any():
        row = int((array < 0).argmax())
        hint = " NIST's negative dq is a slit: pass slit_length=-dq." if field == "dq" else ""
        raise DataError(
            f"{field} is {array[row]:g} at point {row} (counting from 0), but a width cannot be "
            f"negative.{hint}"
        )
    # An array over bytes cannot be made writeable again.
    return np.frombuffer(array.tobytes(), np.float64)


def _sentences(notes: object) -> tuple[str, ...]:
    if isinstance(notes, str):
        return (notes,)
    if isinstance(notes, Iterable):
        sentences = tuple(notes)
        if all(isinstance(sentence, str) for sentence in sentences):
            return sentences
    raise DataError(f"notes must be a list of strings, not {describe(notes)}.")
