"""An exponential moving average of the weights, which smooths out the noise of single steps."""

from collections.abc import Iterator

from cnnlib.arrays import Array, in_range
from cnnlib.layers.base import arrays_of
from cnnlib.network import Network
from cnnlib.update_rules import average_rule


class WeightAverage:
    """A second `network`, which each update moves the share 1 − `decay` of the way to the first.

    The first update moves it all the way. BatchNorm's statistics are averaged as weights are.
    It is PyTorch's `AveragedModel`, with `get_ema_multi_avg_fn(decay)` and `use_buffers=True`.
    """

    def __init__(self, trained: Network, decay: float) -> None:
        self.decay = in_range("average_decay", decay, below=1)
        self.trained, self.network, self.steps = trained, trained.copy(), 0

    def update(self) -> None:
        """Take in the trained network's weights as they are now."""
        engine = self.network.engine
        share = engine.step_settings(self._advance)
        for average, latest in zip(_arrays(self.network), _arrays(self.trained)):
            if average.dtype.kind == "f":
                engine.update(average_rule, average, latest, [], share)
            else:  # a count, such as BatchNorm's of batches
                average[...] = latest

    def restart(self) -> None:
        """Forget all but the trained network's present weights."""
        self.network.load_state_dict(self.trained.state_dict())
        self.steps = 0

    def _advance(self) -> tuple[float]:
        self.steps += 1
        return (1.0 if self.steps == 1 else 1 - self.decay,)


def _arrays(network: Network) -> Iterator[Array]:
    for _, layer in network.body.walk():
        yield from arrays_of(layer).values()
