"""The kernels of chapters 20 and 21, on shapes that fill no tile."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import cnnlib as cl
from cnnlib.basics.gpu_kernels import add, and_wait
from cnnlib.basics.implicit_gemm import OurEngine


@pytest.mark.parametrize(
    "window", [((2, 3), (3, 2), (1, 2)), (3, 4, 0)], ids=["unequal", "pixels left out"]
)
def test_a_network_on_the_taught_kernels_matches_numpy(adapter, window):
    layers = [cl.Conv2D(17, *window), cl.Conv2D(2, 1, bias=False), cl.Flatten(), cl.Dense(3)]
    ours = cl.Network(layers, (3, 8, 9), OurEngine(adapter))
    rng = np.random.default_rng(0)
    images, upstream = rng.normal(size=(2, 3, 8, 9)), rng.normal(size=(2, 3))
    results = [
        [net.forward(images), net.backward(upstream), *net.gradients().values()]
        for net in (ours.copy("numpy"), ours)
    ]
    for wanted, got in zip(*results, strict=True):
        assert_allclose(got, wanted, atol=1e-4)


def test_training_on_the_taught_kernels_uses_no_product_of_the_librarys(adapter, monkeypatch):
    monkeypatch.delattr("cnnlib.engines.webgpu.products.launch")
    layers = [cl.Conv2D(2, 2), cl.Conv2D(2, 2), cl.Flatten(), cl.Dense(2)]
    network = cl.Network(layers, (1, 4, 4))
    images = np.random.default_rng(0).normal(size=(8, 1, 4, 4))
    data = cl.data.Dataset(images, np.arange(8) % 2)

    def losses(engine):
        trainer = cl.Trainer(network.copy(engine), cl.SoftmaxCrossEntropy(), cl.SGD(0.1))
        return trainer.fit(data, 2, 4, progress=False).step_loss

    assert_allclose(losses(OurEngine(adapter)), losses("numpy"), rtol=1e-4)
    with pytest.raises(NameError, match="launch"):
        losses("webgpu")


def test_timed_work_is_done_before_it_returns_and_fetches_one_number(adapter):
    numbers = OurEngine(adapter).from_numpy(np.full((3, 100), 2.0))
    before = adapter.counts.copy()
    assert and_wait(add, numbers, numbers)() == 4
    assert (adapter.counts - before)["bytes read"] == 4
