"""From a text file or a workbook to records: lists of cells, each with the number of its line."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from cnnlib.arrays import DataError
from cnnlib.data.tables.cells import as_text, is_number
from cnnlib.data.tables.decoding import decode
from cnnlib.text import Say, simplified

MOST_BYTES = 200_000_000
SEPARATORS = "\t;,| "  # In order of preference, where two would do.
EXCEL_HINT = re.compile(r'"?sep=(.)"?[\t;,]*\s*', re.IGNORECASE)


class Record(NamedTuple):
    """One row of a file, and the line that it starts on, counted from 1."""

    line: int
    cells: list[str]

    @property
    def reach(self) -> int:
        """The number of cells, less any empty ones at the end."""
        return max((i + 1 for i, cell in enumerate(self.cells) if cell.strip()), default=0)


def read_records(
    path: Path, encoding: str | None, names: Collection[str], say: Say
) -> tuple[str, Iterator[Record]]:
    """Return a file's separator, and its rows. `names` may be in its header."""
    try:
        if path.stat().st_size > MOST_BYTES:
            raise DataError(f"{path} is over the limit for a table, {MOST_BYTES / 1e6:g} MB.")
        raw = path.read_bytes()
    except OSError as error:
        raise DataError(f"{path} cannot be read: {error.strerror}.") from error
    if raw.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        return ",", _workbook_records(path, raw, say)
    if b"\0\0\0" in raw[:1000] or "\0" in (text := decode(raw, path, encoding)):
        raise DataError(f"{path} is not a table of text. Save the table as CSV UTF-8 or .xlsx.")
    lines = io.StringIO(text, newline="").readlines() or [""]
    if hint := EXCEL_HINT.fullmatch(lines[0]):
        lines[0] = "\n"
    known = set(map(simplified, names))
    separator = hint[1] if hint else max(SEPARATORS, key=lambda one: _merit(lines, one, known))
    return separator, _text_records(path, lines, separator)


def usual_length(rows: Iterable[list[str]]) -> int:
    """Return the commonest number of cells, which a few short lines of title cannot sway."""
    counts = Counter(map(len, rows))
    return max(counts, key=lambda length: counts[length] * min(length, 3) + length / 1e6)


def _workbook_records(path: Path, raw: bytes, say: Say) -> Iterator[Record]:
    """Read the largest sheet that is not hidden, as the others are mostly notes and summaries."""
    from python_calamine import CalamineError, SheetVisibleEnum, load_workbook

    try:
        book = load_workbook(io.BytesIO(raw))
        names = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in names)
        sheet = max(sheets, key=lambda sheet: sheet.height * sheet.width)
    except (CalamineError, ValueError) as error:
        raise DataError(f"{path} cannot be read as a workbook: {error}. Save it as CSV.") from None
    if len(names) > 1:
        say(f"Of the {len(names)} sheets, the largest is read: {sheet.name!r}.")
    for line, row in enumerate(sheet.to_python(), start=(sheet.start or [0])[0] + 1):
        yield Record(line, list(map(as_text, row)))


def _merit(lines: list[str], separator: str, known: set[str]) -> tuple[int, float]:
    """Score a separator: by the names that it finds, then by how even and clean its rows are.

    csv.Sniffer will not do, as titles and decimal commas mislead it.
    """
    try:
        parsed = csv.reader(lines[:100], delimiter=separator, skipinitialspace=True)
        rows = [row[:200] for row in parsed if "".join(row).strip()]
    except csv.Error:
        return 0, 0
    if not rows:
        return 0, 1  # Nothing but this separator.
    named, length = max((len(known.intersection(map(simplified, row))), len(row)) for row in rows)
    length = length if named else usual_length(rows)
    cells = [cell for row in rows if len(row) == length for cell in row]
    clean = sum(not re.search("[\t;,|]", cell) or is_number(cell) for cell in cells) / len(cells)
    if separator == " " and clean < 1:
        return 0, 0
    return named, len(cells) / length / len(rows) * (clean + 0.1) * (1 if length > 1 else 0.01)


def _text_records(path: Path, lines: list[str], separator: str) -> Iterator[Record]:
    reader, done = csv.reader(lines, delimiter=separator, skipinitialspace=True), 0
    try:
        for cells in reader:
            if reader.line_num > done + 1:
                # A line break in a cell is fine, unless a stray quote has swallowed the next rows.
                list(csv.reader(lines[done : reader.line_num], reader.dialect, strict=True))
            yield Record(done + 1, cells)
            done = reader.line_num
    except csv.Error as error:
        raise DataError(
            f'{path}, line {done + 1}: a quote (") is never closed, or a cell is longer than '
            f"{csv.field_size_limit():,} characters. Correct that line."
        ) from error
