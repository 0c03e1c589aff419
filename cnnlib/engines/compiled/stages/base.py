"""What stages share: the arrays between them, and their layers' parameters."""

import functools
import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from cnnlib.arrays import Array
from cnnlib.engines.compiled.machine.memory import as_buffer, buffer, table
from cnnlib.engines.compiled.machine.schedule import Schedule
from cnnlib.shapes import Pair, Shape, Window


class Maps:
    """A batch between two stages, as (batch, height, width, channels), in a border of zeros.

    With the channels last, one vector holds the same pixel of many channels. A flat row of numbers
    is a single pixel. The gradient is laid out alike, but its border means nothing.
    """

    def __init__(self, batch: int, shape: Shape, dtype: np.dtype[Any], border: Pair = (0, 0)):
        self.batch, self.channels, self.border = batch, shape[0], border
        self.height, self.width = math.prod(shape[1:-1]), math.prod(shape[1:][-1:])
        padded = self.height + 2 * border[0], self.width + 2 * border[1]
        self.values = buffer((batch, *padded, self.channels), dtype)
        self.last_reader = 0
        """The id of the stage that begins the gradient. Any other reader adds to it."""

    @functools.cached_property
    def gradient(self) -> Array:
        return buffer(self.values.shape, self.values.dtype)

    def grid(self) -> Array:
        """Return the offset of every pixel, border included, as (batch, height, width)."""
        return np.arange(0, self.values.size, self.channels).reshape(self.values.shape[:3])

    @functools.cached_property
    def places(self) -> Array:
        """The offsets of the pixels inside the border, in order."""
        return table(self.inside(self.grid()).ravel())

    def inside(self, array: Array) -> Array:
        """View an array without its border."""
        top, left = self.border
        return array[:, top : top + self.height, left : left + self.width]

    def as_images(self, array: Array) -> Array:
        """View the values or the gradient as (batch, channels, height, width)."""
        return self.inside(array).transpose(0, 3, 1, 2)


class Tokens(Maps):
    """Tokens lie as a single row of pixels does, with their features for channels."""

    def __init__(self, batch: int, shape: Shape, dtype: np.dtype[Any]):
        super().__init__(batch, shape[::-1], dtype)

    def as_images(self, array: Array) -> Array:
        """View the values or the gradient as (batch, tokens, features)."""
        return array[:, 0]


def cells_of(grid: Array, window: Window) -> Array:
    """Gather a grid's offsets window by window: (windows, cells), with −1 on the padding."""
    top, left = window.padding
    padded = np.pad(grid, ((0, 0), (top, top), (left, left)), constant_values=-1)
    windows = sliding_window_view(padded, window.size, axis=(1, 2))
    chosen = windows[:, :: window.stride[0], :: window.stride[1]]
    return table(chosen.reshape(-1, math.prod(window.size)))


def window_of(pool: Any) -> Window:
    """Return a pooling layer's window. A global pool's is the whole image."""
    if pool.kind == "TokenMean":
        return Window.of((1, pool.input_shape[0]))
    return Window.of(pool.input_shape[1:]) if pool.kind == "GlobalAvgPool2D" else pool.window


ORDERS = {1: (0,), 2: (1, 0), 4: (2, 3, 1, 0)}
"""How parameters lie in memory, by their number of axes: always with the outputs last."""


def settle(holder: dict[str, Any], key: str, dtype: np.dtype[Any]) -> Array:
    """Move holder[key] into the kernels' memory order, behind its old shape. Return that memory."""
    order = ORDERS[holder[key].ndim]
    wanted = holder[key].transpose(order)
    stored = as_buffer(wanted, dtype)
    if stored is not wanted:
        holder[key] = stored.transpose(np.argsort(order))
    return stored


@dataclass
class Setup:
    """What the stages of one run are built for, and which of the layers' arrays they use."""

    batch: int
    dtype: np.dtype[Any]
    training: bool
    bfloat16: bool = False
    borrowed: list[tuple[dict[str, Any], str, Array]] = field(default_factory=list)
    gradients: list[tuple[Any, Array]] = field(default_factory=list)
    shared: dict[tuple[str, Shape], Array] = field(default_factory=dict)

    def buffer(self, *shape: int) -> Array:
        return buffer(shape, self.dtype)

    def scratch(self, name: str, *shape: int) -> Array:
        """Return room that any stage may overwrite, by asking for the same name and shape."""
        if (name, shape) not in self.shared:
            self.shared[name, shape] = self.buffer(*shape)
        return self.shared[name, shape]

    def borrow(self, holder: dict[str, Any], key: str) -> Array:
        """Return an array of a layer's, in the kernels' order. It is shared, not copied."""
        stored = settle(holder, key, self.dtype)
        self.borrowed.append((holder, key, holder[key]))
        return stored

    def parameter(self, layer: Any, name: str, shape: Shape) -> tuple[Array, Array]:
        """Return a parameter's value and its gradient. One that the layer lacks is zeros."""
        if name not in layer.parameters:
            return self.buffer(*shape), self.buffer(*shape)
        parameter = layer.parameters[name]
        value = self.borrow(vars(parameter), "value")
        if not self.training:
            return value.reshape(shape), self.buffer(0)
        gradient = self.buffer(*value.shape)
        self.gradients.append((parameter, gradient.transpose(np.argsort(ORDERS[value.ndim]))))
        return value.reshape(shape), gradient.reshape(shape)


class Stage(ABC):
    """A few layers that are computed together, from one Maps to the next.

    A stage that ends a residual block also adds `carried`, which the block's shortcut gave.
    """

    def __init__(
        self, layers: list[Any], inputs: Maps, outputs: Maps, carried: Maps | None, setup: Setup
    ) -> None:
        self.layers, self.inputs, self.outputs, self.setup = layers, inputs, outputs, setup
        self.carried = carried
        for maps in filter(None, (inputs, carried)):
            maps.last_reader = id(self)
        self.prepare()

    @abstractmethod
    def prepare(self) -> None:
        """Make the tables and arrays that both passes use."""

    @abstractmethod
    def forward(self, schedule: Schedule) -> None:
        """Write down the calls that fill the outputs."""

    @abstractmethod
    def backward(self, schedule: Schedule, to_inputs: bool) -> None:
        """Write down the calls that find the parameters' gradients, and perhaps the inputs'."""
