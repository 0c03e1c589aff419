"""Tables that lie beside pictures, and give each one's class or split."""

from collections import defaultdict
from pathlib import Path
from statistics import mode

from cnnlib.arrays import DataError
from cnnlib.data.folders.files import TABLES, may_be_picture
from cnnlib.data.folders.names import class_key, common_start, split_of, words
from cnnlib.data.tables.cells import GAPS
from cnnlib.data.tables.records import read_records
from cnnlib.text import listed, quiet, simplified, tidy

LABELS = {"label", "labels", "class", "classes", "category", "target", "species", "breed"}
NO_LABEL = GAPS - {"null"}  # which names a class of pictures with nothing in them
ANSWERS = {"submission", "predictions", "results"}
"""A table with such a word in its name holds someone's guesses."""

type Column = tuple[str, ...]


class LabelTables:
    """Gather what the tables say. One that is of no use is no error, as it may not be needed."""

    def __init__(
        self, root: Path, files: list[Path], label: str | None, encoding: str | None
    ) -> None:
        self._root, tables = root, [file for file in files if file.suffix.lower() in TABLES]
        self.classes, self.splits = dict[Path, str](), dict[Path, str]()
        self.sources, self.faults = list[str](), list[str]()
        self.absent, self.unrelated = list[str](), list[str]()
        """Pictures that are listed but not there, and tables that list none."""
        self._named = defaultdict[str, list[Path]](list)
        for picture in filter(may_be_picture, files) if tables else ():
            for key in {_key(picture.name), _key(picture.stem)}:
                self._named[key].append(picture)
        for table in tables:
            try:
                if ANSWERS.isdisjoint(words(table.stem)):
                    self._read(table, label, encoding)
            except DataError as error:
                self.faults.append(str(error))

    def _read(self, table: Path, label: str | None, encoding: str | None) -> None:
        records = [record for record in read_records(table, encoding, [], quiet)[1] if record.reach]
        usual = mode([record.reach for record in records] or [0])
        # Titles may stand above the header, which is as wide as the rows, and may name the label.
        wide = [n for n, record in enumerate(records[:20]) if record.reach >= usual]
        wanted = LABELS if label is None else {simplified(label)}
        headers = [n for n in wide if wanted.intersection(map(simplified, records[n].cells))]
        records = records[(headers or wide or [0])[0] :]
        width = records[0].reach if records else 0
        columns = list(zip(*([*map(tidy, cells), *[""] * width][:width] for _, cells in records)))
        # A column with no heading holds the numbers of the rows.
        columns = [column for column in columns if simplified(column[0]) not in ("", "unnamed: 0")]
        files = max(columns, key=self._matches, default=())
        # In any table, a few small numbers will match the names of some pictures by chance.
        if self._matches(files)[1] <= min(len(files), len(self._named)) / 10:
            self.unrelated.append(table.name)
            return
        if long := [record.line for record in records if record.reach > width]:
            raise DataError(f"{table}, line {long[0]}, has more than {width} cells.")

        first = 0 if _key(files[0]) in self._named else 1
        splits = next((c for c in columns if c is not files and _holds_splits(c[first:])), None)
        own = self._split_of(table.with_suffix(""))
        found = {}
        for row in range(first, len(files)):
            split = split_of(splits[row]) if splits else own
            if picture := self._find(files[row], split, table):
                found[row] = picture
                if split and self.splits.get(picture, "train") == "train":
                    self.splits[picture] = split
            elif files[row]:
                self.absent.append(files[row])

        others = [column for column in columns if column is not files and column is not splits]
        if not others:
            return
        labels, classes = _label_column(table, others, wanted, label is None), dict(self.classes)
        for row, picture in found.items():
            if simplified(labels[row]) in NO_LABEL:
                continue
            if class_key(classes.setdefault(picture, labels[row])) != class_key(labels[row]):
                self.classes.clear()
                raise DataError(
                    f"{table}, line {records[row].line}, calls {picture.name} {labels[row]!r}, "
                    f"but it is also called {classes[picture]!r}. A picture has one class."
                )
        if not classes:
            raise DataError(f"The column {labels[0]!r} of {table} is empty.")
        self.classes = classes
        self.sources.append(table.name + f" ({labels[0]})" * first)

    def _split_of(self, path: Path) -> str:
        return next(filter(None, map(split_of, path.relative_to(self._root).parts[::-1])), "")

    def _matches(self, column: Column) -> tuple[int, int]:
        """Count the pictures that a column names: with a suffix, which is surer, and in all."""
        known = [key for key in map(_key, set(column)) if key in self._named]
        return sum("." in key for key in known), len(known)

    def _find(self, cell: str, split: str, table: Path) -> Path | None:
        """Of the pictures with this name, take the one whose folders fit the row best."""
        pictures = self._named.get(_key(cell), [])
        if len(pictures) < 2:
            return next(iter(pictures), None)

        def fit(picture: Path) -> tuple[int, bool, int]:
            folders = picture.parent.parts[::-1]
            written = tuple(cell.replace("\\", "/").split("/")[-2::-1])
            lies_in = self._split_of(picture.parent) or "train"
            near = common_start(picture.parts, table.parts)
            return len(common_start(folders, written)), lies_in == (split or "train"), len(near)

        *_, second, best = sorted(pictures, key=fit)
        if fit(second) == fit(best):
            raise DataError(f"In {table}, {cell} may be {second} or {best}. Give its whole path.")
        return best


def _key(name: str) -> str:
    """Keep a path's last part, less the zeros that a spreadsheet drops from "007"."""
    return simplified(name).replace("\\", "/").rpartition("/")[2].removesuffix(".0").lstrip("0")


def _holds_splits(cells: Column) -> bool:
    return all(map(split_of, set(cells)))


def _label_column(table: Path, columns: list[Column], wanted: set[str], guess: bool) -> Column:
    """Take the column with a wanted name, or guess at the only one, if its values repeat."""
    chosen = [column for column in columns if simplified(column[0]) in wanted]
    if guess and len(columns) == 1 and len(set(columns[0])) <= max(5, len(columns[0]) / 2):
        chosen = columns
    if len(chosen) != 1:
        names = listed([column[0] for column in columns], 20)
        raise DataError(f"Say with --label which column of {table} holds the classes: {names}.")
    return chosen[0]
