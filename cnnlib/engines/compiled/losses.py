"""Losses on pictures, each as one kernel. A batch of rows is so small that NumPy is as quick."""

import math
from typing import Any

import numpy as np

from cnnlib.arrays import Array
from cnnlib.engines.compiled.kernels.losses import cross_entropy, dice, pointwise
from cnnlib.engines.compiled.machine.compiler import with_helpers
from cnnlib.engines.compiled.machine.schedule import Schedule
from cnnlib.engines.compiled.machine.threads import ThreadPool
from cnnlib.engines.compiled.updates import scale_rule, update


def has_kernel(loss: Any, outputs: Array, targets: Array) -> bool:
    """Say whether the loss is of a known kind, on pictures, with just the arrays that it reads."""
    kind = vars(type(loss)).get("kind")
    if outputs.ndim < 3 or outputs.dtype.char not in "fd":
        return False
    batch, classes, *sides = outputs.shape
    if targets.shape == outputs.shape:
        return kind in ("pointwise", "Dice")
    if kind == "SoftmaxCrossEntropy":
        return targets.shape == (batch, *sides) and len(loss.class_weights or ()) in (0, classes)
    return kind == "Dice" and targets.shape == (batch, *sides)


def _kernel_for(loss: Any, outputs: Array, targets: Array) -> tuple[Any, int, tuple[Any, ...]]:
    """Return the kernel, how many things it shares out, and the arguments that are its own."""
    batch, classes, pixels = *outputs.shape[:2], math.prod(outputs.shape[2:])
    if loss.kind == "pointwise":
        constants = tuple(map(float, loss.constants))
        return pointwise, outputs.size, (with_helpers(loss.function), constants)
    if loss.kind == "Dice":
        sizes = classes, pixels, targets.ndim == outputs.ndim
        terms = np.empty(2 * batch * classes)
        return dice, batch, (sizes, loss.probability, float(loss.smooth), terms)
    weights = np.array(loss.class_weights or [1] * classes, np.float64)
    return cross_entropy, batch * pixels, ((classes, pixels), weights, float(loss.label_smoothing))


def compute_loss(
    loss: Any, outputs: Array, targets: Array, pool: ThreadPool
) -> tuple[float, Array]:
    """Return what `loss.compute` would."""
    outputs, targets = np.ascontiguousarray(outputs), np.ascontiguousarray(targets, outputs.dtype)
    label = getattr(loss, "ignore_index", None)
    ignored, gradient = math.nan if label is None else float(label), np.empty_like(outputs)
    kernel, count, own = _kernel_for(loss, outputs, targets)
    schedule, sums = Schedule(pool), np.zeros((pool.threads, 16))  # a row, far apart, for each
    for part, piece in schedule.share(count, outputs.size):
        stretch = piece.start, piece.stop, sums[part]
        schedule.call(kernel, outputs, targets, ignored, gradient, *own, *stretch)
    with pool.lock:
        schedule.run()
    total, divisor = sums.sum(axis=0)[:2]
    update(scale_rule, (gradient, gradient), (1 / (divisor or 1),), pool)
    return total / (divisor or 1), gradient
