"""The one command, from a folder of submissions to marks and feedback, through nbgrader."""

import copy
import csv

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell

from course import notebooks
from course.assignments import WEEKS, Assignment
from course.parts import Code

pytest.importorskip("nbgrader", reason="the extra [course] is not installed")
pytestmark = pytest.mark.skipif(not WEEKS, reason="this copy has no assignments")

from course import grading, marking  # noqa: E402
from course.__main__ import main  # noqa: E402


def submission(week, *extra_cells, seed="ours"):
    """The solutions as a student would hand them in, and then some more cells."""
    notebook = notebooks.solutions(Assignment.seeded(week, seed))
    notebook.cells = [cell for cell in notebook.cells if not notebooks.is_hidden_test(cell)]
    notebook.cells += map(new_code_cell, extra_cells)
    return notebook


def marked(tmp_path, week, files, *options):
    """Return each submission's row of the spreadsheet, with its feedback."""
    for name, contents in files.items():
        path = tmp_path / "in" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        is_bytes = isinstance(contents, bytes)
        path.write_bytes(contents if is_bytes else nbformat.writes(contents).encode())
    main(["mark", str(week), str(tmp_path / "in"), "--seed", "ours", *options])
    with (tmp_path / "in-marked" / "marks.csv").open(encoding="utf-8-sig", newline="") as table:
        rows = {row["Submission"]: row for row in csv.DictReader(table)}
    for name, row in rows.items():
        feedback = tmp_path / "in-marked" / "feedback" / f"{name.lstrip("'")}.txt"
        row["feedback"] = feedback.read_text("utf-8")
    return rows


@pytest.mark.parametrize("week", [1, pytest.param(12, marks=pytest.mark.exhaustive)])
def test_a_solution_a_blank_and_a_typical_mistake(tmp_path, week):
    assignment = Assignment.seeded(week, "ours")
    place, problem = next(p for p in enumerate(assignment.problems()) if isinstance(p[1], Code))
    hint = next(iter(problem.exercise.mistakes))
    mistake = (
        "from course.assignments import Assignment\n"
        f"{problem.name} = Assignment({week}, 0).problems()[{place}].exercise.mistakes[{hint!r}]"
    )
    blank = notebooks.for_students(notebooks.solutions(assignment))
    files = {"a.ipynb": submission(week), "b.ipynb": blank, "c.ipynb": submission(week, mistake)}
    right, empty, wrong = marked(tmp_path, week, files).values()
    assert [row["Subtotal"] for row in (right, empty, wrong)] == [
        "80",
        "0",
        f"{80 - problem.marks}",
    ]
    assert hint in wrong["feedback"] and "Not attempted" in empty["feedback"]
    assert right["Written answer"] and not empty["Written answer"]


@pytest.mark.exhaustive
def test_a_bad_submission_costs_only_its_own_marks(tmp_path, monkeypatch):
    monkeypatch.setattr(grading, "MEMORY_GB", 1)
    rearranged = submission(1, "print('done')\nprint = globals = None", "input()")
    for cell in rearranged.cells:
        cell.metadata = {}
    rearranged.cells.append(new_markdown_cell("Gödel"))
    formula = copy.deepcopy(notebooks.for_students(submission(1)))
    formula.cells[-1].source = "=1+1"
    hasty = """def winning_margins(scores, labels):
        right = np.arange(scores.shape[1]) == labels[:, None]
        print("debugging"), np.log(0)
        return scores[right] - (scores * ~right).max(axis=1)"""
    files = {
        "loops.ipynb": submission(1, "def winning_margins(*given):\n    while True: pass"),
        "crashes.ipynb": submission(1, "import os; os._exit(1)"),
        "hoards.ipynb": submission(1, "import time; kept = np.ones(2**27 + 2**24); time.sleep(3)"),
        "Zoë Ng_17/My work (2).IPYNB": rearranged,
        "Zoë Ng_17/notes.txt": b"",
        "Zoë Ng_17/.ipynb_checkpoints/old.ipynb": b"",
        "=2+2.ipynb": formula,
        "hasty.ipynb": submission(1, hasty),
    }
    rows = marked(tmp_path, 1, files, "--seconds", "10")
    assert {name: row["Subtotal"] for name, row in rows.items()} == {
        "loops.ipynb": "65",
        "crashes.ipynb": "0",
        "hoards.ipynb": "0",
        "Zoë Ng_17/My work (2).IPYNB": "80",
        "'=2+2.ipynb": "0",
        "hasty.ipynb": "75",
    }
    assert "never ends" in rows["loops.ipynb"]["feedback"]
    assert "crashed" in rows["crashes.ipynb"]["Note"] and "memory" in rows["hoards.ipynb"]["Note"]
    assert rows["'=2+2.ipynb"]["Written answer"] == "'=1+1"
    assert rows["Zoë Ng_17/My work (2).IPYNB"]["Written answer"].endswith("Gödel")
    assert "behind a 0" in rows["hasty.ipynb"]["feedback"]


def test_what_cannot_be_run_says_why_and_marks_are_never_overwritten(tmp_path):
    notes = {
        "empty.ipynb": (b"", "empty"),
        "essay.pdf": (b"%PDF-1.7 \xff\xfe", "not a Jupyter notebook"),
        "list.ipynb": (b"[1, 2]", "not a Jupyter notebook"),
        "odd.ipynb": (b'{"nbformat": 4, "metadata": {}, "cells": [{}]}', "not a Jupyter notebook"),
        "late.ipynb": (submission(2), "week 2"),
        "copied.ipynb": (submission(1, seed="last year's"), "another seed"),
    }
    rows = marked(tmp_path, 1, {name: contents for name, (contents, _) in notes.items()})
    for name, (_, note) in notes.items():
        assert note in rows[name]["Note"] and note in rows[name]["feedback"]
    with pytest.raises(SystemExit, match="may hold your marks"):
        marked(tmp_path, 1, {})


def test_a_folder_with_nothing_in_it_is_still_listed(tmp_path):
    (tmp_path / "Ann").mkdir()
    (tmp_path / ".DS_Store").touch()
    assert marking.submissions(tmp_path) == [tmp_path / "Ann"]
