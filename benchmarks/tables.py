"""Record the figures of docs/tables.md.

python -m benchmarks.tables accuracy TABLE...   beside scikit-learn, which must be installed
python -m benchmarks.tables speed ROWS...
"""

import argparse
import tempfile
import time
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

import cnnlib as cl
from benchmarks.recording import clocked, median_seconds, record
from cnnlib.data.tables import Table, TableEncoding, read_table

SEEDS = range(5)
METHODS = ("cnnlib", "logistic regression", "random forest")


def write(table: Table, path: Path) -> Path:
    """Save a table, none of whose texts holds a comma."""
    columns = [*table.columns.values(), np.array(table.class_names)[table.labels]]
    with path.open("w", encoding="utf-8") as file:
        print(*table.columns, table.label, sep=",", file=file)
        for row in zip(*columns):
            print(*row, sep=",", file=file)
    return path


def accuracy(path: Path, folder: Path) -> dict[str, Any]:
    """Score each method on a fifth of the rows that it never sees, and average over the seeds."""
    table, scores = read_table(path), []
    for seed in SEEDS:
        known, test = table.split(0.2, seed)
        model = cl.train(write(known, folder / "known.csv"), seed=seed, progress=False)
        ours = model.evaluate(write(test, folder / "test.csv")).accuracy
        encoding = TableEncoding.fit(known)
        seen, unseen = encoding.dataset(known), encoding.dataset(test)
        rivals = [
            import_module("sklearn.linear_model").LogisticRegression(max_iter=1000),
            import_module("sklearn.ensemble").RandomForestClassifier(random_state=seed),
        ]
        fitted = [rival.fit(seen.inputs, seen.labels) for rival in rivals]
        scores.append([ours, *(rival.score(unseen.inputs, unseen.labels) for rival in fitted)])
    return {"count": len(table), **dict(zip(METHODS, np.mean(scores, axis=0).round(4).tolist()))}


def made_up(rows: int) -> Table:
    """Ten columns of numbers and one of words, whose class follows from three of them."""
    rng = np.random.default_rng(0)
    columns = {f"x{i}": rng.normal(size=rows).round(4) for i in range(10)}
    color = rng.choice(np.array(["red", "green", "blue"], object), rows)
    labels = (columns["x0"] * columns["x1"] > 0) ^ (color == "red")
    return Table(
        columns | {"colour": color}, labels.astype(int), ["no", "yes"], "y", [], np.arange(rows)
    )


def speed(rows: int, folder: Path) -> dict[str, Any]:
    """Time reading, and training from the file, in processor seconds."""
    path = write(made_up(rows), folder / "made-up.csv")
    reading = median_seconds(lambda: read_table(path), 1, time.process_time)
    with clocked() as training:
        model = cl.train(path, engine="numpy", progress=False)
    # These are drawn from another stretch of the generator, so none is a training row.
    score = model.evaluate(write(made_up(rows + 5000)[-5000:], folder / "test.csv")).accuracy
    row = {"megabytes": round(path.stat().st_size / 1e6, 1), "reading_seconds": round(reading, 2)}
    return row | training | {"accuracy": score}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["accuracy", "speed"])
    parser.add_argument("items", nargs="+", help="tables' files, or numbers of rows")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        if given.part == "accuracy":
            rows = {path.name: accuracy(path, Path(name)) for path in map(Path, given.items)}
        else:
            rows = {f"{count:,} rows": speed(count, Path(name)) for count in map(int, given.items)}
    record(f"tables-{given.part}", rows)


if __name__ == "__main__":
    main()
