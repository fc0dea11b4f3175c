"""A scene that the user says is snow-free, and the mapping of a single scene against it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..errors import InputError
from ..io.grid import Grid, Window
from ..io.optical.scene import SceneInput, SceneOptions, open_scene
from ..learning.model import Model
from ..report.builder import Report
from .classes import SNOW
from .classifier import Reading
from .forest import SnowFreeViews, Verdict
from .neighbourhood import TILE, with_surroundings
from .views import Look, PlacedScene, as_classes, pieces, surroundings

_PATCH = 32 * TILE


@dataclass(frozen=True)
class Reference:
    """`caution` is what speaks against its being snow-free."""

    scene: PlacedScene
    caution: str

    @property
    def label(self) -> str:
        return self.scene.classifier.scene.reflectance.label

    @property
    def files(self) -> tuple[str, ...]:
        return self.scene.classifier.scene.files


def open_reference(source: SceneInput, options: SceneOptions, grid: Grid, model: Model, cloud_free: bool) -> Reference:
    """It is refused if it is all cloud, or mostly looks like a forest over snow."""
    scene = open_scene(source, SceneOptions(options.bands, options.scale, options.offset))
    placed, label = PlacedScene.of(scene, grid, model, cloud_free), scene.reflectance.label
    area, visible, wintry = placed.footprint.overlap(grid.whole) or grid.whole, 0, 0
    # Up to five by five patches, spread over the area. A row of them is read at once, as a striped file must be.
    for row in range(area.row, area.row + area.height, max(_PATCH, area.height // 4)):
        strip = with_surroundings(Window(row, area.col, _PATCH, area.width), 0)
        reading = placed.read(strip, classify=False)
        for col in range(area.col, area.col + area.width, max(_PATCH, area.width // 4)):
            if view := Look.at(reading, with_surroundings(Window(row, col, _PATCH, _PATCH), 0)).view:
                visible += int(view.visible.sum())
                wintry += 0 if placed.late_summer else int((view.wintry()[0] & view.visible).sum())
    if not visible:
        raise InputError(f"The reference {label} is hidden by cloud or empty. Choose a clear, snow-free scene.")
    share = f"{wintry / visible:.0%} of the reference {label} looks like snow under trees, or like haze"
    if wintry > 0.5 * visible:
        raise InputError(f"{share}, so snow would be missed against it. Choose a clear, snow-free scene.")
    return Reference(placed, f"{share}. Snow will be missed there." if wintry > 0.05 * visible else "")


@dataclass(frozen=True)
class Comparer:
    """Maps a single scene against a reference."""

    reference: Reference
    brightening: float

    def classes(self, reading: Reading, window: Window) -> np.ndarray:
        """From a reading of the window's surroundings."""
        snow_free = self.reference.scene.read(surroundings(window), classify=False)
        return np.hstack([self._compared(reading, snow_free, piece) for piece in pieces(window)])

    def _compared(self, reading: Reading, snow_free: Reading | None, piece: Window) -> np.ndarray:
        """With no other days to ask, the pixel model has the last word on smooth white."""
        wide = surroundings(piece)
        views, look = SnowFreeViews(wide.shape), Look.at(reading, wide)
        if view := Look.at(snow_free, wide).view:
            views.add_reference(view)
        verdicts = look.verdicts(views.baseline(), self.brightening)
        verdicts[(verdicts == Verdict.SMOOTH_WHITE) & (look.classes == SNOW)] = Verdict.SNOW
        return as_classes(verdicts[piece.within(wide).slices])

    def describe(self, report: Report) -> None:
        report.inputs["Snow-free reference"] = self.reference.label
        report.parameters["Brightening for snow in forests"] = self.brightening
        report.cautions += [self.reference.caution] if self.reference.caution else []
        report.left_out("Counted as hidden", "haze that the mask missed, and pale ground that the reference lacks")
