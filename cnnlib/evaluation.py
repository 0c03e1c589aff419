"""How well a classifier did on labelled examples, class by class."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np

from cnnlib.arrays import Array, DataError
from cnnlib.text import listed, simplified, table


@dataclass(frozen=True)
class ClassScore:
    """One class's figures. A share is None where there is nothing to take a share of."""

    count: int
    accuracy: float | None
    """The share of this class's examples whose best guess was right: its recall."""
    precision: float | None
    """The share of the guesses of this class that were right."""
    refused: float | None
    """The share of this class's examples that were answered "none of these"."""


@dataclass(frozen=True, repr=False)
class Evaluation:
    """The share of `count` examples whose best guess was right, and the same for each class.

    Examples of classes that the model does not have cannot be scored, and are in `unknown`.
    """

    accuracy: float
    count: int
    refused: float
    classes: dict[str, ClassScore]
    unknown: dict[str, ClassScore]

    @classmethod
    def of(
        cls,
        class_names: Sequence[str],
        truths: Sequence[str],
        guesses: Sequence[str],
        refused: Array,
    ) -> Self:
        """Compare each example's guess with its true class, by name."""
        given, which = np.unique(np.asarray(truths, object), return_inverse=True)
        positions = {simplified(name): position for position, name in enumerate(class_names)}
        positions |= {name: position for position, name in enumerate(class_names)}
        matched = [positions.get(name, positions.get(simplified(name), -1)) for name in given]
        labels = np.array(matched)[which]
        guessed = np.array([positions.get(name, -1) for name in guesses])
        known, right = labels >= 0, guessed == labels
        if not known.any():
            raise DataError(
                f"The model's classes are {listed(class_names)}, but the examples' are "
                f"{listed(list(given))}. Classes are matched by name, and none matches."
            )
        classes = {
            name: ClassScore(
                int((labels == label).sum()),
                _share(right[labels == label]),
                _share(right[known & (guessed == label)]),
                _share(refused[labels == label]),
            )
            for label, name in enumerate(class_names)
        }
        unknown = {
            name: ClassScore(
                int((which == label).sum()), None, None, _share(refused[which == label])
            )
            for label, name in enumerate(given)
            if matched[label] < 0
        }
        accuracy, share_refused = float(right[known].mean()), float(refused[known].mean())
        return cls(accuracy, int(known.sum()), share_refused, classes, unknown)

    def as_json(self) -> dict[str, Any]:
        """Return the figures as dictionaries and numbers."""
        return asdict(self)

    def __repr__(self) -> str:
        scores = [
            *self.classes.items(),
            ("all", ClassScore(self.count, self.accuracy, None, self.refused)),
            *((f"{name} (not in the model)", score) for name, score in self.unknown.items()),
        ]
        rows = [("class", "count", "accuracy", "precision", "none of these")]
        for name, score in scores:
            accuracy, precision, refused = (
                "" if share is None else f"{share:.2%}"
                for share in (score.accuracy, score.precision, score.refused)
            )
            rows.append((name, f"{score.count:,}", accuracy, precision, refused))
        shown = 5 if any(score.refused for _, score in scores) else 4
        return str(table([row[:shown] for row in rows], align="<>>>>"))


def _share(marks: Array) -> float | None:
    return float(marks.mean()) if len(marks) else None
