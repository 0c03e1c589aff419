"""Callbacks: code that `fit` calls as it goes, and that may stop it."""

import math
from collections.abc import Mapping

import numpy as np

from cnnlib.arrays import Array, in_range, whole_number
from cnnlib.network import Network
from cnnlib.training.history import History


class Callback:
    """Override any of these. To end training, set `history.stopped` to the reason."""

    def before_fit(self, network: Network, history: History) -> None:
        """Called once, before the first step."""

    def after_step(self, network: Network, history: History) -> None:
        """Called after each update."""

    def after_epoch(self, network: Network, history: History) -> None:
        """Called after each whole epoch, once its figures are in the history."""

    def after_fit(self, network: Network, history: History) -> None:
        """Called once at the end, unless an error or Ctrl-C ended training."""

    def state_dict(self) -> dict[str, Array]:
        """Return what a checkpoint must keep for this callback to carry on after an epoch."""
        return {}

    def load_state_dict(self, arrays: Mapping[str, Array]) -> None:
        """Take back what `state_dict` gave. It is called after `before_fit`, when resuming."""


def watched_loss(history: History) -> tuple[str, float]:
    """Name and return the last validation loss or, with no validation set, the training loss."""
    if history.validation_loss:
        return "validation loss", history.validation_loss[-1]
    return "loss", history.loss[-1]


class StopAtLoss(Callback):
    """Stop when an epoch's loss reaches `target`: the validation loss, if there is one."""

    def __init__(self, target: float) -> None:
        self.target = in_range("target", target)

    def after_epoch(self, network: Network, history: History) -> None:
        name, loss = watched_loss(history)
        if loss <= self.target:
            history.stopped = f"the {name} reached {self.target:g}"


class StopEarly(Callback):
    """Stop when `patience` epochs bring no new lowest loss: the validation loss, if there is one.

    When `fit` ends, the network gets back the weights of its best epoch, `best_epoch` (counted
    from 1), unless `restore_best` is false.
    """

    def __init__(self, patience: int = 3, restore_best: bool = True) -> None:
        self.patience = whole_number("patience", patience)
        self.restore_best = restore_best

    def before_fit(self, network: Network, history: History) -> None:
        self.best_loss, self.best_epoch = math.inf, 0
        self._best_state: dict[str, Array] | None = None
        self._network = network

    def after_epoch(self, network: Network, history: History) -> None:
        name, loss = watched_loss(history)
        if loss < self.best_loss:
            self.best_loss, self.best_epoch = loss, len(history.loss)
            self._best_state = network.state_dict() if self.restore_best else None
        elif len(history.loss) - self.best_epoch >= self.patience:
            history.stopped = f"the {name} was lowest at epoch {self.best_epoch}"

    def after_fit(self, network: Network, history: History) -> None:
        if self._best_state is not None:
            network.load_state_dict(self._best_state)

    def state_dict(self) -> dict[str, Array]:
        best = {"best_loss": np.array(self.best_loss), "best_epoch": np.array(self.best_epoch)}
        return best | (self._best_state or {})

    def load_state_dict(self, arrays: Mapping[str, Array]) -> None:
        weights = dict(arrays)
        self.best_loss = float(weights.pop("best_loss"))
        self.best_epoch = int(weights.pop("best_epoch"))
        shapes = {name: array.shape for name, array in self._network.state_dict().items()}
        if self.restore_best and {name: array.shape for name, array in weights.items()} != shapes:
            raise ValueError("the best epoch's weights were not kept")
        self._best_state = weights if self.restore_best else None
