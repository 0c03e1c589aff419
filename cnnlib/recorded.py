"""Read the results that the benchmarks recorded, from a checkout or from the installed package."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

PACKAGE = Path(__file__).parent
FOLDERS = (PACKAGE / "results", PACKAGE.parent / "benchmarks" / "results")
"""Where a wheel carries the files, and where a checkout keeps them."""


@dataclass(frozen=True)
class Recording:
    """One benchmark's rows, by name, and what they were measured on."""

    rows: dict[str, Any]
    hardware: dict[str, Any]
    versions: dict[str, str]

    @property
    def machine(self) -> str:
        """Name the processor."""
        return str(self.hardware["processor"])

    def medians(self, row: str) -> dict[str, float]:
        """Return each contestant's median seconds, in a row that holds a race."""
        return medians(self.rows[row])


def medians(row: Mapping[str, Any]) -> dict[str, float]:
    """Reduce a race to each contestant's median seconds."""
    return {name: timed["median"] for name, timed in row["seconds"].items()}


def parts() -> dict[str, Path]:
    """Find the file of each part that has been recorded."""
    for folder in FOLDERS:
        if folder.is_dir():
            return {file.stem: file for file in sorted(folder.glob("*.json"))}
    raise FileNotFoundError(
        "This copy of cnnlib has no recorded results. Install it from the book's whole "
        "folder, which has them in benchmarks/results."
    )


def load(part: str) -> Recording:
    """Load one part of `python -m benchmarks`, such as "training"."""
    files = parts()
    if part not in files:
        raise ValueError(f"Nothing is recorded as {part!r}. Choose from: {', '.join(files)}.")
    result = json.loads(files[part].read_text(encoding="utf-8"))
    return Recording(result["rows"], result["hardware"], result["versions"])
