"""Columns that are not plain numbers: decimal commas, flags, text and mistakes."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hessia.errors import DataError, shortened
from hessia.files import arrow
from hessia.files.source import Array
from hessia.files.text import spelling
from hessia.files.text.blocks import FOLDED

_MISSING = f"^(?:{'|'.join(spelling.MISSING)})$"


def convert(cells: Any, column: str, locate: Callable[[int], str], *, decimal_comma: bool) -> Array:
    """Turn a whole column of strings into numbers, booleans or text.

    `decimal_comma` says that some other value in the file is known to have one.
    """
    cells = pc.utf8_trim_whitespace(_unquoted(cells))

    def fault(rows: Array, problem: str) -> DataError:
        row, count = int(rows.argmax()), int(rows.sum())
        more = f" (and {count - 1} more like it)" if count > 1 else ""
        value = shortened(cells[row].as_py().replace(FOLDED, " "), 40)
        return DataError(f'column "{column}" has "{value}" in {locate(row)}{more}, {problem}.')

    missing = _matches(cells, _MISSING)
    number = _matches(cells, spelling.NUMBER) & ~missing
    other = ~(number | missing)
    if other.any():
        grouped = other & _matches(cells, spelling.GROUPED)
        meant = number | grouped
        if meant.any():
            meant |= _matches(cells, spelling.DECORATED)
        if 2 * meant.sum() < (~missing).sum():
            return _flags_or_text(cells, missing)
        if grouped.any():
            raise fault(grouped, "which has thousands separators. Save the numbers without them")
        raise fault(other, "which is not a number. Correct the value or remove the row")

    comma, point = (number & _matches(cells, mark) for mark in (",", r"\."))
    if comma.any() and point.any():
        rarer = comma if comma.sum() <= point.sum() else point
        raise fault(rarer, "and so mixes commas with points. Write all with a decimal point")
    doubtful = point if decimal_comma else comma
    if doubtful.any() and _matches(cells, spelling.AMBIGUOUS)[doubtful].all():
        raise fault(
            doubtful,
            "which is ambiguous: the mark could separate decimals or thousands. "
            "Save the file with decimal points and no thousands separators",
        )
    return _numbers(cells, missing)


def _matches(cells: Any, pattern: str) -> Array:
    return arrow.to_numbers(pc.match_substring_regex(cells, pattern)).astype(bool, copy=False)


def _unquoted(cells: Any) -> Any:
    """Remove the quotes that the parser leaves when padding comes before them."""
    padded = r'^\s+"(.*)"\s*$'
    return (
        pc.replace_substring_regex(cells, padded, r"\1") if _matches(cells, padded).any() else cells
    )


def _numbers(cells: Any, missing: Array) -> Array:
    for old, new in ((",", "."), ("\N{MINUS SIGN}", "-"), ("D", "e"), ("d", "e")):
        cells = pc.replace_substring(cells, old, new)
    if missing.any():
        cells = pc.replace_substring_regex(cells, _MISSING, "nan")
    for kind in (pa.int64(), pa.uint64()):
        with suppress(pa.ArrowInvalid):
            # A failed cast is slow, as it carries on through every row.
            cells.slice(0, 100).cast(kind)
            return arrow.to_numbers(cells.cast(kind))
    return arrow.to_numbers(cells.cast(pa.float64()))


def _flags_or_text(cells: Any, missing: Array) -> Array:
    if (_matches(cells, spelling.BOOLEAN) | missing).all():
        flags = _matches(cells, "^[tT]")
        return np.where(missing, np.nan, flags) if missing.any() else flags
    text = arrow.to_strings(pc.replace_substring(cells, FOLDED, "\n"))
    marked = _matches(cells, "^'")
    if marked.any():
        words, where = np.unique(text[marked], return_inverse=True)
        text[marked] = np.array([spelling.unprotect(word) for word in words.tolist()])[where]
    return text
