"""The engine itself: which layers, losses and update rules it compiles."""

from collections.abc import Callable, Sequence
from itertools import groupby
from typing import Any

import numpy as np

from cnnlib import update_rules
from cnnlib.arrays import Array, whole_number
from cnnlib.engines.base import Step
from cnnlib.engines.compiled.fused import Fused
from cnnlib.engines.compiled.grouping import (
    ON_CHANNELS,
    ON_TOKENS,
    group,
    has_two_axes,
    is_known,
    unnest,
)
from cnnlib.engines.compiled.losses import compute_loss, has_kernel
from cnnlib.engines.compiled.machine.threads import default_threads, thread_pool
from cnnlib.engines.compiled.matmul import matmul, suits
from cnnlib.engines.compiled.stages.base import settle
from cnnlib.engines.compiled.updates import alike, scale_rule, sum_of_squares, update
from cnnlib.engines.im2col import Im2colEngine


class CompiledEngine(Im2colEngine):
    """Runs the layers that it knows as compiled code, and all else as the `numpy` engine does.

    It uses every core, unless `threads`, NUMBA_NUM_THREADS or OMP_NUM_THREADS says otherwise.
    With `bfloat16`, large dense layers round their factors to it, where the processor has it.
    """

    name = "numba"
    is_fast = True

    def __init__(self, threads: int | None = None, *, bfloat16: bool = False) -> None:
        super().__init__()
        self.threads = default_threads() if threads is None else whole_number("threads", threads)
        self.bfloat16 = bfloat16

    def plan(self, layers: Sequence[Step], training: bool) -> Sequence[Step]:
        steps: list[Step] = []
        left_out = ON_CHANNELS if has_two_axes(layers, ON_TOKENS) else ()
        for known, members in groupby(
            unnest(layers, training),
            lambda one: is_known(one, training) and not has_two_axes([one], left_out),
        ):
            run: list[Any] = list(members)
            if not known:
                steps += run
                continue
            groups = group(run, training)
            # Now, so that an optimiser's memory is made in the same order.
            for layer in (layer for each in groups for layer in each.layers):
                for parameter in layer.parameters.values():
                    settle(vars(parameter), "value", layer.context.dtype)
            steps.append(Fused(groups, training, self.threads, self.bfloat16))
        return steps

    def matmul(self, left: Array, right: Array) -> Array:
        if suits(left, right):
            return matmul(left, right, thread_pool(self.threads))
        return super().matmul(left, right)

    def prediction_budget(self, parameters: int) -> int:
        # Each piece of a batch fetches all the weights, so many weights want a large one.
        return max(super().prediction_budget(parameters), parameters // 2)

    def update(
        self,
        rule: Callable[..., object],
        value: Array,
        gradient: Array,
        memory: Sequence[Array],
        settings: Sequence[float],
    ) -> None:
        # A rule from elsewhere may look at the whole array, so it cannot be run a vector at a time.
        if rule in update_rules.ELEMENTWISE and alike(value, (gradient, *memory)):
            update(rule, (gradient, value, *memory), settings, thread_pool(self.threads))
        else:
            super().update(rule, value, gradient, memory, settings)

    def compute_loss(self, loss: Any, outputs: Array, targets: Array) -> Any:
        if not has_kernel(loss, outputs, targets):
            return super().compute_loss(loss, outputs, targets)
        return compute_loss(loss, outputs, targets, thread_pool(self.threads))

    def sum_of_squares(self, arrays: Sequence[Array]) -> Any:
        if not all(alike(array, ()) for array in arrays):
            return super().sum_of_squares(arrays)
        return sum_of_squares(arrays, thread_pool(self.threads))

    def scaled(self, array: Array, factor: Any) -> Any:
        if factor == 1:
            return array
        if not alike(result := np.empty_like(array), (array,)):
            return super().scaled(array, factor)
        update(scale_rule, (array, result), (factor,), thread_pool(self.threads))
        return result
