"""One block of a season: its snow-free state, each day's snow map, and what they add up to in each zone."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..analysis.zones import ZoneCover
from ..io.areas import area_km2
from ..io.blocks import Block
from ..io.grid import Grid, Window
from .classes import NO_DATA
from .forest import Baseline, SnowFreeViews, Verdict, settle
from .melt import Winter, melt
from .neighbourhood import with_surroundings
from .views import RINGS, Look, PlacedScene, Reference, as_classes

_LOOK_BYTES = 14


@dataclass(frozen=True)
class SeasonBlock:
    """`verdict_m2` has the shape (days, zones, verdicts), and `imaged_m2` is the area that any scene covers."""

    classes: np.ndarray
    melts: np.ndarray  # (4, winters, height, width), in the order of `Melt`
    verdict_m2: np.ndarray
    imaged_m2: float


@dataclass(frozen=True)
class SeasonMapper:
    """Without a `brightening`, the pixel model decides alone. `winters` are those whose melt is wanted.

    A block whose scenes fit in `block_bytes` reads them once.
    """

    grid: Grid
    days: tuple[tuple[PlacedScene, ...], ...]
    reference: Reference | None
    brightening: float | None
    zones: ZoneCover | None
    winters: tuple[Winter, ...]
    block_bytes: int

    def __call__(self, block: Block) -> SeasonBlock:
        # Off the grid, only the first ring of tiles has any pixels around it to take a mean of.
        window, reach = block.window, with_surroundings(self.grid.whole, 1)
        wide = with_surroundings(window, RINGS).overlap(reach) or reach
        baseline, kept = self._baseline(wide) if self.brightening else (None, {})
        verdicts, inner = np.zeros((len(self.days), *window.shape), np.uint8), window.within(wide).slices
        for merged, scenes in zip(verdicts, self.days, strict=True):
            for scene in (scene for scene in scenes if scene.footprint.overlap(window)):
                look = kept.get(id(scene)) or scene.look(wide)
                np.maximum(merged, look.verdicts(baseline, self.brightening or 0)[inner], out=merged)
        settle(verdicts)
        areas = self._areas(verdicts, window)
        # In place, since the days' maps are most of a block's memory.
        classes = verdicts
        for day in classes:
            day[:] = as_classes(day)
        melts = np.empty((4, len(self.winters), *window.shape), np.float32)
        for number, winter in enumerate(self.winters):
            for row in range(0, window.height, step := max(1, 2**15 // window.width)):
                melts[:, number, row : row + step] = melt(classes[winter.views, row : row + step], winter.day_numbers)
        return SeasonBlock(classes, melts, areas, 1e6 * area_km2(classes.min(axis=0) != NO_DATA, self.grid, window))

    def _baseline(self, wide: Window) -> tuple[Baseline, dict[int, Look]]:
        """With the scenes as they were read, if they are small enough to keep; else each is read again."""
        scenes = [scene for day in self.days for scene in day if scene.footprint.overlap(wide)]
        keep = len(scenes) * wide.height * wide.width * _LOOK_BYTES <= self.block_bytes
        views, kept = SnowFreeViews(wide.shape), {}
        if self.reference:
            self.reference.add_to(views, wide)
        for scene in scenes:
            look = scene.look(wide, classify=keep)
            if look.view:
                views.add(look.view, late_summer=scene.late_summer)
            if keep:
                kept[id(scene)] = look
        return views.baseline(), kept

    def _areas(self, verdicts: np.ndarray, window: Window) -> np.ndarray:
        if self.zones:
            weights = self.zones.weights(window)
            return np.array([weights.class_areas(day, len(Verdict)) for day in verdicts])
        km2 = [[[area_km2(day == code, self.grid, window) for code in range(len(Verdict))]] for day in verdicts]
        return 1e6 * np.array(km2)
