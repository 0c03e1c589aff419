"""What an engine's operations take beyond what the layers give them."""

import numpy as np

from cnnlib.engines import get_engine
from cnnlib.shapes import Window

RNG = np.random.default_rng(0)


def test_a_stack_of_products(engine):
    engine = get_engine(engine)
    left, right = RNG.random((2, 3, 4, 5), np.float32), RNG.random((2, 3, 5, 2), np.float32)
    product = engine.matmul(engine.from_numpy(left), engine.from_numpy(right))
    np.testing.assert_allclose(engine.to_numpy(product), left @ right, 1e-5)


def test_a_weight_gradient_needs_no_forward_pass(engine):
    engine, window = get_engine(engine), Window.of((2, 3), 2, 1)
    images, weight = RNG.random((2, 3, 5, 6), np.float32), RNG.random((4, 3, 2, 3), np.float32)
    outputs, _ = get_engine("python").convolve(images, weight, None, window)
    upstream = RNG.random(outputs.shape, np.float32)
    given = map(engine.from_numpy, (upstream, images))
    gradient = engine.to_numpy(engine.convolve_weight_gradient(*given, weight.shape, window))
    # The outputs are linear in the weight, so both sums count the same products.
    np.testing.assert_allclose((gradient * weight).sum(), (upstream * outputs).sum(), 1e-5)
