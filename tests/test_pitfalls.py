"""Faults that readers of other tutorials have met, each on every engine."""

import numpy as np
import pytest
from scipy.signal import correlate2d

import cnnlib as cl
from cnnlib.engines.im2col import col2im, im2col
from cnnlib.shapes import Window


def filtering(kernel, image_shape, engine, **window):
    kernel = np.array(kernel)
    layer = cl.Conv2D(1, kernel.shape, bias=False, **window)
    net = cl.Network([layer], (1, *image_shape), engine)
    net.load_state_dict({"0.weight": kernel[None, None]})
    return net


def input_gradient(net, images):
    return net.backward(np.ones_like(net.forward(images)))[0, 0]


def test_the_backward_pass_remembers_the_stride(engine):
    net = filtering(np.ones((2, 2)), (4, 4), engine, stride=2)
    assert (input_gradient(net, np.zeros((1, 1, 4, 4))) == 1).all()


def test_col2im_is_no_inverse():
    ones, window = np.ones((1, 1, 3, 3)), Window.of(2)
    back = col2im(im2col(ones, window), ones.shape, window)
    assert back[0, 0].tolist() == [[1, 2, 1], [2, 4, 2], [1, 2, 1]]


def test_a_stride_need_not_divide_the_input(engine):
    net = filtering(np.ones((7, 7)), (16, 16), engine, stride=3, padding=2)
    assert net.output_shape == (1, 5, 5)
    cover = [sum(0 <= x + 2 - 3 * place < 7 for place in range(5)) for x in range(16)]
    np.testing.assert_array_equal(
        input_gradient(net, np.ones((1, 1, 16, 16))), np.outer(cover, cover)
    )


def test_pixels_that_no_window_reaches_get_no_gradient(engine):
    net = filtering(np.ones((2, 2)), (6, 6), engine, stride=3)
    reached = [1, 1, 0, 1, 1, 0]
    gradient = input_gradient(net, np.ones((1, 1, 6, 6)))
    np.testing.assert_array_equal(gradient, np.outer(reached, reached))


def test_the_first_of_two_convolutions_learns(engine):
    net = cl.Network([cl.Conv2D(2, 2), cl.Conv2D(1, 2)], (1, 4, 5), engine)
    images = np.random.default_rng(0).normal(size=(2, 1, 4, 5))
    before = net.state_dict()["0.weight"]
    cl.Trainer(net, cl.SquaredError(), cl.SGD(0.1)).step(images, np.ones((2, 1, 2, 3)))
    assert (net.state_dict()["0.weight"] != before).all()


def test_ties_do_not_multiply_the_gradient(engine):
    net = cl.Network([cl.MaxPool2D(2)], (1, 2, 2), engine)
    assert input_gradient(net, np.zeros((1, 1, 2, 2))).tolist() == [[1, 0], [0, 0]]


@pytest.mark.parametrize("low", [-1e6, float(np.finfo(np.float32).min)])
def test_padding_counts_in_a_pools_size_and_never_wins(engine, low):
    net = cl.Network([cl.MaxPool2D(2, padding=1)], (1, 2, 2), engine)
    assert net.predict(np.full((1, 1, 2, 2), low)).tolist() == [[[[low, low], [low, low]]]]


@pytest.mark.parametrize(("length", "stride", "padding", "places"), [(4, 2, 1, 2), (3, 1, 0, 1)])
def test_a_valid_shape_is_taken(engine, length, stride, padding, places):
    net = filtering(np.ones((3, 3)), (length, length), engine, stride=stride, padding=padding)
    assert net.predict(np.ones((1, 1, length, length))).shape == (1, 1, places, places)


def test_the_kernel_is_neither_flipped_nor_transposed(engine):
    kernel, image = [[0, 1, 0], [0, 0, 0]], np.arange(35).reshape(5, 7)
    outputs = filtering(kernel, image.shape, engine).predict(image[None, None])
    np.testing.assert_array_equal(outputs[0, 0], correlate2d(image, kernel, "valid"))


def test_bytes_do_not_wrap(engine):
    pixels = np.array([[[[20, 7]]]], np.uint8)
    assert filtering([[-1, 1]], (1, 2), engine).predict(pixels).item() == -13


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("layer", "wanted"),
    [(cl.Softmax(), [1, 0, 0]), (cl.Sigmoid(), [1, 0.5, 0]), (cl.Tanh(), [1, 0, -1])],
)
def test_huge_scores_do_not_overflow(engine, layer, wanted):
    net = cl.Network([layer], 3, engine)
    assert net.forward([[1000, 0, -1000]]).tolist() == [wanted]
    assert np.isfinite(net.backward([[1, 2, 3]])).all()


@pytest.mark.filterwarnings("error")
def test_cross_entropy_of_a_hopeless_answer_is_finite():
    loss, gradient = cl.SoftmaxCrossEntropy()([[1000, 0]], [1])
    assert loss == 1000 and gradient.tolist() == [[1, -1]]


@pytest.mark.parametrize("batch", [1, 7])
def test_adams_first_step_is_the_learning_rate(engine, batch):
    net = cl.Network([cl.Dense(2)], 3, engine)
    before = net.state_dict()["0.weight"]
    trainer = cl.Trainer(net, cl.SquaredError(), cl.Adam(learning_rate=0.01))
    trainer.step(np.ones((batch, 3)), np.full((batch, 2), 50))
    np.testing.assert_allclose(net.state_dict()["0.weight"] - before, 0.01, rtol=1e-3)


def test_dropout_keeps_the_mean(engine):
    net, ones = cl.Network([cl.Dropout(0.2)], 1000, engine), np.ones((100, 1000))
    dropped = net.forward(ones)
    assert (dropped == 0).mean() == pytest.approx(0.2, abs=0.01)
    assert dropped.mean() == pytest.approx(1, abs=0.01)
    assert (net.predict(ones) == 1).all()


@pytest.mark.parametrize("size", [2, 3, 4])
def test_local_response_norm_passes_the_gradient_check(engine, check_gradients, size):
    net = cl.Network([cl.LocalResponseNorm(size, alpha=1.0)], (5, 2, 3), engine)
    assert check_gradients(net, np.random.default_rng(0).normal(size=(2, 5, 2, 3)), samples=60)
