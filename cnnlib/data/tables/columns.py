"""What training learns about one column, and how its values then become inputs."""

import math
import re
from collections import Counter
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from cnnlib.arrays import Array, in_range
from cnnlib.data.tables.cells import Cells, word_key
from cnnlib.data.tables.numbers import Sizes, likely_sizes

# No input is further from 0 than this, so that one wild value cannot drown the other columns.
LIMIT = 10.0
MOST_CATEGORIES = 100
CONTACT = re.compile(r"\w@\w|(\d\W{0,2}){9}")  # E-mail addresses, phone and account numbers.
# The last word of a heading that may stand above people.
PERSONAL = re.compile(
    r"(?i:name|mail|phone|mobile|address|person|user|customer|client|patient|student|employee"
    r"|member|owner|author|contact|doctor|manager|agent|driver|player|subject|participant|\bby)$"
)


@dataclass
class NumberColumn:
    """One input: (value − mean) / spread, kept within ±LIMIT. A gap counts as `fill`.

    The training values, wild ones aside, ran from `low` to `high`.
    """

    kind: ClassVar[str] = "number"
    size: ClassVar[int] = 1
    name: str
    mean: float
    spread: float
    fill: float
    low: float
    high: float

    def __post_init__(self) -> None:
        for setting in ("mean", "fill", "low"):
            in_range(setting, getattr(self, setting), least=-1e300)
        in_range("high", self.high, least=self.low)
        in_range("spread", self.spread, least=1e-300)

    @classmethod
    def fit(cls, name: str, values: Array) -> Self | None:
        """Learn from the training values. There is nothing to learn if they are all the same."""
        values = np.sort(values[~np.isnan(values)])
        if not len(values) or values[0] == values[-1]:
            return None
        fill = np.median(values)
        # A 99999 among values near 5 would make the spread so large that the rest looked alike.
        edge = math.ceil(len(values) / 20)
        low, high = values[edge], values[-1 - edge]
        if len(values) >= 10 and low < high:
            reach = LIMIT * (high - low)
            values = values[(values >= low - reach) & (values <= high + reach)]
        spread = max(values.std(), 1e-300)
        return cls(name, *map(float, (values.mean(), spread, fill, values[0], values[-1])))

    @property
    def reach(self) -> tuple[float, float]:
        """The values beyond which the input grows no more."""
        return self.mean - LIMIT * self.spread, self.mean + LIMIT * self.spread

    @property
    def sizes(self) -> Sizes:
        return likely_sizes(self.low, self.fill, self.high)

    def encode(self, values: Array) -> Array:
        """Turn floats, with NaN for a gap, into inputs shaped (rows, 1)."""
        filled = np.where(np.isnan(values), self.fill, values)
        scaled: Array = (filled.clip(*self.reach) - self.mean) / self.spread
        return scaled[:, None]

    def strangers(self, values: Array) -> Array:
        """Mark the values that are far from any seen in training."""
        low, high = self.reach
        return (values < min(low, self.low)) | (values > max(high, self.high))


@dataclass
class CategoryColumn:
    """One input for each category: 1 for the row's own, and 0 for the others. "" is a gap.

    Any other word gets `shares`, each category's share of the training rows: the average input.
    """

    kind: ClassVar[str] = "category"
    key = staticmethod(word_key)
    name: str
    categories: list[str]
    shares: list[float]

    def __post_init__(self) -> None:
        words = self.categories
        if not (isinstance(words, list) and words and all(isinstance(one, str) for one in words)):
            raise ValueError("categories must be a list of texts.")
        if len([in_range("A share", share, below=1.01) for share in self.shares]) != len(words):
            raise ValueError("There must be one share for each category.")

    @staticmethod
    def fit(name: str, values: Array) -> CategoryColumn | None:
        """Learn the commonest categories, each in its commonest spelling, if any may be kept.

        Model files are shared, so they hold no word that could be one row's or one person's.
        """
        counts: Counter[str] = Counter()
        spellings: dict[str, str] = {}
        for word, rows in Counter(values).most_common():
            counts[spellings.setdefault(word_key(word), word)] += rows
        common, fewest = counts.most_common(MOST_CATEGORIES), np.clip(len(values) // 40, 2, 5)
        kept = [word for word, rows in common if rows >= fewest and not CONTACT.search(word)]
        if len(counts) < 2 or not any(kept):
            return None
        # "Ann Lee" cannot be told from "New York", nor many first names from many towns.
        titled = np.mean([sum(part[0].isupper() for part in word.split()) > 1 for word in kept])
        personal = PERSONAL.search(name) and (len(kept) > 2 or titled)
        if personal or len(kept) > 20 or (titled >= 0.6 and len(kept) > 3):
            hashes = sorted((HashedColumn.key(word), counts[word] / len(values)) for word in kept)
            return HashedColumn(name, [key for key, _ in hashes], [share for _, share in hashes])
        kept.sort(key=word_key)
        return CategoryColumn(name, kept, [counts[word] / len(values) for word in kept])

    @property
    def size(self) -> int:
        """The number of inputs."""
        return len(self.categories)

    def encode(self, values: Array) -> Array:
        """Turn words into inputs shaped (rows, categories)."""
        choices = np.vstack([np.eye(self.size), self.shares], dtype=np.float32)
        return choices[self._positions(values)]

    def strangers(self, values: Array) -> Array:
        """Mark the words that are not among the categories."""
        unseen: Array = (self._positions(values) == self.size) & (values != "")
        return unseen

    def _positions(self, values: Array) -> Array:
        position = {word_key(word): i for i, word in enumerate(self.categories)}
        cells = Cells(values)
        found = [position.get(self.key(word), self.size) for word in cells.texts]
        return np.array(found, int)[cells.codes]


class HashedColumn(CategoryColumn):
    """Categories that are known only by short hashes, each of which countless words share."""

    kind = "hashed"

    @staticmethod
    def key(word: str) -> str:
        return f"#{int.from_bytes(word_key(word).encode()) % 4093}"


Column = NumberColumn | CategoryColumn
