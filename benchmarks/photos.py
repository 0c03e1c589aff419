"""Train from scratch, and record the figures of docs/photos.md in benchmarks/results.

python -m benchmarks.photos fashion fashion-long
python -m benchmarks.photos shop white --samples FOLDER    with shop/ and white/
python -m benchmarks.photos everyday --samples FOLDER      with everyday/
"""

import argparse
import statistics
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import cnnlib as cl
from benchmarks.recording import clocked, record
from cnnlib.apps.cost import multiply_adds
from cnnlib.apps.recipes.fashion import plan_fashion
from cnnlib.apps.recipes.options import Options
from cnnlib.apps.recipes.photo_plan import COLOR, CROPS, PASTE, cut_out, plan_photos
from cnnlib.apps.recipes.scratch import Plan, learn, untrained
from cnnlib.data.augment import Chain
from cnnlib.data.fashion import fashion_mnist
from cnnlib.data.folders import list_folder
from cnnlib.data.preprocessing import Photo
from cnnlib.network import Network

WHITE_EPOCHS = 20
FIXES = {
    "none": Chain(),
    "crops and flips": Chain(CROPS),
    "colour": Chain(CROPS, COLOR),
    "backgrounds": Chain(cut_out, PASTE, CROPS, COLOR),
}


def described(network: Network, plan: Plan) -> dict[str, Any]:
    sizes = {"parameters": network.parameter_count, "multiply_adds": multiply_adds(network)}
    return sizes | vars(plan) | {"augment": repr(plan.augment), "finish": repr(plan.finish)}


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


def by_default(folder: Path) -> dict[str, Any]:
    """Train on a folder's train/ with no options, and score its test/."""
    with clocked() as row:
        model = cl.train(folder / "train")
    return {folder.name: row | {"accuracy": model.evaluate(folder / "test").accuracy}}


def white(samples: Path) -> dict[str, Any]:
    """Train on fruit on white, add one fix at a time, and test on white and in the shop."""
    training, photo = list_folder(samples / "white" / "train"), Photo(64)
    train = training.read(photo)

    def scores(model: cl.Classifier) -> dict[str, float]:
        """Score the best guess, on the photos of the classes that the model knows."""
        shares = {}
        for place in ("white", "shop"):
            right = [
                answer.guess == name
                for name in model.class_names
                for answer in model.predict(samples / place / "test" / name)
            ]
            shares[place] = statistics.mean(right)
        return shares

    def scratch(augment: Chain, seed: int) -> cl.Classifier:
        options = Options(WHITE_EPOCHS, seed, "numba", progress=False)
        plan = plan_photos(train, augment, options.epochs, quick=True)
        network = untrained(plan, train, options)
        learn(network, plan, train, options)
        return cl.Classifier(network, training.class_names, photo)

    def row_of(make: Callable[[int], cl.Classifier], seeds: int) -> dict[str, Any]:
        with clocked() as row:
            models = [make(seed) for seed in range(seeds)]
        runs = [scores(model) for model in models]
        means = {place: round(statistics.mean(run[place] for run in runs), 4) for place in runs[0]}
        return means | {"shop_by_seed": [round(run["shop"], 4) for run in runs]} | row

    rows = {name: row_of(partial(scratch, augment), 3) for name, augment in FIXES.items()}
    borrow = partial(cl.train, training.root, pretrained="resnet18")
    return rows | {"pretrained": row_of(lambda seed: borrow(seed=seed), 1)}


PARTS: dict[str, Callable[[Path], dict[str, Any]]] = {
    "fashion": lambda _: fashion(None),
    "fashion-long": lambda _: fashion(epochs=40),
    "shop": lambda samples: by_default(samples / "shop"),
    "white": white,
    "everyday": lambda samples: by_default(samples / "everyday"),
}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.photos", description=__doc__)
    parser.add_argument("parts", nargs="+", choices=PARTS)
    parser.add_argument("--samples", type=Path, help="the folder that holds the sets of photos")
    options = parser.parse_args()
    if options.samples is None and set(options.parts) - {"fashion", "fashion-long"}:
        parser.error("all but fashion and fashion-long need --samples")
    for part in options.parts:
        record(part, PARTS[part](options.samples))


if __name__ == "__main__":
    main()
