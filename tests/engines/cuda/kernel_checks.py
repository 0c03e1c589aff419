"""The real kernels against the loop engine, on shapes that do not fill a tile.

Numba chooses its simulator as it is imported, so test_kernels_simulated.py runs this file in a
process of its own. With CNNLIB_TEST_GPU=1, it runs on the GPU.
"""

import os
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import cnnlib as cl
from cnnlib.engines import get_engine
from cnnlib.engines.cuda import engine as cuda_engine
from cnnlib.shapes import Window
from tests.engines.cuda import stand_in

LOOPS = get_engine("python")
WINDOWS = [Window.of((2, 3)), Window.of(3, (2, 1), 1), Window.of(2, 3, (1, 0))]


def shared_array(memory, shape, dtype):
    """The simulator's own looks and then allocates, so two threads can get different arrays."""
    return memory._allocations.setdefault(sys._getframe(1).f_lineno, np.empty(shape, dtype))


@pytest.fixture
def gpu(request, monkeypatch):
    if os.environ.get("CNNLIB_TEST_GPU"):
        return get_engine("cuda")
    from numba import cuda

    # numba-cuda-mlir has no simulator, so Numba's own takes its place.
    extending = SimpleNamespace(typing_registry=None, register_jitable=lambda **_: lambda f: f)
    simulator = SimpleNamespace(cuda=cuda, extending=extending)
    monkeypatch.setitem(sys.modules, "numba_cuda_mlir", simulator)
    monkeypatch.setattr("numba.cuda.simulator.kernelapi.FakeCUDAShared.array", shared_array)
    sys.setswitchinterval(1e-4)  # The simulator's manager spins while its threads wait for a turn.
    if "full_size" not in request.node.name:  # Each simulated thread is a real one, and costly.
        monkeypatch.setattr("cnnlib.engines.cuda.kernels.TILE", 4)
        monkeypatch.setattr("cnnlib.engines.cuda.kernels.products.TILE", 4)
        monkeypatch.setattr(cuda_engine, "THREADS", 16)
    return stand_in.engine("cuda", simulated=True)


def noise(*shape, dtype=np.float32):
    return np.random.default_rng(shape).normal(size=shape).astype(dtype)


def assert_same(gpu, ours, wanted):
    assert (ours.dtype, ours.shape) == (wanted.dtype, wanted.shape)
    tolerance = 2e-5 if wanted.dtype == np.float32 else 1e-12
    assert_allclose(gpu.to_numpy(ours), wanted, rtol=0, atol=tolerance)


@pytest.mark.parametrize(
    ("rows", "depth", "columns", "dtype"),
    [(1, 1, 1, np.float32), (19, 7, 21, np.float32), (3, 50, 5, np.float64)],
)
def test_matmul(gpu, rows, depth, columns, dtype, monkeypatch):
    monkeypatch.setattr(cuda_engine, "SHORTEST_PART", 16)  # so that 50 terms make three parts
    left, right = noise(rows, depth, dtype=dtype), noise(columns, depth, dtype=dtype)
    ours = gpu.matmul(gpu.from_numpy(left), gpu.from_numpy(right).T)
    assert_same(gpu, ours, LOOPS.matmul(left, right.T))


def test_matmul_of_stacks(gpu):
    left, right = noise(2, 2, 3, 5), noise(2, 2, 18, 5)
    ours = gpu.matmul(gpu.from_numpy(left), gpu.from_numpy(right).transpose(0, 1, 3, 2))
    assert_same(gpu, ours, left @ right.transpose(0, 1, 3, 2))


def test_matmul_with_full_size_tiles(gpu):
    left, right = noise(17, 19), noise(19, 3)
    ours = gpu.matmul(gpu.from_numpy(left), gpu.from_numpy(right))
    assert_same(gpu, ours, LOOPS.matmul(left, right))


@pytest.mark.parametrize("window", WINDOWS)
def test_convolution_and_its_gradients(gpu, window):
    images, weight = noise(2, 2, 3, 5).transpose(1, 0, 2, 3), noise(3, 2, *window.size)
    bias, send = noise(3), gpu.from_numpy
    wanted, _ = LOOPS.convolve(images, weight, bias, window)
    ours, saved = gpu.convolve(send(images), send(weight), send(bias), window)
    assert_same(gpu, ours, wanted)
    upstream = noise(*wanted.shape)
    assert_same(
        gpu,
        gpu.convolve_weight_gradient(send(upstream), saved, weight.shape, window),
        LOOPS.convolve_weight_gradient(upstream, images, weight.shape, window),
    )
    assert_same(
        gpu,
        gpu.convolve_input_gradient(send(upstream), send(weight), images.shape, window),
        LOOPS.convolve_input_gradient(upstream, weight, images.shape, window),
    )


@pytest.mark.parametrize("window", WINDOWS)
def test_pooling_and_its_gradients_with_ties(gpu, window):
    images, send = np.round(noise(2, 2, 5, 7)) - 5, gpu.from_numpy  # below the padding's 0
    wanted, indices = LOOPS.max_pool(images, window)
    ours, saved = gpu.max_pool(send(images), window)
    assert_same(gpu, ours, wanted)
    assert_same(gpu, gpu.sum_pool(send(images), window), LOOPS.sum_pool(images, window))
    upstream = noise(*wanted.shape)
    assert_same(
        gpu,
        gpu.max_pool_gradient(send(upstream), saved, images.shape, window),
        LOOPS.max_pool_gradient(upstream, indices, images.shape, window),
    )
    assert_same(
        gpu,
        gpu.sum_pool_gradient(send(upstream), images.shape, window),
        LOOPS.sum_pool_gradient(upstream, images.shape, window),
    )


def test_nan_wins_a_pool(gpu):
    images = np.array([[[[1, np.nan, np.nan, 2], [3, 4, 5, 6]]]], np.float32)
    ours = gpu.max_pool(gpu.from_numpy(images), Window.of(2, 2))[0]
    assert_array_equal(gpu.to_numpy(ours), [[[[np.nan, np.nan]]]])


@pytest.mark.parametrize(
    "make",
    [cl.SGD, lambda: cl.SGD(0.1, 0.9), lambda: cl.SGD(0.1, 0.9, nesterov=True)]
    + [cl.AdaGrad, cl.RMSProp, cl.Adadelta, cl.Adam, lambda: cl.AdamW(0.1, weight_decay=1)],
)
def test_updates(gpu, make):
    values = []
    for engine in (gpu, LOOPS):
        start, gradient = engine.from_numpy(noise(3, 7)), engine.from_numpy(noise(7, 3)).T
        optimizer = make()
        optimizer.attach({"weight": cl.Parameter(start, gradient)}, engine)
        optimizer.step()
        optimizer.step()
        values.append(start)
    assert_same(gpu, *values)


def test_a_replayed_fit(gpu):
    layers = [cl.Conv2D(2, 2, bias=False), cl.MaxPool2D(2), cl.Flatten(), cl.Dropout(0.3)]
    dataset, states = cl.data.Dataset(noise(7, 1, 3, 5), np.arange(7) % 2), []
    for engine in (gpu, LOOPS):
        network = cl.Network(layers, (1, 3, 5), engine)
        optimizer = cl.Adam(cl.schedules.LinearDecay(0.1, 4))
        cl.Trainer(network, cl.SoftmaxCrossEntropy(), optimizer).fit(dataset, 1, 2, progress=False)
        states.append(network.state_dict()["0.weight"])
    assert_allclose(*states, atol=1e-5)
