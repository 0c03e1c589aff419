"""The recipe for a folder of photos, from scratch."""

from dataclasses import replace

import numpy as np

from cnnlib.arrays import Array
from cnnlib.classifier import Classifier
from cnnlib.data.dataset import Dataset
from cnnlib.data.folders import Folder, require_classes
from cnnlib.data.groups import choose_groups, find_groups, thumbnails
from cnnlib.network import Network
from cnnlib.novelty import Novelty
from cnnlib.recipes.options import Options
from cnnlib.recipes.photo_plan import choose_augmentation, choose_photo, plan_photos
from cnnlib.recipes.scratch import is_quick, learn, untrained

HELD_OUT, MOST_HELD_OUT = 0.2, 500
KEEP = 0.99
"""The share of held-out photos to accept. It is high, as training moves the features afterwards."""


def train_photos(folder: Folder, options: Options) -> Classifier:
    """Learn with some groups of photos held out, measure on those, and then learn from them too.

    They give an estimate of accuracy, and the threshold for "none of these". Since every photo
    counts, they join in for the second half of the epochs, when the schedule starts again.
    """
    quick = is_quick(options)
    photo = choose_photo(folder.survey(), len(folder), quick)
    photos = folder.read(photo)
    names = require_classes(folder, photos.class_names or [])
    augment, changes = choose_augmentation(photos)
    everything = balanced(photos)
    plan = plan_photos(everything, augment, options.epochs, quick)
    network = untrained(plan, everything, options)
    options.say(
        f"Training {network.parameter_count:,} weights on {len(photos):,} pictures in "
        f"{len(names)} classes, at {photo.size[1]}×{photo.size[0]}, with {changes}."
    )

    held = hold_out(photos, options.seed)
    if not held.any():
        options.say('With so few different pictures, it cannot learn to say "none of these".')
        learn(network, plan, everything, options)
        return Classifier(network, names, photo)

    known, last_epochs = photos[~held], plan.epochs // 2
    learn(network, replace(plan, epochs=plan.epochs - last_epochs), balanced(known), options)
    right = network.predict(photos[held]).argmax(axis=1) == photos.labels[held]
    options.say(f"It gets {right.mean():.0%} of {held.sum():,} held-out pictures right.")
    novelty = fit_novelty(network, known, photos[held], options.seed)
    if last_epochs:
        learn(network, replace(plan, epochs=last_epochs), everything, options)
        remembering_all = fit_novelty(network, photos, photos[held], options.seed)
        novelty = replace(remembering_all, threshold=novelty.threshold)
    return Classifier(network, names, photo, novelty)


def hold_out(photos: Dataset, seed: int) -> Array:
    """Mark whole groups of look-alikes, so that no held-out photo has a twin among the rest."""
    groups = find_groups(thumbnails(photos), photos.labels, seed)
    return choose_groups(groups, photos.labels, min(HELD_OUT, MOST_HELD_OUT / len(photos)), seed)


def balanced(photos: Dataset) -> Dataset:
    """Repeat the photos of rare classes: twice, say, if a class is a quarter of the largest."""
    counts = np.bincount(photos.labels)
    repeats = np.rint(np.sqrt(counts.max() / counts[photos.labels])).astype(int)
    return photos if repeats.max() == 1 else photos[np.repeat(np.arange(len(photos)), repeats)]


def fit_novelty(network: Network, known: Dataset, new: Dataset, seed: int) -> Novelty:
    """Remember the known photos' features, with a threshold that keeps nearly all of the new."""
    features, held_out = (network.predict(part, stop=-1) for part in (known, new))
    return Novelty.fit(features, known.labels, held_out, KEEP, seed)
