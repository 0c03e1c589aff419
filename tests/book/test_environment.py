"""`make` finds the right Python, and makes its environment again when that is not to be trusted."""

import os
import re
import shutil
import subprocess
import tomllib

import pytest

from booktools.notebooks import ROOT
from booktools.source import source_files

VERSION = (ROOT / ".python-version").read_text().strip()
# It notes its arguments, copies itself as `venv` would, and fails to install if told to.
PYTHON = """#!/bin/sh
case "$1 $2" in
  -c*) printf {version} ;;
  "-m venv") echo "$*" >> log; if [ "$3" = --clear ]; then rm -rf .venv; fi
    mkdir -p .venv/bin; touch .venv/pyvenv.cfg; cp "$0" .venv/bin/python ;;
  "-m pip") echo pip >> log; [ ! -f offline ] ;;
esac
"""


def put_python(path, version):
    path.write_text(PYTHON.format(version=version))
    path.chmod(0o755)


@pytest.fixture
def make(tmp_path):
    """Run `make environment` where python3 is too new, and return its result and what it ran."""
    if os.name == "nt" or not shutil.which("make"):
        pytest.skip("this needs make and a POSIX shell")
    for folder in "bin", "booktools":
        (tmp_path / folder).mkdir()
    for name in "Makefile .python-version pyproject.toml requirements.txt".split():
        shutil.copy2(ROOT / name, tmp_path)
    shutil.copy(ROOT / "booktools/environment.sh", tmp_path / "booktools")
    for tool in "make sh cat find rm touch env mkdir cp".split():
        (tmp_path / "bin" / tool).symlink_to(shutil.which(tool))
    put_python(tmp_path / "bin/python3", "3.99")
    put_python(tmp_path / f"bin/python{VERSION}", VERSION)

    def run(*settings):
        (tmp_path / "log").write_text("")
        command, path = ["make", "environment", *settings], {"PATH": str(tmp_path / "bin")}
        done = subprocess.run(command, cwd=tmp_path, env=path, capture_output=True, text=True)
        return done, (tmp_path / "log").read_text().splitlines()

    return run


def test_the_environment_is_made_once_and_follows_the_dependencies(make, tmp_path):
    assert make()[1] == ["-m venv .venv", "pip"]
    assert VERSION in (tmp_path / ".venv/bin/python").read_text()
    assert make()[1] == []
    os.utime(tmp_path / ".venv/installed", (0, 0))
    assert make()[1] == ["pip"]


def test_another_pythons_environment_is_made_again(make, tmp_path):
    make()
    put_python(tmp_path / ".venv/bin/python", "3.11")
    assert make()[1] == ["-m venv --clear .venv", "pip"]


def test_a_failed_install_is_made_again(make, tmp_path):
    (tmp_path / "offline").touch()
    assert make()[0].returncode
    (tmp_path / "offline").unlink()
    assert make()[1] == ["-m venv --clear .venv", "pip"]


def test_a_missing_python_gets_one_line_and_a_path_can_be_given(make, tmp_path):
    (tmp_path / f"bin/python{VERSION}").rename(tmp_path / "mine")
    done, ran = make()
    [line] = [line for line in done.stderr.splitlines() if not line.startswith("make")]
    assert done.returncode and not ran and f"Python {VERSION} is missing: install it" in line
    assert make(f"PYTHON={tmp_path / 'mine'}")[1] == ["-m venv .venv", "pip"]


def test_install_lines_name_only_the_extras():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    kinds, found = (".md", ".ipynb", ".py", ".yml", ".sh", ""), []
    for path in source_files(ROOT):
        if path.suffix in kinds and "tests" not in path.relative_to(ROOT).parts:
            text = path.read_text(encoding="utf-8").replace('\\"', '"')
            options = r"(?: (?:-[eq]|--no-index|-f wheelhouse))*"
            found += re.findall(rf"""pip install{options} ("[^"]*"|[^\s`'"]+)""", text)
    assert len(found) > 20
    for target in found:
        extras = re.fullmatch(r'-r|\.|"(?:[.\w/]+)\[([\w,-]+)\](?: @ .*)?"', target)
        assert extras, target
        assert {*(extras[1] or "fast").split(",")} <= project["optional-dependencies"].keys()
