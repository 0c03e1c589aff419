import numpy as np
import pytest

import cnnlib as cl
from booktools.train_digits import train_digits
from cnnlib.apps.recipes import mnist
from cnnlib.data.handwriting import Handwriting
from cnnlib.data.handwriting.hands import Rewrite


@pytest.fixture(scope="module")
def digits():
    return cl.data.mnist()[0][:2000]


def test_the_recipe_learns_without_the_test_set(digits, monkeypatch):
    monkeypatch.setattr(mnist, "mnist", lambda: (digits[:1600], None))
    model = cl.train("mnist", epochs=2, engine="numpy", progress=False)
    assert isinstance(model.preprocessing, Handwriting)
    assert (model.probabilities(digits[1600:]).argmax(1) == digits.labels[1600:]).mean() > 0.85


def test_the_script_makes_the_shipped_layers_with_16_bit_weights(digits):
    made = train_digits(digits[:100], epochs=2, seed=0, engine="numpy").network.state_dict()
    shipped = cl.load("digits").network.state_dict()
    assert {k: v.shape for k, v in made.items()} == {k: v.shape for k, v in shipped.items()}
    for weights in [*made.values(), *shipped.values()]:
        assert weights.ndim < 2 or (weights == weights.astype(np.float16)).all()


def test_rewriting_changes_digits_and_keeps_their_labels(digits):
    some, rng = digits[:200], np.random.default_rng(0)
    changed = Rewrite()(some.inputs, rng)
    assert changed.dtype == np.float32 and 0 <= changed.min() and changed.max() <= 1
    assert np.abs(changed - some.inputs).mean(axis=(1, 2, 3)).min() > 0.005
    assert (cl.load("digits").probabilities(changed).argmax(1) == some.labels).mean() > 0.96
    assert np.allclose(Rewrite(0)(some.inputs, rng), some.inputs, atol=0.01)
