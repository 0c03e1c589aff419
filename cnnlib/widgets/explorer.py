"""What all explorers share: one state, shown live in a notebook and stored for the web page."""

import html
import inspect
import json
from typing import Any, ClassVar

import anywidget
import traitlets

from cnnlib.widgets import scripts, shipped
from cnnlib.widgets.settings import Setting

LARGEST_STORED = 200_000
"""The most characters of state that an output may store in a notebook."""

NOTICE = "Run this cell, and those above it, to open the explorer."


class Explorer(anywidget.AnyWidget):
    """A widget whose front end needs no kernel.

    `given` holds what stays fixed, and `file` may name shipped data to add to it. Each setting
    becomes an attribute, which follows the reader's hand and can be set from Python.
    """

    module: ClassVar[str]
    """The name of its file in front/explorers."""
    title: ClassVar[str]
    __signature__: ClassVar[inspect.Signature]

    given = traitlets.Dict().tag(sync=True)

    def __init_subclass__(cls) -> None:
        # Without this, Sphinx shows the (*args, **kwargs) of traitlets' __new__.
        _, *arguments = inspect.signature(cls.__init__).parameters.values()
        cls.__signature__ = inspect.Signature(arguments)

    def __init__(self, given: dict[str, Any], file: str = "", **settings: Setting) -> None:
        initial = {name: each.check(name, each.first) for name, each in settings.items()}
        for name, setting in settings.items():
            setting.default_value = initial[name]
        self._own, self._file = {"title": self.title, "initial": initial, **given}, file
        self._esm, self._css = scripts.widget_module(self.module), scripts.read("page.css")
        self.add_traits(**settings)
        super().__init__(given=self._own | (shipped.FILES[file]() if file else {}))

    def stored_html(self) -> str:
        """Write the output that a notebook keeps: a notice, and the state for the site's script."""
        state = {name: getattr(self, name) for name in self._own["initial"]}
        text = json.dumps({"given": self._own, **state}, separators=(",", ":"))
        attributes = f'data-explorer="{self.module}" data-file="{self._file}"'
        if len(text) <= LARGEST_STORED:
            escaped = html.escape(text, quote=False).replace("'", "&#39;")
            attributes += f" data-state='{escaped}'"
        return f"<div {attributes}><p><b>{self.title}.</b> {NOTICE}</p></div>"

    def __repr__(self) -> str:
        return f"{self.title}. {NOTICE}"

    def _repr_mimebundle_(self, **options: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        data, metadata = super()._repr_mimebundle_(**options) or ({}, {})
        return data | {"text/plain": repr(self), "text/html": self.stored_html()}, metadata
