"""The benchmark of the chapters' kernels, on tiny sizes and whatever adapter there is."""

import numpy as np
import pytest

from benchmarks import kernels


@pytest.fixture
def written(adapter, monkeypatch):
    results = {}
    monkeypatch.setattr(kernels, "write", results.__setitem__)
    for name, tiny in {
        "COUNTS": [300],
        "SIDES": [17],
        "IMAGES": (2, 3, 4, 5),
        "FILTERS": 2,
    }.items():
        monkeypatch.setattr(kernels, name, tiny)
    return results


def test_a_card_is_named_beside_its_times(written, adapter, monkeypatch):
    monkeypatch.setattr(adapter, "is_software", False)
    kernels.main()
    assert written["kernels"]["hardware"]["card"] == adapter.name
    rows = written["kernels"]["rows"]
    assert list(rows)[:3] == ["add 300", "product 17", "forward"] and len(rows) == 5
    for timed in (timed for row in rows.values() for timed in row["seconds"].values()):
        assert 0 < timed["low"] <= timed["median"] <= timed["high"]


def test_a_software_adapter_is_never_recorded(written, adapter, monkeypatch):
    monkeypatch.setattr(adapter, "is_software", True)
    with pytest.raises(SystemExit, match="is software"):
        kernels.main()
    assert not written


@pytest.mark.parametrize("wrong", [0, np.nan])
def test_a_wrong_kernel_is_never_timed(wrong):
    with pytest.raises(SystemExit, match="second gives a wrong answer"):
        kernels.race({"first": (np.ones, 3), "second": (np.full, 3, wrong)})
