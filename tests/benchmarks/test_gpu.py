"""The GPU command, on the stand-in and PyTorch's CPU. The times here mean nothing."""

from types import SimpleNamespace
from unittest.mock import MagicMock

import pytest

import cnnlib as cl
from benchmarks import gpu, recording
from benchmarks.networks import Case
from cnnlib import recorded
from cnnlib.engines.cuda import GpuError
from tests.engines.cuda import stand_in

TINY = Case("Tiny", (1, 6, 6), 4, [cl.Conv2D(2, 3), cl.BatchNorm(), cl.ReLU(), cl.Flatten()])
SOFTWARE = SimpleNamespace(adapter=SimpleNamespace(is_software=True))


@pytest.fixture
def call(torch, monkeypatch, tmp_path):
    """Put the stand-in in the card's place, and return what runs the tests."""
    monkeypatch.setattr(recording, "RESULTS", tmp_path)
    monkeypatch.setattr(recorded, "FOLDERS", [tmp_path])
    engines = {name: stand_in.engine(name) for name in ("cupy", "cuda")}
    monkeypatch.setattr(gpu, "get_engine", lambda name: engines.get(name, SOFTWARE))
    monkeypatch.setattr(gpu, "machine", lambda: "a processor")
    monkeypatch.setattr(gpu, "pytorchs_device", lambda: "cpu")
    monkeypatch.setattr(gpu.subprocess, "call", MagicMock(return_value=0))
    return gpu.subprocess.call


def test_the_whole_command(call, monkeypatch):
    race_steps, few = gpu.race_steps, cl.data.mnist()[1][:8]
    monkeypatch.setattr(gpu, "CASES", [TINY])
    monkeypatch.setattr(gpu, "race_steps", lambda *arguments: race_steps(*arguments, 3, 1))
    monkeypatch.setattr(cl.data, "mnist", lambda: (few, few))
    gpu.main([])
    [command], result = call.call_args.args, recorded.load("gpu")
    assert call.call_args.kwargs["env"]["CNNLIB_TEST_GPU"] == "1" and "cupy or cuda" in command
    assert {"kernel_checks.py", "test_against_pytorch.py"} < {gpu.Path(a).name for a in command}
    assert result.hardware["card"] and result.hardware["driver"] and result.versions["torch"]
    assert list(result.medians("Tiny")) == ["cupy", "cuda", "PyTorch"]
    assert result.rows["Tiny"]["weight_error"] < 0.02
    assert len(result.rows["MNIST"]["accuracy"]["cuda"]) == 5


def test_nothing_is_timed_if_the_tests_fail(call):
    call.return_value = 1
    with pytest.raises(SystemExit, match="tests failed"):
        gpu.main([])
    assert not recorded.parts()


@pytest.mark.parametrize("outcome", [GpuError("No card."), SOFTWARE])
def test_with_no_card_or_a_software_one_nothing_is_recorded(call, monkeypatch, capsys, outcome):
    monkeypatch.setattr(gpu, "get_engine", MagicMock(side_effect=[outcome] * 9))
    with pytest.raises(SystemExit, match="No engine has a card"):
        gpu.main([])
    assert "Leaving out cuda" in capsys.readouterr().out
    assert not call.called and not recorded.parts()
