"""The transforms of Winograd's convolution, a vector of channels at a time."""

from typing import Any

from cnnlib.engines.compiled.machine.transforms import transform_tile
from cnnlib.engines.compiled.machine.vectors import lanes_of


def transform_tiles(
    transform: Any,
    source: tuple[Any, ...],
    target: tuple[Any, ...],
    start: Any,
    tiles: int,
    widths: tuple[int, int],
) -> None:
    """Set each tile of `target` to start + transform @ tile @ transform.T."""
    for tile in range(tiles):
        later = min(tile + 2, tiles - 1)
        for channel in range(0, min(widths), lanes_of(source[0])):
            transform_tile(transform, source, target, tile, later, channel, widths, start)
