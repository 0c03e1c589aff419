"""Give every notebook the first cell that _config.yml calls for: python -m booktools.install_cell.

A downloaded notebook may be opened where there is no cnnlib, so the cell must be in the file.
It prints nothing where cnnlib is present, and so no notebook needs to be run again.
"""

import re
from pathlib import Path
from typing import NamedTuple

import nbformat
import yaml

from booktools.notebooks import ROOT, notebooks

TAG = "install-cnnlib"
CHECK = """\
# This does nothing where cnnlib, the book's library, is already installed.
from importlib.util import find_spec

if find_spec("cnnlib") is None:
"""
INSTALL = '    %pip install -q "cnnlib[notebooks] @ {0.url}/archive/{0.branch}.zip"'
ADVISE = """\
    raise ModuleNotFoundError(
        "cnnlib is missing. Get a copy of the book's folder, run "
        '%pip install "path/to/that/folder[notebooks]" in a new cell, '
        "and restart the kernel."
    )"""


class Repository(NamedTuple):
    """Where the book is published. The `url` is empty if it is not."""

    url: str
    branch: str


def repository(root: Path = ROOT) -> Repository:
    """Read and check the repository's settings in _config.yml."""
    config = yaml.safe_load((root / "_config.yml").read_text(encoding="utf-8"))
    settings = config.get("repository") or {}
    url, branch = str(settings.get("url") or "").rstrip("/"), str(settings.get("branch") or "")
    if url and not re.fullmatch(r"https://github\.com/[\w.-]+/[\w.-]+(?<!\.git)", url):
        raise ValueError(
            "repository.url in _config.yml must be empty, or https://github.com/OWNER/NAME with "
            f"no .git at the end, not {url!r}. The links to the zip file are GitHub's."
        )
    if url and not re.fullmatch(r"[\w.-]+", branch):
        raise ValueError(
            f"repository.branch in _config.yml must be a name such as main, not {branch!r}."
        )
    return Repository(url, branch)


def source(published: Repository) -> str:
    """Write the cell's code."""
    return CHECK + (INSTALL.format(published) if published.url else ADVISE)


def stamp(notebook: nbformat.NotebookNode, published: Repository) -> bool:
    """Put the cell before the notebook's other code, and say whether that changed anything."""
    before = nbformat.writes(notebook)
    cells = [cell for cell in notebook.cells if TAG not in cell.metadata.get("tags", [])]
    code = [cell for cell in cells if cell.cell_type == "code"]
    if code:
        first = nbformat.v4.new_code_cell(source(published), id=TAG)
        first.metadata.tags = [TAG, "remove-cell"]  # The second keeps it off the web page.
        notebook.cells = cells
        notebook.cells.insert(cells.index(code[0]), first)
        if (count := code[0].execution_count) is not None:
            # Number the cells as a run from the top would have.
            first.execution_count = 1
            for part in (part for cell in code for part in [cell, *cell.outputs]):
                if part.get("execution_count"):
                    part.execution_count += 2 - count
    return bool(nbformat.writes(notebook) != before)


def main() -> None:
    """Stamp every notebook, and name those that changed."""
    try:
        published = repository()
    except ValueError as error:
        raise SystemExit(error) from None
    for path in notebooks():
        notebook = nbformat.read(path, as_version=4)
        if stamp(notebook, published):
            nbformat.write(notebook, path)
            print(path.relative_to(ROOT).as_posix())


if __name__ == "__main__":
    main()
