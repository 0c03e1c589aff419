"""The record of a run of training."""

from dataclasses import dataclass, field
from typing import NamedTuple

from cnnlib.text import table


class Score(NamedTuple):
    """The mean loss on a dataset, and the share classed right (None if there are no classes)."""

    loss: float
    accuracy: float | None


@dataclass(repr=False)
class History:
    """What one call of `fit` saw.

    `step_loss` and `learning_rate` have an entry a step; the other lists, an entry an epoch.
    `loss` and `accuracy` are averages over the epoch's batches, taken as the weights changed.
    A list stays empty where it does not apply. `stopped` says why training ended early, if it did.
    """

    step_loss: list[float] = field(default_factory=list)
    learning_rate: list[float] = field(default_factory=list)
    loss: list[float] = field(default_factory=list)
    accuracy: list[float] = field(default_factory=list)
    validation_loss: list[float] = field(default_factory=list)
    validation_accuracy: list[float] = field(default_factory=list)
    stopped: str | None = None

    def add_epoch(self, training: Score, validation: Score | None) -> None:
        """Record the end of an epoch."""
        self.loss.append(training.loss)
        if training.accuracy is not None:
            self.accuracy.append(training.accuracy)
        if validation is not None:
            self.validation_loss.append(validation.loss)
            if validation.accuracy is not None:
                self.validation_accuracy.append(validation.accuracy)

    def __repr__(self) -> str:
        """Show the figures of each epoch, under their headings."""
        columns = {
            "loss": [f"{value:.4f}" for value in self.loss],
            "accuracy": [f"{value:.2%}" for value in self.accuracy],
            "validation loss": [f"{value:.4f}" for value in self.validation_loss],
            "validation accuracy": [f"{value:.2%}" for value in self.validation_accuracy],
        }
        columns = {heading: column for heading, column in columns.items() if column}
        rows = [(str(epoch), *row) for epoch, row in enumerate(zip(*columns.values()), start=1)]
        if len(rows) > 12:
            rows[5:-5] = [("…", *[""] * len(columns))]
        text = table([("epoch", *columns), *rows], align=">" * (len(columns) + 1))
        return f"{text}\nStopped: {self.stopped}." if self.stopped else str(text)
