"""Record a step's launches once, as a CUDA graph, and start them all again with one call."""

import gc
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from cnnlib.arrays import Array
from cnnlib.engines.cuda.device import with_advice

RECORDING: ContextVar[Replay | None] = ContextVar("recording", default=None)


class Replay:
    """Run `work` as written at the first call, record it at the second, and replay it from then.

    The first call compiles whatever the work needs. A graph holds addresses, not arrays, so the
    memory that it works in comes from a pool of its own, which nothing else can be given.
    """

    def __init__(self, cupy: Any, work: Callable[[], Array]) -> None:
        self.cupy, self.work = cupy, work
        self.warm = False
        self.graph: Any = None

    def __call__(self) -> Array:
        if not self.warm:
            self.warm = True
            return self.work()
        if self.graph is None:
            self.record()
            values = self.first_values
        else:
            values = [make() for _, make in self.feeds]
        for (slot, _), value in zip(self.feeds, values):
            slot[...] = self.cupy.asarray(value)
        self.graph.launch()
        return self.result.copy()  # since the next replay writes to the same place

    def record(self) -> None:
        """Run the work's Python on a stream that notes each launch, and carries out none."""
        cuda = self.cupy.cuda
        self.pool, self.allocate_outside = cuda.MemoryPool(), cuda.get_allocator()
        self.feeds: list[tuple[Array, Callable[[], Array]]] = []
        self.first_values: list[Array] = []
        stream, collecting = cuda.Stream(non_blocking=True), gc.isenabled()
        token = RECORDING.set(self)
        gc.disable()  # Collecting an old graph would free memory, which waits for the device.
        try:
            with stream, cuda.using_allocator(with_advice(self.pool.malloc)):
                stream.begin_capture()
                try:
                    self.result = self.work()
                finally:
                    graph = stream.end_capture()
            self.graph = graph
        finally:
            RECORDING.reset(token)
            if collecting:
                gc.enable()

    def add_feed(self, make: Callable[[], Array]) -> Array:
        """Set aside a place that is filled with `make()` before each replay."""
        value = make()
        # In the graph's pool, it might share memory with a temporary from earlier in the step.
        with self.cupy.cuda.using_allocator(self.allocate_outside):
            slot: Array = self.cupy.empty(value.shape, value.dtype)
        self.feeds.append((slot, make))
        self.first_values.append(value)
        return slot
