"""Clock a piece of work, and keep its result beside the hardware that gave it."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from benchmarks.__main__ import setting
from benchmarks.report import RESULTS


@contextmanager
def clocked() -> Iterator[dict[str, Any]]:
    """Yield a row, and put in it the block's seconds: on all cores together, and by the clock."""
    row, cpu, wall = dict[str, Any](), time.process_time(), time.perf_counter()
    yield row
    row["cpu_seconds"] = round(time.process_time() - cpu, 1)
    row["wall_seconds"] = round(time.perf_counter() - wall, 1)


def record(part: str, rows: dict[str, Any]) -> None:
    """Write benchmarks/results/PART.json, and print its rows."""
    text = json.dumps(setting() | {"rows": rows}, indent=1, ensure_ascii=False)
    (RESULTS / f"{part}.json").write_text(text + "\n", "utf-8")
    print(json.dumps(rows, indent=1, ensure_ascii=False))
