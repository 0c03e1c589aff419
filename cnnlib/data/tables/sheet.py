"""A file as named columns of text, before anything is made of what they say."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, count, islice
from pathlib import Path

import numpy as np

from cnnlib.arrays import Array, DataError
from cnnlib.data.tables.cells import Cells, as_numbers, quoted
from cnnlib.data.tables.header import column_names, find_column, holds_units
from cnnlib.data.tables.records import Record, read_records, usual_length
from cnnlib.text import Say, listed, simplified, tidy

# The layout is worked out from this many rows.
HEAD = 300
TOTALS = {"total", "totals", "total:", "grand total", "sum"}


def lines_of(lines: Sequence[int] | Array) -> str:
    """Name a few lines: "line 3", or "lines 3, 8, 9 and 20 more"."""
    return f"line{'s' * (len(lines) > 1)} {listed(list(lines), 3)}"


def refuse(faults: dict[int, str]) -> None:
    """Raise the first of these faults, which are keyed by line, if there are any."""
    if faults:
        first, *others = sorted(faults)
        also = f" See also {lines_of(others)}." if others else ""
        raise DataError(faults[first] + also)


@dataclass
class Sheet:
    """Columns of text, the line of each row, and a message for each line that is at fault."""

    path: Path
    separator: str
    names: list[str]
    columns: list[Cells]
    lines: Array
    faults: dict[int, str]

    def keep(self, chosen: Array) -> None:
        """Drop all rows but those marked."""
        if not chosen.all():
            self.columns = [cells.rows(chosen) for cells in self.columns]
            self.lines = self.lines[chosen]

    def find(self, label: str | int) -> int:
        """Find the label's column by its name, or by its number from 1."""
        found = find_column(tidy(label), self.names) if isinstance(label, str) else None
        if found is None and str(label).isdecimal() and 1 <= int(label) <= len(self.names):
            found = int(label) - 1
        if found is None:
            raise DataError(
                f"{self.path} has no column {label!r} to take the label from. Name one of "
                f"{quoted(self.names, 20)}, or give its number, from 1 to {len(self.names)}."
            )
        return found

    def numbers(self, usual: dict[int, tuple[float, float] | None]) -> dict[int, Array]:
        """Read these columns as numbers, each with its usual range if known, and note faults."""
        marks = set().union(*(self.columns[column].marks for column in usual))
        values = {}
        for column, bounds in usual.items():
            cells = self.columns[column]
            # Beside commas as separators, a point is a decimal point unless something says not.
            plain = self.separator not in ";\t" and not any("," in text for text in cells.texts)
            values[column], wrong = as_numbers(cells, marks or ({"."} if plain else set()), bounds)
            for row, fault in wrong.items():
                line, name = int(self.lines[row]), quoted([self.names[column]])
                self.faults.setdefault(line, f"{self.path}, line {line}, in {name}: {fault}")
        return values


class Opening:
    """A file of which only the first rows, `head`, have been read, to work out its layout."""

    def __init__(self, path: str | Path, names: Sequence[str] = ()) -> None:
        self.path = Path(path)
        self.separator, self._rest = read_records(self.path, names)
        self.head = list(islice(self._rest, HEAD))
        if not self.head:
            raise DataError(f"{self.path} is empty: it holds only separators.")
        self.length = usual_length([record.cells for record in self.head])
        self.width = max(record.reach for record in self.head if len(record.cells) == self.length)

    def read(self, start: int, header: bool, width: int, say: Say) -> Sheet:
        """Read `width` columns, from the row of `head` at `start` to the end of the file."""
        first = self.head[start]
        if start:
            say(f"The table starts on line {first.line}. What is above it is left out.")
        given = (first.cells * header + [""] * width)[:width]
        names = column_names(given)
        if renamed := [name for name, cell in zip(names, given) if tidy(cell) not in ("", name)]:
            say(f"Some columns share a name, so the later ones are called {quoted(renamed)}.")

        sheet = Sheet(self.path, self.separator, names, [], np.zeros(0), {})
        below = self.head[start + header :]
        if header and holds_units(below):
            say(f"Line {below.pop(0).line} holds units, and is left out.")
        records = chain(below, self._rest)
        _fill(sheet, (record for record in records if not header or record.cells != first.cells))
        if not len(sheet.lines):
            refuse(sheet.faults)
            raise DataError(f"{self.path} has a header on line {first.line}, but no rows below it.")
        labels = sheet.columns[0]
        last = labels.codes[-1]
        if (
            len(sheet.lines) > 2
            and simplified(labels.texts[last]) in TOTALS
            and labels.counts[last] == 1
        ):
            say(f"Line {sheet.lines[-1]} holds totals, and is left out.")
            sheet.keep(sheet.lines != sheet.lines[-1])
        return sheet


def _fill(sheet: Sheet, records: Iterable[Record]) -> None:
    """Deal the rows out into columns, a few at a time so that the file's cells never pile up."""
    width, lines = len(sheet.names), array("i")
    texts = [defaultdict[str, int](count().__next__) for _ in range(width)]
    codes = [array("i") for _ in range(width)]
    records = iter(records)
    while some := list(islice(records, 500)):
        rows = []
        for record in some:
            if len(record.cells) == width or record.reach <= width < len(record.cells):
                rows.append(record.cells)
                lines.append(record.line)
            elif not record.cells[0].startswith(("# ", "##", "```", "\x1a")):
                sheet.faults[record.line] = _ragged(sheet, record)
        for seen, column, cells in zip(texts, codes, zip(*rows)):
            column.extend(map(seen.__getitem__, cells))
    sheet.columns = [Cells(list(seen), np.array(column)) for seen, column in zip(texts, codes)]
    sheet.lines = np.array(lines)


def _ragged(sheet: Sheet, record: Record) -> str:
    width, length = len(sheet.names), len(record.cells)
    fix = (
        "Keep the separator of each empty cell, or delete the line"
        if length < width
        else f"Put quotes round any cell that holds {sheet.separator!r}"
    )
    return (
        f"{sheet.path}, line {record.line}: {quoted([sheet.separator.join(record.cells)])} has "
        f"{length} cell{'s' * (length > 1)}, but the table has {width} columns. {fix}."
    )
