"""A Sphinx extension that indexes each section of the site for Pagefind."""

import asyncio
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest import mock

from bs4 import BeautifulSoup
from pagefind.index import PagefindIndex
from sphinx.application import Sphinx

from booktools.glossary import entries
from booktools.notebooks import ROOT

NOT_TEXT = "script, style, details, button, .headerlink, .cell, .math"


def sections(page: Path) -> Iterator[tuple[str, str, str]]:
    """Yield each section's anchor, heading and own text, the innermost and last first."""
    article = BeautifulSoup(page.read_text(encoding="utf-8"), "html.parser").select("article")[0]
    for element in article.select(NOT_TEXT):
        element.extract()
    for section in reversed(article.select("section[id]")):
        heading = section.extract().select("h1, h2, h3, h4")[0].extract()
        yield str(section["id"]), heading.get_text(), " ".join(section.get_text().split())


def records(site: Path, names: list[str]) -> Iterator[dict[str, Any]]:
    """Describe each section, with the glossary's terms that it teaches."""
    glossary = entries()
    for name in names:
        found = list(sections(site / f"{name}.html"))
        here = [entry for entry in glossary if entry.page.with_suffix("") == ROOT.resolve() / name]
        for anchor, heading, text in found:
            taught = [entry for entry in here if letters(entry.heading) == letters(heading)]
            terms = [letters(spelling) for entry in taught for spelling in entry.spellings]
            yield {
                "url": f"{name}.html#{anchor}",
                "content": text,
                "meta": {"title": heading, "page": found[-1][1]},
                "filters": {"teaches": terms},
            }


def letters(text: str) -> str:
    """Keep a text's letters and digits, in lower case, as search.js does with a query."""
    return "".join(filter(str.isalnum, text.lower()))


async def write_index(site: Path, names: list[str]) -> None:
    """Put the index, and Pagefind's own scripts, in the site."""
    shutil.rmtree(site / "pagefind", ignore_errors=True)
    async with PagefindIndex({"output_path": str(site / "pagefind")}) as index:
        for record in records(site, names):
            await index.add_custom_record(language="en", **record)


def index_site(app: Sphinx, error: Exception | None) -> None:
    """Index the pages once they are written."""
    if error is None and app.builder.name == "html":
        # Pagefind's client sleeps for 0.1 s before it reads each reply, and there are a thousand.
        with mock.patch("asyncio.sleep", mock.AsyncMock()):
            asyncio.run(write_index(Path(app.outdir), sorted(app.env.found_docs)))


def setup(app: Sphinx) -> dict[str, bool]:
    """Register the step."""
    app.connect("build-finished", index_site)
    return {"parallel_read_safe": True}
