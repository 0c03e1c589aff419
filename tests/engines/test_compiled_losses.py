"""The `numba` engine's kernels for losses, clipping and the average of the weights."""

import os
from unittest import mock

import numpy as np
import pytest
from scipy import special

import cnnlib as cl
from cnnlib.engines.compiled import CompiledEngine
from cnnlib.engines.compiled.machine import memory, schedule
from cnnlib.engines.im2col import Im2colEngine
from tests.engines.test_compiled_safety import guard_memory, python


@pytest.fixture(autouse=True)
def share_all_work(monkeypatch):
    monkeypatch.setattr(schedule, "SMALLEST_PART", 1e-9)


def cases(seed, dtype):
    """Yield each loss with outputs of a random shape and targets, of which some are ignored."""
    rng = np.random.default_rng(seed)
    shape = tuple(rng.integers([1, 2, 1, 1], [5, 7, 9, 23]).tolist())
    outputs = rng.normal(0, rng.choice([1, 30]), shape).astype(dtype)
    labels, masks = rng.integers(shape[1], size=(shape[0], *shape[2:])), rng.random(shape)
    holed = [np.where(rng.random(each.shape) < 0.3, -1, each) for each in (labels, masks)]
    if seed % 2:
        holed[0][0] = holed[1][0] = -1
    weights = rng.uniform(0.1, 3, shape[1])
    for loss, targets in [
        (cl.SoftmaxCrossEntropy(), labels),
        (cl.SoftmaxCrossEntropy(0.2, class_weights=weights, ignore_index=-1), holed[0]),
        (cl.SoftmaxCrossEntropy(ignore_index=1), labels),
        (cl.Dice(), labels),
        (cl.Dice(0.1, ignore_index=-1), holed[0]),
        (cl.Dice(ignore_index=-1), holed[1]),
        (cl.BinaryCrossEntropy(3, ignore_index=-1), holed[1]),
        (cl.Focal(None, 0), masks),
        (cl.Focal(0.3, 1.5, ignore_index=-1), holed[1].round()),
        (cl.AbsoluteError(), masks),
        (cl.SquaredError(), masks),
    ]:
        yield loss, outputs, loss.accept(targets, shape)


def by_kernel(loss, outputs, targets, threads=3):
    with mock.patch.object(type(loss), "compute", side_effect=AssertionError("NumPy did it")):
        return CompiledEngine(threads).compute_loss(loss, outputs, targets)


def assert_same_as_the_loss(loss, outputs, targets, threads=3):
    tolerance = 100 * np.finfo(outputs.dtype).eps
    for got, wanted in zip(by_kernel(loss, outputs, targets, threads), loss(outputs, targets)):
        margin = tolerance * max(np.abs(wanted).max(), 1 / outputs.size)
        np.testing.assert_allclose(got, wanted, rtol=0, atol=margin, err_msg=repr(loss))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_each_kernel_gives_what_its_loss_does(dtype):
    for seed in range(30):
        for case in cases(seed, dtype):
            assert_same_as_the_loss(*case, threads=1 + seed % 3)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_small_loss_keeps_its_last_digits(dtype):
    for score in np.linspace(-60, 60, 241, dtype=dtype):
        outputs = np.full((1, 1, 1), score)
        loss, _ = by_kernel(cl.BinaryCrossEntropy(), outputs, np.ones(outputs.shape))
        np.testing.assert_allclose(loss, -special.log_expit(float(score)), 5 * np.finfo(dtype).eps)


def test_nan_reaches_the_loss():
    for loss, outputs, targets in cases(2, np.float32):
        outputs[-1, -1, -1, -1] = np.nan
        assert np.isnan(by_kernel(loss, outputs, targets)[0]), loss


def test_a_subclass_keeps_its_own_arithmetic():
    class Doubled(cl.SquaredError):
        def compute(self, outputs, targets):
            return tuple(2 * each for each in super().compute(outputs, targets))

    outputs = np.ones((2, 1, 3, 4))
    assert CompiledEngine().compute_loss(Doubled(), outputs, 0 * outputs)[0] == 2


def test_targets_of_the_wrong_shape_reach_no_kernel():
    for loss, outputs, targets in cases(4, np.float32):
        with pytest.raises(ValueError, match="broadcast"):
            CompiledEngine().compute_loss(loss, outputs, np.repeat(targets, 2, axis=-1))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_squares_and_scaling_in_any_layout(dtype):
    engine, block = CompiledEngine(3), np.random.default_rng(0).normal(size=(7, 45, 31))
    block = block.astype(dtype)
    for array in (block, block.T, block[:, ::2], block[::-1], block[0, 0, :1]):
        wanted = np.linalg.norm(array.astype(float).ravel()) ** 2
        assert engine.sum_of_squares([array, array]) == pytest.approx(2 * wanted, 1e-6)
        before = array.copy()
        np.testing.assert_array_equal(engine.scaled(array, 0.3), before * 0.3, strict=True)
        np.testing.assert_array_equal(array, before)


def test_a_whole_step_leaves_nothing_to_numpy():
    layers = [cl.Conv2D(5, 3, padding=1), cl.BatchNorm(), cl.ReLU(), cl.Conv2D(3, 1)]
    trainer = cl.Trainer(
        cl.Network(layers, (2, 6, 7), "numba"),
        cl.SoftmaxCrossEntropy(),
        cl.AdamW(),
        clip_norm=1e-3,
        average_decay=0.9,
    )
    rng, methods = np.random.default_rng(0), ("update", "compute_loss", "sum_of_squares", "scaled")
    engine = trainer.network.engine
    spies = {name: mock.Mock(wraps=getattr(engine, name)) for name in methods}
    vars(engine).update(spies)
    with mock.patch.multiple(Im2colEngine, **dict.fromkeys(methods, mock.DEFAULT)) as plain:
        trainer.step(rng.normal(size=(4, 2, 6, 7)), rng.integers(3, size=(4, 6, 7)))
    assert not [name for name, method in plain.items() if method.called]
    # There are 6 parameters, of which 2 decay, and BatchNorm has 2 statistics to average too.
    assert [spies[name].call_count for name in methods] == [6 + 2 + 8, 1, 1, 6 + 2]


def run_guarded():
    def guarded(array):
        room = memory.buffer(array.shape, np.dtype(np.float32))
        room[...] = array
        return room

    schedule.SMALLEST_PART, memory.SPARE = 1e-9, 0
    for behind in (True, False):
        guard_memory(behind)
        for loss, outputs, targets in (case for seed in range(6) for case in cases(seed, "f")):
            with mock.patch.object(np, "empty_like", guarded):
                assert_same_as_the_loss(loss, guarded(outputs), guarded(targets))
            assert CompiledEngine(3).sum_of_squares([guarded(outputs)]) > 0


@pytest.mark.skipif(os.name != "posix", reason="guard pages need mprotect")
def test_no_kernel_leaves_its_arrays():
    python("from tests.engines.test_compiled_losses import run_guarded; run_guarded()")
