"""Join the front end's ES modules into one script.

A widget's module cannot import its neighbours, and neither can a page that is opened from disk. The
modules keep to `import { names } from "./module.js"`, `export [async] function` and
`export const`.
"""

import json
import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from cnnlib import style

FRONT = Path(__file__).parent / "front"
IMPORT = re.compile(r'^import (\{[^}]*\}) from "[./]+/(\w+)\.js";', re.M)
EXPORT = re.compile(r"^export (?=(?:function|async function|const) (\w+))", re.M)


def read(name: str) -> str:
    """Return the text of one of the front end's files."""
    return (FRONT / name).read_text(encoding="utf-8")


def look() -> str:
    """Write look.js, the one module with no file: the book's colours, and the styles."""
    series = {f"series{i}": color for i, color in enumerate(style.SERIES)}
    colors = [("ink", style.INK), *style.COLORS.items(), *series.items()]
    rules = []
    for name, color in colors:
        # On a dark ground a colour keeps its hue, and is made light enough to read.
        lightness = 0.93 if name == "ink" else "calc(0.6 + 0.3 * l)"
        lighter = f"oklch(from {color} {lightness} c h)"
        rules.append(f":host {{ --{name}: light-dark({color}, {lighter}); }}")
        rules.append(f".{name} {{ --color: var(--{name}); }}")
    styles = "\n".join([*rules, read("explorer.css"), read("applications.css")])
    signed = style.SIGNED(np.arange(style.SIGNED.N), bytes=True)[:, :3].tolist()
    return f"export const STYLES = {json.dumps(styles)};\nexport const SIGNED = {signed};\n"


def link(names: Iterable[str]) -> str:
    """Write a script that puts these modules, and all that they import, in `modules`."""
    linked: dict[str, str] = {}

    def add(name: str) -> None:
        if name in linked:
            return
        source = look() if name == "look" else read(f"{name}.js")
        for _, needed in IMPORT.findall(source):
            add(needed)
        body = EXPORT.sub("", IMPORT.sub(r'const \1 = modules["\2"];', source))
        exports = ", ".join(EXPORT.findall(source))
        linked[name] = f'modules["{name}"] = (() => {{\n{body}\nreturn {{ {exports} }};\n}})();'

    for name in names:
        add(name)
    return "\n".join(["const modules = {};", *linked.values()])


def widget_module(explorer: str) -> str:
    """Write the module that anywidget runs for one explorer."""
    render = f'(context) => modules.start.start(modules["explorers/{explorer}"], context)'
    return f"{link(['start', f'explorers/{explorer}'])}\nexport default {{ render: {render} }};\n"


def page_script() -> str:
    """Write the script that starts every explorer on a web page."""
    names = sorted(path.stem for path in (FRONT / "explorers").glob("*.js"))
    explorers = ", ".join(f'{name}: modules["explorers/{name}"]' for name in names)
    return (
        f'"use strict";\n{{\n{link(["start", *(f"explorers/{name}" for name in names)])}\n'
        f"modules.start.startAll({{ {explorers} }}, globalThis.explorerFiles ?? {{}});\n}}\n"
    )
