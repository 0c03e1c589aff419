import numpy as np

from cnnlib import timing
from cnnlib.plots.diagrams import gpu


def test_sectors_are_counted_from_the_reads():
    texts = {text.get_text() for text in gpu.sectors(threads=6, width=8, sector=4).texts}
    assert {"8 numbers fetched, 6 used", "24 numbers fetched, 6 used"} <= texts


def test_times_stand_under_the_name_of_their_adapter():
    sweep = timing.Sweep((10, 100), (timing.Timing((1.0,)), timing.Timing((2.0,))))
    ax = gpu.timings({"ours": sweep}, "numbers", "some adapter")
    assert ax.lines[0].get_xydata().tolist() == [[10, 1], [100, 2]]
    assert ax.get_title("right") == f"kernels on some adapter\nNumPy on {timing.machine()}"


def test_a_traced_entry_is_dark_even_if_its_pixel_is_zero():
    zeros, ones = (gpu.lookup(np.full((3, 4), value), 2, cell=1, patch=4) for value in (0, 1))
    fills = [[cell.get_facecolor() for cell in ax.patches] for ax in (zeros, ones)]
    assert fills[0] == fills[1]
