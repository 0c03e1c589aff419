"""The recipe for a folder of photos, from scratch."""

from dataclasses import replace

import numpy as np

from cnnlib.apps.classifier import Classifier
from cnnlib.apps.recipes.options import Options
from cnnlib.apps.recipes.photo_plan import choose_augmentation, choose_photo, plan_photos
from cnnlib.apps.recipes.scratch import is_quick, learn, untrained
from cnnlib.arrays import Array
from cnnlib.data.dataset import Dataset
from cnnlib.data.folders import Folder, require_classes
from cnnlib.data.groups import choose_groups, find_bursts, find_groups, thumbnails

HELD_OUT, MOST_HELD_OUT = 0.2, 500
SPARE = 0.03
"""If no more than this share of the photos is held out, the network can do without them."""


def train_photos(folder: Folder, options: Options) -> Classifier:
    """Learn with some groups of photos held out, to measure the accuracy.

    Where they are too many to spare, it is measured halfway, and then it learns from them too.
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

    options.say(
        "It will always name one of these classes. With --pretrained resnet18, a model can also "
        'answer "none of these".'
    )

    coarse = np.vstack([thumbnails(images) for images, _ in photos.batches(256)])
    groups = find_groups(coarse, photos.labels, options.seed)
    share = min(HELD_OUT, MOST_HELD_OUT / len(photos))
    held = choose_groups(groups, photos.labels, share, options.seed)
    later = plan.epochs // 2 if held.mean() > SPARE else 0
    learn(network, replace(plan, epochs=plan.epochs - later), balanced(photos[~held]), options)
    right = network.predict(photos[held]).argmax(1) == photos.labels[held] if held.any() else []
    if later:
        learn(network, replace(plan, epochs=later), everything, options)
    options.say(describe_accuracy(np.array(right), find_bursts(coarse, photos.labels)[held]))
    return Classifier(network, names, photo)


def describe_accuracy(right: Array, bursts: Array) -> str:
    """Say how many of the held-out pictures were `right`, and whether they were much alike."""
    if not len(right):
        return "The pictures of each class are too few or too alike to measure its accuracy on."
    text = f"It gets {right.mean():.0%} of {len(right):,} held-out pictures right"
    count = len(np.unique(bursts))
    if count > len(right) / 2:
        return f"{text}."
    if count < 10 and right.mean() > 2 / 3:
        return (
            f"The held-out pictures are near twins of only {count}, too few to tell skill from "
            "luck. Add pictures that differ, to measure its accuracy."
        )
    return f"{text}: a rough figure, as they are near twins of only {count:,}."


def balanced(photos: Dataset) -> Dataset:
    """Repeat the photos of rare classes: twice, say, if a class is a quarter of the largest."""
    counts = np.bincount(photos.labels)
    repeats = np.rint(np.sqrt(counts.max() / counts[photos.labels])).astype(int)
    return photos if repeats.max() == 1 else photos[np.repeat(np.arange(len(photos)), repeats)]
