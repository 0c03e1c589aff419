"""Write down calls to kernels once, and replay them at every step."""

from collections.abc import Callable, Iterator
from itertools import accumulate
from typing import Any

import numpy as np

from cnnlib.arrays import Array
from cnnlib.engines.compiled.machine.compiler import Kernel, compiled, encode
from cnnlib.engines.compiled.machine.threads import ROW, ThreadPool, bind, lead

SMALLEST_PART = 4000
"""Work of fewer processor cycles than about this is not worth handing to another thread."""


class Schedule:
    """Phases of calls. A phase's parts may run at once; it ends before the next begins."""

    def __init__(self, thread_pool: ThreadPool) -> None:
        self.thread_pool = thread_pool
        self.tables: list[Array] = []
        """The recorded calls, a row each."""
        self._steps: list[Callable[[], None]] = []
        self._parts: list[list[list[int]]] = []
        self._part: list[list[int]] = []
        self._kept: dict[int, Array] = {}  # The calls hold only addresses.
        self._shared = False

    def parts(self, count: int, cycles: float, grain: int = 1) -> int:
        """Count the parts that `share` will make."""
        return max(
            1, min(self.thread_pool.threads, -(-count // grain), int(cycles / SMALLEST_PART))
        )

    def share(
        self, count: int, cycles: float, grain: int = 1, chunk: int | None = None
    ) -> Iterator[tuple[int, slice]]:
        """Begin a phase, and yield (part, piece) until the pieces cover range(count).

        Calls made in the loop belong to that part. `cycles` is a guess at the whole phase's work.
        Parts begin at multiples of `grain`, and no piece is longer than `chunk`.
        """
        parts, grains = self.parts(count, cycles, grain), -(-count // grain)
        self._shared |= parts > 1
        phase: list[list[list[int]]] = [[] for _ in range(self.thread_pool.threads)]
        self._parts += phase
        for part in range(parts):
            self._part = phase[part]
            start, end = (min(count, grains * p // parts * grain) for p in (part, part + 1))
            for first in range(start, end, chunk or count):
                yield part, slice(first, min(first + (chunk or count), end))

    def call(self, kernel: Kernel, *arguments: Any) -> None:
        """Add a call to the part that `share` last yielded."""
        row = [0]
        row[0] = compiled(kernel, encode(arguments, row)).address
        self._part.append(row + [0] * (ROW - len(row)))
        self._keep(arguments)

    def _keep(self, arguments: tuple[Any, ...]) -> None:
        for argument in arguments:
            if isinstance(argument, np.ndarray):
                owner = argument.base if isinstance(argument.base, np.ndarray) else argument
                self._kept[id(owner)] = owner
            elif type(argument) is tuple:
                self._keep(argument)

    def then(self, step: Callable[[], None]) -> None:
        """Add a step in Python, after all the phases so far."""
        self.seal()
        self._steps.append(step)

    def run(self) -> None:
        """Do all that has been written down. The caller holds the thread pool's lock."""
        if self._parts:
            self.seal()
        for step in self._steps:
            if self._shared:
                self.thread_pool.wake()
            step()

    def seal(self) -> None:
        """Turn the phases so far into one step, which is one call to compiled code."""
        calls = np.array([row for part in self._parts for row in part], np.int64).reshape(-1, ROW)
        bounds = np.array([0, *accumulate(map(len, self._parts))], np.int64)
        board, threads = self.thread_pool.board, self.thread_pool.threads
        addresses = calls.ctypes.data, bounds.ctypes.data
        self._steps.append(bind(lead, board, threads, *addresses, len(self._parts) // threads))
        self.tables.append(calls)
        self._kept[id(bounds)] = bounds
        self._parts = []
