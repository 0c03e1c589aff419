"""Kernels for the layers of transformers: smooth activations, norms of one example, and softmax.

`places` holds the offset of each pixel or token in the inputs, and `out_places` in the outputs.
"""

from typing import Any

import numpy as np

from cnnlib.engines.compiled.machine.compiler import inlined
from cnnlib.engines.compiled.machine.vectors import (
    Pointer,
    Vector,
    first_of,
    lanes_of,
    load,
    store,
    total,
    zeros,
)


def activate(
    function: Any,
    constants: tuple[float, ...],
    inputs: Pointer,
    outputs: Pointer,
    out_places: Pointer,
    pixels: int,
    channels: int,
) -> None:
    """Apply a function to inputs that lie side by side."""
    for pixel in range(pixels):
        for channel in range(0, channels, lanes_of(inputs)):
            width = channels - channel
            x = load(inputs, pixel * channels + channel, width)
            store(outputs, out_places[pixel] + channel, width, function(x, *constants))


def activation_gradient(
    slope: Any,
    constants: tuple[float, ...],
    inputs: Pointer,
    input_gradient: Pointer,
    output_gradient: Pointer,
    out_places: Pointer,
    pixels: int,
    channels: int,
) -> None:
    """Go back through `activate`, with a slope that takes the input."""
    for pixel in range(pixels):
        for channel in range(0, channels, lanes_of(inputs)):
            at, width = pixel * channels + channel, channels - channel
            upstream = load(output_gradient, out_places[pixel] + channel, width)
            store(input_gradient, at, width, upstream * slope(load(inputs, at, width), *constants))


def normalize(
    inputs: Pointer,
    places: Pointer,
    outputs: Pointer,
    out_places: Pointer,
    sizes: tuple[int, int, int, int],
    weight: Pointer,
    bias: Pointer,
    epsilon: float,
    moments: Pointer,
) -> None:
    """Normalise each of `groups` runs of `span` channels, over each of some `sets` of `pixels`.

    `moments` is given each one's mean and 1 / standard deviation.
    """
    (sets, pixels, groups, span), lanes = sizes, lanes_of(inputs)
    for which in range(sets * groups):
        first, start = which // groups * pixels, which % groups * span
        end, plain, squares = start + span, zeros(inputs), zeros(inputs)
        for pixel in range(first, first + pixels):
            for channel in range(start, end, lanes):
                plain += load(inputs, places[pixel] + channel, end - channel)
        mean = total(plain) / (pixels * span)
        for pixel in range(first, first + pixels):
            for channel in range(start, end, lanes):
                centered = load(inputs, places[pixel] + channel, end - channel) - mean
                squares += first_of(centered * centered, end - channel)
        scale = 1 / np.sqrt(total(squares) / (pixels * span) + epsilon)
        moments[2 * which], moments[2 * which + 1] = mean, scale
        for pixel in range(first, first + pixels):
            for channel in range(start, end, lanes):
                width = end - channel
                normalized = (load(inputs, places[pixel] + channel, width) - mean) * scale
                output = normalized * load(weight, channel, width) + load(bias, channel, width)
                store(outputs, out_places[pixel] + channel, width, output)


def norm_gradient(
    inputs: Pointer,
    input_gradient: Pointer,
    places: Pointer,
    output_gradient: Pointer,
    out_places: Pointer,
    sizes: tuple[int, int, int, int],
    weight: Pointer,
    moments: Pointer,
    weight_gradient: Pointer,
    bias_gradient: Pointer,
    add: int,
) -> None:
    """Go back through `normalize`. Add to the parameters' gradients, and if told to the inputs'."""
    (sets, pixels, groups, span), lanes = sizes, lanes_of(inputs)
    for which in range(sets * groups):
        first, start = which // groups * pixels, which % groups * span
        end, plain, weighted = start + span, zeros(inputs), zeros(inputs)
        mean, scale = moments[2 * which], moments[2 * which + 1]
        for pixel in range(first, first + pixels):
            for channel in range(start, end, lanes):
                width = end - channel
                normalized = (load(inputs, places[pixel] + channel, width) - mean) * scale
                upstream = load(output_gradient, out_places[pixel] + channel, width)
                direct = upstream * load(weight, channel, width)
                plain += direct
                weighted += direct * normalized
                so_far = load(weight_gradient, channel, width)
                store(weight_gradient, channel, width, so_far + upstream * normalized)
                store(bias_gradient, channel, width, load(bias_gradient, channel, width) + upstream)
        shift, stretch = total(plain) / (pixels * span), total(weighted) / (pixels * span)
        for pixel in range(first, first + pixels):
            for channel in range(start, end, lanes):
                at, width = places[pixel] + channel, end - channel
                normalized = (load(inputs, at, width) - mean) * scale
                upstream = load(output_gradient, out_places[pixel] + channel, width)
                direct = upstream * load(weight, channel, width)
                gradient = (direct - shift - normalized * stretch) * scale
                if add:
                    gradient += load(input_gradient, at, width)
                store(input_gradient, at, width, gradient)


@inlined
def softmax_over(
    scores: Pointer, out: Pointer, places: range, width: int, scale: float
) -> tuple[Vector, Vector]:
    """Store softmax(scale × score) over `places`. Return the largest score, and the divisor."""
    largest, sums = load(scores, places.start, width), zeros(scores)
    for at in places:
        largest = np.maximum(largest, load(scores, at, width))
    for at in places:
        grown = np.exp((load(scores, at, width) - largest) * scale)
        store(out, at, width, grown)
        sums += grown
    share = 1 / sums
    for at in places:
        store(out, at, width, load(out, at, width) * share)
    return largest, sums


def softmax(scores: Pointer, matrices: int, rows: int, columns: int, scale: float) -> None:
    """Replace each column by the softmax of `scale` times it. A row is whole vectors."""
    lanes = lanes_of(scores)
    for matrix in range(matrices):
        for column in range(0, columns, lanes):
            top = matrix * rows * columns + column
            softmax_over(scores, scores, range(top, top + rows * columns, columns), lanes, scale)


def softmax_gradient(
    weights: Pointer, gradient: Pointer, matrices: int, rows: int, columns: int, scale: float
) -> None:
    """Replace the gradient of `softmax`'s weights by that of its scores."""
    lanes = lanes_of(weights)
    for matrix in range(matrices):
        for column in range(0, columns, lanes):
            top, average = matrix * rows * columns + column, zeros(weights)
            for row in range(rows):
                at = top + row * columns
                average += load(weights, at, lanes) * load(gradient, at, lanes)
            for row in range(rows):
                at = top + row * columns
                excess = load(gradient, at, lanes) - average
                store(gradient, at, lanes, load(weights, at, lanes) * excess * scale)
