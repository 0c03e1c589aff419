import subprocess
import sys
import tracemalloc

import numpy as np
import pytest

import cnnlib as cl

LAYERS = [cl.Conv2D(3, 2), cl.BatchNorm(), cl.ReLU(), cl.MaxPool2D(2), cl.Flatten(), cl.Dense(2)]
IMAGES = np.random.default_rng(0).normal(size=(4, 2, 5, 7)).astype(np.float32)
ARRIVING = np.random.default_rng(1).normal(size=(4, 2)).astype(np.float32)


@pytest.fixture
def net(engine):
    return cl.Network(LAYERS, IMAGES.shape[1:], engine)


def test_summary_lists_shapes_and_counts():
    lines = [line.split() for line in cl.models.lenet().summary().splitlines()]
    assert lines[5] == ["3", "Conv2D(50,", "5)", "(50,", "8,", "8)", "25,050"]
    assert lines[-1] == ["total", "431,080"]


def test_a_dense_network_from_sizes():
    net = cl.dense_network([(1, 2, 3), 5, 4], cl.Tanh())
    assert repr(net.layers) == "(Flatten(), Dense(5), Tanh(), Dense(4))"
    assert repr(cl.dense_network([3, 5, 4]).layers) == "(Dense(5), ReLU(), Dense(4))"


def test_the_seed_alone_decides_the_weights(net):
    np.testing.assert_equal(net.state_dict(), cl.Network(LAYERS, (2, 5, 7)).state_dict())
    other = cl.Network(LAYERS, (2, 5, 7), seed=1)
    assert (other.state_dict()["0.weight"] != net.state_dict()["0.weight"]).all()


def test_starting_weights_have_the_promised_spread():
    weight = cl.models.lenet().state_dict()["3.weight"]
    assert weight.std() == pytest.approx((2 / 500) ** 0.5, rel=0.02)


def test_one_layer_listed_twice_is_two_layers():
    state = cl.Network([cl.Dense(3)] * 2, 3).state_dict()
    assert (state["0.weight"] != state["1.weight"]).all()


def test_no_later_call_changes_an_array_that_was_given_or_returned(net):
    images, arriving = IMAGES.copy(), ARRIVING.copy()
    held = [net.forward(images), net.backward(arriving), net.predict(images), images, arriving]
    held += [*net.gradients().values(), *net.state_dict().values(), *net.trace(images).values]
    copies = [array.copy() for array in held]
    cl.Trainer(net, cl.SquaredError(), cl.SGD(0.1)).step(2 * IMAGES, ARRIVING)
    net.forward(-IMAGES), net.backward(-ARRIVING), net.predict(3 * IMAGES)
    np.testing.assert_equal(held, copies)
    np.testing.assert_equal([images, arriving], [IMAGES, ARRIVING])


def test_nothing_done_between_forward_and_backward_changes_the_gradients(net):
    net.forward(IMAGES)
    wanted = net.backward(ARRIVING), net.gradients()
    images = IMAGES.copy()
    net.forward(images)
    images *= 5
    net.predict(images), net.predict(images[:1]), net.trace(images, ARRIVING)
    np.testing.assert_equal((net.backward(ARRIVING), net.gradients()), wanted)


def test_trace_shows_each_layer_as_written_and_leaves_the_network_alone(net):
    net.forward(IMAGES), net.backward(ARRIVING)
    before = net.state_dict(), net.gradients()
    trace = net.trace(IMAGES, -ARRIVING)
    np.testing.assert_equal((net.state_dict(), net.gradients()), before)
    np.testing.assert_array_equal(trace.values[3], np.maximum(trace.values[2], 0))
    np.testing.assert_allclose(trace.values[-1], net.predict(IMAGES), atol=1e-5)
    assert [g.shape for g in trace.gradients] == [v.shape for v in trace.values]
    nudge = np.zeros_like(IMAGES, dtype=float)
    nudge[1, 0, 2, 3] = 1e-6
    exact = net.copy("numpy", np.float64)
    change = exact.predict(IMAGES + nudge) - exact.predict(IMAGES)
    measured = (change * -ARRIVING).sum() / 1e-6
    assert trace.gradients[0][1, 0, 2, 3] == pytest.approx(measured, abs=1e-4)


def test_a_copy_moves_to_another_engine_with_its_weights(net):
    net.forward(IMAGES)
    np.testing.assert_allclose(net.copy("python").predict(IMAGES), net.predict(IMAGES), atol=1e-5)


def test_predicting_in_pieces_changes_nothing(net):
    whole = net.predict(IMAGES)
    net.prediction_batch = 3
    np.testing.assert_allclose(net.predict(IMAGES), whole, atol=1e-5)
    np.testing.assert_allclose(net.predict(cl.data.Dataset(IMAGES, [0] * 4)), whole, atol=1e-5)


def test_predicting_70000_images_takes_bounded_memory():
    net = cl.Network([cl.Conv2D(4, 3), cl.MaxPool2D(13), cl.Flatten(), cl.Dense(10)], (1, 28, 28))
    images = np.zeros((70_000, 1, 28, 28), np.uint8)
    tracemalloc.start()
    outputs = net.predict(images)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert outputs.shape == (70_000, 10) and peak < 40e6  # all at once would take 2,600 MB


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda state: state.pop("5.bias"), r"Missing: \['5.bias'\]"),
        (lambda state: state.update(extra=[1]), r"Unknown: \['extra'\]"),
        (lambda state: state.update({"5.bias": [1]}), r"5.bias must be shaped \(2,\), not \(1,\)"),
        (lambda state: state.update({"5.bias": [1, np.nan]}), "finite"),
    ],
)
def test_a_failed_load_changes_nothing(net, change, message):
    before = net.state_dict()
    state = {name: array + 1 for name, array in before.items()}
    change(state)
    with pytest.raises(ValueError, match=message):
        net.load_state_dict(state)
    np.testing.assert_equal(net.state_dict(), before)


def test_loaded_weights_are_used_at_once(net):
    other = cl.Network(LAYERS, (2, 5, 7), seed=1)
    net.predict(IMAGES)
    net.load_state_dict(other.state_dict())
    np.testing.assert_allclose(net.predict(IMAGES), other.predict(IMAGES), atol=1e-5)


def test_importing_cnnlib_loads_nothing_heavy():
    heavy = "{'matplotlib', 'numba', 'cupy', 'ipywidgets', 'anywidget', 'PIL', 'tqdm', 'torch'}"
    code = f"import sys, cnnlib; print(*{heavy} & set(sys.modules), end='')"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == ""
