"""A Numba type for one SIMD register, as wide as this processor has.

Vectors know NumPy's arithmetic, so the activations and update rules compile for them as written.
Each function here that takes a `builder` writes LLVM instructions; it runs while compiling.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import config, types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import (
    intrinsic,
    lower_builtin,
    models,
    register_model,
    type_callable,
)

type Pointer = Any
"""In a kernel, the address of an array's first number."""
type Vector = Any
"""In a kernel, as many numbers as fill a register."""

FEATURES = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES


def registers() -> tuple[int, int]:
    """Return the size in bytes of the vector registers that Numba compiles for, and their count."""
    if "+avx512f" in FEATURES.split(","):
        return 64, 32
    if "+avx" in FEATURES.split(","):
        return 32, 16
    return 16, 32 if binding.get_process_triple().startswith(("aarch64", "arm64")) else 16


VECTOR_BYTES, REGISTERS = registers()
INT32, INT64 = ir.IntType(32), ir.IntType(64)


class VectorType(types.Type):
    def __init__(self, number: Any) -> None:
        self.number, self.lanes = number, VECTOR_BYTES * 8 // number.bitwidth
        element = ir.FloatType() if number.bitwidth == 32 else ir.DoubleType()
        self.llvm = ir.VectorType(element, self.lanes)
        super().__init__(f"Vector({number})")


register_model(VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.llvm))


def call_llvm(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    """Call one of LLVM's own functions. A {} in its name stands for the type of vector."""
    vector = arguments[0].type if result == ir.VoidType() else result
    name = name.format(f"v{vector.count}{vector.element.intrinsic_name}")
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def multiply_add(builder: Any, left: Any, right: Any, total: Any) -> Any:
    return call_llvm(builder, "llvm.fmuladd.{}", total.type, left, right, total)


def repeat(builder: Any, number: Any, lanes: int) -> Any:
    """Put one number in every lane."""
    blank = ir.VectorType(number.type, lanes)(ir.Undefined)
    first = builder.insert_element(blank, number, INT32(0))
    return builder.shuffle_vector(first, blank, ir.VectorType(INT32, lanes)(None))


def first_lanes(builder: Any, width: Any, lanes: int) -> Any:
    """Make a mask that is true in the first `width` lanes."""
    numbers = ir.VectorType(INT32, lanes)(list(range(lanes)))
    return builder.icmp_signed("<", numbers, repeat(builder, builder.trunc(width, INT32), lanes))


def read(builder: Any, kind: VectorType, address: Any, mask: Any = None) -> Any:
    """Load a vector. Lanes outside the mask are 0, and their memory is not touched."""
    address = builder.bitcast(address, kind.llvm.as_pointer())
    if mask is None:
        return builder.load(address, align=4)
    name = "llvm.masked.load.{}.p0"
    return call_llvm(builder, name, kind.llvm, address, INT32(4), mask, kind.llvm(None))


def write(builder: Any, vector: Any, address: Any, mask: Any = None) -> None:
    """Store a vector, or only the lanes in the mask."""
    address = builder.bitcast(address, vector.type.as_pointer())
    if mask is None:
        builder.store(vector, address, align=4)
    else:
        name = "llvm.masked.store.{}.p0"
        call_llvm(builder, name, ir.VoidType(), vector, address, INT32(4), mask)


def prefetch(builder: Any, address: Any) -> None:
    """Ask for some memory that will soon be wanted. This is only a hint, so any address is safe."""
    arguments = builder.bitcast(address, cgutils.voidptr_t), INT32(0), INT32(2), INT32(1)
    signature = ir.FunctionType(ir.VoidType(), [argument.type for argument in arguments])
    hint = cgutils.get_or_insert_function(builder.module, signature, "llvm.prefetch.p0")
    builder.call(hint, arguments)


def whole_or_masked(builder: Any, width: Any, lanes: int, emit: Callable[[Any], object]) -> None:
    """Write two forms of some code, as masks are slow on some processors and seldom needed."""
    with builder.if_else(builder.icmp_signed(">=", width, INT64(lanes))) as (whole, part):
        with whole:
            emit(None)
        with part:
            emit(first_lanes(builder, width, lanes))


@intrinsic
def lanes_of(typing: Any, pointer: Any) -> Any:
    """Count how many of an array's numbers fit in a vector."""
    return types.int64(pointer), lambda *_: INT64(VectorType(pointer.dtype).lanes)


@intrinsic
def further(typing: Any, pointer: Any, count: Any) -> Any:
    """Point `count` numbers further on in an array."""
    return pointer(pointer, types.int64), lambda _, builder, __, given: builder.gep(
        given[0], given[1:]
    )


@intrinsic
def zeros(typing: Any, pointer: Any) -> Any:
    """Make a vector of zeros, of an array's type."""
    kind = VectorType(pointer.dtype)
    return kind(pointer), lambda *_: kind.llvm(None)


@intrinsic
def load(typing: Any, source: Any, at: Any, width: Any) -> Any:
    """Read source[at : at + width], a vector at most. A tuple of arrays gives a tuple."""
    several = isinstance(source, types.BaseTuple)
    kind = VectorType((source[0] if several else source).dtype)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointers = cgutils.unpack_tuple(builder, values[0]) if several else values[:1]
        slots = [cgutils.alloca_once(builder, kind.llvm) for _ in pointers]

        def fill(mask: Any) -> None:
            for pointer, slot in zip(pointers, slots):
                builder.store(read(builder, kind, builder.gep(pointer, [values[1]]), mask), slot)

        whole_or_masked(builder, values[2], kind.lanes, fill)
        vectors = [builder.load(slot) for slot in slots]
        return cgutils.pack_array(builder, vectors) if several else vectors[0]

    result = types.UniTuple(kind, len(source)) if several else kind
    return result(source, types.int64, types.int64), emit


@intrinsic
def store(typing: Any, target: Any, at: Any, width: Any, vector: Any) -> Any:
    """Write target[at : at + width], a vector at most. A tuple of arrays takes a tuple."""
    several = isinstance(target, types.BaseTuple)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        pointers, vectors = (
            cgutils.unpack_tuple(builder, values[i]) if several else [values[i]] for i in (0, 3)
        )

        def empty(mask: Any) -> None:
            for pointer, value in zip(pointers, vectors):
                write(builder, value, builder.gep(pointer, [values[1]]), mask)

        whole_or_masked(builder, values[2], vectors[0].type.count, empty)

    return types.void(target, types.int64, types.int64, vector), emit


@intrinsic
def first_of(typing: Any, vector: Any, width: Any) -> Any:
    """Keep the first `width` lanes of a vector, and make the rest 0."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        mask = first_lanes(builder, values[1], vector.lanes)
        return builder.select(mask, values[0], vector.llvm(None))

    return vector(vector, types.int64), emit


@intrinsic
def total(typing: Any, vector: Any) -> Any:
    """Add up a vector's lanes, by adding one half to the other until one lane is left."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        sums, half = values[0], vector.lanes
        while half := half // 2:
            others = ir.VectorType(INT32, vector.lanes)([i ^ half for i in range(vector.lanes)])
            sums = builder.fadd(sums, builder.shuffle_vector(sums, sums, others))
        return builder.extract_element(sums, INT32(0))

    return vector.number(vector), emit


def teach(function: Any, arity: int, emit: Callable[..., Any]) -> None:
    """Let a function take vectors. A plain number beside one is repeated in every lane."""

    def result(*kinds: Any) -> Any:
        if all(isinstance(kind, VectorType | types.Number) for kind in kinds):
            return next((kind for kind in kinds if isinstance(kind, VectorType)), None)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = signature.return_type
        vectors = [
            value
            if kind == vector
            else repeat(builder, context.cast(builder, value, kind, vector.number), vector.lanes)
            for kind, value in zip(signature.args, values)
        ]
        return emit(builder, *vectors)

    typers = [lambda a: result(a), lambda a, b: result(a, b), lambda a, b, c: result(a, b, c)]
    type_callable(function)(lambda context: typers[arity - 1])
    for kinds in np.ndindex((2,) * arity):
        if any(kinds):
            lower_builtin(function, *[(types.Number, VectorType)[i] for i in kinds])(lower)


def where(condition: Vector, chosen: Vector, otherwise: Vector) -> Vector:
    """Choose lane by lane, as `np.where` does."""
    return np.where(condition, chosen, otherwise)


def beats(challenger: Vector, best: Vector) -> Vector:
    """Say where the challenger is larger, or is NaN."""
    return (challenger > best) | np.isnan(challenger)


def _flag(builder: Any, truth: Any, like: Any) -> Any:
    """Write true and false as 1 and 0, so that comparisons can be multiplied."""
    return builder.select(truth, like.type([1.0] * like.type.count), like.type(None))


def _beats(builder: Any, a: Any, b: Any, sign: str = ">") -> Any:
    return builder.or_(builder.fcmp_ordered(sign, a, b), builder.fcmp_unordered("uno", a, a))


def _where(builder: Any, condition: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_unordered("!=", condition, a.type(None)), a, b)


for _name, _code in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    for _prefix in ("", "i"):
        teach(getattr(operator, _prefix + _name), 2, getattr(ir.IRBuilder, _code))
for _name, _sign in {"gt": ">", "lt": "<", "le": "<=", "eq": "=="}.items():
    teach(
        getattr(operator, _name), 2, lambda b, x, y, s=_sign: _flag(b, b.fcmp_ordered(s, x, y), x)
    )
teach(operator.neg, 1, ir.IRBuilder.fneg)
teach(np.abs, 1, lambda b, x: call_llvm(b, "llvm.fabs.{}", x.type, x))
teach(np.sqrt, 1, lambda b, x: call_llvm(b, "llvm.sqrt.{}", x.type, x))
teach(np.maximum, 2, lambda b, x, y: b.select(_beats(b, y, x), y, x))
teach(np.minimum, 2, lambda b, x, y: b.select(_beats(b, y, x, "<"), y, x))
teach(beats, 2, lambda b, x, y: _flag(b, _beats(b, x, y), x))
teach(where, 3, _where)
