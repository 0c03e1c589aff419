"""A Sphinx extension that gives each page with explorers their script and their data."""

import json
import re
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx
from sphinx.util import logging

from cnnlib.widgets import drawing_pad, scripts, shipped

STORED = re.compile(r'<div data-explorer="(\w+)" data-file="(\w*)"( data-state)?')
PAD = "<!-- drawing pad -->"
"""In a Markdown page, which has no cell to make it, this stands for the drawing pad."""


def static_files() -> dict[str, str]:
    """Write the files, by name. Data goes in scripts, as a page opened from disk cannot fetch."""
    files = {"start.js": scripts.page_script(), "page.css": scripts.read("page.css")}
    for name, load in shipped.FILES.items():
        files[f"{name}.js"] = f"(globalThis.explorerFiles ??= {{}}).{name} = {json.dumps(load())};"
    return files


def write_files(app: Sphinx) -> None:
    """Put the files in the site, before any page asks for their checksums."""
    if app.builder.format == "html":
        folder = Path(app.outdir) / "_static" / "explorers"
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in static_files().items():
            (folder / name).write_text(text, encoding="utf-8")


def place_pad(app: Sphinx, page: str, source: list[str]) -> None:
    """Put the drawing pad where a page asks for it."""
    if PAD in source[0]:
        source[0] = source[0].replace(PAD, drawing_pad(example=True).stored_html())


def link_files(app: Sphinx, page: str, template: str, context: dict[str, Any], tree: Any) -> None:
    """Give a page what its own explorers need, and no more."""
    found = STORED.findall(context.get("body", ""))
    for module, _, has_state in found:
        if not has_state:
            message = f"The {module} explorer holds too much to store. Use its shipped data."
            logging.getLogger(__name__).warning(message, location=page)
    if found:
        app.add_css_file("explorers/page.css")
        for name in [*sorted({file for _, file, _ in found if file}), "start"]:
            app.add_js_file(f"explorers/{name}.js", loading_method="defer")


def setup(app: Sphinx) -> dict[str, bool]:
    """Register the three steps."""
    app.connect("builder-inited", write_files)
    app.connect("source-read", place_pad)
    app.connect("html-page-context", link_files)
    return {"parallel_read_safe": True}
