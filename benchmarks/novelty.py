"""Choose the rule for "none of these" by leaving classes out, and score it on other pictures.

python -m benchmarks.novelty choose score --samples FOLDER

FOLDER holds fruit/shop and fruit/white, each with train/ and test/; blood/, with boxes in YOLO's
format; and faces/, the ORL Database of Faces, with a folder for each person.
"""

import argparse
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import compress, product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

import cnnlib as cl
from benchmarks.recording import record
from cnnlib.apps.recipes.photo_plan import choose_photo_for_resnet
from cnnlib.apps.recipes.transfer import stage_spreads, three_stages
from cnnlib.arrays import Array
from cnnlib.data.groups import (
    choose_groups,
    cluster,
    find_bursts,
    find_groups,
    members_of,
    thumbnails,
    unit_rows,
)
from cnnlib.novelty import Novelty, cross_validate, remember, threshold_for

STAMPS = Path(__file__).parents[1] / "book/volume-5/stamps"
DRAWS, FEW = 8, 8
KEEPS, RARERS = (0.8, 0.85, 0.9, 0.93, 0.95), (1, 2, 3, np.inf)

type Pictures = list[tuple[str, Image.Image]]
"""Each picture, after its class's name."""
type Row = dict[str, float]


def in_folder(root: Path) -> Pictures:
    return [
        (path.parent.name, Image.open(path).convert("RGB")) for path in sorted(root.glob("*/*"))
    ]


def first_of_each(dataset: cl.data.Dataset, start: int, stop: int) -> Pictures:
    """Take the pictures from `start` to `stop` within each class."""
    return [
        (str(label), Image.fromarray(np.rint(255 * image[0]).astype(np.uint8)))
        for label in range(10)
        for image in dataset.take(np.flatnonzero(dataset.labels == label)[start:stop])
    ]


def cells(root: Path) -> Pictures:
    """Cut the first cell of each kind from each of the first 80 smears."""
    found = []
    for path in sorted((root / "images").iterdir())[:80]:
        smear, boxes = Image.open(path), np.loadtxt(root / "labels" / f"{path.stem}.txt", ndmin=2)
        boxes = boxes[boxes[:, 3:].all(axis=1)]
        for kind, x, y, w, h in boxes[np.unique(boxes[:, 0], return_index=True)[1]]:
            box = np.multiply([x - w / 2, y - h / 2, x + w / 2, y + h / 2], smear.size * 2)
            found.append((f"{kind:.0f}", smear.crop(tuple(box)).resize((64, 64))))
    return found


class Described(NamedTuple):
    """What the recipe makes of some pictures, with no altered copies."""

    features: Array
    coarse: Array
    names: Array

    def where(self, mark: Array) -> Described:
        return Described(*(array[mark] for array in self))


def describe(*parts: Pictures) -> list[Described]:
    """Run each part through ResNet-18, at the size that the recipe would choose for the first."""
    with TemporaryDirectory() as scratch:
        files = [
            [Path(scratch, str(at), name, f"{i}.png") for i, (name, _) in enumerate(part)]
            for at, part in enumerate(parts)
        ]
        for paths, part in zip(files, parts):
            for path, (_, picture) in zip(paths, part):
                path.parent.mkdir(parents=True, exist_ok=True)
                picture.save(path, compress_level=0)
        photo = choose_photo_for_resnet(cl.data.list_folder(Path(scratch, "0")))
        layers, state = three_stages(cl.pretrained.resnet18(size=photo.size))
        body = cl.Network([*layers, cl.GlobalAvgPool2D()], photo.input_shape, "numba", state=state)
        described = []
        for paths in files:
            images = np.array([photo.read(path) for path in paths])
            names = np.array([path.parent.name for path in paths])
            described.append(Described(body.predict(images), thumbnails(images), names))
    return described


def in_bursts(pictures: Pictures) -> tuple[Pictures, Array]:
    """Take a few of each class five times, with a shaking hand. Mark those that were taken."""
    rng, shots = np.random.default_rng(0), []
    taken = few_of_each(np.array([name for name, _ in pictures]), rng)
    for name, picture in compress(pictures, taken):
        for left, top in rng.uniform(0, 0.06, (5, 2)):
            box = np.multiply([left, top, left + 0.94, top + 0.94], picture.size * 2)
            shots.append((name, picture.resize(picture.size, box=tuple(box))))
    return shots, taken


def few_of_each(names: Array, rng: np.random.Generator) -> Array:
    taken = np.zeros(len(names), bool)
    for members in members_of(np.unique(names, return_inverse=True)[1]):
        taken[rng.permutation(members)[:FEW]] = True
    return taken


class Trial(NamedTuple):
    """Some classes to learn, and the features of pictures: of those, of the rest, of other sets."""

    features: Array
    labels: Array
    bursts: Array
    new: Array
    left_out: Array
    unlike: Array


def trial(
    train: Described, test: Described, unlike: Described, seed: int, few: bool = False
) -> Trial:
    """Draw the classes to learn: from two to ten, and not all."""
    rng, classes = np.random.default_rng(seed), np.unique(train.names)
    if few:
        train = train.where(few_of_each(train.names, np.random.default_rng(seed)))
    known = rng.permutation(classes)[: rng.integers(2, min(len(classes), 11))]
    features, coarse, names = train.where(np.isin(train.names, known))
    labels, new = np.unique(names, return_inverse=True)[1], np.isin(test.names, known)
    spread = stage_spreads(features[None])
    features, others = features / spread, test.features / spread
    bursts = find_bursts(coarse, labels)
    return Trial(features, labels, bursts, others[new], others[~new], unlike.features / spread)


def from_other_sets(sets: dict[str, Pictures], name: str) -> Pictures:
    """Take 20 pictures from each set but this."""
    others = [pictures for other, pictures in sets.items() if other != name]
    return [picture for each in others for picture in each[:: len(each) // 20][:20]]


def trials_within(
    pictures: Pictures, others: Pictures, scenes: bool
) -> Iterator[tuple[str, Trial]]:
    """Hold out a third of the pictures: at random, and if there are `scenes`, in whole ones too."""
    shots, taken = in_bursts(pictures)
    whole, unlike, shaken = describe(pictures, others, shots)
    labels = np.unique(whole.names, return_inverse=True)[1]
    rows = whole.features / stage_spreads(whole.features[None])
    for seed in range(DRAWS):
        yield "bursts", trial(shaken, whole.where(~taken), unlike, seed)
        splits = {"random": np.arange(len(labels))}
        if scenes:
            splits["new scenes"] = find_groups(rows, labels, seed)
        for (kind, groups), few in product(splits.items(), (False, True)):
            held = choose_groups(groups, labels, 1 / 3, seed)
            yield kind, trial(whole.where(~held), whole.where(held), unlike, seed, few)


def nearest_cosine(drawn: Trial, keep: float) -> Novelty:
    """The rule of version 0.1, which kept 0.95 of groups found by k-means, heedless of bursts."""
    rng, rows = np.random.default_rng(0), unit_rows(drawn.features)
    groups = np.empty(len(rows), int)
    for label, members in enumerate(members_of(drawn.labels)):
        count = int(np.clip(len(members) // 15, 3, 30))
        groups[members] = 30 * label + cluster(rows[members], count, rng)
    similarity = np.where(groups[:, None] == groups, -1, rows @ rows.T).max(axis=1)
    return Novelty(rows, float(np.quantile(similarity, 1 - keep, method="lower")))


def shares(novelty: Novelty, drawn: Trial) -> Row:
    kept, refused = 1 - novelty.refuses(drawn.new).mean(), novelty.refuses(drawn.left_out).mean()
    return {
        "kept": kept,
        "refused": refused,
        "lesser": min(kept, refused),
        "other_sets_refused": novelty.refuses(drawn.unlike).mean(),
    }


def means(rows: Iterable[Row]) -> Row:
    first, *rest = rows
    return {key: round(float(np.mean([row[key] for row in (first, *rest)])), 3) for key in first}


def candidates(drawn: Trial) -> dict[str, Row]:
    """Try the cosine, and the steps of `Novelty.fit`, with each setting of the threshold."""
    features, labels, bursts = drawn[:3]
    votes = remember(features, labels)
    held = cross_validate(remember, features, labels, features[bursts], seed=0)
    ways = {f"cosine, keep {keep}": nearest_cosine(drawn, keep) for keep in KEEPS}
    for keep, rarer in product(KEEPS, RARERS):
        threshold = threshold_for(*held, keep, rarer)
        ways[f"votes, keep {keep}, rarer {rarer}"] = replace(votes, threshold=threshold)
    return {way: shares(novelty, drawn) for way, novelty in ways.items()}


def choose(samples: Path) -> dict[str, Any]:
    """Choose on training pictures alone, by the mean of the lesser of kept and refused.

    The choice must keep 90% of each set, and 85% where all the new photos are of new scenes.
    """
    sets = {
        "shop": in_folder(samples / "fruit/shop/train"),
        "white": in_folder(samples / "fruit/white/train"),
        "Fashion-MNIST": first_of_each(cl.data.fashion_mnist()[0], 0, 80),
        "MNIST": first_of_each(cl.data.mnist()[0], 0, 80),
        "blood": cells(samples / "blood/train"),
        "stamps": in_folder(STAMPS),
    }
    found = [
        (name, kind, candidates(drawn))
        for name, pictures in sets.items()
        for kind, drawn in trials_within(
            pictures, from_other_sets(sets, name), scenes=name in ("shop", "white")
        )
    ]

    def summary(way: str) -> Row:
        def least_kept(trials: list[tuple[str, str, dict[str, Row]]]) -> float:
            return min(
                means(rows[way] for name, _, rows in trials if name == each)["kept"]
                for each in {name for name, *_ in trials}
            )

        new_scenes = [each for each in found if each[1] == "new scenes"]
        least = {"worst_set_kept": least_kept(found), "new_scenes_kept": least_kept(new_scenes)}
        return means(rows[way] for *_, rows in found) | least

    ways = {way: summary(way) for way in found[0][2]}
    allowed = [
        way
        for way, row in ways.items()
        if row["worst_set_kept"] >= 0.9 and row["new_scenes_kept"] >= 0.85
    ]
    chosen = max(allowed, key=lambda way: ways[way]["lesser"])
    return {"trials": len(found), "chosen": chosen, "ways": ways}


def beside_cosine(drawn: Trial) -> Row:
    """Score both rules, and also with the threshold that hindsight would set to keep 90%."""
    rules = {
        "": Novelty.fit(drawn.features, drawn.labels, bursts=drawn.bursts),
        "cosine_": nearest_cosine(drawn, 0.95),
    }
    row: Row = {}
    for prefix, novelty in rules.items():
        line = np.quantile(novelty.similarity(drawn.new), 0.1)
        best = {"refused_with_hindsight": np.mean(novelty.similarity(drawn.left_out) < line)}
        row |= {prefix + key: share for key, share in (shares(novelty, drawn) | best).items()}
    return row


def score(samples: Path) -> dict[str, Any]:
    """Score `Novelty.fit` on pictures that `choose` never sees, and on those of the other sets."""
    fruit, faces = samples / "fruit", in_folder(samples / "faces")
    clothes, digits = cl.data.fashion_mnist(), cl.data.mnist()
    sets = {
        "shop": (in_folder(fruit / "shop/train"), in_folder(fruit / "shop/test")),
        "white": (in_folder(fruit / "white/train"), in_folder(fruit / "white/test")),
        "Fashion-MNIST": (first_of_each(clothes[0], 80, 130), first_of_each(clothes[1], 0, 40)),
        "MNIST": (first_of_each(digits[0], 80, 130), first_of_each(digits[1], 0, 40)),
        "blood": (cells(samples / "blood/validation"), cells(samples / "blood/test")),
        "faces": (
            [face for at, face in enumerate(faces) if at % 10 < 7],
            [face for at, face in enumerate(faces) if at % 10 >= 7],
        ),
    }
    rows, tests = {}, {name: test for name, (_, test) in sets.items()}
    for name, parts in sets.items():
        others, (shots, _) = from_other_sets(tests, name), in_bursts(parts[0])
        train, test, unlike, shaken = describe(*parts, others, shots)
        kinds = {"all": (train, False), "few": (train, True), "bursts": (shaken, False)}
        rows[name] = {"train": len(parts[0]), "test": len(parts[1])} | {
            kind: means(
                beside_cosine(trial(taught, test, unlike, seed, few))
                for seed in range(DRAWS, 2 * DRAWS)
            )
            for kind, (taught, few) in kinds.items()
        }
    return rows


if __name__ == "__main__":
    PARTS = {"choose": choose, "score": score}
    parser = argparse.ArgumentParser("python -m benchmarks.novelty", description=__doc__)
    parser.add_argument("parts", nargs="+", choices=PARTS)
    parser.add_argument("--samples", type=Path, required=True, metavar="FOLDER")
    options = parser.parse_args()
    for part in options.parts:
        record(f"novelty-{part}", PARTS[part](options.samples))
