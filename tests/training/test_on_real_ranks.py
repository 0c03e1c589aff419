"""Training on ranks that mpiexec starts. One job runs many cases, since starting it is slow."""

import os
import pickle
import re
from pathlib import Path

import numpy as np
import pytest

import cnnlib as cl
from booktools.notebooks import ROOT
from cnnlib.training.group import ProcessGroup
from cnnlib.training.launch import mpiexec, on_ranks
from tests.training import on_each_rank as cases

PATIENCE = 240


def run(ranks, name, folder):
    with pytest.MonkeyPatch.context() as patch:
        patch.delitem(os.environ, "TQDM_DISABLE", raising=False)
        job = mpiexec(ranks, cases.__file__, name, folder, timeout=PATIENCE)
    assert job.returncode == 0, job.stderr
    return job, [pickle.loads(Path(folder, str(rank)).read_bytes()) for rank in range(ranks)]


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    return run(2, "run_all", tmp_path_factory.mktemp("ranks"))


@pytest.fixture
def results(finished):
    return finished[1]


def assert_like_one_process(case, results):
    first, *others = (result[case.__name__] for result in results)
    for other in others:
        np.testing.assert_equal(other, first)
    (weights, history), (wanted_weights, wanted_history) = first, case(ProcessGroup())
    tolerance = 1e-5 if weights["0.weight"].dtype == np.float32 else 1e-11
    for name, wanted in wanted_weights.items():
        np.testing.assert_allclose(weights[name], wanted, tolerance, tolerance, err_msg=name)
    for name, wanted in wanted_history.items():
        close = pytest.approx(wanted, tolerance) if isinstance(wanted, list) else wanted
        assert history[name] == close, name


@pytest.mark.parametrize("case", cases.LIKE_ONE_PROCESS)
def test_two_ranks_agree_exactly_and_match_one_process(results, case):
    assert_like_one_process(case, results)


@pytest.mark.parametrize("ranks", [1, 3])
def test_other_numbers_of_ranks_match_one_process(ranks, tmp_path):
    results = run(ranks, "run_few", tmp_path)[1]
    for case in (cases.last_batch_of_one, cases.single_steps):
        assert_like_one_process(case, results)


def test_every_rank_knows_why_training_stopped(results):
    for result in results:
        assert "validation loss was lowest" in result["stopped_early"][1]["stopped"]
        assert result["stopped_by_the_last_rank"][1]["stopped"] == "enough"
        assert len(result["stopped_by_the_last_rank"][1]["step_loss"]) == 3
        assert "The loss became inf at step 1" in result["one_share_diverges"][1]["stopped"]


def test_batch_norm_measures_each_share_and_averages_the_results(results):
    apart = []
    for share in (cases.examples(9)[:4], cases.examples(9)[4:]):
        teacher = cases.trainer(ProcessGroup(), cases.network(cl.BatchNorm()), cl.SGD(0.1))
        teacher.step(share.inputs, share.labels)
        apart.append(teacher.network.state_dict())
    weights, whole = results[0]["batch_norm"], cases.batch_norm(ProcessGroup())
    np.testing.assert_equal(results[1]["batch_norm"], weights)
    for name, array in weights.items():
        np.testing.assert_allclose(array, (4 * apart[0][name] + 5 * apart[1][name]) / 9, atol=1e-12)
    np.testing.assert_allclose(weights["4.running_mean"], whole["4.running_mean"])
    assert not np.allclose(weights["5.weight"], whole["5.weight"], atol=1e-4)


def test_dropout_differs_between_shares_and_repeats_between_runs(results):
    (weights, mask), (other_weights, other_mask) = (result["dropout"] for result in results)
    assert mask.shape == other_mask.shape and not np.array_equal(mask, other_mask)
    np.testing.assert_equal(weights, other_weights)
    np.testing.assert_equal(results[1]["dropout_again"], results[1]["dropout"])
    assert not np.allclose(weights["5.weight"], cases.dropout(ProcessGroup())[0]["5.weight"])


def test_there_is_one_progress_bar(finished):
    job = finished[0]
    assert "rank 0 trains" in job.stdout and "rank 1 trains" in job.stdout
    assert job.stderr.count(" 0/1 [00:00<?") == 1


def test_one_rank_can_evaluate_alone(results):
    wanted = cases.evaluate_on_rank_0_alone(ProcessGroup())
    assert results[0]["evaluate_on_rank_0_alone"] == pytest.approx(wanted)


@pytest.mark.parametrize("complaint", cases.REFUSED)
def test_every_rank_refuses_a_disagreement(results, complaint):
    assert complaint in results[0][complaint]
    assert results[0][complaint] == results[1][complaint]


@pytest.mark.parametrize(
    ("how", "messages"),
    [
        ("raised", ["Rank 1 of 2 failed", "OSError: the disk is full"]),
        ("before training", ["Rank 1 of 2 failed", "OSError: the disk is full"]),
        ("before the team", ["A rank failed", "OSError: the disk is full"]),
        ("exit", ["the disk is full", "rank 1 is at the end of its program"]),
        ("caught", ["rank 0 is at the end of a step; rank 1 is at the end of its program"]),
        ("killed", ["signal 9"]),
    ],
)
def test_a_failing_rank_ends_the_job(how, messages):
    job = mpiexec(2, cases.__file__, "fail", how, timeout=PATIENCE)
    assert job.returncode != 0
    for message in messages:
        assert message in job.stdout + job.stderr


def test_another_mpis_launcher_is_noticed(monkeypatch):
    monkeypatch.setenv("OMPI_COMM_WORLD_SIZE", "2")
    code = (
        "import os, cnnlib; from mpi4py import MPI; os.environ['PMI_SIZE'] = ''; cnnlib.MPITeam()"
    )
    assert "cannot see the others" in mpiexec(1, "-c", code, timeout=PATIENCE).stderr


def test_the_script_in_the_docs_trains_and_saves(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    [script] = re.findall(r"```py\n(.*?)```", (ROOT / "docs/mpi.md").read_text("utf-8"), re.S)
    job = mpiexec(2, "-c", script, timeout=PATIENCE)
    assert job.returncode == 0, job.stderr
    [accuracy] = re.findall(r"accuracy=([\d.]+)", job.stdout)
    assert float(accuracy) > 0.8
    assert cl.load("model.safetensors").evaluate("mnist").accuracy == pytest.approx(
        float(accuracy), abs=1e-3
    )


def test_on_ranks_carries_functions_arguments_and_results():
    def double(number):
        return 2 * number

    def main(world, start):
        return world.rank, world.allreduce(double(start + world.rank))

    assert on_ranks(main, 2, [double], start=10) == [(0, 42), (1, 42)]


def test_on_ranks_reports_an_error():
    def main(world):
        return world.allreduce(1 / (1 - world.rank))

    with pytest.raises(RuntimeError, match="ZeroDivisionError"):
        on_ranks(main, 2)


def test_on_ranks_gives_up_on_ranks_that_wait_for_ever():
    def main(world):
        world.recv(source=1 - world.rank)

    with pytest.raises(TimeoutError, match="after 2 seconds"):
        on_ranks(main, 2, timeout=2)
