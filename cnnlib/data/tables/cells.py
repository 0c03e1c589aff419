"""What the text of a cell says: nothing, a number, or a word."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cnnlib.arrays import Array
from cnnlib.text import listed, simplified, tidy

BLANKS = frozenset({"", "?", "#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"})
# These stand for a gap in most columns, but each could be the name of a class.
GAPS = BLANKS | {"na", "n/a", "n.a.", "<na>", "nan", "null", "\\n"}
# Among words, these are words like any other.
GAPS_AMONG_NUMBERS = GAPS | {"none", "unknown", "missing", "-", "--", "–", "—", "."}
LARGEST = 1e100

NUMBER = {
    mark: re.compile(
        rf"[-+]?(?=[{mark}]?[0-9])([0-9]*|[1-9][0-9]{{0,2}}([{groups} '’][0-9]{{3}})+)"
        rf"([{mark}][0-9]*)?([eE][-+]?[0-9]+)?"
    )
    for mark, groups in (".,", ",.")
}
TO_PLAIN = {".": str.maketrans("", "", ", '’"), ",": str.maketrans(",", ".", ". '’")}
EITHER_WAY = re.compile(r"[-+]?[1-9][0-9]{0,2}\.[0-9]{3}")
POWER = re.compile("[¹²³⁰⁴-⁹]")
CURRENCY = re.compile(r" ?[$€£¥] ?")


def readings(text: str) -> tuple[float, float]:
    """Read a number as if decimals followed a point, and as if a comma. NaN is no reading.

    "1.5" is (1.5, NaN), "1.234,5" is (NaN, 1234.5), and "1,234" is (1234.0, 1.234).
    """
    if POWER.search(text):
        return math.nan, math.nan  # Simplified, 10² would be 102.
    text = CURRENCY.sub("", simplified(text)).replace("−", "-")
    divisor = 100 if text.endswith("%") else 1
    text = text.removesuffix("%").rstrip()

    def read(mark: str) -> float:
        if not NUMBER[mark].fullmatch(text):
            return math.nan
        # Even 1e999 stays finite, to be refused by name as too large.
        return max(-1e300, min(float(text.translate(TO_PLAIN[mark])) / divisor, 1e300))

    return read("."), read(",")


def is_number(text: str) -> bool:
    """Say whether the text is a number, with either decimal mark."""
    return not all(map(math.isnan, readings(text)))


def is_word(text: str) -> bool:
    """Say whether the text would be out of place in a column of numbers."""
    return not is_number(text) and simplified(text) not in GAPS_AMONG_NUMBERS


def quoted(texts: Sequence[str], most: int = 5) -> str:
    """List a few of a file's texts for a message, each cut short and kept to one line."""
    return listed(texts, most, lambda text: repr(text if len(text) <= 40 else text[:39] + "…"))


def distinct(words: Iterable[str]) -> tuple[list[str], Array]:
    """Return the different words, and the position of each given word among them."""
    seen: dict[str, int] = {}
    codes = np.array([seen.setdefault(word, len(seen)) for word in words], np.int64)
    return list(seen), codes


@dataclass
class Cells:
    """A column's text. Each different text is kept, and so read, once: row i is texts[codes[i]]."""

    texts: list[str]
    codes: Array

    def rows(self, chosen: Array) -> Cells:
        """Keep the chosen rows, and only the texts that they use."""
        codes = self.codes[chosen]
        used = np.bincount(codes, minlength=len(self.texts)) > 0
        return Cells([self.texts[i] for i in np.flatnonzero(used)], (used.cumsum() - 1)[codes])

    @cached_property
    def counts(self) -> Array:
        """How many rows hold each text."""
        return np.bincount(self.codes, minlength=len(self.texts))

    @cached_property
    def readings(self) -> Array:
        """Both `readings` of each text, shaped (texts, 2)."""
        return np.array([_quick_readings(text) for text in self.texts]).reshape(-1, 2)

    @cached_property
    def numbers(self) -> Array:
        """Which texts are numbers."""
        return np.asarray(~np.isnan(self.readings).all(axis=1))

    @cached_property
    def words(self) -> Array:
        """Which texts are neither numbers nor gaps."""
        found = ~self.numbers
        found[found] = [
            simplified(self.texts[i]) not in GAPS_AMONG_NUMBERS for i in found.nonzero()[0]
        ]
        return found

    @cached_property
    def marks(self) -> set[str]:
        """The decimal marks that some number here cannot be read without."""
        needed = np.isnan(self.readings[self.numbers]).T
        return {mark for mark, need in zip(",.", needed) if need.any()}


def _quick_readings(text: str) -> tuple[float, float]:
    """`readings`, several times as fast on the likes of "12.5" and "12,5", as most cells are."""
    plain = text.replace(",", ".").strip()
    digits = plain.removeprefix("-").replace(".", "", 1)
    if not (digits.isascii() and digits.isdigit() and len(digits) < 99) or EITHER_WAY.fullmatch(
        plain
    ):
        return readings(text)
    value = float(plain)
    return (math.nan if "," in text else value), (math.nan if "." in text else value)


def as_numbers(
    cells: Cells, marks: set[str], usual: tuple[float, float] | None = None
) -> tuple[Array, dict[int, str]]:
    """Return each row's number, with NaN for a gap, and what is wrong with any other row.

    Whether 1,234 is a thousand or so is settled by the column's other numbers, else by `marks`,
    which are the file's, else by which reading has a size within the `usual` range.
    """
    point, comma = cells.readings.T
    values = np.where(np.isnan(point), comma, point)
    ambiguous = ~np.isnan(point) & ~np.isnan(comma) & (point != comma)
    marks = cells.marks or marks
    if len(marks) != 1 and usual is not None:
        sizes = np.abs(cells.readings[ambiguous])
        fits = ((sizes >= usual[0]) & (sizes <= usual[1])).all(axis=0)
        marks = {mark for mark, fit in zip(".,", fits) if fit}
    if marks == {","}:
        values[ambiguous] = comma[ambiguous]

    wrong = dict.fromkeys(
        np.flatnonzero(cells.words),
        "is not a number. Write only the number, empty the cell, or delete the line",
    )
    for code in np.flatnonzero(np.abs(values) > LARGEST):
        wrong[code] = f"is beyond {LARGEST:g}. Correct it, or empty the cell"
    for code in np.flatnonzero(ambiguous & (len(marks) != 1)):
        small, large = sorted(cells.readings[code], key=abs)
        wrong[code] = (
            f"could be {small:g} or {large:g}. Save the numbers with no marks between thousands, "
            "or, if these are decimals, give one in the column a fourth decimal place"
        )
    faults = {
        int(row): f"{quoted([tidy(cells.texts[cells.codes[row]])])} {wrong[cells.codes[row]]}."
        for row in np.flatnonzero(np.isin(cells.codes, list(wrong)))
    }
    return values[cells.codes], faults


def as_words(cells: Cells) -> Array:
    """Return each row's text, tidied, with "" for a gap."""
    words = ["" if simplified(text) in GAPS else tidy(text) for text in cells.texts]
    return np.array(words, object)[cells.codes]


def word_key(text: str) -> str:
    """Return what all spellings of a class or category share: "Red " is "red", and "5.0" is "5"."""
    point, comma = readings(text)
    value = comma if math.isnan(point) else point
    return f"{value + 0.0:.15g}" if abs(value) < 1e15 else simplified(text).removesuffix(".")
