import signal
import threading

import numpy as np
import pytest

import cnnlib as cl
from cnnlib.data import Dataset

TRAIN, VALIDATION = cl.data.iris().split(0.2)


def trainer_for(engine="numpy", seed=0, rate=0.03, middle=()):
    net = cl.Network([cl.Dense(8), *middle, cl.Tanh(), cl.Dense(3)], 4, engine, seed)
    return cl.Trainer(net, cl.SoftmaxCrossEntropy(), cl.Adam(rate))


def test_iris_is_learned_and_recorded(engine):
    trainer = trainer_for(engine)
    history = trainer.fit(TRAIN, 30, 16, validation=VALIDATION, progress=False)
    assert history.validation_accuracy[-1] >= 0.9 and history.stopped is None
    assert len(history.step_loss) == len(history.learning_rate) == 30 * 8
    assert len(history.loss) == len(history.accuracy) == len(history.validation_loss) == 30
    assert history.loss[0] == pytest.approx(
        np.average(history.step_loss[:8], weights=[2] * 7 + [1])
    )
    right = trainer.network.predict(VALIDATION.inputs).argmax(axis=1) == VALIDATION.labels
    assert trainer.evaluate(VALIDATION) == (history.validation_loss[-1], right.mean())
    assert repr(history).splitlines()[-1].split()[0] == "30"


def test_fit_is_its_steps(engine):
    whole, stepped = trainer_for(engine), trainer_for(engine)
    history = whole.fit(TRAIN, batch_size=50, shuffle=False, progress=False)
    assert history.step_loss == [stepped.step(*batch) for batch in TRAIN.batches(50)]
    np.testing.assert_equal(whole.network.state_dict(), stepped.network.state_dict())


def test_the_same_seed_gives_the_same_bits_with_or_without_validation_or_a_pause(engine):
    first, second, other = (trainer_for(engine, s, middle=[cl.Dropout(0.3)]) for s in (1, 1, 2))
    losses = first.fit(TRAIN, 2, 32, validation=VALIDATION, progress=False).step_loss
    paused = [second.fit(TRAIN, 1, 32, progress=False).step_loss for _ in range(2)]
    assert losses == paused[0] + paused[1]
    np.testing.assert_equal(first.network.state_dict(), second.network.state_dict())
    assert other.fit(TRAIN, 2, 32, progress=False).step_loss != losses


def test_each_epoch_shows_every_example_in_a_new_order():
    trainer = trainer_for(rate=0)
    history = trainer.fit(TRAIN, 2, 1, progress=False)
    first, second = history.step_loss[:120], history.step_loss[120:]
    assert first != second and sorted(first) == sorted(second)
    assert history.accuracy[0] == trainer.evaluate(TRAIN).accuracy


def test_numbers_can_be_predicted_too(engine):
    inputs = np.linspace(-1, 1, 20)[:, None]
    trainer = cl.Trainer(cl.dense_network([1, 1], engine=engine), cl.SquaredError(), cl.SGD(0.3))
    history = trainer.fit(Dataset(inputs, 3 * inputs[:, 0] - 1), 60, progress=False)
    assert history.loss[-1] < 1e-6 and history.accuracy == []


def test_batch_norm_survives_a_last_batch_of_one(engine):
    history = trainer_for(engine, middle=[cl.BatchNorm()]).fit(TRAIN[:21], 1, 10, progress=False)
    assert len(history.step_loss) == 2


def test_stop_at_a_loss():
    stop = [cl.StopAtLoss(0.3)]
    history = trainer_for().fit(TRAIN, 99, validation=VALIDATION, callbacks=stop, progress=False)
    assert history.validation_loss[-1] <= 0.3 < min(history.validation_loss[:-1])
    assert history.stopped == "the validation loss reached 0.3"


def test_stop_early_brings_back_the_best_weights(engine):
    misleading = Dataset(VALIDATION.inputs, (VALIDATION.labels + 1) % 3)
    trainer, stop = trainer_for(engine), cl.StopEarly(patience=4)
    history = trainer.fit(TRAIN, 99, validation=misleading, callbacks=[stop], progress=False)
    assert len(history.loss) == stop.best_epoch + 4
    assert trainer.evaluate(misleading).loss == min(history.validation_loss)


def test_a_callback_can_stop_in_the_middle_of_an_epoch():
    class ThreeSteps(cl.Callback):
        def after_step(self, network, history):
            history.stopped = "enough" if len(history.step_loss) == 3 else None

    history = trainer_for().fit(TRAIN, 5, 10, callbacks=[ThreeSteps()], progress=False)
    assert (len(history.step_loss), history.loss, history.stopped) == (3, [], "enough")


def test_ctrl_c_in_the_middle_of_an_update_lets_the_update_finish():
    class Interrupted(cl.SGD):
        def settings(self):
            if self.steps == 2:
                signal.raise_signal(signal.SIGINT)
            return super().settings()

    broken, whole = (
        cl.Trainer(cl.dense_network([4, 5, 3]), cl.Hinge(), kind(0.1))
        for kind in (Interrupted, cl.SGD)
    )
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        broken.fit(TRAIN, 9, 60, progress=False)
    assert signal.signal(signal.SIGINT, usual) is signal.default_int_handler
    whole.fit(TRAIN, 1, 60, progress=False)
    np.testing.assert_equal(broken.network.state_dict(), whole.network.state_dict())
    assert broken.fit(TRAIN, progress=False).loss == whole.fit(TRAIN, progress=False).loss


def test_training_works_off_the_main_thread(engine):
    trainer = trainer_for(engine)
    thread = threading.Thread(target=lambda: trainer.fit(TRAIN, progress=False))
    thread.start()
    thread.join()
    assert len(trainer.history.loss) == 1


@pytest.mark.filterwarnings("error")
def test_a_loss_that_blows_up_stops_with_advice(engine):
    trainer = cl.Trainer(cl.dense_network([4, 8, 1], engine=engine), cl.SquaredError(), cl.SGD(50))
    with pytest.raises(cl.DivergedError, match="learning rate is too high.*a tenth of 50"):
        trainer.fit(TRAIN, 99, progress=False)
    assert np.isfinite(trainer.history.step_loss).all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"dataset": TRAIN.inputs}, "Expected a Dataset"),
        ({"dataset": Dataset(TRAIN.inputs, TRAIN.labels + 1)}, "has the label 3"),
        ({"validation": Dataset(np.ones((2, 5)), [0, 1])}, r"takes \(batch, 4\)"),
        ({"epochs": 0}, "epochs must be"),
        ({"batch_size": 0.5}, "batch_size must be"),
        ({"epochs": 3}, "reaches 0 after 5 steps"),
    ],
)
def test_what_cannot_work_is_refused_before_the_first_step(arguments, message):
    trainer = trainer_for(rate=cl.schedules.LinearDecay(0.1, steps=5))
    with pytest.raises((ValueError, TypeError), match=message):
        trainer.fit(**{"dataset": TRAIN} | arguments)
    assert trainer.optimizer.steps == 0


class OwnSoftmax(cl.Softmax):
    pass


@pytest.mark.parametrize("last", [cl.Softmax(), OwnSoftmax(), cl.Sequential([cl.Softmax()])])
def test_softmax_twice_is_refused(last):
    with pytest.raises(ValueError, match="Remove the last Softmax"):
        cl.Trainer(cl.Network([cl.Dense(3), last], 4), cl.SoftmaxCrossEntropy(), cl.SGD())


def test_fit_takes_each_step_through_step(engine):
    class Counting(cl.Trainer):
        def step(self, inputs, targets):
            sizes.append(len(inputs))
            return super().step(inputs, targets)

    sizes = []
    Counting(cl.dense_network([4, 3], engine=engine), cl.Hinge(), cl.SGD()).fit(TRAIN, 1, 50)
    assert sizes == [50, 50, 20]


def test_classes_are_matched_by_name():
    later = VALIDATION[VALIDATION.labels > 0]
    lacking = Dataset(later.inputs, later.labels - 1, TRAIN.class_names[1:])
    trainer = trainer_for()
    history = trainer.fit(TRAIN, 30, 16, validation=lacking, progress=False)
    assert history.validation_accuracy[-1] == trainer.evaluate(later).accuracy > 0.8
    assert trainer.evaluate(lacking) == trainer.evaluate(later)
    with pytest.raises(cl.DataError, match="has the class 'rose', but training had only"):
        trainer.fit(TRAIN, validation=Dataset(later.inputs, later.labels - 1, ["setosa", "rose"]))


@pytest.mark.parametrize("by_hand", [False, True])
def test_a_diverged_run_keeps_what_it_had_learned(engine, by_hand):
    dataset = Dataset(TRAIN.inputs, cl.data.one_hot(TRAIN.labels, 3))
    network = cl.Network([cl.Dense(4), cl.BatchNorm(), cl.Dense(3)], 4, engine)
    optimizer = cl.SGD(lambda step: 0.05 if step < 60 else 100, momentum=0.5)
    trainer = cl.Trainer(network, cl.SquaredError(), optimizer)
    untrained = trainer.evaluate(dataset).loss
    with pytest.raises(cl.DivergedError, match="back as it was before step [3-6][0-9]"):
        if by_hand:
            for _ in range(200):
                trainer.step(dataset.inputs[::4], dataset.labels[::4])
        else:
            trainer.fit(dataset, 50, 30, progress=False)
    assert trainer.evaluate(dataset).loss < min(0.25, untrained / 2)
    optimizer.learning_rate = 0.01
    assert trainer.fit(dataset, 1, 30, progress=False).loss[0] < 0.25


def test_a_last_step_that_overflows_is_noticed(engine):
    network = cl.dense_network([4, 1], engine=engine)
    start = network.state_dict()
    with pytest.raises(cl.DivergedError, match="0.weight is not finite after step 1"):
        cl.Trainer(network, cl.SquaredError(), cl.SGD(3e38)).fit(TRAIN, 1, 120, progress=False)
    np.testing.assert_equal(network.state_dict(), start)
