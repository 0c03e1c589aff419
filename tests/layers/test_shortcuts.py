"""Work that a plan reorders, or that training leaves out, changes no result."""

import itertools

import numpy as np
import pytest

import cnnlib as cl

IMAGES = np.random.default_rng(0).normal(size=(3, 4, 6, 5))
LAYERS = [
    *(cl.Conv2D(2, 2), cl.BatchNorm(), cl.Standardize(0.5, 2), cl.LocalResponseNorm(2, alpha=1)),
    *(cl.ReLU(), cl.LeakyReLU(0.3), cl.Tanh(), cl.Sigmoid(), cl.Maxout(2), cl.Softmax()),
    *(cl.MaxPool2D(2), cl.AvgPool2D(2), cl.SumPool2D(2)),
    cl.Residual([cl.BatchNorm()], shortcut=[cl.BatchNorm()]),
    cl.Concatenate([cl.Conv2D(2, 1)], shortcut=[cl.BatchNorm()]),
    cl.Sequential([cl.Standardize(0.5, 2), cl.BatchNorm()]),
]


def test_the_numpy_plan_for_any_two_layers_gives_what_they_give_as_written():
    for pair in itertools.product(LAYERS, repeat=2):
        net = cl.Network(pair, IMAGES.shape[1:], dtype=np.float64)
        wanted = net.trace(IMAGES).values[-1]
        np.testing.assert_allclose(net.predict(IMAGES), wanted, atol=1e-12, err_msg=repr(pair))


@pytest.mark.parametrize("first", LAYERS, ids=lambda layer: layer.kind)
def test_a_step_finds_every_gradient_whichever_layer_is_first(first):
    layers, loss = [first, cl.Flatten(), cl.Dense(3)], cl.SoftmaxCrossEntropy()
    stepped, plain = (cl.Network(layers, IMAGES.shape[1:], dtype=np.float64) for _ in range(2))
    cl.Trainer(stepped, loss, cl.SGD(0.1)).step(IMAGES, [0, 1, 2])
    plain.backward(loss(plain.forward(IMAGES), [0, 1, 2])[1])
    for name, gradient in plain.gradients().items():
        assert gradient.any(), name
        np.testing.assert_allclose(stepped.gradients()[name], gradient, atol=1e-12, err_msg=name)
