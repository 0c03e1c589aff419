"""Reading a whole number with a model of single digits, and refusing what is no number.

A model of ten digits calls anything a digit. So a second, small network, the gate, says whether a
mark is a digit at all. It is the same for every model: `python -m booktools.train_gate` makes it.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np

from cnnlib.arrays import Array, DataError
from cnnlib.data.handwriting import BlankError, Handwriting
from cnnlib.data.images import Source
from cnnlib.data.shipped import FILES
from cnnlib.layers.activations import softmax
from cnnlib.model_file import read_model
from cnnlib.network import Network

GATE = FILES / "gate.safetensors"
MOST_DIGITS = 6
MOST_DOUBT = 0.5
"""A mark is refused if the gate gives its last class, "no digit", more than this probability."""


@cache
def gate() -> Network:
    """Open the gate. Its outputs are scores for the ten digits, and then for "no digit"."""
    return read_model(GATE).network


def are_all_digits(class_names: Sequence[str]) -> bool:
    """Whether a model's classes are digits, and so can make up a number."""
    return set(class_names) <= set("0123456789")


def pass_gate(marks: Array) -> Array:
    """Say which of a batch of (1, 28, 28) inputs are digits."""
    return softmax(gate().predict(marks))[:, -1] <= MOST_DOUBT


class Number(Handwriting):
    """Read a picture as six inputs, one for each mark from the left. Those left over are blank."""

    def read(self, file: Source) -> Array:
        slots = np.zeros((MOST_DIGITS, *self.input_shape), np.float32)
        try:
            marks = self.characters(file)
        except BlankError:
            return slots
        if len(marks) <= MOST_DIGITS:
            slots[: len(marks)] = marks
        elif pass_gate(marks).mean() > 0.7:
            raise DataError(
                f"The picture holds {len(marks)} digits, and at most {MOST_DIGITS} are read. "
                "Crop it to a part of the number."
            )
        return slots
