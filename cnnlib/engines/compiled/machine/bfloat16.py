"""bfloat16 is the first half of a float32: the same range, with 8 binary digits in place of 24.

A lane holds a pair of them, and one instruction multiplies two pairs and adds both products to a
float32. So a product's kernel can treat pairs as numbers, and has half as many to go through.
"""

from typing import Any

from llvmlite import ir
from numba.extending import intrinsic

from cnnlib.engines.compiled.machine.vectors import FEATURES, INT32, call_llvm

HAS_BFLOAT16 = "+avx512bf16" in FEATURES


class _Bfloat(ir.Type):
    def _to_string(self) -> str:
        return "bfloat"


BFLOAT = _Bfloat()


@intrinsic
def pairs_of(typing: Any, first: Any, second: Any) -> Any:
    """Round two vectors to bfloat16, and put a number from each in every lane."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes = first.lanes
        rounded = (builder.fptrunc(value, ir.VectorType(BFLOAT, lanes)) for value in values)
        turns = ir.VectorType(INT32, 2 * lanes)([i // 2 + i % 2 * lanes for i in range(2 * lanes)])
        return builder.bitcast(builder.shuffle_vector(*rounded, turns), first.llvm)

    return first(first, second), emit


def add_pair_products(builder: Any, left: Any, right: Any, total: Any) -> Any:
    """In each lane, add the dot product of two pairs to a float32."""
    halves = ir.VectorType(BFLOAT, 2 * total.type.count)
    pairs = (builder.bitcast(vector, halves) for vector in (left, right))
    return call_llvm(builder, "llvm.x86.avx512bf16.dpbf16ps.512", total.type, total, *pairs)
