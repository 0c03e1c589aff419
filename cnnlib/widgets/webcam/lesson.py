"""Train on an album with `cnnlib train`, in a process of its own.

That leaves the kernel free, and lets the run be stopped at any moment.
"""

import os
import re
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from cnnlib.apps.classifier import Classifier, load
from cnnlib.arrays import DataError
from cnnlib.data.folders import list_folder
from cnnlib.text import listed, quiet
from cnnlib.widgets.webcam.album import Album

FEWEST_PHOTOS = 5
BAR = re.compile(r"(.*?):? *(\d+)%\|")
"""The start of a progress bar: its title, and how much is done."""


class Lesson:
    """One run, on the album as it is now. It begins at once; `finish` must be called."""

    def __init__(self, album: Album, pretrained: str | None, epochs: int | None) -> None:
        album.read()
        if len(album.photos) < 2:
            raise DataError("Add at least two classes to tell apart.")
        if few := [name for name, files in album.photos.items() if len(files) < FEWEST_PHOTOS]:
            raise DataError(f"Each class needs {FEWEST_PHOTOS} photos. Add to {listed(few)}.")
        used = set(list_folder(album.root, say=quiet).paths)
        if unused := [name for name, files in album.photos.items() if not used.issuperset(files)]:
            raise DataError(
                f"Training would take photos of {listed(unused)} for a split or for masks, and "
                f"leave them out. Rename their folders in {album.root}."
            )
        self.last_remark, self._stopped = "", False
        self._scratch = TemporaryDirectory(prefix="cnnlib-", ignore_cleanup_errors=True)
        self._file = Path(self._scratch.name, "model")
        command = [sys.executable, "-m", "cnnlib", "train", str(album.root)]
        command += ["--out", str(self._file)]
        command += ["--pretrained", pretrained] if pretrained else []
        command += ["--epochs", str(epochs)] if epochs else []
        self._process = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
            env=os.environ | {"PYTHONIOENCODING": "utf-8"},
        )

    def finish(self, report: Callable[[str, float | None], None]) -> Classifier | None:
        """Wait for the model, or None if stopped. `report` gets news, and the share done."""
        remarks: list[str] = []  # since the last bar
        with self._scratch, self._process as process:
            for line in filter(None, map(str.strip, process.stderr or [])):
                if bar := BAR.match(line):
                    remarks.clear()
                    report(f"{self.last_remark} {bar[1].capitalize()}", int(bar[2]) / 100)
                else:
                    remarks.append(line)
                    self.last_remark = line
                    report(line, None)
            process.wait()
            if self._stopped:
                return None
            if process.returncode:
                raise DataError(" ".join(remarks[-2:]) or f"It ended with {process.returncode}.")
            return load(self._file)

    def stop(self) -> None:
        """End the run, with no model."""
        self._stopped = True
        self._process.kill()
