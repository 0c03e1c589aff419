"""Kernels that keep the channels apart, and so take a vector of them at a time."""

from cnnlib.engines.compiled.kernels.pixels import RUN
from cnnlib.engines.compiled.machine.tiles import ask_for
from cnnlib.engines.compiled.machine.vectors import Pointer, further, lanes_of, load, store, zeros


def product_by_channel(
    left: Pointer,
    left_rows: Pointer,
    left_columns: Pointer,
    right: Pointer,
    out: Pointer,
    start: Pointer,
    rows: int,
    depth: int,
    channels: int,
) -> None:
    """Set out = start + left @ right, where each entry is a whole pixel and `right` is one column.

    Four rows go together, so that no sum waits for itself.
    """
    for row in range(0, rows, 4):
        lefts = (
            further(left, left_rows[row]),
            further(left, left_rows[min(row + 1, rows - 1)]),
            further(left, left_rows[min(row + 2, rows - 1)]),
            further(left, left_rows[min(row + 3, rows - 1)]),
        )
        for channel in range(0, channels, lanes_of(out)):
            width = channels - channel
            first = second = third = fourth = zeros(out)
            for k in (depth // 2, depth - 1):  # The rows that no earlier window has fetched.
                ask_for(lefts, left_columns[k] + RUN * channels + channel)
                ask_for(lefts, left_columns[k] + (RUN - 1) * channels + channel)
            for k in range(depth):
                factor = load(right, k * channels + channel, width)
                a, b, c, d = load(lefts, left_columns[k] + channel, width)
                first, second = first + a * factor, second + b * factor
                third, fourth = third + c * factor, fourth + d * factor
            totals, before = (first, second, third, fourth), load(start, channel, width)
            for i in range(4):
                if row + i < rows:
                    store(out, (row + i) * channels + channel, width, before + totals[i])


def gradients_by_channel(
    left: Pointer,
    left_rows: Pointer,
    left_columns: Pointer,
    right: Pointer,
    out_gradient: Pointer,
    left_gradient: Pointer | None,
    right_gradient: Pointer,
    rows: int,
    depth: int,
    channels: int,
) -> None:
    """Go back through `product_by_channel`, and add to the gradients of its two factors.

    For a run of rows, an entry of the right one and its gradient stay in registers.
    """
    for top in range(0, rows, RUN):
        for channel in range(0, channels, lanes_of(right)):
            width = channels - channel
            for k in range(depth):
                entry, cell = k * channels + channel, left_columns[k] + channel
                factor, total = load(right, entry, width), load(right_gradient, entry, width)
                for row in range(top, min(top + RUN, rows)):
                    at = left_rows[row] + cell
                    upstream = load(out_gradient, row * channels + channel, width)
                    ask_for((left,), at + RUN * channels)
                    total += load(left, at, width) * upstream
                    if left_gradient is not None:
                        so_far = load(left_gradient, at, width)
                        store(left_gradient, at, width, so_far + factor * upstream)
                store(right_gradient, entry, width, total)


def add_shares(
    target: Pointer,
    targets: Pointer,
    source: Pointer,
    sources: Pointer,
    shares: Pointer,
    count: int,
    channels: int,
) -> None:
    """For each i, add shares[i] × the pixel at sources[i] to the pixel at targets[i]."""
    for i in range(count):
        for channel in range(0, channels, lanes_of(target)):
            width, at = channels - channel, targets[i] + channel
            share = load(source, sources[i] + channel, width) * shares[i]
            store(target, at, width, load(target, at, width) + share)
