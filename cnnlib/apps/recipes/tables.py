"""A dense network for a table of any size."""

import math
import os

import numpy as np

from cnnlib.apps.classifier import Classifier
from cnnlib.apps.recipes.options import Options
from cnnlib.apps.recipes.pixels import fit_pixels, pixel_encoding
from cnnlib.arrays import Array
from cnnlib.data.dataset import Dataset
from cnnlib.data.tables import TableEncoding, read_table
from cnnlib.data.tables.cells import quoted
from cnnlib.layers.activations import ReLU
from cnnlib.layers.dense import Dense
from cnnlib.layers.dropout import Dropout
from cnnlib.losses import SoftmaxCrossEntropy
from cnnlib.network import Network
from cnnlib.optimizers import Adam
from cnnlib.schedules import CosineDecay
from cnnlib.training.callbacks import StopEarly
from cnnlib.training.trainer import Trainer

LARGE = 10_000
"""From this many training rows there is one run, with a wider network and larger batches."""

STEADY = 200
"""With fewer validation rows than this, the epoch of lowest loss is too much a matter of luck."""

RARE = 5
"""A class is rare if the commonest has over this many times its rows."""


def train_table(
    path: str | os.PathLike[str],
    label: str | int | None,
    options: Options,
    code_page: str | None = None,
) -> Classifier:
    """Train on a table's file. The label and the code page are as `read_table` takes them."""
    table = read_table(os.fspath(path), label, say=options.say, encoding=code_page)
    names = table.class_names
    rows, held_out = table.split(min(0.2, 20_000 / len(table)), options.seed)
    encoding = pixel_encoding(rows) or TableEncoding.fit(rows, options.say)
    training, validation = encoding.dataset(rows), encoding.dataset(held_out)
    pictures = ", as pictures of {1}×{2} pixels".format(*encoding.shape) if encoding.shape else ""
    options.say(
        f"Learning {table.label!r}, with {len(names):,} classes, from "
        f"{len(encoding.columns):,} columns of {len(rows):,} rows{pictures}."
    )

    if pictures:
        trainer = fit_pixels(training, validation, len(names), options)
    else:
        # Noisy labels want strong decay, and an intricate rule wants little, so both are tried.
        strong = min(0.01, 10 / len(training))
        decays = [strong, strong / 30] if len(training) < LARGE else [strong / 10]
        runs = [_fit(training, validation, len(names), decay, options) for decay in decays]
        trainer = min(runs, key=lambda run: run.evaluate(validation).loss)
    counts = np.bincount(training.labels)
    rare = _favor_rare_classes(trainer.network, counts)

    score = trainer.evaluate(validation)
    options.say(
        f"Validation accuracy {score.accuracy:.1%} and loss {score.loss:.3f}, on "
        f"{len(validation):,} held-out rows. Always giving the commonest class scores "
        f"{np.mean(validation.labels == counts.argmax()):.1%}."
    )
    for number in rare[:5]:
        guesses = trainer.network.predict(validation).argmax(axis=1)[validation.labels == number]
        options.say(
            f"{quoted([names[number]])} is rare, so its probability is raised. It is found in "
            f"{np.sum(guesses == number):,} of its {len(guesses):,} held-out rows."
        )
    return Classifier(trainer.network, names, encoding)


def _favor_rare_classes(network: Network, counts: Array) -> list[int]:
    """Raise the rare classes' scores, and list them. Otherwise the best bet is never to give them.

    This is logit adjustment: by Bayes' rule, a class k times as common scores ln k more. The rare
    classes together become three quarters as common as the commonest. Two rows may be a typo.
    """
    rare = (counts > 2) & (counts * RARE < counts.max())
    factors = np.where(rare, 0.75 * counts.max() / max(rare.sum(), 1) / counts, 1).clip(min=1)
    weights = network.state_dict()
    weights[f"{len(network.layers) - 1}.bias"] += np.log(factors)
    network.load_state_dict(weights)
    return np.flatnonzero(factors > 1).tolist()


def _fit(
    training: Dataset, validation: Dataset, classes: int, decay: float, options: Options
) -> Trainer:
    width, batch_size = (64, 64) if len(training) < LARGE else (128, 256)
    batches = training.batch_count(batch_size)
    epochs = options.epochs or max(math.ceil(1000 / batches), min(40, math.ceil(15_000 / batches)))
    steps = epochs * batches

    layers = [Dense(width), ReLU(), Dropout(0.1), Dense(width), ReLU(), Dropout(0.1)]
    work = 3 * epochs * len(training) * width * (training.input_shape[0] + width + classes)
    engine = options.engine_for(work)
    network = Network([*layers, Dense(classes)], training.input_shape, engine, options.seed)
    optimizer = Adam(CosineDecay(0.005, steps, warmup=steps // 20), l2_decay=decay)
    trainer = Trainer(network, SoftmaxCrossEntropy(), optimizer)
    patience = options.epochs or max(5, epochs // 2)
    trainer.fit(
        training,
        epochs,
        batch_size,
        validation=validation,
        callbacks=[StopEarly(patience)] if len(validation) >= STEADY else [],
        progress=options.progress,
    )
    return trainer
