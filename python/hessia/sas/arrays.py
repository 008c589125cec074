"""Values of q and their resolution, as the engine borrows them."""

from typing import TypeAlias

import numpy as np

from hessia.arguments import Floats, floats
from hessia.errors import DataError

Smearing: TypeAlias = tuple[Floats | None, Floats | None, Floats | None]


def flat(array: Floats) -> Floats:
    """Give an array one dimension and a plain layout, without a copy if it has them."""
    row = array.ravel()
    return row if row.flags.aligned else row.copy()


def smearing(shape: tuple[int, ...], dq: object, length: object, width: object) -> Smearing:
    """Convert the resolution of values of q that have this shape."""
    return (
        _widths(dq, "dq", shape),
        _widths(length, "slit_length", shape),
        _widths(width, "slit_width", shape),
    )


def _widths(thing: object, what: str, shape: tuple[int, ...]) -> Floats | None:
    if thing is None:
        return None
    array = floats(thing, what)
    if array.size == 1 or array.shape == shape:
        return flat(array)
    try:
        return flat(np.broadcast_to(array, shape))
    except ValueError:
        raise DataError(
            f"{what} has the shape {array.shape} and q has {shape}. Give one number, or one for "
            "each q."
        ) from None
