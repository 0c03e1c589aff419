"""Run the code in the folded solutions, and put it to the checkers."""

import ast
import functools
import re

import pytest

from booktools.drift import code
from booktools.notebooks import chapters, prose
from cnnlib.exercises import all_exercises, judge

DEFINITIONS = ast.Import | ast.ImportFrom | ast.FunctionDef | ast.ClassDef


def is_definition(node):
    """Text counts too, since a kernel in WGSL is a string."""
    is_text = isinstance(node, ast.Assign) and type(getattr(node.value, "value", None)) is str
    return is_text or isinstance(node, DEFINITIONS)


@functools.cache
def checked_names(chapter):
    return re.findall(r"^check\((\w+)\)", code(chapter), re.M)


@pytest.mark.parametrize("chapter", chapters(), ids=lambda path: path.stem)
def test_solutions_run_and_satisfy_their_checkers(chapter, request):
    """A solution may use the chapter's imports, functions and classes, and earlier solutions."""
    if "cnnlib.engines.webgpu" in code(chapter):
        request.getfixturevalue("adapter")
    names = {}
    body = list(filter(is_definition, ast.parse(code(chapter)).body))
    exec(compile(ast.Module(body, []), chapter.name, "exec"), names)
    assert checked_names(chapter)
    for name in checked_names(chapter):
        assert judge(names[name]).message == "Not attempted yet.", name

    for folded in re.findall(r"<summary>Solution</summary>(.*?)</details>", prose(chapter), re.S):
        for block in re.findall(r"```python\n(.*?)```", folded, re.S):
            exec(compile(block, f"a solution in {chapter.name}", "exec"), names)
    for name in checked_names(chapter):
        for seed in range(3):
            verdict = judge(names[name], seed)
            assert verdict.correct, f"{name}: {verdict.message}"


def test_each_checker_serves_exactly_one_exercise():
    used = [name for chapter in chapters() for name in checked_names(chapter)]
    assert sorted(used) == sorted(all_exercises())
