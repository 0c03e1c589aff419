"""A file as named columns of text, before anything is made of what they say."""

from array import array
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import chain, count, islice
from pathlib import Path

import numpy as np

from cnnlib.arrays import Array, DataError
from cnnlib.data.tables.cells import Cells, quoted
from cnnlib.data.tables.header import column_names, find_column, holds_units
from cnnlib.data.tables.numbers import Sizes, as_numbers
from cnnlib.data.tables.records import read_records, usual_length
from cnnlib.text import Say, listed, simplified, tidy

MOST_COLUMNS = 10_000
TOTALS = {"total", "totals", "total:", "grand total", "sum"}


def lines_of(lines: Sequence[int] | Array) -> str:
    """Name a few lines: "line 3", or "lines 3, 8, 9 and 20 more"."""
    return f"line{'s' * (len(lines) > 1)} {listed(list(lines), 3)}"


class Sheet:
    """A file's first rows, `head`, which show its layout; and after `read`, all of its cells.

    `lines` has each row's line in the file, and `faults` a message for each line that is at fault.
    """

    def __init__(self, path: str | Path, encoding: str | None, names: list[str], say: Say) -> None:
        self.path, self.say, self.faults = Path(path), say, dict[int, str]()
        self.separator, records = read_records(self.path, encoding, names, say)
        self._rest = (record for record in records if "".join(record.cells).strip())
        self.head = list(islice(self._rest, 300))
        if not self.head:
            raise DataError(f"{path} is empty.")
        self.length = usual_length(record.cells for record in self.head)
        self.width = max(record.reach for record in self.head if len(record.cells) == self.length)
        if self.length > MOST_COLUMNS:
            raise DataError(f"{path}: its columns are over the limit of {MOST_COLUMNS:,}.")

    def read(self, start: int, header: bool, width: int) -> None:
        """Read `width` columns, from the row of `head` at `start` to the end of the file."""
        first, below = self.head[start], self.head[start + header :]
        if start:
            self.say(f"The table starts on line {first.line}. What is above it is left out.")
        given = (first.cells * header + [""] * width)[:width]
        self.names = column_names(given)
        if again := [name for name, cell in zip(self.names, given) if tidy(cell) not in ("", name)]:
            self.say(f"Some columns share a name, so the later ones are called {quoted(again)}.")
        if header and holds_units(below):
            self.say(f"Line {below.pop(0).line} holds units, and is left out.")

        # Each cell is kept as the number of its text, in a tenth of the memory.
        texts, codes, lines = defaultdict[str, int](count().__next__), array("i"), array("i")
        for record in chain(below, self._rest):
            line, cells = record
            if header and cells == first.cells:
                continue
            if len(cells) == width or record.reach <= width < len(cells):
                codes.fromlist([texts[cell] for cell in cells[:width]])
                lines.append(line)
            elif not cells[0].startswith(("# ", "##", "```", "\x1a")):
                self.faults[line] = (
                    f"{self.path}, line {line}: {quoted([self.separator.join(cells)])} has "
                    f"{len(cells)} cells, but the table has {width} columns. Keep the separator "
                    f"of each empty cell, and put quotes round any that holds {self.separator!r}."
                )
        if not lines:
            self.refuse_faults()
            raise DataError(f"{self.path} has a header on line {first.line}, but no rows below it.")
        self._texts, self.lines = np.array(list(texts), object), np.array(lines)
        self._codes = np.frombuffer(codes, np.int32).reshape(-1, width)
        last = self._codes[:, 0] == self._codes[-1, 0]
        if len(lines) > 2 and last.sum() == 1 and simplified(self._texts[codes[-width]]) in TOTALS:
            self.say(f"Line {lines[-1]} holds totals, and is left out.")
            self.keep(~last)

    def column(self, position: int) -> Cells:
        codes, places = self._codes[:, position].copy(), np.empty(len(self._texts), np.int32)
        used = np.unique(codes)
        places[used] = np.arange(len(used))
        return Cells(self._texts[used], places[codes])

    def keep(self, chosen: Array) -> None:
        """Drop all rows but those marked."""
        self._codes, self.lines = self._codes[chosen], self.lines[chosen]

    def find(self, label: str | int) -> int:
        """Find the label's column by its name, or by its number from 1."""
        found = find_column(tidy(label), self.names) if isinstance(label, str) else None
        if found is None and not (str(label).isdecimal() and 1 <= int(label) <= len(self.names)):
            raise DataError(
                f"{self.path} has no column {label!r} to take the label from. Name one of "
                f"{quoted(self.names, 20)}, or give its number, from 1 to {len(self.names)}."
            )
        return int(label) - 1 if found is None else found

    def parse(self, texts: dict[str, Cells], sizes: Mapping[str, Sizes | None]) -> dict[str, Array]:
        """Read the columns that are in `sizes` as numbers, noting faults, and the rest as words."""
        values = {name: cells.as_words() for name, cells in texts.items() if name not in sizes}
        shown = set().union(*(texts[name].marks for name in sizes))
        for name, usual in sizes.items():
            # Beside commas as separators, a point is a decimal point unless something says not.
            plain = self.separator not in ";\t" and "," not in "".join(texts[name].texts)
            marks = shown or ({"."} if plain else set())
            values[name], wrong = as_numbers(texts[name], marks, usual, name, self.say)
            for line, fault in zip(self.lines[list(wrong)].tolist(), wrong.values()):
                self.faults.setdefault(line, f"{self.path}, line {line}, {fault}")
        return {name: values[name] for name in texts}

    def refuse_faults(self) -> None:
        """Raise the first of the faults, if there are any."""
        if self.faults:
            first, *others = sorted(self.faults)
            raise DataError(self.faults[first] + f" See also {lines_of(others)}." * bool(others))
