import numpy as np
import pytest

import cnnlib as cl

INPUTS = np.random.default_rng(0).normal(size=(4, 3))


class Spoiled(cl.Tanh):
    def __init__(self, factor):
        self.factor = factor

    def backward(self, output_gradient):
        return super().backward(output_gradient) * self.factor


@pytest.mark.parametrize("factor", [0, -1, 1.001, np.nan])
def test_a_wrong_backward_pass_fails_from_there_to_the_input(engine, check_gradients, factor):
    net = cl.Network([cl.Dense(4), Spoiled(factor), cl.Dense(2)], 3, engine)
    report = check_gradients(net, INPUTS, [0, 1, 1, 0], cl.SoftmaxCrossEntropy())
    assert not report and report.failed == ["0.weight", "0.bias", "input"]
    assert "WRONG" in repr(report)


def test_a_sound_network_passes_on_blank_images_and_is_left_alone(engine, check_gradients):
    layers = [cl.Conv2D(2, 2), cl.BatchNorm(), cl.ReLU(), cl.MaxPool2D(2), cl.Dropout(0.2)]
    net = cl.Network(layers, (1, 5, 5), engine)
    before, images = net.state_dict(), np.zeros((2, 1, 5, 5))
    images[:, :, 2, 1:4] = 1
    kept = images.copy()
    assert check_gradients(net, images)
    np.testing.assert_equal((net.state_dict(), images), (before, kept))


def test_targets_need_a_loss():
    with pytest.raises(ValueError, match="both"):
        cl.check_gradients(cl.dense_network([3, 2]), INPUTS, [0, 1, 1, 0])
