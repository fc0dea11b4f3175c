"""One block of a season: its snow-free state, each day's snow map, and what they add up to in each zone."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..analysis.zones import ZoneCover
from ..io.areas import area_km2
from ..io.blocks import Block
from ..io.grid import Grid, Window
from .classes import NO_DATA
from .classifier import Reading
from .forest import Baseline, SnowFreeViews, Verdict, settle
from .melt import Winter, melt
from .neighbourhood import with_surroundings
from .reference import Reference
from .views import Look, PlacedScene, as_classes, pieces, surroundings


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

    A block keeps what it has read of its scenes, up to `block_bytes`, and reads the others twice.
    """

    grid: Grid
    days: tuple[tuple[PlacedScene, ...], ...]
    reference: Reference | None
    brightening: float | None
    zones: ZoneCover | None
    winters: tuple[Winter, ...]
    block_bytes: int

    def __call__(self, block: Block) -> SeasonBlock:
        window, verdicts = block.window, self._verdicts(block.window)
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

    def _verdicts(self, window: Window) -> np.ndarray:
        wide, around = self._around(window), {piece: self._around(piece) for piece in pieces(window)}
        baselines, kept = self._baselines(wide, around) if self.brightening else ({}, {})
        verdicts = np.zeros((len(self.days), *window.shape), np.uint8)
        for merged, scenes in zip(verdicts, self.days, strict=True):
            for scene in (scene for scene in scenes if scene.footprint.overlap(window)):
                reading = kept.pop(id(scene), None) or scene.read(wide)
                has_swir = scene.classifier.scene.swir is not None
                for piece, margined in around.items():
                    found = Look.at(reading, margined).verdicts(baselines.get(piece), self.brightening or 0, has_swir)
                    part = merged[piece.within(window).slices]
                    np.maximum(part, found[piece.within(margined).slices], out=part)
        return verdicts

    def _around(self, window: Window) -> Window:
        # Off the grid, only the first ring of tiles has any pixels around it to take a mean of.
        reach = with_surroundings(self.grid.whole, 1)
        return surroundings(window).overlap(reach) or reach

    def _baselines(
        self, wide: Window, around: dict[Window, Window]
    ) -> tuple[dict[Window, Baseline], dict[int, Reading]]:
        """That of each piece, and the readings that there was room to keep."""
        views = {piece: SnowFreeViews(margined.shape) for piece, margined in around.items()}
        reading = self.reference.scene.read(wide, classify=False) if self.reference else None
        for piece, margined in around.items():
            if view := Look.at(reading, margined).view:
                views[piece].add_reference(view)
        kept, room = {}, self.block_bytes
        for scene in (scene for day in self.days for scene in day):
            reading = scene.read(wide, classify=room > 0)
            for piece, margined in around.items():
                if view := Look.at(reading, margined).view:
                    views[piece].add(view, late_summer=scene.late_summer)
            if reading and room > 0:
                kept[id(scene)], room = reading, room - reading.nbytes
        return {piece: views.pop(piece).baseline() for piece in around}, kept

    def _areas(self, verdicts: np.ndarray, window: Window) -> np.ndarray:
        if self.zones:
            weights = self.zones.weights(window)
            return np.array([weights.class_areas(day, len(Verdict)) for day in verdicts])
        km2 = [[[area_km2(day == code, self.grid, window) for code in range(len(Verdict))]] for day in verdicts]
        return 1e6 * np.array(km2)
