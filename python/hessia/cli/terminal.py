"""What the commands print, and how they end."""

import os
import sys
from contextlib import suppress
from enum import IntEnum
from typing import TextIO

from hessia.errors import DataError


class Exit(IntEnum):
    """The exit codes."""

    SUCCESS = 0
    INVALID = 1
    BAD_INPUT = 2
    BUG = 3
    INTERRUPTED = 130


def say(text: object, end: str = "\n") -> None:
    """Print to standard output. A reader that has gone, as `head` does, does not stop the work."""
    try:
        _write(sys.stdout, f"{text}{end}")
    except BrokenPipeError:
        pass
    except OSError as fault:
        raise DataError(f"cannot write to standard output: {fault.strerror}.") from fault


def complain(text: str) -> None:
    """Print to standard error."""
    with suppress(OSError):
        _write(sys.stderr, f"hessia: {text}\n")


def show_warning(message: Warning | str, *_: object, **__: object) -> None:
    """Print a warning without the line of Python that raised it."""
    complain(f"warning: {message}")


def _write(stream: TextIO | None, text: str) -> None:
    if stream is None:
        return
    encoding = stream.encoding or "utf-8"
    try:
        stream.write(text.encode(encoding, "backslashreplace").decode(encoding))
        stream.flush()
    except OSError:
        # Python flushes again at exit, and would print that failure.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        raise
