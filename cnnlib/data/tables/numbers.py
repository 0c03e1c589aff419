"""A column as numbers, where 1.300 may be 1.3 or 1300, and 14% may be 0.14 or 14.

The form's columns.js follows the same rules.
"""

import numpy as np

from cnnlib.arrays import Array
from cnnlib.data.tables.cells import Cells, is_percentage, quoted
from cnnlib.text import Say, tidy

LARGEST = 1e100

type Sizes = tuple[float, float]


def likely_sizes(low: float, median: float, high: float) -> Sizes:
    """Return the least and the greatest size, sign aside, that a column's values may well have."""
    least, most = sorted([abs(low), abs(high)])
    return max(0 if low < 0 < high else least / 3, abs(median) / 30), most * 3


def as_numbers(
    cells: Cells, marks: set[str], sizes: Sizes | None, name: str, say: Say
) -> tuple[Array, dict[int, str]]:
    """Return each row's number, with NaN for a gap, and what is wrong with any other row.

    A decimal mark is told by the column's fractions; else by which reading fits its `sizes`, from
    training or from its other cells; else by `marks`, which are the file's.
    """
    point, comma = cells.readings.T
    values = np.where(np.isnan(point), comma, point)
    percent = cells.numbers & np.fromiter(map(is_percentage, cells.texts), bool) & (values != 0)
    doubts = [abs(point) < abs(comma), abs(point) > abs(comma)]  # As 1.300, and as 1,300.
    sure = values[cells.numbers & ~percent & ~doubts[0] & ~doubts[1] & (values != 0)]
    by_size = (sizes is not None or len(sure) > 2) and not (sure % 1).any()
    least, most = sizes or likely_sizes(
        *np.sort(sure if len(sure) else [0])[[0, len(sure) // 2, -1]]
    )

    def fit(numbers: Array) -> int:
        return int(np.sum((least <= abs(numbers)) & (abs(numbers) <= most)))

    marks, shown = cells.marks or marks, percent.copy()
    fix = "Write only the number, empty the cell, or delete the line"
    wrong = dict.fromkeys(np.flatnonzero(cells.words), f"is not a number. {fix}")
    for doubt in filter(np.any, doubts):
        lead = fit(comma[doubt]) - fit(point[doubt]) if by_size and not percent[doubt].any() else 0
        if lead > 0 or (lead == 0 and marks == {","}):
            values[doubt] = comma[doubt]
        shown |= doubt & (lead != 0 and marks != {"," if lead > 0 else "."})
        for code in np.flatnonzero(doubt & (lead == 0 and len(marks) != 1)):
            small, large = sorted(cells.readings[code], key=abs)
            wrong[code] = (
                f"could be {small:g} or {large:g}. Save the numbers with no marks between "
                "thousands, or, if these are decimals, give one a fourth decimal place"
            )
    # Where both fit, a column that reaches 10 is counted in per cent.
    if fit(values[percent] * 100) > (0 if most >= 30 else fit(values[percent])):
        values[percent] *= 100
    for code in np.flatnonzero(abs(values) > LARGEST):
        wrong[code] = f"is beyond {LARGEST:g}. Correct it, or empty the cell"

    def cell(code: np.integer) -> str:
        return f"{quoted([name])}: {quoted([tidy(cells.texts[code])])}"

    for code in np.flatnonzero(shown)[:1]:
        more = f", and {shown.sum() - 1:,} more likewise" * bool(shown.sum() > 1)
        say(f"In {cell(code)} is read as {values[code]:.12g}{more}.")
    rows = np.flatnonzero(np.isin(cells.codes, list(wrong)))
    faults = {int(row): f"in {cell(c)} {wrong[c]}." for row, c in zip(rows, cells.codes[rows])}
    return values[cells.codes], faults
