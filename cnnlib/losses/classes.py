"""Losses whose targets are class numbers: one for each example, or for each pixel."""

import numpy as np
from numpy.typing import ArrayLike

from cnnlib.arrays import Array, DataError, as_finite, as_labels, as_numbers, in_range
from cnnlib.layers.activations import log_softmax
from cnnlib.losses.base import LabelLoss, as_ignore_index, each_examples_sum, or_one
from cnnlib.shapes import Shape, ShapeError


class ClassLoss(LabelLoss):
    """A loss on scores, shaped (batch, classes), whose targets are class numbers."""

    def accept(self, targets: ArrayLike, output_shape: Shape) -> Array:
        if len(output_shape) != 2 or output_shape[1] < 2:
            raise ShapeError(
                f"{type(self).__name__} needs scores shaped (batch, classes), for two classes or "
                f"more, but gets {output_shape}.\nEnd the network in Dense(number of classes)."
            )
        labels = as_labels(targets, classes=output_shape[1])
        if len(labels) != output_shape[0]:
            raise ShapeError(f"There are {output_shape[0]} examples but {len(labels)} labels.")
        return labels

    @staticmethod
    def mark(scores: Array, labels: Array) -> Array:
        """Return an array like `scores`, with 1 for each right class and 0 elsewhere."""
        classes = np.arange(scores.shape[1], like=scores)
        right: Array = labels[:, None] == classes.reshape(-1, *[1] * (scores.ndim - 2))
        return right.astype(scores.dtype)


class SoftmaxCrossEntropy(ClassLoss):
    """The mean of −ln(the probability that softmax gives the right class). It takes raw scores.

    Scores shaped (batch, classes, height, width) take a label for each pixel.
    `label_smoothing` moves that share of the target from the right class to all classes equally.
    With `class_weights`, one for each class, the mean is weighted by each label's class. Labels
    that equal `ignore_index` are left out. It is PyTorch's `CrossEntropyLoss`.
    """

    kind, replayable = "SoftmaxCrossEntropy", True
    class_weights: list[float] | None = None

    def __init__(
        self,
        label_smoothing: float = 0.0,
        *,
        class_weights: ArrayLike | None = None,
        ignore_index: int | None = None,
    ) -> None:
        self.label_smoothing = in_range("label_smoothing", label_smoothing, below=1)
        self.ignore_index, self.class_weights = as_ignore_index(ignore_index), None
        if class_weights is not None:
            weights = as_finite(class_weights, np.float64, "class weights")
            if weights.ndim != 1 or weights.min() < 0 or not weights.any():
                raise ValueError(
                    "class_weights must list a number for each class, with none below 0 and some "
                    f"above, not {class_weights!r}."
                )
            if label_smoothing and not weights.all():
                raise ValueError(
                    "With label_smoothing, a class of weight 0 would still be learned from. "
                    "To leave a class out, give its number as ignore_index."
                )
            self.class_weights = weights.tolist()

    def compute(self, outputs: Array, targets: Array) -> tuple[Array, Array]:
        classes, right = outputs.shape[1], self.mark(outputs, targets)
        wanted = right * (1 - self.label_smoothing)
        wanted += self.label_smoothing / classes
        logs = log_softmax(outputs)
        if self.class_weights is None and self.ignore_index is None:
            count = outputs.size // classes
            return (wanted * -logs).sum() / count, (np.exp(logs) - wanted) / count
        weights = self.without_ignored(self._weights_like(outputs), targets)
        wanted, total = wanted * weights, or_one((right * weights).sum())
        gradient = np.exp(logs) * wanted.sum(axis=1, keepdims=True) - wanted
        return (wanted * -logs).sum() / total, gradient / total

    def accept(self, targets: ArrayLike, output_shape: Shape) -> Array:
        if len(output_shape) < 2 or output_shape[1] < 2:
            raise ShapeError(
                f"{type(self).__name__} needs scores for two classes or more, but gets "
                f"{output_shape}.\nEnd the network in Dense(number of classes), or for pixels in "
                "Conv2D(number of classes, 1). For one score, use BinaryCrossEntropy."
            )
        if self.class_weights is not None and len(self.class_weights) != output_shape[1]:
            raise ShapeError(
                f"There are {len(self.class_weights)} class weights, but scores for "
                f"{output_shape[1]} classes. Give a weight for each class."
            )
        if len(output_shape) > 2:
            return as_class_numbers(targets, output_shape, self.ignore_index)
        labels = as_numbers(targets, "labels")
        super().accept(self.without_ignored(labels, labels), output_shape)
        return labels.astype(np.int64, copy=False)

    def weigh_examples(self, targets: Array) -> Array:
        if self.class_weights is None:
            return self.count_targets(targets)
        weights = np.take(self.class_weights, targets, mode="clip")
        return each_examples_sum(self.without_ignored(weights, targets))

    def _weights_like(self, scores: Array) -> Array:
        """Lay the weights along the axis of classes, wherever the scores are."""
        weights = np.ones_like(scores[:1, :, *[slice(1)] * (scores.ndim - 2)])
        # One at a time, since no array can be sent to a GPU while it records a step.
        for label, weight in enumerate(self.class_weights or ()):
            weights[:, label] = weight
        return weights


class Hinge(ClassLoss):
    """Σ max(0, margin + wrong class's score − right class's score) / classes, for the mean example.

    It is PyTorch's `MultiMarginLoss`.
    """

    replayable = True

    def __init__(self, margin: float = 1.0) -> None:
        self.margin = in_range("margin", margin)

    def compute(self, outputs: Array, targets: Array) -> tuple[Array, Array]:
        right = self.mark(outputs, targets)
        right_score = (outputs * right).sum(axis=1, keepdims=True)
        shortfall = np.maximum(self.margin + outputs - right_score, 0) * (1 - right)
        too_close = (shortfall > 0).astype(outputs.dtype)
        gradient = too_close - right * too_close.sum(axis=1, keepdims=True)
        return shortfall.mean(), gradient / outputs.size


def as_class_numbers(targets: ArrayLike, output_shape: Shape, ignore_index: int | None) -> Array:
    """Return a label for each pixel of scores shaped (batch, classes, height, width)."""
    labels, (batch, classes, *sides) = as_numbers(targets, "labels"), output_shape
    if labels.shape not in ((batch, *sides), (batch, 1, *sides)):
        raise ShapeError(
            f"Scores shaped {output_shape} need a class number for each pixel, {(batch, *sides)}, "
            f"but the labels are shaped {labels.shape}.\nPad the convolutions to keep the size. "
            "For one label an example, end the network in Flatten() and Dense(number of classes)."
        )
    wrong = (labels < 0) | (labels >= classes) | (labels != np.floor(labels))
    if ignore_index is not None:
        wrong &= labels != ignore_index
    if wrong.any():
        raise DataError(
            f"With {classes} classes, labels are whole numbers from 0 to {classes - 1}, but "
            f"example {np.argwhere(wrong)[0, 0]} has a pixel labelled {labels[wrong][0]}. Number "
            "the classes from 0. If that label means unknown, give it as ignore_index."
        )
    return labels.reshape(batch, *sides).astype(np.int32, copy=False)
