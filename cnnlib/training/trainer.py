"""The training loop."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from cnnlib.arrays import Array, DataError, in_range, whole_number
from cnnlib.data import Dataset
from cnnlib.data.augment import Augmentation
from cnnlib.data.pairs import Augmenter
from cnnlib.layers.activations import Sigmoid, Softmax
from cnnlib.layers.sequential import Sequential
from cnnlib.losses import LabelLoss, Loss, SoftmaxCrossEntropy
from cnnlib.losses.base import or_one
from cnnlib.losses.masks import MaskLoss
from cnnlib.model_file.errors import FilePath
from cnnlib.network import Network
from cnnlib.optimizers import Optimizer
from cnnlib.training.averaging import WeightAverage
from cnnlib.training.callbacks import Callback
from cnnlib.training.clipping import clip_gradients
from cnnlib.training.divergence import Guard
from cnnlib.training.group import ProcessGroup
from cnnlib.training.history import History, Score
from cnnlib.training.interrupts import uninterrupted
from cnnlib.training.learner import Outcome
from cnnlib.training.progress import progress_bar
from cnnlib.training.queued import QueuedSteps, can_queue
from cnnlib.training.resuming import SavedRun
from cnnlib.training.scoring import Sizes, evaluate, score_of

type TakeSteps = Callable[[list[Array]], Iterator[Outcome]]


class Trainer:
    """Teach a network: go forward, measure the loss, go backward, and let the optimiser step.

    Ctrl-C never leaves an update half done. After it, or after an error, the figures so far are
    in `history`, and `fit` can be called again. With a `team`, several processes share each batch.

    With `clip_norm`, the gradients are scaled down wherever their joint length is above that.
    With `average_decay`, such as 0.99, `averaged` is a network that holds a moving average of the
    weights.
    """

    @np.errstate(over="ignore", invalid="ignore")  # The guard's error says more than a warning.
    def learn(self, batch: Array, targets: Array, check: bool = True) -> tuple[Array, Array]:
        """Take one step on the engine's own arrays, and return the loss and the outputs."""
        outputs = self.network.forward_on_engine(batch)
        loss, gradient = self.network.engine.compute_loss(self.loss, outputs, targets)
        loss = self.team.mean(loss)
        if check:  # A GPU's queue checks later, so as not to wait here.
            self.guard.check_loss(float(loss), self.optimizer.steps)
        self.network.backward_on_engine(gradient)
        self.team.exchange()
        if self.clip_norm is not None:
            clip_gradients(self.network.parameters.values(), self.clip_norm, self.network.engine)
        with uninterrupted():
            self.optimizer.step()
            if self.average:
                self.average.update()
        return loss, outputs

    def step(self, inputs: ArrayLike, targets: ArrayLike) -> float:
        """Update the weights from one batch, and return its mean loss before the update."""
        batch = self.network.accept(inputs)
        checked = self.loss.accept(targets, self.network.output_shape_for(batch.shape))
        if not self._fitting:  # `fit` has compared the whole dataset.
            self.team.require_same(inputs=inputs, targets=checked, optimizer=self.optimizer)
        sizes = Sizes.of(self.loss, checked)
        mine = self.team.share(sizes.weights)
        wanted = self.network.engine.from_numpy(checked[mine])
        self.guard.before_step()
        loss, outputs = self.learn(batch[mine], wanted)
        if self._fitting:
            right = self.team.total(int(self.loss.count_right(outputs, wanted)))
            self._tally = right, *sizes.total()
        return float(loss)

    def __init__(
        self,
        network: Network,
        loss: Loss,
        optimizer: Optimizer,
        *,
        team: ProcessGroup | None = None,
        clip_norm: float | None = None,
        average_decay: float | None = None,
    ) -> None:
        if not (isinstance(loss, Loss) and isinstance(optimizer, Optimizer)):
            raise TypeError(
                "A Trainer takes a network, a loss and an optimiser, as in Trainer(net, "
                f"SoftmaxCrossEntropy(), SGD(0.01)), but gets {loss!r} and {optimizer!r}."
            )
        _check_raw_scores(network, loss)
        if not isinstance(team, ProcessGroup | None):
            raise TypeError(f"team must be a team, as in team=MPITeam(), not {team!r}.")
        self.clip_norm = None if clip_norm is None else in_range("clip_norm", clip_norm, 1e-30)
        self.average = None if average_decay is None else WeightAverage(network, average_decay)
        optimizer.attach(network.parameters, network.engine)
        self.network, self.loss, self.optimizer = network, loss, optimizer
        self.history, self.epochs_begun = History(), 0
        self.class_names: list[str] | None = None
        """Those of the outputs, once `fit` has had a dataset that names them."""
        self.guard, self.team = Guard(network, optimizer, self.average), team or ProcessGroup()
        self.team.join(network)
        self.team.require_same(clip_norm=self.clip_norm, average_decay=average_decay)
        if self.average:
            self.average.restart()  # The team may have given the network other weights.
        self._fitting, self._tally = False, (0, 1.0, 1)

    @property
    def averaged(self) -> Network:
        """The network that holds the average of the weights, to predict with or to save."""
        if self.average is None:
            raise AttributeError(
                "This trainer keeps no average of the weights. Make it with average_decay=0.99."
            )
        return self.average.network

    def evaluate(self, dataset: Dataset, *, averaged: bool = False) -> Score:
        """Measure the loss and the accuracy, in inference mode. Classes are matched by name.

        Where pixels are classed, the score has `iou` and `class_iou` too.
        """
        targets = self._targets_of(dataset := _checked(dataset).numbered_as(self.class_names))
        return evaluate(self.averaged if averaged else self.network, self.loss, dataset, targets)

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
        blank = (self.loss.ignore_index or 0) if isinstance(self.loss, LabelLoss) else None
        shape = network.input_shape
        augmenter = (
            None if augment is None else Augmenter(augment, dataset, shape, blank, network.takes)
        )
        # An augmentation may make the inputs fit. It keeps their size if the targets are pictures.
        as_it_is = augmenter is None or (augmenter.paired and network.takes(dataset.input_shape))
        targets = self._targets_of(dataset, as_it_is)
        steps = dataset.batch_count(batch_size, network.smallest_batch)
        # What would fail later fails now: unsuitable validation data, or too short a schedule.
        if validation is not None:
            named = _checked(validation).numbered_as(self.class_names)
            sizes = Sizes.of(self.loss, self._targets_of(named))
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
                if score := self._epoch(batches, take_steps(batches), watchers):
                    if savers or len(history.loss) == epochs - 1:
                        self.guard.check_weights()
                    held_out = team.score(self.evaluate, validation, sizes) if validation else None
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
            # This tally stands if a subclass's `step` leaves none.
            self._fitting, self._tally = True, (0, len(chosen), targets.size)
            try:
                loss = self.step(inputs, targets)
            finally:
                self._fitting = False
            yield Outcome(step, loss, *self._tally)

    def _epoch(
        self,
        batches: list[Array],
        outcomes: Iterator[Outcome],
        watchers: Sequence[Callback],
    ) -> Score | None:
        """Record each step of an epoch. Return None if a callback cuts it short."""
        history, total_loss, total_weight, total_right, total_count = self.history, 0.0, 0.0, 0, 0
        for _ in batches:
            if history.stopped:
                return None
            step, loss, right, weight, count = next(outcomes)
            total_loss, total_weight = total_loss + loss * weight, total_weight + weight
            total_right, total_count = total_right + right, total_count + count
            history.step_loss.append(loss)
            history.learning_rate.append(self.optimizer.rate_at(step))
            for watcher in watchers:
                watcher.after_step(self.network, history)
        return score_of(self.loss, total_loss / or_one(total_weight), total_right, total_count)

    def _targets_of(self, dataset: Dataset, as_it_is: bool = True) -> Array:
        network = self.network
        shape = network.output_shape_for(
            (len(dataset), *(dataset if as_it_is else network).input_shape)
        )
        targets = self.loss.accept(dataset.labels, shape)
        if not self.loss.count_targets(targets).any():
            raise DataError("Every label in this dataset is the loss's ignore_index.")
        return targets


def _check_raw_scores(network: Network, loss: Loss) -> None:
    if isinstance(loss, SoftmaxCrossEntropy) and network.ends_in_softmax:
        raise ValueError(
            "SoftmaxCrossEntropy applies softmax itself, and twice would stunt learning. "
            "Remove the last Softmax(); for probabilities, use softmax(net.predict(inputs))."
        )
    last = network.layers[-1]
    while isinstance(last, Sequential):
        last = last.layers[-1]
    if isinstance(loss, MaskLoss) and isinstance(last, Sigmoid | Softmax):
        raise ValueError(
            f"{type(loss).__name__} turns raw scores into probabilities itself, and twice would "
            f"stunt learning. Remove the last {last!r}; an output above 0 then means yes."
        )


def _checked(dataset: Dataset) -> Dataset:
    if not isinstance(dataset, Dataset):
        raise TypeError(
            f"Expected a Dataset but got {type(dataset).__name__}. "
            "Make one with data.Dataset(inputs, labels)."
        )
    return dataset
