"""Imports run one way, from what the book shows down to the arrays."""

import ast

import pytest

from booktools.notebooks import ROOT

ORDER = [
    {"arrays", "text", "update_rules"},
    {"shapes", "schedules", "kernels", "recorded"},
    {"data"},
    {"engines"},
    {"layers"},
    {"network", "losses", "optimizers"},
    {"models", "gradcheck", "pretrained", "novelty", "evaluation", "model_file"},
    {"training", "onnx_export"},
    {"apps", "locating"},
    {"inspection"},
    {"basics"},
    {"plots", "timing"},  # timing draws in the plots' style, and some diagrams draw timings
    {"widgets", "exercises"},
    {"__main__"},
]
LEVEL = {part: level for level, parts in enumerate(ORDER) for part in parts}
PACKAGE = ROOT / "cnnlib"
PARTS = sorted(
    {path.relative_to(PACKAGE).parts[0] for path in PACKAGE.rglob("*.py")} - {"__init__.py"}
)


def imported_parts(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                package, *rest = f"{getattr(node, 'module', '')}.{alias.name}".strip(".").split(".")
                if package == "cnnlib":
                    # cnnlib's own names reach as high as the applications.
                    yield rest[0] if rest and rest[0] in LEVEL else "apps"


@pytest.mark.parametrize("part", PARTS)
def test_a_part_imports_only_from_below(part):
    name = part.removesuffix(".py")
    for path in [PACKAGE / part] if name != part else (PACKAGE / part).rglob("*.py"):
        above = {other for other in imported_parts(path) if LEVEL[other] > LEVEL[name]}
        assert not above, path
