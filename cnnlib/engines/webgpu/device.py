"""One engine's share of the adapter: its memory, and its queue of commands."""

import functools
import itertools
import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib.resources import files
from string import Template
from typing import Any
from weakref import WeakValueDictionary, finalize

import numpy as np

from cnnlib.arrays import Array
from cnnlib.engines.webgpu.adapter import Adapter, Binding, Copy, Dispatch

THREADS = 256
"""How many threads make a workgroup, in a shader with a thread for each number."""
LONGEST_QUEUE = 512
MOST_IDLE_BYTES = 2**30

type Pool = defaultdict[int, list[tuple[int, Any]]]
"""Idle buffers by their size, each with its serial number."""


@functools.lru_cache(1024)
def shader(name: str, **fields: object) -> str:
    """Read a file of `shaders/`, with each file that it includes, and fill in each $field."""
    text = files(__package__).joinpath("shaders", f"{name}.wgsl").read_text("utf-8")
    text = re.sub(r"#include (\w+)", lambda found: shader(found[1]), text)
    return Template(text).substitute(fields)


class Block:
    """A buffer on loan. It goes back to its pool when nothing refers to it any more."""

    def __init__(self, shelf: list[tuple[int, Any]], serial: int, buffer: Any, size: int) -> None:
        self.shelf, self.serial, self.buffer, self.size = shelf, serial, buffer, size
        self.whole = Binding(buffer, 0, size)
        finalize(self, shelf.append, (serial, buffer))


@dataclass
class Recording:
    """Commands to be run again. They name buffers, so no other work may be lent those."""

    commands: list[Dispatch | Copy] = field(default_factory=list)
    pool: Pool = field(default_factory=lambda: defaultdict(list))
    borrowed: set[Block] = field(default_factory=set)
    feeds: list[tuple[Any, Callable[[], Array]]] = field(default_factory=list)


class Device:
    """Lend buffers, and gather commands until a result is wanted."""

    def __init__(self, adapter: Adapter) -> None:
        self.adapter = adapter
        self.pool: Pool = defaultdict(list)
        self.queue: list[Dispatch | Copy] = []
        self.in_use: set[int] = set()
        """The serial numbers of the buffers that the queue names."""
        self.recording: Recording | None = None
        self.pending: WeakValueDictionary[int, Any] = WeakValueDictionary()
        """The storages whose formulas are not worked out yet, oldest first."""
        self.serials = itertools.count()
        self.bind_group = functools.lru_cache(4096)(adapter.bind)
        self.uniform = functools.lru_cache(4096)(functools.partial(_uniform, adapter))

    @property
    def most_words(self) -> int:
        """How many numbers one binding can hold, wherever in a buffer they start."""
        return self.adapter.largest_binding // 4 - 64

    def allocate(self, words: int, for_upload: bool = False) -> Block:
        """Lend a buffer for this many 32-bit numbers."""
        size = 4 * max(words, 1)
        step = max(256, 2 ** size.bit_length() // 16)  # so that like sizes share a shelf
        rounded = -(-size // step) * step
        shelf = (self.recording.pool if self.recording else self.pool)[rounded]
        if self.recording and for_upload:
            shelf = []
        # An upload overtakes the queue, so it must not land where a waiting command works.
        free = [each for each in shelf if not (for_upload and each[0] in self.in_use)]
        if not free:
            return Block(shelf, next(self.serials), self._new_buffer(rounded), size)
        oldest = min(free)  # The same steps then get the same buffers, and so the same bind groups.
        shelf.remove(oldest)
        return Block(shelf, *oldest, size)

    def _new_buffer(self, size: int) -> Any:
        if sum(each * len(shelf) for each, shelf in self.pool.items()) > MOST_IDLE_BYTES:
            self.release()
        for _ in range(2 if size <= self.adapter.largest_buffer else 0):
            try:
                return self.adapter.allocate(size)
            except MemoryError:
                self.release()
        raise MemoryError(
            f"{self.adapter.name} has no room for an array of {size / 1e6:,.0f} MB. Halve "
            "batch_size, use smaller images or fewer filters, or close other programs that use the "
            "GPU. In a notebook, restarting the kernel frees the networks that you made before."
        )

    def release(self) -> None:
        """Give the idle buffers back to the driver."""
        self.submit()
        self.bind_group.cache_clear()
        for shelf in self.pool.values():
            shelf.clear()

    def upload(self, words: Array) -> Block:
        """Send a flat array of 32-bit numbers to a buffer of its own."""
        block = self.allocate(words.size, for_upload=True)
        if words.size:
            self.adapter.write(block.buffer, words)
        return block

    def read(self, block: Block) -> memoryview:
        """Run all that is queued, and fetch a block's bytes."""
        if self.recording:
            raise RuntimeError("Work that is to be replayed cannot read an array back.")
        self.submit()
        return self.adapter.read(block.buffer, block.size)

    def launch(
        self,
        source: str,
        numbers: Mapping[str, int],
        variables: Sequence[tuple[Block, Binding, bool]],
        workgroups: int,
    ) -> None:
        """Queue one of our shaders. A variable is a block, its binding, and whether it is written.

        The shader finds the numbers in `n`. That is a uniform, so that one compilation serves all
        shapes. But in a recording it is a constant, which makes divisions far cheaper.
        """
        if not workgroups:
            return
        width = min(workgroups, self.adapter.longest_dispatch)
        numbers = {**numbers, "grid_width": width}
        values = tuple(number % 2**32 for number in numbers.values())
        kinds = ["storage" if written else "read-only-storage" for _, _, written in variables]
        bindings = [binding for _, binding, _ in variables]
        if self.recording:
            declaration = f"const n = Numbers({', '.join(f'{value}u' for value in values)});"
        else:
            declaration = f"@group(0) @binding({len(kinds)}) var<uniform> n: Numbers;"
            kinds.append("uniform")
            bindings.append(self.uniform(values))
        fields = ": u32, ".join(numbers)
        source = f"struct Numbers {{ {fields}: u32 }}\n{declaration}\n{shader('common')}\n{source}"
        pipeline = self.adapter.compile(source, tuple(kinds))
        grid = (width, -(-workgroups // width))
        self.dispatch(pipeline, bindings, grid, [block for block, _, _ in variables])

    def dispatch(
        self, pipeline: Any, bindings: Sequence[Binding], grid: Sequence[int], blocks: list[Block]
    ) -> None:
        """Queue a compiled shader, which works on these blocks."""
        bind = self.adapter.bind if self.recording else self.bind_group
        self.enqueue(Dispatch(pipeline, bind(pipeline, tuple(bindings)), tuple(grid)), blocks)

    def enqueue(self, command: Dispatch | Copy, blocks: Sequence[Block]) -> None:
        """Queue or record a command, which works on these blocks."""
        if recording := self.recording:
            recording.commands.append(command)
            ours = set(map(id, recording.pool.values()))
            recording.borrowed.update(block for block in blocks if id(block.shelf) not in ours)
            return
        self.queue.append(command)
        self.in_use.update(block.serial for block in blocks)
        if len(self.queue) >= LONGEST_QUEUE:
            self.submit()

    def submit(self) -> None:
        """Start all that is queued."""
        if self.queue:
            commands, self.queue, self.in_use = self.queue, [], set()
            self.adapter.submit(commands)


def _uniform(adapter: Adapter, values: tuple[int, ...]) -> Binding:
    words = np.array(values + (0,) * (-len(values) % 4), np.uint32)
    buffer = adapter.allocate(words.nbytes)
    adapter.write(buffer, words)
    return Binding(buffer, 0, words.nbytes)
