import numpy as np
import pytest
from scipy import ndimage

from cnnlib.data.handwriting.pieces import find_pieces, gather
from cnnlib.data.morphology import blur, close, resize, spread, stroke_width

IMAGE = np.random.default_rng(0).random((2, 17, 23))


@pytest.mark.parametrize("radius", [0, 1, 2, 5, 12, 40])
def test_dilation_and_closing_match_scipy(radius):
    size = (1, 2 * radius + 1, 2 * radius + 1)
    assert (spread(IMAGE, radius) == ndimage.maximum_filter(IMAGE, size, mode="nearest")).all()
    assert (close(IMAGE, radius) == ndimage.grey_closing(IMAGE, size, mode="nearest")).all()


def test_blur_matches_scipy():
    assert np.allclose(blur(IMAGE), ndimage.uniform_filter(IMAGE, (1, 3, 3), mode="nearest"))


def test_resize_averages_areas():
    fine = IMAGE.repeat(5, axis=1).repeat(30, axis=2)
    assert np.allclose(resize(IMAGE, 5, 30), fine.reshape(2, 5, 17, 30, 23).mean((2, 4)), atol=1e-6)


def test_stroke_width_of_a_ring():
    ring = np.clip(3.5 - np.abs(np.hypot(*np.indices((100, 100)) - 50.0) - 40), 0, 1)
    assert stroke_width(ring) == pytest.approx(6, rel=0.1)


@pytest.mark.parametrize("share", [0, 0.2, 0.45, 1])
def test_pieces_match_scipy(share):
    marked = np.random.default_rng(1).random((40, 55)) < share
    assert (find_pieces(marked) == ndimage.label(marked, np.ones((3, 3)))[0]).all()


def test_a_detached_bar_belongs_and_a_speck_does_not():
    marked = np.zeros((100, 100), bool)
    marked[30:70, 40:44] = marked[24:27, 42:62] = True
    digit = marked.copy()
    marked[80:82, 60:62] = True
    pieces = find_pieces(marked)
    assert (gather(pieces, pieces[50, 41]) == digit).all()
