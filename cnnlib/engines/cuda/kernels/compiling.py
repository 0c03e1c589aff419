"""Compile kernels, and keep them on disk for the next process."""

import functools
import hashlib
import pickle
from collections.abc import Callable
from pathlib import Path
from types import FunctionType
from typing import Any

from numba_cuda_mlir import cuda, extending

from cnnlib import update_rules

SOURCES = [*sorted(Path(__file__).parent.glob("*.py")), Path(update_rules.__file__)]
EDITION = hashlib.sha256(b"".join(file.read_bytes() for file in SOURCES)).digest()


def on_device[F](function: F) -> F:
    """Let kernels call a function.

    `cuda.jit(device=True)` would too, but it draws a random id, so that no kernel which closes
    over its result is ever found in the cache.
    """
    extending.register_jitable(typing_registry=extending.typing_registry)(function)
    return function


def family(make: Callable[..., Any]) -> Callable[..., Any]:
    """Decorate a function that makes a kernel: it is made once, and named for its arguments."""

    @functools.cache
    @functools.wraps(make)
    def named(*arguments: Any) -> Any:
        kernel = make(*arguments)
        kernel.__name__, kernel.arguments = make.__name__, arguments
        return kernel

    return named


@functools.cache
def compiled(kernel: Any, kinds: object) -> Any:
    """Compile a kernel for arguments of these kinds, or find it on disk.

    Numba files kernels by name. Two of one name, saved at once by two processes, can be swapped,
    and a change in another file goes unnoticed. So the name tells all that the code depends on.
    """
    digest = hashlib.sha256(EDITION + pickle.dumps((kernel.arguments, str(kinds)))).hexdigest()
    copy = FunctionType(kernel.__code__, kernel.__globals__, closure=kernel.__closure__)
    copy.__qualname__ = f"{kernel.__name__}_{digest[:16]}"
    return cuda.jit(copy, cache=True)
