import sys

import numpy as np
import pytest
from scipy import ndimage

from cnnlib.arrays import DataError
from cnnlib.data import bilinear
from cnnlib.data.augment import Chain, Erase, Recolour, Warp, resample, transform

EVERYTHING = Warp(0.1, (0.8, 1.4), stretch=0.2, degrees=20, shear=0.2, flip=True)


def rng(seed=0):
    return np.random.default_rng(seed)


def noise(count=6, channels=3):
    return rng(9).random((count, channels, 9, 14), np.float32)


@pytest.mark.parametrize("fill", [None, 0, 0.7])
def test_transform_matches_scipy(fill):
    images = noise()
    matrices, shifts = rng().normal(size=(6, 2, 2)), rng(1).normal(0, 3, (6, 2))
    outside = {"mode": "nearest"} if fill is None else {"mode": "grid-constant", "cval": fill}
    centre = np.array([4, 6.5])
    expected = [
        [ndimage.affine_transform(p, m, centre + s - m @ centre, order=1, **outside) for p in image]
        for image, m, s in zip(images, matrices, shifts)
    ]
    np.testing.assert_allclose(transform(images, matrices, shifts, fill), expected, atol=1e-5)


@pytest.mark.parametrize("warp", [EVERYTHING, Warp(0.3, flip=True, fill=0.5), Warp(zoom=(0.1, 1))])
def test_numba_gives_the_same_bits(warp, monkeypatch):
    images = np.asfortranarray(noise())
    wanted = warp(images, rng())
    monkeypatch.setattr(bilinear, "WORTH_COMPILING", 0)
    np.testing.assert_array_equal(warp(images, rng()), wanted, strict=True)
    assert bilinear.reader_for(images, images).signatures


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int64, np.float16])
def test_whole_pixels_keep_their_type_in_any_batch(dtype):
    for count in (0, 2):
        labels = (np.arange(count * 3000) % 7).astype(dtype).reshape(count, 1, 1, 3000)
        mirrors = np.tile(np.diag([1, -1]), (count, 1, 1))
        mirrored = transform(labels, mirrors, np.zeros((count, 2)), nearest=True)
        np.testing.assert_array_equal(mirrored, labels[..., ::-1], strict=True)


def test_without_numba_large_batches_are_read_by_numpy(monkeypatch):
    monkeypatch.setitem(sys.modules, "numba", None)
    assert bilinear.quickest_reader.__wrapped__() is bilinear.read_all_at_once


@pytest.mark.parametrize("limit", [0, np.inf])
def test_places_far_outside_are_read_safely_and_nan_is_refused(limit, monkeypatch):
    monkeypatch.setattr(bilinear, "WORTH_COMPILING", limit)
    images, far = noise(), np.array([[-np.inf, -1e30, 1e30, np.inf]])
    corners = images[:, :, None, [0, 0, -1, -1], [0, 0, -1, -1]]
    np.testing.assert_array_equal(resample(images, far, far), corners)
    with pytest.raises(DataError, match="some are NaN"):
        resample(images, far, far * np.nan)


def test_shifts_and_flips_move_whole_pixels_and_reach_every_place():
    image = noise(1)
    allowed = {
        ndimage.shift(side, (0, 0, down, across), order=0).tobytes()
        for side in (image, image[..., ::-1])
        for down in range(-1, 2)
        for across in range(-2, 3)
    }
    moved = Warp(shift=0.14, flip=True, fill=0)(image.repeat(400, axis=0), rng())
    assert {each.tobytes() for each in moved} == allowed


def test_turns_are_rigid_and_within_the_limit():
    matrices, _ = Warp(degrees=15).draw(500, (9, 14), rng())
    np.testing.assert_allclose(np.linalg.svd(matrices)[1], 1)
    angles = np.degrees(np.arcsin(matrices[:, 1, 0]))
    assert -15 <= angles.min() < -14 and 14 < angles.max() <= 15


def test_zoom_alone_sets_the_area_and_nothing_flips_unasked():
    warp = Warp(zoom=(0.5, 2), stretch=0.3, degrees=30, shear=0.3)
    zooms = np.linalg.det(warp.draw(500, (9, 14), rng())[0]) ** -0.5
    assert 0.5 <= zooms.min() < 0.55 and 1.9 < zooms.max() <= 2


def test_crops_reach_the_corners_and_stay_inside():
    _, shifts = Warp(zoom=(2, 2)).draw(500, (20, 40), rng())
    assert shifts.min(axis=0).tolist() == [-5, -10] and shifts.max(axis=0).tolist() == [5, 10]


@pytest.mark.parametrize("augment", [Warp(), Recolour(), Erase(0), Chain()])
def test_no_amount_is_no_change(augment):
    np.testing.assert_allclose(augment(noise(), rng()), noise(), atol=1e-6)


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("augment", [EVERYTHING, Recolour(0.4, 0.4, 0.4, 0.1), Erase(1)])
def test_each_image_differs_and_the_seed_repeats(augment, channels):
    images = noise(1, channels).repeat(5, axis=0)
    altered = augment(images, rng())
    assert altered.shape == images.shape and altered.dtype == np.float32
    assert altered.min() >= 0 and altered.max() <= 1
    assert len({each.tobytes() for each in altered}) == 5
    np.testing.assert_array_equal(altered, augment(images, rng()))
    np.testing.assert_array_equal(images[0], noise(1, channels)[0])


def test_each_colour_setting_keeps_what_it_should():
    images = 0.3 + 0.2 * noise()
    ratio = Recolour(brightness=0.3)(images, rng()) / images
    assert np.ptp(ratio, axis=(1, 2, 3)).max() < 1e-5 < np.ptp(ratio) < 0.6
    ratio = Recolour(tint=0.3)(images, rng()) / images
    assert np.ptp(ratio, axis=(2, 3)).max() < 1e-5 < np.ptp(ratio, axis=1).min()
    for augment, axes in [(Recolour(saturation=0.5), 1), (Recolour(contrast=0.5), (1, 2, 3))]:
        altered = augment(images, rng())
        np.testing.assert_allclose(altered.mean(axis=axes), images.mean(axis=axes), atol=1e-6)
        assert not np.allclose(altered, images, atol=1e-3)


def test_erase_hides_one_rectangle_in_the_share_asked_for():
    images = noise(400)
    changed = (Erase(0.25, size=0.5)(images, rng()) != images).any(axis=1)
    assert 70 < changed.any(axis=(1, 2)).sum() < 130
    for mask in changed[changed.any(axis=(1, 2))]:
        (box,) = ndimage.find_objects(mask.astype(int))
        assert mask[box].all() and mask[box].shape[0] <= 5 and mask[box].shape[1] <= 7


def test_chain_keeps_its_order():
    assert Chain(lambda x, _: x + 1, lambda x, _: x * 3)(np.ones(1), rng()) == 6


@pytest.mark.parametrize(
    "make",
    [
        lambda: Warp(shift=4),
        lambda: Warp(zoom=1.2),
        lambda: Warp(zoom=(2, 1)),
        lambda: Warp(degrees=-1),
        lambda: Recolour(contrast=1.5),
        lambda: Erase(chance=2),
    ],
)
def test_bad_settings_are_refused(make):
    with pytest.raises(ValueError, match="must be"):
        make()


@pytest.mark.parametrize("images", [np.zeros((3, 4, 4)), np.zeros((1, 3, 4, 4), np.uint8)])
def test_what_is_no_batch_of_floats_is_refused(images):
    with pytest.raises(DataError, match="floats from 0 to 1"):
        EVERYTHING(images, rng())
