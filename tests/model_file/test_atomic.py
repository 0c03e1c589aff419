"""However saving ends, the file is the old one or the new one."""

import os
import signal
import stat
import subprocess
import sys

import pytest

import cnnlib as cl
from booktools.notebooks import ROOT
from cnnlib.model_file import ModelFileError, check_writable, read_model, write_model

posix = pytest.mark.skipif(os.name != "posix", reason="it needs POSIX's limits, modes or links")

SAVE = """
import os, signal, sys
import cnnlib as cl
from cnnlib.model_file import write_model
import safetensors.numpy
network = cl.dense_network([100, 100])
{before}
write_model(sys.argv[1], network, {{"age": "new"}})
"""
SMALL_DISK = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000))"


@pytest.fixture
def old(tmp_path):
    path = tmp_path / "model.safetensors"
    write_model(path, cl.dense_network([2, 2]), {"age": "old"})
    return path


def saver(path, before):
    command = [sys.executable, "-B", "-c", SAVE.format(before=before), path]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    return subprocess.Popen(command, cwd=ROOT, text=True, **pipes)


def assert_alone_and_old(path):
    assert read_model(path).details == {"age": "old"}
    assert list(path.parent.iterdir()) == [path]


@posix
def test_a_full_disk_leaves_the_old_file_and_no_litter(old):
    assert f"File too large: '{old}'" in saver(old, SMALL_DISK).communicate()[1]
    assert_alone_and_old(old)


@posix
def test_a_death_in_the_middle_of_writing_leaves_the_old_file(old):
    no_core = "resource.setrlimit(resource.RLIMIT_CORE, (0, 0))"
    child = saver(old, f"{SMALL_DISK}; {no_core}; signal.signal(signal.SIGXFSZ, signal.SIG_DFL)")
    child.communicate()
    assert child.returncode == -signal.SIGXFSZ
    assert [path.stat().st_size for path in old.parent.glob(".cnnlib-*.partial")] == [9000]
    assert read_model(old).details == {"age": "old"}


def test_a_kill_before_the_bytes_are_on_the_disk_leaves_the_old_file(old):
    with saver(old, "os.fsync = lambda file: input('written\\n')") as child:
        assert child.stdout.readline() == "written\n"
        child.kill()
    assert read_model(old).details == {"age": "old"}


def test_ctrl_c_leaves_the_old_file_and_no_litter(old, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda file: signal.raise_signal(signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        write_model(old, cl.dense_network([2, 2]))
    assert_alone_and_old(old)


@posix
def test_a_new_file_has_the_usual_permissions_and_an_old_one_keeps_its_own(old):
    usual = old.with_name("usual")
    usual.touch()
    assert old.stat().st_mode == usual.stat().st_mode
    old.chmod(0o640)
    write_model(old, cl.dense_network([2, 2]))
    assert stat.S_IMODE(old.stat().st_mode) == 0o640


@posix
def test_a_link_stays_a_link(old):
    link = old.with_name("latest")
    link.symlink_to(old.name)
    write_model(link, cl.dense_network([2, 2]), {"age": "new"})
    assert link.is_symlink() and read_model(old).details == {"age": "new"}


def test_checking_a_destination_touches_nothing(old, monkeypatch):
    monkeypatch.chdir(old.parent)
    before = old.stat().st_mtime_ns
    check_writable(old)
    check_writable("another.safetensors")
    assert old.stat().st_mtime_ns == before
    assert_alone_and_old(old)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("", "needs a file's name"),
        ("new/", "needs a file's name"),
        (".", "is a folder"),
        ("missing/model", "no folder .*missing"),
        ("model.safetensors/model", "no folder"),
        ("x" * 300, "cannot be made"),
        ("a\0b", "cannot be made"),
    ],
    ids=["empty", "a slash", "a folder", "no folder", "under a file", "too long", "a null"],
)
def test_a_bad_destination_is_explained(old, monkeypatch, name, message):
    monkeypatch.chdir(old.parent)
    with pytest.raises(ModelFileError, match=message):
        check_writable(name)
    assert_alone_and_old(old)


@posix
def test_a_pipe_or_a_loop_of_links_is_neither_replaced_nor_waited_for(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "loop").symlink_to("loop")
    for name, message in [("pipe", "not an ordinary file"), ("loop", "symbolic links")]:
        with pytest.raises(ModelFileError, match=message):
            write_model(tmp_path / name, cl.dense_network([2, 2]))
    with pytest.raises(ModelFileError, match="a device or a pipe"):
        read_model(tmp_path / "pipe")


@pytest.mark.parametrize("locked", ["file", pytest.param("folder", marks=posix)])
def test_a_read_only_destination_is_refused(old, locked):
    path = old if locked == "file" else old.parent
    path.chmod(0o555)
    try:
        if os.access(path, os.W_OK):  # the superuser may write anywhere, so must not be refused
            check_writable(old)
        else:
            with pytest.raises(ModelFileError, match="read-only|Permission denied"):
                check_writable(old)
    finally:
        path.chmod(0o755)
    assert_alone_and_old(old)
