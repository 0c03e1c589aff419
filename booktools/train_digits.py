"""Train the shipped `digits` model: `python -m booktools.train_digits`, with the extra [fast]."""

import argparse
import math
import time

import numpy as np

import cnnlib as cl
from cnnlib.apps.classifier import SHIPPED, Classifier
from cnnlib.data import Dataset
from cnnlib.data.handwriting import Handwriting, center, fit_box
from cnnlib.data.handwriting.hands import Rewrite
from cnnlib.data.handwriting.sketches import sketch
from cnnlib.model_file import check_writable
from cnnlib.models import block

EPOCHS = 22
BATCH_SIZE = 128


def digit_network(engine: str, seed: int) -> cl.Network:
    """Make six 3×3 convolutions, in three pairs, and a dense layer."""
    layers = [
        *[*block(16, 3), *block(32, 3), cl.MaxPool2D(2)],
        *[*block(64, 3, padding=1), *block(64, 3, padding=1), cl.MaxPool2D(2)],
        *[*block(128, 3), *block(128, 3, padding=1), cl.MaxPool2D(2)],
        *[cl.Flatten(), cl.Dropout(0.2), cl.Dense(10)],
    ]
    return cl.Network(layers, (1, 28, 28), engine=engine, seed=seed)


def with_sketches(digits: Dataset, count: int, rng: np.random.Generator) -> Dataset:
    """Add digits drawn by a program, in styles that MNIST is short of."""
    labels = [i % 10 for i in range(count)]
    drawn = [center(fit_box(sketch(label, rng, 40, rng.uniform(0.08, 0.16)))) for label in labels]
    inputs = np.concatenate([digits.inputs, np.array(drawn)[:, None]])
    return Dataset(inputs, np.concatenate([digits.labels, labels]), digits.class_names)


def finish(network: cl.Network, digits: Dataset, rng: np.random.Generator) -> None:
    """Undo the doubt that label smoothing leaves, and round the weights.

    The scores are scaled by the factor that best fits freshly distorted digits, which changes no
    answer. Weights that fit in 16 bits halve the size of the drawing pad's page.
    """
    scores = network.predict(Rewrite()(digits.inputs, rng))
    loss = cl.SoftmaxCrossEntropy()
    factor = min(np.arange(1, 3, 0.1).tolist(), key=lambda f: loss(f * scores, digits.labels)[0])
    for parameter in network.layers[-1].parameters.values():
        parameter.value *= factor
    for parameter in network.parameters.values():
        if parameter.value.ndim > 1:
            parameter.value[...] = parameter.value.astype(np.float16)


def train_digits(digits: Dataset, epochs: int, seed: int, engine: str = "numba") -> Classifier:
    """Train on `digits`, distorted less in the last fifth of the epochs."""
    rng = np.random.default_rng(seed)
    # About a twentieth more, to fill whole batches: a small last one upsets BatchNorm's averages.
    total = math.ceil(1.05 * len(digits) / BATCH_SIZE) * BATCH_SIZE
    examples = with_sketches(digits, total - len(digits), rng)
    network = digit_network(engine, seed)
    steps = epochs * examples.batch_count(BATCH_SIZE)
    rate = cl.schedules.CosineDecay(0.08, steps, warmup=steps // 20)
    optimizer = cl.SGD(rate, momentum=0.9, nesterov=True, l2_decay=5e-4)
    trainer = cl.Trainer(network, cl.SoftmaxCrossEntropy(label_smoothing=0.1), optimizer)
    for count, amount in [(epochs - epochs // 5, 1), (epochs // 5, 0.6)]:
        if count:
            trainer.fit(examples, count, BATCH_SIZE, augment=Rewrite(amount))
    finish(network, digits[::6], rng)
    return Classifier(network, list("0123456789"), Handwriting())


def main() -> None:
    """Train on MNIST's 60,000 training digits, save, and only then score the test set."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", default=SHIPPED["digits"])
    parser.add_argument("--epochs", type=int, default=EPOCHS)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    check_writable(arguments.out)

    started = time.perf_counter()
    train, test = cl.data.mnist()
    model = train_digits(train, arguments.epochs, arguments.seed)
    model.save(arguments.out)
    print(f"Trained in {time.perf_counter() - started:.0f} s, and saved as {arguments.out}.")
    wrong = int((model.network.predict(test).argmax(axis=1) != test.labels).sum())
    print(f"Test accuracy {1 - wrong / len(test):.2%}: {wrong} of {len(test):,} are wrong.")


if __name__ == "__main__":
    main()
