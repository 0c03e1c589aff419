import numpy as np
import pytest

import cnnlib as cl
from cnnlib.data.augment import Warp
from cnnlib.data.backgrounds import Paste
from cnnlib.engines.queued import QueuedEngine
from tests.training.on_each_rank import examples, fit, network, trainer


def draws(seed, *fits):
    seen = []

    def note(batch, rng):
        seen.append(rng.random())
        return batch

    teacher = trainer(None, network(seed=seed))
    for epochs in fits:
        fit(teacher, epochs=epochs, augment=note, validation=examples(5))
    return seen


def test_each_step_has_its_own_numbers_which_a_break_does_not_change():
    whole = draws(0, 3)
    assert len(set(whole)) == len(whole) == 6
    assert draws(0, 1, 2) == whole
    assert not set(draws(1, 3)) & set(whole)
    assert np.random.default_rng([0, 1]).random() not in whole


def test_the_altered_batch_is_what_is_learned_and_the_dataset_is_untouched():
    def double(batch, rng):
        batch *= 2
        return batch

    dataset = examples(12)
    doubled = cl.data.Dataset(dataset.inputs * 2, dataset.labels)
    np.testing.assert_equal(
        fit(trainer(None), dataset, augment=double), fit(trainer(None), doubled)
    )
    np.testing.assert_array_equal(dataset.inputs, examples(12).inputs)


def test_an_engine_that_queues_augments_too():
    class Queued(type(network().engine), QueuedEngine):
        def has_room_for(self, size):
            return True

        def feed(self, make):
            return make()

    warp = Warp(0.2, flip=True)
    queued = fit(trainer(None, network().copy(Queued())), augment=warp)
    np.testing.assert_equal(queued, fit(trainer(None), augment=warp))
    assert queued[1]["loss"] != fit(trainer(None))[1]["loss"]


def test_only_the_result_must_fit_the_network():
    cutouts = cl.data.Dataset(np.random.default_rng(0).random((8, 4, 5, 5)), [0, 1] * 4)
    teacher = trainer(None, cl.dense_network([(3, 5, 5), 2]))
    assert len(fit(teacher, cutouts, augment=Paste())[1]["loss"]) == 2
    with pytest.raises(cl.ShapeError, match=r"turned \(7, 4, 5, 5\) into \(7, 4, 5, 5\)"):
        fit(teacher, cutouts, augment=Warp())


def test_what_is_no_augmentation_is_refused():
    with pytest.raises(TypeError, match=r"function of \(batch, rng\)"):
        fit(trainer(None), augment=True)
    with pytest.raises(cl.ShapeError, match="augment must return"):
        fit(trainer(None), augment=lambda batch, rng: batch[1:])
