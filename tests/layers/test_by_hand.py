"""The layers that PyTorch lacks, or whose randomness it cannot share."""

import numpy as np
import pytest

import cnnlib as cl

MIXED = cl.PerNeuron([cl.ReLU(), cl.Tanh(), cl.Identity(), cl.LeakyReLU(0.3)])


@pytest.mark.parametrize("shape", [(3, 4), (2, 4, 3, 2)])
@pytest.mark.parametrize("layer", [cl.Maxout(2), cl.Maxout(4), MIXED, cl.Dropout(0.3)], ids=repr)
def test_gradients_agree_with_finite_differences(engine, check_gradients, shape, layer):
    first = cl.Dense(4) if len(shape) == 2 else cl.Conv2D(4, 1)
    net = cl.Network([first, layer], shape[1:], engine)
    assert check_gradients(net, np.random.default_rng(0).normal(size=shape))


def test_maxout_keeps_the_largest_of_each_run_and_breaks_ties_once(engine):
    net = cl.Network([cl.Maxout(3)], 6, engine)
    assert net.forward([[1, 5, 2, -4, -4, -7]]).tolist() == [[5, -4]]
    assert net.backward([[2, 3]]).tolist() == [[0, 2, 0, 3, 0, 0]]


def test_each_neuron_gets_its_own_activation(engine):
    outputs = cl.Network([MIXED], 4, engine).predict([[-2, -2, -2, -2]])
    np.testing.assert_allclose(outputs, [[0, np.tanh(-2), -2, -0.6]], rtol=1e-6)


def test_dropout_draws_a_new_mask_each_time_and_sends_gradients_through_it(engine):
    net = cl.Network([cl.Dropout(0.5)], 200, engine)
    ones = np.ones((2, 200))
    first, second = net.forward(ones), net.forward(ones)
    assert (first != second).any() and (second[0] != second[1]).any()
    np.testing.assert_array_equal(net.backward(ones), second)


@pytest.mark.parametrize(
    "layer",
    [cl.Conv2D(4, (3, 1), 2, (1, 0), bias=False), cl.MaxPool2D(3, 2), cl.AvgPool2D(2), MIXED],
    ids=repr,
)
def test_a_repr_makes_the_same_layer_again(layer):
    again = eval(repr(layer), vars(cl))
    assert repr(again) == repr(layer)
    assert getattr(again, "window", None) == getattr(layer, "window", None)
