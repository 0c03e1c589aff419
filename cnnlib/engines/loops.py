"""The `python` engine: every multiplication and addition, one at a time, in plain loops."""

import math
from collections.abc import Iterator

import numpy as np

from cnnlib.arrays import Array
from cnnlib.engines.base import Engine
from cnnlib.shapes import Shape, Window


def covered(
    window: Window, row: int, column: int, input_shape: Shape
) -> Iterator[tuple[int, int, int, int]]:
    """Yield (i, j, y, x): in the window of one output, cell (i, j) lies on pixel (y, x).

    Cells that lie on the padding are left out.
    """
    height, width = input_shape[2:]
    for i, y in enumerate(window.span(0, row)):
        for j, x in enumerate(window.span(1, column)):
            if 0 <= y < height and 0 <= x < width:
                yield i, j, y, x


def blank_outputs(images: Array, channels: int, window: Window) -> Array:
    """Make an array of zeros with a place for each window."""
    return np.zeros((len(images), channels, *window.places(*images.shape[2:])), images.dtype)


class LoopEngine(Engine):
    """Slow, and easy to believe: the other engines are checked against it."""

    name = "python"

    def matmul(self, left: Array, right: Array) -> Array:
        if left.ndim > 2:
            return np.stack([self.matmul(a, b) for a, b in zip(left, right, strict=True)])
        product = np.zeros((left.shape[0], right.shape[1]), left.dtype)
        columns = right.T.tolist()
        for i, row in enumerate(left.tolist()):
            for j, column in enumerate(columns):
                total = 0.0
                for a, b in zip(row, column):
                    total += a * b
                product[i, j] = total
        return product

    def convolve(
        self, images: Array, weight: Array, bias: Array | None, window: Window
    ) -> tuple[Array, Array]:
        outputs = blank_outputs(images, len(weight), window)
        pixels, filters = images.tolist(), weight.tolist()
        for n, f, row, column in np.ndindex(outputs.shape):
            total = 0.0 if bias is None else float(bias[f])
            for i, j, y, x in covered(window, row, column, images.shape):
                for channel, kernel in zip(pixels[n], filters[f]):
                    total += channel[y][x] * kernel[i][j]
            outputs[n, f, row, column] = total
        return outputs, images

    def convolve_weight_gradient(
        self, output_gradient: Array, saved: Array, weight_shape: Shape, window: Window
    ) -> Array:
        pixels, gradient = saved.tolist(), np.zeros(weight_shape).tolist()
        for n, f, row, column in np.ndindex(output_gradient.shape):
            upstream = float(output_gradient[n, f, row, column])
            for i, j, y, x in covered(window, row, column, saved.shape):
                for channel, kernel_gradient in zip(pixels[n], gradient[f]):
                    kernel_gradient[i][j] += upstream * channel[y][x]
        return np.array(gradient, output_gradient.dtype)

    def convolve_input_gradient(
        self, output_gradient: Array, weight: Array, input_shape: Shape, window: Window
    ) -> Array:
        filters, gradient = weight.tolist(), np.zeros(input_shape).tolist()
        for n, f, row, column in np.ndindex(output_gradient.shape):
            upstream = float(output_gradient[n, f, row, column])
            for i, j, y, x in covered(window, row, column, input_shape):
                for channel_gradient, kernel in zip(gradient[n], filters[f]):
                    channel_gradient[y][x] += upstream * kernel[i][j]
        return np.array(gradient, output_gradient.dtype)

    def max_pool(self, images: Array, window: Window) -> tuple[Array, dict[Shape, Shape]]:
        outputs = blank_outputs(images, images.shape[1], window)
        argmaxes: dict[Shape, Shape] = {}
        for n, c, row, column in np.ndindex(outputs.shape):
            pixels = [(n, c, y, x) for _, _, y, x in covered(window, row, column, images.shape)]
            argmax = pixels[0]
            for pixel in pixels[1:]:
                if images[pixel] > images[argmax] or math.isnan(images[pixel]):
                    argmax = pixel
            outputs[n, c, row, column] = images[argmax]
            argmaxes[n, c, row, column] = argmax
        return outputs, argmaxes

    def max_pool_gradient(
        self, output_gradient: Array, saved: dict[Shape, Shape], input_shape: Shape, window: Window
    ) -> Array:
        gradient = np.zeros(input_shape, output_gradient.dtype)
        for output, argmax in saved.items():
            gradient[argmax] += output_gradient[output]
        return gradient

    def sum_pool(self, images: Array, window: Window) -> Array:
        outputs = blank_outputs(images, images.shape[1], window)
        for n, c, row, column in np.ndindex(outputs.shape):
            for _, _, y, x in covered(window, row, column, images.shape):
                outputs[n, c, row, column] += images[n, c, y, x]
        return outputs

    def sum_pool_gradient(
        self, output_gradient: Array, input_shape: Shape, window: Window
    ) -> Array:
        gradient = np.zeros(input_shape, output_gradient.dtype)
        for n, c, row, column in np.ndindex(output_gradient.shape):
            for _, _, y, x in covered(window, row, column, input_shape):
                gradient[n, c, y, x] += output_gradient[n, c, row, column]
        return gradient
