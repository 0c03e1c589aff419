"""A table to learn from: columns of numbers or words, and a class for each row."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from cnnlib.arrays import Array, DataError, in_range
from cnnlib.data.tables.cells import Cells, quoted, word_key
from cnnlib.data.tables.columns import PERSONAL
from cnnlib.data.tables.header import find_column, find_start, named_row
from cnnlib.data.tables.labels import number_classes, take_labels
from cnnlib.data.tables.sheet import Sheet
from cnnlib.text import Say, quiet
from cnnlib.text import table as lined_up

WITH_UNIT = re.compile(r"[-+]?[0-9][0-9.,]* ?([^\W\d]\S{0,5}|°.?)")
ROW_NAME = re.compile(r"(?i:unnamed.*|index|row|#|(.*[ _.-])?(id|no\.?|nr\.?|number))|.*[a-z]I[dD]")


@dataclass(repr=False)
class Table:
    """Examples as rows. `columns` holds floats, with NaN for a gap, or text, with "" for a gap.

    `labels` are positions in `class_names`, read from the column named `label`. `layout` names
    every column of the file in order, whether used or not, and `lines` is each row's line there.
    """

    columns: dict[str, Array]
    labels: Array
    class_names: list[str]
    label: str
    layout: list[str]
    lines: Array

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, chosen: slice | Sequence[int] | Array) -> Self:
        rows = np.arange(len(self))[chosen]
        columns = {name: values[rows] for name, values in self.columns.items()}
        return replace(self, columns=columns, labels=self.labels[rows], lines=self.lines[rows])

    def split(self, held_out: float = 0.2, seed: int = 0) -> tuple[Self, Self]:
        """Hold out about this share of each class: (the rest, those).

        Rows with equal inputs stay on one side, and every class keeps a row to learn from.
        """
        share = in_range("held_out", held_out, below=1)
        group = np.zeros(len(self), np.int64)
        for values in self.columns.values():
            if values.dtype == object:
                cells = Cells(values)
                values = Cells(map(word_key, cells.texts)).codes[cells.codes]
            codes = np.unique(values, return_inverse=True)[1]
            group = np.unique(group * len(self) + codes, return_inverse=True)[1]
        _, first, sizes = np.unique(group, return_index=True, return_counts=True)

        order = np.random.default_rng(seed).permutation(len(first))
        classes, held = self.labels[first[order]], np.zeros(len(first), bool)
        for label in range(len(self.class_names)):
            groups = order[classes == label]
            wanted = share * sizes[groups].sum()
            count = np.sum(sizes[groups].cumsum() - sizes[groups] / 2 <= wanted)
            held[groups[: min(max(count, 1), len(groups) - 1)]] = True
        for label in np.setdiff1d(self.labels, self.labels[~held[group]]):
            held[group[self.labels == label]] = False
        if not held.any():
            raise DataError("No class has two different rows, so none can be held out. Add more.")
        return self[~held[group]], self[held[group]]

    def __repr__(self) -> str:
        """Show the first rows as they were understood."""
        top = self[:5]
        shown = [[name, *map(_show, values)] for name, values in list(top.columns.items())[:6]]
        if len(self.columns) > 6:
            shown.append(["…"] * (len(top) + 1))
        shown.append([self.label, *(self.class_names[label] for label in top.labels)])
        return (
            f"{len(self):,} rows, {len(self.columns):,} columns of inputs, "
            f"{len(self.class_names):,} classes\n{lined_up(list(zip(*shown)), '>' * len(shown))}"
        )


def read_table(
    path: str | Path,
    label: str | int | None = None,
    *,
    header: bool | None = None,
    say: Say = quiet,
    encoding: str | None = None,
) -> Table:
    """Read a CSV file or a workbook, however it was saved. A DataError names any line at fault.

    The label is the column called "label", or else the last, unless given by name or by number
    from 1. `header` settles whether the first row is names, and `encoding` the code page. `say` is
    told of whatever is left out or assumed.
    """
    sheet = Sheet(path, encoding, [], say)
    if sheet.width < 2:
        raise DataError(f"{path} has only one column. Separate inputs and a label with commas.")
    if isinstance(label, str) and header is None and named_row(sheet.head, [label]) is not None:
        header = True
    start, header = find_start(str(path), sheet.head, sheet.width, header)
    named = sheet.head[start].reach if header else sheet.width
    sheet.read(start, header, max(named, sheet.width))
    sheet.refuse_faults()
    if not header:
        say("There is no header, so the columns are named by number.")
    elif named < sheet.width:
        say(f"What is to the right of the header, from column {named + 1}, is left out.")

    target = find_column("label", sheet.names) if label is None else sheet.find(label)
    target = named - 1 if target is None else target
    class_names, labels = number_classes(sheet, target, take_labels(sheet, target))
    columns = _inputs(sheet, [c for c in range(max(named, target)) if c != target])
    if telling := [name for name, values in columns.items() if _gives(values, labels)]:
        say(
            f"{quoted(telling)} alone gives the label. If it is a copy of the label, or is known "
            "only afterwards, the score means nothing: delete that column."
        )
    return Table(columns, labels, class_names, sheet.names[target], sheet.names, sheet.lines)


def _inputs(sheet: Sheet, positions: list[int]) -> dict[str, Array]:
    """Read each of these columns as numbers or as words, or leave it out."""
    texts = {sheet.names[position]: sheet.column(position) for position in positions}
    numeric = [name for name, cells in texts.items() if _holds_numbers(cells)]
    columns = sheet.parse(texts, dict.fromkeys(numeric))
    sheet.refuse_faults()
    alone = len(texts) == len(numeric) == 1
    ids = [name for name, values in columns.items() if not alone and _names_rows(name, values)]
    if len(ids) == len(columns):
        raise DataError(
            f"{sheet.path} has nothing to learn from, only ids, names or free text: {quoted(ids)}. "
            "Inputs must be numbers, with no units, or a few words that repeat."
        )
    for name, cells in texts.items():
        if name in ids:
            del columns[name]
        elif columns[name].dtype == object and cells.numbers.any() and cells.words.any():
            words = quoted(list(cells.texts[cells.words]), 3)
            sheet.say(f"{quoted([name])} has {words} among numbers, so it is read as words.")
    if ids:
        sheet.say(f"Left out, as ids, dates or free text: {quoted(ids)}.")
    return columns


def _holds_numbers(cells: Cells) -> bool:
    """Tell numbers, even with a typo among them, from words, even with numbers among them."""
    numbers, words = cells.counts[cells.numbers], cells.counts[cells.words]
    if not len(words):
        # One number and gaps make a tick box.
        return len(numbers) > 1 or numbers.sum() == len(cells.codes)
    share = words.sum() / (words.sum() + numbers.sum())
    grades = len(numbers) <= 10 and words.min() >= 3 and share > 0.02  # 0, 1, 2 and "3+"
    texts = cells.texts[cells.words][:200]
    lettered = sum(any(map(str.isalpha, text)) for text in texts)
    fractions = (cells.readings % 1 > 0).any()
    codes = lettered > 5 and share > 0.1 and not fractions  # 113803 and "PC 17599"
    units = {match and match[1] for match in map(WITH_UNIT.fullmatch, map(str.strip, texts))}
    if len(texts) > 10 and len(units) == 1 and None not in units:
        return True  # "5.1 cm" is a number to be corrected, not a word.
    return bool(share <= 0.5 and not grades and not codes)


def _names_rows(name: str, values: Array) -> bool:
    """Spot an index, an id or free text, which a network could only learn by heart."""
    if values.dtype == object:
        filled = values[values != ""]
        return len(set(filled)) > max(len(filled) / 2, min(len(values) - 1, 8))
    known = values[~np.isnan(values)]
    if (known != known.round()).any() or not len(known):
        return False
    if PERSONAL.search(name) and known.min() >= 1e6:
        return True  # Phone numbers, whose least and greatest would be kept.
    if len(np.unique(known)) <= len(values) / 2:
        return False
    steps = np.diff(known)
    counting = len(known) >= 10 and np.mean(steps == 1) > 0.9
    ordered = len(known) >= 50 and (counting or max(np.mean(steps > 0), np.mean(steps < 0)) > 0.98)
    unnamed = name == "column 1" and (counting or np.ptp(known) == len(known) - 1)
    return bool(ROW_NAME.fullmatch(name) or unnamed or ordered)


def _gives(values: Array, labels: Array) -> bool:
    """Say whether a few of a column's values, or a cut between each two classes, tell the class."""
    step = len(labels) // 5000 + 1
    codes, labels = np.unique(values[::step], return_inverse=True)[1], labels[::step]
    rows, classes = codes.max() + 1, labels.max() + 1
    counts = np.bincount(codes * classes + labels, minlength=rows * classes).reshape(rows, classes)
    wrong, guessing = len(labels) - counts.max(1).sum(), len(labels) - counts.sum(0).max()
    cuts = np.count_nonzero(np.diff(counts.argmax(axis=1)))
    simple = len(counts) <= guessing / 3 or cuts < classes
    return bool(guessing >= 10 and wrong <= guessing / 20 and simple)


def _show(value: float | str) -> str:
    return f"{value:g}" if isinstance(value, float) else value[:20]
