"""Clock a piece of work, and keep its result beside the hardware that gave it."""

import json
import platform
import statistics
import time
import timeit
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date
from importlib.metadata import version
from importlib.util import find_spec
from typing import Any

from benchmarks.report import RESULTS

PACKAGES = ("cnnlib", "numpy", "numba", "torch", "onnx", "onnxruntime")


def setting() -> dict[str, Any]:
    """Describe the machine, and the versions of whichever packages are installed."""
    from cnnlib.engines.compiled import CompiledEngine
    from cnnlib.engines.compiled.machine.vectors import VECTOR_BYTES
    from cnnlib.timing import machine

    versions = {"Python": platform.python_version()}
    versions |= {package: version(package) for package in PACKAGES if find_spec(package)}
    hardware = {
        "processor": machine(),
        "threads": CompiledEngine().threads,
        "vector_bits": 8 * VECTOR_BYTES,
        "system": f"{platform.system()} {platform.machine()}",
    }
    return {"date": date.today().isoformat(), "hardware": hardware, "versions": versions}


@contextmanager
def clocked() -> Iterator[dict[str, Any]]:
    """Yield a row, and put in it the block's seconds: on all cores together, and by the clock."""
    row, cpu, wall = dict[str, Any](), time.process_time(), time.perf_counter()
    yield row
    row["cpu_seconds"] = round(time.process_time() - cpu, 1)
    row["wall_seconds"] = round(time.perf_counter() - wall, 1)


def median_seconds(
    work: Callable[[], object], repeats: int, clock: Callable[[], float] = time.perf_counter
) -> float:
    """Do some work several times, and return the median of its times by this clock."""
    return statistics.median(timeit.repeat(work, timer=clock, number=1, repeat=repeats))


def write(part: str, result: dict[str, Any]) -> None:
    """Write benchmarks/results/PART.json."""
    RESULTS.mkdir(exist_ok=True)
    text = json.dumps(result, indent=1, ensure_ascii=False)
    (RESULTS / f"{part}.json").write_text(text + "\n", "utf-8")


def record(part: str, rows: dict[str, Any]) -> None:
    """Write some rows beside their setting, and print them."""
    write(part, setting() | {"rows": rows})
    print(json.dumps(rows, indent=1, ensure_ascii=False))
