"""A dense network for a table of any size."""

import math
import os
from pathlib import Path

import numpy as np

from cnnlib.apps.classifier import Classifier
from cnnlib.apps.recipes.options import Options
from cnnlib.data.dataset import Dataset
from cnnlib.data.tables import TableEncoding, read_table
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


def train_table(
    path: str | os.PathLike[str],
    label: str | int | None,
    options: Options,
    code_page: str | None = None,
) -> Classifier:
    """Train on a table's file. The label is its last column, unless named or numbered."""
    table = read_table(Path(path), label, say=options.say)
    rows, held_out = table.split(min(0.2, 20_000 / len(table)), options.seed)
    encoding = TableEncoding.fit(rows, options.say)
    training, validation = encoding.dataset(rows), encoding.dataset(held_out)
    options.say(
        f"Learning {table.label!r}, with {len(table.class_names):,} classes, from "
        f"{len(encoding.columns):,} columns of {len(rows):,} rows."
    )

    # Noisy labels want strong decay, and an intricate rule wants little, so both are tried.
    strong = min(0.01, 10 / len(training))
    decays = [strong, strong / 30] if len(training) < LARGE else [strong / 10]
    runs = [_fit(training, validation, len(table.class_names), decay, options) for decay in decays]
    scores = [trainer.evaluate(validation) for trainer in runs]
    best = int(np.argmin([score.loss for score in scores]))

    guessing = np.mean(validation.labels == np.bincount(training.labels).argmax())
    options.say(
        f"Validation accuracy {scores[best].accuracy:.1%} and loss {scores[best].loss:.3f}, on "
        f"{len(validation):,} held-out rows. Always giving the commonest class scores "
        f"{guessing:.1%}."
    )
    return Classifier(runs[best].network, table.class_names, encoding)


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
