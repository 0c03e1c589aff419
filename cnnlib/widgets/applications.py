"""Applications: explorers that put a finished model to work."""

import os
from typing import Any

import numpy as np
import traitlets

from cnnlib.arrays import Array
from cnnlib.classifier import Classifier, load
from cnnlib.data.handwriting import Handwriting
from cnnlib.data.images import MOST_PIXELS
from cnnlib.data.tables import TableEncoding
from cnnlib.network import Network
from cnnlib.shapes import ShapeError
from cnnlib.widgets import describe
from cnnlib.widgets.explorer import Explorer
from cnnlib.widgets.settings import Setting, names, one_of

type Model = Classifier | str | os.PathLike[str]

MOST_FIELDS = 1000


class DrawingPad(Explorer):
    """The widget that `drawing_pad` makes."""

    module, title = "drawing_pad", "Write a digit"

    _seen = traitlets.Any(None).tag(sync=True)

    @property
    def seen(self) -> Array | None:
        """The input that the network is being given, shaped (1, 28, 28), or None if blank."""
        return None if self._seen is None else np.array([self._seen], np.float32)


def drawing_pad(model: Model | Network = "digits", *, example: bool = False) -> DrawingPad:
    """Draw a digit or open a picture of one, and see the network's input and its probabilities.

    `model` is "digits", a model file, a `Classifier`, or a `Network` that gives ten scores for a
    (1, 28, 28) input. It is copied as it is now. With `example`, the pad starts with a digit on it.
    """
    given = {"example": bool(example), "most_pixels": MOST_PIXELS}
    if isinstance(model, str) and model.lower() == "digits":
        return DrawingPad(given, "digits")
    shape = Handwriting().input_shape
    if isinstance(model, Network):
        if model.output_shape != (10,):
            raise ShapeError(
                f"The network's output is shaped {model.output_shape}, not (10,). If its classes "
                "are not the digits, name them: Classifier(network, class_names)."
            )
        model = Classifier(model, list("0123456789"))
    model = _classifier(model)
    if model.network.input_shape != shape or not isinstance(
        model.preprocessing, Handwriting | None
    ):
        raise ValueError(
            f"The drawing pad needs a model of handwriting, shaped {shape}, such as one from "
            f"`cnnlib train mnist`. This one takes {_takes(model)}."
        )
    return DrawingPad(given | describe.classifier(model))


class TableForm(Explorer):
    """The widget that `table_form` makes. `entries` lists the text in each of its fields."""

    module, title = "table_form", "Ask the model"

    entries: list[str]

    @property
    def row(self) -> dict[str, str]:
        """The entries by column, as `TableEncoding.encode` takes a row."""
        return {column["name"]: entry for column, entry in zip(self.given["columns"], self.entries)}


def table_form(model: Model) -> TableForm:
    """Fill in a row of a table, and see the probability of each class.

    `model` is a `Classifier` that was trained on a table, or its file. It is copied as it is now.
    The fields start at typical values, and one that is left blank counts as missing.
    """
    model = _classifier(model)
    encoding = model.preprocessing
    if not isinstance(encoding, TableEncoding):
        raise ValueError(
            "The form needs a model of a table, with a TableEncoding as its preprocessing. "
            f"This one takes {_takes(model)}."
        )
    columns = [describe.column(column) for column in encoding.columns]
    if len(columns) > MOST_FIELDS:
        raise ValueError(f"A form has at most {MOST_FIELDS:,} fields, not {len(columns):,}.")

    def check(name: str, values: Any) -> list[str]:
        entries = names(name, values, len(columns))
        for column, entry in zip(columns, entries):
            if "categories" in column:
                one_of(*column["categories"], "")(column["name"], entry)
        return entries

    given = describe.classifier(model) | {"columns": columns, "label": encoding.label}
    return TableForm(given, entries=Setting([column["typical"] for column in columns], check))


def _classifier(model: Model) -> Classifier:
    if not isinstance(model, Classifier | str | os.PathLike):
        raise TypeError(f"model must be a Classifier or a model file's path, not {model!r}.")
    return model if isinstance(model, Classifier) else load(model)


def _takes(model: Classifier) -> str:
    kind = f"a {model.preprocessing.kind}, as " if model.preprocessing else ""
    return f"{kind}inputs shaped {model.network.input_shape}"
