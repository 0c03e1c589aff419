"""Compile a kernel for the kinds of its arguments, and keep the result on disk.

Every compiled kernel has the same door: it takes the address of a row of 64-bit words, which hold
its arguments. So a call can be written down once, and made later by any thread, without Python.
"""

import functools
import hashlib
import inspect
import struct
import sys
from collections.abc import Callable, Hashable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numba
import numpy as np
from numba import types
from numba.extending import intrinsic, register_jitable

from cnnlib.engines.compiled.machine.functions import CONTRACTED, INLINED
from cnnlib.engines.compiled.machine.tiles import TileType
from cnnlib.engines.compiled.machine.transforms import TransformType
from cnnlib.engines.compiled.machine.vectors import INT64

type Kernel = Callable[..., Any]


class Tile(NamedTuple):
    """As an argument, a tile of zeros. The kernel is compiled for its shape."""

    dtype: np.dtype[Any]
    rows: int
    vectors: int
    paired: bool = False
    """Whether each of its factors is a pair of bfloat16s."""


class Transform(NamedTuple):
    """As an argument, a small matrix. The kernel is compiled for its numbers."""

    rows: tuple[tuple[float, ...], ...]


class Constants(NamedTuple):
    """As an argument, a tuple of floats, of any length. The kernel is compiled for them."""

    numbers: tuple[float, ...]


def encode(arguments: Sequence[Any], words: list[int]) -> tuple[Hashable, ...]:
    """Append the arguments to `words`, and return their kinds.

    An array becomes its address. None, a function or one of the above is compiled in instead.
    """
    kinds: list[Hashable] = []
    for argument in arguments:
        if isinstance(argument, np.ndarray):
            words.append(argument.ctypes.data)
            kinds.append(argument.dtype.char)
        elif isinstance(argument, int):
            words.append(argument)
            kinds.append(int)
        elif isinstance(argument, float):
            words.extend(struct.unpack("q", struct.pack("d", argument)))
            kinds.append(float)
        else:
            kinds.append(encode(argument, words) if type(argument) is tuple else argument)
    return tuple(kinds)


@functools.cache
def inlined(function: Kernel) -> Any:
    """Make a function callable from a kernel, at no cost."""
    return numba.njit(error_model="numpy", **INLINED)(function)


def _helpers(function: Kernel) -> Iterator[Kernel]:
    """Yield the functions that one calls by name, as they were before `inlined`."""
    named = map(function.__globals__.get, function.__code__.co_names)
    return filter(inspect.isfunction, (getattr(each, "py_func", each) for each in named))


@functools.cache
def with_helpers(function: Kernel) -> Kernel:
    """Let a plain function be compiled although it calls others."""
    for helper in _helpers(function):
        _register(with_helpers(helper))
    return function


_register = functools.cache(register_jitable(**CONTRACTED))


def _decode(context: Any, builder: Any, kind: Any, words: Iterator[Any]) -> tuple[Any, Any]:
    """Undo `encode` in compiled code: return one argument's Numba type and its value."""
    if isinstance(kind, str):
        pointer = types.CPointer(numba.from_dtype(np.dtype(kind)))
        return pointer, builder.inttoptr(next(words), context.get_value_type(pointer))
    if kind in (int, float):
        number = types.int64 if kind is int else types.float64
        return number, builder.bitcast(next(words), context.get_value_type(number))
    if isinstance(kind, Tile):
        tile = TileType(numba.from_dtype(kind.dtype), kind.rows, kind.vectors, kind.paired)
        return tile, tile.llvm(None)
    if isinstance(kind, Transform):
        return TransformType(kind.rows), context.get_dummy_value()
    if isinstance(kind, Constants):
        floats = types.Tuple([types.float64] * len(kind.numbers))
        values = [context.get_constant(types.float64, number) for number in kind.numbers]
        return floats, context.make_tuple(builder, floats, values)
    if isinstance(kind, tuple):
        members = [_decode(context, builder, member, words) for member in kind]
        group = types.Tuple([member for member, _ in members])
        return group, context.make_tuple(builder, group, [value for _, value in members])
    constant = types.none if kind is None else types.Dispatcher(inlined(kind))
    return constant, context.get_dummy_value()


RECIPES: dict[str, tuple[Kernel, tuple[Hashable, ...]]] = {}
"""Each kernel that has been asked for, with the kinds of its arguments."""


@intrinsic(prefer_literal=True)
def _enter(typing: Any, name: Any, row: Any) -> Any:
    """Call the kernel that is wanted under this name, with the arguments in a row of words."""
    kernel, kinds = RECIPES[name.literal_value]

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        _announce()
        words = (builder.load(builder.gep(values[1], [INT64(i)])) for i in range(sys.maxsize))
        given, arguments = zip(*(_decode(context, builder, kind, words) for kind in kinds))
        inlined(kernel).compile(given)
        built = inlined(kernel).overloads[given]
        context.add_linking_libs([built.library])
        context.call_internal(builder, built.fndesc, built.signature, arguments)

    return types.void(name, row), emit


@functools.cache
def _announce() -> None:
    print(
        "cnnlib is compiling kernels for this processor. It takes some seconds, and they are kept "
        "for next time.",
        file=sys.stderr,
    )


@functools.cache
def _source(function: Kernel) -> str:
    """Digest what a function is compiled from. Numba's own cache would watch only this file."""
    files = [Path(each.__code__.co_filename) for each in (function, *_helpers(function))]
    files += sorted(Path(__file__).parent.glob("*.py"))
    digest = hashlib.sha256(b"".join(file.read_bytes() for file in files if file.exists()))
    return f"{function.__qualname__} {digest.hexdigest()}"


@functools.cache
def compiled(kernel: Kernel, kinds: tuple[Hashable, ...]) -> Any:
    """Return the kernel as a C function of one row of words. Its `address` can be called."""
    recipe = [_source(part) if hasattr(part, "__code__") else part for part in (kernel, *kinds)]
    name = f"{kernel.__name__}_{hashlib.sha256(repr(recipe).encode()).hexdigest()[:16]}"
    RECIPES[name] = kernel, kinds

    def door(row: Any) -> None:
        _enter(name, row)

    door.__qualname__ = name  # which gives it a cache file of its own
    signature = types.void(types.CPointer(types.int64))
    try:
        return numba.cfunc(signature, cache=True)(door)
    except RuntimeError, OSError:  # There is nowhere to keep a cache.
        return numba.cfunc(signature)(door)
