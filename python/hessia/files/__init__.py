"""Columns of data in files.

`reading` finds the files and opens each as a `Source`, with one module for each format. A `Table`
joins the sources and applies the cut. Each format imports its library on first use.
"""

from hessia.files.reading import read
from hessia.files.table import Table
from hessia.files.writing import replacing, write

__all__ = ["Table", "read", "replacing", "write"]
