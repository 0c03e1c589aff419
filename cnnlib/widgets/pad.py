"""The drawing pad, which puts a model of handwriting to work."""

import numpy as np
import traitlets

from cnnlib.apps.classifier import Classifier
from cnnlib.arrays import Array
from cnnlib.data.handwriting import Handwriting
from cnnlib.data.images import MOST_PIXELS
from cnnlib.network import Network
from cnnlib.shapes import ShapeError
from cnnlib.widgets.explorer import Explorer
from cnnlib.widgets.finished import Model, as_classifier, takes
from cnnlib.widgets.shipped import describe_reader


class DrawingPad(Explorer):
    """The widget that `drawing_pad` makes."""

    module, title = "drawing_pad", "Write a number"

    _seen = traitlets.Any(None).tag(sync=True)

    @property
    def seen(self) -> Array | None:
        """What the network is being given, shaped (digits, 28, 28), or None if nothing."""
        return None if self._seen is None else np.array(self._seen, np.float32)


def drawing_pad(model: Model | Network = "digits", *, example: bool = False) -> DrawingPad:
    """Write a number or open a picture of one, and see the network's input and its probabilities.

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
    model = as_classifier(model)
    if model.network.input_shape != shape or not isinstance(
        model.preprocessing, Handwriting | None
    ):
        raise ValueError(
            f"The drawing pad needs a model of handwriting, shaped {shape}, such as one from "
            f"`cnnlib train mnist`. This one takes {takes(model)}."
        )
    return DrawingPad(given | describe_reader(model))
