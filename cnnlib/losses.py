"""Losses: one number for how wrong a batch's outputs are, and its gradient."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cnnlib.arrays import Array, as_finite, as_labels, as_numbers, in_range
from cnnlib.layers.activations import log_softmax
from cnnlib.shapes import Shape, ShapeError


class Loss(ABC):
    """Call a loss with outputs and targets, and it returns its mean and the outputs' gradient."""

    def __call__(self, outputs: ArrayLike, targets: ArrayLike) -> tuple[float, Array]:
        array = as_numbers(outputs, "outputs")
        array = array.astype(np.result_type(array, np.float32), copy=False)
        value, gradient = self.compute(array, self.accept(targets, array.shape))
        return float(value), gradient

    @abstractmethod
    def accept(self, targets: ArrayLike, output_shape: Shape) -> Array:
        """Check that the targets suit a batch of outputs of this shape, and return them."""

    @abstractmethod
    def compute(self, outputs: Array, targets: Array) -> tuple[Array, Array]:
        """Return the mean loss and its gradient, in the engine's arrays and with no checks."""

    def count_right(self, outputs: Array, targets: Array) -> Any:
        """Count the targets that were classed right, where there are classes."""
        return 0


class SquaredError(Loss):
    """The mean of (output − target)², over every output of every example."""

    replayable = True

    def accept(self, targets: ArrayLike, output_shape: Shape) -> Array:
        array = as_finite(targets, np.float64, "targets")
        if output_shape not in (array.shape, (*array.shape, 1)):
            raise ShapeError(
                f"SquaredError needs a target for each output, {output_shape}, but gets "
                f"{array.shape}.\nFor class numbers, use SoftmaxCrossEntropy or data.one_hot."
            )
        return array.reshape(output_shape)

    def compute(self, outputs: Array, targets: Array) -> tuple[Array, Array]:
        errors = outputs - targets.astype(outputs.dtype)
        return (errors * errors).mean(), errors * (2 / errors.size)


class ClassLoss(Loss):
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

    def count_right(self, outputs: Array, targets: Array) -> Any:
        return (outputs.argmax(axis=1) == targets).sum()

    @staticmethod
    def mark(scores: Array, labels: Array) -> Array:
        """Return an array like `scores`, with 1 for each right class and 0 elsewhere."""
        classes = np.arange(scores.shape[1], like=scores)
        right: Array = labels[:, None] == classes
        return right.astype(scores.dtype)


class SoftmaxCrossEntropy(ClassLoss):
    """The mean of −ln(the probability that softmax gives the right class). It takes raw scores.

    `label_smoothing` moves that share of the target from the right class to all classes equally.
    """

    replayable = True

    def __init__(self, label_smoothing: float = 0.0) -> None:
        self.label_smoothing = in_range("label_smoothing", label_smoothing, below=1)

    def compute(self, outputs: Array, targets: Array) -> tuple[Array, Array]:
        batch, classes = outputs.shape
        wanted = self.mark(outputs, targets) * (1 - self.label_smoothing)
        wanted += self.label_smoothing / classes
        logs = log_softmax(outputs)
        return (wanted * -logs).sum() / batch, (np.exp(logs) - wanted) / batch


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
