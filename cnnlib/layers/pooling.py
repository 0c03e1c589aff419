"""Layers that shrink each channel by summing up its windows."""

import math
from typing import Any

from cnnlib.arrays import Array
from cnnlib.layers.base import Layer
from cnnlib.shapes import Misfit, Pair, Shape, Window


class Pool2D(Layer):
    """The window that all pooling layers share. Unless told, its stride is its size."""

    def __init__(
        self, size: int | Pair, stride: int | Pair | None = None, padding: int | Pair = 0
    ) -> None:
        self.window = window = Window.of(size, size if stride is None else stride, padding)
        self.size, self.stride, self.padding = window.size, window.stride, window.padding
        if any(2 * border > length for border, length in zip(self.padding, self.size)):
            raise ValueError(
                f"A pool's padding can be at most half its size, but padding={padding!r} "
                f"with size={size!r}. Use less padding, or a larger pool."
            )

    def build(self, input_shape: Shape) -> Shape:
        return (input_shape[0], *self.window.slide_over(input_shape, "pool"))

    def defaults(self) -> dict[str, Any]:
        defaults = super().defaults()
        return defaults | {"stride": self.size} if "stride" in defaults else defaults


class MaxPool2D(Pool2D, kind="MaxPool2D"):
    """Keep the largest value in each window. In a tie, the first gets all of the gradient."""

    def forward(self, inputs: Array) -> Array:
        outputs, self.saved = self.engine.max_pool(inputs, self.window)
        return outputs

    def backward(self, output_gradient: Array) -> Array:
        shape = (len(output_gradient), *self.input_shape)
        return self.engine.max_pool_gradient(output_gradient, self.saved, shape, self.window)


class SumPool2D(Pool2D, kind="SumPool2D"):
    """Add up each window."""

    def forward(self, inputs: Array) -> Array:
        return self.engine.sum_pool(inputs, self.window)

    def backward(self, output_gradient: Array) -> Array:
        shape = (len(output_gradient), *self.input_shape)
        return self.engine.sum_pool_gradient(output_gradient, shape, self.window)


class AvgPool2D(SumPool2D, kind="AvgPool2D"):
    """Average each window. Padding counts, as zeros."""

    def forward(self, inputs: Array) -> Array:
        return super().forward(inputs) / math.prod(self.size)

    def backward(self, output_gradient: Array) -> Array:
        return super().backward(output_gradient / math.prod(self.size))


class GlobalAvgPool2D(Layer, kind="GlobalAvgPool2D"):
    """Average each whole channel: (batch, channels, height, width) becomes (batch, channels)."""

    def build(self, input_shape: Shape) -> Shape:
        if len(input_shape) != 3:
            raise Misfit("(channels, height, width)", "Use it in place of Flatten(), not after it.")
        return input_shape[:1]

    def forward(self, inputs: Array) -> Array:
        return inputs.mean(axis=(2, 3))

    def backward(self, output_gradient: Array) -> Array:
        shares = output_gradient / math.prod(self.input_shape[1:])
        gradient: Array = self.engine.xp.empty((len(shares), *self.input_shape), shares.dtype)
        gradient[...] = shares[:, :, None, None]
        return gradient
