"""Chapter 25's layers and chapter 26's ResNet-18, against the general forms."""

import numpy as np
import pytest

import cnnlib as cl
from cnnlib import pretrained
from cnnlib.basics import borrowing, deeper

SHAPE = (3, 5, 4)
LAYERS = {
    "BatchNorm": lambda home: home.BatchNorm(),
    "Residual": lambda home: home.Residual([cl.Conv2D(3, 3, padding=1), cl.Tanh()]),
    "GlobalAvgPool2D": lambda home: home.GlobalAvgPool2D(),
}


@pytest.mark.parametrize("name", LAYERS)
def test_a_taught_layer_matches_the_general_one_and_nudging(name):
    rng = np.random.default_rng(0)
    taught, general = (
        cl.Network([LAYERS[name](home)], SHAPE, dtype=np.float64) for home in (deeper, cl)
    )
    for key, parameter in general.parameters.items():
        parameter.value[...] = rng.normal(size=parameter.value.shape)
        taught.parameters[key].value.flat = parameter.value.flat
    inputs = rng.normal(2, 3, (6, *SHAPE))
    gradient = rng.normal(size=(6, *general.output_shape))

    np.testing.assert_allclose(taught.forward(inputs), general.forward(inputs))
    np.testing.assert_allclose(taught.backward(gradient), general.backward(gradient))
    for key, expected in general.gradients().items():
        np.testing.assert_allclose(taught.gradients()[key].ravel(), expected.ravel())
    assert cl.check_gradients(taught, inputs)


def test_running_averages_differ_only_by_the_correction_for_a_small_sample():
    inputs = np.random.default_rng(0).normal(2, 3, (500, *SHAPE))
    taught, general = (cl.Network([home.BatchNorm()], SHAPE) for home in (deeper, cl))
    for network in taught, general:
        network.forward(inputs)
        network.forward(2 * inputs)
    np.testing.assert_allclose(taught.predict(inputs), general.predict(inputs), atol=1e-3)


def test_the_taught_resnet_has_the_same_layers_and_names():
    assert repr(borrowing.resnet18_layers(7)) == repr(pretrained.resnet18_layers(7))
    for theirs, ours in pretrained.TIMM_NAMES.items():
        assert borrowing.our_name(f"{theirs}.running_var") == f"{ours}.running_var"
