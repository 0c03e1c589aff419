"""No held-out picture has a twin in training, and distinct pictures are still held out."""

import numpy as np
import pytest

import cnnlib as cl
from cnnlib.data.groups import choose_groups, deal_folds, find_bursts, find_groups, thumbnails


def in_bursts(lengths, side, noise, shake):
    """Return pictures, their classes, which mean nothing, and the number of each one's burst."""
    rng, cat = np.random.default_rng(0), cl.data.photo()
    bursts = rng.permutation(np.repeat(np.arange(len(lengths)), lengths))
    corners = rng.integers(0, min(cat.shape[1:]) - side - shake, (len(lengths), 2))
    scenes = [
        np.roll(cat, -corner, (1, 2))[rng.permutation(3)] / 2 + rng.random((3, 1, 1)) / 2
        for corner in corners
    ]
    moves = rng.integers(0, shake + 1, (len(bursts), 2))
    images = np.array(
        [scenes[b][:, y : y + side, x : x + side] for b, (y, x) in zip(bursts, moves)]
    )
    return images + rng.normal(0, noise, images.shape), bursts % 2, bursts


@pytest.mark.parametrize(("side", "noise", "shake"), [(16, 0, 0), (32, 0.2, 0), (64, 0.03, 6)])
@pytest.mark.parametrize(
    "lengths", [[2] * 60, [5] * 20, [40] * 6, [70] * 4, [150, 1, 3, 60, 9, 1, 1, 25]]
)
def test_a_burst_is_held_out_whole_or_not_at_all(lengths, side, noise, shake):
    images, labels, bursts = in_bursts(lengths, side, noise, shake)
    groups = find_groups(thumbnails(images), labels)
    for held in [choose_groups(groups, labels, 0.2), *deal_folds(groups, labels, 3)]:
        assert held.any() and set(bursts[held]).isdisjoint(bursts[~held])
        assert set(labels[~held]) == {0, 1}


def test_a_class_of_one_burst_is_never_held_out():
    images, labels, _ = in_bursts([50, 50], 32, 0.05, 2)
    groups = find_groups(thumbnails(images), labels)
    assert not choose_groups(groups, labels, 0.2).any() and not deal_folds(groups, labels, 3)


@pytest.mark.parametrize("count", [200, 3000])
def test_look_alikes_are_not_taken_for_a_burst(count):
    digits = cl.data.mnist()[0][:count]
    coarse, labels = thumbnails(digits.take(slice(None))), digits.labels
    assert len(set(find_bursts(coarse, labels))) > 0.8 * count
    held = choose_groups(find_groups(coarse, labels), labels, 0.2)
    assert 0.15 < held.mean() < 0.35 and len(set(labels[held])) == 10


def test_labels_kept_as_bytes_give_the_same_groups():
    features, labels = np.random.default_rng(4).normal(size=(60, 8)), np.arange(60) % 20
    assert np.array_equal(
        find_groups(features, labels.astype(np.uint8)), find_groups(features, labels)
    )
