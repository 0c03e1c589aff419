"""From a table's rows to a network's inputs, in training and ever after."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from cnnlib.arrays import Array, DataError, whole_number
from cnnlib.data.dataset import Dataset
from cnnlib.data.preprocessing import Preprocessing
from cnnlib.data.tables.cells import Cells, as_text, quoted
from cnnlib.data.tables.columns import CategoryColumn, Column, HashedColumn, NumberColumn
from cnnlib.data.tables.header import find_column
from cnnlib.data.tables.labels import take_labels
from cnnlib.data.tables.matching import match_columns
from cnnlib.data.tables.numbers import as_numbers
from cnnlib.data.tables.sheet import Sheet, lines_of
from cnnlib.data.tables.table import Table
from cnnlib.shapes import Shape
from cnnlib.text import Say, quiet

MOST_INPUTS = 500_000_000  # Rows times inputs, which is 2 GB of float32.


class Rows(NamedTuple):
    """The inputs of a file's sound rows, their numbers among all rows from 1, and their lines."""

    inputs: Array
    rows: list[int]
    lines: list[int]


class TableEncoding(Preprocessing):
    """Scale the numbers, fill the gaps and one-hot the words, all as learned by `fit`.

    `label` and `layout` name the training file's label and all of its columns, in order. A `shape`
    folds each row's inputs into a picture.
    """

    kind = "table"

    def __init__(
        self, columns: Iterable[Column], label: str, layout: Iterable[str], shape: Shape = ()
    ) -> None:
        self.columns, self.label, self.layout = list(columns), label, list(layout)
        self.size, self.shape = sum(column.size for column in self.columns), tuple(shape)
        if shape and (math.prod(whole_number("shape", side) for side in shape) != self.size):
            raise DataError(f"{self.size:,} inputs do not make a picture shaped {self.shape}.")
        used = [*(column.name for column in self.columns), label]
        texts = all(isinstance(name, str) for name in [*used, *self.layout])
        names = set(self.layout) if texts and self.columns else set()
        if len(names) < len(self.layout) or len(names.intersection(used)) < len(used):
            raise DataError("The layout must name the label and a column or more, each only once.")

    @classmethod
    def fit(cls, training: Table, say: Say = quiet) -> Self:
        """Learn each column's scale or categories. Give it the training rows, and no others."""
        fitted = {
            name: (CategoryColumn if values.dtype == object else NumberColumn).fit(name, values)
            for name, values in training.columns.items()
        }
        columns = [column for column in fitted.values() if column is not None]
        if not columns:
            raise DataError("There is nothing to learn from: no column varies and may be kept.")
        if constant := [name for name, column in fitted.items() if column is None]:
            say(f"Left out, as always the same, too rare or personal: {quoted(constant)}.")
        encoding = cls(columns, training.label, training.layout)
        encoding._remark(training.columns, training.lines, say)
        return encoding

    @property
    def input_shape(self) -> Shape:
        return self.shape or (self.size,)

    def settings(self) -> dict[str, Any]:
        columns = [{"kind": column.kind, **asdict(column)} for column in self.columns]
        shape = {"shape": list(self.shape)} if self.shape else {}
        return {"columns": columns, "label": self.label, "layout": list(self.layout), **shape}

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> Self:
        kinds: dict[str, Any] = {c.kind: c for c in (NumberColumn, CategoryColumn, HashedColumn)}
        try:
            columns = [kinds[each.pop("kind")](**each) for each in map(dict, settings["columns"])]
            return cls(**{**settings, "columns": columns})
        except (KeyError, TypeError, ValueError, OverflowError) as error:
            raise DataError(f"These are not the settings of {cls.__name__}: {error}") from error

    def dataset(self, table: Table) -> Dataset:
        """Encode part of the table that the training rows came from."""
        return Dataset(self._inputs(table.columns), table.labels, table.class_names)

    def encode(self, rows: Iterable[Mapping[str, object]], say: Say = quiet) -> Array:
        """Make inputs of rows given as {column's name: number or text}. None or "" is a gap."""
        if isinstance(rows, Mapping):
            raise TypeError("encode takes a list of rows. For one row, use encode([row]).")
        given = [(list(row), list(row.values())) for row in rows]
        values = {}
        for column in self.columns:
            name, texts = column.name, []
            for number, (names, row) in enumerate(given, start=1):
                if (at := find_column(name, names)) is None:
                    raise DataError(f"Row {number} lacks {name!r}. If it is unknown, give None.")
                texts.append(as_text(row[at]))
            if isinstance(column, CategoryColumn):
                values[name] = Cells(texts).as_words()
                continue
            marks = set() if "," in "".join(texts) else {"."}
            values[name], faults = as_numbers(Cells(texts), marks, column.sizes, name, say)
            for at, fault in faults.items():
                raise DataError(f"Row {at + 1}, {fault}")
        return self._inputs(values)

    def read(self, path: str | Path, say: Say = quiet, *, encoding: str | None = None) -> Array:
        """Make inputs of every row of a file. Columns are matched by name; others are ignored."""
        return self.read_rows(path, None, say, encoding=encoding).inputs

    def read_rows(
        self,
        path: str | Path,
        on_error: Say | None = None,
        say: Say = quiet,
        *,
        encoding: str | None = None,
    ) -> Rows:
        """Like `read`, but `on_error` is told of each row at fault, and the rest are still done."""
        sheet = Sheet(path, encoding, self.layout, say)
        positions = match_columns(sheet, self.columns, self.label, self.layout)
        every = np.union1d(sheet.lines, list(sheet.faults))
        inputs, sound = self._read(sheet, positions, on_error)
        lines = sheet.lines[sound]
        return Rows(inputs, (np.searchsorted(every, lines) + 1).tolist(), lines.tolist())

    def read_labelled(
        self,
        path: str | Path,
        label: str | int | None = None,
        class_names: Sequence[str] = (),
        on_error: Say | None = None,
        say: Say = quiet,
        *,
        encoding: str | None = None,
    ) -> tuple[Array, list[str]]:
        """Return the inputs and labels, spelled as in `class_names`, of the rows that have one."""
        sheet = Sheet(path, encoding, self.layout, say)
        positions = match_columns(sheet, self.columns, self.label, self.layout)
        target = find_column(self.label, sheet.names) if label is None else sheet.find(label)
        if target is None or target in positions:
            raise DataError(f"{path} needs a column of right answers. Name it {self.label!r}.")
        labels = take_labels(sheet, target, class_names)
        inputs, sound = self._read(sheet, positions, on_error)
        return inputs, labels[sound].tolist()

    def __repr__(self) -> str:
        return f"TableEncoding({quoted([column.name for column in self.columns])})"

    def _read(self, sheet: Sheet, places: list[int], on_error: Say | None) -> tuple[Array, Array]:
        """Return the inputs of the rows that are sound, and which those are."""
        texts = {column.name: sheet.column(at) for column, at in zip(self.columns, places)}
        sizes = {c.name: c.sizes for c in self.columns if isinstance(c, NumberColumn)}
        values = sheet.parse(texts, sizes)
        for line in sorted(sheet.faults):
            on_error(sheet.faults[line]) if on_error else sheet.refuse_faults()
        sound = ~np.isin(sheet.lines, list(sheet.faults))
        values = {name: column[sound] for name, column in values.items()}
        self._remark(values, sheet.lines[sound], sheet.say)
        return self._inputs(values), sound

    def _inputs(self, values: Mapping[str, Array]) -> Array:
        if (rows := len(values[self.columns[0].name])) * self.size > MOST_INPUTS:
            raise DataError(f"{rows:,} × {self.size:,} inputs are over the limit, {MOST_INPUTS:,}.")
        parts = [column.encode(values[column.name]) for column in self.columns]
        return np.hstack(parts, dtype=np.float32).reshape(rows, *self.input_shape)

    def _remark(self, values: Mapping[str, Array], lines: Array, say: Say) -> None:
        """Tell of the values that the network will not see as they were written."""
        gaps = []
        for column in self.columns:
            given, name = values[column.name], quoted([column.name])
            odd, where = given[(at := column.strangers(given))], lines_of(lines[at])
            if isinstance(column, NumberColumn):
                gaps += [column.name] * bool(np.isnan(given).any())
                usual = f"{column.low:g} to {column.high:g}"
                for value in odd[:1]:
                    say(f"{name} is far outside its usual {usual} on {where}, as in {value:g}.")
            elif words := list(dict.fromkeys(odd)):
                say(f"{name} has {quoted(words, 3)} on {where}: rare or new, so taken as unknown.")
        if gaps:
            say(f"Gaps are filled with the training rows' median in {quoted(gaps)}.")
