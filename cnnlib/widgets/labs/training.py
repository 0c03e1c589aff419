"""A lab that trains a network, and draws it learning."""

import threading
import time
from collections.abc import Callable, Mapping
from functools import partial

import ipywidgets
import numpy as np
from matplotlib.ticker import PercentFormatter

import cnnlib as cl
from cnnlib import plots
from cnnlib.engines import get_engine
from cnnlib.plots.tiles import color_bar, numbered_tiles, signed_scale
from cnnlib.style import DASHES, SERIES
from cnnlib.widgets.labs import parts
from cnnlib.widgets.labs.lab import Lab
from cnnlib.widgets.labs.runs import CHECKED, Run

DIGIT = (1, 28, 28)


def small_convolutional() -> cl.Network:
    """Make a network with one convolution, which trains in a few seconds."""
    return cl.Network([cl.Conv2D(10, 7, stride=3), cl.ReLU(), cl.Flatten(), cl.Dense(10)], DIGIT)


NETWORKS: dict[str, Callable[[], cl.Network]] = {
    "one convolution": small_convolutional,
    "LeNet": cl.models.lenet,
    "no hidden layer": partial(cl.dense_network, [DIGIT, 10]),
    "100 hidden neurons": partial(cl.dense_network, [DIGIT, 100, 10]),
}
OPTIMIZERS: dict[str, Callable[[float], cl.Optimizer]] = {
    "Adam": cl.Adam,
    "SGD": cl.SGD,
    "SGD with momentum": partial(cl.SGD, momentum=0.9),
    "AdaGrad": cl.AdaGrad,
    "RMSProp": cl.RMSProp,
}
RATES = [0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 100, 1000]
HEADINGS = ["run", "validation accuracy", "network", "optimiser", "rate", "batch", "steps"]


class Training(Lab):
    """Train a network in a thread of its own, which leaves the kernel free to hear Stop.

    `data` is labelled images, MNIST's training digits unless told. A tenth, up to 5,000, is held
    out for validation. `networks` maps names to functions that each make a new network, to add to
    the menu. With an `engine`, such as "webgpu", every network trains on that. Afterwards the last
    network is `runs[-1].trainer.network`.
    """

    title = "Train a network"
    alt = (
        "Menus for a network and an optimiser, and Train and Stop buttons, above a falling loss, "
        "a rising validation accuracy, ten learned filters and a table of two runs."
    )

    def __init__(
        self,
        data: cl.data.Dataset | None = None,
        networks: Mapping[str, Callable[[], cl.Network]] | None = None,
        engine: str | cl.Engine | None = None,
    ) -> None:
        self.engine = None if engine is None else get_engine(engine)
        data = cl.data.mnist()[0] if data is None else data
        if not isinstance(data, cl.data.Dataset) or len(data.input_shape) != 3 or len(data) < 10:
            raise cl.DataError(
                "The lab needs a Dataset of at least 10 images, each (channels, height, width)."
            )
        own = dict(networks or {})
        self._networks = own | {name: make for name, make in NETWORKS.items() if name not in own}
        for name, make in self._networks.items():
            if not callable(make):
                raise TypeError(f"{name!r} must be a function that makes a new network each time.")
        self.data, self.validation = data.split(min(5000, len(data) // 10))
        self.runs: list[Run] = []
        self._rows: list[list[object]] = []
        self._stop, self._next_drawing = threading.Event(), 0.0

        menu = partial(parts.control, ipywidgets.Dropdown)
        self.network = menu("network", options=list(self._networks))
        self.optimizer = menu("optimiser", options=list(OPTIMIZERS))
        self.learning_rate = menu("learning rate", 232, options=RATES, value=0.003)
        self.batch_size = menu("batch size", 232, options=[16, 64, 256, 1024], value=64)
        self.epochs = menu("epochs", 232, options=[1, 2, 3, 5])
        self.go = parts.button("Train", self.start, button_style="primary")
        self.halt = parts.button("Stop", self.stop, disabled=True)
        self.losses, self.accuracies = parts.screen(), parts.screen()
        self.filters, self.table = parts.screen(2 * parts.HALF + 4), ipywidgets.HTML()
        choices = self.network, self.optimizer, self.learning_rate, self.batch_size, self.epochs
        super().__init__(
            [parts.row(*choices), parts.row(self.go, self.halt)],
            [parts.row(self.losses, self.accuracies, self.filters), self.table],
        )
        self.say(
            f"Each run starts from new weights and learns from {len(self.data):,} examples. "
            f"Another {len(self.validation):,} are held out for validation."
        )

    def start(self) -> None:
        """Begin a run with the chosen settings, unless one is under way."""
        if not self.go.disabled:
            self.go.disabled, self.halt.disabled = True, False
            self._stop.clear()
            self.say("Starting…")
            self.thread = threading.Thread(target=self._work, daemon=True)
            self.thread.start()

    def stop(self) -> None:
        """End the run after the step that it is taking."""
        self._stop.set()

    def _work(self) -> None:
        try:
            self.say(self._train(), problem=bool(self.runs[-1].advice))
        except (cl.DivergedError, cl.ShapeError, cl.DataError) as error:
            self.say(str(error), problem=True)
        except Exception as error:
            self.say(f"The run failed: {error!r}", problem=True)
            raise
        finally:
            self.halt.disabled, self.go.disabled = True, False

    def _train(self) -> str:
        name, rule = self.network.value, self.optimizer.value
        rate, batch_size, epochs = (
            self.learning_rate.value,
            self.batch_size.value,
            self.epochs.value,
        )
        network = self._networks[name]()
        network = network.copy(self.engine) if self.engine else network
        trainer = cl.Trainer(network, cl.SoftmaxCrossEntropy(), OPTIMIZERS[rule](rate))
        run = Run(trainer, self.validation, self._stop, self._progress)
        self.runs.append(run)
        self._next_drawing = 0.0
        try:
            return run.train(self.data, epochs, batch_size)
        finally:
            result = "failed" if run.accuracy is None else f"{run.accuracy:.1%}"
            self._rows.append([len(self.runs), result, name, rule, rate, batch_size, run.steps])
            self.table.value = parts.table(HEADINGS, self._rows)
            if run.accuracies:
                self._draw(run)

    def _progress(self, run: Run) -> None:
        progress = f"Training: step {run.steps:,} of {run.epochs * run.steps_an_epoch:,}."
        self.say(progress + run.advice, problem=bool(run.advice))
        if (start := time.perf_counter()) >= self._next_drawing:
            self._draw(run)
            # However slow the machine, drawing gets no more than half of the time.
            self._next_drawing = 2 * time.perf_counter() - start

    def _draw(self, run: Run) -> None:
        with parts.drawing(self.losses, 3.6, 2.6) as ax:
            if run.steps:
                plots.losses(run.trainer.history, ax=ax)
                low, high = ax.get_ylim()
                ax.set_ylim(min(low, 0.1), max(high, 10))
            ax.set(xlabel="step", title=f"Training loss, run {len(self.runs)}")
        with parts.drawing(self.accuracies, 3.6, 2.6) as ax:
            for i, each in list(enumerate(self.runs))[-4:]:
                color, dash = SERIES[i % len(SERIES)], DASHES[i % len(DASHES)]
                curve = list(each.accuracies), list(each.accuracies.values())
                ax.plot(*curve, color=color, linestyle=dash, label=f"run {i + 1}")
            checked = min(CHECKED, len(self.validation))
            ax.set(xlabel="epochs", ylim=(0, 1.02), title=f"Right, of {checked:,} held out")
            ax.set_xlim(0, max(run.epochs, ax.get_xlim()[1]))
            ax.yaxis.set_major_formatter(PercentFormatter(1))
            ax.grid(True)
            ax.legend()
        self._draw_first_layer(run.trainer.network)

    def _draw_first_layer(self, network: cl.Network) -> None:
        """Draw up to 20 filters or, for a dense layer, neurons' weights laid out as the image."""
        layers = (array for array in network.state_dict().values() if array.ndim > 1)
        weights = next(layers)[:20]
        if weights[0].size == np.prod(network.input_shape):
            weights = weights.reshape(-1, *network.input_shape)
        if weights.ndim != 4 or not np.isfinite(weights).all():
            self.filters.layout.display = "none"
            return
        tiles = weights[:, 0]
        with parts.drawing(self.filters, 7.2, 1.3 if len(tiles) <= 10 else 2.1) as ax:
            _, picture = numbered_tiles(tiles, range(len(tiles)), ax, **signed_scale(tiles))
            color_bar(ax, picture, "weight")
            ax.set_title("The first layer's weights")
