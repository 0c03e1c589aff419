import numpy as np
import pytest

from cnnlib.basics.handwriting import bare_paper, dark_ink, dilate, embolden
from cnnlib.data.handwriting import find_ink
from cnnlib.data.handwriting.sketches import sketch
from cnnlib.data.morphology import close, spread, stroke_width
from cnnlib.data.synthetic import stage


@pytest.mark.parametrize("radius", [0, 1, 4])
def test_the_taught_filters_match_the_general_ones(radius):
    image = np.random.default_rng(0).random((11, 16))
    assert (dilate(image, radius) == spread(image, radius)).all()
    assert (bare_paper(image, radius) == close(image, radius)).all()


def test_both_find_the_same_dark_ink():
    rng = np.random.default_rng(0)
    photo = stage(sketch(4, rng, pen=0.05), ["uneven light", "colour"], rng, 160)
    assert np.corrcoef(dark_ink(photo).ravel(), find_ink(photo).ravel())[0, 1] > 0.95


def test_strokes_become_a_tenth_of_the_size():
    bold = embolden(np.ones((200, 2)))
    assert stroke_width(bold) / len(bold) == pytest.approx(0.1, abs=0.015)
