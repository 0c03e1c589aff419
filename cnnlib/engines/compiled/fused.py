"""A run of stages, as the one step that a network sees."""

import functools
import math
from typing import Any

import numpy as np

from cnnlib.arrays import Array
from cnnlib.engines.compiled.grouping import ON_TOKENS, Group, has_two_axes
from cnnlib.engines.compiled.machine.bfloat16 import HAS_BFLOAT16
from cnnlib.engines.compiled.machine.schedule import Schedule
from cnnlib.engines.compiled.machine.threads import ThreadPool, thread_pool
from cnnlib.engines.compiled.stages.base import Maps, Setup, Stage, Tokens
from cnnlib.engines.compiled.stages.convolution import Convolution
from cnnlib.engines.compiled.stages.depthwise import Depthwise, is_depthwise
from cnnlib.engines.compiled.stages.plain import Reshape
from cnnlib.engines.compiled.stages.tiling import best_side
from cnnlib.engines.compiled.stages.winograd import WideWinograd, Winograd, is_wide
from cnnlib.shapes import Shape, ShapeError

KEPT = 3
"""How many sizes of batch keep their arrays: enough for a full batch, a last one, and one image."""


def choose(group: Group, batch: int) -> type[Stage]:
    if group.stage is Convolution and is_depthwise(group.layers[0]):
        return Depthwise
    if group.stage is Convolution and best_side(group.layers, batch):
        return WideWinograd if is_wide(group.layers[0], batch) else Winograd
    return group.stage


class Program:
    """The arrays and the schedules for one size of batch."""

    def __init__(self, groups: list[Group], setup: Setup, threads: ThreadPool) -> None:
        self.setup, self.thread_pool = setup, threads
        self.input_shape = (setup.batch, *groups[0].layers[0].input_shape)
        self.output_shape = groups[-1].layers[-1].output_shape
        if groups[0].stage is Reshape and len(groups) > 1:  # The inputs lie as flat rows do.
            groups = groups[1:]
        on_tokens = has_two_axes([each.layers[0] for each in groups], ON_TOKENS)

        def maps_after(last: Any, shape: Shape) -> Maps:
            """Make room for a layer's outputs, with the widest border that any reader needs."""
            if on_tokens and len(shape) == 2:
                return Tokens(setup.batch, shape, setup.dtype)
            readers = [each for each in groups if each.source is last and each.stage is Convolution]
            paddings = [(0, 0), *(each.layers[0].window.border for each in readers)]
            top, left = (max(lengths) for lengths in zip(*paddings))
            return Maps(setup.batch, shape, setup.dtype, (top, left))

        source, shape = groups[0].source, groups[0].layers[0].input_shape
        maps = {source: maps_after(source, shape)}
        self.first, self.stages = maps[source], list[Stage]()
        if 1 < shape[0] < math.prod(shape) and not isinstance(self.first, Tokens):
            # Images arrive with their channels first.
            self.first = Maps(setup.batch, (math.prod(shape),), setup.dtype)
            self.stages.append(Reshape([], self.first, maps[source], None, setup))
        for group in groups:
            last = group.layers[-1]
            self.last = maps[last] = maps_after(last, last.output_shape)
            carried = maps[group.carried[0]] if group.carried else None
            kind = choose(group, setup.batch)
            self.stages.append(kind(group.layers, maps[group.source], self.last, carried, setup))
        self.inputs = self.first.as_images(self.first.values).reshape(self.input_shape)
        self.outputs = self.last.as_images(self.last.values).reshape(-1, *self.output_shape)
        self.forward = Schedule(threads)
        for stage in self.stages:
            stage.forward(self.forward)

    @functools.cached_property
    def backward(self) -> Schedule:
        schedule = Schedule(self.thread_pool)
        for stage in reversed(self.stages):
            stage.backward(schedule, to_inputs=True)
        return schedule

    @functools.cached_property
    def backward_to_parameters(self) -> Schedule:
        schedule = Schedule(self.thread_pool)
        learned: list[Maps] = []  # those that depend on a parameter
        for stage in self.stages:
            reads = stage.inputs in learned or stage.carried in learned
            if reads or any(layer.parameters for layer in stage.layers):
                learned.append(stage.outputs)
        for stage in reversed(self.stages):
            if stage.outputs in learned:
                stage.backward(schedule, to_inputs=stage.inputs in learned)
        return schedule

    def is_current(self) -> bool:
        """Say whether the layers still hold the arrays whose addresses were written down."""
        for holder, key, array in self.setup.borrowed:
            if holder[key] is not array:
                return False
        return True


def fill(target: Array, source: Array) -> None:
    if source.shape != target.shape:
        raise ShapeError(
            f"A layer gave an array shaped {source.shape}, where {target.shape} was expected. "
            "If a layer of your own changes the shape, its build() must return the new one."
        )
    target[...] = source


class Fused:
    """Stands in for a run of layers. It copies what it is given, and returns copies."""

    kind = "Fused"

    def __init__(self, groups: list[Group], training: bool, threads: int, bfloat16: bool) -> None:
        self.groups, self.training, self.threads = groups, training, threads
        self.bfloat16 = bfloat16
        self.programs: dict[int, Program] = {}
        """By size of batch, with the one that last went forward at the end."""

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"programs": {}}  # Addresses mean nothing to a copy.

    def forward(self, inputs: Array) -> Array:
        threads, batch = thread_pool(self.threads), len(inputs)
        with threads.lock:
            program = self.programs.pop(batch, None)
            if program is None or not program.is_current():
                for old in list(self.programs)[: 1 - KEPT]:
                    del self.programs[old]
                dtype = self.groups[0].layers[0].context.dtype
                rounds = self.bfloat16 and HAS_BFLOAT16 and dtype == np.float32
                setup = Setup(batch, dtype, self.training, rounds)
                program = Program(self.groups, setup, threads)
            self.programs[batch] = program
            fill(program.inputs, inputs)
            program.forward.run()
            return program.outputs.copy()

    def backward(self, output_gradient: Array) -> Array:
        program = self._go_back(output_gradient, to_inputs=True)
        gradient = program.first.as_images(program.first.gradient)
        return np.array(gradient, order="C").reshape(program.input_shape)

    def backward_to_parameters(self, output_gradient: Array) -> None:
        self._go_back(output_gradient, to_inputs=False)

    def _go_back(self, output_gradient: Array, to_inputs: bool) -> Program:
        if not self.programs:
            raise RuntimeError("There is nothing to go back through. Call forward(inputs) first.")
        program = self.programs[next(reversed(self.programs))]
        with program.thread_pool.lock:
            upstream = program.last.as_images(program.last.gradient)
            fill(upstream.reshape(program.outputs.shape), output_gradient)
            (program.backward if to_inputs else program.backward_to_parameters).run()
        for parameter, gradient in program.setup.gradients:
            parameter.gradient = gradient
        return program
