"""Reads scenes as the forest rule wants them, and opens the snow-free reference that it may compare them with."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ..errors import InputError
from ..io.blocks import Block
from ..io.grid import Grid, Window
from ..io.optical.scene import Scene, SceneInput, SceneOptions, open_scene
from ..learning.model import Model
from ..report.builder import Report
from .classes import HIDDEN, NO_DATA, NO_SNOW, SNOW
from .classifier import SceneClassifier
from .forest import Baseline, SnowFreeViews, Verdict, View, judge
from .margins import cut_with_margin
from .neighbourhood import TILE, with_surroundings

RINGS = 4  # a verdict looks three rings of tiles out, at a baseline that looks one more
WORKING_BYTES = 100  # per cell, for a baseline and one scene
_BANDS = ("blue", "red", "nir")
_PATCH = 32 * TILE


@dataclass(frozen=True)
class Look:
    """One scene on one window: the codes of a snow map, and a view if any ground can be seen."""

    classes: np.ndarray
    view: View | None

    def verdicts(self, baseline: Baseline | None, brightening: float) -> np.ndarray:
        """Without a baseline, those of the pixel model alone."""
        unseen = (self.classes == HIDDEN) * np.uint8(Verdict.HIDDEN)
        if self.view is None:
            return unseen
        snow = self.classes == SNOW
        seen = judge(self.view, snow, baseline, brightening) if baseline else snow + np.uint8(Verdict.NO_SNOW)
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

    def look(self, window: Window, classify: bool = True) -> Look:
        """Unless it is to `classify`, all visible ground is given as no snow."""
        classes, inside = np.full(window.shape, NO_DATA, np.uint8), window.overlap(self.footprint)
        if inside is None:
            return Look(classes, None)
        place, (hidden, unknown) = inside.within(window).slices, self.classifier.obscured(inside)
        if (hidden | unknown).all():
            classes[place] = np.where(unknown, np.uint8(NO_DATA), np.uint8(HIDDEN))
            return Look(classes, None)
        classes[place], values = self.classifier.surfaces(inside, slice(None)) if classify else (NO_SNOW, {})
        planes, stack = np.full((len(_BANDS), *window.shape), np.nan, np.float32), self.classifier.scene.reflectance
        if lacking := [name for name in _BANDS if name not in values]:
            values |= dict(zip(lacking, stack.read(inside, map(stack.names.index, lacking)), strict=True))
        for plane, name in zip(planes, _BANDS, strict=True):
            plane[place] = values[name]
            unknown = unknown | np.isnan(values[name])
        np.copyto(classes[place], HIDDEN, where=hidden)
        np.copyto(classes[place], NO_DATA, where=unknown)
        return Look(classes, View(planes[0], planes[1], planes[2], classes <= SNOW))


@lru_cache(maxsize=8)
def _late_summer(grid: Grid) -> tuple[int, int]:
    return (8, 9) if grid.centre_lonlat[1] >= 0 else (2, 3)


@dataclass(frozen=True)
class Reference:
    """A scene that the user says is snow-free, and what speaks against that."""

    scene: PlacedScene
    caution: str

    @property
    def label(self) -> str:
        return self.scene.classifier.scene.reflectance.label

    @property
    def files(self) -> tuple[str, ...]:
        return self.scene.classifier.scene.files

    def add_to(self, views: SnowFreeViews, window: Window) -> None:
        if view := self.scene.look(window, classify=False).view:
            views.add_reference(view)


def open_reference(source: SceneInput, options: SceneOptions, grid: Grid, model: Model, cloud_free: bool) -> Reference:
    """It is refused if it is all cloud, or mostly looks like a forest over snow."""
    scene = open_scene(source, SceneOptions(options.bands, options.scale, options.offset))
    placed, label = PlacedScene.of(scene, grid, model, cloud_free), scene.reflectance.label
    area, visible, wintry = placed.footprint.overlap(grid.whole) or grid.whole, 0, 0
    # Up to five by five patches, spread over the area.
    for row in range(area.row, area.row + area.height, max(_PATCH, area.height // 4)):
        for col in range(area.col, area.col + area.width, max(_PATCH, area.width // 4)):
            patch = with_surroundings(Window(row, col, _PATCH, _PATCH), 0)
            if view := placed.look(patch, classify=False).view:
                visible += int(view.visible.sum())
                wintry += 0 if placed.late_summer else int((view.wintry()[0] & view.visible).sum())
    if not visible:
        raise InputError(f"The reference {label} is hidden by cloud or empty. Choose a clear, snow-free scene.")
    share = f"{wintry / visible:.0%} of the reference {label} looks like snow under trees, or like haze"
    if wintry > 0.5 * visible:
        raise InputError(f"{share}, so snow would be missed against it. Choose a clear, snow-free scene.")
    return Reference(placed, f"{share}. Snow will be missed there." if wintry > 0.05 * visible else "")


def as_classes(verdicts: np.ndarray) -> np.ndarray:
    """The codes of a snow map, in which whatever is undecided is hidden."""
    codes = np.full(len(Verdict), HIDDEN, np.uint8)
    codes[[Verdict.NO_DATA, Verdict.NO_SNOW, Verdict.SNOW]] = NO_DATA, NO_SNOW, SNOW
    return codes.take(verdicts)


@dataclass(frozen=True)
class Comparer:
    """Maps a single scene against a reference."""

    scene: PlacedScene
    reference: Reference
    brightening: float

    def blocks(self) -> list[Block]:
        return cut_with_margin(self.scene.classifier.scene.reflectance, RINGS * TILE, WORKING_BYTES)

    def classes(self, window: Window) -> np.ndarray:
        """With no other days to ask, the pixel model has the last word on smooth white."""
        wide = with_surroundings(window, RINGS)
        views, look = SnowFreeViews(wide.shape), self.scene.look(wide)
        self.reference.add_to(views, wide)
        verdicts = look.verdicts(views.baseline(), self.brightening)
        verdicts[(verdicts == Verdict.SMOOTH_WHITE) & (look.classes == SNOW)] = Verdict.SNOW
        return as_classes(verdicts[window.within(wide).slices])

    def describe(self, report: Report) -> None:
        report.inputs["Snow-free reference"] = self.reference.label
        report.parameters["Brightening for snow in forests"] = self.brightening
        report.cautions += [self.reference.caution] if self.reference.caution else []
        report.left_out("Counted as hidden", "haze that the mask missed, and pale ground that the reference lacks")
