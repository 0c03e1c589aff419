import numpy as np

import cnnlib as cl
from cnnlib.basics.tables import StopAtLoss, encode_column, learn_column, open_model
from cnnlib.data.tables.columns import CategoryColumn, NumberColumn


def test_columns_are_encoded_as_the_library_does():
    rng = np.random.default_rng(0)
    numbers = np.where(rng.random(40) < 0.2, np.nan, rng.exponential(3, 40))
    words = rng.choice(np.array(["van", "bike", ""], object), 40)
    for values, kind in (numbers, NumberColumn), (words, CategoryColumn):
        taught = encode_column(values[30:], learn_column(values[:30]))
        np.testing.assert_allclose(taught, kind.fit("x", values[:30]).encode(values[30:]))


def test_both_stop_at_the_same_losses():
    for loss in 0.04, 0.05, 0.06:
        taught, general = cl.History(validation_loss=[1, loss]), cl.History(validation_loss=[loss])
        StopAtLoss(0.05).after_epoch(None, taught)
        cl.StopAtLoss(0.05).after_epoch(None, general)
        assert taught.stopped == general.stopped
        assert bool(taught.stopped) == (loss < 0.06)


def test_a_model_file_comes_apart(tmp_path):
    network = cl.dense_network([3, 5, 2])
    cl.Classifier(network, ["no", "oui ✓"]).save(tmp_path / "model")
    description, arrays = open_model((tmp_path / "model").read_bytes())
    assert description["details"]["class_names"] == ["no", "oui ✓"]
    np.testing.assert_equal(arrays, network.state_dict())
