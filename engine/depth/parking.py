"""Keeps each window's static predictors in a temporary file between the days that need them."""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

Layers = dict[str, np.ndarray]


@dataclass(frozen=True)
class _Parked:
    paths: dict[str, Path]

    def __call__(self) -> Layers:
        return {name: np.load(path) for name, path in self.paths.items()}

    def __reduce__(self) -> tuple[object, ...]:
        """A cluster's worker cannot see our temporary folder, so it is sent the values."""
        return partial, (dict, self())


@contextmanager
def parked(windows: Iterable[Layers], count: int) -> Iterator[list[Callable[[], Layers]]]:
    """For each of `count` windows, a function that hands its layers back. An only window stays in memory."""
    if count == 1:
        yield [partial(dict, layers) for layers in windows]
        return
    with tempfile.TemporaryDirectory(prefix="nivalis-", ignore_cleanup_errors=True) as folder:
        kept: list[Callable[[], Layers]] = []
        for number, layers in enumerate(windows):
            paths = {name: Path(folder, f"{number}-{name}.npy") for name in layers}
            for name, path in paths.items():
                np.save(path, layers[name])
            kept.append(_Parked(paths))
        yield kept
