import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import cnnlib as cl
from cnnlib import novelty as rule
from cnnlib.data.groups import unit_rows
from cnnlib.novelty import MOST_REMEMBERED, Novelty

FILES = Path(__file__).parent / "model_file/files"
CLASSES = np.random.default_rng(0).normal(size=(5, 64))


def runs(rng, classes=range(4), sittings=3, shots=14):
    """Features of photos taken in sittings, each of which gives near twins."""
    labels = np.repeat(list(classes), sittings * shots)
    sitting = np.arange(len(labels)) // shots
    scenes = rng.normal(0, 0.5, (sitting.max() + 1, 64))
    return (
        CLASSES[labels] + scenes[sitting] + rng.normal(0, 0.02, (len(labels), 64)),
        labels,
        sitting,
    )


def test_with_no_whitening_similarity_is_the_nearest_cosine():
    rng = np.random.default_rng(1)
    features, others = runs(rng)[0], rng.normal(size=(7, 64)) * 9
    expected = 1 - cdist(others, features, "cosine").min(axis=1)
    found = Novelty(unit_rows(features), 0).similarity(others)
    np.testing.assert_allclose(found, expected, atol=1e-5)


@pytest.mark.parametrize("whiten", [False, True])
def test_similarity_is_kernel_ridge_regression_on_mahalanobis_distances(whiten):
    rng = np.random.default_rng(1)
    features, labels, _ = runs(rng)
    others = runs(rng, range(5), shots=1)[0]
    within = np.mean([np.cov(features[labels == c].T, bias=True) for c in range(4)], axis=0)
    inverse = np.linalg.inv(whiten * within + np.trace(within) / 64 * np.eye(64))
    old, new = (cdist(x, features, "mahalanobis", VI=inverse) ** 2 for x in (features, others))
    old, new = (np.exp(-squares / old.mean()) for squares in (old, new))
    expected = new @ np.linalg.solve(old + rule.RIDGE * np.eye(len(old)), np.eye(4)[labels])
    far = [(rows + 1000).astype(np.float32) for rows in (features, others)]
    found = Novelty.fit(far[0], labels, whiten=whiten).similarity(far[1])
    np.testing.assert_allclose(found, expected.max(axis=1), atol=2e-3)


@pytest.mark.parametrize(("shots", "noise"), [(1, 0), (5, 0), (40, 0.02)])
def test_one_burst_a_class_keeps_its_like_and_refuses_the_rest(shots, noise):
    rng, labels = np.random.default_rng(0), np.arange(4).repeat(shots)
    novelty = Novelty.fit(CLASSES[labels] + rng.normal(0, noise, (4 * shots, 64)), labels)
    assert not novelty.refuses(CLASSES[:4] + rng.normal(0, 0.5, (4, 64))).any()
    assert novelty.refuses(rng.normal(size=(200, 64))).mean() > 0.7


def test_the_settings_are_those_that_the_benchmark_chose():
    chosen = json.loads(
        (Path(__file__).parents[1] / "benchmarks/results/novelty-choose.json").read_bytes()
    )["rows"]
    assert chosen["chosen"] == f"votes, keep {rule.KEEP}, rarer {rule.RARER}"


def test_a_mixture_of_two_classes_is_refused():
    rng, labels = np.random.default_rng(0), np.arange(200) % 4
    features, new = CLASSES[labels] + rng.normal(0, 1, (2, 200, 64))
    novelty = Novelty.fit(features, labels)
    assert 0.9 <= 1 - novelty.refuses(new).mean() < 0.99
    assert novelty.refuses((new[1:] + new[:-1]) / 2).mean() > 0.7


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ((np.eye(4), None), "each feature"),
        ((None, np.eye(3)), "need a whitening"),
        *(((np.eye(3), np.ones(shape)), "a row for each") for shape in [(2, 3), 3, (3, 0), ()]),
    ],
)
def test_arrays_that_do_not_fit_are_refused(arrays, cause):
    with pytest.raises(ValueError, match=cause):
        Novelty(np.eye(3), 0.5, *arrays)


def test_twins_do_not_set_the_threshold():
    known, strangers = [], []
    for seed in range(10):
        rng = np.random.default_rng(seed)
        novelty = Novelty.fit(*runs(rng)[:2], seed=seed)
        known.append(novelty.refuses(runs(rng, sittings=50, shots=1)[0]).mean())
        strangers.append(novelty.refuses(runs(rng, classes=[4], sittings=50, shots=1)[0]).mean())
    assert max(known) < 0.3 and np.mean(strangers) > 0.8


def test_held_out_features_set_the_threshold():
    rng = np.random.default_rng(2)
    held = runs(rng, sittings=50, shots=1)[0]
    novelty = Novelty.fit(*runs(rng)[:2], held, keep=0.8)
    assert novelty.refuses(held).mean() == pytest.approx(0.2, abs=0.01)


def test_a_rare_class_is_remembered_among_thousands():
    rng = np.random.default_rng(3)
    labels = np.repeat([0, 1], [5000, 5])
    features = CLASSES[labels] + rng.normal(0, 0.3, (len(labels), 64))
    novelty = Novelty.fit(features, labels, features[:50])
    assert len(novelty.remembered) == MOST_REMEMBERED
    assert novelty.similarity(features[-5:]).min() > 0.9


@pytest.mark.parametrize("file", ["photo-1", "whitened-1", "votes-1"])
def test_an_exported_file_refuses_what_the_classifier_does(tmp_path, file):
    runtime, rng = pytest.importorskip("onnxruntime"), np.random.default_rng(0)
    model = cl.load(FILES / f"{file}.safetensors")
    shape = model.network.input_shape
    inputs = (rng.random((81, *shape)) * rng.random((81, shape[0], 1, 1))).astype(np.float32)
    features = model.features(inputs)
    middle = np.sort(model.novelty.similarity(features))[39:41].mean()
    for novelty in model.novelty, replace(model.novelty, threshold=middle):
        model.novelty = novelty
        model.save(tmp_path / "model")
        cl.load(tmp_path / "model").export_onnx(tmp_path / "model.onnx")
        session = runtime.InferenceSession(tmp_path / "model.onnx")
        outputs, refused = session.run(None, {"inputs": inputs})
        assert [output.name for output in session.get_outputs()] == ["outputs", "refused"]
        assert refused.tolist() == [answer.label is None for answer in model.classify(inputs)]
        np.testing.assert_allclose(outputs, model.network.predict(inputs), atol=1e-4)
    assert refused.sum() == 40
