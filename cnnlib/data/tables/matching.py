"""Finding a trained model's columns in another file."""

import numpy as np

from cnnlib.arrays import DataError
from cnnlib.data.tables.cells import quoted
from cnnlib.data.tables.columns import Column, NumberColumn
from cnnlib.data.tables.header import column_names, find_column, find_start, named_row
from cnnlib.data.tables.sheet import Sheet


def match_columns(sheet: Sheet, columns: list[Column], label: str, layout: list[str]) -> list[int]:
    """Read a sheet, and find each of `columns`: by name, or by its place in training's `layout`."""
    wanted, start = [column.name for column in columns], named_row(sheet.head, layout)
    if start is None:
        _by_position(sheet, columns, label, layout)
    else:
        header, below = sheet.head[start], sheet.head[start + 1 :]
        width = max(header.reach, min(sheet.width, len(header.cells)))
        # Rows that have no label yet often lack its separator too.
        unlabeled = find_column(label, column_names(header.cells[:width])) == width - 1
        short = all(len(record.cells) == width - 1 for record in below)
        sheet.read(start, True, width - (unlabeled and short))
    found = [find_column(name, sheet.names) for name in wanted]
    if missing := [name for name, at in zip(wanted, found) if at is None or found.count(at) > 1]:
        raise DataError(
            f"{sheet.path} lacks {quoted(missing)}, which the model needs. Its columns are "
            f"{quoted(sheet.names, 20)}. Rename or add columns; an unknown one may be empty."
        )
    return [position for position in found if position is not None]


def _by_position(sheet: Sheet, columns: list[Column], label: str, layout: list[str]) -> None:
    wanted = [column.name for column in columns]
    orders = {len(order): order for order in (wanted, [n for n in layout if n != label], layout)}
    order = orders.get(sheet.width) or orders.get(sheet.length)
    if order is None:
        raise DataError(
            f"{sheet.path} has {sheet.width} columns and none of the names that the model knows. "
            f"It needs {len(wanted)}: {quoted(wanted, 20)}. Put those names in a header."
        )
    numeric = np.isin(order, [c.name for c in columns if isinstance(c, NumberColumn)])
    start, header = find_start(str(sheet.path), sheet.head, len(order), None, numeric)
    if not numeric.any():
        first = np.array([cell for cell in sheet.head[start].cells if cell.strip()], object)
        header = all(column.strangers(first).all() for column in columns)
    sheet.read(start, header, len(order))
    if not header or layout == column_names([""] * len(layout)):
        sheet.say("The columns are taken to be in the same order as in training.")
        sheet.names = order
