"""Writes a DEM's terrain predictors on a chosen grid."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..errors import InputError
from ..io.blocks import Block, cut_space, resources, run_blocks
from ..io.description import describe
from ..io.grid import Extent, Grid
from ..io.legend import QUANTITY, Ramp
from ..io.opening import StackInput, open_raster
from ..io.stack import Stack
from ..io.staging import FilePath, Staging
from ..io.writer import StackWriter
from ..progress import SILENT, Progress
from ..report.builder import Report
from ..report.maps import draw_map
from .terrain import GATHERS_FROM, TERRAIN_UNITS, dem_cells_per_cell, terrain_on

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_COMPASS = Ramp(("#33649f", "#a5d6a0", "#fdf3c4", "#eba580", "#33649f"), low=0.0, high=360.0)
_MAPS = {"Elevation": QUANTITY, "Slope": QUANTITY, "Aspect, clockwise from true north": _COMPASS}
_MAP_CELLS = 700


@dataclass(frozen=True)
class TerrainPredictors:
    report: Report


def terrain_predictors(
    dem: StackInput,
    output: FilePath,
    *,
    grid: Grid | StackInput | None = None,
    unit: str | None = None,
    extent: Extent | None = None,
    min_coverage: float = 0.5,
    report: FilePath | None = None,
    progress: Progress = SILENT,
) -> TerrainPredictors:
    """Write the five bands of `terrain_on`, on `grid` (a grid, or a raster that has it) or on the DEM's own."""
    heights = open_raster(dem)
    heights = replace(heights, bands=tuple(replace(band, unit=unit or band.unit) for band in heights.bands))
    like = None if grid is None or isinstance(grid, Grid) else open_raster(grid)
    terrain = terrain_on(heights, like.grid if like else grid, min_coverage).clipped(extent)  # type: ignore[arg-type]
    gathered = dem_cells_per_cell(heights.grid, terrain.grid)
    figures = np.zeros((2, len(terrain)))
    lowest, highest = np.full((2, len(terrain)), np.nan)
    with Staging([output, report], [*heights.files, *(like.files if like else ())]) as staging:
        with StackWriter(staging[output], terrain.grid, terrain.names, list(TERRAIN_UNITS.values())) as writer:
            # Even a small grid may gather a large DEM, so every core gets a few parts of it.
            shared_out = 2 * resources().block_bytes * resources().lanes / np.prod(terrain.grid.shape)
            blocks = cut_space(terrain, max(100 + 12 * gathered, float(shared_out)))
            for block, values in run_blocks(partial(_read, terrain), blocks, progress.part(0, 0.9)):
                writer.write(values, block)
                flat = values.reshape(len(terrain), -1)
                known = ~np.isnan(flat)
                figures += known.sum(axis=1), flat.sum(axis=1, where=known, dtype=np.float64)
                lowest, highest = np.fmin(lowest, np.fmin.reduce(flat, 1)), np.fmax(highest, np.fmax.reduce(flat, 1))
        if not figures[0, 0]:
            raise InputError(
                f"{heights.label} covers no cell of the grid by {min_coverage:.0%} with elevations of land. "
                "Check its extent and unit, or lower the minimum coverage."
            )
        means = figures[1] / np.where(figures[0] > 0, figures[0], np.nan)
        summary = Report(
            "Terrain predictors",
            f"{figures[0, 0]:,.0f} cells have terrain: elevation runs from {lowest[0]:,.0f} to {highest[0]:,.0f} m, "
            f"and the mean slope is {means[1]:.1f}°.",
            inputs={"DEM": heights.label, "Holds": describe(heights), "Grid": like.label if like else None},
            parameters={"Unit of the DEM": heights.unit or "m", "Minimum coverage": min_coverage},
        )
        _explain(summary, heights, gathered)
        for index, (caption, legend) in enumerate(_MAPS.items()):
            summary.plot(caption, partial(_draw, staging[output], index, heights.grid.extent, legend), (8.0, 4.2))
        means[2] = np.nan
        columns = {"Band": terrain.names, "Unit": TERRAIN_UNITS.values(), "Lowest": lowest, "Mean": means}
        summary.table("Predictors", {**columns, "Highest": highest}, "Aspect is an angle, and has no plain mean.")
        summary.save(staging, report, progress.part(0.9, 1))
    return TerrainPredictors(summary)


def _read(terrain: Stack, block: Block) -> np.ndarray:
    return terrain.read(block.window)


def _draw(path: Path, index: int, dem: Extent, legend: Ramp, figure: Figure) -> None:
    """Only where the DEM lies, which may be a small part of the grid."""
    band = open_raster(path).select([index]).clipped(dem)
    grid, step = band.grid, -(-max(band.grid.shape) // _MAP_CELLS)
    coarse = Grid(grid.crs, grid.west, grid.north, grid.cell_width * step, grid.cell_height * step, 1, 1)
    coarse = replace(coarse, height=-(-grid.height // step), width=-(-grid.width // step))
    draw_map(figure.subplots(), band.on(coarse, "nearest").read()[0], coarse, legend, band.unit)


def _explain(report: Report, dem: Stack, gathered: float) -> None:
    if not dem.unit:
        report.caution(f"{dem.label} states no unit and was taken to be in metres. If it is in feet, choose the unit.")
    if gathered < 0.9:
        report.caution("The grid is finer than the DEM, so its values are interpolated and hold no more detail.")
    if gathered >= GATHERS_FROM:
        report.text(f"Each cell sums up about {gathered:,.0f} cells of the DEM; the deviations are among those.")
    else:
        report.text("The deviations are those among 3 × 3 cells of the DEM.")
