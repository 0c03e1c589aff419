"""What the shared suite does not ask of the `numba` engine: its fusions, threads and memory."""

import copy
import pickle
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace
from unittest import mock

import numpy as np
import pytest
from scipy.signal import correlate

import cnnlib as cl
from cnnlib.engines.compiled import CompiledEngine, fused
from cnnlib.engines.compiled.machine import schedule, transforms
from cnnlib.engines.compiled.machine.bfloat16 import HAS_BFLOAT16
from cnnlib.engines.compiled.machine.threads import default_threads
from cnnlib.engines.compiled.stages import epilogue, tiling, winograd
from cnnlib.engines.compiled.stages.winograd import WideWinograd, Winograd
from tests.engines.test_compiled_safety import NETWORKS, assert_same_as_numpy, random_network

SHAPE = (3, 12, 10)
LAYERS = [
    *(cl.Conv2D(18, 3, padding=1), cl.BatchNorm(), cl.ReLU(), cl.MaxPool2D(2)),
    *(cl.Conv2D(9, 2), cl.ReLU(), cl.MaxPool2D(2), cl.Flatten(), cl.Dense(70), cl.Tanh()),
    cl.Dense(4),
]


@pytest.fixture(autouse=True)
def share_all_work(monkeypatch):
    monkeypatch.setattr(schedule, "SMALLEST_PART", 1e-9)


def examples(batch=9, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(batch, *SHAPE)), rng.integers(4, size=batch)


def train(net, optimizer, steps=3):
    trainer = cl.Trainer(net, cl.SoftmaxCrossEntropy(), optimizer)
    for step in range(steps):
        trainer.step(*examples(seed=step))
    return net.state_dict()


def twins(layers=LAYERS):
    return [cl.Network(layers, SHAPE, engine, dtype=np.float64) for engine in ("numba", "numpy")]


def assert_all_close(ours, theirs):
    for name in theirs:
        np.testing.assert_allclose(ours[name], theirs[name], atol=1e-9, err_msg=name)


@pytest.mark.parametrize("threads", [1, 2, 3, 7])
@pytest.mark.parametrize("name", NETWORKS)
def test_any_number_of_threads(name, threads):
    assert_same_as_numpy(*NETWORKS[name], threads)


@pytest.mark.parametrize("seed", range(60))
def test_random_networks(seed, monkeypatch):
    if seed % 2:
        monkeypatch.setattr(epilogue, "CHUNK_BYTES", 0)
    assert_same_as_numpy(*random_network(seed), threads=1 + seed % 4)


@pytest.mark.parametrize("threads", [1, 2])
def test_large_products_are_made_from_packed_blocks(threads):
    assert_same_as_numpy([cl.Dense(530), cl.Dense(251)], (270, 600), threads)


def test_a_lone_product_of_any_layout_is_the_callers_to_keep():
    rng, engine = np.random.default_rng(0), CompiledEngine(2)
    pairs = [(rng.normal(size=(37, 19)).T, rng.normal(size=(37, 82))[:, ::2]) for _ in range(2)]
    pairs += [(np.ones((2, 0)), np.ones((0, 3))), (np.eye(2, dtype=int), np.ones((2, 2), "f"))]
    for got, (left, right) in zip([engine.matmul(*pair) for pair in pairs], pairs):
        np.testing.assert_allclose(got, left @ right, atol=1e-12, strict=True)
    with pytest.raises(ValueError, match="mismatch"):
        engine.matmul(np.ones((2, 1)), np.ones((3, 2)))


def test_the_same_seed_and_threads_give_the_same_bits():
    runs = [train(cl.Network(LAYERS, SHAPE, CompiledEngine(3)), cl.Adam(), 10) for _ in range(5)]
    for run in runs[1:]:
        assert all(run[name].tobytes() == runs[0][name].tobytes() for name in run)


def test_known_layers_become_one_step_of_few_stages():
    (step,) = cl.Network(LAYERS, SHAPE, "numba").body.training_plan
    assert [len(group.layers) for group in step.groups] == [4, 3, 1, 1, 1, 1]


@pytest.mark.parametrize(
    ("name", "batch", "narrow", "wide"),
    [("winograd", 4, 3, 0), ("residual", 3, 0, 1), ("wide and strided", 5, 2, 0)],
)
def test_winograd_takes_the_convolutions_that_suit_it(name, batch, narrow, wide):
    layers, shape = NETWORKS[name]
    net = cl.Network(layers, shape[1:], "numba", dtype=np.float64)
    net.predict(np.zeros((batch, *shape[1:])))
    stages = [type(stage) for stage in net.body.inference_plan[0].programs[batch].stages]
    assert (stages.count(Winograd), stages.count(WideWinograd)) == (narrow, wide)


@pytest.mark.parametrize("seed", range(12))
def test_winograd_on_tiles_that_overhang(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    monkeypatch.setattr(fused, "choose", lambda *_: (Winograd, WideWinograd)[seed % 2])
    monkeypatch.setattr(winograd, "best_side", lambda *_: 3 if seed % 3 == 1 else 4)
    channels, filters, *image = rng.integers([1, 1, 4, 4], [140, 140, 14, 14]).tolist()
    layers = [cl.Conv2D(filters, 3, padding=(seed % 3, seed // 4)), cl.ReLU(), cl.MaxPool2D(2)]
    assert_same_as_numpy(layers[: 1 + seed % 3], (2, channels, *image), threads=1 + seed % 3)


@pytest.mark.parametrize(
    ("size", "stride", "side"),
    [(2, 1, 3), (3, 1, 6), (4, 1, 4), (5, 1, 6), (6, 1, 4), (3, 2, 4), (4, 2, 3), (7, 3, 4)],
)
def test_winograd_with_other_filters_and_strides(size, stride, side, monkeypatch):
    rng = np.random.default_rng([size, stride])
    monkeypatch.setattr(winograd, "best_side", lambda *_: side)
    for stage in (Winograd, WideWinograd):
        monkeypatch.setattr(
            fused,
            "choose",
            lambda group, _, stage=stage: stage if len(group.layers) > 1 else group.stage,
        )
        channels, filters, *image = rng.integers([2, 1, 8, 8], [80, 80, 20, 20]).tolist()
        convolution = cl.Conv2D(filters, size, stride, tuple(rng.integers(size, size=2).tolist()))
        assert_same_as_numpy([convolution, cl.Tanh()], (3, channels, *image), threads=2)


def as_compiled(matrix):
    """Have the transforms' code multiply the identity, with NumPy for its instructions."""
    builder = SimpleNamespace(fadd=np.add, fsub=np.subtract)
    with mock.patch.object(transforms, "_weighted_sum", lambda _, row, vectors: row @ vectors):
        return transforms._times(builder, matrix, list(np.eye(matrix.shape[1])))


@pytest.mark.parametrize("stride", [1, 2, 3])
@pytest.mark.parametrize("side", tiling.SIDES)
def test_every_transform_correlates_as_scipy_does_and_rounds_little(side, stride):
    rng = np.random.default_rng(side)
    for size in range(stride + 1, stride * (max(tiling.POINTS) + 2 - side) + 1):
        span = (side - 1) * stride + size
        tile, weight = rng.normal(size=(32, span, span)), rng.normal(size=(32, size, size))
        wanted = correlate(tile, weight, "valid", "direct")[0, ::stride, ::stride]
        for matrix in tiling.strided_transforms(side, size, stride):
            for each in (matrix, matrix.T):
                assert np.allclose(as_compiled(each), each, rtol=1e-12, atol=0)
        for dtype, error in ((np.float64, 1e-12), (np.float32, 1e-4)):
            given = tile, weight, *tiling.strided_transforms(side, size, stride)
            x, w, by_x, by_w, back = (array.astype(dtype) for array in given)
            got = back @ (by_x @ x @ by_x.T * (by_w @ w @ by_w.T)).sum(axis=0) @ back.T
            assert np.abs(got - wanted).max() < error * np.sqrt(weight.size), (size, dtype)


@pytest.mark.parametrize(
    ("layer", "side"),
    [
        *((cl.Conv2D(32, size), 4) for size in (3, 7)),
        (cl.Conv2D(32, 5, 2, 2), 4),
        *((cl.Conv2D(32, *each), None) for each in [(1,), (9,), (2, 2), ((3, 5),), (5, (1, 2))]),
        *((cl.Conv2D(32, 3, **each), None) for each in [{"groups": 2}, {"dilation": 2}]),
    ],
    ids=repr,
)
def test_which_convolutions_are_cut_into_tiles(layer, side):
    assert tiling.best_side(cl.Network([layer], (32, 38, 38)).layers, batch=16) == side


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_bfloat16_rounds_the_factors_of_large_products_where_the_processor_has_it(dtype, torch):
    def seen(array):
        rounds = HAS_BFLOAT16 and dtype == np.float32
        return torch.tensor(array).to(torch.bfloat16 if rounds else torch.float64).double().numpy()

    rng = np.random.default_rng(0)
    net = cl.Network([cl.Dense(530)], 601, CompiledEngine(2, bfloat16=True), dtype=dtype)
    x, arriving = (rng.normal(size=(270, count)).astype(dtype) for count in (601, 530))
    x[:, -1] = 0  # The odd one out has no partner, and is not rounded.
    weight, gradient = seen(net.state_dict()["0.weight"]), seen(arriving)
    ours = net.forward(x), net.backward(arriving), net.gradients()["0.weight"]
    for got, wanted in zip(ours, (seen(x) @ weight.T, gradient @ weight, gradient.T @ seen(x))):
        np.testing.assert_allclose(got, wanted, rtol=0, atol=1e-5 * np.abs(wanted).max())
    x[:] = np.arange(601) == 600
    np.testing.assert_allclose(net.forward(x)[0], net.state_dict()["0.weight"][:, -1], atol=1e-7)


def test_winograd_sees_a_weight_changed_in_place():
    layers, shape = NETWORKS["residual"]
    images, found = np.random.default_rng(0).normal(size=shape), []
    for engine in ("numba", "numpy"):
        net = cl.Network(layers, shape[1:], engine, dtype=np.float64)
        before = net.predict(images)
        net.parameters["3.main.0.weight"].value[5, 70, 1, 2] += 1
        found.append({"change": net.predict(images) - before})
    assert np.abs(found[1]["change"]).max() > 0.01
    assert_all_close(*found)


def test_concatenations_are_part_of_one_step():
    layers, shape = NETWORKS["concatenated"]
    (step,) = cl.Network(layers, shape[1:], "numba").body.training_plan
    assert len(step.groups[0].layers) == 3  # without the pool, whose inputs are carried too


def test_a_shortcut_learns_beside_a_path_that_has_no_parameters():
    block = cl.Concatenate(cl.MaxPool2D(2), cl.Conv2D(2, 2, 2))
    assert_all_close(*(train(net, cl.SGD(0.1)) for net in twins([block, cl.GlobalAvgPool2D()])))


def test_a_residual_network_is_one_step_and_a_sum_joins_a_convolution_that_reads_other_maps():
    layers, shape = NETWORKS["residual"]
    (step,) = cl.Network(layers, shape[1:], "numba").body.training_plan
    assert [len(group.layers) for group in step.groups] == [3, 2, 1, 4, 2, 2, 1]


CONVOLVE = cl.Conv2D(3, 3, padding=1)
BLOCKS = {
    "bent before the sum": [cl.Residual([CONVOLVE, cl.ReLU()]), cl.ReLU(), cl.MaxPool2D(2)],
    "one convolution": [cl.Residual([CONVOLVE])],
    "one convolution and its norm": [cl.Residual([CONVOLVE, cl.BatchNorm()]), cl.ReLU()],
    "one pointwise": [cl.Residual([cl.Conv2D(3, 1)])],
    "one depthwise": [CONVOLVE, cl.Residual([cl.Conv2D(3, 3, padding=1, groups=3)])],
    "normalised first": [CONVOLVE, cl.Residual([cl.BatchNorm(), cl.ReLU(), CONVOLVE])],
    "nested": [cl.Residual([CONVOLVE, cl.Residual([cl.Sequential([CONVOLVE])])]), cl.BatchNorm()],
    "wider shortcut": [cl.Residual([cl.Conv2D(4, (1, 3), 1, (0, 1))], [cl.Conv2D(4, 5, 1, 2)])],
    "pooled paths": [cl.Residual([CONVOLVE, cl.MaxPool2D(2)], [CONVOLVE, cl.MaxPool2D(2)])],
    "pooling shortcut": [cl.Residual([cl.Conv2D(3, 2, 2)], [cl.AvgPool2D(2)])],
    "dropout": [
        cl.MaxPool2D(2),
        cl.Residual([cl.Dropout(), CONVOLVE]),
        cl.Residual([cl.Dropout()]),
    ],
    "flat paths": [cl.Residual([CONVOLVE, cl.GlobalAvgPool2D()], [CONVOLVE, cl.GlobalAvgPool2D()])],
    "dense": [cl.Standardize(1, 2), cl.GlobalAvgPool2D(), cl.Residual([cl.Dense(3)]), cl.ReLU()],
}


@pytest.mark.parametrize("name", BLOCKS)
def test_residual_blocks_of_every_build(name, monkeypatch):
    monkeypatch.setattr(epilogue, "CHUNK_BYTES", 0)  # so that an image is done in several pieces
    assert_same_as_numpy(BLOCKS[name], (4, *SHAPE), threads=2)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("layer", [cl.Tanh(), cl.Sigmoid()], ids=repr)
def test_vector_exponentials_are_right_to_the_last_digits(layer, dtype):
    sizes = np.concatenate([np.geomspace(1e-20, 80, 500), [0, 1000, 1e30]])
    x = np.concatenate([sizes, -sizes]).astype(dtype)[None]
    ours = cl.Network([layer], x.shape[1], "numba", dtype=dtype).predict(x)
    wanted = layer.function(x.astype(np.float64))
    np.testing.assert_allclose(ours, wanted, rtol=4 * np.finfo(dtype).eps)


@pytest.mark.parametrize(
    "activation", [cl.ReLU(), cl.LeakyReLU(), cl.Tanh(), cl.Sigmoid()], ids=repr
)
@pytest.mark.parametrize("pixel", [(0, 0), (0, 1), (1, 1)])
def test_nan_passes_through_an_activation_and_a_pool(activation, pixel):
    net = cl.Network([cl.Conv2D(3, 1), activation, cl.MaxPool2D(2)], (1, 2, 4), "numba")
    images = np.ones((1, 1, 2, 4), np.float32)
    images[0, 0][pixel] = np.nan
    outputs = net.forward_on_engine(images)
    assert np.isnan(outputs[..., 0]).all() and np.isfinite(outputs[..., 1]).all()


def test_nan_passes_back_through_the_sparse_product():
    net = cl.Network([cl.Conv2D(3, 5), cl.MaxPool2D(3)], SHAPE, "numba")
    gradient = np.zeros_like(net.forward(examples()[0]))
    gradient[2, 1, 0, 0] = np.nan
    assert np.isnan(net.plan[0].backward(gradient)[2]).any()
    assert np.isnan(net.gradients()["0.weight"]).all(axis=(1, 2, 3)).tolist() == [
        False,
        True,
        False,
    ]


class Cube(cl.ReLU):
    function = staticmethod(lambda x: x**3)
    slope = staticmethod(lambda y: 3 * np.cbrt(y) ** 2)


class Normalized(cl.Optimizer):
    """Its rule needs the whole array at once."""

    memories = 0

    @staticmethod
    def rule(value, gradient, learning_rate):
        value -= learning_rate * gradient / (1 + np.abs(gradient).max())

    def settings(self):
        return ()


def test_your_own_activation_and_rule_run_among_compiled_stages():
    layers = [*LAYERS[:5], Cube(), cl.Dropout(), *LAYERS[6:]]
    assert_all_close(*(train(net, Normalized(0.01)) for net in twins(layers)))


def test_a_layer_that_hides_its_shape_is_refused():
    class Crop(cl.Layer):
        def forward(self, inputs):
            return inputs[:, :, :1]

        backward = forward

    with pytest.raises(cl.ShapeError, match=r"build\(\) must return"):
        cl.Network([Crop(), cl.ReLU()], SHAPE, "numba").predict(examples()[0])


def test_other_work_between_forward_and_backward_changes_nothing():
    found = []
    for net in twins():
        outputs = net.forward(examples()[0])
        for batch in (9, 1, 2, 3, 4):
            net.predict(examples(batch, seed=1)[0])
        net.trace(examples(seed=2)[0], outputs)
        net.backward(outputs)
        found.append({"inputs": net.backward(outputs), "outputs": outputs, **net.gradients()})
    assert_all_close(*found)


def test_changed_and_replaced_arrays_are_seen():
    found = []
    for net in twins():
        net.predict(examples()[0])
        net.parameters["0.weight"].value[3] *= 2
        changed = net.predict(examples()[0])
        net.parameters["4.weight"].value = np.ascontiguousarray(-net.parameters["4.weight"].value)
        net.layers[1].buffers["running_var"] = np.full(18, 3.0)
        found.append({"changed": changed, "replaced": net.predict(examples()[0])})
    assert_all_close(*found)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda net: pickle.loads(pickle.dumps(net))])
def test_a_copy_shares_no_memory(clone):
    net, reference = twins()
    before = train(net, cl.SGD(0.1))
    train(reference, cl.SGD(0.1))
    assert_all_close(train(clone(net), cl.SGD(0.1, 0.5)), train(reference, cl.SGD(0.1, 0.5)))
    assert_all_close(net.state_dict(), before)


def test_python_threads_can_predict_at_once():
    net = cl.Network(LAYERS, SHAPE, CompiledEngine(2))
    batches = [examples(seed=seed)[0] for seed in range(40)]
    with ThreadPoolExecutor(4) as executor:
        np.testing.assert_array_equal(
            list(executor.map(net.predict, batches)), list(map(net.predict, batches))
        )


def test_the_number_of_threads(monkeypatch):
    monkeypatch.delenv("NUMBA_NUM_THREADS", raising=False)
    monkeypatch.setenv("OMP_NUM_THREADS", "5")
    assert default_threads() == CompiledEngine().threads == 5
    with pytest.raises(ValueError, match="threads must be a whole number"):
        CompiledEngine(0)


def test_a_setting_that_no_stage_heeds_is_left_to_the_layer(monkeypatch):
    plain = cl.Conv2D.defaults
    monkeypatch.setattr(cl.Conv2D, "defaults", lambda layer: plain(layer) | {"twist": 1})
    for twist, kind in [(1, "Fused"), (2, "Conv2D")]:
        monkeypatch.setattr(cl.Conv2D, "twist", twist, raising=False)
        assert cl.Network([cl.Conv2D(2, 3)], SHAPE, "numba").plan[0].kind == kind
