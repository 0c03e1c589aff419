"""Plain text for people: tables, lists, names and remarks."""

import os
import sys
import unicodedata
from collections.abc import Callable, Sequence
from typing import Any

type Say = Callable[[str], object]
"""Where a line for the user goes, such as `remark`, `quiet` or `print`."""


class PlainText(str):
    """Text that a notebook or the Python prompt shows as `print` would."""

    def __repr__(self) -> str:
        return str(self)


def table(rows: Sequence[Sequence[str]], align: str) -> PlainText:
    """Line up rows of text. `align` has a "<" or ">" for each column."""
    widths = [max(map(len, column)) for column in zip(*rows)]
    lines = [
        "  ".join(f"{cell:{side}{width}}" for cell, side, width in zip(row, align, widths))
        for row in rows
    ]
    return PlainText("\n".join(line.rstrip() for line in lines))


def listed(names: Sequence[Any], most: int = 8, show: Callable[[Any], str] = str) -> str:
    """Join names with commas, each as `show` writes it, and count those past the first `most`."""
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(show, names[:most])) + rest


def tidy(text: str) -> str:
    """Give each accent one form, and leave single spaces between words and none round them."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def simplified(name: str) -> str:
    """Return what is left of a name when case, spacing and the coding of accents are ignored."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def explain(error: Exception, file: str | os.PathLike[str] | None = None) -> str:
    """Put an error in one line, which names the file that it is about."""
    if isinstance(error, OSError) and error.strerror:
        file, reason = error.filename or file, f"{error.strerror}."
    else:
        lines = "\n".join([str(error), *getattr(error, "__notes__", ())]).splitlines()
        reason = " ".join(lines) or type(error).__name__
    return reason if file is None or str(file) in reason else f"{file}: {reason}"


def remark(text: str) -> None:
    """Tell the user something that is not a result."""
    print(text, file=sys.stderr)


def quiet(text: str) -> None:
    """Say nothing."""
