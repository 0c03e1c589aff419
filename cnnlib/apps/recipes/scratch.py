"""Training a small residual network from random weights: what photos and Fashion-MNIST share."""

import math
from dataclasses import dataclass

import numpy as np

from cnnlib.apps.cost import multiply_adds
from cnnlib.apps.recipes.options import Options
from cnnlib.arrays import Array
from cnnlib.data.augment import Augmentation
from cnnlib.data.dataset import Dataset
from cnnlib.engines import get_engine
from cnnlib.losses import SoftmaxCrossEntropy
from cnnlib.models import small_resnet
from cnnlib.network import Network
from cnnlib.optimizers import SGD
from cnnlib.schedules import LinearDecay
from cnnlib.training.history import History
from cnnlib.training.trainer import Trainer

SETTLING_BATCHES = 50
"""How many batches BatchNorm's running averages need, to forget where they started."""


@dataclass(frozen=True)
class Plan:
    """A `small_resnet`'s stages, and how to train it."""

    widths: tuple[int, ...]
    blocks: tuple[int, ...]
    epochs: int
    batch_size: int
    augment: Augmentation
    margin: int = 0
    learning_rate: float = 0.06
    l2_decay: float = 5e-4
    finish: Augmentation | None = None
    """A milder augmentation for the last eighth of the steps, whose pictures are like real ones."""


def is_quick(options: Options) -> bool:
    """Say whether a long run would be compiled. If not, a plan must ask for much less."""
    return get_engine(options.engine_for(math.inf)).is_fast


def untrained(plan: Plan, dataset: Dataset, options: Options) -> Network:
    """Make the plan's network, which standardizes each channel as it is in `dataset`."""
    sample = dataset.take(slice(None, None, len(dataset) // 1000 + 1))
    network = small_resnet(
        dataset.input_shape,
        len(dataset.class_names or ()),
        plan.widths,
        plan.blocks,
        margin=plan.margin,
        mean=sample.mean(axis=(0, 2, 3), dtype=float),
        spread=np.maximum(sample.std(axis=(0, 2, 3), dtype=float), 0.05),
        seed=options.seed,
    )
    return network.copy(options.engine_for(3 * multiply_adds(network) * len(dataset) * plan.epochs))


def learn(
    network: Network,
    plan: Plan,
    dataset: Dataset,
    options: Options,
    validation: Dataset | None = None,
) -> History:
    """Train by Nesterov's method, at a rate that climbs for a seventh of the way and falls to 0."""
    steps = plan.epochs * dataset.batch_count(plan.batch_size)
    rate = LinearDecay(plan.learning_rate, steps, warmup=steps // 7)
    optimizer = SGD(rate, momentum=0.9, nesterov=True, l2_decay=plan.l2_decay)

    def augment(images: Array, rng: np.random.Generator) -> Array:
        finishing = plan.finish if optimizer.steps >= steps * 7 / 8 else None
        return (finishing or plan.augment)(images, rng)

    history = Trainer(network, SoftmaxCrossEntropy(label_smoothing=0.1), optimizer).fit(
        dataset,
        plan.epochs,
        plan.batch_size,
        augment=augment,
        validation=validation,
        progress=options.progress,
    )
    rng = np.random.default_rng(options.seed)
    for _ in range(steps, SETTLING_BATCHES):
        inputs, _ = next(dataset.batches(plan.batch_size, rng))
        network.forward(plan.augment(inputs, rng))
    return history
