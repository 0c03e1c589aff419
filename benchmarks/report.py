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


def races(
    rows: Mapping[str, Any], rivals: Sequence[str] = ("PyTorch",), heading: str = "Network"
) -> str:
    names = list(medians(next(iter(rows.values()))))
    return markdown(
        [heading, "Batch", *names, *(f"Speed-up on {rival}" for rival in rivals)],
        (
            [network, row["batch"], *map(duration, medians(row).values())]
            + [f"{speed_up(row, rival, names[0]):.2f}×" for rival in rivals]
            for network, row in rows.items()
        ),
    )


def drawn(rows: Mapping[str, Any]) -> str:
    chosen = [row for row in rows.values() if "seed" in row]
    mean, seed = statistics.geometric_mean(map(speed_up, chosen)), chosen[0]["seed"]
    words = f"The geometric mean of those drawn is {mean:.2f}×, from seed {seed}."
    return f"{races(rows)}\n\n{words}"


def bfloat16(rows: Mapping[str, Any]) -> str:
    names = list(medians(next(iter(rows.values()))))
    return markdown(
        ["Network", *names, "Speed-up in float32", "Speed-up with bfloat16"],
        (
            [network, *map(duration, medians(row).values())]
            + [f"{speed_up(row, ours=ours):.2f}×" for ours in names[:2]]
            for network, row in rows.items()
        ),
    )


def rounding(rows: Mapping[str, Any]) -> str:
    lines = ([name, ", ".join(f"{each:.2%}" for each in row)] for name, row in rows.items())
    return markdown(["Products", "Test accuracy from three seeds"], lines)


def profile(rows: Mapping[str, Any], work: str = "A step") -> str:
    jobs = map(str.capitalize, next(iter(rows.values()))["shares"])
    peak = max(row["peak"] for row in rows.values())
    table = markdown(
        ["Network", work, "Plain products at the peak", *jobs],
        (
            [name, duration(row["seconds"]["numba"]["low"]), duration(row["operations"] / peak)]
            + [f"{share:.0%}" for share in row["shares"].values()]
            for name, row in rows.items()
        ),
    )
    return f"{table}\n\nThe peak was {peak / 1e9:.0f} GFLOP/s."


def ways(rows: Mapping[str, Any]) -> str:
    return markdown(
        ["Network", *medians(next(iter(rows.values())))],
        (
            [name, *(duration(seconds / row["examples"]) for seconds in medians(row).values())]
            for name, row in rows.items()
        ),
    )


def resnet(rows: Mapping[str, Any]) -> str:
    *predicting, training = rows.items()
    return f"{races(dict(predicting), ('PyTorch', 'ONNX Runtime'))}\n\n{races(dict([training]))}"


def numpy(rows: Mapping[str, Any]) -> str:
    peak = rows["LeNet"]["epoch_megabytes"]
    return f"{races(rows)}\n\nIts peak memory over an epoch of MNIST is {peak} MB."


def fit(rows: Mapping[str, Any]) -> str:
    return markdown(
        ["Network", "Steps", "`fit`", "Its steps", "Extra"],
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
    **dict.fromkeys(("training", "unseen", "large", "modern"), races),
    **dict.fromkeys(("drawn", "avx2"), drawn),
    **{table.__name__: table for table in (ways, bfloat16, rounding, profile)},
    "losses": lambda rows: races(rows, ("numpy",), "Loss"),
    "inference_profile": lambda rows: profile(rows, "One image"),
    "inference": lambda rows: races(rows, ("PyTorch", "ONNX Runtime")),
    **{table.__name__: table for table in (resnet, numpy, fit, memory, startup, ladder, roofline)},
}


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
    tables |= {"machines": machines(results)}

    def table(found: re.Match[str]) -> str:
        return f"<!-- {found[1]} -->\n\n{tables.get(found[1], 'Not measured.')}\n\n<!-- end -->"

    return re.sub(r"<!-- (\w+) -->.*?<!-- end -->", table, page, flags=re.DOTALL)
