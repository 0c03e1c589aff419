import io

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

import cnnlib as cl
from cnnlib.apps.classifier import Classifier
from cnnlib.data.preprocessing import Photo
from cnnlib.layers.pooling import GlobalAvgPool2D
from cnnlib.layers.residual import Residual
from cnnlib.locating import (
    Box,
    Follower,
    Locator,
    Sighting,
    box_around,
    cell_grid,
    strongest_patch,
)
from cnnlib.pretrained import resnet18_layers
from tests.colors import color_model


def disc(height, width, x, y, radius, color=(1, 0, 0)):
    rows, columns = np.indices((height, width)) + 0.5
    inside = np.hypot(columns - x, rows - y) < radius
    return np.where(inside, np.reshape(color, (3, 1, 1)), 0.5).astype(np.float32)


@pytest.mark.parametrize("engine", ["numpy", "numba"])
def test_one_pass_agrees_with_the_classifier_and_with_pytorchs_gradient(torch, engine):
    layers = [cl.Conv2D(5, 3, 2, 1), cl.ReLU(), Residual([cl.Conv2D(5, 3, padding=1)])]
    layers += [GlobalAvgPool2D(), cl.Dropout(0.5), cl.Dense(4)]
    model = Classifier(cl.Network(layers, (3, 12, 18), engine), "abcd", Photo((12, 18)))
    frame = np.random.default_rng(0).random((3, 31, 23))
    example = model.preprocessing.prepare(frame)[None]

    sighting, [wanted] = Locator(model).look(frame), model.classify(example)
    assert sighting.label == wanted.label
    assert sighting.probabilities == pytest.approx(wanted.probabilities, abs=1e-5)

    maps = torch.tensor(model.network.trace(example).values[3][0], requires_grad=True)
    scores = torch.tensor(model.network.state_dict()["5.weight"]) @ maps.mean((1, 2))
    (scores["abcd".index(wanted.label)] - scores.mean()).backward()
    votes = (maps * maps.grad).sum(0).detach().numpy() * 6 * 9
    np.testing.assert_allclose(sighting.heat, votes, atol=1e-4)


@pytest.mark.parametrize("size", [64, (48, 80)])
@pytest.mark.parametrize("height, width", [(240, 420), (400, 260)])
def test_the_box_is_in_the_frames_own_coordinates(size, height, width):
    x, y, radius = width / 2 + 60, height / 2 - 30, 36
    frame, file = disc(height, width, x, y, radius), io.BytesIO()
    Image.fromarray((255 * frame).astype(np.uint8).transpose(1, 2, 0)).save(file, "JPEG")
    locator = Locator(color_model(size))
    for given in frame, io.BytesIO(file.getvalue()):
        sighting, scale = locator.look(given), np.array([width, height] * 2)
        assert sighting.label == "red"
        wanted = [x - radius, y - radius, x + radius, y + radius]
        np.testing.assert_allclose(sighting.box * scale, wanted, atol=6)
        np.testing.assert_allclose(sighting.seen * scale, Photo(size).crop(height, width), atol=2)


def test_a_box_stays_within_what_was_seen():
    sighting = Locator(color_model()).look(disc(100, 200, 50, 0, 60))
    assert sighting.seen == (0.25, 0, 0.75, 1) and sighting.box[:2] == (0.25, 0)


def test_a_stranger_has_no_label_and_no_box():
    sighting = Locator(color_model()).look(disc(64, 64, 30, 30, 12, (0, 1, 0)))
    assert (sighting.label, sighting.box) == (None, None)


def test_no_box_where_no_place_votes_for_the_answer():
    model = color_model()
    model.novelty = None
    sighting = Locator(model).look(np.zeros((3, 64, 64)))
    assert (sighting.label, sighting.box) == ("red", None)


def test_of_two_objects_the_box_takes_one():
    frame = np.maximum(disc(64, 64, 12, 14, 9), disc(64, 64, 50, 50, 9, (0.9, 0, 0)))
    np.testing.assert_allclose(
        64 * np.array(Locator(color_model()).look(frame).box), [3, 5, 21, 23], atol=2
    )


@pytest.mark.parametrize("seed", range(5))
def test_the_strongest_patch_is_scipys(seed):
    heat = np.random.default_rng(seed).normal(size=(9, 13))
    patches, _ = ndimage.label(heat > heat.max() / 4, np.ones((3, 3)))
    wanted = heat * (patches == patches.flat[heat.argmax()])
    np.testing.assert_array_equal(strongest_patch(heat), wanted)


def test_one_hot_cell_gets_that_cell():
    heat = np.full((3, 5), -1.0)
    heat[1, 3] = 2
    assert box_around(heat).tolist() == [3, 1, 4, 2]


def test_a_cell_lies_at_the_middle_of_the_pixels_that_move_it():
    layers = [cl.Conv2D(2, (3, 5), (2, 1), (1, 0)), cl.AvgPool2D(2)]
    layers += [Residual([cl.Conv2D(2, 3, 2, 1)], [cl.Conv2D(2, 1, 2)])]
    network = cl.Network(layers, (1, 48, 40))
    gradient = np.zeros((1, *network.output_shape))
    gradient[0, 0, 2, 3] = 1
    rows, columns = network.trace(np.ones((1, 1, 48, 40)), gradient).gradients[0][0, 0].nonzero()
    corner, cell = cell_grid(network)
    middle = [(columns.min() + columns.max() + 1) / 2, (rows.min() + rows.max() + 1) / 2]
    assert (corner + cell * [3.5, 2.5]).tolist() == middle

    corner, cell = cell_grid(cl.Network(resnet18_layers()[:11], (3, 32, 32)))
    assert (corner.tolist(), cell.tolist()) == ([-3.5, -3.5], [8, 8])


def test_paths_that_disagree_meet_half_way():
    # The convolution's first output is centred on 0.5, and the pool's on 1.
    both = cl.Concatenate(cl.Conv2D(1, 3, 2, 1), cl.AvgPool2D(2))
    corner, cell = cell_grid(cl.Network([both], (1, 8, 8)))
    assert (corner + cell / 2).tolist() == [0.75, 0.75]


def test_models_that_cannot_locate_are_refused():
    flat = cl.Network([cl.Flatten(), cl.Dense(2)], (3, 4, 4))
    with pytest.raises(cl.DataError, match=r"must end in GlobalAvgPool2D.*Flatten\(\) and Dense"):
        Locator(Classifier(flat, "ab", Photo(4)))
    with pytest.raises(cl.DataError, match="model of photos"):
        Locator(Classifier(flat, "ab"))


def seen(label, a, left=None):
    box = None if left is None else Box(left, 0, left + 0.2, 1)
    return Sighting(label, {"a": a, "b": 1 - a}, box, Box(0, 0, 1, 1), np.zeros((1, 1)))


@pytest.mark.parametrize("frames", [1, 3, 20])
def test_half_of_a_jump_is_made_in_a_half_life_at_any_frame_rate(frames):
    follower = Follower(half_life=0.5)
    assert follower.update(seen("a", 1.0, 0.0), 7.0).box.left == 0
    for time in np.linspace(7, 7.5, frames + 1)[1:]:
        shown = follower.update(seen("a", 0.8, 0.6), time)
    assert (shown.confidence, shown.box.left) == pytest.approx((0.9, 0.3))


@pytest.mark.parametrize("odd", [seen("b", 0.0, 0.7), seen(None, 0.5)])
def test_one_odd_frame_changes_nothing_and_a_run_of_them_takes_over(odd):
    follower = Follower()
    follower.update(seen("a", 1.0, 0.1), 0)
    shown = follower.update(odd, 0.03)
    assert (shown.label, shown.box.left) == ("a", 0.1)
    shown = follower.update(odd, 0.15)
    assert (shown.label, shown.box) == (odd.label, odd.box)


def test_a_half_life_must_be_positive():
    with pytest.raises(ValueError, match="half_life"):
        Follower(0)
