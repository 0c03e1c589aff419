"""From a file to records: lists of cells, each with the number of its line."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from cnnlib.arrays import DataError
from cnnlib.data.tables.cells import is_number
from cnnlib.text import simplified

MOST_BYTES = 200_000_000
MOST_COLUMNS = 10_000
# In order of preference, where two would do.
SEPARATORS = "\t;,| "
SEPARATOR = re.compile(r"[\t;,|]")
EXCEL_HINT = re.compile(r'"?sep=(.)"?[\t;,]*\s*', re.IGNORECASE)
WORKBOOKS = {".xlsx", ".xlsm", ".xls", ".ods", ".numbers"}


class Record(NamedTuple):
    """One row of a file, and the line that it starts on, counted from 1."""

    line: int
    cells: list[str]

    @property
    def reach(self) -> int:
        """The number of cells, less any empty ones at the end."""
        return max((i + 1 for i, cell in enumerate(self.cells) if cell.strip()), default=0)

    @property
    def filled(self) -> int:
        """The number of cells that are not empty."""
        return sum(bool(cell.strip()) for cell in self.cells)


def read_records(path: Path, names: Collection[str] = ()) -> tuple[str, Iterator[Record]]:
    """Return a file's separator, and its rows that are not empty. `names` may be in its header."""
    lines = io.StringIO(_read_text(path), newline="").readlines()
    if hint := EXCEL_HINT.fullmatch(lines[0]):
        lines[0] = "\n"
    known = set(map(simplified, names))
    separator = hint[1] if hint else max(SEPARATORS, key=lambda one: _merit(lines, one, known))
    return separator, _records(path, lines, separator)


def usual_length(rows: Sequence[Sequence[str]]) -> int:
    """Return the commonest number of cells, which a few short lines of title cannot sway."""
    counts = Counter(map(len, rows))
    return max(counts, key=lambda length: counts[length] * min(length, 3) + length / 1e6)


def _read_text(path: Path) -> str:
    from charset_normalizer import from_bytes

    if path.suffix.lower() in WORKBOOKS:
        raise DataError(f"{path} is a workbook. In your spreadsheet, save it as CSV.")
    try:
        if path.stat().st_size > MOST_BYTES:
            raise DataError(
                f"{path} is over the limit for a table, {MOST_BYTES / 1e6:g} MB. Use fewer rows."
            )
        raw = path.read_bytes()
    except OSError as error:
        raise DataError(f"{path} cannot be read: {error.strerror}.") from error
    # A table is not prose, so the library's judgement of what looks like language is turned off.
    text = from_bytes(
        raw,
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        preemptive_behaviour=False,
        steps=1,
        chunk_size=1,
        threshold=10,
        language_threshold=2,
    ).best()
    if text is None or "\0" in str(text):
        raise DataError(
            f"{path} is not a table of text: it holds bytes that are no letters in UTF-8 or "
            "Windows-1252, as an image or a workbook does. Save the table as CSV UTF-8."
        )
    if not str(text).strip():
        raise DataError(f"{path} is empty.")
    return str(text)


def _merit(lines: list[str], separator: str, known: set[str]) -> tuple[int, float]:
    """Score a separator: by the names that it finds, then by how even and clean its rows are."""
    try:
        parsed = csv.reader(islice(lines, 100), delimiter=separator, skipinitialspace=True)
        rows = [row[:200] for row in parsed if "".join(row).strip()]
    except csv.Error:
        return 0, 0
    if not rows:
        return 0, 1  # Nothing but this separator.
    named, length = max((len(known.intersection(map(simplified, row))), len(row)) for row in rows)
    length = length if named else usual_length(rows)
    even = [row for row in rows if len(row) == length]
    cells = [cell for row in even for cell in row]
    clean = sum(not SEPARATOR.search(cell) or is_number(cell) for cell in cells) / len(cells)
    if separator == " " and clean < 1:
        return 0, 0
    return named, len(even) / len(rows) * (clean + 0.1) * (1 if length > 1 else 0.01)


def _records(path: Path, lines: list[str], separator: str) -> Iterator[Record]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    done = 0
    try:
        for cells in reader:
            if reader.line_num > done + 1:
                # A line break in a cell is fine, unless a stray quote has swallowed the next rows.
                spanned = lines[done : reader.line_num]
                list(csv.reader(spanned, reader.dialect, strict=True))
            if len(cells) > MOST_COLUMNS:
                raise DataError(
                    f"{path}, line {done + 1}: {len(cells):,} columns are over the limit of "
                    f"{MOST_COLUMNS:,}. A table has one example on each line."
                )
            if "".join(cells).strip():
                yield Record(done + 1, cells)
            done = reader.line_num
    except csv.Error as error:
        raise DataError(
            f'{path}, line {done + 1}: a quote (") is never closed, or a cell is longer than '
            f"{csv.field_size_limit():,} characters. Correct that line."
        ) from error
