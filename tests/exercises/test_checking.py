import numpy as np
import pytest

from cnnlib.exercises import Exercise, all_exercises, check

DOUBLE = Exercise(lambda x: 2 * x, lambda rng: (rng.normal(size=(2, 3)),))


@pytest.mark.parametrize("name", all_exercises())
def test_each_known_mistake_gets_its_own_hint(name):
    exercise = all_exercises()[name]
    assert len(exercise.mistakes) >= 2
    for hint, mistake in exercise.mistakes.items():
        for seed in range(3):
            verdict = exercise.judge(mistake, np.random.default_rng(seed))
            assert not verdict.correct
            assert verdict.message.startswith(f"Not yet: {hint}")


@pytest.mark.parametrize(
    ("answer", "hint"),
    [
        (lambda x: None, "returned nothing"),
        (lambda x: 2 * x.T, "shaped (3, 2), but should be (2, 3)"),
        (lambda x: 2 * x[None], "shaped (1, 2, 3)"),
        (lambda x: x[9], "raised IndexError"),
        (lambda x: x * np.nan, "differs"),
        (lambda x: "two", "differs"),
        (lambda x: [[1], [2, 3]], "differs"),
        (lambda x: 2.001 * x, "differs"),
    ],
)
def test_an_unforeseen_mistake_gets_a_general_hint(answer, hint):
    verdict = DOUBLE.judge(answer, np.random.default_rng(0))
    assert not verdict.correct and hint in verdict.message


def double_in_place(x):
    x *= 2
    return x


def test_an_answer_may_change_its_input_only_if_the_solution_does():
    verdict = DOUBLE.judge(double_in_place, np.random.default_rng(0))
    assert not verdict.correct and "results are right, but you change an array" in verdict.message

    in_place = Exercise(double_in_place, DOUBLE.make_inputs)
    for answer in [double_in_place, DOUBLE.solution]:
        assert in_place.judge(answer, np.random.default_rng(0)).correct


def test_an_unknown_name_is_explained():
    with pytest.raises(ValueError, match="no exercise called 'len'"):
        check(len)
