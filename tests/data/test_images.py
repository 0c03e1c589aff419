import io
import struct
import zlib

import numpy as np
import pytest
from PIL import Image

import cnnlib as cl


def test_photo_is_colour_with_its_channels_first():
    photo = cl.data.photo()
    assert photo.shape == (3, 300, 300) and photo.dtype == np.float32
    assert 0 <= photo.min() < 0.1 and 0.7 < photo.max() <= 1
    red, green, blue = photo.mean(axis=(1, 2))
    assert red > green > blue, "the cat is brown"


def test_grey_agrees_with_pillow():
    pixels = np.random.default_rng(0).integers(0, 256, (5, 7, 3), dtype=np.uint8)
    grey = cl.data.grey(pixels.transpose(2, 0, 1))
    assert grey.dtype == np.float32
    np.testing.assert_allclose(grey, Image.fromarray(pixels).convert("F"), atol=1e-3)


@pytest.mark.parametrize("ink", [(1, 0, 0), (0, 1, 0), (0, 0, 1)])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_stroke_of_any_pure_colour_shows_on_white(ink, dtype):
    page = np.ones((3, 4, 5), dtype)
    page[:, :, 2] = np.array(ink)[:, None]
    grey = cl.data.grey(page)
    assert grey.dtype == dtype
    np.testing.assert_allclose(grey[:, [0, 1, 3, 4]], 1, rtol=1e-6)
    assert (grey[:, 2] < 0.6).all()


@pytest.mark.parametrize(
    ("shape", "advice"), [((5, 7, 3), "channels are last"), ((3, 7), "red"), ((1, 5, 7), "red")]
)
def test_grey_refuses_other_shapes(shape, advice):
    with pytest.raises(cl.ShapeError, match=advice):
        cl.data.grey(np.zeros(shape))


PIXELS = np.random.default_rng(0).integers(0, 256, (5, 7, 3), dtype=np.uint8)


def saved(picture, kind="PNG", **options):
    file = io.BytesIO()
    picture.save(file, kind, **options)
    file.seek(0)
    return file


def read_back(picture, kind="PNG", **options):
    """Save and read a picture, and return it with its channels last, from 0 to 255."""
    image = cl.data.read_image(saved(picture, kind, **options))
    assert image.dtype == np.float32 and len(image) == 3 and image.flags.c_contiguous
    return 255 * image.transpose(1, 2, 0)


@pytest.mark.parametrize("kind", ["PNG", "BMP", "TIFF", "PPM", "WEBP"])
def test_read_image_takes_a_path_or_a_file_and_leaves_the_file_open(tmp_path, kind):
    path = tmp_path / "ünnamed"
    Image.fromarray(PIXELS).save(path, kind, lossless=True)
    with path.open("rb") as file:
        for source in (path, str(path), file):
            np.testing.assert_allclose(255 * cl.data.read_image(source), PIXELS.transpose(2, 0, 1))
        assert not file.closed


# What a camera stores of an upright scene, for each value of the EXIF orientation tag.
STORED = {
    1: PIXELS,
    2: PIXELS[:, ::-1],
    3: PIXELS[::-1, ::-1],
    4: PIXELS[::-1],
    5: PIXELS.swapaxes(0, 1),
    6: np.rot90(PIXELS),
    7: PIXELS[::-1, ::-1].swapaxes(0, 1),
    8: np.rot90(PIXELS, -1),
}


@pytest.mark.parametrize("orientation", STORED)
@pytest.mark.parametrize("kind", ["PNG", "JPEG"])
def test_a_turned_photo_comes_out_upright(orientation, kind):
    exif = Image.Exif()
    exif[0x0112] = orientation
    stored = Image.fromarray(STORED[orientation])
    upright = read_back(stored, kind, exif=exif, quality=100, subsampling=0)
    np.testing.assert_allclose(upright, PIXELS, atol=5)


@pytest.mark.parametrize("orientation", STORED)
def test_an_iphones_heic_is_turned_upright_once(orientation):
    import pillow_heif

    exif, file = Image.Exif(), io.BytesIO()
    exif[0x0112] = orientation
    stored = pillow_heif.from_pillow(Image.fromarray(STORED[orientation]))
    stored.save(file, exif=exif.tobytes(), quality=-1, chroma=444)
    upright = 255 * cl.data.read_image(file).transpose(1, 2, 0)
    np.testing.assert_allclose(upright, PIXELS, atol=5)
    with pytest.raises(cl.DataError, match="damaged|not a picture"):
        cl.data.read_image(io.BytesIO(file.getvalue()[:-100]))


def exif_with(*entries):
    """The note that a photo is turned, and others, each as (tag, type, count, four bytes)."""
    notes = [(0x0112, 3, 1, b"\6"), *entries]
    table = b"".join(struct.pack("<HHI4s", *note) for note in notes)
    return b"Exif\0\0II*\0" + struct.pack("<IH", 8, len(notes)) + table + bytes(4)


ODD_NOTES = {
    "a resolution as text": exif_with((0x011A, 2, 3, b"72")),
    "a maker as a float": exif_with((0x010F, 11, 1, struct.pack("<f", 1.5))),
    "a unit below zero": exif_with((0x0128, 9, 1, struct.pack("<i", -1))),
    "a note past the end": exif_with((0x0131, 2, 40, struct.pack("<I", 9999))),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", ["PNG", "JPEG", "WEBP"])
@pytest.mark.parametrize("exif", ODD_NOTES.values(), ids=ODD_NOTES)
def test_a_cameras_odd_notes_do_not_stop_a_photo_from_turning(exif, kind):
    options = {"exif": exif, "quality": 100, "subsampling": 0, "lossless": True}
    upright = read_back(Image.fromarray(STORED[6]), kind, **options)
    np.testing.assert_allclose(upright, PIXELS, atol=5)


@pytest.mark.parametrize("notes", [b"no table at all", b"II*\0"])
def test_a_picture_whose_notes_are_unreadable_is_taken_as_it_lies(notes):
    picture = read_back(Image.fromarray(PIXELS), exif=b"Exif\0\0" + notes)
    np.testing.assert_allclose(picture, PIXELS, atol=1e-4)


@pytest.mark.parametrize("channels", [1, 3])
def test_transparency_is_laid_over_white(channels):
    alpha = np.linspace(0, 255, 35).astype(np.uint8).reshape(5, 7, 1)
    ink = PIXELS[..., :channels]
    expected = np.broadcast_to(ink * (alpha / 255) + (255 - alpha), PIXELS.shape)
    np.testing.assert_allclose(
        read_back(Image.fromarray(np.dstack([ink, alpha]))), expected, atol=1
    )


@pytest.mark.parametrize("kind", ["PNG", "GIF"])
def test_a_palette_gives_its_colours_and_its_clear_entry_gives_white(kind):
    picture = Image.frombytes("P", (3, 1), bytes([2, 0, 1]))
    picture.putpalette([255, 0, 0, 0, 0, 0, 10, 20, 30])
    expected = [[[10, 20, 30], [255, 0, 0], [255, 255, 255]]]
    np.testing.assert_allclose(read_back(picture, kind, transparency=1), expected, atol=1e-4)


@pytest.mark.parametrize(
    ("values", "white", "kind"),
    [
        (np.array([[True, False]]), 1, "PNG"),
        (np.array([[0, 7, 255]], np.uint8), 255, "PNG"),
        (np.array([[0, 1, 300, 40000, 65535]], np.uint16), 65535, "PNG"),
        (np.array([[0, 1, 200]], ">u2"), 65535, "TIFF"),
        (np.array([[0, 1, 40000]], np.int32), 65535, "PPM"),
        (np.array([[0, 0.3, 1]], np.float32), 1, "TIFF"),
    ],
)
def test_grey_of_any_depth_fills_all_three_channels(values, white, kind):
    expected = np.dstack([255.0 * values / white] * 3)
    np.testing.assert_allclose(read_back(Image.fromarray(values), kind), expected, rtol=1e-5)


def test_a_clear_shade_of_16_bit_grey_gives_white():
    picture = Image.fromarray(np.array([[0, 300]], np.uint16))
    assert read_back(picture, transparency=300)[0, :, 0].tolist() == [0, 255]


@pytest.mark.parametrize("kind", ["JPEG", "TIFF"])
def test_magenta_and_yellow_ink_make_red(kind):
    red = read_back(Image.new("CMYK", (8, 8), (0, 255, 255, 0)), kind)
    np.testing.assert_allclose(red[4, 4], [255, 0, 0], atol=3)


@pytest.mark.parametrize(("mode", "kind"), [("RGB", "JPEG"), ("1", "PNG"), ("I;16", "PNG")])
def test_longest_shrinks_in_proportion_and_never_enlarges(mode, kind):
    bright = np.tile(np.arange(400) >= 200, (100, 1))
    picture = Image.fromarray(bright * np.uint16(65535)).convert(mode, dither=Image.Dither.NONE)
    small = cl.data.read_image(saved(picture, kind), longest=40)
    assert small.shape == (3, 10, 40) and 0 <= small.min() < small.max() <= 1
    assert small[..., :18].max() < 0.05 and small[..., 22:].min() > 0.95
    assert cl.data.read_image(saved(picture, kind), longest=999).shape == (3, 100, 400)


def claiming(width, height):
    """A PNG whose header gives a size that its pixels fall far short of."""
    whole = saved(Image.new("L", (1, 1))).read()
    header = b"IHDR" + struct.pack(">II", width, height) + whole[24:29]
    return whole[:12] + header + struct.pack(">I", zlib.crc32(header)) + whole[33:]


@pytest.mark.filterwarnings("error")
def test_a_phones_full_resolution_is_read_with_no_warning():
    photo = saved(Image.new("L", (12_000, 9_000), 255), "JPEG")
    assert cl.data.read_image(photo, longest=400).shape == (3, 300, 400)


BAD_FILES = {
    "empty": (b"", "is not a picture"),
    "text": (b"length,width\n1,2\n", "is not a picture"),
    "cut short": (saved(Image.fromarray(PIXELS)).read()[:90], "is damaged"),
    "large": (claiming(11_000, 11_000), "has more than 120 million pixels"),
    "vast": (claiming(90_000, 90_000), "has more than 120 million pixels"),
    "heights": (saved(Image.new("F", (2, 2), 8848), "TIFF").read(), "holds values from 8848"),
}


@pytest.mark.parametrize(("content", "problem"), BAD_FILES.values(), ids=BAD_FILES)
def test_a_bad_file_is_named_with_its_problem(tmp_path, content, problem):
    (tmp_path / "mine.png").write_bytes(content)
    with pytest.raises(cl.DataError, match=f"mine.png {problem}"):
        cl.data.read_image(tmp_path / "mine.png")


def test_a_missing_file_and_bare_bytes_get_their_own_errors(tmp_path):
    with pytest.raises(FileNotFoundError, match="gone.png"):
        cl.data.read_image(tmp_path / "gone.png")
    with pytest.raises(TypeError, match="BytesIO"):
        cl.data.read_image(b"bytes")
