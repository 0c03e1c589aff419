import io

import numpy as np
import pytest
from PIL import Image

import cnnlib as cl
from cnnlib.apps.classifier import SHIPPED
from cnnlib.arrays import DataError
from cnnlib.data.handwriting import BlankError, Handwriting, center, fit_box, thicken
from cnnlib.data.handwriting.sketches import sketch
from cnnlib.data.morphology import blur
from cnnlib.data.synthetic import TROUBLES, enlarge, retrace, stage
from tests.handwritten import FAULTS

prepare = Handwriting().prepare


@pytest.fixture(scope="module")
def digits():
    return cl.data.mnist()[0][-100:].inputs[:, 0]


@pytest.fixture(scope="module")
def model():
    return cl.load("digits")


def likeness(found, digit):
    """The cosine between what was found and the clean digit, allowing a pixel's shift."""
    found, wanted = blur(found[0]), blur(center(fit_box(thicken(enlarge(digit, 100)))))
    shifts = [(down, across) for down in (-1, 0, 1) for across in (-1, 0, 1)]
    best = max((np.roll(found, shift, (0, 1)) * wanted).sum() for shift in shifts)
    return best / np.linalg.norm(found) / np.linalg.norm(wanted)


def as_file(pixels, kind="PNG"):
    file = io.BytesIO()
    Image.fromarray((255 * pixels).astype(np.uint8)).save(file, kind)
    file.seek(0)
    return file


@pytest.mark.parametrize("trouble", TROUBLES)
def test_the_digit_is_found_despite(trouble, digits):
    rng = np.random.default_rng(0)
    for digit in [digits[0], retrace(digits[1]), sketch(7, rng, 120, pen=0.05)]:
        photo = stage(digit, [trouble], rng, 400 if trouble in ("tiny", "desk") else 200)
        assert likeness(prepare(photo), digit) > 0.88


def test_mnist_comes_through_nearly_unchanged_in_either_polarity(digits):
    for pictures in (digits, 1 - digits):
        found = np.array([prepare(np.stack([picture] * 3))[0] for picture in pictures])
        assert np.quantile(np.abs(found - digits).mean(axis=(1, 2)), 0.9) < 0.01


@pytest.mark.parametrize("margin", [0, 20])
def test_a_bare_one_is_not_a_rule(margin):
    photo = np.ones((3, 200, 200))
    photo[:, margin : 200 - margin, 98:102] = 0.1
    rows, columns = np.nonzero(prepare(photo)[0] > 0.5)
    assert np.ptp(rows) == 19 and np.ptp(columns) <= 2


def test_rules_as_dark_as_the_ink_are_removed(model):
    digit = sketch(3, np.random.default_rng(0), 100, pen=0.05)
    ink = np.zeros((240, 320))
    ink[70 : 70 + len(digit), 120 : 120 + digit.shape[1]] = digit
    rows, columns = np.indices(ink.shape)
    ink[(rows + 0.1 * columns) % 45 < 2] = 1
    found = prepare(np.stack([0.9 - 0.6 * ink] * 3))
    assert likeness(found, digit) > 0.88 and model.classify(found[None])[0].label == "3"


@pytest.mark.parametrize("shade", [0, 1])
def test_black_or_white_ink_on_a_transparent_ground(shade, digits):
    opacity = np.pad(enlarge(digits[0], 80), 20)
    file = as_file(np.dstack([np.full_like(opacity, shade)] * 3 + [opacity]))
    assert likeness(Handwriting().read(file), digits[0]) > 0.95


def test_a_small_digit_in_a_large_photo():
    digit = sketch(5, np.random.default_rng(0), 150, pen=0.05)
    paper = np.full((3000, 4000), 0.8, np.float32)
    paper[900 : 900 + len(digit), 2600 : 2600 + digit.shape[1]] -= 0.6 * digit
    assert likeness(Handwriting().read(as_file(paper, "JPEG")), digit) > 0.88


def blanks():
    rows, columns = np.indices((150, 200))
    return {
        "white": np.ones((150, 200)),
        "black": np.zeros((28, 28)),
        "noise": np.random.default_rng(0).normal(0.7, 0.03, (150, 200)),
        "fading": 0.9 - columns / 500,
        "ruled": np.where(rows % 25 == 5, 0.5, 0.9),
        "table": np.where(rows > 135, 0.2, 0.9),
        "speck": np.where(np.hypot(rows - 70, columns - 90) < 2, 0.1, 0.9),
        "one pixel": np.ones((1, 1)),
    }


@pytest.mark.parametrize("kind", blanks())
def test_a_blank_picture_is_refused(kind):
    with pytest.raises(BlankError):
        Handwriting().read(as_file(blanks()[kind].clip(0, 1)))


def test_a_wholly_transparent_picture_is_refused():
    with pytest.raises(BlankError, match="No writing"):
        Handwriting().read(as_file(np.zeros((50, 50, 4))))


def test_several_characters_make_no_single_input():
    with pytest.raises(DataError, match="several characters"):
        Handwriting().read(FAULTS / "42.png")
    assert Handwriting().characters(FAULTS / "2027.png").shape == (4, 1, 28, 28)


def test_wrong_arrays_are_explained():
    with pytest.raises(cl.ShapeError, match="3, height, width"):
        prepare(np.ones((28, 28)))
    with pytest.raises(DataError, match="255"):
        prepare(np.full((3, 28, 28), 200))
    with pytest.raises(ValueError, match="not rain"):
        stage(np.eye(5), ["rain"], np.random.default_rng(0))


def test_the_shipped_model_is_small_and_accurate(model):
    assert SHIPPED["digits"].stat().st_size < 2_000_000
    assert model.evaluate("mnist").accuracy >= 0.997


def test_the_shipped_model_reads_photos_of_drawn_digits(model):
    rng = np.random.default_rng(1)
    photos = [stage(sketch(n, rng, pen=0.04), ["ruled", "colour"], rng, 200) for n in range(10)]
    files = [as_file(photo.transpose(1, 2, 0), "JPEG") for photo in photos]
    assert [answer.label for answer in model.predict(*files)] == list("0123456789")
