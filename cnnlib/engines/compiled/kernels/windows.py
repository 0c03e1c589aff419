"""Normalising, activating and pooling, a vector of channels at a time.

`cells` holds `size` offsets for each of `windows` windows, with −1 for a cell on the padding; with
no pool, a window is one pixel. `places` holds the offset of each window's output. Whatever is None
is left out when the kernel is compiled.
"""

from typing import Any

import numpy as np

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


def activate_and_pool(
    totals: Pointer,
    cells: Pointer,
    windows: int,
    size: int,
    channels: int,
    norm: Pointer | None,
    function: Any,
    constants: tuple[float, ...],
    outputs: Pointer,
    places: Pointer,
    carried: Pointer | None,
    carried_places: Pointer,
    winners: Pointer | None,
    winning_totals: Pointer | None,
) -> None:
    """Keep the largest function(normalised total + carried) in each window, and note its place."""
    zero = zeros(totals)
    for channel in range(0, channels, lanes_of(totals)):
        width = channels - channel
        if norm is not None:
            mean = load(norm, MEAN * channels + channel, width)
            scale = load(norm, SCALE * channels + channel, width)
            bias = load(norm, BIAS * channels + channel, width)
        for window in range(windows):
            best, winner, winning_total, number = zero - np.inf, zero, zero, zero
            for cell in range(window * size, (window + 1) * size):
                if cells[cell] >= 0:
                    total = value = load(totals, cells[cell] + channel, width)
                    if norm is not None:
                        value = (total - mean) * scale + bias
                    if carried is not None:
                        value += load(carried, carried_places[window] + channel, width)
                    value = function(value, *constants)
                    better = beats(value, best)
                    best, winner = where(better, value, best), where(better, number, winner)
                    winning_total = where(better, total, winning_total)
                number += 1
            store(outputs, places[window] + channel, width, best)
            if winners is not None:
                store(winners, window * channels + channel, width, winner)
            if winning_totals is not None:
                store(winning_totals, window * channels + channel, width, winning_total)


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
    winning_totals: Pointer | None,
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
            gradient = load(output_gradient, at, width)
            gradient *= slope(load(outputs, at, width), *constants)
            store(gradients, packed, width, gradient)
            if carried is not None:
                store(carried, carried_places[window] + channel, width, gradient)
            plain += gradient
            if norm is not None:
                mean = load(norm, MEAN * channels + channel, width)
                weighted += gradient * (load(winning_totals, packed, width) - mean)
        store(sums, channel, width, load(sums, channel, width) + plain)
        store(sums, channels + channel, width, load(sums, channels + channel, width) + weighted)


def unpool(
    gradients: Pointer,
    winners: Pointer | None,
    cells: Pointer,
    windows: int,
    size: int,
    channels: int,
    norm: Pointer | None,
    totals: Pointer | None,
    out: Pointer,
    add: int,
) -> None:
    """Send each window's gradient to its winner, or to every cell, and back through the norm."""
    for channel in range(0, channels, lanes_of(out)):
        width = channels - channel
        if norm is not None:
            mean = load(norm, MEAN * channels + channel, width)
            scale = load(norm, SCALE * channels + channel, width)
            shift = load(norm, SHIFT * channels + channel, width)
            stretch = load(norm, STRETCH * channels + channel, width)
        for window in range(windows):
            arriving, number = load(gradients, window * channels + channel, width), zeros(out)
            if winners is not None:
                winner = load(winners, window * channels + channel, width)
            for cell in range(window * size, (window + 1) * size):
                if cells[cell] >= 0:
                    at, gradient = cells[cell] + channel, arriving
                    if winners is not None:
                        gradient = where(winner == number, arriving, 0)
                    if norm is not None:
                        centred = load(totals, at, width) - mean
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
            total = zeros(inputs)
            for cell in range(window * size, (window + 1) * size):
                if cells[cell] >= 0:
                    total += load(inputs, cells[cell] + channel, channels - channel)
            store(outputs, places[window] + channel, channels - channel, total * factor)


def measure(totals: Pointer, pixels: int, channels: int, moments: Pointer) -> None:
    """Write each channel's mean, and then its variance, over some neighbouring pixels."""
    for channel in range(0, channels, lanes_of(totals)):
        width = channels - channel
        origin = load(totals, channel, width)  # Squares of distances from it keep their digits.
        plain = squares = zeros(totals)
        for pixel in range(pixels):
            distance = load(totals, pixel * channels + channel, width) - origin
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
