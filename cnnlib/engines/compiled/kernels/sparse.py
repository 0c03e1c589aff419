"""List a max pool's argmaxes: the only places in the layer before it that have a gradient.

`gradients` and `argmaxes` are shaped (windows, filters), and a argmax is a cell's number in its
window. Each entry is written, and then kept only if it is not 0, which costs less than a branch.
"""

from cnnlib.engines.compiled.machine.vectors import Pointer


def list_by_filter(
    gradients: Pointer,
    argmaxes: Pointer,
    corners: Pointer,
    windows: int,
    size: int,
    filters: int,
    values: Pointer,
    offsets: Pointer,
    ends: Pointer,
    room: int,
) -> None:
    """For each filter, list its gradients, and the corners of the patches where it won."""
    for f in range(filters):
        end = f * room
        for window in range(windows):
            gradient = gradients[window * filters + f]
            values[end] = gradient
            offsets[end] = corners[window * size + int(argmaxes[window * filters + f])]
            end += gradient != 0
        ends[f] = end


def list_by_patch(
    gradients: Pointer,
    argmaxes: Pointer,
    filter_length: int,
    windows: int,
    size: int,
    filters: int,
    values: Pointer,
    offsets: Pointer,
    ends: Pointer,
    room: int,
) -> None:
    """For each patch, list the gradients of the filters that won there, and where those lie."""
    for patch in range(windows * size):
        ends[patch] = patch * room
    for f in range(filters):
        for window in range(windows):
            gradient = gradients[window * filters + f]
            patch = window * size + int(argmaxes[window * filters + f])
            end = ends[patch]
            values[end], offsets[end] = gradient, f * filter_length
            ends[patch] = end + (gradient != 0)
