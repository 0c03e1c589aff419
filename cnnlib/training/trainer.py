"""The training loop."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cnnlib.arrays import Array, whole_number
from cnnlib.data import Dataset
from cnnlib.data.augment import Augmentation
from cnnlib.losses import ClassLoss, Loss, SoftmaxCrossEntropy
from cnnlib.model_file.errors import FilePath
from cnnlib.network import Network
from cnnlib.optimizers import Optimizer
from cnnlib.shapes import ShapeError, check_batch
from cnnlib.training.callbacks import Callback
from cnnlib.training.history import History, Score
from cnnlib.training.interrupts import uninterrupted
from cnnlib.training.progress import progress_bar
from cnnlib.training.queued import Outcome, QueuedSteps, can_queue
from cnnlib.training.resuming import SavedRun
from cnnlib.training.team import Team


class DivergedError(FloatingPointError):
    """The loss is no longer a finite number."""


class Trainer:
    """Teach a network: go forward, measure the loss, go backward, and let the optimiser step.

    Ctrl-C never leaves an update half done. After it, or after an error, the figures so far are
    in `history`, and `fit` can be called again. With a `team`, several processes share each batch.
    """

    def __init__(
        self, network: Network, loss: Loss, optimizer: Optimizer, *, team: Team | None = None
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
        if not isinstance(team, Team | None):
            raise TypeError(f"team must be a team, as in team=MPITeam(), not {team!r}.")
        optimizer.attach(network.parameters, network.engine)
        self.network, self.loss, self.optimizer = network, loss, optimizer
        self.history = History()
        self.epochs_begun = 0
        self.team = team or Team()
        self.team.join(network)

    def step(self, inputs: ArrayLike, targets: ArrayLike) -> float:
        """Update the weights from one batch, and return its mean loss before the update."""
        batch = self.network.accept(inputs)
        checked = self.loss.accept(targets, (len(batch), *self.network.output_shape))
        self.team.require_same(inputs=inputs, targets=checked, optimizer=self.optimizer)
        mine = self.team.share(len(batch))
        return float(self._learn(batch[mine], self.network.engine.from_numpy(checked[mine]))[0])

    def evaluate(self, dataset: Dataset) -> Score:
        """Measure the loss and the accuracy on a dataset, in inference mode."""
        targets = self._targets_of(dataset)
        outputs = self.network.predict(dataset)
        loss = self.loss(outputs, targets)[0]
        return self._score(loss, int(self._count_right(outputs, targets)) / len(dataset))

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
        """Go through the dataset `epochs` times, in mini-batches, and return the history.

        Each epoch has a new order, which follows from the network's seed. The validation set is
        scored after each epoch, and never learned from. `augment(batch, rng)` alters each training
        batch, with a generator that follows from the seed, the epoch and the step. Only its result
        need fit the network, so the dataset may hold, say, cut-outs with a fourth channel.

        With a `checkpoint` file, the run is saved after each epoch. If the file is there already,
        the run carries on from it, until it has done `epochs` in all, and ends as if never broken.
        """
        epochs = whole_number("epochs", epochs)
        if not (augment is None or callable(augment)):
            raise TypeError(f"augment must be a function of (batch, rng), not {augment!r}.")
        targets = self._targets_of(dataset, as_it_is=augment is None)
        steps = dataset.batch_count(batch_size, self.network.smallest_batch)
        # What would fail later fails now: unsuitable validation data, or too short a schedule.
        if validation is not None:
            self._targets_of(validation)
        team, history, savers = self.team, History(), []
        if checkpoint is not None:
            settings = {"batch_size": int(batch_size), "shuffle": bool(shuffle)}
            settings["augmentation"] = augment is not None
            savers = [SavedRun(checkpoint, self, callbacks, dataset, validation, settings)]
            history = savers[0].resume(epochs, aloud=progress and team.rank == 0)
        done = len(history.loss)
        self.optimizer.rate_at(self.optimizer.steps + (epochs - done) * steps - 1)
        team.require_same(dataset=dataset, validation=validation, optimizer=self.optimizer)
        team.require_same(epochs=epochs, batch_size=batch_size, shuffle=shuffle)

        take_steps: Callable[[list[Array]], Iterator[Outcome]]
        if augment is None and can_queue(self.network, [*callbacks, team]):
            take_steps = QueuedSteps(self, dataset, targets)
        else:
            take_steps = partial(self._steps, dataset, targets, augment)

        self.history = history
        with progress_bar(progress and team.rank == 0, epochs, steps, done) as bar:
            watchers = [bar, *callbacks, team, *savers]
            for watcher in watchers:
                watcher.before_fit(self.network, history)
            while len(history.loss) < epochs and not history.stopped:
                score = self._epoch(dataset, take_steps, batch_size, shuffle, watchers)
                if score is not None:
                    held_out = team.score(self.evaluate, validation) if validation else None
                    history.add_epoch(score, held_out)
                    for watcher in watchers:
                        watcher.after_epoch(self.network, history)
            for watcher in watchers:
                watcher.after_fit(self.network, history)
        return history

    def _epoch(
        self,
        dataset: Dataset,
        take_steps: Callable[[list[Array]], Iterator[Outcome]],
        batch_size: int,
        shuffle: bool,
        watchers: Sequence[Callback],
    ) -> Score | None:
        """Learn from every example once. Return None if a callback cuts the epoch short."""
        network, history = self.network, self.history
        self.epochs_begun += 1
        rng = np.random.default_rng([network.seed, self.epochs_begun]) if shuffle else None
        total_loss = total_right = 0.0
        batches = dataset.batch_indices(batch_size, rng, network.smallest_batch)
        outcomes = take_steps(batches)
        for chosen in batches:
            if history.stopped:
                return None
            step, loss, right = next(outcomes)
            total_loss += loss * len(chosen)
            total_right += right
            history.step_loss.append(loss)
            history.learning_rate.append(self.optimizer.rate_at(step))
            for watcher in watchers:
                watcher.after_step(network, history)
        return self._score(total_loss / len(dataset), total_right / len(dataset))

    def _steps(
        self, dataset: Dataset, targets: Array, augment: Augmentation | None, batches: list[Array]
    ) -> Iterator[Outcome]:
        """Take a step each time that an outcome is asked for."""
        for chosen in batches:
            mine = self.team.share(len(chosen))
            if augment is None:
                inputs = dataset.take(chosen[mine])
            else:
                # Every process alters the whole batch, to draw what one process alone would.
                inputs = self._augmented(dataset.take(chosen), augment)[mine]
            wanted = self.network.engine.from_numpy(targets[chosen[mine]])
            loss, outputs = self._learn(self.network.accept(inputs), wanted)
            right = self.team.total(int(self._count_right(outputs, wanted)))
            yield Outcome(self.optimizer.steps - 1, float(loss), right)

    def _augmented(self, batch: Array, augment: Augmentation) -> Array:
        # Steps count from 1 here, as a last 0 would repeat the generator that shuffled the epoch.
        rng = np.random.default_rng(
            [self.network.seed, self.epochs_begun, self.optimizer.steps + 1]
        )
        altered = np.asarray(augment(batch, rng))
        wanted = (len(batch), *self.network.input_shape)
        if altered.shape != wanted:
            raise ShapeError(
                f"augment must return a batch that fits the network, shaped {wanted}, "
                f"but it turned {batch.shape} into {altered.shape}."
            )
        return altered

    def _learn(self, batch: Array, targets: Array, check: bool = True) -> tuple[Array, Array]:
        """Take one step, and return the loss and the outputs, all in the engine's arrays."""
        # An overflow ends in a loss that is not finite, whose error says more than NumPy's warning.
        with np.errstate(over="ignore", invalid="ignore"):
            outputs = self.network.forward_on_engine(batch)
            loss, gradient = self.loss.compute(outputs, targets)
            loss = self.team.mean(loss)
            if check:
                self._check_loss(float(loss), self.optimizer.steps)
            self.network.body.backward_to_parameters(gradient)
            self.team.exchange()
            with uninterrupted():
                self.optimizer.step()
        return loss, outputs

    def _check_loss(self, loss: float, step: int) -> None:
        if not math.isfinite(loss):
            raise DivergedError(
                f"The loss became {loss} at step {step + 1}. Most often "
                "the learning rate is too high: start again with a new network and a tenth of "
                f"{self.optimizer.rate_at(step):g}, or add a warm-up. Check "
                "too that inputs and targets are scaled to about 1 in size."
            )

    def _targets_of(self, dataset: Dataset, as_it_is: bool = True) -> Array:
        if not isinstance(dataset, Dataset):
            raise TypeError(
                f"Expected a Dataset but got {type(dataset).__name__}. "
                "Make one with data.Dataset(inputs, labels)."
            )
        if as_it_is:
            check_batch((len(dataset), *dataset.input_shape), self.network.input_shape)
        return self.loss.accept(dataset.labels, (len(dataset), *self.network.output_shape))

    def _count_right(self, outputs: Array, targets: Array) -> Any:
        if not isinstance(self.loss, ClassLoss):
            return 0
        return (outputs.argmax(axis=1) == targets).sum()

    def _score(self, loss: float, accuracy: float) -> Score:
        return Score(loss, accuracy if isinstance(self.loss, ClassLoss) else None)
