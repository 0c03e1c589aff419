"""One run of the training lab: what it measures, and what it makes of the result."""

import threading
from collections.abc import Callable

import numpy as np

import cnnlib as cl

CHECKS_AN_EPOCH, CHECKED = 20, 1000
"""The accuracy curve has this many points an epoch, each from this many validation examples."""


class Run(cl.Callback):
    """Train until done or until `stop` is set, and call `on_check` as the curves grow."""

    def __init__(
        self,
        trainer: cl.Trainer,
        validation: cl.data.Dataset,
        stop: threading.Event,
        on_check: Callable[[Run], None],
    ) -> None:
        self.trainer, self.validation = trainer, validation
        self.stop, self.on_check = stop, on_check
        self.accuracies: dict[float, float] = {}
        """The share of the checked examples that were right, by the epochs done."""
        self.accuracy: float | None = None
        """The share of all the validation examples that are right at the end."""

    @property
    def steps(self) -> int:
        """The steps taken so far."""
        return len(self.trainer.history.step_loss)

    @property
    def advice(self) -> str:
        """What to do about a loss that has shot up, if it has. It need not have overflowed."""
        losses = self.trainer.history.step_loss
        if not losses or max(losses) <= 10 * losses[0]:
            return ""
        return (
            f" The loss shot up from {losses[0]:.3g} to {max(losses):.3g}, a sign that the "
            "learning rate is too high. Try a tenth of it, or less."
        )

    def train(self, data: cl.data.Dataset, epochs: int, batch_size: int) -> str:
        """Train, and return a verdict. A run that diverges raises `DivergedError`."""
        self.epochs, self.steps_an_epoch = epochs, data.batch_count(batch_size)
        # Weights on their way to infinity overflow in the checks too. The advice covers that.
        with np.errstate(over="ignore", invalid="ignore"):
            self.trainer.fit(data, epochs, batch_size, callbacks=[self], progress=False)
            return self._verdict()

    def before_fit(self, network: cl.Network, history: cl.History) -> None:
        self._check()

    def after_step(self, network: cl.Network, history: cl.History) -> None:
        if self.stop.is_set():
            history.stopped = "Stop was pressed"
        elif self.steps % max(1, self.steps_an_epoch // CHECKS_AN_EPOCH) == 0:
            self._check()

    def _check(self) -> None:
        some = self.validation[:CHECKED]
        right = self.trainer.network.predict(some).argmax(axis=1) == some.labels
        self.accuracies[self.steps / self.steps_an_epoch] = float(right.mean())
        self.on_check(self)

    def _verdict(self) -> str:
        labels, history = self.validation.labels, self.trainer.history
        answers = self.trainer.network.predict(self.validation).argmax(axis=1)
        wrong = answers != labels
        self.accuracy = float(1 - wrong.mean())
        verdict = (
            f"{'Stopped' if history.stopped else 'Finished'} at step {self.steps:,}, with "
            f"{self.accuracy:.1%} of the {len(labels):,} validation examples right."
        )
        if self.advice:
            return verdict + self.advice
        if (
            not history.stopped
            and self.accuracy < 1.5 * np.bincount(labels).max() / len(labels) < 1
        ):
            return (
                f"{verdict} That is little better than guessing. Too high a learning rate can "
                "switch off every ReLU for good, and too low a rate barely moves the weights."
            )
        if wrong.any():
            pairs, counts = np.unique([labels[wrong], answers[wrong]], axis=1, return_counts=True)
            names = dict(enumerate(self.validation.class_names or []))
            label, answer = (names.get(number, number) for number in pairs[:, counts.argmax()])
            verdict += f" Its commonest mistake is to read {label} as {answer}."
        return verdict
