"""What an exercise may ask of an answer's method, once its results are right.

A rule takes the answer and one set of its arguments. It returns a hint, or None if it is kept.
"""

import dis
import sys
from collections.abc import Callable
from types import CodeType
from typing import Any

Rule = Callable[[Any, tuple[Any, ...]], str | None]


def functions_called(answer: Any, inputs: tuple[Any, ...]) -> set[str]:
    """Run an answer, and name every Python function that it reaches, through helpers too."""
    names: set[str] = set()
    before = sys.getprofile()
    sys.setprofile(lambda frame, event, argument: names.add(frame.f_code.co_name))
    try:
        answer(*inputs)
    finally:
        sys.setprofile(before)
    return names


def calls(name: str) -> Rule:
    """Make the rule that an answer is built on the chapter's function of this name."""
    hint = f"you never call {name}, which is the point of the exercise."
    return lambda answer, inputs: None if name in functions_called(answer, inputs) else hint


def no_nudging(answer: Any, inputs: tuple[Any, ...]) -> str | None:
    """Ask for a slope from a formula, and not from chapter 4's measuring functions."""
    if functions_called(answer, inputs) & {"measure_slope", "measure_gradient"}:
        return "you measure the slope by nudging. Find its formula, and nudge only to check it."
    return None


def has_loop(code: CodeType) -> bool:
    """Look for a `for` in a function's own code, or in a comprehension or function inside it."""
    inner = [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    return any(step.opname == "FOR_ITER" for step in dis.get_instructions(code)) or any(
        map(has_loop, inner)
    )


def no_loop(answer: Any, inputs: tuple[Any, ...]) -> str | None:
    """Ask for an answer that works on whole arrays."""
    if hasattr(answer, "__code__") and has_loop(answer.__code__):
        return "you have written a loop. Work on whole arrays, and let NumPy do the looping."
    return None
