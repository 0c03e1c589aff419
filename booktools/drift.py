"""Tie what a chapter defines to the same names in cnnlib.

A chapter's section "What now lives in cnnlib" has a table, whose rows start with one or more
`names` and then a `cnnlib.module`. The chapter's last definition of each name must be the module's,
annotations and docstrings aside.
"""

import ast
import difflib
import inspect
import re
from importlib import import_module
from pathlib import Path

from IPython.core.inputtransformer2 import TransformerManager

from booktools.notebooks import cells, section

HEADING = "What now lives in cnnlib"


class Bare(ast.NodeTransformer):
    """Take the annotations and docstrings out of a definition."""

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        node.returns, node.type_params = None, []
        return self.generic_visit(node)

    def visit_arg(self, node: ast.arg) -> ast.AST:
        return ast.arg(node.arg)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST | None:
        return ast.Assign([node.target], node.value, lineno=0) if node.value else None

    def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
        return None if isinstance(node.value, ast.Constant) else node


def definitions(source: str) -> dict[str, str]:
    """Map each top-level function and class to its last definition, bare and evenly laid out."""
    return {
        node.name: ast.unparse(Bare().visit(node))
        for node in ast.parse(source).body
        if isinstance(node, ast.FunctionDef | ast.ClassDef)
    }


def code(chapter: Path) -> str:
    """Join a chapter's code cells, with any IPython magics turned into Python."""
    magics = TransformerManager()
    return "\n".join(magics.transform_cell(cell["source"]) for cell in cells(chapter, "code"))


def promised(chapter: Path) -> dict[str, str]:
    """Map each name in the chapter's closing table to its module."""
    rows = re.findall(r"^\|([^|]+)\| *`(cnnlib[\w.]*)` *\|", section(chapter, HEADING), re.M)
    return {name: module for names, module in rows for name in re.findall(r"`([^`]+)`", names)}


def drift(chapter: Path) -> list[str]:
    """Describe each promised name that differs between the chapter and the library."""
    taught, problems = definitions(code(chapter)), []
    for name, module in promised(chapter).items():
        kept = definitions(inspect.getsource(import_module(module)))
        if name not in taught or name not in kept:
            lacking = module if name in taught else "the chapter"
            problems.append(f"{chapter.name}: {lacking} does not define {name}")
        elif taught[name] != kept[name]:
            both = kept[name].splitlines(), taught[name].splitlines()
            lines = "\n".join(difflib.unified_diff(*both, module, chapter.name, lineterm=""))
            problems.append(f"{chapter.name}: {name} has drifted from {module}\n{lines}")
    return problems
