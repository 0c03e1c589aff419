"""Finding a trained model's columns in another file."""

from collections.abc import Sequence
from pathlib import Path

from cnnlib.arrays import DataError
from cnnlib.data.tables.cells import quoted, word_key
from cnnlib.data.tables.columns import CategoryColumn, Column, NumberColumn
from cnnlib.data.tables.header import column_names, find_column, find_start, named_row
from cnnlib.data.tables.sheet import Opening, Sheet
from cnnlib.text import Say


def match_columns(
    path: str | Path, columns: Sequence[Column], label: str, layout: list[str], say: Say
) -> tuple[Sheet, list[int]]:
    """Read a file, and return it with the position of each of `columns`.

    They are found by name or, in a file with no header, by their places in the training file's
    `layout`.
    """
    wanted = [column.name for column in columns]
    opening = Opening(path, layout)
    start = named_row(opening.head, layout)
    if start is None:
        sheet = _by_position(opening, columns, label, layout, say)
    else:
        header, below = opening.head[start], opening.head[start + 1 :]
        width = max(header.reach, min(opening.width, len(header.cells)))
        # Rows that have no label yet often lack its separator too.
        unlabeled = find_column(label, column_names(header.cells[:width])) == width - 1
        short = all(len(record.cells) == width - 1 for record in below)
        sheet = opening.read(start, True, width - (unlabeled and short), say)

    found = [find_column(name, sheet.names) for name in wanted]
    if missing := [name for name, at in zip(wanted, found) if at is None or found.count(at) > 1]:
        raise _lacking(path, missing, sheet.names)
    return sheet, [position for position in found if position is not None]


def _by_position(
    opening: Opening, columns: Sequence[Column], label: str, layout: list[str], say: Say
) -> Sheet:
    wanted = [column.name for column in columns]
    orders = {len(order): order for order in (wanted, [n for n in layout if n != label], layout)}
    order = orders.get(opening.width) or orders.get(opening.length)
    if order is None:
        raise DataError(
            f"{opening.path} has {opening.width} columns and none of the names that the model "
            f"knows. It needs {len(wanted)}: {quoted(wanted, 20)}. Put those names in a header."
        )
    numeric = [order.index(column.name) for column in columns if isinstance(column, NumberColumn)]
    start, header = find_start(opening.path, opening.head, len(order), None, numeric)
    if not numeric:
        words = [c.categories for c in columns if isinstance(c, CategoryColumn)]
        known = {word_key(word) for categories in words for word in categories}
        header = known.isdisjoint(map(word_key, opening.head[start].cells))
    if header and layout != column_names([""] * len(layout)):
        raise _lacking(opening.path, wanted, opening.head[start].cells)
    sheet = opening.read(start, header, len(order), say)
    say("The columns are taken to be in the same order as in training.")
    sheet.names = order
    return sheet


def _lacking(path: str | Path, missing: Sequence[str], names: Sequence[str]) -> DataError:
    return DataError(
        f"{path} lacks {quoted(missing)}, which the model needs. Its columns are "
        f"{quoted(names, 20)}. Rename or add columns; one whose values are unknown may be empty."
    )
