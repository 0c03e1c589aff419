"""An update rule as one kernel, where its array operations would each be a launch."""

import math
from collections.abc import Callable
from types import FunctionType
from typing import Any

from numba_cuda_mlir import cuda

from cnnlib.arrays import Array
from cnnlib.engines.cuda.kernels.compiling import family, on_device


def tuple_reader(count: int) -> Any:
    """Make a function that returns an array's first `count` numbers as a tuple."""
    if count == 1:
        return on_device(lambda array: (array[0],))
    before = tuple_reader(count - 1)
    return on_device(lambda array: (*before(array), array[count - 1]))


@family
def update(rule: Callable[..., object], memories: int, settings_count: int) -> Any:
    """Apply one of `cnnlib.update_rules`, as it is written, with a thread for each number."""
    # A kernel cannot call np.sqrt on one number, so there the rule's `np` means `math`.
    compiled = on_device(FunctionType(rule.__code__, {"np": math, "__name__": __name__}))
    read = tuple_reader(settings_count)

    def none(value: Array, _: Array, __: Array, gradient: Array, settings: Array) -> None:
        i = cuda.grid(1)
        if i < value.size:
            (value[i],) = compiled(value[i], gradient[i], *read(settings))

    def one(value: Array, first: Array, _: Array, gradient: Array, settings: Array) -> None:
        i = cuda.grid(1)
        if i < value.size:
            value[i], first[i] = compiled(value[i], gradient[i], first[i], *read(settings))

    def two(value: Array, first: Array, second: Array, gradient: Array, settings: Array) -> None:
        i = cuda.grid(1)
        if i < value.size:
            value[i], first[i], second[i] = compiled(
                value[i], gradient[i], first[i], second[i], *read(settings)
            )

    return (none, one, two)[memories]
