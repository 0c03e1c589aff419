"""The front end prepares a photo of a digit exactly as `Handwriting` does."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from cnnlib.data.handwriting import LONGEST, BlankError, Handwriting
from cnnlib.data.handwriting.sketches import sketch
from cnnlib.data.synthetic import TROUBLES, stage
from cnnlib.widgets.settings import packed

PREPARE = """({ arithmetic, handwriting }, channels) =>
    handwriting.fromPhoto(channels.map((channel) => {
        const [height, width] = channel.shape;
        return { height, width, data: new Float32Array(arithmetic.unpackFlat(channel)) };
    }))"""


def check(front_end, photo):
    ported = front_end(PREPARE, [packed(channel) for channel in photo])
    try:
        expected = Handwriting().prepare(photo)[0]
    except BlankError:
        assert ported is None
        return False
    assert_allclose(ported, expected, atol=0.002)
    return True


@pytest.mark.parametrize("first", range(len(TROUBLES)), ids=TROUBLES)
def test_each_trouble_with_two_others(front_end, first):
    rng = np.random.default_rng(first)
    troubles = [TROUBLES[first], *rng.choice(TROUBLES, 2)]
    digit = sketch(first % 10, rng, pen=rng.uniform(0.03, 0.15))
    assert check(front_end, stage(digit, troubles, rng, size=160))


def test_a_photo_of_the_working_size(front_end):
    rng = np.random.default_rng(0)
    assert front_end("({ handwriting }) => handwriting.LONGEST") == LONGEST
    assert check(front_end, stage(sketch(4, rng), ["squared", "shadow"], rng, size=LONGEST))


@pytest.mark.parametrize("shape", [(1, 1), (1, 40), (50, 2), (60, 80)])
def test_bare_paper_of_any_shape(front_end, shape):
    paper = np.random.default_rng(0).normal(0.8, 0.004, (3, *shape)).astype(np.float32)
    assert not check(front_end, paper)
