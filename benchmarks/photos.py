"""Train from scratch, and record the figures of docs/photos.md in benchmarks/results.

python -m benchmarks.photos fashion fashion-long
python -m benchmarks.photos shop white --samples FOLDER     which holds shop/ and white/
"""

import argparse
import json
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from benchmarks.__main__ import setting
from benchmarks.report import RESULTS
from cnnlib.cost import multiply_adds
from cnnlib.data.fashion import fashion_mnist
from cnnlib.network import Network
from cnnlib.recipes.fashion import plan_fashion
from cnnlib.recipes.options import Options
from cnnlib.recipes.scratch import Plan, learn, untrained


@contextmanager
def clocked() -> Iterator[dict[str, Any]]:
    """Yield a row, and put in it the block's seconds: on all cores together, and by the clock."""
    row, cpu, wall = dict[str, Any](), time.process_time(), time.perf_counter()
    yield row
    row["cpu_seconds"] = round(time.process_time() - cpu, 1)
    row["wall_seconds"] = round(time.perf_counter() - wall, 1)


def described(network: Network, plan: Plan) -> dict[str, Any]:
    sizes = {"parameters": network.parameter_count, "multiply_adds": multiply_adds(network)}
    return sizes | vars(plan) | {"augment": repr(plan.augment)}


def fashion(epochs: int | None) -> dict[str, Any]:
    """Take `train_fashion`'s steps, and watch the test set, which decides nothing, for a curve."""
    options = Options(epochs)
    with clocked() as row:
        (train, test), plan = fashion_mnist(), plan_fashion(options)
        network = untrained(plan, train, options)
        history = learn(network, plan, train, options, validation=test)
    curves = {
        "loss": history.loss,
        "accuracy": history.accuracy,
        "test_loss": history.validation_loss,
        "test_accuracy": history.validation_accuracy,
    }
    row |= {"accuracy": history.validation_accuracy[-1], **described(network, plan)}
    row["curves"] = {name: [round(value, 4) for value in curve] for name, curve in curves.items()}
    return {"Fashion-MNIST": row}


PARTS: dict[str, Callable[[Path], dict[str, Any]]] = {
    "fashion": lambda _: fashion(None),
    "fashion-long": lambda _: fashion(epochs=24),
}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.photos", description=__doc__)
    parser.add_argument("parts", nargs="+", choices=PARTS)
    parser.add_argument("--samples", type=Path, help="the folder that holds shop/ and white/")
    options = parser.parse_args()
    if options.samples is None and {"shop", "white"} & set(options.parts):
        parser.error("shop and white need --samples")
    for part in options.parts:
        result = setting() | {"rows": PARTS[part](options.samples)}
        text = json.dumps(result, indent=1, ensure_ascii=False)
        (RESULTS / f"{part}.json").write_text(text + "\n", "utf-8")
        print(text)


if __name__ == "__main__":
    main()
