"""Each week's problems are sound. These tests need no kernel."""

import ast
import functools
import json
import sys
from contextlib import suppress
from dataclasses import replace
from types import ModuleType

import numpy as np
import pytest

from cnnlib.exercises import all_exercises
from course import notebooks
from course.assignments import WEEKS, Assignment
from course.judging import hidden_test, judge_code, judge_value
from course.parts import Code, Value, Written

every_week = pytest.mark.parametrize("week", WEEKS)


@functools.cache
def source(week, seed="a"):
    return notebooks.solutions(Assignment.seeded(week, seed))


def known_values(week, seed="a"):
    """The right and wrong answers that the hidden tests hold."""
    tests = filter(notebooks.is_hidden_test, source(week, seed).cells)
    calls = [ast.parse(cell.source).body[-1].value for cell in tests]
    return {name: known for name, *known in (map(ast.literal_eval, c.args[2:]) for c in calls)}


def defined(code, **given):
    names = {"__name__": "__main__", "np": np, **given}
    exec(code, names)
    return names


def problems(week, kind):
    return [each for each in Assignment.seeded(week, "a").problems() if isinstance(each, kind)]


def judged(problem, answer):
    return judge_code(problem, answer, np.random.default_rng(0))


@every_week
def test_there_are_100_marks_for_new_problems_and_one_written_question(week):
    assignment = Assignment.seeded(week, "a")
    [written] = [part for part in assignment.parts() if isinstance(part, Written)]
    assert (sum(problem.marks for problem in assignment.problems()), written.marks) == (80, 20)
    assert not {problem.name for problem in assignment.problems()} & set(all_exercises())


@every_week
def test_solutions_get_full_marks_and_known_mistakes_are_named(week):
    for problem in problems(week, Code):
        exercise = problem.exercise
        solution = defined(notebooks.marked_source(exercise.solution))[problem.name]
        assert judged(problem, solution) == (problem.marks, "Correct.")
        tiers = [exercise]
        if problem.awkward:
            tiers.append(replace(exercise, make_inputs=problem.awkward.make_inputs))
        assert len(exercise.mistakes) >= 2
        for hint, mistake in exercise.mistakes.items():
            verdicts = (tier.judge(mistake, np.random.default_rng(0)).message for tier in tiers)
            first = next((text for text in verdicts if "Given:" in text), "")
            assert hint in first, (problem.name, hint, first)


@every_week
def test_borrowed_and_memorized_answers_earn_nothing(week):
    for problem in problems(week, Code):
        exercise, name = problem.exercise, problem.name
        assert judged(problem, exercise.solution)[0] == 0
        wrapper = defined(f"def {name}(*given): return ours(*given)", ours=exercise.solution)
        assert judged(problem, wrapper[name])[0] == 0
        seen = exercise.run(exercise.solution, *exercise.make_inputs(np.random.default_rng(0)))
        assert judged(problem, defined(f"def {name}(*given): return seen", seen=seen)[name])[0] == 0


@every_week
def test_wrong_values_are_named_and_the_seed_changes_the_right_ones(week):
    for problem in problems(week, Value):
        right, wrong = known_values(week)[problem.name]
        assert judge_value(problem, np.round(right, 2), right, wrong)[0] == problem.marks
        for hint, value in wrong.items():
            marks, feedback = judge_value(problem, value, right, wrong)
            assert marks < problem.marks and hint in feedback, (problem.name, hint)
        assert right != known_values(week, "b")[problem.name][0], problem.name


@every_week
def test_the_students_notebook_has_no_solution_or_hidden_test(week):
    pytest.importorskip("nbgrader")
    assignment, blank = Assignment.seeded(week, "a"), notebooks.for_students(source(week))
    text = json.dumps(blank, ensure_ascii=False)
    for secret in "hidden_test", "SOLUTION", "marks).", "course.", str(assignment.key):
        assert secret not in text
    stubs = [c.source for c in blank.cells if c.cell_type == "code" and "nbgrader" in c.metadata]
    assert len(stubs) == len(assignment.problems())
    assert all("return " not in stub and "YOUR CODE HERE" in stub for stub in stubs)


@every_week
def test_the_solutions_pass_their_visible_tests(week, capsys):
    cells = [cell for cell in source(week).cells if cell.cell_type == "code"]
    defined("\n".join(cell.source for cell in cells if not notebooks.is_hidden_test(cell)))
    assert capsys.readouterr().out.count("is right") >= len(problems(week, Code))


@every_week
def test_the_hidden_tests_give_the_solutions_full_marks_and_a_blank_none(week, monkeypatch):
    pytest.importorskip("nbgrader")
    tests = [cell.source for cell in source(week).cells if notebooks.is_hidden_test(cell)]
    for notebook, marks in ((source(week), 80), (notebooks.for_students(source(week)), 0)):
        monkeypatch.setitem(sys.modules, "__main__", main := ModuleType("__main__"))
        for cell in notebook.cells:
            if cell.cell_type == "code" and not notebooks.is_hidden_test(cell):
                with suppress(Exception):  # Marking goes on past a cell that fails.
                    exec(cell.source, vars(main))
        calls = (test.splitlines()[-1] for test in tests)
        assert sum(eval(call, {"hidden_test": hidden_test}) for call in calls) == marks


@pytest.mark.parametrize("answer", ["12", [1, [2, 3]], {"a": 1}, print, [1, 2, 3], np.nan])
def test_a_value_of_the_wrong_kind_earns_nothing(answer):
    assert judge_value(Value("Two", 10, "", "two", "", {}), answer, [1, 2], {})[0] == 0


def test_half_a_list_earns_half_the_marks():
    assert judge_value(Value("Two", 10, "", "two", "", {}), (1.004, 2.1), [1, 2], {})[0] == 5


def test_a_large_answer_is_allowed_no_more_error_than_a_small_one():
    problem = Value("Weights", 10, "", "weights", "", {})
    marks = [judge_value(problem, answer, 431_080, {})[0] for answer in (431_080, 431_081)]
    assert marks == [10, 0]
