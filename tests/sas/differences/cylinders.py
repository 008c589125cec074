"""Where sasmodels is wrong about cylinders. `test_cylinders.py` has the independent checks."""

import numpy as np
from oracle import Difference

THICK_RIM = Difference(
    "In 1-D it adds the rim to the core's half-width in each direction, which is the transform of"
    " no shape. That is up to 10% from the mean of its own 2-D intensity, unless the rim is thin.",
    adjust=lambda p: {**p, "thick_rim": 1e-3 * p["thick_rim"]},
)


def far_from_the_switch_of_si(q, p):
    lengths = np.array([p["radius"], p["edge_sep"], p["radius"] + p["edge_sep"]])
    arguments = np.outer(q, lengths)
    return ~((arguments > 4) & (arguments < 12)).any(axis=1)


DIFFERENCES = {
    "capped_cylinder": Difference(
        "Its half total length puts the centres of the caps outside the cylinder, as in a barbell.",
        modes=(5,),
    ),
    "core_shell_bicelle_elliptical": THICK_RIM,
    "core_shell_bicelle_elliptical_belt_rough": THICK_RIM,
    "flexible_cylinder": Difference("It weights a distribution of sizes by number, not volume."),
    "flexible_cylinder_elliptical": Difference(
        "Its intensity is too high by the factor axis_ratio, and it weights sizes by number.",
        where=lambda q, p: np.full(q.shape, p["axis_ratio"] == 1),
        adjust=lambda p: {**p, "axis_ratio": 1.0},
    ),
    "pearl_necklace": Difference(
        "Its sine integral is rough for arguments near 6, which costs up to 6e-4.",
        where=far_from_the_switch_of_si,
    ),
    "pringle": Difference(
        "It keeps only the first terms of the Bessel series, and is 67% low at q = 0.5.",
        where=lambda q, p: q * p["radius"] < 4.5,
    ),
}
