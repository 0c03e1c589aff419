"""The `cupy` engine, which is im2col with another array module, and the `cuda` engine."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

from cnnlib import update_rules
from cnnlib.arrays import Array
from cnnlib.engines.cuda.device import Launcher, open_cupy
from cnnlib.engines.cuda.graphs import RECORDING, Replay
from cnnlib.engines.im2col import Im2colEngine
from cnnlib.engines.queued import QueuedEngine
from cnnlib.shapes import Shape, Window

THREADS = 256
"""How many threads make a block, in a kernel with a thread for each number."""
LARGEST_SHARE = (4, 4)
"""The most rows and columns of a product that one thread finds."""
ENOUGH_BLOCKS = 512
SHORTEST_PART = 64
"""A product with too few blocks to occupy a GPU has its sums cut into parts, at least this long."""


class CupyEngine(Im2colEngine, QueuedEngine):
    """The `numpy` engine's arithmetic, line for line, on arrays that live on the GPU.

    It replays nothing, since CuPy will not record a call to cuBLAS, its matrix product.
    """

    name = "cupy"

    def __init__(self, cupy: Any = None) -> None:
        self.xp = cupy or open_cupy()

    def from_numpy(self, array: Array) -> Array:
        sent: Array = self.xp.asarray(array)
        return sent

    def to_numpy(self, array: Array) -> Array:
        fetched: Array = self.xp.asnumpy(array)
        return fetched

    def has_room_for(self, size: int) -> bool:
        free: int = self.xp.cuda.runtime.memGetInfo()[0]
        return size <= free // 2

    def feed(self, make: Callable[[], Array]) -> Array:
        recording = RECORDING.get()
        return recording.add_feed(make) if recording else self.from_numpy(make())

    def uniform(self, rng: np.random.Generator, shape: Shape) -> Array:
        return self.feed(lambda: rng.random(shape, dtype=np.float32))


class CudaEngine(CupyEngine):
    """Our own kernels for products, convolution, pooling and updates, and CuPy for the rest."""

    name = "cuda"

    def __init__(self, cupy: Any = None, launch: Any = None, kernels: Any = None) -> None:
        """With no arguments, use the real CuPy, Numba and kernels."""
        super().__init__(cupy)
        self.launch = launch or Launcher(self.xp)
        self.kernels = kernels or import_module("cnnlib.engines.cuda.kernels")  # it needs Numba

    def replayed(self, work: Callable[[], Array]) -> Callable[[], Array]:
        return Replay(self.xp, work)

    def step_settings(self, advance: Callable[[], Sequence[float]]) -> Any:
        # As arguments, they would be recorded, and every replay would use the same rate.
        return self.feed(lambda: np.array(advance(), np.float64))

    def update(
        self,
        rule: Callable[..., object],
        value: Array,
        gradient: Array,
        memory: Sequence[Array],
        settings: Any,
    ) -> None:
        arrays = [value, *memory]
        ours = rule in update_rules.ELEMENTWISE
        if ours and all(array.flags.c_contiguous for array in arrays):
            kernel = self.kernels.update(rule, len(memory), len(settings))
            # The kernel takes two memories. Those that the rule lacks are never touched.
            flat = [array.reshape(-1) for array in (*arrays, value, value)[:3]]
            self._for_each(kernel, *flat, gradient.reshape(-1), settings)
        else:
            super().update(rule, value, gradient, memory, list(settings))

    def matmul(self, left: Array, right: Array) -> Array:
        *stack, rows, depth = left.shape
        matrices, columns = math.prod(stack), right.shape[-1]
        left, right = left.reshape(matrices, rows, depth), right.reshape(matrices, depth, columns)
        product = self._product(self.kernels.matmul, left, right, rows, depth, columns, matrices)
        return product.reshape(*stack, rows, columns)

    def convolve(
        self, images: Array, weight: Array, bias: Array | None, window: Window
    ) -> tuple[Array, Array]:
        places = window.places(*images.shape[2:])
        filters = weight.reshape(1, len(weight), -1)
        kernel = partial(self.kernels.convolve, window, places)
        patches = len(images) * math.prod(places)
        outputs = self._product(kernel, filters, images, len(weight), filters.shape[2], patches)
        if bias is not None:
            outputs += bias[:, None]
        return outputs.reshape(len(weight), len(images), *places).transpose(1, 0, 2, 3), images

    def convolve_weight_gradient(
        self, output_gradient: Array, saved: Array, weight_shape: Shape, window: Window
    ) -> Array:
        kernel = partial(self.kernels.weight_gradient, window, output_gradient.shape[2:])
        filters, cells = weight_shape[0], math.prod(weight_shape[1:])
        patches = output_gradient.size // filters
        gradient = self._product(kernel, output_gradient, saved, filters, patches, cells)
        return gradient.reshape(weight_shape)

    def convolve_input_gradient(
        self, output_gradient: Array, weight: Array, input_shape: Shape, window: Window
    ) -> Array:
        batch, channels, height, width = input_shape
        kernel = partial(self.kernels.input_gradient, window, (height, width))
        paths, pixels = weight.size // channels, batch * height * width
        gradient = self._product(kernel, weight, output_gradient, channels, paths, pixels)
        return gradient.reshape(channels, batch, height, width).transpose(1, 0, 2, 3)

    def max_pool(self, images: Array, window: Window) -> tuple[Array, Any]:
        outputs = self._blank_outputs(images, window)
        indices = self.xp.empty(outputs.shape, np.int32)
        self._for_each(self.kernels.max_pool(window), outputs, indices, images)
        return outputs, indices

    def max_pool_gradient(
        self, output_gradient: Array, saved: Any, input_shape: Shape, window: Window
    ) -> Array:
        gradient: Array = self.xp.empty(input_shape, output_gradient.dtype)
        self._for_each(self.kernels.max_pool_gradient(window), gradient, saved, output_gradient)
        return gradient

    def sum_pool(self, images: Array, window: Window) -> Array:
        outputs = self._blank_outputs(images, window)
        self._for_each(self.kernels.sum_pool(window), outputs, images)
        return outputs

    def sum_pool_gradient(
        self, output_gradient: Array, input_shape: Shape, window: Window
    ) -> Array:
        gradient: Array = self.xp.empty(input_shape, output_gradient.dtype)
        self._for_each(self.kernels.sum_pool_gradient(window), gradient, output_gradient)
        return gradient

    def _blank_outputs(self, images: Array, window: Window) -> Array:
        shape = (*images.shape[:2], *window.places(*images.shape[2:]))
        outputs: Array = self.xp.empty(shape, images.dtype)
        return outputs

    def _for_each(self, kernel: Any, first: Array, *others: Array) -> None:
        """Start a thread for each number in `first`."""
        self.launch(kernel, (math.ceil(first.size / THREADS),), (THREADS,), first, *others)

    def _product(
        self,
        make_kernel: Callable[[Shape], Any],
        left: Array,
        right: Array,
        rows: int,
        depth: int,
        columns: int,
        matrices: int = 1,
    ) -> Array:
        """Multiply what the kernel reads as rows × depth matrices by depth × columns ones."""
        tile = self.kernels.TILE
        tall = min(math.ceil(rows / tile), LARGEST_SHARE[0])
        wide = min(math.ceil(columns / tile), LARGEST_SHARE[1])
        tiles = matrices * math.ceil(rows / (tall * tile)) * math.ceil(columns / (wide * tile))
        parts = max(1, min(ENOUGH_BLOCKS // tiles, depth // SHORTEST_PART))
        dtype = np.result_type(left.dtype, right.dtype)
        sums: Array = self.xp.empty((parts, matrices, rows, columns), dtype)
        kernel = make_kernel((tall, wide))
        self.launch(kernel, (tiles, parts), (tile, tile), sums, left, right, depth)
        # Adding the parts afterwards, and not atomically, gives the same bits on every run.
        product: Array = sums[0] if parts == 1 else sums.sum(axis=0)
        return product
