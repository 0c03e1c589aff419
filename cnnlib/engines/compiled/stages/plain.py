"""The stages that have no product in them."""

from cnnlib.arrays import Array
from cnnlib.engines.compiled.kernels import windows as kernels
from cnnlib.engines.compiled.kernels.moves import clear, copy
from cnnlib.engines.compiled.machine.schedule import Schedule
from cnnlib.engines.compiled.stages.base import Maps, Stage, cells_of, tiles
from cnnlib.engines.compiled.stages.finish import Finish


class Reshape(Stage):
    """Images to flat rows, or back. A row runs channel by channel, so the numbers must move."""

    def prepare(self) -> None:
        self.images = max(self.inputs, self.outputs, key=lambda maps: maps.height * maps.width)

    def forward(self, schedule: Schedule) -> None:
        target, source = self.outputs, self.inputs
        self.move(schedule, self.view(target, target.values), self.view(source, source.values))

    def backward(self, schedule: Schedule, to_inputs: bool) -> None:
        target, source = self.inputs, self.outputs
        self.move(schedule, self.view(target, target.gradient), self.view(source, source.gradient))

    def view(self, maps: Maps, array: Array) -> Array:
        images = self.images
        view = maps.as_images(array).reshape(-1, images.channels, images.height, images.width)
        return view.transpose(0, 2, 3, 1) if images.channels > images.width else view

    def move(self, schedule: Schedule, target: Array, source: Array) -> None:
        for _, piece in schedule.share(len(target), target.size):
            copy(schedule, target[piece], source[piece])


class Finishing(Stage):
    """BatchNorm, an activation or a max pool that no convolution has taken with it."""

    def prepare(self) -> None:
        self.finish = Finish(self.layers, self.outputs, self.carried, self.setup)
        self.cells = cells_of(self.inputs.grid(), self.finish.window)
        self.totals = self.inputs.values.reshape(-1, self.inputs.channels)

    def forward(self, schedule: Schedule) -> None:
        finish, norm = self.finish, self.finish.norm
        if norm is not None:
            if finish.measuring:
                norm.expect(finish.windows // finish.chunk + schedule.team.threads)
                for _, piece in schedule.share(finish.windows, finish.cycles, chunk=finish.chunk):
                    norm.measure(schedule, self.totals[finish.pixels(piece)])
            norm.set(schedule)
        for _, piece in schedule.share(finish.windows, finish.cycles, chunk=finish.chunk):
            finish.forward(schedule, piece, self.totals, self.cells[piece])

    def backward(self, schedule: Schedule, to_inputs: bool) -> None:
        finish = self.finish
        finish.begin_backward(schedule, self.totals)
        if not to_inputs:
            return
        out = self.inputs.gradient
        add = not tiles(finish.window, self.inputs.height, self.inputs.width)
        if add:
            clear(schedule, out)
        for part, piece in schedule.share(
            finish.windows, finish.cycles, finish.per_image, finish.chunk
        ):
            gradients = finish.apply_slope(schedule, part, piece)
            finish.unpool(schedule, piece, gradients, self.totals, self.cells[piece], out, add)


def fixed_slope(y: float, factor: float) -> float:
    return factor


class SumPool(Finishing):
    """A sum or average pool. Backward, it is a max pool in which every cell wins."""

    def prepare(self) -> None:
        (layer,) = self.layers
        super().prepare()
        self.factor = 1.0 if layer.kind == "SumPool2D" else 1 / self.finish.size
        self.finish.slope, self.finish.constants = fixed_slope, (self.factor,)

    def forward(self, schedule: Schedule) -> None:
        finish, outputs = self.finish, self.outputs
        for _, piece in schedule.share(finish.windows, finish.cycles):
            cells, places = self.cells[piece], outputs.places[piece]
            sizes = *cells.shape, finish.channels, self.factor
            schedule.call(kernels.sum_pool, self.totals, cells, *sizes, outputs.values, places)
