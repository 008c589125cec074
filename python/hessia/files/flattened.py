"""A file seen with one row for each element of its lists, such as each muon of each event."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from hessia.errors import DataError
from hessia.files.source import Array, Options, Source


class Flattened(Source):
    """Joins the lists that are as long as those of `leader`, and repeats the plain columns."""

    def __init__(self, source: Source, leader: str) -> None:
        self.source, self.leader = source, leader
        self.format, self.advice = source.format, source.advice
        super().__init__(source.path, source.name, Options())

    @cached_property
    def _lengths(self) -> Array:
        lists = self.source.lists(self.leader)
        if lists is None:
            raise DataError(
                f'column "{self.leader}" of {self.name} holds no lists to flatten. '
                "Name a list column of a ROOT or Parquet file, or leave out flatten=."
            )
        return lists.lengths

    def _list(self) -> list[str]:
        return self.source.columns

    def _load(self, columns: Sequence[str]) -> list[Array]:
        return [self._elements(name) for name in columns]

    def _elements(self, column: str) -> Array:
        lists = self.source.lists(column)
        if lists is None:
            return np.repeat(self.source.load([column])[0], self._lengths)
        # Equal totals are not enough: they would pair one event's muon with another's jet.
        differing = np.flatnonzero(lists.lengths != self._lengths)
        if len(differing):
            row = int(differing[0])
            raise DataError(
                f'in {self.source.locate(row)}, "{column}" has {lists.lengths[row]} elements but '
                f'"{self.leader}" has {self._lengths[row]}. '
                "Only lists of equal lengths can be flattened together."
            )
        return lists.elements

    def locate(self, row: int) -> str:
        """Say which element of which of the file's rows this is."""
        ends = np.cumsum(self._lengths)
        owner = int(np.searchsorted(ends, row, side="right"))
        return f"element {row - ends[owner] + self._lengths[owner]} of {self.source.locate(owner)}"
