"""Find where the `numba` engine spends its time, by making its calls one at a time."""

import ctypes
import math
import statistics
import time
import timeit
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, cast

import numpy as np

from benchmarks.networks import Case
from benchmarks.racing import make_trainer, race
from cnnlib import Conv2D, Dense, Network
from cnnlib.engines.compiled import CompiledEngine
from cnnlib.engines.compiled.fused import Fused
from cnnlib.engines.compiled.machine.compiler import RECIPES, compiled
from cnnlib.engines.compiled.machine.schedule import Schedule

type Work = Callable[[], object]

JOBS = {
    **dict.fromkeys(("dense_product", "sparse_product"), "products"),
    **dict.fromkeys(("product_by_channel", "gradients_by_channel"), "products"),
    "transform_tiles": "transforms",
    **dict.fromkeys(("strided_copy", "fill_with_zeros"), "copies"),
}
"""What each kernel does. The others normalise, activate and pool."""
DOOR = ctypes.CFUNCTYPE(None, ctypes.c_void_p)


def time_kernels(schedules: Sequence[Schedule]) -> dict[str, float]:
    """Make each call of some passes, and add up the seconds by job."""
    kernels = {compiled(*recipe).address: recipe[0].__name__ for recipe in RECIPES.values()}
    seconds = dict.fromkeys((*JOBS.values(), "other kernels"), 0.0)
    for calls in (table for schedule in schedules for table in schedule.tables):
        for call in calls:
            kernel, arguments = DOOR(int(call[0])), call[1:].ctypes.data
            start = time.perf_counter()
            kernel(arguments)
            spent = time.perf_counter() - start
            seconds[JOBS.get(kernels[call[0]], "other kernels")] += spent
    return seconds


def shares_of(work: Work, schedules: Sequence[Schedule], rounds: int = 15) -> dict[str, float]:
    """Split work on one thread into the jobs of the kernels in its passes, and the rest."""
    in_passes = []

    def clocked(run: Work) -> None:
        start = time.perf_counter()
        run()
        in_passes.append(time.perf_counter() - start)

    for schedule in schedules:
        vars(schedule)["run"] = partial(clocked, schedule.run)
    whole = timeit.timeit(work, number=rounds)
    rest, timings = 1 - sum(in_passes) / whole, [time_kernels(schedules) for _ in range(rounds)]
    seconds = {job: statistics.median(each[job] for each in timings) for job in timings[0]}
    shares = {job: (1 - rest) * seconds[job] / sum(seconds.values()) for job in seconds}
    return {job: round(share, 3) for job, share in (shares | {"the rest": rest}).items()}


def multiply_adds(network: Network) -> list[int]:
    """Count those of each convolution and dense layer, for one example going forward."""
    return [
        layer.weight.value[0].size * math.prod(layer.output_shape)
        for _, layer in network.body.walk()
        if isinstance(layer, Conv2D | Dense)
    ]


def operations(case: Case) -> int:
    """Count those of a step's products, done plainly. The first layer has no input's gradient."""
    counts = multiply_adds(case.network("numpy"))
    return 2 * case.batch * (3 * sum(counts) - counts[0])


def beside_the_peak(work: Work) -> dict[str, Any]:
    """Time work in turns with a large product, whose best rate stands for the machine's peak."""
    square = np.ones((1024, 1024), np.float32)
    work()
    raced = race({"numba": work, "product": lambda: square @ square}, 5)
    return {"seconds": raced, "peak": round(2 * 1024**3 / raced["product"]["low"])}


def profile_step(case: Case) -> dict[str, Any]:
    """Profile a training step."""
    batch, alone = case.examples(), make_trainer(case, CompiledEngine(1))
    timed = beside_the_peak(partial(make_trainer(case, "numba").step, *batch))
    alone.step(*batch)
    (fused,) = alone.network.plan
    program = cast(Fused, fused).programs[case.batch]
    passes = program.forward, program.backward_to_parameters
    shares = shares_of(partial(alone.step, *batch), passes)
    return timed | {"operations": operations(case), "shares": shares}


def profile_prediction(network: Network) -> dict[str, Any]:
    """Profile `predict` on one image."""
    image, alone = np.ones((1, *network.input_shape), np.float32), network.copy(CompiledEngine(1))
    timed = beside_the_peak(partial(network.predict, image))
    alone.predict(image)
    plan = alone.body.inference_plan
    passes = [step.programs[1].forward for step in plan if isinstance(step, Fused)]
    shares = shares_of(partial(alone.predict, image), passes, rounds=100)
    return timed | {"operations": 2 * sum(multiply_adds(network)), "shares": shares}
