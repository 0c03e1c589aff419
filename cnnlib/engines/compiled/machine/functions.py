"""NumPy's exponential, logarithm and their relations, for vectors: each is a short polynomial.

The logarithms and powers are for positive numbers that are not subnormal. NaN gives NaN.
"""

import math
import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba.extending import intrinsic, overload

from cnnlib.engines.compiled.machine.vectors import Vector, VectorType, where

INLINED = {"forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
CONTRACTED = INLINED | {"fastmath": {"contract"}}
"""For polynomials: a × b + c becomes one instruction, which rounds once."""


def _layout(vector: VectorType) -> tuple[Any, Any, Any]:
    """Return the type of a vector's bits as integers, its exponents' bias, and where they begin."""
    facts = np.finfo(str(vector.number))
    whole = ir.VectorType(ir.IntType(facts.bits), vector.lanes)
    bias, shift = (whole([int(n)] * vector.lanes) for n in (facts.maxexp - 1, facts.nmant))
    return whole, bias, shift


@intrinsic
def _two_to_the(typing: Any, rounded: Any) -> Any:
    """Move the whole number in a float's last bits into its exponent."""
    whole, bias, shift = _layout(rounded)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        exponent = builder.add(builder.bitcast(values[0], whole), bias)
        return builder.bitcast(builder.shl(exponent, shift), rounded.llvm)

    return rounded(rounded), emit


def _exp_parts(x: Vector) -> tuple[Vector, Vector]:
    """Return 2ⁿ and exp(r) − 1, where x = n ln 2 + r and r is small."""
    raise NotImplementedError("This exists only in compiled code.")


@overload(_exp_parts, jit_options=CONTRACTED)
def _vector_exp_parts(x):  # type: ignore[no-untyped-def]
    facts = np.finfo(str(x.number))
    rounder, limit = 1.5 * 2.0**facts.nmant, (facts.maxexp - 2) * math.log(2)
    terms = tuple(1 / math.factorial(n) for n in range(7 if facts.bits == 32 else 13, 0, -1))

    def parts(x):  # type: ignore[no-untyped-def]
        inside = np.minimum(np.maximum(x, -limit), limit)
        rounded = inside * (1 / math.log(2)) + rounder  # so large that no fraction survives
        n = rounded - rounder
        r = inside - n * 0.693359375 + n * 2.1219444005469058e-4  # ln 2, in two pieces
        series = r * terms[0]
        for term in terms[1:]:
            series = (series + term) * r
        return where(x < -limit, 0, _two_to_the(rounded)), series

    return parts


def _exp(x):  # type: ignore[no-untyped-def]
    power, series = _exp_parts(x)
    return power * series + power


def _tanh(x):  # type: ignore[no-untyped-def]
    power, series = _exp_parts(x + x)
    grown = power * series + (power - 1)
    return grown / (grown + 2)


@intrinsic
def _exponent(typing: Any, vector: Any) -> Any:
    """Read a positive float's exponent: the whole part of its logarithm to base 2."""
    whole, bias, shift = _layout(vector)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        exponent = builder.lshr(builder.bitcast(values[0], whole), shift)
        return builder.sitofp(builder.sub(exponent, bias), vector.llvm)

    return vector(vector), emit


@overload(np.log, jit_options=CONTRACTED)
def _vector_log(x):  # type: ignore[no-untyped-def]
    if not isinstance(x, VectorType):
        return None
    facts = np.finfo(str(x.number))
    rounder = 1.5 * 2.0**facts.nmant
    terms = tuple(2 / n for n in range(9 if facts.bits == 32 else 21, 0, -2))

    def log(x):  # type: ignore[no-untyped-def]
        """With x = 2ⁿ m and s = (m − 1) / (m + 1), ln x = n ln 2 + 2 (s + s³/3 + s⁵/5 + …)."""
        n = _exponent(x * math.sqrt(2))
        m = x * _two_to_the(rounder - n)
        s = (m - 1) / (m + 1)
        series = s * s * terms[0] + terms[1]
        for term in terms[2:]:
            series = series * (s * s) + term
        return n * math.log(2) + s * series

    return log


def _log1p(x):  # type: ignore[no-untyped-def]
    near = 1 + x
    return np.log(near) + (x - (near - 1)) / near  # The second term is what rounding lost.


def _power(x, exponent):  # type: ignore[no-untyped-def]
    return np.exp(exponent * np.log(x))


def _sign(x):  # type: ignore[no-untyped-def]
    return (x > 0) - (x < 0)


def _for_vectors(function: Any) -> Any:
    return lambda x: function if isinstance(x, VectorType) else None


overload(np.exp, jit_options=CONTRACTED)(_for_vectors(_exp))
overload(np.tanh, jit_options=INLINED)(_for_vectors(_tanh))
overload(np.log1p, jit_options=INLINED)(_for_vectors(_log1p))
overload(np.sign, jit_options=INLINED)(_for_vectors(_sign))
overload(operator.pow, jit_options=INLINED)(
    lambda x, exponent: _power if isinstance(x, VectorType) else None
)
