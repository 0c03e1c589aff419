"""The `cnnlib` command. Results go to standard output, and all else to standard error."""

import argparse
import io
import json
import os
import sys
from collections.abc import Sequence
from typing import Any, NoReturn

from cnnlib.apps.classifier import Prediction, load
from cnnlib.apps.recipes import PRETRAINED, train
from cnnlib.engines import ENGINES
from cnnlib.model_file import check_writable
from cnnlib.text import explain, listed, remark

MISTAKES = (ValueError, OSError, ImportError, MemoryError, FloatingPointError, RuntimeError)
"""The errors that a user can cause. Any other is a bug, and keeps its traceback."""
SOURCE = "mnist, fashion-mnist, a folder of pictures, or a table"
MODEL = "a model file, or digits for the shipped one"


class Parser(argparse.ArgumentParser):
    """A parser whose errors are one line long."""

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}. See {self.prog} --help.\n")


def parser() -> Parser:
    """Describe the commands and their options."""
    top = Parser(prog="cnnlib", description="Train a classifier on your data, and use it.")
    commands = top.add_subparsers(required=True, metavar="COMMAND")

    training = commands.add_parser("train", help="train a model, and save it")
    training.add_argument("source", metavar="SOURCE", help=SOURCE)
    training.add_argument("--out", required=True, metavar="MODEL", help="the file to write")
    training.add_argument("--epochs", type=int, metavar="N", help="default: chosen for the source")
    training.add_argument("--seed", type=int, default=0, metavar="N", help="default: 0")
    training.add_argument(
        "--pretrained", type=str.lower, choices=PRETRAINED, help="start a photo model from this"
    )
    training.set_defaults(run=run_train)

    scoring = commands.add_parser("evaluate", help="score a model, class by class")
    scoring.add_argument("model", metavar="MODEL", help=MODEL)
    scoring.add_argument("source", metavar="SOURCE", help=SOURCE)
    scoring.set_defaults(run=run_evaluate)

    asking = commands.add_parser("predict", help="answer for each picture or row")
    asking.add_argument("model", metavar="MODEL", help=MODEL)
    asking.add_argument("files", nargs="+", metavar="FILE", help="a picture, folder or table")
    asking.set_defaults(run=run_predict)

    exporting = commands.add_parser("export", help="write a model's network as ONNX")
    exporting.add_argument("model", metavar="MODEL", help=MODEL)
    exporting.add_argument("--out", required=True, metavar="FILE", help="the file to write")
    exporting.set_defaults(run=run_export)

    for command in (training, scoring):
        command.add_argument("--label", metavar="COLUMN", help="a table's column of classes")
    for command in (scoring, asking):
        command.add_argument("--json", action="store_true", help="print JSON, an object a line")
    for command in (training, scoring, asking):
        command.add_argument(
            "--engine", type=str.lower, choices=ENGINES, help="default: the quickest on the CPU"
        )
        command.add_argument("--encoding", metavar="NAME", help="a table's code page, as cp1251")
    return top


def run_train(given: argparse.Namespace) -> int:
    """Train and save."""
    check_writable(given.out)
    names = ("epochs", "seed", "engine", "label", "pretrained", "encoding")
    model = train(given.source, **{name: vars(given)[name] for name in names})
    model.save(given.out)
    print(f"Saved {given.out}, which knows {listed(model.class_names, most=12)}.")
    return 0


def run_evaluate(given: argparse.Namespace) -> int:
    """Print a model's scores."""
    scores = load(given.model, given.engine).evaluate(
        given.source, label=given.label, encoding=given.encoding
    )
    if scores.unknown:
        remark(f"Not scored, as the model has no such class: {listed(list(scores.unknown))}.")
    print(json.dumps(scores.as_json()) if given.json else scores)
    return 0


def run_predict(given: argparse.Namespace) -> int:
    """Print each answer as it comes. If anything could not be read, end with status 1."""
    faults = []

    def report(fault: str) -> None:
        faults.append(fault)
        remark(f"cnnlib: {fault}")

    for answer in load(given.model, given.engine).predict_each(
        given.files, report, encoding=given.encoding
    ):
        print(as_json(answer) if given.json else as_text(answer))
    return 1 if faults else 0


def run_export(given: argparse.Namespace) -> int:
    """Write an ONNX file."""
    load(given.model).export_onnx(given.out)
    print(f"Saved {given.out}.")
    return 0


def as_json(answer: Prediction) -> str:
    """Put an answer in one line of JSON."""
    fields: dict[str, Any] = {"file": answer.file}
    if answer.row is not None:
        fields["row"] = answer.row
    fields |= {"label": answer.label, "confidence": round(answer.confidence, 6)}
    return json.dumps(fields | {"guess": answer.guess})


def as_text(answer: Prediction) -> str:
    """Put an answer in one line for a person."""
    place = answer.file if answer.row is None else f"{answer.file}, row {answer.row}"
    if answer.label is None:
        why = f"the best guess is {answer.guess}" if answer.guess else "no writing was found"
        return f"{place}: none of these ({why})"
    return f"{place}: {answer.label} ({answer.confidence:.1%})"


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    given = parser().parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for names that a terminal cannot show
    try:
        status: int = given.run(given)
        sys.stdout.flush()
    except BrokenPipeError:  # The reader, such as `head`, has had enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except MISTAKES as error:
        remark(f"cnnlib: {explain(error)}")
        return 1
    except KeyboardInterrupt:
        remark("cnnlib: Stopped.")
        return 130
    return status
