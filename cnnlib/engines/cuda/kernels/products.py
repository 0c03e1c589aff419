"""The tiled matrix product, for matrices that need not exist in memory."""

from typing import Any

from numba_cuda_mlir import cuda

from cnnlib.arrays import Array
from cnnlib.engines.cuda.kernels.compiling import family, on_device
from cnnlib.shapes import Pair

TILE = 16


@on_device
def entry(stack: Array, matrix: int, row: int, column: int) -> Any:
    """Read a matrix that does exist."""
    return stack[matrix, row, column]


def tiled_product(read_left: Any, read_right: Any, share: Pair) -> Any:
    """Make a kernel that gets its operands' entries from `read(array, matrix, row, column)`.

    `sums` is shaped (parts, matrices, rows, columns). A block of TILE × TILE threads finds one
    tile of one part, and the parts take turns along the sums, which have `depth` terms. Each
    thread keeps a `share` of rows × columns in registers, so each number that it reads from shared
    memory serves several sums.
    """
    tall, wide = share
    height, width = tall * TILE, wide * TILE

    def product(sums: Array, left: Array, right: Array, depth: int) -> None:
        left_tile = cuda.shared.array((height, TILE), sums.dtype)
        right_tile = cuda.shared.array((TILE, width), sums.dtype)
        lefts, rights = cuda.local.array(tall, sums.dtype), cuda.local.array(wide, sums.dtype)
        mine = cuda.local.array((tall, wide), sums.dtype)
        parts, _, rows, columns = sums.shape
        x, y, part = cuda.threadIdx.x, cuda.threadIdx.y, cuda.blockIdx.y
        # Tiles are counted along x alone, since a grid's other axes stop at 65,535.
        rest, across = divmod(cuda.blockIdx.x, (columns + width - 1) // width)
        matrix, down = divmod(rest, (rows + height - 1) // height)
        top, first = down * height + y, across * width + x
        for i in range(tall):
            for j in range(wide):
                mine[i, j] = 0
        for start in range(part * TILE, depth, parts * TILE):
            # Every read is asked for before any is used, so that their delays overlap.
            for i in range(tall):
                lefts[i] = 0
                if top + i * TILE < rows and start + x < depth:
                    lefts[i] = read_left(left, matrix, top + i * TILE, start + x)
            for j in range(wide):
                rights[j] = 0
                if start + y < depth and first + j * TILE < columns:
                    rights[j] = read_right(right, matrix, start + y, first + j * TILE)
            cuda.syncthreads()  # The last tiles are done with.
            for i in range(tall):
                left_tile[y + i * TILE, x] = lefts[i]
            for j in range(wide):
                right_tile[y, x + j * TILE] = rights[j]
            cuda.syncthreads()  # The new ones are full.
            for k in range(TILE):
                for i in range(tall):
                    for j in range(wide):
                        mine[i, j] += left_tile[y + i * TILE, k] * right_tile[k, x + j * TILE]
        for i in range(tall):
            for j in range(wide):
                if top + i * TILE < rows and first + j * TILE < columns:
                    sums[part, matrix, top + i * TILE, first + j * TILE] = mine[i, j]

    return product


@family
def matmul(share: Pair) -> Any:
    """Multiply two stacks of matrices."""
    return tiled_product(entry, entry, share)
