"""The tiles of Winograd's convolution: their transforms, and which size of tile pays.

The transforms treat rows and columns as coefficients of polynomials, and evaluate them at `POINTS`
and ∞. So `side` outputs of a filter `size` long take side + size − 1 products, not side × size.
"""

import functools
import math
from typing import Any, NamedTuple

import numpy as np

from cnnlib.arrays import Array

POINTS = {
    3: [0, 1, -1],
    4: [0.375, -0.375, 1.25, -1.25],
    5: [0, 0.625, -0.625, 1.5, -1.5],
    6: [0.25, -0.25, 0.875, -0.875, 1.75, -1.75],
    7: [0, 0.5, -0.5, 1, -1, 2, -2],
    8: [0.25, -0.25, 0.6875, -0.6875, 1.125, -1.125, 2.25, -2.25],
    9: [0, 0.4375, -0.4375, 0.8125, -0.8125, 1.25, -1.25, 2.375, -2.375],
}
"""By how many are needed. These lose fewer digits to rounding than whole numbers do."""
SIDES = {4: 1.0, 3: 1.1, 6: 1.45}
"""A tile's outputs along a side, and its handicap. Each has kernels to compile; 6 rounds worst."""


class Transforms(NamedTuple):
    """Along one axis, outputs = by_products @ ((by_inputs @ inputs) × (by_filters @ filter))."""

    by_inputs: Array
    by_filters: Array
    by_products: Array


@functools.cache
def transforms(side: int, size: int) -> Transforms:
    """Derive the matrices for a stride of 1."""
    if size == 1:
        return Transforms(np.eye(side), np.ones((side, 1)), np.eye(side))
    points = np.array(POINTS[side + size - 2], float)
    others = [np.poly(np.delete(points, i)) for i in range(len(points))]  # 0 at all but point i
    inputs = [*(np.append(other[::-1], 0) for other in others), np.poly(points)[::-1]]
    filters = [p ** np.arange(size) / np.polyval(other, p) for p, other in zip(points, others)]
    products = np.array([*np.vander(points, side, increasing=True), np.eye(side)[-1]])
    return Transforms(np.array(inputs), np.array([*filters, np.eye(size)[-1]]), products.T)


@functools.cache
def strided_transforms(side: int, size: int, stride: int) -> Transforms:
    """Split a convolution into several of stride 1, and join their matrices.

    With a stride of 2, even weights meet only even pixels, and odd weights only odd ones.
    """
    pixels, weights, phases = np.eye((side - 1) * stride + size), np.eye(size), []
    for first in range(stride):
        inputs, filters, products = transforms(side, len(weights[first::stride]))
        phase = inputs @ pixels[first::stride], filters @ weights[first::stride], products.T
        phases.append(phase)
    inputs, filters, products = map(np.vstack, zip(*phases))
    return Transforms(inputs, filters, products.T)


def count_tiles(layer: Any, side: int) -> int:
    """Count the tiles that cover one example's outputs."""
    return math.prod(-(-length // side) for length in layer.output_shape[1:])


def cost(layer: Any, batch: int, side: int) -> float:
    """Estimate the time of a pass, in multiply-adds. The factors were measured."""
    channels, filters, tiles = layer.input_shape[0], layer.filters, batch * count_tiles(layer, side)
    stride = layer.stride[0]
    span = (side - 1) * stride + layer.size[0]
    each_product = (tiles + 11) * channels * filters + 17 * tiles * (channels + filters)
    return float(span**2 * each_product * SIDES[side] * (1 if stride == 1 else 1.2))


def best_side(layers: list[Any], batch: int) -> int | None:
    """Choose the side of a stage's tiles, or None if none saves more than its transforms cost."""
    first, last = layers[0], layers[-1]
    size, stride = first.size[0], first.stride[0]
    square = first.size == (size, size) and first.stride == (stride, stride)
    if not square or stride >= size or first.groups > 1 or first.window.dilation != (1, 1):
        return None
    costs = {
        side: cost(first, batch, side)
        for side in SIDES
        if side + math.ceil(size / stride) - 2 in POINTS
        and (last.kind != "MaxPool2D" or last.window.tiles(side, side))
    }
    direct = batch * size**2 * first.input_shape[0] * math.prod(first.output_shape)
    # A small gain is not worth compiling for.
    paying = [side for side in costs if costs[side] + 10**6 < direct]
    return min(paying, key=costs.__getitem__, default=None)
