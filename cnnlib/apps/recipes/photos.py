"""The recipe for a folder of photos, from scratch."""

from dataclasses import replace

import numpy as np

from cnnlib.apps.classifier import Classifier
from cnnlib.apps.recipes.options import Options
from cnnlib.apps.recipes.photo_plan import COLOR, choose_augmentation, choose_photo, plan_photos
from cnnlib.apps.recipes.scratch import is_quick, learn, untrained
from cnnlib.arrays import Array
from cnnlib.data.dataset import Dataset
from cnnlib.data.folders import Folder, require_classes
from cnnlib.data.groups import choose_groups, find_groups, thumbnails
from cnnlib.network import Network
from cnnlib.novelty import Novelty

HELD_OUT, MOST_HELD_OUT = 0.2, 500
SPARE = 0.03
"""If no more than this share of the photos is held out, the network can do without them."""


def train_photos(folder: Folder, options: Options) -> Classifier:
    """Learn with some groups of photos held out, for an accuracy and for "none of these".

    Training moves the features, so the threshold must come from a network that has finished, and
    has never seen those photos. Where they are too many to spare, the network learns from them in
    the second half of the epochs, and a twin that goes on without them is measured in its place.
    """
    quick = is_quick(options)
    photo = choose_photo(folder, quick)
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

    known, new = photos[~held], photos[held]
    second_half = replace(plan, epochs=plan.epochs // 2 if held.mean() > SPARE else 0)
    learn(network, replace(plan, epochs=plan.epochs - second_half.epochs), balanced(known), options)
    if not second_half.epochs:
        return Classifier(network, names, photo, measure(network, known, new, options))

    twin = network.copy()
    learn(twin, second_half, balanced(known), options)
    threshold = measure(twin, known, new, options).threshold
    learn(network, second_half, everything, options)
    features = relit_features(network, photos, options.seed)
    novelty = Novelty.fit(features, photos.labels, features[held], seed=options.seed, whiten=True)
    return Classifier(network, names, photo, replace(novelty, threshold=threshold))


def hold_out(photos: Dataset, seed: int) -> Array:
    """Mark whole groups of look-alikes, so that no held-out photo has a twin among the rest."""
    groups = find_groups(thumbnails(photos), photos.labels, seed)
    return choose_groups(groups, photos.labels, min(HELD_OUT, MOST_HELD_OUT / len(photos)), seed)


def balanced(photos: Dataset) -> Dataset:
    """Repeat the photos of rare classes: twice, say, if a class is a quarter of the largest."""
    counts = np.bincount(photos.labels)
    repeats = np.rint(np.sqrt(counts.max() / counts[photos.labels])).astype(int)
    return photos if repeats.max() == 1 else photos[np.repeat(np.arange(len(photos)), repeats)]


def measure(network: Network, known: Dataset, new: Dataset, options: Options) -> Novelty:
    """Say how well the new photos are named, and set a threshold that keeps nearly all of them."""
    right = network.predict(new).argmax(axis=1) == new.labels
    options.say(f"It gets {right.mean():.0%} of {len(new):,} held-out pictures right.")
    features, held_out = (relit_features(network, part, options.seed) for part in (known, new))
    return Novelty.fit(features, known.labels, held_out, seed=options.seed, whiten=True)


def relit_features(network: Network, photos: Dataset, seed: int) -> Array:
    """Describe each photo in a random light, or a passing cloud would look like a stranger."""
    rng = np.random.default_rng(seed)
    batches = (COLOR(images, rng) for images, _ in photos.batches(256))
    return np.concatenate([network.predict(batch, stop=-1) for batch in batches])
