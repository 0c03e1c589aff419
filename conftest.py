"""Settings for the whole test run, the chapters included."""

import functools
import os
from importlib.util import find_spec

import pytest
from hypothesis import settings

from booktools.notebooks import KERNEL_ENVIRONMENT, ROOT
from cnnlib import DataError
from cnnlib.data import fashion_mnist
from cnnlib.engines.webgpu import WebGpuError, open_adapter
from cnnlib.pretrained import weights_file
from cnnlib.text import explain
from cnnlib.training.launch import find_mpiexec

NEEDS = {
    "20": [open_adapter],
    "21": [open_adapter],
    "25": [fashion_mnist],
    "26": [fashion_mnist, weights_file],
    "27": [weights_file],
}
"""What each chapter opens or downloads."""

BOOKS_OWN = """
    book tests/basics tests/benchmarks tests/book tests/course tests/exercises tests/plots
    tests/widgets tests/test_docs.py tests/test_recorded.py tests/test_timing.py
""".split()

settings.register_profile("quick", max_examples=25, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


def pytest_addoption(parser):
    parser.addoption("--library", action="store_true", help="leave out the book and its own code")
    parser.addoption("--rerun", action="store_true", help="run the notebooks' cells again")
    parser.addoption("--rerun-quick", action="store_true", help="the same, but not the slow cells")


def pytest_ignore_collect(collection_path, config):
    if config.option.library and any(collection_path.is_relative_to(ROOT / n) for n in BOOKS_OWN):
        return True
    return None


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    """Any cell must print the same when it is run again: at once, and after all the later ones.

    A cell that prints nothing can only be caught out by what follows it, so it is repeated at once.
    """
    report = yield
    option = collector.config.option
    if (option.rerun or option.rerun_quick) and collector.path.suffix == ".ipynb":

        def again(item, when):
            same = {name: getattr(item, name) for name in ("cell_num", "cell", "options")}
            return type(item).from_parent(collector, name=f"{item.name} {when}", **same)

        cells, report.result, afterwards = report.result, [], []
        for item in cells:
            prints = any(output.output_type != "display_data" for output in item.cell.outputs)
            is_slow = "slow" in item.cell.metadata.get("tags", [])
            report.result += [item] if prints or is_slow else [item, again(item, "twice")]
            if option.rerun or not is_slow:
                afterwards.append(again(item, "afterwards"))
        report.result += reversed(afterwards)
    return report


@pytest.fixture(autouse=True)
def close_figures():
    import matplotlib.pyplot as plt

    plt.switch_backend("agg")
    yield
    plt.close("all")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup(item):
    """nbval starts a notebook's kernel here, and the kernel inherits this environment."""
    with pytest.MonkeyPatch.context() as patch:
        if item.path.suffix == ".ipynb":
            for name, value in KERNEL_ENVIRONMENT.items():
                patch.setitem(os.environ, name, value)
        return (yield)


@functools.cache
def lack_of(fetch):
    """Say why a download or an adapter cannot be had, or return None if it can."""
    try:
        fetch()
    except DataError as error:
        return explain(error)
    except WebGpuError as error:
        return str(error).splitlines()[0]
    return None


def pytest_itemcollected(item):
    """In a parallel run, one process gets all of a file, and one builds the site."""
    wanted = {"site", "address", "browser"}.intersection(getattr(item, "fixturenames", ()))
    builds_site = wanted - {"browser"} and "BOOK_SITE" not in os.environ
    item.add_marker(pytest.mark.xdist_group("site" if builds_site else item.path.stem))
    if wanted:
        item.add_marker(pytest.mark.pages)


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.suffix == ".ipynb":
            for reason in filter(None, map(lack_of, NEEDS.get(item.path.name[:2], []))):
                item.add_marker(pytest.mark.skip(reason=reason))
    if find_spec("torch") is None:
        for item in items:
            if item.path.name == "pytorch.ipynb":
                item.add_marker(pytest.mark.skip(reason="this page needs PyTorch"))
    if find_spec("mpi4py") is None or find_mpiexec() is None:
        for item in items:
            if item.path.name in ("22-more-than-one-machine.ipynb", "test_on_real_ranks.py"):
                item.add_marker(pytest.mark.skip(reason="this needs mpi4py and mpiexec"))


def pytest_sessionfinish(session):
    """Where everything is meant to be installed, a skipped test is a failure."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("FORBID_SKIPS") and reporter.stats.get("skipped"):
        reporter.write_line("\nFORBID_SKIPS is set, and tests were skipped.", red=True)
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
