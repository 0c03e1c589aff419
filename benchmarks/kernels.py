"""Time the kernels of chapters 20 and 21 on a card, and write benchmarks/results/kernels.json."""

import functools
import json
import operator
import platform
import sys
from collections.abc import Callable, Mapping
from datetime import date
from importlib.metadata import version
from typing import Any

import numpy as np

from benchmarks.recording import write
from cnnlib import timing
from cnnlib.basics.gpu_kernels import NAIVE, SWAPPED, add, and_wait, multiply
from cnnlib.basics.implicit_gemm import OurEngine, tiled_product
from cnnlib.engines import Engine, get_engine
from cnnlib.engines.webgpu import WebGpuEngine, WebGpuError
from cnnlib.shapes import Shape, Window

COUNTS = (1_000, 10_000, 100_000, 1_000_000, 10_000_000)
SIDES = (64, 128, 256, 512, 1024, 2048)
IMAGES, FILTERS = (128, 32, 32, 32), 64

type Contestant = tuple[Any, ...]
"""A function, and then its arguments."""


def noise(*shape: int) -> Any:
    return np.random.default_rng(shape).standard_normal(shape, np.float32)


def race(contestants: Mapping[str, Contestant]) -> dict[str, Any]:
    """Check each against the first, and then time one launch with the wait for its end."""
    seconds, wanted = {}, None
    for name, (work, *arguments) in contestants.items():
        got = work(*arguments)
        got = got if isinstance(got, np.ndarray) else got.get()
        wanted = got if wanted is None else wanted
        if not np.abs(got - wanted).max() <= 1e-3 * np.abs(wanted).max():
            sys.exit(f"{name} gives a wrong answer, so nothing was recorded.")
        timed = timing.measure(and_wait(work, *arguments), repeats=7)
        figures = {"median": timed.seconds, "low": min(timed.samples), "high": max(timed.samples)}
        seconds[name] = {key: float(f"{figure:.4g}") for key, figure in figures.items()}
    return {"seconds": seconds}


def sums(engine: Engine, count: int) -> dict[str, Any]:
    here = tuple(noise(2, count))
    there = map(engine.from_numpy, here)
    return race(
        {"NumPy": (np.add, *here), "with transfers": (add, *here), "already there": (add, *there)}
    )


def products(engine: Engine, side: int) -> dict[str, Any]:
    here = tuple(noise(2, side, side))
    there = [engine.from_numpy(matrix) for matrix in here]
    return race(
        {
            "NumPy": (operator.matmul, *here),
            "uncoalesced": (multiply, SWAPPED, *there, side),
            "naive": (multiply, NAIVE, *there, side),
            "tiled": (tiled_product, *there),
            "the library's": (engine.matmul, *there),
        }
    )


def convolutions(engine: Engine, shape: Shape, filters: int) -> dict[str, Any]:
    """Race the three passes of a layer of 3×3 filters, with a padding of 1."""
    window = Window.of(3, padding=1)
    arrays = noise(*shape), noise(filters, shape[1], 3, 3), noise(shape[0], filters, *shape[2:])

    def passes(on: Engine) -> dict[str, Callable[[], Any]]:
        images, weights, gradient = map(on.from_numpy, arrays)
        return {
            "forward": lambda: on.convolve(images, weights, None, window)[0],
            "weights' gradient": functools.partial(
                on.convolve_weight_gradient, gradient, images, weights.shape, window
            ),
            "images' gradient": functools.partial(
                on.convolve_input_gradient, gradient, weights, shape, window
            ),
        }

    engines = {"NumPy": get_engine("numpy"), "ours": OurEngine(), "the library's": engine}
    work = {name: passes(each) for name, each in engines.items()}
    return {
        job: {"images": shape, "filters": filters} | race({n: (work[n][job],) for n in work})
        for job in work["NumPy"]
    }


def main() -> None:
    try:
        engine = WebGpuEngine()
    except WebGpuError as error:
        sys.exit(str(error))
    if engine.adapter.is_software:
        sys.exit(f"Nothing was timed: {engine.adapter.name} is software, and not a GPU.")
    rows = {f"add {count}": sums(engine, count) for count in COUNTS}
    rows |= {f"product {side}": products(engine, side) for side in SIDES}
    rows |= convolutions(engine, IMAGES, FILTERS)
    card, backend = engine.adapter.name, engine.adapter.backend
    result = {
        "date": date.today().isoformat(),
        "hardware": {"processor": timing.machine(), "card": card, "backend": backend},
        "versions": {"Python": platform.python_version()}
        | {package: version(package) for package in ("numpy", "wgpu")},
        "rows": rows,
    }
    write("kernels", result)
    print(json.dumps(result, ensure_ascii=False))


if __name__ == "__main__":
    main()
