"""Examples with their labels."""

import copy
import zlib
from collections.abc import Iterator, Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from cnnlib.arrays import Array, DataError, as_finite, as_labels, as_numbers, in_range, whole_number
from cnnlib.text import listed


def as_inputs(stored: Array) -> Array:
    """Scale bytes from 0..255 to 0..1, and leave floats as they are."""
    return np.divide(stored, 255, dtype=np.float32) if stored.dtype == np.uint8 else stored


class Dataset:
    """Inputs, with one example along the first axis, and a label or target for each.

    Labels are class numbers from 0, which `class_names` may name, or any numbers to be predicted.
    Indexing with a slice, a list of positions or a mask gives a smaller dataset.
    """

    def __init__(
        self, inputs: ArrayLike, labels: ArrayLike, class_names: Sequence[str] | None = None
    ) -> None:
        self._hold(as_finite(inputs, np.float32, "inputs"), labels, class_names)

    @classmethod
    def from_pixels(
        cls, pixels: Array, labels: ArrayLike, class_names: Sequence[str] | None = None
    ) -> Self:
        """Keep images as bytes, a quarter of the size, and scale each batch from 0..255 to 0..1."""
        pixels = as_numbers(pixels, "pixels")
        if pixels.dtype != np.uint8:
            raise DataError(f"Pixels must be uint8, not {pixels.dtype}. Use Dataset(inputs, ...).")
        dataset = cls.__new__(cls)
        dataset._hold(pixels, labels, class_names)
        return dataset

    def _hold(self, stored: Array, labels: ArrayLike, class_names: Sequence[str] | None) -> None:
        self.stored = stored
        """The inputs as they are kept: bytes or float32. `as_inputs` converts a piece of them."""
        self.class_names = None if class_names is None else list(class_names)
        if self.class_names is None:
            self.labels = as_numbers(labels, "labels")
            as_finite(self.labels, np.float32, "labels")
        else:
            self.labels = as_labels(labels, len(self.class_names))
        if stored.ndim < 2:
            raise DataError(
                f"Inputs need an axis of examples and at least one more, not {stored.shape}. "
                "For one number an example, use inputs[:, None]."
            )
        if self.labels.shape[:1] != stored.shape[:1]:
            raise DataError(
                f"There are {len(stored)} examples, but the labels are shaped {self.labels.shape}."
            )

    @property
    def inputs(self) -> Array:
        """All the inputs, as float32. Bytes are converted the first time that this is read."""
        self.stored = self.take(slice(None))
        return self.stored

    @property
    def input_shape(self) -> tuple[int, ...]:
        """The shape of one example."""
        return self.stored.shape[1:]

    def take(self, chosen: slice | Array) -> Array:
        """Return some of the inputs as float32, and convert no others."""
        return as_inputs(self.stored[chosen])

    def __len__(self) -> int:
        return len(self.stored)

    def __getitem__(self, chosen: slice | Sequence[int] | Array) -> Self:
        if not isinstance(chosen, slice) and np.ndim(chosen) != 1:
            raise TypeError(
                "Index a dataset with a slice or a list. For one example, "
                "use dataset.inputs[i] and dataset.labels[i]."
            )
        positions = np.arange(len(self))[chosen]
        if not len(positions):
            raise DataError(f"That chooses none of the {len(self)} examples.")
        part = copy.copy(self)
        part.stored, part.labels = self.stored[positions], self.labels[positions]
        return part

    def numbered_as(self, class_names: Sequence[str] | None) -> Self:
        """Give each class the number that its name has in another list, if both have names."""
        if class_names is None or self.class_names in (None, list(class_names)):
            return self
        numbers = {name: number for number, name in enumerate(class_names)}
        labels = np.array([numbers.get(name, -1) for name in self.class_names or ()])[self.labels]
        if labels.min() < 0:
            unknown = (self.class_names or ())[self.labels[labels.argmin()]]
            raise DataError(
                f"This data has the class {unknown!r}, but training had only {listed(class_names)}."
            )
        renumbered = copy.copy(self)
        renumbered.labels, renumbered.class_names = labels, list(class_names)
        return renumbered

    def checksum(self) -> str:
        """Sum up every label and input, to tell whether two datasets are the same."""
        total = zlib.crc32(self.labels.astype("<f8").tobytes())
        for inputs, _ in self.batches(256):
            total = zlib.crc32(np.ascontiguousarray(inputs, "<f4").data, total)
        return f"{total:08x}"

    def split(self, held_out: float, seed: int = 0) -> tuple[Self, Self]:
        """Hold out a random share (0.1) or number (5000) of examples: (the rest, those)."""
        size = in_range("held_out", held_out)
        count = round(size * len(self)) if size < 1 else whole_number("held_out", held_out)
        if not 0 < count < len(self):
            raise DataError(f"Holding out {held_out} of {len(self)} examples leaves a part empty.")
        order = np.random.default_rng(seed).permutation(len(self))
        return self[np.sort(order[count:])], self[np.sort(order[:count])]

    def batches(
        self, batch_size: int, rng: np.random.Generator | None = None
    ) -> Iterator[tuple[Array, Array]]:
        """Yield (inputs, labels) until every example is used: shuffled, if given a generator."""
        for chosen in self.batch_indices(batch_size, rng):
            yield self.take(chosen), self.labels[chosen]

    def batch_indices(
        self, batch_size: int, rng: np.random.Generator | None = None, smallest: int = 1
    ) -> list[Array]:
        """List each batch's positions. A last batch under `smallest` joins the one before it."""
        order = np.arange(len(self)) if rng is None else rng.permutation(len(self))
        return np.split(order, np.arange(1, self.batch_count(batch_size, smallest)) * batch_size)

    def batch_count(self, batch_size: int, smallest: int = 1) -> int:
        """Count the batches, and so the steps, in one epoch."""
        whole, left_over = divmod(len(self), whole_number("batch_size", batch_size))
        return max(1, whole + (left_over >= smallest))

    def __repr__(self) -> str:
        classes = "" if self.class_names is None else f", {len(self.class_names)} classes"
        return f"Dataset({len(self):,} examples of shape {self.input_shape}{classes})"


def one_hot(labels: ArrayLike, classes: int) -> Array:
    """Turn class numbers into rows of zeros with a single 1, shaped (examples, classes)."""
    marked: Array = as_labels(labels, classes)[:, None] == np.arange(classes)
    return marked.astype(np.float32)
