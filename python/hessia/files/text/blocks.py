"""A text file as a stream of blocks, in which each line that is not empty is one record."""

import gzip
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

from hessia.errors import DataError
from hessia.files.source import Array
from hessia.files.text.layout import Layout
from hessia.files.text.spelling import COMMENT

BLOCK_SIZE = 1 << 22
_MAX_QUOTED_LINES = 200
# Stands for a line break inside quotes.
FOLDED = "\x1e"
_FOLDED = FOLDED.encode()
_NEWLINE, _SPACE = ord("\n"), ord(" ")


class Block(NamedTuple):
    """Whole lines. `data` starts with the line break before `first_line`."""

    first_line: int
    data: bytes

    def record_lines(self) -> Array:
        """Give the line of the file on which each record starts."""
        codes = np.frombuffer(self.data, np.uint8)
        breaks = np.flatnonzero((codes == _NEWLINE) | (codes == ord(FOLDED)))[:-1]
        starts = (codes[breaks] == _NEWLINE) & (codes[breaks + 1] != _NEWLINE)
        return self.first_line + np.flatnonzero(starts)


def open_text(path: Path, skip: int) -> IO[str]:
    """Open a file, and pass over its first lines."""
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    stream: IO[str] = opener(path, "rt", encoding="utf-8-sig")
    try:
        next(islice(stream, skip, skip), None)
    except BaseException:
        stream.close()
        raise
    return stream


def blocks(path: Path, name: str, layout: Layout) -> Iterator[Block]:
    """Stream the data, with comments and empty rows blanked so that lines keep their numbers."""
    delimiter = re.escape(layout.delimiter)
    noise = re.compile(
        rf"\n(?=[ \t#{delimiter}])(?:[ \t]*+{COMMENT}[^\n]*+|[ \t{delimiter}]++(?=\n))".encode()
    )
    noise_starts = list(f" \t#{layout.delimiter}".encode())
    line = layout.first_line
    with open_text(path, line - 1) as stream:
        while text := stream.read(BLOCK_SIZE):
            data = _whole_lines("\n" + text + stream.readline())
            first_bytes = _first_bytes(data)
            lines = len(first_bytes)
            if b'"' in data and _has_open_quote(data):
                data = _fold(data, layout.delimiter)
                for _ in range(_MAX_QUOTED_LINES):
                    if data.endswith(b"\n") or not (text := stream.readline()):
                        break
                    done, _, record = data.rpartition(b"\n")
                    record = b"\n" + record + _whole_lines(text)
                    data, lines = done + _fold(record, layout.delimiter), lines + 1
                if not data.endswith(b"\n"):
                    opened = Block(line, data + b"\n").record_lines()[-1]
                    raise DataError(f"a quote opened in line {opened} of {name} is never closed.")
            if lines > len(first_bytes) or np.isin(first_bytes, noise_starts).any():
                data = noise.sub(b"\n", data)
            yield Block(line, _single_spaces(data) if layout.delimiter == " " else data)
            line += lines


def _whole_lines(text: str) -> bytes:
    return (text if text.endswith("\n") else text + "\n").encode()


def _first_bytes(data: bytes) -> Array:
    codes = np.frombuffer(data, np.uint8)
    return codes[np.flatnonzero(codes[:-1] == _NEWLINE) + 1]


def _has_open_quote(data: bytes) -> bool:
    codes = np.frombuffer(data, np.uint8)
    quotes, breaks = np.flatnonzero(codes == ord('"')), np.flatnonzero(codes == _NEWLINE)
    return bool((np.searchsorted(quotes, breaks) & 1).any())


def _fold(data: bytes, delimiter: str) -> bytes:
    """Hide the line breaks inside quotes. If a quote is not closed, so are all later ones."""
    edge = re.escape(" \t" if delimiter == " " else delimiter)
    quoted = rf'(?<=[\n{edge}])"(?:[^"]++|"")*+(?:"(?= *[\n{edge}])|[\s\S]*+)'
    single_line = rf'(?<=[\n{edge}])"(?:[^"\n{FOLDED}]++|"")*+"'
    pattern = rf"(?<=\n)[ \t]*+{COMMENT}[^\n]*+|{single_line}|{quoted}".encode()
    return re.sub(pattern, lambda found: found[0].replace(b"\n", _FOLDED), data)


def _single_spaces(data: bytes) -> bytes:
    codes = np.frombuffer(data.replace(b"\t", b" "), np.uint8)
    blank = codes == _SPACE
    extra = blank[1:] & (blank[:-1] | (codes[:-1] == _NEWLINE))
    if extra.any():
        codes = codes[np.concatenate([[True], ~extra])]
    trailing = np.flatnonzero((codes[:-1] == _SPACE) & (codes[1:] == _NEWLINE))
    return (np.delete(codes, trailing) if len(trailing) else codes).tobytes()
