import numpy as np
import pytest
from scipy.spatial.distance import cdist

from cnnlib.data.groups import choose_groups, find_groups
from cnnlib.novelty import MOST_REMEMBERED, SHRINK, Novelty

CLASSES = np.random.default_rng(0).normal(size=(5, 64))


def runs(rng, classes=range(4), sittings=3, shots=14):
    """Features of photos taken in sittings, each of which gives near twins."""
    labels = np.repeat(list(classes), sittings * shots)
    sitting = np.arange(len(labels)) // shots
    scenes = rng.normal(0, 0.5, (sitting.max() + 1, 64))
    return (
        CLASSES[labels] + scenes[sitting] + rng.normal(0, 0.02, (len(labels), 64)),
        labels,
        sitting,
    )


def test_similarity_is_the_nearest_cosine():
    rng = np.random.default_rng(1)
    features, labels, _ = runs(rng)
    others = rng.normal(size=(7, 64)) * 9
    expected = 1 - cdist(others, features, "cosine").min(axis=1)
    np.testing.assert_allclose(
        Novelty.fit(features, labels).similarity(others), expected, atol=1e-5
    )


def test_whitened_similarity_is_minus_the_least_mahalanobis_distance():
    rng = np.random.default_rng(1)
    features, labels, _ = runs(rng)
    others = runs(rng, shots=1)[0]
    within = np.mean([np.cov(features[labels == c].T, bias=True) for c in range(4)], axis=0)
    inverse = np.linalg.inv(within + SHRINK * np.trace(within) / 64 * np.eye(64))
    expected = -cdist(others, features, "mahalanobis", VI=inverse).min(axis=1)
    far = [(rows + 1000).astype(np.float32) for rows in (features, others)]
    found = Novelty.fit(far[0], labels, far[1], whiten=True).similarity(far[1])
    np.testing.assert_allclose(found, expected, rtol=1e-3)


def test_whitening_copes_with_classes_that_do_not_vary():
    novelty = Novelty.fit(CLASSES, np.arange(5), CLASSES + 0.01, whiten=True)
    assert not novelty.refuses(CLASSES + 0.001).any() and novelty.refuses(CLASSES + 1).all()


def test_a_whitening_of_the_wrong_size_is_refused():
    with pytest.raises(ValueError, match="each feature"):
        Novelty(np.eye(3), -1.0, np.eye(4))


def test_whitening_does_not_set_a_threshold_on_its_own_features():
    with pytest.raises(ValueError, match="held_out"):
        Novelty.fit(CLASSES, np.arange(5), whiten=True)


@pytest.mark.parametrize("seed", range(5))
def test_twins_do_not_set_the_threshold(seed):
    rng = np.random.default_rng(seed)
    novelty = Novelty.fit(*runs(rng)[:2], seed=seed)
    assert novelty.refuses(runs(rng, sittings=50, shots=1)[0]).mean() < 0.3
    assert novelty.refuses(runs(rng, classes=[4], sittings=50, shots=1)[0]).all()


@pytest.mark.parametrize("whiten", [False, True])
def test_held_out_features_set_the_threshold(whiten):
    rng = np.random.default_rng(2)
    held = runs(rng, sittings=50, shots=1)[0]
    novelty = Novelty.fit(*runs(rng)[:2], held, keep=0.8, whiten=whiten)
    assert novelty.refuses(held).mean() == pytest.approx(0.2, abs=0.01)


def test_a_rare_class_is_remembered_among_thousands():
    rng = np.random.default_rng(3)
    labels = np.repeat([0, 1], [5000, 5])
    features = CLASSES[labels] + rng.normal(0, 0.3, (len(labels), 64))
    novelty = Novelty.fit(features, labels)
    assert len(novelty.remembered) == MOST_REMEMBERED
    assert novelty.similarity(features[-5:]) == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize("seed", range(5))
def test_a_sitting_is_held_out_whole_or_not_at_all(seed):
    features, labels, sitting = runs(np.random.default_rng(seed))
    held = choose_groups(find_groups(features, labels, seed), labels, 0.3, seed)
    assert all(len(set(held[sitting == each])) == 1 for each in set(sitting))
    assert all(0 < held[labels == label].mean() <= 0.5 for label in range(4))


def test_labels_kept_as_bytes_give_the_same_groups():
    features, labels = np.random.default_rng(4).normal(size=(60, 8)), np.arange(60) % 20
    assert np.array_equal(
        find_groups(features, labels.astype(np.uint8)), find_groups(features, labels)
    )
