"""The figures in docs/tables.md.

python -m benchmarks.tables accuracy TABLE...   beside scikit-learn, which must be installed
python -m benchmarks.tables speed ROWS...
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from importlib import import_module
from pathlib import Path

import numpy as np

import cnnlib as cl
from cnnlib.data.tables import Table, TableEncoding, read_table
from cnnlib.timing import machine

SEEDS = range(5)


def write(table: Table, path: Path) -> Path:
    """Save a table, none of whose texts holds a comma."""
    columns = [*table.columns.values(), np.array(table.class_names)[table.labels]]
    with path.open("w", encoding="utf-8") as file:
        print(*table.columns, table.label, sep=",", file=file)
        for row in zip(*columns):
            print(*row, sep=",", file=file)
    return path


def accuracy(path: Path, folder: Path) -> str:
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
    means = " | ".join(f"{score:.1%}" for score in np.mean(scores, axis=0))
    return f"| {path.name} | {len(table):,} | {means} |"


def made_up(rows: int) -> Table:
    """Ten columns of numbers and one of words, whose class follows from three of them."""
    rng = np.random.default_rng(0)
    columns = {f"x{i}": rng.normal(size=rows).round(4) for i in range(10)}
    colour = rng.choice(np.array(["red", "green", "blue"], object), rows)
    labels = (columns["x0"] * columns["x1"] > 0) ^ (colour == "red")
    return Table(
        columns | {"colour": colour}, labels.astype(int), ["no", "yes"], "y", [], np.arange(rows)
    )


def speed(rows: int, folder: Path) -> str:
    """Time reading, and training from the file, in processor seconds."""

    def seconds(work: Callable[[], object]) -> str:
        start = time.process_time()
        work()
        return f"{time.process_time() - start:.2f} s"

    path = write(made_up(rows), folder / "made-up.csv")
    models: list[cl.Classifier] = []
    reading = seconds(lambda: read_table(path))
    training = seconds(lambda: models.append(cl.train(path, engine="numpy", progress=False)))
    # These are drawn from another stretch of the generator, so none is a training row.
    score = models[0].evaluate(write(made_up(rows + 5000)[-5000:], folder / "test.csv")).accuracy
    size = path.stat().st_size / 1e6
    return f"| {rows:,} | {size:.1f} MB | {reading} | {training} | {score:.1%} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["accuracy", "speed"])
    parser.add_argument("items", nargs="+", help="tables' files, or numbers of rows")
    given = parser.parse_args()
    print(machine())
    with tempfile.TemporaryDirectory() as name:
        for item in given.items:
            if given.part == "accuracy":
                print(accuracy(Path(item), Path(name)), flush=True)
            else:
                print(speed(int(item), Path(name)), flush=True)


if __name__ == "__main__":
    main()
