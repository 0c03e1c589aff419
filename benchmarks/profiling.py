"""Find where a step on the `numba` engine spends its time, by making its calls one at a time."""

import ctypes
import math
import statistics
import time
import timeit
from collections.abc import Callable
from typing import Any, cast

import numpy as np

from benchmarks.networks import Case
from benchmarks.racing import make_trainer, race
from cnnlib import Conv2D, Dense
from cnnlib.engines.compiled import CompiledEngine
from cnnlib.engines.compiled.fused import Fused, Program
from cnnlib.engines.compiled.machine.compiler import RECIPES, compiled

JOBS = {
    **dict.fromkeys(("dense_product", "sparse_product"), "products"),
    **dict.fromkeys(("product_by_channel", "gradients_by_channel"), "products"),
    "transform_tiles": "transforms",
    **dict.fromkeys(("strided_copy", "fill_with_zeros"), "copies"),
}
"""What each kernel does. The others normalise, activate and pool."""
DOOR = ctypes.CFUNCTYPE(None, ctypes.c_void_p)


def time_kernels(program: Program) -> dict[str, float]:
    """Make each call of a pass forward and a pass backward, and add up the seconds by job."""
    kernels = {compiled(*recipe).address: recipe[0].__name__ for recipe in RECIPES.values()}
    seconds = dict.fromkeys((*JOBS.values(), "other kernels"), 0.0)
    for calls in (*program.forward.tables, *program.backward_to_parameters.tables):
        for call in calls:
            kernel, arguments = DOOR(int(call[0])), call[1:].ctypes.data
            start = time.perf_counter()
            kernel(arguments)
            spent = time.perf_counter() - start
            seconds[JOBS.get(kernels[call[0]], "other kernels")] += spent
    return seconds


def shares_of_a_step(case: Case, rounds: int = 15) -> dict[str, float]:
    """Split a step on one thread into the kernels' jobs, and the rest."""
    trainer, batch = make_trainer(case, CompiledEngine(1)), case.examples()
    trainer.step(*batch)
    (fused,) = trainer.network.plan
    program, in_passes = cast(Fused, fused).programs[case.batch], []

    def clocked(run: Callable[[], None]) -> Callable[[], None]:
        return lambda: in_passes.append(timeit.timeit(run, number=1))

    for schedule in (program.forward, program.backward_to_parameters):
        vars(schedule)["run"] = clocked(schedule.run)
    whole = timeit.timeit(lambda: trainer.step(*batch), number=rounds)
    rest, timings = 1 - sum(in_passes) / whole, [time_kernels(program) for _ in range(rounds)]
    seconds = {job: statistics.median(each[job] for each in timings) for job in timings[0]}
    shares = {job: (1 - rest) * seconds[job] / sum(seconds.values()) for job in seconds}
    return {job: round(share, 3) for job, share in (shares | {"the rest": rest}).items()}


def operations(case: Case) -> int:
    """Count those of a step's products, done plainly. The first layer has no input's gradient."""
    multiply_adds: list[int] = [
        layer.weight.value[0].size * math.prod(layer.output_shape)
        for _, layer in case.network("numpy").body.walk()
        if isinstance(layer, Conv2D | Dense)
    ]
    return 2 * case.batch * (3 * sum(multiply_adds) - multiply_adds[0])


def profile_of(case: Case) -> dict[str, Any]:
    """Time a step in turns with a large product, whose best rate stands for the machine's peak."""
    trainer, batch = make_trainer(case, "numba"), case.examples()
    square = np.ones((1024, 1024), np.float32)
    trainer.step(*batch)
    raced = race({"numba": lambda: trainer.step(*batch), "product": lambda: square @ square}, 5)
    return {
        "seconds": raced,
        "operations": operations(case),
        "peak": round(2 * 1024**3 / raced["product"]["low"]),
        "shares": shares_of_a_step(case),
    }
