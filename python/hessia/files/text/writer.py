"""Writing CSV that reads back exactly and is safe to open in a spreadsheet."""

import gzip
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv

from hessia.files import arrow
from hessia.files.source import Array
from hessia.files.text.spelling import protect


def write(path: Path, columns: Mapping[str, Array]) -> None:
    """Write a header, and each number with the fewest digits that identify it."""
    arrays = [_cells(values) for values in columns.values()]
    table = pa.Table.from_arrays(arrays, names=list(columns))
    header = ",".join(_heading(name) for name in columns) + "\n"
    quoting = "needed" if any(values.dtype.kind == "U" for values in columns.values()) else "none"
    options = csv.WriteOptions(include_header=False, batch_size=65_536, quoting_style=quoting)
    with path.open("wb") as file:
        compressed = path.suffix.lower() == ".gz"
        # Digits barely compress better at the slower levels.
        with gzip.GzipFile("", "wb", 1, file, mtime=0) if compressed else file as stream:
            stream.write(header.encode())
            csv.write_csv(table, stream, options)


def _with_points(floats: Any) -> Any:
    """Write 1.0 and -0.0 where Arrow would write 1 and -0, which read back as integers."""
    import pyarrow.compute as pc

    return pc.replace_substring_regex(floats.cast(pa.large_string()), r"^(-?\d+)$", r"\1.0")


def _heading(name: str) -> str:
    text = protect(name)
    return text if text.isidentifier() else '"' + text.replace('"', '""') + '"'


def _cells(values: Array) -> Any:
    if values.dtype.kind == "U":
        words, where = np.unique(values, return_inverse=True)
        values = np.array([protect(word) for word in words.tolist()], dtype=str)[where]
    elif values.dtype.kind == "f":
        # The shortest digits of a float32 would read back as a different float64.
        values = values.astype(np.float64, copy=False)
        if (values == np.rint(values)).all() or np.signbit(values[values == 0]).any():
            return _with_points(arrow.from_numpy(values))
    return arrow.from_numpy(values)
