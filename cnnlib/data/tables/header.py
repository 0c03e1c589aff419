"""Where a table starts, and whether its first row is names or an example."""

from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np

from cnnlib.arrays import DataError
from cnnlib.data.tables.cells import GAPS, is_number, is_word, quoted, readings
from cnnlib.data.tables.records import Record
from cnnlib.text import simplified, tidy

# The table must start within this many rows that are not empty.
TOP = 30
# A wide table is judged by this many columns from each end.
EDGE = 25


def named_row(head: Sequence[Record], names: Collection[str]) -> int | None:
    """Find the row that holds most of these names. One number that matches may be chance."""
    known = set(map(simplified, names))
    found = [known.intersection(map(simplified, record.cells)) for record in head[:TOP]]
    best = max(range(len(found)), key=lambda row: len(found[row]))
    convincing = len(found[best]) >= max(len(known) - 1, 2) or any(map(is_word, found[best]))
    return best if convincing else None


def find_start(
    path: Path,
    head: Sequence[Record],
    width: int,
    header: bool | None,
    numeric: Sequence[int] | None = None,
) -> tuple[int, bool]:
    """Return the position of the table's first row, and whether that row is a header.

    `numeric` lists the columns of numbers, where a model knows them.
    """
    rows = [(record.cells + [""] * width)[:width] for record in head]
    judged = [column for column in range(width) if min(column, width - 1 - column) < EDGE]
    trained = numeric is not None
    if numeric is None:
        lower = rows[len(rows) // 2 :][:40]
        numeric = [c for c in judged if _lean([row[c] for row in lower]) > 0]
    leans = [_lean([row[c] for c in numeric]) for row in rows[: TOP + 1]]

    # Titles and notes leave cells empty. So does pandas, above its index.
    whole = [i for i, record in enumerate(head[:TOP]) if len(record.cells) >= width] or [0]
    fullest = max(whole, key=lambda i: head[i].filled + (leans[i] <= 0 and not rows[i][0].strip()))
    above = [i for i in whole if i <= fullest]
    wordy = [i for i in above if leans[i] < 0 and head[i].filled > width / 2]
    if wordy and header is not False:
        start = max(wordy, key=lambda i: (head[i].filled, i))
        below = start + 1
        if below < len(rows) and leans[below] < 0 and len({*rows[below]}) > len({*rows[start]}):
            start = below  # The row above names groups of columns.
        if not any(is_number(rows[start][c]) for c in numeric) or header:
            return start, True
    else:
        start = next((i for i in above if leans[i] > 0 and not header), fullest)
    if header is None:
        header = not trained and _is_header(path, head[start], rows[start + 1 :], judged, numeric)
    if not header and start and head[start - 1].filled > 1:
        before = head[start - 1]
        raise DataError(
            f"{path}, line {before.line}: there are {before.reach} cells, but the lines below "
            f"have {width}. Give every column a name. If decimals follow a comma, separate the "
            "columns with semicolons."
        )
    return start, header


def holds_units(below: Sequence[Record]) -> bool:
    """Spot a first row under the header that has no number, but "cm" or "-" above several."""
    if len(below) < 3 or any(map(is_number, below[0].cells)):
        return False
    columns = zip(*(record.cells for record in below[:3]))
    return sum(simplified(top) not in GAPS and _lean(rest) == 2 for top, *rest in columns) > 1


def column_names(cells: Sequence[str]) -> list[str]:
    """Tidy a header. An unnamed third column is "column 3", and a second "x" is "x (2)"."""
    names: dict[str, None] = {}
    seen: Counter[str] = Counter()
    for number, cell in enumerate(cells, start=1):
        name = given = tidy(cell) or f"column {number}"
        while name in names:
            seen[given] += 1
            name = f"{given} ({seen[given] + 1})"
        names[name] = None
    return list(names)


def find_column(name: str, names: Sequence[str]) -> int | None:
    """Find a column by its exact name or, failing that, whatever its case, spaces and _."""
    if name in names:
        return names.index(name)
    wanted = simplified(name.replace("_", " "))
    found = [i for i, other in enumerate(names) if simplified(other.replace("_", " ")) == wanted]
    return found[0] if len(found) == 1 else None


def _lean(cells: Sequence[str]) -> int:
    """Count the numbers, less the words."""
    return sum(is_number(cell) - is_word(cell) for cell in cells)


def _is_header(
    path: Path, first: Record, rest: list[list[str]], judged: list[int], numeric: Sequence[int]
) -> bool:
    """Judge a first row that has no words above the numbers, or not only words."""
    odd, repeats = [], 0
    for column in judged:
        cell = first.cells[column] if column < len(first.cells) else ""
        counts = Counter(simplified(row[column]) for row in rest)
        if column in numeric:
            odd += [cell] * is_word(cell)
        elif simplified(cell) in counts:
            repeats += bool(cell.strip())
        elif is_word(cell) and (not numeric or min(counts.values(), default=0) > 1):
            odd.append(cell)

    if not numeric:
        if not repeats or repeats >= len(odd):
            return not repeats
    else:
        # Years, wavelengths and pandas's 0, 1, 2 rise in order, and are unlike what is below them.
        columns = [c for c in numeric if c < len(first.cells) and is_number(first.cells[c])]
        names = np.array([np.nanmin(readings(first.cells[c])) for c in columns])
        below = np.array([[np.fmin(*readings(row[c])) for c in columns] for row in rest])
        rising = (np.diff(below, axis=1) > 0).all(axis=1) if rest else np.ones(1)
        counting = len(names) > 2 and (names[:EDGE] == np.arange(len(names))[:EDGE]).all()
        strange = len(rest) > 4 and ((names > below).all(0) | (names < below).all(0)).all()
        if (np.diff(names) > 0).all():
            if odd and (strange or counting or (len(names) > 1 and rising.mean() < 0.05)):
                return True
            if counting and not repeats:
                if (below % 1 > 0).any() or strange or len(names) > 5:
                    return True
                odd = first.cells
            elif strange and len(names) > 2 and not repeats and not np.diff(names, 2).any():
                odd = first.cells
        if not odd or (repeats and not any(is_word(first.cells[c]) for c in numeric)):
            return False
    raise DataError(
        f"{path}, line {first.line}: this could be a header or an example, as it has "
        f"{quoted(odd, 3)} among cells like those below. If it is a header, start each name with "
        "a letter. If not, put a line of names above it."
    )
