"""What the text of a cell says: nothing, a number, or a word."""

import math
import re
from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from cnnlib.arrays import Array
from cnnlib.text import listed, simplified, tidy

BLANKS = frozenset({"", "?", "#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"})
# These stand for a gap in most columns, but each could be the name of a class.
GAPS = BLANKS | {"na", "n/a", "n.a.", "<na>", "nan", "null", "\\n"}
# Among words, these are words like any other.
GAPS_AMONG_NUMBERS = GAPS | {"none", "unknown", "missing", "-", "--", "–", "—", "."}

# Most cells are like "12.5" or "12,5", which can be read only one way, and quickly.
PLAIN = re.compile(r" *-?[0-9]{1,99}(?:([.,])(?![0-9]{3}\b)[0-9]+)? *")
NUMBER = {
    mark: re.compile(
        rf"[-+]?(?=[{mark}]?[0-9])([0-9]*|[1-9][0-9]{{0,2}}([{groups} '’][0-9]{{3}})+)"
        rf"([{mark}][0-9]*)?(e[-+]?[0-9]+)?"
    )
    for mark, groups in (".,", ",.")
}
TO_PLAIN = {".": str.maketrans("", "", ", '’"), ",": str.maketrans(",", ".", ". '’")}
POWER, SIGNS = re.compile("[¹²³⁰⁴-⁹]"), re.compile(" ?[$€£¥] ?| ?%$")


def readings(text: str) -> tuple[float, float]:
    """Read a number as if decimals followed a point, and as if a comma. NaN is no reading.

    "1.5" is (1.5, NaN), "1.234,5" is (NaN, 1234.5), and "1,234" is (1234.0, 1.234).
    """
    if plain := PLAIN.fullmatch(text):
        value = float(text.replace(",", "."))
        return math.nan if plain[1] == "," else value, math.nan if plain[1] == "." else value
    bare = SIGNS.sub("", simplified(text)).replace("−", "-")

    def read(mark: str) -> float:
        if not NUMBER[mark].fullmatch(bare) or POWER.search(text):  # Simplified, 10² is 102.
            return math.nan
        value = float(bare.translate(TO_PLAIN[mark])) / (100 if is_percentage(text) else 1)
        return max(-1e300, min(value, 1e300))  # Even 1e999 stays finite, to be refused by name.

    return read("."), read(",")


def is_percentage(text: str) -> bool:
    return "%" in text or "％" in text


def is_number(text: str) -> bool:
    return not all(map(math.isnan, readings(text)))


def is_word(text: str) -> bool:
    """Say whether the text would be out of place in a column of numbers."""
    return not is_number(text) and simplified(text) not in GAPS_AMONG_NUMBERS


def word_key(text: str) -> str:
    """Return what all spellings of a class or category share: "Red " is "red", and "5.0" is "5"."""
    point, comma = readings(text)
    value = comma if math.isnan(point) else point
    return f"{value + 0.0:.15g}" if abs(value) < 1e15 else simplified(text).removesuffix(".")


def as_text(value: object) -> str:
    """Write a value as a cell. The float 1.234 is "1.2340", which can be read only one way."""
    if not isinstance(value, float | np.floating):
        return "" if value is None else str(value)
    text = repr(float(value)).removesuffix(".0")
    return text + "0" * (text[-4:-3] == "." and "e" not in text)


def quoted(texts: Sequence[str], most: int = 5) -> str:
    """List a few of a file's texts for a message, each cut short and kept to one line."""
    return listed(texts, most, lambda text: repr(text if len(text) <= 40 else text[:39] + "…"))


class Cells:
    """A column's text. Each different text is kept, and so read, once: row i is texts[codes[i]]."""

    def __init__(self, texts: Iterable[str], codes: Array | None = None) -> None:
        """Take each row's text or, with `codes`, only the different ones."""
        if codes is None:
            seen: dict[str, int] = {}
            codes = np.array([seen.setdefault(text, len(seen)) for text in texts], np.int32)
            texts = list(seen)
        self.texts, self.codes, self.counts = np.asarray(texts, object), codes, np.bincount(codes)

    @cached_property
    def readings(self) -> Array:
        """Both `readings` of each text, shaped (texts, 2)."""
        return np.fromiter(map(readings, self.texts), (float, 2), len(self.texts))

    @cached_property
    def numbers(self) -> Array:
        """Which texts are numbers."""
        return np.asarray(~np.isnan(self.readings).all(axis=1))

    @cached_property
    def words(self) -> Array:
        """Which texts are neither numbers nor gaps."""
        found = ~self.numbers
        found[found] = [simplified(text) not in GAPS_AMONG_NUMBERS for text in self.texts[found]]
        return found

    @property
    def marks(self) -> set[str]:
        """The decimal marks that some number here cannot be read without."""
        needed = np.isnan(self.readings[self.numbers]).any(axis=0)
        return {mark for mark, need in zip(",.", needed) if need}

    def as_words(self) -> Array:
        """Return each row's text, tidied, with "" for a gap."""
        words = ["" if simplified(text) in GAPS else tidy(text) for text in self.texts]
        return np.array(words, object)[self.codes]
