"""Predictor rasters by name, from any layers, files and folders."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Literal

import numpy as np

from ..errors import InputError
from ..io.description import quantity_of
from ..io.opening import StackInput, open_stacks
from ..io.stack import Stack
from ..io.steps import step_of
from ..io.tables.headers import matches, words_in
from ..io.tables.quantities import VALIDATED
from ..progress import SILENT, Progress

_CLASS_WORDS = {"class", "classes", "landcover", "landuse", "lc", "lccs", "igbp", "lulc"}
_ANGLE_WORDS = {"aspect", "direction", "azimuth", "wdir"}
_DERIVED_WORDS = {"sin", "cos", "sine", "cosine", "fraction", "share", "pct", "std", "sd"}
_TERRAIN_WORDS = {"dem", "dtm", "dsm", "srtm", "elevation", "slope", "aspect", "terrain"}
_DAYS = {"D": 1, "M": 31, "Y": 366}

Kind = Literal["value", "class", "angle"]


def kind_of(name: str, classes: Collection[str] = (), angles: Collection[str] = ()) -> Kind:
    """How a predictor's values may be averaged: as the user lists it, else as its name says."""
    if name in classes or name in angles:
        return "class" if name in classes else "angle"
    words = words_in(name)
    if _DERIVED_WORDS.intersection(words):
        return "value"
    if _ANGLE_WORDS.intersection(words):
        return "angle"
    return "class" if _CLASS_WORDS.intersection(words) or "landcover" in "".join(words) else "value"


def open_predictors(
    sources: Sequence[StackInput], classes: Collection[str] = (), progress: Progress = SILENT
) -> dict[str, Stack]:
    """Every variable or named band of every source. One without a name is called after its file or folder."""
    stacks: dict[str, Stack] = {}
    for source in sources:
        for name, stack in _named(source, progress):
            earlier = stacks.get(name)
            if earlier is not None and earlier.files != stack.files:
                raise InputError(
                    f"{earlier.label} and {stack.label} both hold {name}. Keep one, or join them with Build time stack."
                )
            # Land cover and terrain serve beyond the date in their file's name.
            lasting = kind_of(name, classes) == "class" or _TERRAIN_WORDS.intersection(words_in(name))
            stacks[name] = without_date(stack) if len(stack) == 1 and lasting else stack
    return stacks


def without_date(stack: Stack) -> Stack:
    return replace(stack, bands=tuple(replace(band, time=None) for band in stack.bands))


def holding_days(name: str, stack: Stack) -> int:
    """How long a weekly, monthly or yearly map stands for: until the next is due. Snow changes too fast for that."""
    if quantity_of(stack) in VALIDATED or _is_snow(name) or not stack.is_dated:
        return 0
    step = step_of(stack.dates)
    return int(step.astype(int)) * _DAYS[np.datetime_data(step.dtype)[0]] - 1


@lru_cache(maxsize=256)
def _is_snow(name: str) -> bool:
    """By its whole name: a winter's `swe_maximum` does stand for that winter."""
    return any(matches([name], one) for one in VALIDATED.values())


def called_after(source: StackInput, stack: Stack) -> str:
    """The name of a variable that has none: its folder's, or its file's."""
    if isinstance(source, str | Path) and Path(source).is_dir():
        return Path(source).name
    return Path(stack.label).name.split(".")[0]


def _named(source: StackInput, progress: Progress) -> Iterator[tuple[str, Stack]]:
    for name, stack in open_stacks(source, progress=progress).items():
        name = name or called_after(source, stack)
        if stack.is_dated or len(stack) == 1:
            yield name, stack
        else:
            yield from ((f"{name}_{band + 1}", stack.select([band])) for band in range(len(stack)))
