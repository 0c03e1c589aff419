"""Integers give what floats do."""

import numpy as np
import pytest

import cnnlib as cl

LAYERS = [
    *(cl.Conv2D(2, 2), cl.MaxPool2D(2, padding=1), cl.SumPool2D(2), cl.AvgPool2D(2), cl.Tanh()),
    *(cl.Sigmoid(), cl.Softmax(), cl.LocalResponseNorm(2), cl.Residual([cl.Identity()])),
    *(cl.PerNeuron([cl.Sigmoid(), cl.LeakyReLU()]), cl.Sequential([cl.Flatten(), cl.Dense(2)])),
]


@pytest.mark.parametrize("engine", ["python", "numpy"])
@pytest.mark.parametrize("layer", LAYERS, ids=repr)
def test_a_layer_given_bytes(layer, engine):
    images = np.random.default_rng(0).integers(0, 256, (2, 2, 4, 4), np.uint8)
    (layer,) = cl.Network([layer], images.shape[1:], engine).layers
    results = []
    for dtype in (np.uint8, np.float32):
        outputs = layer.forward(images.astype(dtype))
        results.append((outputs, layer.backward(np.full(outputs.shape, 200, dtype))))
    np.testing.assert_equal(*results)


def test_softmax_of_bytes_and_along_any_axis():
    np.testing.assert_allclose(cl.softmax(np.uint8([[1, 2, 3]])), [[0.09, 0.245, 0.665]], atol=1e-3)
    scores = np.random.default_rng(0).normal(size=(2, 3, 4))
    wanted = np.exp(scores) / np.exp(scores).sum(axis=-1, keepdims=True)
    np.testing.assert_allclose(cl.softmax(scores, axis=-1), wanted)


def test_your_own_layers_may_pass_each_other_integers():
    class Rounded(cl.Identity):
        def forward(self, inputs):
            return inputs.astype(int)

    class LookUp(cl.Identity):
        def forward(self, inputs):
            return np.array([5.0, 7.0])[inputs]

    assert cl.Network([Rounded(), LookUp()], 2).predict([[1, 0]]).tolist() == [[7, 5]]


def test_a_pass_takes_its_array_by_name_too():
    layer = cl.ReLU()
    assert layer.forward(inputs=np.array([[-1, 2]])).tolist() == [[0, 2]]
    assert layer.backward(output_gradient=np.array([[3, 4]])).tolist() == [[0, 4]]
