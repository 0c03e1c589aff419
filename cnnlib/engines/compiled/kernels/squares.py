"""The mixing in Winograd's convolution, a vector of channels at a time."""

from typing import Any

from cnnlib.engines.compiled.machine.mixers import mix_square
from cnnlib.engines.compiled.machine.vectors import lanes_of


def mix_squares(
    mixer: Any,
    source: tuple[Any, ...],
    target: tuple[Any, ...],
    start: Any,
    squares: int,
    channels: int,
) -> None:
    """Set each square of `target` to start + mixer @ square @ mixer.T, as `mix_square` says."""
    for square in range(squares):
        for channel in range(0, channels, lanes_of(source[0])):
            mix_square(
                mixer,
                source,
                target,
                square,
                min(square + 2, squares - 1),
                channel,
                channels - channel,
                start,
            )
