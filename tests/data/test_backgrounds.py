import numpy as np
import pytest
from scipy import ndimage

from cnnlib.arrays import DataError
from cnnlib.data.augment import Warp
from cnnlib.data.backgrounds import Paste, clutter, key_out, plain_background


def rng(seed=0):
    return np.random.default_rng(seed)


def red_square(count=1):
    """A red square with a white gleam, on white."""
    images = np.ones((count, 3, 16, 20), np.float32)
    images[:, 1:, 4:12, 6:14] = 0
    images[:, :, 7, 9] = 1
    return images


def test_background_is_what_scipy_joins_to_the_border():
    objects = rng().random((8, 15, 22)) < 0.4
    objects[:, 0] = objects[:, -1] = False
    images = np.where(objects[:, None], 0.9, [[[0.1]], [[0.5]], [[0.2]]])
    images += rng(1).uniform(-0.03, 0.03, images.shape)
    expected = [~ndimage.binary_fill_holes(each) for each in objects]
    np.testing.assert_array_equal(plain_background(images), expected)


def test_key_out_keeps_the_gleam_and_drops_the_rim():
    expected = np.zeros((16, 20))
    expected[5:11, 7:13] = 1
    cutout = key_out(red_square())[0]
    np.testing.assert_array_equal(cutout[3], expected)
    np.testing.assert_array_equal(cutout[:3], red_square()[0])


def test_a_busy_photo_is_left_whole():
    images = rng().random((4, 3, 16, 20), np.float32)
    np.testing.assert_array_equal(Paste()(key_out(images), rng()), images)


@pytest.mark.parametrize("channels", [1, 3])
def test_paste_blends_by_alpha(channels):
    cutouts = rng().random((5, channels + 1, 6, 7), np.float32)
    scene, before = rng(1).random((1, channels, 6, 7), np.float32), cutouts.copy()
    alpha = cutouts[:, -1:]
    expected = alpha * cutouts[:, :-1] + (1 - alpha) * scene
    np.testing.assert_allclose(Paste(scene, Warp())(cutouts, rng()), expected, atol=1e-6)
    np.testing.assert_array_equal(cutouts, before)


def test_no_old_background_bleeds_into_a_moved_object():
    images = red_square(60)
    images[:, 1:, 7, 9] = 0
    black, move = np.zeros((1, 3, 16, 20)), Warp(0.3, (0.5, 1), degrees=40)
    pasted = Paste(black, move)(key_out(images), rng())
    assert pasted[:, 1:].max() == 0 < pasted[:, 0].max(axis=(1, 2)).min()


def test_chance_is_the_share_pasted():
    images = red_square(200)
    same = (Paste(chance=0.75)(key_out(images), rng()) == images).all(axis=(1, 2, 3))
    assert 30 < same.sum() < 70


def test_clutter_is_varied_and_in_range():
    scenes = clutter((50, 3, 16, 20), rng())
    assert scenes.shape == (50, 3, 16, 20) and scenes.dtype == np.float32
    assert 0 <= scenes.min() < 0.1 and 0.9 < scenes.max() <= 1
    assert np.median(scenes.std(axis=(2, 3))) > 0.1


def test_errors_say_what_is_missing():
    with pytest.raises(DataError, match="key_out"):
        Paste()(red_square(), rng())
    with pytest.raises(DataError, match=r"shaped \(3, 16, 20\)"):
        Paste(np.zeros((2, 3, 8, 8)))(key_out(red_square()), rng())
