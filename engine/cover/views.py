"""Scenes as the forest rule sees them: on a shared grid, read in wide blocks and looked at in small pieces."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from ..errors import InputError
from ..io.blocks import Block
from ..io.grid import Grid, Window
from ..io.optical.scene import Scene
from ..io.stack import Stack
from ..learning.model import Model
from .classes import HIDDEN, NO_DATA, NO_SNOW, SNOW
from .classifier import Reading, SceneClassifier
from .forest import Baseline, Verdict, View, judge
from .margins import cut_with_margin
from .neighbourhood import TILE, with_surroundings

_RINGS = 4  # a verdict looks three rings of tiles out, at a baseline that looks one more
_WORKING_BYTES = 36  # per cell, for a baseline and the reading of one scene
_PIECE_CELLS = 2**18
_BANDS = ("blue", "red", "nir")


def cut_for_views(stack: Stack, bytes_per_cell: float, area: Window | None = None) -> list[Block]:
    """Blocks of twice the usual size, since each reads a margin. `bytes_per_cell` is for what the caller adds."""
    return cut_with_margin(stack, _RINGS * TILE, (_WORKING_BYTES + bytes_per_cell) / 2, area)


def surroundings(window: Window) -> Window:
    """All that the verdicts in a window depend on."""
    return with_surroundings(window, _RINGS)


def pieces(window: Window) -> list[Window]:
    """Side by side. The rule takes 100 bytes a cell, which would leave room for only thin blocks."""
    count = -(-window.height * window.width // _PIECE_CELLS)
    width = -(-window.width // count)
    starts = range(0, window.width, width)
    return [Window(window.row, window.col + col, window.height, min(width, window.width - col)) for col in starts]


@dataclass(frozen=True)
class Look:
    """One scene on one window: the codes of a snow map, and a view if any ground can be seen."""

    classes: np.ndarray
    view: View | None

    @classmethod
    def at(cls, reading: Reading | None, window: Window) -> Look:
        """Beyond what was read there is no data."""
        classes = np.full(window.shape, NO_DATA, np.uint8)
        if reading is None or (inside := window.overlap(reading.window)) is None:
            return cls(classes, None)
        source, place = inside.within(reading.window).slices, inside.within(window).slices
        classes[place] = reading.classes[source]
        if not (visible := classes <= SNOW).any():
            return cls(classes, None)
        planes = np.full((len(_BANDS), *window.shape), np.nan, np.float32)
        for plane, (band, numbers) in zip(planes, map(reading.packed.__getitem__, _BANDS), strict=True):
            band.physical(numbers[source], out=plane[place])
        return cls(classes, View(planes[0], planes[1], planes[2], visible))

    def verdicts(self, baseline: Baseline | None, brightening: float, has_swir: bool = False) -> np.ndarray:
        """Without a baseline, those of the pixel model alone."""
        unseen = (self.classes == HIDDEN) * np.uint8(Verdict.HIDDEN)
        if self.view is None:
            return unseen
        snow = self.classes == SNOW
        seen = judge(self.view, snow, baseline, brightening, has_swir) if baseline else snow + np.uint8(Verdict.NO_SNOW)
        return seen * self.view.visible + unseen


@dataclass(frozen=True)
class PlacedScene:
    """A scene on a shared grid, of which it covers `footprint`."""

    classifier: SceneClassifier
    footprint: Window
    late_summer: bool = False

    @classmethod
    def of(cls, scene: Scene, grid: Grid, model: Model, cloud_free: bool) -> PlacedScene:
        offset = scene.grid.offset_in(grid)
        footprint = Window(*offset, *scene.grid.shape) if offset else grid.covering(scene.grid.extent)
        if footprint is None or not footprint.overlap(grid.whole):
            raise InputError(f"{scene.reflectance.label} does not overlap the area being mapped. Choose one that does.")
        months = _late_summer(grid)
        classifier = SceneClassifier(scene if scene.grid == grid else scene.on(grid), model, cloud_free)
        return cls(classifier, footprint, scene.time is not None and scene.time.month in months)

    def read(self, window: Window, classify: bool = True) -> Reading | None:
        """Its part of the window, with only the bands that a view needs."""
        if (inside := window.overlap(self.footprint)) is None:
            return None
        reading = self.classifier.read(inside, classify=classify, skip_hidden=True)
        # Copies, or each would keep the other bands of its file in memory.
        kept = {name: (band, numbers.copy()) for name, (band, numbers) in reading.packed.items() if name in _BANDS}
        return replace(reading, packed=kept)


@lru_cache(maxsize=8)
def _late_summer(grid: Grid) -> tuple[int, int]:
    return (8, 9) if grid.centre_lonlat[1] >= 0 else (2, 3)


def as_classes(verdicts: np.ndarray) -> np.ndarray:
    """The codes of a snow map, in which whatever is undecided is hidden."""
    codes = np.full(len(Verdict), HIDDEN, np.uint8)
    codes[[Verdict.NO_DATA, Verdict.NO_SNOW, Verdict.SNOW]] = NO_DATA, NO_SNOW, SNOW
    return codes.take(verdicts)
