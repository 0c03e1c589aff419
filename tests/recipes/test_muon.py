import numpy as np

import cnnlib as cl
from cnnlib.apps.recipes.muon import FILTER_RATE, Muon, orthogonalize
from cnnlib.basics import ingredients
from cnnlib.engines import get_engine


def test_orthogonalizing_keeps_the_singular_vectors_and_evens_out_the_values():
    rng = np.random.default_rng(0)
    left, _, right = np.linalg.svd(rng.normal(size=(6, 20)), full_matrices=False)
    matrix = left * np.geomspace(1, 20, 6) @ right
    core = left.T @ orthogonalize(matrix, get_engine("numpy")) @ right.T
    np.testing.assert_allclose(core, np.diag(np.diag(core)), atol=1e-12)
    assert 0.6 < np.diag(core).min() and np.diag(core).max() < 1.25


def test_on_every_engine_it_steps_as_chapter_30s_muon_and_adamw_do(engine):
    rng = np.random.default_rng(0)
    batch = rng.normal(size=(3, 2, 4, 5)), rng.integers(2, size=(3, 2, 3))
    layers = [*cl.models.block(4, 3), cl.Conv2D(2, 1)]
    ours, theirs = (cl.Network(layers, (2, 4, 5), on) for on in (engine, "numpy"))
    filters, *others = theirs.parameters
    groups = ([filters], ingredients.Muon(FILTER_RATE * 0.01)), (others, cl.AdamW(0.01))
    for network, optimizer in ((ours, Muon(0.01)), (theirs, ingredients.Groups(*groups))):
        trainer = cl.Trainer(network, cl.SoftmaxCrossEntropy(), optimizer)
        for _ in range(3):
            trainer.step(*batch)
    for name, wanted in theirs.state_dict().items():
        np.testing.assert_allclose(ours.state_dict()[name], wanted, atol=1e-4, err_msg=name)
