"""The explorers' part of the book's reference page, built alone."""

import inspect
import re
import subprocess
import sys

from booktools.notebooks import BOOK
from cnnlib import widgets
from cnnlib.widgets import labs


def test_each_explorer_and_lab_is_shown_with_its_own_arguments(tmp_path):
    page = (BOOK / "appendix" / "reference.md").read_text(encoding="utf-8")
    parts = re.findall(r"\.\. automodule:: cnnlib\.widgets[^`]*", page)
    (tmp_path / "index.rst").write_text("\n".join(parts), encoding="utf-8")
    settings = "-D extensions=sphinx.ext.autodoc -D autodoc_typehints=none".split()
    build = [sys.executable, "-m", "sphinx", "-qWC", "-b", "text", *settings]
    subprocess.run([*build, tmp_path, tmp_path / "built"], check=True)
    text = (tmp_path / "built" / "index.txt").read_text(encoding="utf-8")

    shown = dict(re.findall(r"^class cnnlib\.[\w.]+\.(\w+)\(?(.*?)\)?$", text, re.M))
    public = {name: getattr(module, name) for module in (widgets, labs) for name in module.__all__}
    assert set(shown) == {name for name in public if inspect.isclass(public[name])}
    assert shown["Windows"] == "image, size=3, stride=1, padding=0, kind='coverage'"
    for name, arguments in shown.items():
        _, *wanted = inspect.signature(public[name].__init__).parameters
        assert re.findall(r"(?:^|, )\**([a-z]\w*)", arguments) == wanted, name
