"""The explorer of a GPU kernel's threads, workgroups and tiles."""

from numpy.typing import ArrayLike

from cnnlib.widgets.explorer import Explorer
from cnnlib.widgets.settings import Setting, cell, fitted, numbers, whole


class Tiles(Explorer):
    """Follow one thread, and its workgroup, through a tiled matrix product.

    `at` is the thread's (row, column) in the whole grid. It may lie beyond the product's edge.
    """

    module, title = "tiles", "Threads, workgroups and tiles"

    def __init__(
        self, left: ArrayLike, right: ArrayLike, tile: int = 2, *, at: tuple[int, int] = (0, 0)
    ) -> None:
        first = fitted("left", left, range(1, 7), range(1, 7))
        second = numbers("right", right, first.shape[1], range(1, 7))
        super().__init__(
            {"left": first.tolist(), "right": second},
            tile=Setting(tile, whole(1, 3)),
            at=Setting(at, cell(6, 6)),
            step=Setting(1, whole(0, 2 * 6)),
        )
