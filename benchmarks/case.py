"""What a benchmark consists of. Each module in cases/ lists some as `CASES`."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Values = dict[str, Any]


@dataclass(frozen=True)
class Case:
    """One job at two sizes.

    `sizes` describes the `small` and the `large` input in a few words each.
    `prepare(folder, size)` writes the inputs into an empty folder and returns the algorithm's parameter values,
    outputs included, as JSON types or paths. It is not timed, and what it wrote is kept for later runs.
    `python(values)` does the same job through the engine.
    `peers` maps a label to a module in peers/ whose `run(values)` does it with other software, in its own environment.
    A case without an `algorithm` times only a core routine, from Python.
    """

    name: str
    algorithm: str | None
    sizes: dict[str, str]
    prepare: Callable[[Path, str], Values]
    python: Callable[[Values], object]
    peers: dict[str, str] = field(default_factory=dict)


class NoRealData(Exception):
    """The case is skipped."""


def real(name: str) -> Path:
    """A file or folder of the real test data. Copy it before GDAL opens it."""
    if not os.environ.get("NIVALIS_TEST_DATA"):
        raise NoRealData
    return Path(os.environ["NIVALIS_TEST_DATA"]) / name
