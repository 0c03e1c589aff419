"""Normalising, activating and pooling, a vector of channels at a time.

`cells` holds `size` offsets for each of `windows` windows, with −1 for a cell on the padding; with
no pool, a window is one pixel. `places` holds the offset of each window's output. Whatever is None
is left out when the kernel is compiled.
"""

from typing import Any

import numpy as np

from cnnlib.engines.compiled.machine.tiles import ask_for
from cnnlib.engines.compiled.machine.vectors import (
    Pointer,
    beats,
    lanes_of,
    load,
    store,
    where,
    zeros,
)

MEAN, SCALE, BIAS, SHIFT, STRETCH = range(5)
"""The rows of `norm`. Forward, y = (z − mean) × scale + bias. Backward, z's gradient is
scale × y's gradient − shift − stretch × (z − mean)."""

AHEAD = 32
"""How many pixels ahead to ask for memory. A batch's arrays seldom fit in cache."""


def activate_and_pool(
    preactivations: Pointer,
    cells: Pointer,
    windows: int,
    size: int,
    channels: int,
    norm: Pointer | None,
    function: Any,
    constants: tuple[float, ...],
    outputs: Pointer,
    places: Pointer,
    argmaxes: Pointer | None,
    peaks: Pointer | None,
) -> None:
    """Keep the largest function(normalised preactivation) in each window, and where."""
    zero = zeros(preactivations)
    for channel in range(0, channels, lanes_of(preactivations)):
        width = channels - channel
        if norm is not None:
            mean = load(norm, MEAN * channels + channel, width)
            scale = load(norm, SCALE * channels + channel, width)
            bias = load(norm, BIAS * channels + channel, width)
        for window in range(windows):
            best, argmax, peak, number = zero - np.inf, zero, zero, zero
            for cell in range(window * size, (window + 1) * size):
                if cells[cell] >= 0:
                    ask_for((preactivations,), cells[cell] + channel + AHEAD * channels)
                    preactivation = value = load(preactivations, cells[cell] + channel, width)
                    if norm is not None:
                        value = (preactivation - mean) * scale + bias
                    value = function(value, *constants)
                    better = beats(value, best)
                    best, argmax = where(better, value, best), where(better, number, argmax)
                    peak = where(better, preactivation, peak)
                number += 1
            store(outputs, places[window] + channel, width, best)
            if argmaxes is not None:
                store(argmaxes, window * channels + channel, width, argmax)
            if peaks is not None:
                store(peaks, window * channels + channel, width, peak)


def apply_slope(
    outputs: Pointer,
    output_gradient: Pointer,
    places: Pointer,
    windows: int,
    channels: int,
    slope: Any,
    constants: tuple[float, ...],
    gradients: Pointer,
    sums: Pointer,
    norm: Pointer | None,
    peaks: Pointer | None,
    carried: Pointer | None,
    carried_places: Pointer,
) -> None:
    """Go back through the activation, into `gradients`, shaped (windows, channels), and `carried`.

    Add Σ gradient to one row of `sums` and, given `norm`, Σ gradient × (z − mean) to the next.
    """
    for channel in range(0, channels, lanes_of(outputs)):
        width = channels - channel
        plain = weighted = zeros(outputs)
        for window in range(windows):
            at, packed = places[window] + channel, window * channels + channel
            ask_for((outputs, output_gradient), at + AHEAD * channels)
            gradient = load(output_gradient, at, width)
            gradient *= slope(load(outputs, at, width), *constants)
            store(gradients, packed, width, gradient)
            if carried is not None:
                store(carried, carried_places[window] + channel, width, gradient)
            plain += gradient
            if norm is not None:
                mean = load(norm, MEAN * channels + channel, width)
                weighted += gradient * (load(peaks, packed, width) - mean)
        store(sums, channel, width, load(sums, channel, width) + plain)
        store(sums, channels + channel, width, load(sums, channels + channel, width) + weighted)


def unpool(
    gradients: Pointer,
    argmaxes: Pointer | None,
    cells: Pointer,
    windows: int,
    size: int,
    channels: int,
    norm: Pointer | None,
    preactivations: Pointer | None,
    out: Pointer,
    add: int,
) -> None:
    """Send each window's gradient to its argmax, or to every cell, and back through the norm."""
    for channel in range(0, channels, lanes_of(out)):
        width = channels - channel
        if norm is not None:
            mean = load(norm, MEAN * channels + channel, width)
            scale = load(norm, SCALE * channels + channel, width)
            shift = load(norm, SHIFT * channels + channel, width)
            stretch = load(norm, STRETCH * channels + channel, width)
        for window in range(windows):
            upstream, number = load(gradients, window * channels + channel, width), zeros(out)
            if argmaxes is not None:
                argmax = load(argmaxes, window * channels + channel, width)
            for cell in range(window * size, (window + 1) * size):
                if cells[cell] >= 0:
                    at, gradient = cells[cell] + channel, upstream
                    if argmaxes is not None:
                        gradient = where(argmax == number, upstream, 0)
                    if norm is not None:
                        ask_for((preactivations,), at + AHEAD * channels)
                        centred = load(preactivations, at, width) - mean
                        gradient = scale * gradient - shift - stretch * centred
                    if add:
                        gradient += load(out, at, width)
                    store(out, at, width, gradient)
                number += 1


def sum_pool(
    inputs: Pointer,
    cells: Pointer,
    windows: int,
    size: int,
    channels: int,
    factor: float,
    outputs: Pointer,
    places: Pointer,
) -> None:
    """Add up each window, and multiply by `factor`."""
    for window in range(windows):
        for channel in range(0, channels, lanes_of(inputs)):
            preactivation = zeros(inputs)
            for cell in range(window * size, (window + 1) * size):
                if cells[cell] >= 0:
                    preactivation += load(inputs, cells[cell] + channel, channels - channel)
            store(outputs, places[window] + channel, channels - channel, preactivation * factor)


def measure(preactivations: Pointer, pixels: int, channels: int, moments: Pointer) -> None:
    """Write each channel's mean, and then its variance, over some neighbouring pixels."""
    for channel in range(0, channels, lanes_of(preactivations)):
        width = channels - channel
        origin = load(
            preactivations, channel, width
        )  # Squares of distances from it keep their digits.
        plain = squares = zeros(preactivations)
        for pixel in range(pixels):
            distance = load(preactivations, pixel * channels + channel, width) - origin
            plain += distance
            squares += distance * distance
        mean = plain / pixels
        store(moments, channel, width, origin + mean)
        store(moments, channels + channel, width, np.maximum(squares / pixels - mean * mean, 0))


def set_norm(
    mean: Pointer,
    variance: Pointer,
    weight: Pointer,
    bias: Pointer,
    epsilon: float,
    channels: int,
    norm: Pointer,
) -> None:
    """Fill the rows of `norm` that the forward pass uses."""
    for channel in range(0, channels, lanes_of(norm)):
        width = channels - channel
        spread = np.sqrt(load(variance, channel, width) + epsilon)
        store(norm, MEAN * channels + channel, width, load(mean, channel, width))
        store(norm, SCALE * channels + channel, width, load(weight, channel, width) / spread)
        store(norm, BIAS * channels + channel, width, load(bias, channel, width))
