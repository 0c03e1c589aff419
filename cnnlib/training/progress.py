"""The progress bar: a widget in a notebook, and a line on standard error in a terminal."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from cnnlib.network import Network
from cnnlib.training.callbacks import Callback
from cnnlib.training.history import History


class ProgressBar(Callback):
    """One bar for a whole `fit`, with the latest figures beside it."""

    def __init__(self, epochs: int, steps_per_epoch: int, done: int = 0) -> None:
        self.epochs, self.validation = epochs, ""
        self.bar = _bar(
            total=epochs * steps_per_epoch,
            initial=done * steps_per_epoch,
            unit="step",
            desc=f"epoch {min(done + 1, epochs)}/{epochs}",
        )

    def after_step(self, network: Network, history: History) -> None:
        self.bar.set_description(f"epoch {len(history.loss) + 1}/{self.epochs}", refresh=False)
        self.bar.set_postfix_str(f"loss {history.step_loss[-1]:.4f}{self.validation}", False)
        self.bar.update()

    def after_epoch(self, network: Network, history: History) -> None:
        if history.validation_accuracy:
            self.validation = f", validation accuracy {history.validation_accuracy[-1]:.2%}"
        elif history.validation_loss:
            self.validation = f", validation loss {history.validation_loss[-1]:.4f}"
        self.bar.set_postfix_str(f"loss {history.loss[-1]:.4f}{self.validation}", refresh=False)


@contextmanager
def progress_bar(
    shown: bool, epochs: int, steps_per_epoch: int, done: int = 0
) -> Iterator[Callback]:
    """Yield a callback that draws the bar, if it is to be shown, and close the bar afterwards."""
    if not _wanted(shown):
        yield Callback()
        return
    progress = ProgressBar(epochs, steps_per_epoch, done)
    with progress.bar:
        yield progress


@contextmanager
def counter(shown: bool, total: int, unit: str) -> Iterator[Callable[[int], object]]:
    """Yield a function that moves a bar on, for work that is not a `fit`."""
    if not _wanted(shown):
        yield lambda _: None
        return
    with _bar(total=total, unit=unit) as bar:
        yield bar.update


def _wanted(shown: bool) -> bool:
    # tqdm heeds this variable in a terminal, but not in a notebook.
    return shown and not os.environ.get("TQDM_DISABLE")


def _bar(**settings: Any) -> Any:
    from tqdm.auto import tqdm  # here, since in a notebook it loads the widgets

    watched = sys.stderr.isatty() or "ipykernel" in sys.modules
    return tqdm(mininterval=0.1 if watched else 2, **settings)  # A log keeps every redrawing.
