"""The benchmarks' checks can fail, and the page says what the results do."""

import os
import subprocess
import sys

import pytest

import cnnlib as cl
from benchmarks import commands, profiling, racing, report
from benchmarks.drawn import draw
from benchmarks.networks import LENET, Case
from benchmarks.parts import PARTS
from booktools.notebooks import ROOT

BLOCK = cl.Residual([cl.Conv2D(3, 1, bias=False), cl.Standardize(1, 2)])
LAYERS = [cl.Conv2D(3, 3), cl.BatchNorm(), cl.ReLU(), BLOCK, cl.GlobalAvgPool2D()]
TINY = Case("tiny", (2, 6, 6), 4, LAYERS)


def learners():
    return {name: racing.make_learner(TINY, name) for name in ("numpy", *racing.PYTORCH[:2])}


def test_true_learning_passes_the_check(torch):
    assert racing.check_learning(learners()) < racing.TOLERANCE


def test_a_step_that_updates_nothing_fails_it(torch):
    idle = learners()
    idle["numpy"].step = lambda: None
    with pytest.raises(AssertionError, match="numpy moved 0.weight unlike PyTorch"):
        racing.check_learning(idle)


def test_pytorch_in_bfloat16_learns_nearly_but_not_quite_the_same(torch):
    exact, rough = (racing.make_learner(TINY, name) for name in ("PyTorch", racing.BFLOAT16))
    wanted, got = (racing.changes(learner)["5.weight"] for learner in (exact, rough))
    assert 1e-4 < abs(got - wanted).max() / abs(wanted).max() < 0.1


def test_a_seed_draws_its_own_networks_and_all_can_be_built():
    def described(seed):
        return [repr(case.network("numpy")) for case in draw(seed).values()]

    assert described(1) == described(1)
    assert not set(described(1)) & set(described(2))


def test_a_profile_counts_the_products_and_times_only_the_kernels_that_ran():
    wide = Case("wide", (600,), 200, [cl.Dense(500)])
    assert profiling.operations(wide) == 2 * 200 * (2 * 600 * 500 + 3 * 500 * 10)
    trainer = racing.make_trainer(wide, "numba")
    trainer.step(*wide.examples())
    program = trainer.network.plan[0].programs[200]
    seconds = profiling.time_kernels([program.forward, program.backward_to_parameters])
    assert seconds["products"] > 0 and seconds["copies"] > 0 and seconds["transforms"] == 0


def test_contestants_take_turns():
    calls = []
    works = {name: lambda name=name: calls.append(name) for name in "ab"}
    assert racing.race(works, rounds=2, burst=-1)["a"]["calls"] == 2
    assert calls == list("abab")


def test_lenet_is_the_books():
    assert repr(LENET.network("numpy")) == repr(cl.models.lenet())


def test_a_speed_up_is_against_the_best_rival():
    times = {"numba": 1, "PyTorch": 9, "PyTorch, channels_last": 2.5}
    row = {"batch": 8, "seconds": {name: {"median": time} for name, time in times.items()}}
    assert report.races({"LeNet": row}).endswith("| 2.50× |")


def test_the_page_is_made_from_the_results():
    page, results = report.PAGE.read_text("utf-8"), report.load()
    assert set(results) == set(PARTS)
    assert report.rewrite(page, results) == page


@pytest.mark.parametrize(
    ("start", "left"), [(["-m", "benchmarks.report"], "None"), (["-c", "import benchmarks"], "512")]
)
def test_any_benchmark_frees_openblas_but_an_import_does_not(start, left):
    ask = "import os; print(os.environ.get('OPENBLAS_L2_SIZE'))\n"
    environment = os.environ | {"OPENBLAS_L2_SIZE": "512"}
    command = [sys.executable, "-i", *start]
    printed = subprocess.check_output(command, input=ask, text=True, cwd=ROOT, env=environment)
    assert printed.split()[-1] == left


def test_the_made_up_folder_can_be_read(tmp_path):
    photos = cl.data.list_folder(commands.write_folder(tmp_path, 20)).read(cl.data.Photo(8))
    assert (len(photos), photos.class_names) == (20, ["third 0", "third 1", "third 2"])
