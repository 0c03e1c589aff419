"""Normalising and activating where no pool follows. The arguments are as in `windows.py`.

A norm's arrays hold the whole batch and seldom fit in cache, so fetching them is most of its time.
These go through memory in order, a run of pixels at a time, and ask for the next run on the way.
"""

from typing import Any

from cnnlib.engines.compiled.kernels.windows import BIAS, MEAN, SCALE, SHIFT, STRETCH
from cnnlib.engines.compiled.machine.tiles import ask_for
from cnnlib.engines.compiled.machine.vectors import Pointer, lanes_of, load, store, zeros

RUN = 16
"""For this many pixels, a vector of channels keeps its norm and its sums in registers."""


def activate(
    preactivations: Pointer,
    cells: Pointer,
    pixels: int,
    channels: int,
    norm: Pointer | None,
    function: Any,
    constants: tuple[float, ...],
    outputs: Pointer,
    places: Pointer,
    carried: Pointer | None,
    carried_places: Pointer,
) -> None:
    """Write function(normalised preactivation + carried)."""
    ahead = RUN * channels
    for first in range(0, pixels, RUN):
        for channel in range(0, channels, lanes_of(outputs)):
            width = channels - channel
            if norm is not None:
                mean = load(norm, MEAN * channels + channel, width)
                scale = load(norm, SCALE * channels + channel, width)
                bias = load(norm, BIAS * channels + channel, width)
            for pixel in range(first, min(first + RUN, pixels)):
                cell, place = cells[pixel] + channel, places[pixel] + channel
                ask_for((preactivations,), cell + ahead)
                ask_for((outputs,), place + ahead)
                value = load(preactivations, cell, width)
                if norm is not None:
                    value = (value - mean) * scale + bias
                if carried is not None:
                    value += load(carried, carried_places[pixel] + channel, width)
                store(outputs, place, width, function(value, *constants))


def through_norm(
    preactivations: Pointer,
    output_gradient: Pointer,
    places: Pointer,
    pixels: int,
    channels: int,
    norm: Pointer,
    function: Any,
    slope: Any,
    constants: tuple[float, ...],
    sums: Pointer | None,
    out: Pointer,
) -> None:
    """Go back through an activation and a norm, into `out`. To save reading them, the outputs are
    computed again.

    Given `sums`, only add to it what `apply_slope` would.
    """
    ahead = RUN * channels
    for first in range(0, pixels, RUN):
        for channel in range(0, channels, lanes_of(out)):
            width = channels - channel
            mean = load(norm, MEAN * channels + channel, width)
            scale = load(norm, SCALE * channels + channel, width)
            bias = load(norm, BIAS * channels + channel, width)
            shift = load(norm, SHIFT * channels + channel, width)
            stretch = load(norm, STRETCH * channels + channel, width)
            plain = weighted = zeros(out)
            for pixel in range(first, min(first + RUN, pixels)):
                cell, place = pixel * channels + channel, places[pixel] + channel
                ask_for((preactivations,), cell + ahead)
                ask_for((output_gradient,), place + ahead)
                centred = load(preactivations, cell, width) - mean
                gradient = load(output_gradient, place, width)
                gradient *= slope(function(centred * scale + bias, *constants), *constants)
                if sums is None:
                    store(out, cell, width, scale * gradient - shift - stretch * centred)
                plain, weighted = plain + gradient, weighted + gradient * centred
            if sums is not None:
                store(sums, channel, width, load(sums, channel, width) + plain)
                at = channels + channel
                store(sums, at, width, load(sums, at, width) + weighted)
