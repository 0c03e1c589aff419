"""A convolution, with whatever BatchNorm, residual sum, activation and max pool follow it."""

import math
from collections.abc import Iterator

import numpy as np

from cnnlib.arrays import Array
from cnnlib.engines.compiled.kernels.moves import add_up, clear, copy, fill_with_zeros
from cnnlib.engines.compiled.kernels.products import Lists, Matrix, multiply, multiply_sparse, spans
from cnnlib.engines.compiled.kernels.sparse import list_by_filter, list_by_patch
from cnnlib.engines.compiled.machine.memory import buffer, table
from cnnlib.engines.compiled.machine.schedule import Schedule
from cnnlib.engines.compiled.stages.base import Stage, cells_of
from cnnlib.engines.compiled.stages.epilogue import Epilogue
from cnnlib.engines.compiled.stages.matrices import as_out
from cnnlib.engines.compiled.stages.patches import Patch
from cnnlib.shapes import Window

SPARSE_BYTES = 24 * 1024
"""About how much of the input the sparse backward pass works on at a time."""


class Convolution(Stage):
    """preactivations = patches @ weight + bias, finished a piece at a time while it is in cache.

    The patches are listed pool window by pool window, so a piece holds whole windows, and a patch
    that the pool would ignore is never computed.
    """

    def prepare(self) -> None:
        layer, setup, inputs = self.layers[0], self.setup, self.inputs
        self.epilogue = epilogue = Epilogue(self.layers[1:], self.outputs, self.carried, setup)
        self.filters, self.groups = layer.filters, layer.groups
        self.patch = patch = Patch(inputs, layer.window, setup, layer.groups)
        self.cells, self.across_patch = patch.cells, patch.across
        self.corners = cells_of(patch.corners(), epilogue.window).ravel()
        # What one group has. A product is made for each, a step of these further on.
        self.its_channels, self.its_filters = (
            count // self.groups for count in (inputs.channels, self.filters)
        )
        self.each_group = self.groups, self.its_channels, self.its_filters, self.its_filters

        shape = len(self.cells), self.filters
        self.weight, self.weight_gradient = setup.parameter(layer, "weight", shape)
        self.bias, self.bias_gradient = setup.parameter(layer, "bias", shape[1:])
        self.across_filters = spans(setup.dtype, self.its_filters)
        vectors = self.groups * len(self.across_filters)
        self.cycles = len(self.corners) * len(self.cells) * vectors / 2
        self.pixels = table(np.arange(epilogue.chunk * epilogue.size) * self.filters)
        # Only a norm needs every preactivation at once.
        self.preactivations = (
            setup.buffer(len(self.corners), self.filters) if epilogue.measuring else None
        )

    def pieces(self, schedule: Schedule, whole_images: bool = False) -> Iterator[tuple[int, slice]]:
        """Begin a phase, and yield each part and piece of the windows.

        Patches overlap, so a thread that adds to the inputs' gradient must have whole images.
        """
        epilogue = self.epilogue
        grain = epilogue.per_image if whole_images else 1
        return schedule.share(epilogue.windows, self.cycles, grain, epilogue.chunk)

    def patches(self, piece: slice) -> Matrix:
        return Matrix(self.inputs.values, self.corners[self.epilogue.pixels(piece)], self.cells)

    def scratch(self, schedule: Schedule) -> list[Array]:
        """Make room for one piece of preactivations on each thread."""
        parts = range(schedule.thread_pool.threads)
        return [
            self.setup.scratch(f"preactivations {i}", len(self.pixels), self.filters) for i in parts
        ]

    def begin_forward(self, schedule: Schedule) -> None:
        """Do whatever `convolve` needs done once in each pass."""

    def convolve(self, schedule: Schedule, part: int, piece: slice, preactivations: Array) -> None:
        out = Matrix(preactivations, self.pixels, self.across_filters)
        start = self.bias if self.groups == 1 else None  # A stack of products shares its start.
        if start is None:
            rows = preactivations[: len(self.patches(piece).rows)]
            copy(schedule, rows, np.broadcast_to(self.bias, rows.shape))
        multiply(schedule, self.patches(piece), self.weight, out, start, self.each_group)

    def forward(self, schedule: Schedule) -> None:
        epilogue, norm = self.epilogue, self.epilogue.norm
        self.begin_forward(schedule)
        if norm is not None and self.preactivations is not None:
            norm.expect(len(list(self.pieces(Schedule(schedule.thread_pool)))))
            for part, piece in self.pieces(schedule):
                self.convolve(schedule, part, piece, self.preactivations[epilogue.pixels(piece)])
                norm.measure(schedule, self.preactivations[epilogue.pixels(piece)])
            norm.set(schedule)
            for _, piece in self.pieces(schedule):
                epilogue.forward(
                    schedule, piece, self.preactivations[epilogue.pixels(piece)], self.pixels
                )
            return
        if norm is not None:
            norm.set(schedule)
        scratch = self.scratch(schedule)
        for part, piece in self.pieces(schedule):
            self.convolve(schedule, part, piece, scratch[part])
            epilogue.forward(schedule, piece, scratch[part], self.pixels)

    def backward(self, schedule: Schedule, to_inputs: bool) -> None:
        epilogue = self.epilogue
        epilogue.begin_backward(schedule, self.preactivations)
        turned = self.turn_weight(schedule) if to_inputs else None
        if epilogue.norm is None and epilogue.argmaxes is not None and self.sparse_is_quicker():
            self.backward_sparse(schedule, epilogue.argmaxes, turned)
        else:
            self.backward_dense(schedule, turned)
        if epilogue.norm is None:  # A norm takes away the mean, and the bias with it.
            add_up(schedule, self.bias_gradient[None], epilogue.sums[:, :1])

    def clear_images(self, schedule: Schedule, piece: slice, per_image: int) -> None:
        """Begin the inputs' gradient for the images that start in a piece, so it is in cache."""
        images = self.inputs.gradient[-(-piece.start // per_image) : -(-piece.stop // per_image)]
        if images.size and self.inputs.last_reader == id(self) and not self.overwrites():
            schedule.call(fill_with_zeros, images, images.size)

    def overwrites(self) -> bool:
        """Say whether each input is in just one patch, and its gradient is begun here."""
        inputs, window = self.inputs, self.layers[0].window
        whole = self.groups == 1 and self.epilogue.window == Window.of(1)
        return whole and window == Window.of(1) and inputs.last_reader == id(self)

    def sparse_is_quicker(self) -> bool:
        """Compare the cycles for one window: each filter's one patch, or every patch in tiles."""
        if self.groups > 1:
            return False
        sparse: int = self.filters * (len(self.across_patch) + 4)
        return sparse < 0.8 * self.epilogue.size * len(self.cells) * len(self.across_filters)

    def turn_weight(self, schedule: Schedule) -> Array:
        return self.patch.turned(schedule, self.weight)

    def gradients_of_preactivations(
        self, schedule: Schedule, whole_images: bool
    ) -> Iterator[tuple[int, slice, Array]]:
        """Begin a phase, and yield each part and piece, with its preactivations' gradient."""
        epilogue, scratch = self.epilogue, self.scratch(schedule)
        for part, piece in self.pieces(schedule, whole_images):
            if whole_images:
                self.clear_images(schedule, piece, epilogue.per_image)
            if epilogue.is_direct:
                epilogue.through_norm(schedule, piece, self.preactivations, scratch[part])
                yield part, piece, scratch[part]
                continue
            gradient = epilogue.apply_slope(schedule, part, piece)
            if epilogue.size > 1 or epilogue.norm is not None:
                preactivations = (
                    None
                    if self.preactivations is None
                    else self.preactivations[epilogue.pixels(piece)]
                )
                epilogue.unpool(
                    schedule, piece, gradient, preactivations, self.pixels, scratch[part]
                )
                gradient = scratch[part]
            yield part, piece, gradient

    def backward_dense(self, schedule: Schedule, turned: Array | None) -> None:
        """weight's gradient = patches.T @ gradient, and patches' gradient = gradient @ weight.T."""
        shares, parts = (
            self.setup.scratch("shares", schedule.thread_pool.threads, *self.weight.shape),
            0,
        )
        share, filters = (
            as_out(shares[0, :, : self.its_filters]),
            table(np.arange(self.its_filters)),
        )
        zeros = self.setup.buffer(max(self.filters, self.inputs.channels))
        fresh = zeros if self.overwrites() else None
        for part, piece, gradient in self.gradients_of_preactivations(schedule, turned is not None):
            patches, start, parts = self.patches(piece), None if part < parts else zeros, part + 1
            out = share._replace(data=shares[part])
            multiply(schedule, patches.T, gradient, out, start, self.each_group)
            if turned is not None:
                left = Matrix(gradient, self.pixels[: len(patches.rows)], filters)
                out = Matrix(self.inputs.gradient, patches.rows, self.across_patch)
                steps = self.its_filters, turned.size // self.groups, self.its_channels
                multiply(schedule, left, turned, out, fresh, (self.groups, *steps))
        add_up(schedule, self.weight_gradient, shares[:parts])

    def backward_sparse(self, schedule: Schedule, argmaxes: Array, turned: Array | None) -> None:
        """The same two products, with the zeros that the pool and ReLU made left out."""
        epilogue, dtype, filters = self.epilogue, self.setup.dtype, self.filters
        fitting = math.ceil(SPARSE_BYTES * epilogue.windows / self.inputs.values.nbytes)
        chunk = min(epilogue.chunk, max(fitting, 16))
        grain = 1 if turned is None else epilogue.per_image
        parts = schedule.parts(epilogue.windows, self.cycles, grain)
        shares, view = self.patch.by_filter(parts, filters)
        clear(schedule, shares)
        length = shares.shape[-1]
        rows, across_row = table(np.arange(filters) * length), spans(dtype, length)
        in_patch, in_row = table(self.across_patch[:, 0]), table(across_row[:, 0])

        def lists(count: int, room: int) -> Lists:
            offsets, ends = (buffer((n,), np.dtype(np.int64)) for n in (count * room, count))
            return Lists(buffer((count * room,), dtype), offsets, ends, room)

        by_filter = [lists(filters, chunk) for _ in range(parts)]
        by_patch = [lists(chunk * epilogue.size, filters) for _ in range(parts)]
        for part, piece in schedule.share(epilogue.windows, self.cycles, grain, chunk):
            corners, gradient = (
                self.patches(piece).rows,
                epilogue.apply_slope(schedule, part, piece),
            )
            given, sizes = (gradient, argmaxes[piece]), (len(gradient), epilogue.size, filters)
            schedule.call(list_by_filter, *given, corners, *sizes, *by_filter[part])
            out = Matrix(shares[part], rows, across_row)
            multiply_sparse(schedule, by_filter[part], self.inputs.values, in_patch, out)
            if turned is not None:
                self.clear_images(schedule, piece, epilogue.per_image)
                schedule.call(list_by_patch, *given, length, *sizes, *by_patch[part])
                out = Matrix(self.inputs.gradient, corners, self.across_patch)
                multiply_sparse(schedule, by_patch[part], turned, in_row, out)
        add_up(schedule, self.weight_gradient.reshape(view.shape[1:]), view)
