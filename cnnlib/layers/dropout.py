"""Dropout."""

from cnnlib.arrays import Array, in_range
from cnnlib.layers.base import Layer


class Dropout(Layer, kind="Dropout"):
    """In training, zero each number with this probability, and scale the rest to keep the mean.

    In inference it does nothing.
    """

    def __init__(self, probability: float = 0.5) -> None:
        self.probability = in_range("probability", probability, below=1)

    def forward(self, inputs: Array) -> Array:
        self.saved = 1
        if self.context.training:
            kept = self.engine.uniform(self.context.rng, inputs.shape) >= self.probability
            self.saved = kept.astype(inputs.dtype) / (1 - self.probability)
        outputs: Array = inputs * self.saved
        return outputs

    def backward(self, output_gradient: Array) -> Array:
        gradient: Array = output_gradient * self.saved
        return gradient
