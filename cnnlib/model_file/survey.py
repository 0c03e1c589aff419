"""Work out the arrays that some layers need, and what they cost to run, without making any."""

import math
from collections.abc import Iterable

import numpy as np

from cnnlib.engines import get_engine
from cnnlib.layers.activations import PerNeuron
from cnnlib.layers.base import Context, Layer
from cnnlib.layers.convolution import Conv2D
from cnnlib.layers.dense import Dense
from cnnlib.layers.normalization import BatchNorm, LocalResponseNorm
from cnnlib.layers.pooling import Pool2D
from cnnlib.layers.residual import TwoPaths
from cnnlib.layers.sequential import Sequential, fresh_copy
from cnnlib.model_file.architecture import LAYERS, LISTS_OF_LAYERS, kind_of
from cnnlib.model_file.errors import ModelFileError, at_most
from cnnlib.shapes import Misfit, Shape

MOST_NUMBERS = 2**28
MOST_PRODUCTS = 2**37
MOST_CELLS = 2**18
MOST_WINDOW = 4096


class Survey:
    """The needs of a network, for one example. Making it refuses one that is past the limits.

    `arrays` has the type and shape of each entry of the network's `state_dict`. `numbers` counts
    the input, every output, and every padded image and copy of patches that an engine might make.
    `products` counts the convolutions' multiplications, and `cells` the cells of all windows.
    `epsilons` has what BatchNorm adds to each array of variances.
    """

    def __init__(self, layers: Iterable[Layer], input_shape: Shape, dtype: str) -> None:
        self.arrays: dict[str, tuple[str, Shape]] = {}
        self.epsilons: dict[str, float] = {}
        self.numbers = self.products = self.cells = 0
        self._context = Context(get_engine("python"), np.dtype(dtype), np.random.default_rng(0))
        self._spend(math.prod(input_shape))
        self._follow(layers, input_shape, "")

    @property
    def largest_batch(self) -> int:
        """How many examples can be run at once, with no more numbers held than the limit."""
        return MOST_NUMBERS // self.numbers

    def _spend(self, numbers: int = 0, products: int = 0, cells: int = 0) -> None:
        self.numbers += numbers
        self.products += products
        self.cells += cells
        at_most(MOST_CELLS, self.cells, "or more cells in its windows")
        at_most(MOST_NUMBERS, self.numbers, "or more numbers to hold for one example")
        at_most(MOST_PRODUCTS, self.products, "or more multiplications for one example")

    def _follow(self, layers: Iterable[Layer], shape: Shape, prefix: str) -> Shape:
        for position, layer in enumerate(layers):
            self._check_range(layer, f"{prefix}{position}")
            try:
                shape = self._visit(layer, shape, f"{prefix}{position}.")
            except Misfit as misfit:
                raise ModelFileError(
                    f"layer {prefix}{position}, a {type(layer).__name__}, needs {misfit.needs} "
                    f"but gets {shape}."
                ) from None
            self._spend(math.prod(shape))
        return shape

    def _check_range(self, layer: Layer, name: str) -> None:
        """Refuse a setting that would become 0 or infinity in the network's type of float."""
        dtype = self._context.dtype
        least, most = float(np.finfo(dtype).smallest_subnormal), float(np.finfo(dtype).max)
        for each in layer.activations if isinstance(layer, PerNeuron) else [layer]:
            for setting in LAYERS[kind_of(each)][1]:
                if setting not in LISTS_OF_LAYERS:
                    sizes = np.abs(np.ravel(getattr(each, setting)))
                    small = setting == "spread" and sizes.min() < least
                    if small or (sizes.dtype.kind == "f" and sizes.max() > most):
                        raise ModelFileError(
                            f"layer {name}'s {setting} is too large or too small for {dtype}."
                        )

    def _visit(self, layer: Layer, shape: Shape, prefix: str) -> Shape:
        if isinstance(layer, Sequential):
            return self._follow(layer.layers, shape, prefix)
        if isinstance(layer, TwoPaths):
            made = self._follow(layer.main.layers, shape, f"{prefix}main.")
            shortcut = layer.shortcut.layers if layer.shortcut else []
            carried = self._follow(shortcut, shape, f"{prefix}shortcut.")
            return layer.joined_shape(shape, made, carried)
        if isinstance(layer, Dense):
            if len(shape) != 1:
                raise Misfit("a flat row of numbers", "")
            self._expect_weights(layer, prefix, (layer.neurons, *shape))
            return (layer.neurons,)
        if isinstance(layer, Conv2D):
            places = self._slide(layer, shape)
            weight = (layer.filters, shape[0], *layer.size)
            self._expect_weights(layer, prefix, weight)
            self._spend(products=math.prod((*weight, *places)))
            return (layer.filters, *places)
        if isinstance(layer, BatchNorm):
            for name in ("weight", "bias", "running_mean", "running_var"):
                self.arrays[prefix + name] = (self._context.dtype.name, shape[:1])
            self.arrays[prefix + "num_batches_tracked"] = ("int64", ())
            self.epsilons[prefix + "running_var"] = layer.epsilon
            return shape
        if isinstance(layer, Pool2D):
            self._slide(layer, shape)
        if isinstance(layer, LocalResponseNorm):
            self._spend(layer.size * math.prod(shape), cells=layer.size)
        # The other layers have no weights, so it costs nothing to let a copy answer for itself.
        return fresh_copy(layer).attach(shape, self._context)

    def _slide(self, layer: Conv2D | Pool2D, shape: Shape) -> Shape:
        longest = max(*layer.size, *layer.stride, *layer.padding)
        at_most(MOST_WINDOW, longest, "pixels in a window's size, stride or padding")
        places, cells = layer.window.slide_over(shape, "window"), math.prod(layer.size)
        padded = [length + 2 * border for length, border in zip(shape[1:], layer.padding)]
        self._spend(shape[0] * (math.prod(padded) + cells * math.prod(places)), cells=cells)
        return places

    def _expect_weights(self, layer: Dense | Conv2D, prefix: str, shape: Shape) -> None:
        self.arrays[prefix + "weight"] = (self._context.dtype.name, shape)
        if layer.bias:
            self.arrays[prefix + "bias"] = (self._context.dtype.name, shape[:1])
