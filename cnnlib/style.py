"""The book's one look: a colour for each role, and Matplotlib's settings."""

from typing import Literal

import matplotlib as mpl
import matplotlib.pyplot as plt
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, to_rgb

type Role = Literal["input", "weight", "output", "gradient", "plain"]

INK = "#22272e"
FAINT = "#d5d9de"
COLORS: dict[Role, str] = {
    "input": "#0068a8",
    "weight": "#b86a00",
    "output": "#00795a",
    "gradient": "#b03a86",
    "plain": "#5c6570",
}

# For things with no role, such as classes or optimisers. Each has a marker or a dash as well as a
# colour, so that nothing is told by colour alone.
SERIES = ["#332288", "#d55e00", "#44aa99", "#882255", "#999933", "#56b4e9", "#5c6570"]
MARKERS = ["o", "s", "^", "D", "v", "P", "X"]
DASHES = ["-", "--", "-.", ":", (0, (5, 1)), (0, (3, 1, 1, 1, 1, 1)), (0, (1, 3))]

SIGNED = LinearSegmentedColormap.from_list(
    "signed", ["#2d2a6e", "#8f8cc4", "#ffffff", "#f0a848", "#8a4500"], N=255
)
"""For numbers of either sign: violet below zero, white at zero, orange above."""

WIDTH = 7.2
"""The width of the page's column, in inches."""


def tint(color: str, strength: float = 0.15) -> tuple[float, float, float]:
    """Mix a colour with white, to fill a shape that has text on it."""
    red, green, blue = (1 - strength * (1 - part) for part in to_rgb(color))
    return red, green, blue


def ramp(role: Role) -> LinearSegmentedColormap:
    """Make a scale from white to a role's colour, for numbers from zero up."""
    return LinearSegmentedColormap.from_list(role, ["#ffffff", COLORS[role]])


def axes(ax: Axes | None, width: float = 6.0, height: float = 3.6) -> Axes:
    """Return `ax` or, if there is none, the axes of a new figure of this size in inches."""
    return ax if ax is not None else plt.subplots(figsize=(width, height), layout="constrained")[1]


def use_style() -> None:
    """Give all later figures the book's look. They have a white ground in either theme."""
    mpl.rc("figure", figsize=(6.0, 3.6), dpi=96, facecolor="white")
    mpl.rc("figure.constrained_layout", use=True)
    mpl.rc("font", size=10.5)
    mpl.rc("text", color=INK)
    mpl.rc("axes", edgecolor=COLORS["plain"], labelcolor=INK, titlesize=11, axisbelow=True)
    mpl.rc("axes", prop_cycle=cycler(color=SERIES))
    mpl.rc("axes.spines", top=False, right=False)
    mpl.rc("xtick", color=COLORS["plain"], labelsize=9.5)
    mpl.rc("ytick", color=COLORS["plain"], labelsize=9.5)
    mpl.rc("grid", color=FAINT, linewidth=0.6)
    mpl.rc("legend", frameon=False, fontsize=9.5)
    mpl.rc("lines", linewidth=1.8, markersize=5)
    mpl.rc("image", cmap="gray", interpolation="nearest")
    if "inline" in mpl.get_backend():
        from matplotlib_inline.backend_inline import set_matplotlib_formats

        set_matplotlib_formats("retina")
