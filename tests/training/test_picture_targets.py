"""Where the targets are pictures, they move with their inputs."""

import numpy as np
import pytest

import cnnlib as cl
from cnnlib.data import Dataset
from cnnlib.data.augment import Chain, Erase, Recolour, Warp
from cnnlib.data.pairs import Augmenter

IMAGES = np.random.default_rng(0).random((12, 1, 8, 12), np.float32)
WARP = Warp(0.2, (0.8, 1.3), degrees=20, flip=True, fill=0.5)


def augmented(augment, targets):
    augmenter = Augmenter(augment, Dataset(IMAGES, targets), IMAGES.shape[1:])
    return augmenter(IMAGES, targets, np.random.default_rng(1))


@pytest.mark.parametrize("augment", [WARP, Chain(Chain(WARP), Warp(0.1))])
def test_a_network_that_copies_its_input_stays_right(augment):
    network = cl.Network([cl.Identity()], IMAGES.shape[1:])
    trainer = cl.Trainer(network, cl.SquaredError(), cl.SGD())
    assert trainer.fit(Dataset(IMAGES, IMAGES), 2, 5, augment=augment).loss == [0, 0]


def test_light_and_noise_change_only_the_inputs():
    def noise(batch, rng):
        return batch + rng.normal(0, 0.1, batch.shape)

    inputs, targets = augmented(Chain(Recolour(0.3, 0.3), Erase(), noise), IMAGES)
    assert np.array_equal(targets, IMAGES) and not np.allclose(inputs, IMAGES)


def test_class_numbers_are_not_blended():
    masks = 7 * (IMAGES[:, 0] > 0.5)
    _, moved = augmented(WARP, masks)
    assert moved.shape == masks.shape and set(moved.ravel()) == {0, 7} and (moved != masks).any()


def test_larger_targets_move_as_far():
    def doubled(images):
        return images.repeat(2, axis=2).repeat(2, axis=3)

    inputs, targets = augmented(Warp(0.3, flip=True), doubled(IMAGES))
    np.testing.assert_array_equal(targets, doubled(inputs))


def test_what_cannot_be_followed_is_refused():
    with pytest.raises(cl.DataError, match="moves the pixels"):
        augmented(lambda batch, rng: batch[..., ::-1], IMAGES)
    with pytest.raises(cl.ShapeError, match="cannot tell how targets"):
        augmented(WARP, IMAGES[..., 1:-1, 1:-1])
