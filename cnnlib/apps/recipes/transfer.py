"""The recipe for a folder of photos, starting from ResNet-18.

Its weights stay as they are, and only a new last layer is fitted. That layer sees the last three
stages side by side: the fourth knows ImageNet's objects, and the two before it colour and texture.
"""

import math
from dataclasses import replace

import numpy as np

from cnnlib import pretrained
from cnnlib.apps.classifier import Classifier
from cnnlib.apps.cost import multiply_adds
from cnnlib.apps.recipes.least_squares import fit_head
from cnnlib.apps.recipes.options import Options
from cnnlib.apps.recipes.photo_plan import (
    choose_augmentation,
    choose_photo,
    choose_photo_for_resnet,
)
from cnnlib.apps.recipes.photos import describe_accuracy
from cnnlib.apps.sources import read_folder
from cnnlib.arrays import Array
from cnnlib.data.augment import Augmentation
from cnnlib.data.folders import Folder, require_classes
from cnnlib.data.groups import find_bursts, find_groups, thumbnails
from cnnlib.data.preprocessing import Photo
from cnnlib.layers.base import Layer
from cnnlib.layers.dense import Dense
from cnnlib.layers.normalization import Standardize
from cnnlib.layers.pooling import AvgPool2D, GlobalAvgPool2D
from cnnlib.layers.residual import Concatenate
from cnnlib.network import Network
from cnnlib.novelty import Novelty
from cnnlib.pretrained import HEAD, STAGES
from cnnlib.text import quiet, remark
from cnnlib.training.progress import counter

CHANNELS = (512, 256, 128)
"""Those of stages 4, 3 and 2, in the order in which the features hold them."""
VIEWS_IN_ALL, MOST_VIEWS = 2500, 8
SAMPLE = 500


def train_transfer(folder: Folder, options: Options) -> Classifier:
    """Run each photo, and some altered copies, through ResNet-18, and fit to what comes out.

    An epoch is one view of every photo. The first is the photo itself.
    """
    photo = choose_photo_for_resnet(folder)
    views = options.epochs or min(MOST_VIEWS, math.ceil(VIEWS_IN_ALL / len(folder)))
    borrowed = pretrained.resnet18(size=photo.size)
    engine = options.engine_for(views * len(folder) * multiply_adds(borrowed))
    layers, state = three_stages(borrowed)
    body = Network([*layers, GlobalAvgPool2D()], photo.input_shape, engine, state=state)

    step = math.ceil(len(folder) / SAMPLE)
    sample = replace(folder, paths=folder.paths[::step], labels=folder.labels[::step])
    looked_at = sample.read(choose_photo(folder, quick=True, count=SAMPLE), say=quiet)
    augment, changes = choose_augmentation(looked_at)
    options.say(
        f"Showing ResNet-18 {len(folder):,} pictures at {photo.size[1]}×{photo.size[0]}"
        + (f", and {views - 1} more of each with {changes}." if views > 1 else ".")
    )
    features, coarse, truths = describe(folder, photo, body, views, augment, options)
    present = set(truths)
    names = require_classes(folder, [name for name in folder.class_names if name in present])
    numbers = {name: number for number, name in enumerate(names)}
    labels = np.array([numbers[truth] for truth in truths])

    spread = stage_spreads(features)
    features /= spread
    # Noise moves the features far more than it moves a thumbnail, so twins are sought in both.
    bursts = find_bursts(coarse, labels)
    groups = find_groups(features[0, bursts], labels, options.seed)
    head = fit_head(features, labels, len(names), groups)
    novelty = Novelty.fit(features[0], labels, seed=options.seed, bursts=bursts)
    options.say(describe_accuracy(head.right, bursts[head.held]))

    layers += [Standardize(0, spread.tolist()), GlobalAvgPool2D(), Dense(len(names))]
    state |= {f"{len(layers) - 1}.weight": head.weight, f"{len(layers) - 1}.bias": head.bias}
    network = Network(layers, photo.input_shape, engine, options.seed, state=state)
    return Classifier(network, names, photo, novelty)


def stage_spreads(features: Array) -> Array:
    """Return what to divide each feature by, or the earlier stages would drown the last."""
    stages = np.split(features.std(axis=(0, 1)), np.cumsum(CHANNELS)[:-1])
    return np.repeat([max(stage.mean(), 1e-3) for stage in stages], CHANNELS)


def three_stages(resnet: Network) -> tuple[list[Layer], dict[str, Array]]:
    """Return layers that end in the maps of stages 4, 3 and 2, all at one size, and the weights."""
    plain, (third, fourth) = pretrained.resnet18_layers(), STAGES[2:]
    inner = Concatenate(plain[fourth:HEAD], AvgPool2D(2))
    layers = [*plain[:third], Concatenate([*plain[third:fourth], inner], AvgPool2D(4))]

    places = [str(position) for position in range(third)]
    places += [f"{third}.main.{position}" for position in range(fourth - third)]
    places += [f"{third}.main.{fourth - third}.main.{at}" for at in range(HEAD - fourth)]
    state = {}
    for name, array in resnet.state_dict().items():
        position, _, rest = name.partition(".")
        if int(position) < HEAD:
            state[f"{places[int(position)]}.{rest}"] = array
    return layers, state


def describe(
    folder: Folder, photo: Photo, body: Network, views: int, augment: Augmentation, options: Options
) -> tuple[Array, Array, list[str]]:
    """Return the features, shaped (views, photos, features), the thumbnails, and the classes."""
    rng, pieces, coarse, truths = np.random.default_rng(options.seed), [], [], list[str]()
    with counter(options.progress, views * len(folder), "picture") as advance:
        for images, names in read_folder(folder, photo, lambda why: remark(f"Left out: {why}")):
            altered = (augment(images, rng) if view else images for view in range(views))
            pieces.append(np.stack([body.predict(batch) for batch in altered]))
            coarse.append(thumbnails(images))
            truths += names
            advance(views * len(images))
    return np.concatenate(pieces, axis=1), np.vstack(coarse), truths
