import numpy as np
import pytest
from PIL import Image, ImageOps

import cnnlib as cl
from cnnlib.data import Photo, read_image

NOISE = np.random.default_rng(0).integers(0, 256, (37, 58, 3), dtype=np.uint8)


@pytest.mark.parametrize("size", [(16, 16), (10, 24), (30, 12), (37, 58), (80, 80)])
def test_a_photo_is_scaled_and_cropped_as_pillow_would(tmp_path, size):
    Image.fromarray(NOISE).save(path := tmp_path / "noise.png")
    expected = ImageOps.fit(Image.fromarray(NOISE), size[::-1], Image.Resampling.BILINEAR)
    expected = np.asarray(expected).transpose(2, 0, 1) / 255
    np.testing.assert_allclose(Photo(size).read(path), expected, atol=1.01 / 255)
    assert np.array_equal(Photo(size).prepare(read_image(path)), Photo(size).read(path))


@pytest.mark.parametrize("size", [(32, 32), (12, 40), (40, 12)])
def test_a_large_jpeg_that_is_decoded_small_loses_no_detail(tmp_path, size):
    Image.fromarray(NOISE[:32, :32]).resize((256, 256)).save(path := tmp_path / "large.jpg")
    in_full = Photo(size).prepare(read_image(path))
    assert np.abs(Photo(size).read(path) - in_full).mean() < 0.02


def test_sixteen_bits_and_a_turned_camera_give_the_same_input(tmp_path):
    plain, photo = Image.fromarray(NOISE[..., 0]), Photo((9, 14), grey=True)
    plain.save(tmp_path / "plain.png")
    Image.fromarray(NOISE[..., 0].astype(np.uint16) * 257).save(tmp_path / "deep.png")
    exif = Image.Exif()
    exif[0x0112] = 6
    plain.rotate(90, expand=True).save(tmp_path / "turned.png", exif=exif)
    expected = photo.read(tmp_path / "plain.png")
    assert expected.shape == photo.input_shape == (1, 9, 14)
    for name in ["deep.png", "turned.png"]:
        assert np.array_equal(photo.read(tmp_path / name), expected)


def test_an_image_in_the_wrong_form_is_refused():
    with pytest.raises(cl.ShapeError, match="3, height, width"):
        Photo(8).prepare(NOISE / 255)
    with pytest.raises(cl.DataError, match="255"):
        Photo(8).prepare(NOISE.transpose(2, 0, 1))


@pytest.mark.parametrize("settings", [{}, {"size": 0}, {"size": [1, 2, 3]}, {"size": 8, "x": 1}])
def test_senseless_settings_are_refused(settings):
    with pytest.raises(cl.DataError, match="not the settings of Photo"):
        Photo.from_settings(settings)


@pytest.mark.parametrize("size", [(16, 16), (30, 12)])
def test_a_whole_photo_is_stretched_and_loses_neither_end(size):
    photo = Photo.from_settings(Photo(size, whole=True).settings())
    expected = Image.fromarray(NOISE).resize(size[::-1], Image.Resampling.BILINEAR)
    made = photo.prepare(NOISE.transpose(2, 0, 1) / 255)
    np.testing.assert_allclose(255 * made.transpose(1, 2, 0), expected, atol=1e-3)
    assert photo.crop(37, 58) == (0, 0, 58, 37) and repr(photo) == f"Photo({size}, whole=True)"


def test_settings_without_the_optional_ones_crop():
    settings = {"size": [8, 8], "grey": False}
    assert Photo.from_settings(settings).crop(10, 30) == (10, 0, 20, 10)
    assert Photo(8).settings() == settings
