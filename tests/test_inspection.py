import itertools
import subprocess
import sys

import numpy as np
import pytest

import cnnlib as cl
from cnnlib import inspection
from cnnlib.shapes import Window

SHAPE = (3, 13, 17)


def awkward(*ending, engine="numpy"):
    """Colour, oblong, strided, padded, nested, with BatchNorm's running figures and dropout."""
    block = [cl.Conv2D(5, (2, 3), padding=(0, 1)), cl.Tanh(), cl.AvgPool2D(2, 1)]
    layers = [
        *[cl.Conv2D(4, 3, stride=(1, 2), padding=1), cl.BatchNorm(), cl.ReLU(), cl.MaxPool2D(2)],
        *[cl.Sequential(block), cl.Flatten(), cl.Dropout(0.5), cl.Dense(3), *ending],
    ]
    network = cl.Network(layers, SHAPE, engine, dtype=np.float64)
    network.forward(3 * pictures(4))
    return network


def pictures(count, shape=SHAPE):
    return np.random.default_rng(count).uniform(size=(count, *shape))


def in_pytorch(network):
    torch = pytest.importorskip("torch")
    nn = torch.nn
    model = nn.Sequential(
        *[nn.Conv2d(3, 4, 3, (1, 2), 1), nn.BatchNorm2d(4), nn.ReLU(), nn.MaxPool2d(2)],
        nn.Sequential(nn.Conv2d(4, 5, (2, 3), padding=(0, 1)), nn.Tanh(), nn.AvgPool2d(2, 1)),
        *[nn.Flatten(), nn.Dropout(0.5), nn.Linear(60, 3)],
    ).double()
    model.load_state_dict({name: torch.tensor(a) for name, a in network.state_dict().items()})
    return torch, model.eval()


class Residual(cl.Layer):
    def __init__(self):
        self.inner = cl.Conv2D(3, 3, padding=1)

    def children(self):
        return {"inner": self.inner}

    def build(self, input_shape):
        return self.inner.attach(input_shape, self.context)

    def forward(self, inputs):
        return inputs + self.inner.forward(inputs)

    def backward(self, output_gradient):
        return output_gradient + self.inner.backward(output_gradient)


@pytest.mark.parametrize("engine", ["numpy", "python"])
@pytest.mark.parametrize("label", [None, 0, 2])
def test_saliency_matches_pytorch(label, engine):
    network, [image] = awkward(engine=engine), pictures(1)
    torch, model = in_pytorch(network)
    batch = torch.tensor(image[None], requires_grad=True)
    scores = model(batch)[0]
    (scores.max() if label is None else scores[label]).backward()
    assert np.allclose(inspection.saliency(network, image, label), batch.grad[0], atol=1e-12)


@pytest.mark.parametrize(("layer", "name"), [(None, "4.1"), (2, "2"), ("4.0", "4.0"), (-4, "4")])
def test_grad_cam_and_feature_maps_match_pytorch(layer, name):
    network, [image] = awkward(), pictures(1)
    torch, model = in_pytorch(network)
    seen = []
    model.get_submodule(name).register_forward_hook(lambda *call: seen.append(call[2]))
    scores, lit = model(torch.tensor(image[None]))[0], 0
    assert np.allclose(inspection.feature_maps(network, image, name), seen[0].detach()[0])
    for label in range(3):
        [gradient] = torch.autograd.grad(scores[label], seen[0], retain_graph=True)
        wanted = (gradient.mean((2, 3), keepdim=True) * seen[0]).sum(1).relu().detach()[0]
        assert np.allclose(inspection.grad_cam(network, image, label, layer), wanted, atol=1e-12)
        lit += int((wanted > 0).sum())
    assert lit


@pytest.mark.parametrize("method", [inspection.saliency, inspection.occlusion, inspection.grad_cam])
def test_a_last_softmax_is_left_out(method):
    [image] = pictures(1)
    assert np.array_equal(method(awkward(cl.Softmax()), image, 1), method(awkward(), image, 1))


@pytest.mark.parametrize(
    "layers",
    [
        [cl.Conv2D(2, 5), cl.Tanh(), cl.AvgPool2D(2), cl.Conv2D(2, 3)],
        [cl.Conv2D(2, (3, 4), (2, 3), (1, 2)), cl.Sequential([cl.BatchNorm(), cl.Conv2D(2, 2)])],
        [cl.Conv2D(2, 1, stride=3), cl.Dropout(), cl.Conv2D(2, 2, padding=2)],
        [cl.SumPool2D(3), cl.LocalResponseNorm(2), cl.Conv2D(2, 3, padding=1)],
        [
            *(cl.Standardize(1, 2), cl.Residual([cl.Conv2D(3, 3, padding=1)])),
            cl.Residual([cl.Conv2D(2, 3, 2, 1), cl.Tanh()], shortcut=[cl.Conv2D(2, 1, 2)]),
        ],
    ],
    ids=["plain", "oblong and nested", "holes and pure padding", "pixels left over", "residual"],
)
def test_the_seen_pixels_are_those_with_a_gradient(layers):
    network = cl.Network(layers, SHAPE, dtype=np.float64)
    field = inspection.receptive_field(network, -1)
    whole = 0
    for place in np.ndindex(network.output_shape[1:]):
        pick = np.zeros((1, *network.output_shape))
        pick[0, 0][place] = 1
        moved = network.trace(pictures(1), pick).gradients[0][0].any(axis=0)
        assert np.array_equal(inspection.seen_pixels(network, -1, place), moved)
        first = np.multiply(place, field.stride) - field.padding
        if moved.any():
            low, high = np.argwhere(moved)[[0, -1]]
            assert (low >= first).all() and (high < first + field.size).all()
            whole += tuple(high - low + 1) == field.size
    assert whole


def test_a_shortcut_that_sees_further_is_not_guessed_at():
    block = cl.Residual([cl.Conv2D(2, 1)], shortcut=[cl.Conv2D(2, 3, padding=1)])
    with pytest.raises(ValueError, match="no telling which pixels"):
        inspection.receptive_field(cl.Network([block], SHAPE), 0)


def test_lenets_receptive_fields():
    fields = [inspection.receptive_field(cl.models.lenet(), layer) for layer in (0, 2, 3, 5)]
    assert fields == [Window.of(5), Window.of(6, 2), Window.of(14, 2), Window.of(16, 4)]


def test_occlusion_of_a_weighted_sum_is_the_sum_under_the_cover():
    network, [image] = cl.Network([cl.Flatten(), cl.Dense(2)], SHAPE, dtype=float), pictures(1)
    network.prediction_batch = 5
    fill = np.array([0.1, 0.5, 0.9])
    shares = inspection.filter_weights(network, 1)[1] * (image - fill[:, None, None])
    falls = np.full((4, 5, *SHAPE[1:]), np.nan)
    for (i, top), (j, left) in itertools.product(
        enumerate([0, 3, 6, 8]), enumerate([0, 4, 8, 12, 13])
    ):
        square = np.s_[top : top + 5, left : left + 4]
        falls[i, j][square] = shares.sum(axis=0)[square].sum()
    found = inspection.occlusion(network, image, 1, size=(5, 4), stride=(3, 4), fill=fill)
    assert np.allclose(found, np.nanmean(falls, axis=(0, 1)))


@pytest.mark.parametrize("wrap", [np.asarray, lambda images: cl.data.Dataset(images, [0] * 9)])
def test_top_patches_give_the_top_outputs(wrap):
    network, images = cl.Network([cl.Conv2D(4, (3, 5), (2, 3), (1, 2))], SHAPE), pictures(9)
    network.prediction_batch = 2
    found = inspection.top_patches(network, wrap(images), 0, count=6, channels=[3, 1, 0])
    peaks = network.predict(images).max(axis=(2, 3)).T[[3, 1, 0]]
    assert np.allclose(found.values, -np.sort(-peaks)[:, :6], atol=1e-5)
    assert np.array_equal(found.examples, np.argsort(-peaks)[:, :6])
    weights = inspection.filter_weights(network)[[3, 1, 0], None]
    assert np.allclose(np.nansum(found.patches * weights, axis=(2, 3, 4)), found.values, atol=1e-5)
    assert np.isnan(found.patches).any()


def test_the_recorder_keeps_the_start_the_chosen_steps_and_the_end():
    network, data = awkward(), cl.data.Dataset(pictures(12), np.arange(12) % 3)
    start, recorder = network.state_dict()["4.0.weight"], inspection.FilterRecorder("4.0")
    chosen = inspection.FilterRecorder(steps=[3, 99])
    trainer = cl.Trainer(network, cl.SoftmaxCrossEntropy(), cl.SGD(0.1))
    trainer.fit(data, 2, 4, callbacks=[recorder, chosen], progress=False)
    assert (list(recorder.snapshots), list(chosen.snapshots)) == ([0, 1, 4, 6], [0, 3, 6])
    assert (recorder.color, chosen.color) == (False, True)
    assert np.array_equal(recorder.snapshots[0], start)
    assert np.array_equal(recorder.snapshots[6], network.state_dict()["4.0.weight"])
    assert not np.array_equal(recorder.snapshots[4], recorder.snapshots[6])


def test_looking_between_forward_and_backward_changes_nothing():
    watched, alone, images = awkward(), awkward(), pictures(4)
    outputs = watched.forward(images)
    alone.forward(images)
    for method in (inspection.saliency, inspection.occlusion, inspection.grad_cam):
        method(watched, images[0])
    inspection.feature_maps(watched, images[0], "4.1")
    inspection.top_patches(watched, images, "4.1", count=2)
    inspection.filter_weights(watched)[...] = 0
    assert not any(gradient.any() for gradient in watched.gradients().values())
    assert np.array_equal(watched.backward(outputs), alone.backward(outputs))
    np.testing.assert_equal(watched.gradients(), alone.gradients())
    np.testing.assert_equal(watched.state_dict(), alone.state_dict())
    assert np.array_equal(watched.forward(images), alone.forward(images))


def test_a_layer_of_ones_own_allows_all_but_geometry():
    network, [image] = cl.Network([Residual(), cl.Flatten(), cl.Dense(2)], SHAPE), pictures(1)
    assert inspection.grad_cam(network, image).shape == SHAPE[1:]
    assert inspection.filter_weights(network, "0.inner").shape == (3, 3, 3, 3)
    with pytest.raises(ValueError, match="no telling which pixels Residual"):
        inspection.receptive_field(network, 0)
    with pytest.raises(ValueError, match="Choose the layer that holds it"):
        inspection.feature_maps(network, image, "0.inner")


def test_a_grey_image_may_come_with_or_without_its_axes_of_one():
    network, image = cl.models.lenet(), pictures(1, (28, 28))
    for form in (image[0], image, image[None]):
        assert np.allclose(inspection.as_image(network, form), image)


@pytest.mark.parametrize(
    ("call", "complaint"),
    [
        (lambda n, x: inspection.filter_weights(n, 2), "has no filters.*are: 0, 4.0."),
        (lambda n, x: inspection.filter_weights(n, 8), "no layer 8.*from 0 to 7"),
        (lambda n, x: inspection.filter_weights(n, 4.0), "in quotes"),
        (lambda n, x: inspection.feature_maps(n, x, 7), "no rows and columns.*0, 1, 2, 3, 4, 4.0"),
        (lambda n, x: inspection.saliency(n, pictures(2)), "That is a batch"),
        (lambda n, x: inspection.saliency(n, x.transpose(1, 2, 0)), "channels are last"),
        (lambda n, x: inspection.saliency(n, x * np.nan), "must be finite"),
        (lambda n, x: inspection.saliency(n, x, 3), "label must be from 0 to 2"),
        (lambda n, x: inspection.saliency(cl.dense_network([4, 3]), x), "takes images"),
        (lambda n, x: inspection.saliency(cl.Network([cl.ReLU()], SHAPE), x), "row of scores"),
        (lambda n, x: inspection.grad_cam(cl.dense_network([SHAPE, 3]), x), "no feature maps"),
        (lambda n, x: inspection.occlusion(n, x, size=14), "does not fit"),
        (lambda n, x: inspection.occlusion(n, x, size=2, stride=3), "would skip pixels"),
        (lambda n, x: inspection.occlusion(n, x, fill=[0, 1]), "each of the 3 channels"),
        (lambda n, x: inspection.seen_pixels(n, 0, (0, 9)), "column must be from 0 to 8"),
        (lambda n, x: inspection.top_patches(n, x), "That is one example"),
        (lambda n, x: inspection.top_patches(n, x[None], count=2), "only 1 images"),
        (lambda n, x: inspection.top_patches(n, x[None], 0, 1, [4]), "from 0 to 3"),
        (lambda n, x: inspection.top_patches(n, x[None], 0, 1, []), "is empty"),
        (lambda n, x: inspection.top_patches(n, x[None], 0, 1, 2), "must be a list"),
        (lambda n, x: inspection.FilterRecorder(steps=10), "must be a list"),
    ],
)
def test_what_cannot_apply_is_explained(call, complaint):
    with pytest.raises(ValueError, match=complaint):
        call(awkward(), pictures(1)[0])


def test_the_arithmetic_needs_no_matplotlib():
    program = "import sys, cnnlib.inspection; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
