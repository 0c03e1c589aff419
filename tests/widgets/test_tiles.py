"""The explorer of threads, workgroups and tiles shows the sums that NumPy gives."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from cnnlib import widgets
from cnnlib.basics.devices import global_reads

RNG = np.random.default_rng(0)
LEFT, RIGHT = RNG.integers(-4, 5, (4, 5)), RNG.integers(-4, 5, (5, 5))


@pytest.mark.parametrize("tile", [2, 3])
def test_a_workgroup_works_through_its_tiles(alone, tile):
    [page] = alone(widgets.Tiles(LEFT, RIGHT, tile=1))
    page.press(tile, "tile")
    page.pick("threads", (3, 4), page.grid("threads").shape)
    assert page.text("workgroup (y, x)") == f"{3 // tile}, {4 // tile}"
    assert page.text("local id (y, x)") == f"{3 % tile}, {4 % tile}"
    assert page.number("global reads") == global_reads(4, 5, 5, tile)
    top, side = 3 - 3 % tile, 4 - 4 % tile
    left, right = np.pad(LEFT, (0, 3)), np.pad(RIGHT, (0, 3))
    for start in range(0, 5, tile):
        end = start + tile
        assert_array_equal(page.grid("left_tile"), left[top : top + tile, start:end])
        assert_array_equal(page.grid("right_tile"), right[start:end, side : side + tile])
        page.press("Step")
        totals = LEFT[:, :end] @ RIGHT[:end]
        assert_array_equal(page.grid("threads")[:4, :5], totals)
        assert page.text("working").replace("−", "-").endswith(f"= {totals[3, 4]}.")
        if end < 5:
            page.press("Step")
    page.pick("threads", (0, 5), page.grid("threads").shape)
    assert "no output to write" in page.text("working")


def test_matrices_that_cannot_be_multiplied_are_refused():
    with pytest.raises(ValueError, match=r"right must be shaped \(5, 1 to 6\)"):
        widgets.Tiles(LEFT, LEFT)
