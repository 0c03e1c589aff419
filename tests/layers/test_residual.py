"""Residual blocks, global pooling and Standardize, and networks made from parts of others."""

import numpy as np
import pytest

import cnnlib as cl
from tests.reference import assert_matches_torch

SHAPE = (2, 7, 6)
LAYERS = [
    cl.Standardize([0.5, -1], [2, 0.5]),
    cl.Residual([cl.Conv2D(3, 3, padding=1), cl.BatchNorm(), cl.ReLU(), cl.Conv2D(2, 1)]),
    cl.ReLU(),
    cl.Residual([cl.Conv2D(4, 3, 2, 1), cl.BatchNorm()], shortcut=[cl.Conv2D(4, 1, 2)]),
    cl.GlobalAvgPool2D(),
    cl.Standardize(0.1, [1, 2, 3, 4]),
    cl.Residual([cl.Dense(3)], shortcut=[cl.Dense(3, bias=False)]),
]
IMAGES = np.random.default_rng(0).normal(size=(3, *SHAPE))


def trained(engine="numpy", dtype=np.float64):
    net = cl.Network(LAYERS, SHAPE, engine, dtype=dtype)
    cl.Trainer(net, cl.SoftmaxCrossEntropy(), cl.SGD(0.1)).step(IMAGES, [0, 1, 2])
    return net


def test_against_pytorch(torch, engine, finest):
    assert_matches_torch(torch, LAYERS, (3, *SHAPE), engine, dtype=finest)


def test_against_finite_differences():
    assert cl.check_gradients(trained(), IMAGES)


def test_a_trace_and_a_copy_agree_with_predict(engine, finest):
    net = trained(engine, finest)
    wanted = trained().predict(IMAGES)
    for outputs in (net.trace(IMAGES).values[-1], net.copy().predict(IMAGES), net.predict(IMAGES)):
        np.testing.assert_allclose(outputs, wanted, atol=1e-9 if finest is np.float64 else 1e-4)


def test_settings_make_each_layer_again():
    remade = [type(layer)(**layer.settings()) for layer in LAYERS]
    first, second = (cl.Network(layers, SHAPE) for layers in (LAYERS, remade))
    np.testing.assert_array_equal(first.predict(IMAGES), second.predict(IMAGES))
    assert "3.shortcut.0" in first.summary()


@pytest.mark.parametrize(
    ("layers", "shape", "message"),
    [
        ([cl.Residual([cl.Conv2D(5, 1)])], SHAPE, r"Use shortcut=\[Conv2D\(5, 1\)\]"),
        ([cl.Residual([cl.Conv2D(2, 3, 2, 1)])], SHAPE, r"Conv2D\(2, 1, stride=2\)"),
        ([cl.Residual([cl.Conv2D(2, 3)])], SHAPE, r"give \(2, 5, 4\).*gives \(2, 7, 6\).*Pad"),
        ([cl.Residual([cl.Dense(1)])], 4, r"Use shortcut=\[Dense\(1\)\]"),
        ([cl.Residual([cl.Flatten()])], SHAPE, "after the block"),
        ([cl.Residual([cl.ReLU()], [cl.Dense(2)])], SHAPE, "shortcut path, layer 0, Dense"),
        ([cl.Flatten(), cl.GlobalAvgPool2D()], SHAPE, "in place of Flatten"),
        ([cl.Standardize([1, 2, 3], 1)], SHAPE, "needs 3 channels"),
    ],
)
def test_a_misfit_is_explained(layers, shape, message):
    with pytest.raises(cl.ShapeError, match=message):
        cl.Network(layers, shape)


@pytest.mark.parametrize(
    ("mean", "spread"), [(0, 0), (0, [1, -1]), (np.nan, 1), (0, np.inf), ([[0]], 1), ("0", 1)]
)
def test_standardize_refuses_numbers_that_cannot_work(mean, spread):
    with pytest.raises(ValueError, match="mean|spread"):
        cl.Standardize(mean, spread)


def test_parts_compute_what_the_whole_does_and_share_nothing(engine, finest):
    net = trained(engine, finest)
    wanted, front, back = net.predict(IMAGES), net.part(0, 3), net.part(-4)
    np.testing.assert_allclose(
        back.predict(front.predict(IMAGES)), wanted, atol=1e-9 if finest is np.float64 else 1e-4
    )
    back.parameters["0.main.0.weight"].value *= 0
    np.testing.assert_array_equal(net.predict(IMAGES), wanted)


def test_a_part_takes_any_size_that_its_weights_fit():
    net = trained()
    larger = net.part(input_shape=(2, 9, 12))
    assert larger.predict(np.zeros((1, 2, 9, 12))).shape == (1, 3)
    np.testing.assert_equal(larger.state_dict(), net.state_dict())
    with pytest.raises(cl.ShapeError, match="must be shaped"):
        net.part(3, input_shape=(5, 7, 6))
    with pytest.raises(ValueError, match="is empty"):
        net.part(4, 4)


def test_a_network_with_a_state_draws_no_weights():
    net = cl.Network(LAYERS, SHAPE, seed=3, state=trained().state_dict())
    np.testing.assert_allclose(net.predict(IMAGES), trained().predict(IMAGES), atol=1e-5)
    assert net.context.rng.random() == np.random.default_rng(3).random()


def test_concatenate_against_pytorch(torch, engine, finest):
    inner = cl.Concatenate([cl.Conv2D(3, 2, 2), cl.Tanh()], shortcut=[cl.AvgPool2D(2)])
    layers = [cl.Concatenate([cl.Conv2D(4, 3, padding=1)]), inner, cl.GlobalAvgPool2D()]
    layers += [cl.Concatenate([cl.Dense(2)]), cl.Dense(3)]
    assert_matches_torch(torch, layers, (3, *SHAPE), engine, dtype=finest)


def test_concatenate_refuses_paths_of_two_sizes():
    with pytest.raises(cl.ShapeError, match=r"give \(3, 5, 4\).*gives \(2, 7, 6\).*pool"):
        cl.Network([cl.Concatenate([cl.Conv2D(3, 3)])], SHAPE)
