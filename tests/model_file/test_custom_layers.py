"""A reader's own layer saves, loads, checkpoints and resumes."""

import numpy as np
import pytest

import cnnlib as cl

IRIS = cl.data.iris()


class Scale(cl.Layer):
    def __init__(self, start=1.0, axes=(0,), offsets=None, options=None):
        self.start, self.axes, self.offsets, self.options = start, axes, offsets, options

    def build(self, input_shape):
        self.factor = self.add_parameter("factor", np.ones(input_shape))
        self.factor.value *= self.start
        self.buffers["calls"] = self.as_engine_array(np.zeros(1))
        return input_shape

    def forward(self, inputs):
        self.saved = inputs
        self.buffers["calls"] += self.context.training
        return inputs * self.factor.value

    def backward(self, output_gradient):
        self.factor.gradient = (output_gradient * self.saved).sum(axis=self.axes)
        return output_gradient * self.factor.value


class Block(cl.Residual):
    def __init__(self, width: ImportedOnlyForTypeCheckers):  # noqa: F821
        super().__init__([cl.Dense(width), Scale(0.5)])
        self.width = width


class Square(cl.Activation):
    slope_takes_input = True
    function = staticmethod(lambda x: x * x)
    slope = staticmethod(lambda x: 2 * x)


class ReLU(cl.Tanh):
    """It has a built-in layer's name, and is not that layer."""


CLASSES = [Scale, Block, Square, ReLU]


def network(engine="numpy"):
    scale = Scale(np.float32(0.25), offsets=np.arange(2.0), options={"kind": ("a", [1])})
    bends = cl.PerNeuron([Square(), cl.Tanh(), ReLU(), Square()])
    return cl.Network([scale, Block(4), cl.Sequential([ReLU(), bends]), cl.Dense(3)], 4, engine)


def test_its_gradients_are_right():
    assert cl.check_gradients(network(), IRIS.inputs[:3])


def test_it_comes_back_whole(tmp_path, engine):
    saved = network()
    cl.Trainer(saved, cl.Hinge(), cl.SGD()).fit(IRIS, progress=False)
    cl.Classifier(saved, IRIS.class_names).save(path := tmp_path / "model")
    loaded = cl.read_model(path, engine, custom_layers=CLASSES).network
    assert cl.load(path, custom_layers=CLASSES).class_names == IRIS.class_names
    np.testing.assert_equal(loaded.state_dict(), saved.state_dict())
    np.testing.assert_allclose(loaded.predict(IRIS), saved.predict(IRIS), 1e-4, 1e-5)
    assert repr(loaded.layers[0].settings()) == repr(saved.layers[0].settings() | {"start": 0.25})


def test_without_its_class_the_error_says_what_to_pass(tmp_path):
    cl.write_model(path := tmp_path / "model", network())
    with pytest.raises(cl.ModelFileError, match=r"custom_layers=\[ReLU\]"):
        cl.read_model(path, custom_layers=[Scale, Block, Square])
    with pytest.raises(TypeError, match="lists classes"):
        cl.read_model(path, custom_layers=[Scale()])


def test_a_run_resumes(tmp_path):
    def fit(epochs, checkpoint=None):
        trainer = cl.Trainer(network(), cl.Hinge(), cl.Adam())
        trainer.fit(IRIS, epochs, checkpoint=checkpoint, progress=False)
        return trainer.network.state_dict()

    fit(1, tmp_path / "run")
    np.testing.assert_equal(fit(3, tmp_path / "run"), fit(3))


class Forgetful(cl.Identity):
    def __init__(self, gain=1):
        self.other_name = gain


class Doubling(cl.Identity):
    def __init__(self, gain):
        self.gain = 2 * gain


@pytest.mark.parametrize(
    ("layers", "message"),
    [
        ([Forgetful(3)], "takes gain, but has no attribute"),
        ([Doubling(3)], "given gain=6 keeps 12"),
        ([Scale(options=print)], "options holds a value of type"),
        ([ReLU(), type("ReLU", (cl.ReLU,), {})()], "both called ReLU"),
    ],
)
def test_what_would_come_back_changed_is_not_saved(tmp_path, layers, message):
    with pytest.raises(cl.ModelFileError, match=message):
        cl.write_model(tmp_path / "model", cl.Network(layers, 2))
