"""Where a table starts, and whether its first row is names or an example."""

from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np

from cnnlib.arrays import Array, DataError
from cnnlib.data.tables.cells import GAPS, is_number, is_word, quoted, readings
from cnnlib.data.tables.records import Record
from cnnlib.text import simplified, tidy

TOP = 30  # The table must start within this many rows that are not empty.
EDGE = 25  # A wide table is judged by this many columns from each end.


def named_row(head: Sequence[Record], names: Collection[str]) -> int | None:
    """Find the row that holds most of these names. One number that matches may be chance."""
    known = set(map(simplified, names))
    found = [known.intersection(map(simplified, record.cells)) for record in head[:TOP]]
    best = max(range(len(found)), key=lambda row: len(found[row]))
    convincing = len(found[best]) >= max(len(known) - 1, 2) or any(map(is_word, found[best]))
    return best if convincing else None


def find_start(
    where: str, head: Sequence[Record], width: int, header: bool | None, known: Array | None = None
) -> tuple[int, bool]:
    """Return the position of the table's first row, and whether that row is a header.

    `known` marks the columns of numbers, where a model knows them.
    """
    judged = [column for column in range(width) if min(column, width - 1 - column) < EDGE]
    rows = np.array([(cells + [""] * width)[:width] for _, cells in head], object)[:, judged]
    rows = np.vectorize(simplified, [object])(rows)
    kinds = np.vectorize(_kind)(rows)
    numeric = kinds[len(rows) // 2 :].sum(axis=0) > 0 if known is None else known[judged]
    leans, filled = kinds[:, numeric].sum(axis=1), (rows != "").sum(axis=1)

    # Titles and notes leave cells empty. So does pandas, above its index.
    whole = [i for i, record in enumerate(head[:TOP]) if len(record.cells) >= width] or [0]
    fullest = max(whole, key=lambda i: filled[i] + (leans[i] <= 0 and not rows[i, 0]))
    wordy = [i for i in whole if i <= fullest and leans[i] < 0 and filled[i] > len(judged) / 2]
    if wordy and header is not False:
        start = max(wordy, key=lambda i: (filled[i], i))
        # A row that names groups of columns has the columns' own names below it.
        after = min(start + 1, len(rows) - 1)
        names_groups = leans[after] < 0 and len({*rows[after]}) > len({*rows[start]})
        return after if names_groups else start, True
    start = next((i for i in whole if i <= fullest and leans[i] > 0 and not header), fullest)
    if header is None:
        line = f"{where}, line {head[start].line}"
        header = known is None and _is_header(line, rows[start], rows[start + 1 :], numeric)
    if not header and start and filled[start - 1] > 1:
        raise DataError(
            f"{where}, line {head[start - 1].line}: there are {head[start - 1].reach} cells, but "
            f"{width} below. Name every column. With decimal commas, separate them by semicolons."
        )
    return start, header


def holds_units(below: Sequence[Record]) -> bool:
    """Spot a first row under the header that has no number, but "cm" or "-" above several."""
    if len(below) < 3 or any(map(is_number, below[0].cells)):
        return False
    columns = zip(*(record.cells for record in below[:3]))
    return (
        sum(simplified(top) not in GAPS and all(map(is_number, two)) for top, *two in columns) > 1
    )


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


def _kind(cell: str) -> int:
    """Return 1 for a number, −1 for a word, and 0 for a gap."""
    return is_number(cell) - is_word(cell)


def _is_header(where: str, top: Array, rest: Array, numeric: Array) -> bool:
    """Judge a first row that does not simply have words above numbers."""
    kinds, seen = np.vectorize(_kind)(top), (rest == top).any(axis=0) & (top != "") & ~numeric
    repeating = np.array([min(Counter(column).values(), default=0) > 1 for column in rest.T])
    odd = (kinds < 0) & ~seen & (numeric | repeating | ~numeric.any())
    # Years, wavelengths and pandas's 0, 1, 2 rise in order, and are unlike what is below them.
    value = np.vectorize(lambda cell: np.fmin(*readings(cell)), [float])
    names, below = value(top[(at := numeric & (kinds > 0))]), value(rest[:, at])
    counting = len(names) > 2 and (names == np.arange(len(names)))[:EDGE].all()
    strange = len(rest) > 4 and ((names > below).all(axis=0) | (names < below).all(axis=0)).all()
    if not numeric.any():
        if not seen.any() or seen.sum() >= odd.sum():
            return not seen.any()
    elif (np.diff(names) > 0).all():
        unusual = len(names) > 1 and (np.diff(below) > 0).all(axis=1).sum() < len(rest) / 20
        sure = counting and not seen.any() and (strange or len(names) > 5 or (below % 1 > 0).any())
        if sure or (odd.any() and (strange or counting or unusual)):
            return True
        even = strange and len(names) > 2 and not np.diff(names, 2).any()
        odd |= (counting or even) and not seen.any()
    if not odd.any() or (numeric.any() and seen.any() and not odd[numeric].any()):
        return False
    raise DataError(
        f"{where}: this could be a header or an example, as it has {quoted(list(top[odd]), 3)}. "
        "If it is a header, start each name with a letter. If not, put a line of names above it."
    )
