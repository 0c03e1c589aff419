"""Threads that make recorded calls, in compiled code and without Python's lock.

Work comes in phases, and a phase has a part for each thread. A thread takes its own part, and then
any that nobody has begun, so one that is asleep holds nothing up. What a part computes does not
depend on which thread takes it, and so neither does any bit of the result.
"""

import ctypes
import functools
import os
import platform
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

import numpy as np
from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.extending import intrinsic

from cnnlib.engines.compiled.machine.compiler import Kernel, compiled, encode, inlined
from cnnlib.engines.compiled.machine.vectors import INT64, Pointer

ROW = 20
"""The words in one recorded call: the kernel's address, and then its arguments."""

# Places on the board that the threads share. Those that helpers write are a cache line apart.
# DOORS counts each time that the leader goes in or out, so it is odd while there is work to come.
LINE = 16
PHASE, CALLS, BOUNDS, DOORS, FINISHED, CLAIMS = 0, 1, 2, 3, LINE, 2 * LINE

X86 = platform.machine().lower() in ("x86_64", "amd64")
PATIENCE = 30_000 if X86 else 1_000_000
"""How often a helper looks for work before it sleeps: for about half a millisecond."""


@intrinsic
def _peek(typing: Any, board: Any, at: Any) -> Any:
    """Read a word, and see all that the thread which wrote it had written before."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load_atomic(builder.gep(values[0], [values[1]]), "acquire", 8)

    return types.int64(board, types.int64), emit


@intrinsic
def _count(typing: Any, board: Any, at: Any) -> Any:
    """Add 1 to a word, whatever other threads are doing to it."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.atomic_rmw("add", builder.gep(values[0], [values[1]]), INT64(1), "acq_rel")

    return types.void(board, types.int64), emit


@intrinsic
def _claim(typing: Any, board: Any, at: Any, phase: Any) -> Any:
    """Move a word on from `phase` − 1 to `phase`. Of all threads that try, one is told true."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        word, before = builder.gep(values[0], [values[1]]), builder.sub(values[2], INT64(1))
        outcome = builder.cmpxchg(word, before, values[2], "acq_rel", "acquire")
        return builder.extract_value(outcome, 1)

    return types.boolean(board, types.int64, types.int64), emit


@intrinsic
def _pause(typing: Any) -> Any:
    """Tell the processor that this loop is only waiting."""

    def emit(context: Any, builder: Any, *_: Any) -> None:
        if X86:
            plain = ir.FunctionType(ir.VoidType(), [])
            pause = cgutils.get_or_insert_function(builder.module, plain, "llvm.x86.sse2.pause")
            builder.call(pause, [])

    return types.void(), emit


@intrinsic
def _words_at(typing: Any, address: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.inttoptr(values[0], INT64.as_pointer())

    return types.CPointer(types.int64)(types.int64), emit


@intrinsic
def _call(typing: Any, kernel: Any, arguments: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        door = ir.FunctionType(ir.VoidType(), [INT64.as_pointer()])
        builder.call(builder.inttoptr(values[0], door.as_pointer()), [values[1]])

    return types.void(types.int64, types.CPointer(types.int64)), emit


@inlined
def _make_calls(calls: int, first: int, end: int) -> None:
    for call in range(first, end):
        row = calls + 8 * ROW * call
        _call(_words_at(row)[0], _words_at(row + 8))


@inlined
def _take_parts(board: Pointer, threads: int, me: int, phase: int) -> None:
    for turn in range(threads):
        part = (me + turn) % threads
        if _claim(board, CLAIMS + LINE * part, phase):
            bounds = _words_at(board[BOUNDS])
            _make_calls(board[CALLS], bounds[part], bounds[part + 1])
            _count(board, FINISHED)


def lead(board: Pointer, threads: int, calls: int, bounds: int, phases: int) -> None:
    """Run phases in order. Counting through them all, part i is calls[bounds[i] : bounds[i+1]]."""
    _count(board, DOORS)
    for phase in range(phases):
        address = bounds + 8 * threads * phase
        ends = _words_at(address)
        if ends[1] == ends[threads]:  # There is only one part.
            _make_calls(calls, ends[0], ends[1])
            continue
        board[CALLS], board[BOUNDS], board[FINISHED] = calls, address, 0
        _count(board, PHASE)
        _take_parts(board, threads, 0, board[PHASE])
        while _peek(board, FINISHED) < threads:
            _pause()
    _count(board, DOORS)


def assist(board: Pointer, threads: int, me: int, asleep: Pointer) -> None:
    """Join in each phase that appears, until none has for a while."""
    seen, waited = 0, 0.0
    while waited < PATIENCE:
        phase = _peek(board, PHASE)
        if phase != seen:
            _take_parts(board, threads, me, phase)
            seen, waited = phase, 0.0
        waited += 0.02 if _peek(board, DOORS) % 2 else 1.0
        _pause()
    asleep[me] = 1


def bind(kernel: Kernel, *arguments: Any) -> Callable[[], None]:
    """Return a function that makes one call, with Python's lock released."""
    words: list[int] = []
    address = compiled(kernel, encode(arguments, words)).address
    door = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(address)
    return functools.partial(door, (ctypes.c_int64 * len(words))(*words))


class ThreadPool:
    """The calling thread and its helpers. Hold `lock` while using them."""

    def __init__(self, threads: int) -> None:
        self.threads = threads
        self.board = np.zeros(CLAIMS + LINE * threads, np.int64)
        self._asleep = bytearray(threads)
        flags = np.frombuffer(self._asleep, np.uint8)
        self._jobs = {me: bind(assist, self.board, threads, me, flags) for me in range(1, threads)}
        self._reset()
        if hasattr(os, "register_at_fork"):  # A forked process has none of its parent's threads.
            os.register_at_fork(after_in_child=self._reset)

    def _reset(self) -> None:
        self.board[:] = 0
        self.lock = threading.RLock()
        self._executor = ThreadPoolExecutor(self.threads, "cnnlib")
        self._asleep[1:] = [1] * len(self._jobs)

    def wake(self) -> None:
        """Set any sleeping helpers looking for work."""
        while (me := self._asleep.find(1)) > 0:
            self._asleep[me] = 0
            with suppress(RuntimeError):  # No thread can start. The caller does all the parts.
                self._executor.submit(self._jobs[me])


thread_pool = functools.cache(ThreadPool)
"""Return the one pool with this many threads."""


def default_threads() -> int:
    """Use every core that this process may, unless the environment asks for fewer."""
    asked = os.environ.get("NUMBA_NUM_THREADS") or os.environ.get("OMP_NUM_THREADS", "")
    return int(asked) if asked.isdigit() and int(asked) else int(config.NUMBA_DEFAULT_NUM_THREADS)
