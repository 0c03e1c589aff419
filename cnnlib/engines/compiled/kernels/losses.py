"""Kernels for losses on pictures. A vector holds neighbouring pixels of one class.

Each takes one stretch of a batch. It stores the gradient of the sum of the losses, adds that sum
to sums[0], and adds to sums[1] what the sum must be divided by. A target that equals `ignored`
counts for nothing.
"""

from typing import Any

import numpy as np

from cnnlib.engines.compiled.kernels.rows import softmax_over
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


@inlined
def _read(targets: Pointer, at: int, width: int, ignored: float) -> tuple[Vector, Vector]:
    """Return some targets, and 1 for each that counts."""
    target = load(targets, at, width)
    return target, first_of(1 - (target == ignored), width)


def pointwise(
    outputs: Pointer,
    targets: Pointer,
    ignored: float,
    gradient: Pointer,
    function: Any,
    constants: tuple[float, ...],
    first: int,
    end: int,
    sums: Pointer,
) -> None:
    """Apply a loss's own function to the outputs from `first` to `end`."""
    for at in range(first, end, lanes_of(outputs)):
        target, counted = _read(targets, at, end - at, ignored)
        loss, slope = function(load(outputs, at, end - at), target * counted, *constants)
        store(gradient, at, end - at, slope * counted)
        sums[0] += total(loss * counted)
        sums[1] += total(counted)


def cross_entropy(
    scores: Pointer,
    labels: Pointer,
    ignored: float,
    gradient: Pointer,
    sizes: tuple[int, int],
    weights: Pointer,
    smoothing: float,
    first: int,
    end: int,
    sums: Pointer,
) -> None:
    """Take the pixels from `first` to `end`, counting on from one picture to the next."""
    (classes, pixels), pixel = sizes, first
    while pixel < end:
        width = min(lanes_of(scores), end - pixel, pixels - pixel % pixels)
        top = pixel // pixels * classes * pixels + pixel % pixels
        places = range(top, top + classes * pixels, pixels)
        largest, grown = softmax_over(scores, gradient, places, width, 1.0)
        log_sum = np.log(grown)
        label, counted = _read(labels, pixel, width, ignored)
        loss = weight = mass = zeros(scores)
        for which, at in enumerate(places):
            right = (label == which) * counted * weights[which]
            wanted = right * (1 - smoothing) + counted * (weights[which] * smoothing / classes)
            loss += wanted * (log_sum - (load(scores, at, width) - largest))
            weight, mass = weight + right, mass + wanted
        for which, at in enumerate(places):
            wanted = ((label == which) * (1 - smoothing) + smoothing / classes) * counted
            store(gradient, at, width, load(gradient, at, width) * mass - wanted * weights[which])
        sums[0] += total(loss)
        sums[1] += total(weight)
        pixel += width


@inlined
def _mask(
    targets: Pointer, ignored: float, sizes: tuple[int, int, int], row: int, pixel: int
) -> tuple[Vector, Vector]:
    """Read some of a mask, and what counts. `row` is picture × classes + class."""
    classes, pixels, are_masks = sizes
    at = (row if are_masks else row // classes) * pixels + pixel
    target, counted = _read(targets, at, pixels - pixel, ignored)
    return (target if are_masks else target == row % classes) * counted, counted


def dice(
    scores: Pointer,
    targets: Pointer,
    ignored: float,
    gradient: Pointer,
    sizes: tuple[int, int, int],
    sigmoid: Any,
    smooth: float,
    terms: Pointer,
    first: int,
    end: int,
    sums: Pointer,
) -> None:
    """Take the pictures from `first` to `end`. `terms` has room for two numbers for each mask."""
    (classes, pixels, are_masks), lanes = sizes, lanes_of(scores)
    for picture in range(first, end):
        rows, labelled = range(picture * classes, (picture + 1) * classes), 0.0
        for pixel in range(0, pixels, lanes):
            places = range(rows.start * pixels + pixel, rows.stop * pixels, pixels)
            if are_masks:
                for at in places:
                    store(gradient, at, pixels - pixel, sigmoid(load(scores, at, pixels - pixel)))
            else:
                softmax_over(scores, gradient, places, pixels - pixel, 1.0)
        for row in rows:
            both = either = smooth
            for pixel in range(0, pixels, lanes):
                t, counted = _mask(targets, ignored, sizes, row, pixel)
                p = load(gradient, row * pixels + pixel, pixels - pixel)
                both, either = both + total(2 * p * t), either + total(counted * p + t)
                labelled += total(counted)
            terms[2 * row], terms[2 * row + 1] = both / either, 1 / either
            sums[0] += 1 - both / either
        sums[1] += classes if labelled else 0
        for pixel in range(0, pixels, lanes):
            width, average = pixels - pixel, zeros(scores)
            for row in range(rows.start, rows.start if are_masks else rows.stop):
                t, counted = _mask(targets, ignored, sizes, row, pixel)
                by_p = counted * (terms[2 * row] - 2 * t) * terms[2 * row + 1]
                average += by_p * load(gradient, row * pixels + pixel, width)
            for row in rows:
                t, counted = _mask(targets, ignored, sizes, row, pixel)
                by_p = counted * (terms[2 * row] - 2 * t) * terms[2 * row + 1]
                p = load(gradient, row * pixels + pixel, width)
                slope = p * (by_p - (by_p * p if are_masks else average))
                store(gradient, row * pixels + pixel, width, slope)
