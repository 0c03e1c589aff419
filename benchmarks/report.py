"""Turn the results into the tables of docs/benchmarks.md."""

import re
import statistics
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from cnnlib import recorded
from cnnlib.recorded import Recording, medians
from cnnlib.timing import duration

RESULTS = Path(__file__).parent / "results"
PAGE = Path(__file__).parents[1] / "docs" / "benchmarks.md"


def markdown(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def speed_up(row: Mapping[str, Any], rival: str = "PyTorch", ours: str = "numba") -> float:
    """Divide the best time of all whose names begin with `rival` by ours."""
    times = medians(row)
    return min(time for name, time in times.items() if name.startswith(rival)) / times[ours]


def races(rows: Mapping[str, Any], rivals: Sequence[str] = ("PyTorch",)) -> str:
    names = list(medians(next(iter(rows.values()))))
    return markdown(
        ["Network", "Batch", *names, *(f"Speed-up on {rival}" for rival in rivals)],
        (
            [network, row["batch"], *map(duration, medians(row).values())]
            + [f"{speed_up(row, rival, names[0]):.2f}×" for rival in rivals]
            for network, row in rows.items()
        ),
    )


def resnet(rows: Mapping[str, Any]) -> str:
    *predicting, training = rows.items()
    return f"{races(dict(predicting), ('PyTorch', 'ONNX Runtime'))}\n\n{races(dict([training]))}"


def fit(rows: Mapping[str, Any]) -> str:
    return markdown(
        ["Network", "Steps", "`fit`", "The steps alone", "Extra"],
        (
            [name, row["steps"], *map(duration, medians(row).values()), f"{extra(row):+.1%}"]
            for name, row in rows.items()
        ),
    )


def extra(row: Mapping[str, Any]) -> float:
    return medians(row)["fit"] / medians(row)["steps"] - 1


def memory(rows: Mapping[str, Any]) -> str:
    return markdown(
        ["Network", *next(iter(rows.values()))],
        (
            [name, *(f"{use['peak']} MB ({use['growth']} MB)" for use in row.values())]
            for name, row in rows.items()
        ),
    )


def startup(rows: Mapping[str, Any]) -> str:
    times = ([name, *map(duration, medians(row).values())] for name, row in rows.items())
    return markdown(["Network", "Empty cache", "Warm cache"], times)


def ladder(rows: Mapping[str, Any]) -> str:
    slowest = rows["python"]["per_image"]
    return markdown(
        ["Engine", "Batch", "A step", "An image", "Speed-up on `python`"],
        (
            [name, row["batch"], duration(row["seconds"]["median"]), duration(row["per_image"])]
            + [f"{slowest / row['per_image']:,.0f}×"]
            for name, row in rows.items()
        ),
    )


def roofline(rows: Mapping[str, Any]) -> str:
    product, copy = (rows[name]["per_second"] / 1e9 for name in ("product", "copy"))
    headings = ["A large matrix product", "A large copy, reads and writes together"]
    return markdown(headings, [[f"{product:.0f} GFLOP/s", f"{copy:.0f} GB/s"]])


TABLES: dict[str, Callable[[Mapping[str, Any]], str]] = {
    **dict.fromkeys(("training", "unseen", "large", "numpy"), races),
    "inference": lambda rows: races(rows, ("PyTorch", "ONNX Runtime")),
    **{table.__name__: table for table in (resnet, fit, memory, startup, ladder, roofline)},
}


def targets(results: Mapping[str, Recording]) -> str:
    """Set each target beside what was measured, and say whether it is met."""
    rows = {part: result.rows for part, result in results.items()}
    lines = []

    def at_least(work: str, ratio: float, target: float) -> None:
        lines.append([work, f"{target:g}× or more", f"{ratio:.2f}×", ratio >= target])

    def at_most(work: str, amount: float, target: float, form: str) -> None:
        lines.append(
            [work, f"{form.format(target)} or less", form.format(amount), amount <= target]
        )

    for name, row in rows.get("training", {}).items():
        target = 2 if name == "Colour" else 3
        at_least(f"Training {name}, against PyTorch's best", speed_up(row), target)
    if ratios := [speed_up(row) for row in rows.get("unseen", {}).values()]:
        at_least("Unseen networks, geometric mean", statistics.geometric_mean(ratios), 1.5)
        at_least("Unseen networks, the worst", min(ratios), 1)
    for rival, target in (("PyTorch", 3), ("ONNX Runtime", 1)):
        for name, row in rows.get("inference", {}).items():
            at_least(f"One image through {name}, against {rival}", speed_up(row, rival), target)
    for name, row in rows.get("resnet", {}).items():
        work = name if name.startswith("ResNet") else f"Training {name}"
        at_least(f"{work}, against PyTorch's best", speed_up(row), 1)
    for name, row in rows.get("fit", {}).items():
        at_most(f"What `fit` adds to {name}'s steps", extra(row), 0.1, "{:.1%}")
    for name, row in rows.get("memory", {}).items():
        theirs = min(use["peak"] for who, use in row.items() if who != "numba")
        at_most(f"Peak memory for {name}, against PyTorch's", row["numba"]["peak"], theirs, "{} MB")
    for row in rows.get("startup", {}).values():
        at_most("Start-up with a warm cache", medians(row)["warm"], 2, "{:.2f} s")
    for row in rows.get("numpy", {}).values():
        at_least("`numpy` engine, LeNet, against default PyTorch", speed_up(row, ours="numpy"), 1)
        at_most("`numpy` engine, peak memory in an epoch", row["epoch_megabytes"], 1000, "{} MB")
    verdicts = ([*line[:3], "yes" if line[3] else "**no**"] for line in lines)
    return markdown(["Work", "Target", "Measured", "Met"], verdicts)


def machines(results: Mapping[str, Recording]) -> str:
    """Name the hardware and the versions: one line, if all the parts had the same."""
    parts: dict[str, list[str]] = {}
    for part, result in results.items():
        hardware = result.hardware
        versions = ", ".join(f"{name} {version}" for name, version in result.versions.items())
        line = (
            f"{hardware['processor']}, threads: {hardware['threads']}, "
            f"{hardware['vector_bits']}-bit vectors, {hardware['system']} | {versions}"
        )
        parts.setdefault(line, []).append(part)
    rows = (["all" if len(parts) == 1 else ", ".join(names), line] for line, names in parts.items())
    return markdown(["Parts", "Hardware", "Versions"], rows)


def load() -> dict[str, Recording]:
    """Read the results of every part that has a table."""
    return {part: recorded.load(part) for part in recorded.parts() if part in TABLES}


def rewrite(page: str, results: Mapping[str, Recording]) -> str:
    """Replace whatever lies between each <!-- name --> and the next <!-- end -->."""
    tables = {part: TABLES[part](result.rows) for part, result in results.items()}
    tables |= {"targets": targets(results), "machines": machines(results)}

    def table(found: re.Match[str]) -> str:
        return f"<!-- {found[1]} -->\n\n{tables.get(found[1], 'Not measured.')}\n\n<!-- end -->"

    return re.sub(r"<!-- (\w+) -->.*?<!-- end -->", table, page, flags=re.DOTALL)
