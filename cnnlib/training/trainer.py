"""The training loop."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from cnnlib.arrays import Array, whole_number
from cnnlib.data import Dataset
from cnnlib.data.augment import Augmentation
from cnnlib.data.pairs import Augmenter
from cnnlib.losses import ClassLoss, Loss, SoftmaxCrossEntropy
from cnnlib.model_file.errors import FilePath
from cnnlib.network import Network
from cnnlib.optimizers import Optimizer
from cnnlib.shapes import check_batch
from cnnlib.training.callbacks import Callback
from cnnlib.training.divergence import Guard
from cnnlib.training.group import ProcessGroup
from cnnlib.training.history import History, Score
from cnnlib.training.interrupts import uninterrupted
from cnnlib.training.learner import Outcome
from cnnlib.training.progress import progress_bar
from cnnlib.training.queued import QueuedSteps, can_queue
from cnnlib.training.resuming import SavedRun

type TakeSteps = Callable[[list[Array]], Iterator[Outcome]]


class Trainer:
    """Teach a network: go forward, measure the loss, go backward, and let the optimiser step.

    Ctrl-C never leaves an update half done. After it, or after an error, the figures so far are
    in `history`, and `fit` can be called again. With a `team`, several processes share each batch.
    """

    @np.errstate(over="ignore", invalid="ignore")  # The guard's error says more than a warning.
    def learn(self, batch: Array, targets: Array, check: bool = True) -> tuple[Array, Array]:
        """Take one step on the engine's own arrays, and return the loss and the outputs."""
        outputs = self.network.forward_on_engine(batch)
        loss, gradient = self.loss.compute(outputs, targets)
        loss = self.team.mean(loss)
        if check:  # A GPU's queue checks later, so as not to wait here.
            self.guard.check_loss(float(loss), self.optimizer.steps)
        self.network.backward_on_engine(gradient)
        self.team.exchange()
        with uninterrupted():
            self.optimizer.step()
        return loss, outputs

    def step(self, inputs: ArrayLike, targets: ArrayLike) -> float:
        """Update the weights from one batch, and return its mean loss before the update."""
        batch = self.network.accept(inputs)
        checked = self.loss.accept(targets, (len(batch), *self.network.output_shape))
        if not self._fitting:  # `fit` has compared the whole dataset.
            self.team.require_same(inputs=inputs, targets=checked, optimizer=self.optimizer)
        mine = self.team.share(len(batch))
        wanted = self.network.engine.from_numpy(checked[mine])
        self.guard.before_step()
        loss, outputs = self.learn(batch[mine], wanted)
        if self._fitting:
            self._right = self.team.total(int(self.loss.count_right(outputs, wanted)))
        return float(loss)

    def __init__(
        self,
        network: Network,
        loss: Loss,
        optimizer: Optimizer,
        *,
        team: ProcessGroup | None = None,
    ) -> None:
        if not (isinstance(loss, Loss) and isinstance(optimizer, Optimizer)):
            raise TypeError(
                "A Trainer takes a network, a loss and an optimiser, as in Trainer(net, "
                f"SoftmaxCrossEntropy(), SGD(0.01)), but gets {loss!r} and {optimizer!r}."
            )
        if isinstance(loss, SoftmaxCrossEntropy) and network.ends_in_softmax:
            raise ValueError(
                "SoftmaxCrossEntropy applies softmax itself, and twice would stunt learning. "
                "Remove the last Softmax(); for probabilities, use softmax(net.predict(inputs))."
            )
        if not isinstance(team, ProcessGroup | None):
            raise TypeError(f"team must be a team, as in team=MPITeam(), not {team!r}.")
        optimizer.attach(network.parameters, network.engine)
        self.network, self.loss, self.optimizer = network, loss, optimizer
        self.history, self.epochs_begun = History(), 0
        self.class_names: list[str] | None = None
        """Those of the outputs, once `fit` has had a dataset that names them."""
        self.guard, self.team = Guard(network, optimizer), team or ProcessGroup()
        self.team.join(network)
        self._fitting, self._right = False, 0

    def evaluate(self, dataset: Dataset) -> Score:
        """Measure the loss and the accuracy, in inference mode. Classes are matched by name."""
        targets = self._targets_of(dataset := _checked(dataset).numbered_as(self.class_names))
        outputs = self.network.predict(dataset)
        right = int(self.loss.count_right(outputs, targets))
        return self._score(self.loss(outputs, targets)[0], right / targets.size)

    def fit(
        self,
        dataset: Dataset,
        epochs: int = 1,
        batch_size: int = 64,
        *,
        validation: Dataset | None = None,
        augment: Augmentation | None = None,
        callbacks: Sequence[Callback] = (),
        checkpoint: FilePath | None = None,
        shuffle: bool = True,
        progress: bool = True,
    ) -> History:
        """Go through the dataset `epochs` times, a `step` for each batch, and return the history.

        Each epoch has a new order, which follows from the network's seed. The validation set is
        scored after each epoch, and never learned from. `augment(batch, rng)` alters each training
        batch, with a generator that follows from the seed, the epoch and the step. Only its result
        need fit the network, so the dataset may hold, say, cut-outs with a fourth channel. Where
        the targets are pictures, a `Warp` moves them too.

        With a `checkpoint` file, the run is saved after each epoch. If the file is there already,
        the run carries on from it, until it has done `epochs` in all, and ends as if never broken.
        """
        network, team, epochs = self.network, self.team, whole_number("epochs", epochs)
        names = _checked(dataset).class_names
        if names and not set(names) <= set(self.class_names or ()):
            self.class_names = names
        dataset = dataset.numbered_as(self.class_names)
        augmenter = None if augment is None else Augmenter(augment, dataset, network.input_shape)
        targets = self._targets_of(dataset, as_it_is=augment is None)
        steps = dataset.batch_count(batch_size, network.smallest_batch)
        # What would fail later fails now: unsuitable validation data, or too short a schedule.
        if validation is not None:
            self._targets_of(_checked(validation).numbered_as(self.class_names))
        history, savers, aloud = History(), [], progress and team.rank == 0
        if checkpoint is not None:
            settings = {"batch_size": int(batch_size), "shuffle": bool(shuffle)}
            savers = [SavedRun(checkpoint, self, callbacks, dataset, validation, augment, settings)]
            history = savers[0].resume(epochs, aloud)
        done = len(history.loss)
        self.optimizer.rate_at(self.optimizer.steps + (epochs - done) * steps - 1)
        team.require_same(dataset=dataset, validation=validation, optimizer=self.optimizer)
        team.require_same(epochs=epochs, batch_size=batch_size, shuffle=shuffle)

        take_steps: TakeSteps = partial(self._steps, dataset, augmenter)
        is_plain = augment is None and getattr(self.step, "__func__", None) is Trainer.step
        if is_plain and can_queue(network, [*callbacks, team]):
            take_steps = QueuedSteps(self, dataset, targets, record_each_epoch=bool(callbacks))

        self.history = history
        self.guard.reset()
        with progress_bar(aloud, epochs, steps, done) as bar:
            watchers = [bar, *callbacks, team, *savers]
            for watcher in watchers:
                watcher.before_fit(network, history)
            while len(history.loss) < epochs and not history.stopped:
                self.epochs_begun += 1
                rng = np.random.default_rng([network.seed, self.epochs_begun]) if shuffle else None
                batches = dataset.batch_indices(batch_size, rng, network.smallest_batch)
                if score := self._epoch(batches, take_steps(batches), targets, watchers):
                    if savers or len(history.loss) == epochs - 1:
                        self.guard.check_weights()
                    held_out = team.score(self.evaluate, validation) if validation else None
                    history.add_epoch(score, held_out)
                    for watcher in watchers:
                        watcher.after_epoch(network, history)
            for watcher in watchers:
                watcher.after_fit(network, history)
        self.guard.reset()
        return history

    def _steps(
        self, dataset: Dataset, augmenter: Augmenter | None, batches: list[Array]
    ) -> Iterator[Outcome]:
        """Take a step each time that an outcome is asked for."""
        for chosen in batches:
            inputs, targets = dataset.take(chosen), dataset.labels[chosen]
            step = self.optimizer.steps
            if augmenter:
                # Steps count from 1 here, as a last 0 would repeat the generator that shuffled.
                rng = np.random.default_rng([self.network.seed, self.epochs_begun, step + 1])
                inputs, targets = augmenter(inputs, targets, rng)
            self._fitting = True
            try:
                loss = self.step(inputs, targets)
            finally:
                self._fitting = False
            yield Outcome(step, loss, self._right)

    def _epoch(
        self,
        batches: list[Array],
        outcomes: Iterator[Outcome],
        targets: Array,
        watchers: Sequence[Callback],
    ) -> Score | None:
        """Record each step of an epoch. Return None if a callback cuts it short."""
        history, total_loss, total_right = self.history, 0.0, 0
        for chosen in batches:
            if history.stopped:
                return None
            step, loss, right = next(outcomes)
            total_loss += loss * len(chosen)
            total_right += right
            history.step_loss.append(loss)
            history.learning_rate.append(self.optimizer.rate_at(step))
            for watcher in watchers:
                watcher.after_step(self.network, history)
        return self._score(total_loss / len(targets), total_right / targets.size)

    def _targets_of(self, dataset: Dataset, as_it_is: bool = True) -> Array:
        if as_it_is:
            check_batch((len(dataset), *dataset.input_shape), self.network.input_shape)
        return self.loss.accept(dataset.labels, (len(dataset), *self.network.output_shape))

    def _score(self, loss: float, accuracy: float) -> Score:
        return Score(loss, accuracy if isinstance(self.loss, ClassLoss) else None)


def _checked(dataset: Dataset) -> Dataset:
    if not isinstance(dataset, Dataset):
        raise TypeError(
            f"Expected a Dataset but got {type(dataset).__name__}. "
            "Make one with data.Dataset(inputs, labels)."
        )
    return dataset
