"""Delimited text.

`layout` finds the delimiter and the header in the first lines. `blocks` streams the rest with one
record on each line, and `reader` hands that to Arrow's parser. Columns that are not plain numbers
go through `cells`. `spelling` defines what a number looks like.
"""

from hessia.files.text.reader import Reader
from hessia.files.text.writer import write

__all__ = ["Reader", "write"]
