"""A convolutional network for a table whose rows are pictures, with a column for each pixel."""

import math
import re

from cnnlib.apps.cost import multiply_adds
from cnnlib.apps.recipes.options import Options
from cnnlib.data.augment import Warp
from cnnlib.data.dataset import Dataset
from cnnlib.data.tables import Table, TableEncoding
from cnnlib.data.tables.columns import NumberColumn
from cnnlib.layers.dense import Dense, Flatten
from cnnlib.layers.pooling import MaxPool2D
from cnnlib.losses import SoftmaxCrossEntropy
from cnnlib.models import block
from cnnlib.network import Network
from cnnlib.optimizers import Adam
from cnnlib.schedules import CosineDecay
from cnnlib.training.trainer import Trainer


def pixel_encoding(rows: Table) -> TableEncoding | None:
    """Make each row a square grey picture, with values from 0 to 1, if the columns are pixels.

    They are if their names differ only in numbers, and either say so or are 784, as MNIST's are.
    """
    side, stems = math.isqrt(len(rows.columns)), {re.sub(r"\d+", "", name) for name in rows.columns}
    if side < 8 or side**2 != len(rows.columns) or len(stems) > 1:
        return None
    columns = rows.columns.values()
    if any(values.dtype == object or not values.min() >= 0 for values in columns):
        return None
    white = float(max(values.max() for values in columns))
    if not (0 < white <= 255 and (side == 28 or re.search("(?i)pix|px", stems.pop()))):
        return None
    pixels = [NumberColumn(name, 0.0, white, 0.0, 0.0, white) for name in rows.columns]
    return TableEncoding(pixels, rows.label, rows.layout, (1, side, side))


def fit_pixels(training: Dataset, validation: Dataset, classes: int, options: Options) -> Trainer:
    """Train convolutions, each halving the maps, on pictures that are moved a little each time."""
    side = training.input_shape[-1]
    layers = []
    for stage in range(int(math.log2(side / 3))):
        layers += [*block(min(16 << stage, 64), 3, padding=1), MaxPool2D(2)]
    network = Network([*layers, Flatten(), Dense(classes)], training.input_shape, seed=options.seed)
    batches = training.batch_count(32)
    epochs = options.epochs or max(4, math.ceil(300 / batches))
    network = network.copy(options.engine_for(3 * multiply_adds(network) * len(training) * epochs))

    steps = epochs * batches
    optimizer = Adam(CosineDecay(0.004, steps, warmup=steps // 10))
    trainer = Trainer(network, SoftmaxCrossEntropy(), optimizer)
    augment = Warp(shift=0.04, degrees=5)
    trainer.fit(
        training, epochs, 32, validation=validation, augment=augment, progress=options.progress
    )
    return trainer
