"""Turn a chain of elementwise work into one shader.

An elementwise operation launches nothing: its result holds a formula. When the numbers are needed,
the formula and those that it reads become the lines of one shader, which stores or reduces them.
"""

import math
import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from cnnlib.engines.webgpu.adapter import Binding, Copy
from cnnlib.engines.webgpu.device import THREADS, Block, Device, shader
from cnnlib.shapes import Shape

MOST_BUFFERS = 8
"""How many buffers every WebGPU device lets one shader bind."""
DEEPEST = 16
"""How long a chain of formulas may grow."""


class Formula(NamedTuple):
    """A WGSL expression, in which $0 stands for the first argument, and so on."""

    text: str
    arguments: Sequence[Any]
    depth: int
    has_loop: bool


class Storage:
    """The numbers that an array and its views share: a block of them, or else a formula."""

    block: Block
    formula: Formula | None = None
    packed = False
    """Whether they are bytes, four to a word. All other numbers take a word each."""

    def __init__(self, device: Device, shape: Shape, dtype: np.dtype[Any]) -> None:
        self.device, self.shape, self.dtype = device, shape, dtype
        self.type = "f32" if dtype.kind == "f" else "i32"

    def define(self, text: str, arguments: Iterable[Any], has_loop: bool = False) -> None:
        """Give it a formula, to be worked out when it is needed."""
        # The views are copied, since `assign` may point them at another storage.
        arguments = [View.of(each) if isinstance(each, View) else each for each in arguments]
        depth, size = 0, math.prod(self.shape)
        for view in arguments:
            if isinstance(view, View) and (inner := view.storage.formula):
                if inner.depth >= DEEPEST or (inner.has_loop and view.size < size):
                    view.storage.evaluate()
                else:
                    depth, has_loop = max(depth, inner.depth), has_loop or inner.has_loop
        self.formula = Formula(text, arguments, depth + 1, has_loop)
        self.device.pending[next(self.device.serials)] = self

    def evaluate(self) -> Block:
        """Work out the formula, if there is one, and return the block of numbers."""
        if self.formula:
            result = blank(self.device, self.shape, self.dtype)
            store([result], [View(self, self.shape)])
            self.block, self.formula, self.packed = result.block, None, False
        return self.block


class View:
    """A shape, strides and an offset, counted in numbers, over a storage."""

    def __init__(
        self, storage: Storage, shape: Shape, strides: Shape | None = None, offset: int = 0
    ) -> None:
        self.storage, self.shape, self.offset, self.size = storage, shape, offset, math.prod(shape)
        self.steps = row_major(shape) if strides is None else strides

    @classmethod
    def of(cls, view: View) -> Self:
        """Make another view of the same numbers."""
        return cls(view.storage, view.shape, view.steps, view.offset)

    @property
    def block(self) -> Block:
        """The storage's numbers, worked out."""
        return self.storage.evaluate()

    @property
    def is_contiguous(self) -> bool:
        """Whether the numbers lie side by side, row by row."""
        pairs = zip(self.shape, self.steps, row_major(self.shape))
        return all(length == 1 or step == wanted for length, step, wanted in pairs)

    @property
    def is_whole(self) -> bool:
        """Whether it shows all of its storage, as that was made."""
        return self.shape == self.storage.shape and self.is_contiguous

    def steps_over(self, shape: Shape) -> Shape:
        """Return the strides that broadcast the view to a shape."""
        steps = (0 if length == 1 else step for length, step in zip(self.shape, self.steps))
        return (0,) * (len(shape) - len(self.shape)) + tuple(steps)


class Address(NamedTuple):
    """An argument that a formula reads for itself: $0 names its buffer, and #0 is its index."""

    view: View


def row_major(shape: Shape) -> Shape:
    """Return the strides of a contiguous array."""
    return tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


def blank(device: Device, shape: Shape, dtype: np.dtype[Any]) -> View:
    """Set aside room for an array."""
    storage = Storage(device, shape, dtype)
    storage.block = device.allocate(math.prod(shape))
    return View(storage, shape)


class Leaf(NamedTuple):
    """Where a shader finds one array in memory."""

    slot: int
    offset: int
    steps: Shape


class Fusion:
    """The lines of a shader that works out some arrays at one place in a shape."""

    def __init__(self, shape: Shape, targets: Sequence[View], sources: Sequence[View]) -> None:
        self.shape, self.device = shape, sources[0].storage.device
        self.lines: list[str] = []
        self.numbers: dict[str, int] = {}
        self.names: dict[object, str] = {}
        self.slots: dict[object, tuple[int, Storage]] = {}
        self.leaves: dict[Leaf, str] = {}
        self.places = [self.address(target) for target in targets]
        self.written = {target.block for target in targets}
        self.overlaps = False
        """Whether a thread would read what another one writes."""
        self.values = [self.value(source) for source in sources]

    def number(self, value: int) -> str:
        """Name a whole number that the shader is given at its launch."""
        name = f"n{len(self.numbers)}"
        self.numbers[name] = value
        return f"n.{name}"

    def address(self, view: View) -> tuple[str, str]:
        """Name a view's buffer, and the index in it."""
        block, steps = view.block, view.steps_over(self.shape)
        is_large = block.size > self.device.adapter.largest_binding  # Each view then binds a part.
        key = (block, view.offset, steps) if is_large else block
        slot, _ = self.slots.setdefault(key, (len(self.slots), view.storage))
        index = self.leaves.setdefault(Leaf(slot, view.offset, steps), f"at{len(self.leaves)}")
        return f"b{slot}", index

    def value(self, operand: Any) -> str:
        """Add the lines that work out an operand, and return its name."""
        if isinstance(operand, int):
            return self.number(operand)
        if isinstance(operand, np.generic):
            bits = self.number(int(operand.view(np.uint32)))
            return f"as_{'f32' if operand.dtype.kind == 'f' else 'i32'}({bits})"
        storage = operand.storage
        if not (storage.formula and operand.is_whole):
            buffer, index = place = self.address(operand)
            self.overlaps |= operand.block in self.written and place not in self.places
            return self.line(place, f"{buffer}_at({index})")
        if storage in self.names:
            return self.names[storage]
        text, names = storage.formula.text, {}
        for position, argument in enumerate(storage.formula.arguments):
            if isinstance(argument, Address):
                names[f"${position}"], names[f"#{position}"] = self.address(argument.view)
                self.overlaps |= argument.view.block in self.written
            else:
                names[f"${position}"] = self.value(argument)
        return self.line(storage, re.sub(r"[$#]\d", lambda found: names[found[0]], text))

    def line(self, key: object, expression: str) -> str:
        """Name an expression, unless it has a name already."""
        if key not in self.names:
            self.names[key] = f"v{len(self.names)}"
            self.lines.append(f"let {self.names[key]} = {expression};")
        return self.names[key]

    def windows(self, shape: Shape, leaves: Iterable[Leaf]) -> list[Binding] | None:
        """Choose what to bind of each buffer, or return None if a binding cannot reach it all."""
        bindings = [storage.block.whole for _, storage in self.slots.values()]
        limit = self.device.adapter.largest_binding
        for slot, offset, steps in leaves:
            if bindings[slot].size > limit:
                reach = [step * (length - 1) for step, length in zip(steps, shape)]
                start = 4 * (offset + sum(min(each, 0) for each in reach)) // 256 * 256
                end = 4 * (offset + sum(max(each, 0) for each in reach) + 1)
                if end - start > limit:
                    return None
                bindings[slot] = Binding(bindings[slot].buffer, start, end - start)
        return bindings

    def launch(
        self,
        name: str,
        shape: Shape,
        leaves: Sequence[Leaf],
        counters: dict[str, Sequence[int]],
        threads: int,
        numbers: dict[str, int],
        **fields: object,
    ) -> None:
        """Put the lines into a shader, whose counters each run over some axes of the shape."""
        bindings = self.windows(shape, leaves)
        assert bindings is not None
        given = self.numbers.copy()
        terms = [[self.number(offset - bindings[slot].start // 4)] for slot, offset, _ in leaves]
        lines = []
        for counter, axes in counters.items():
            merged, inner = merge_axes(shape, axes, leaves), 1
            for position, (length, steps) in enumerate(merged):
                place = f"{counter} / {self.number(inner)}" if position else counter
                if position < len(merged) - 1:
                    place += f" % {self.number(length)}"
                lines.append(f"let {counter}{position} = {place};")
                inner *= length
                for term, step in zip(terms, steps):
                    if step:
                        term.append(f"{counter}{position} * {self.number(step)}")
        lines += [
            f"let {at} = {' + '.join(term)};" for at, term in zip(self.leaves.values(), terms)
        ]
        body = "\n    ".join(lines + self.lines)
        variables, declarations = [], []
        for (slot, storage), binding in zip(self.slots.values(), bindings):
            written = storage.block in self.written
            variables.append((storage.block, binding, written))
            read = f"(b{slot}[i / 4] >> (i % 4 * 8)) & 255" if storage.packed else f"b{slot}[i]"
            access = "read_write" if written else "read"
            declarations.append(
                shader("buffer", slot=slot, access=access, T=storage.type, read=read)
            )
        source = "".join(declarations) + shader(name, body=body, **fields)
        self.device.launch(source, self.numbers | numbers, variables, -(-threads // THREADS))
        self.numbers = given


def merge_axes(shape: Shape, axes: Sequence[int], leaves: Sequence[Leaf]) -> list[Any]:
    """List the axes' lengths and strides, last first. Axes that all leaves run through are one."""
    merged: list[Any] = []
    for axis in reversed(axes):
        steps = [leaf.steps[axis] for leaf in leaves]
        if merged and steps == [step * merged[-1][0] for step in merged[-1][1]]:
            merged[-1][0] *= shape[axis]
        elif shape[axis] != 1:
            merged.append([shape[axis], steps])
    return merged


def fuse(shape: Shape, targets: Sequence[View], sources: Sequence[View]) -> Fusion:
    """Fuse as much of the sources' formulas as one shader can bind."""
    fusion = Fusion(shape, targets, sources)
    if len(fusion.slots) > MOST_BUFFERS:
        for source in sources:
            if len(sources) > 1:
                source.storage.evaluate()
            elif source.storage.formula:
                for argument in source.storage.formula.arguments:
                    if isinstance(argument, View):
                        argument.storage.evaluate()
        fusion = Fusion(shape, targets, sources)
    return fusion


def store(targets: Sequence[View], sources: Sequence[View]) -> None:
    """Write each source into its target, all in one launch. The targets have one shape."""
    target, source = targets[0], sources[0]
    shape, device = target.shape, target.storage.device
    if not target.size:
        return
    is_plain = not (source.storage.formula or source.storage.packed) and source.is_contiguous
    if len(targets) == 1 and is_plain and target.is_contiguous and source.size == target.size:
        ends = source.block.buffer, 4 * source.offset, target.block.buffer, 4 * target.offset
        if source.block is not target.block:
            return device.enqueue(Copy(*ends, 4 * target.size), [source.block, target.block])
    fusion = fuse(shape, targets, sources)
    if fusion.overlaps:
        copies = [blank(device, shape, each.storage.dtype) for each in targets]
        store(copies, sources)
        return store(targets, copies)
    for (buffer, index), value in zip(fusion.places, fusion.values):
        fusion.lines.append(f"{buffer}[{index}] = {value};")

    launch_map(fusion, shape, list(fusion.leaves))


def launch_map(fusion: Fusion, shape: Shape, leaves: Sequence[Leaf]) -> None:
    """Start a thread for each place in a shape, which is halved until its bindings reach it."""
    if fusion.windows(shape, leaves):
        size = math.prod(shape)
        return fusion.launch("map", shape, leaves, {"i": range(len(shape))}, size, {"size": size})
    axis = next(axis for axis, length in enumerate(shape) if length > 1)
    half = shape[axis] // 2
    for start, length in ((0, half), (half, shape[axis] - half)):
        moved = [Leaf(slot, at + start * steps[axis], steps) for slot, at, steps in leaves]
        launch_map(fusion, (*shape[:axis], length, *shape[axis + 1 :]), moved)


def evaluate_pending(
    device: Device, reading: Sequence[Storage] = (), before: float = math.inf
) -> None:
    """Work out the waiting formulas: all, or those that read storages which are about to change."""
    for serial in sorted(device.pending, reverse=True):  # The newest may be all that holds others.
        storage = device.pending.get(serial)
        if storage is None or serial >= before:
            continue
        if storage.formula and (not reading or any(v.storage in reading for v in reads(storage))):
            storage.evaluate()
        if not storage.formula:
            del device.pending[serial]


def reads(storage: Storage) -> list[View]:
    """List the views that a storage's formula reads."""
    arguments = storage.formula.arguments if storage.formula else ()
    views = (each.view if isinstance(each, Address) else each for each in arguments)
    return [view for view in views if isinstance(view, View)]


def assign(targets: Sequence[View], sources: Sequence[View], scratch: float = math.inf) -> None:
    """Change arrays in place. Formulas from the serial number `scratch` on are of no more use."""
    storage, device = targets[0].storage, targets[0].storage.device
    if len(targets) == 1 and storage.formula and targets[0].is_whole:
        # Nothing is in memory yet. What read the old formula keeps it, and the array gets another.
        old, source = Storage(device, storage.shape, storage.dtype), View.of(sources[0])
        old.formula = storage.formula
        for view in [source, *(v for each in list(device.pending.values()) for v in reads(each))]:
            if view.storage is storage:
                view.storage = old
        device.pending[next(device.serials)] = old
        return storage.define("$0", [source])
    evaluate_pending(device, [target.storage for target in targets], before=scratch)
    for target in targets:
        if target.storage.packed:
            raise TypeError("Bytes sent to the device cannot be changed there. Change a copy().")
    store(targets, sources)
