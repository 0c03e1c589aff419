"""From a table's rows to a network's inputs, in training and ever after."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from cnnlib.arrays import Array, DataError
from cnnlib.data.dataset import Dataset
from cnnlib.data.preprocessing import Preprocessing
from cnnlib.data.tables.cells import Cells, as_numbers, as_words, distinct, quoted
from cnnlib.data.tables.columns import CategoryColumn, Column, NumberColumn
from cnnlib.data.tables.header import find_column
from cnnlib.data.tables.labels import take_labels
from cnnlib.data.tables.matching import match_columns
from cnnlib.data.tables.sheet import Sheet, lines_of, refuse
from cnnlib.data.tables.table import Table
from cnnlib.shapes import Shape
from cnnlib.text import Say, quiet

# Rows times inputs, which is 2 GB of float32.
MOST_INPUTS = 500_000_000


class Rows(NamedTuple):
    """The rows of a file that could be read: their inputs, and which rows they were.

    `rows` counts the examples from 1, those at fault included. `lines` are the file's own lines.
    """

    inputs: Array
    rows: list[int]
    lines: list[int]


class TableEncoding(Preprocessing):
    """Scale the numbers, fill the gaps and one-hot the words, all as learned by `fit`.

    `label` and `layout` name the training file's label and all of its columns, in order.
    """

    kind = "table"

    def __init__(self, columns: Sequence[Column], label: str, layout: Sequence[str]) -> None:
        self.columns, self.label, self.layout = list(columns), label, list(layout)
        used = [*(column.name for column in self.columns), label]
        if not self.columns or not all(isinstance(name, str) for name in [*used, *self.layout]):
            raise DataError("A table's encoding needs at least one column, and text for names.")
        if len(set(used) & set(self.layout)) < len(used) or len({*self.layout}) < len(self.layout):
            raise DataError("The layout must name the label and each column, and each only once.")

    @classmethod
    def fit(cls, training: Table, say: Say = quiet) -> Self:
        """Learn each column's scale or categories. Give it the training rows, and no others."""
        fitted = {
            name: (CategoryColumn if values.dtype == object else NumberColumn).fit(name, values)
            for name, values in training.columns.items()
        }
        columns = [column for column in fitted.values() if column is not None]
        if not columns:
            raise DataError("There is nothing to learn from: all training rows have equal inputs.")
        if constant := [name for name, column in fitted.items() if column is None]:
            say(f"Left out, as the same in every training row: {quoted(constant)}.")
        encoding = cls(columns, training.label, training.layout)
        encoding._remark(training.columns, training.lines, say)
        return encoding

    @property
    def input_shape(self) -> Shape:
        return (sum(column.size for column in self.columns),)

    def settings(self) -> dict[str, Any]:
        columns = [{"kind": column.kind, **asdict(column)} for column in self.columns]
        return {"columns": columns, "label": self.label, "layout": list(self.layout)}

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> Self:
        kinds: dict[str, Any] = {kind.kind: kind for kind in (NumberColumn, CategoryColumn)}
        try:
            columns = [kinds[each.pop("kind")](**each) for each in map(dict, settings["columns"])]
            return cls(**{**settings, "columns": columns})
        except (KeyError, TypeError, ValueError, OverflowError) as error:
            raise DataError(f"These are not the settings of {cls.__name__}: {error}") from error

    def dataset(self, table: Table) -> Dataset:
        """Encode part of the table that the training rows came from."""
        return Dataset(self._inputs(table.columns), table.labels, table.class_names)

    def encode(self, rows: Iterable[Mapping[str, object]]) -> Array:
        """Make inputs of rows given as {column's name: number or text}. None or "" is a gap."""
        if isinstance(rows, Mapping):
            raise TypeError("encode takes a list of rows. For one row, use encode([row]).")
        given = [(list(row), list(row.values())) for row in rows]
        values = {}
        for column in self.columns:
            name, texts = quoted([column.name]), []
            for number, (names, row) in enumerate(given, start=1):
                if (at := find_column(column.name, names)) is None:
                    raise DataError(f"Row {number} lacks {name}. If it is unknown, give None.")
                texts.append(_as_text(row[at]))
            cells = Cells(*distinct(texts))
            if isinstance(column, CategoryColumn):
                values[column.name] = as_words(cells)
                continue
            marks = set() if "," in "".join(texts) else {"."}
            values[column.name], faults = as_numbers(cells, marks, column.sizes)
            for at, fault in faults.items():
                raise DataError(f"Row {at + 1}, in {name}: {fault}")
        return self._inputs(values)

    def read(self, path: str | Path, say: Say = quiet) -> Array:
        """Make inputs of every row of a file. Columns are matched by name; others are ignored."""
        return self.read_rows(path, None, say).inputs

    def read_rows(
        self,
        path: str | Path,
        on_error: Say | None = None,
        say: Say = quiet,
        *,
        encoding: str | None = None,
    ) -> Rows:
        """Like `read`, but `on_error` is told of each row at fault, and the rest are still done."""
        sheet, positions = match_columns(path, self.columns, self.label, self.layout, say)
        every = np.union1d(sheet.lines, list(sheet.faults))
        inputs, sound = self._read(sheet, positions, on_error, say)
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
        """Return the inputs and labels of the rows that have a label.

        Its column has the name that it had in training, unless told. A label that is one of
        `class_names` in another spelling, as "Cat" or "5.0" may be, is returned as that name.
        """
        sheet, positions = match_columns(path, self.columns, self.label, self.layout, say)
        target = find_column(self.label, sheet.names) if label is None else sheet.find(label)
        if target is None or target in positions:
            raise DataError(
                f"{path} needs a column of right answers, beside the inputs, to be scored "
                f"against. Name it {quoted([self.label])}."
            )
        labels = take_labels(sheet, target, say, class_names)
        inputs, sound = self._read(sheet, positions, on_error, say)
        return inputs, labels[sound].tolist()

    def __repr__(self) -> str:
        return f"TableEncoding({quoted([column.name for column in self.columns])})"

    def _read(
        self, sheet: Sheet, positions: list[int], on_error: Say | None, say: Say
    ) -> tuple[Array, Array]:
        """Return the inputs of the rows that are sound, and which those are."""
        placed = dict(zip(positions, self.columns))
        numbers = sheet.numbers(
            {at: column.sizes for at, column in placed.items() if isinstance(column, NumberColumn)}
        )
        if on_error is None:
            refuse(sheet.faults)
        else:
            for line in sorted(sheet.faults):
                on_error(sheet.faults[line])
        sound = ~np.isin(sheet.lines, list(sheet.faults))
        values = {
            column.name: (numbers[at] if at in numbers else as_words(sheet.columns[at]))[sound]
            for at, column in placed.items()
        }
        self._remark(values, sheet.lines[sound], say)
        return self._inputs(values), sound

    def _inputs(self, values: Mapping[str, Array]) -> Array:
        rows, (size,) = len(values[self.columns[0].name]), self.input_shape
        if rows * size > MOST_INPUTS:
            raise DataError(
                f"{rows:,} rows of {size:,} inputs are over the limit of {MOST_INPUTS:,} numbers. "
                "Use fewer rows, or leave out columns that have many different words."
            )
        parts = [column.encode(values[column.name]) for column in self.columns]
        return np.hstack(parts, dtype=np.float32)

    def _remark(self, values: Mapping[str, Array], lines: Array, say: Say) -> None:
        """Tell of the values that the network will not see as they were written."""
        gaps = []
        for column in self.columns:
            given, name = values[column.name], quoted([column.name])
            odd = column.strangers(given)
            if isinstance(column, NumberColumn):
                gaps += [column.name] * bool(np.isnan(given).any())
                if odd.any():
                    say(
                        f"{name} is far outside its usual {column.low:g} to {column.high:g} on "
                        f"{lines_of(lines[odd])}, as in {given[odd][0]:g}."
                    )
            elif odd.any():
                say(
                    f"{name} has {quoted(distinct(given[odd])[0], 3)} on {lines_of(lines[odd])}: "
                    "rare or new words, which count as unknown."
                )
        if gaps:
            say(f"Gaps are filled with the training rows' median in {quoted(gaps)}.")


def _as_text(value: object) -> str:
    """Write a value as a cell. A float gets an exponent, so that it can be read only one way."""
    if isinstance(value, float | np.floating):
        return f"{value:.17e}"
    return "" if value is None else str(value)
