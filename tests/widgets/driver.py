"""Work an explorer in a browser as a reader would, and read the numbers that it shows."""

import json
import re

import numpy as np

PHONE = {"viewport": {"width": 390, "height": 800}, "has_touch": True, "is_mobile": True}

OVERHANG = """section => {
  const edge = section.getBoundingClientRect();
  const boxes = [...section.querySelectorAll(":not(svg *)")].map((e) => e.getBoundingClientRect());
  const drawn = boxes.filter((box) => box.width);
  const beyond = drawn.map((box) => Math.max(edge.left - box.left, box.right - edge.right));
  return Math.max(-edge.left, edge.right - 390, ...beyond);
}"""


def parse(text):
    """Read the number at the start of some text. A blank is NaN."""
    found = re.match(r"-?[\d,.]+(e[-+]\d+)?", text.strip().replace("−", "-"))
    return float(found[0].replace(",", "")) if found else np.nan


class Driver:
    def __init__(self, root):
        self.root = root
        root.locator("section").wait_for()

    @property
    def stored(self):
        """The state that the chapter handed over."""
        return json.loads(self.root.get_attribute("data-state"))

    def named(self, name):
        return self.root.locator(f'[data-name="{name}"]')

    def text(self, name):
        return self.named(name).text_content()

    def number(self, name):
        return parse(self.text(name))

    def grid(self, name):
        cells = self.named(name).locator(".grid")
        columns = int(cells.evaluate("grid => grid.style.getPropertyValue('--columns')"))
        texts = cells.locator("span").all_text_contents()
        return np.array([parse(text) for text in texts]).reshape(-1, columns)

    def table(self, name):
        """A table's numbers, without its headings and its first column."""
        rows = self.named(name).locator("tbody tr").all()
        return np.array([list(map(parse, r.locator("td").all_text_contents()[1:])) for r in rows])

    def colors(self, name, index=0):
        """A picture's pixels, shaped (height, width, 3)."""
        read = """canvas => [canvas.height, canvas.width, Array.from(
            canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data).join()]"""
        height, width, text = self.named(name).locator("canvas").nth(index).evaluate(read)
        return np.array(text.split(","), int).reshape(height, width, 4)[..., :3]

    def probabilities(self):
        """An application's classes, and the share that it gives each."""
        texts = self.named("bars").locator("span").all_text_contents()
        return texts[::2], np.array([parse(text) for text in texts[1::2]]) / 100

    def enter(self, label, value):
        """Move a slider, or type in a box."""
        self.root.locator(f'input[aria-label="{label}"]').fill(str(value))

    def key(self, label, key):
        self.root.locator(f'input[aria-label="{label}"]').press(key)

    def press(self, name, group=None):
        within = self.root.get_by_role("group", name=group, exact=True) if group else self.root
        within.get_by_role("button", name=str(name), exact=True).click()

    def pick(self, name, cell, shape):
        box = self.named(name).bounding_box()
        y, x = (np.add(cell, 0.5) / shape * [box["height"], box["width"]]).tolist()
        self.named(name).click(position={"x": x, "y": y})

    def look(self):
        """Everything that is drawn, as text."""
        return self.root.locator("section").evaluate("section => section.innerText")
