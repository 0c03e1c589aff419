"""The label's column: which rows have a class, and which spellings mean the same one."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from cnnlib.arrays import Array, DataError
from cnnlib.data.tables.cells import BLANKS, GAPS, Cells, is_number, quoted, word_key
from cnnlib.data.tables.sheet import Sheet, lines_of
from cnnlib.text import Say, simplified, tidy

MOST_CLASSES = 1000


def take_labels(sheet: Sheet, column: int, class_names: Sequence[str] = ()) -> Array:
    """Drop the rows that have no label, and return the name of each other row's class.

    Where a model's `class_names` are given, they are the spellings used.
    """
    cells = Cells(map(tidy, (raw := sheet.column(column)).texts))
    counts = Counter(dict(zip(cells.texts, np.bincount(cells.codes, raw.counts))))
    if class_names:
        known = {word_key(name): name for name in class_names}
        given = [
            text for text in counts if simplified(text) not in GAPS or simplified(text) in known
        ]
        names = {t: t if t in class_names else known.get(word_key(t), t) for t in given}
    else:
        names = _spellings(counts, sheet.say)
    labels = np.array([names.get(text, "") for text in cells.texts], object)[cells.codes][raw.codes]
    labeled: Array = labels != ""
    name = quoted([sheet.names[column]])
    if not labeled.any():
        raise DataError(f"{sheet.path} has no labels in {name}. Name the column that holds them.")
    if not labeled.all():
        sheet.say(f"Left out, with no label in {name}: {lines_of(sheet.lines[~labeled])}.")
    sheet.keep(labeled)
    return labels[labeled]


def number_classes(sheet: Sheet, column: int, labels: Array) -> tuple[list[str], Array]:
    """Return the classes in order, and each row's class number. Refuse what are not classes."""
    classes = sorted(set(labels), key=lambda name: (simplified(name), name))
    where = f"{sheet.path}: the label, {quoted([sheet.names[column]])},"
    others = quoted(sheet.names[:column] + sheet.names[column + 1 :])
    fix = f"If the class is in another column ({others}), name that as the label."
    if len(classes) < 2:
        raise DataError(f"{where} is always {quoted(classes)}, and it takes two classes. {fix}")
    numeric, count, each = all(map(is_number, classes)), len(classes), len(labels) / len(classes)
    most = MOST_CLASSES if not numeric else 20 if "." in "".join(classes) else 100
    if count > most or each < max(3 if count > 20 else 1.5, numeric * count / 10):
        advice = "it is a quantity: group it into bands" if numeric else "too few rows share each"
        raise DataError(
            f"{where} has {count:,} different values in {len(labels):,} rows, so {advice}. A "
            f"classifier needs at most {most:,} classes, with several rows of each. {fix}"
        )
    if numeric:
        classes.sort(key=lambda name: float(word_key(name)) if len(name) < 16 else np.inf)
    number = {name: i for i, name in enumerate(classes)}
    numbers = np.array([number[label] for label in labels])
    for lonely in np.flatnonzero(np.bincount(numbers) == 1)[:5]:
        name, line = quoted([classes[lonely]]), lines_of(sheet.lines[numbers == lonely])
        sheet.say(f"The class {name} has one row, on {line}. Is it a typo?")
    return classes, numbers


def _spellings(counts: Counter[str], say: Say) -> dict[str, str]:
    """Map each text that is a label to the commonest spelling of its class."""
    groups = defaultdict(list)
    for text, _ in counts.most_common():
        if simplified(text) not in BLANKS:
            groups[word_key(text)].append(text)
    sizes = {key: sum(counts[text] for text in texts) for key, texts in groups.items()}
    plain = [key for key in groups if key not in GAPS]
    numeric = all(map(is_number, plain))
    names = {}
    for key, texts in groups.items():
        if key in GAPS:
            # "NA" may be North America, if it is about as common as the other words.
            if numeric or sizes[key] < max(2, np.median([sizes[other] for other in plain]) / 2):
                continue
            say(f"{texts[0]!r} is taken as a class. If it means no label, empty those cells.")
        if is_number(key):
            names.update(dict.fromkeys(texts, key if numeric else texts[0]))
        elif len(texts) > 1 and len(key) <= 2 and counts[texts[1]] >= max(3, counts[texts[0]] / 3):
            say(f"{quoted(texts)} are each common, so they are kept as different classes.")
            names.update(zip(texts, texts))
        else:
            names.update(dict.fromkeys(texts, texts[0]))
            if len(texts) > 1:
                say(f"{quoted(texts)} are taken as one class.")
    return names
