"""A Sphinx extension with the small repairs that the site needs."""

from pathlib import Path
from typing import Any

from sphinx.application import Sphinx
from sphinx.config import Config

from booktools.install_cell import repository


def drop_launch_buttons(app: Sphinx, config: Config) -> None:
    """Offer Binder only if there is a repository for it to open."""
    if not repository(Path(app.srcdir)).url:
        config.html_theme_options.update(launch_buttons={}, repository_url="")


def drop_thebe(app: Sphinx, page: str, template: str, context: dict[str, Any], tree: Any) -> None:
    """Leave out Thebe's scripts. The book does not use them, and they log an error on each page."""

    def wanted(script: Any) -> bool:
        return "thebe" not in f"{script.filename} {script.attributes.get('body', '')}".lower()

    context["script_files"][:] = filter(wanted, context["script_files"])


def setup(app: Sphinx) -> dict[str, bool]:
    """Register the repairs."""
    app.connect("config-inited", drop_launch_buttons)
    app.connect("html-page-context", drop_thebe, priority=900)
    return {"parallel_read_safe": True}
