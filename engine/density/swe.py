"""SWE maps as depth × density, and the water that they hold."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..analysis.dem import open_dem
from ..analysis.predictors import without_date
from ..analysis.zones import zones_on
from ..errors import InputError
from ..io.blocks import Block, cut_time, run_blocks
from ..io.description import describe, stack_tags
from ..io.grid import Extent
from ..io.opening import StackInput, open_raster, open_stack
from ..io.stack import Stack
from ..io.staging import FilePath, Staging
from ..io.wording import period_text
from ..io.writer import StackWriter
from ..io.zones import ZoneInput, read_zones
from ..progress import SILENT, Progress
from ..report.builder import Report
from .depth_maps import DensityOfDepth, DepthTally, code_counts, open_depth
from .model_report import add_model_use, which_ran
from .predictors import Predictors, read_on_dates
from .pretrained import DensityModel
from .series import possible_depths
from .swe_report import peak_of, volume_report
from .volumes import ALL, WHOLE_MAP, Key, Regions
from .words import DENSITY_ERROR_KG_M3

_Z_80 = 1.2816
_LIGHTEST_KG_M3, _ICE_KG_M3 = 10.0, 917.0


@dataclass(frozen=True)
class SweMap:
    """The numbers are the whole map's, on the date with most water."""

    report: Report
    volume_m3: float
    mean_swe_mm: float
    observed_fraction: float


class _Result(NamedTuple):
    swe_mm: np.ndarray
    sums: dict[Key, np.ndarray]
    depths: DepthTally
    models: np.ndarray
    densities: np.ndarray  # under snow: how many are usable, too light, and too dense


@dataclass(frozen=True)
class _Work:
    depth: Stack
    density: Stack | DensityOfDepth
    regions: Regions
    density_error_kg_m3: float
    depth_error_pct: float

    def __call__(self, block: Block) -> _Result:
        recorded = self.depth.read(block.window, block.bands)
        depth, code = possible_depths(recorded), np.empty(0)
        if isinstance(self.density, Stack):
            density = read_on_dates(self.density, block.window, _dates(self.depth)[block.bands])[None]
        else:
            found = self.density(block, recorded)
            density, code = found.density, found.code
        light, dense = density[0] < _LIGHTEST_KG_M3, density[0] > _ICE_KG_M3
        snow, metres = depth > 0, depth / 100
        swe = np.empty((3, *depth.shape), np.float32)
        np.multiply(metres, density[0], out=swe[0])
        np.copyto(swe[0], np.float32(np.nan), where=light | dense)
        # Bare ground holds no water, whatever the density says.
        np.copyto(swe[0], 0, where=depth == 0)
        below, above = self._margins_mm(density, metres)
        np.maximum(np.subtract(swe[0], below, out=swe[1]), 0, out=swe[1])
        np.add(swe[0], above, out=swe[2])
        kinds = ~np.isnan(swe[0]), light & (density[0] > 0), dense
        counts = np.array([np.count_nonzero(kind & snow) for kind in kinds])
        return _Result(swe[0], self.regions.sums(block.window, swe), DepthTally.of(recorded), code_counts(code), counts)

    @property
    def has_interval(self) -> bool:
        return isinstance(self.density, DensityOfDepth) and self.density.model.has_interval

    def _margins_mm(self, density: np.ndarray, metres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How far the interval reaches below and above the SWE; zero on bare ground."""
        margins = [np.float32(_Z_80 * self.density_error_kg_m3)]
        if self.has_interval:
            margins = [np.fmax(density[0] - density[1], 0), np.fmax(density[2] - density[0], 0)]
        if self.depth_error_pct:
            of_depth = np.fmax(density[0], 0) * (_Z_80 * self.depth_error_pct / 100)
            margins = [np.hypot(margin, of_depth) for margin in margins]
        sides = [metres * margin for margin in margins]
        return sides[0], sides[-1]


def map_swe(
    depth: StackInput,
    output: FilePath,
    *,
    density: StackInput | None = None,
    density_unit: str | None = None,
    density_error_kg_m3: float = DENSITY_ERROR_KG_M3,
    depth_error_pct: float = 0.0,
    variable: str | None = None,
    unit: str | None = None,
    day: date | None = None,
    extent: Extent | None = None,
    model: FilePath | None = None,
    trust_joblib: bool = False,
    predictors: Sequence[StackInput] = (),
    zones: ZoneInput | None = None,
    dem: StackInput | None = None,
    band_m: int = 250,
    table: FilePath | None = None,
    report: FilePath | None = None,
    progress: Progress = SILENT,
) -> SweMap:
    """A stack in mm. Without `density`, the model supplies it. The two errors are standard deviations."""
    series = open_depth(depth, variable, unit, day, extent, progress)
    stack, inputs = series.stack, [*filter(None, [model])]
    source: Stack | DensityOfDepth
    if density is None:
        source = DensityOfDepth.of(
            stack, DensityModel.open(model, trust_joblib), Predictors.open(predictors, progress=progress.quiet), True
        )
        blocks, inputs = source.blocks(150), [*inputs, *source.predictors.files]
    elif model:
        raise InputError("Both a density raster and a model were given. Choose one of them.")
    else:
        source = _open_density(density, density_unit, stack, progress)
        blocks, inputs = cut_time(stack, 100), list(source.files)
    shapes, heights = read_zones(zones) if zones else None, _open_heights(dem).on(stack.grid) if dem else None
    regions = Regions(stack.grid, zones_on(shapes, stack.grid) if shapes else None, heights, band_m)
    regions.check_size(len(stack))
    inputs += [*stack.files, *(shapes.files if shapes else ()), *(heights.files if heights else ())]
    work, dates = _Work(stack, source, regions, density_error_kg_m3, depth_error_pct), _dates(stack)
    sums: dict[Key, np.ndarray] = {}
    depths, models, densities = DepthTally(), code_counts(np.empty(0)), np.zeros(3, int)
    with Staging([output, table, report], inputs) as staging:
        labels = list(dates) if stack.is_dated else ["swe"]
        with StackWriter(staging[output], stack.grid, labels, "mm", variable="swe", tags=stack_tags(stack)) as writer:
            for block, result in run_blocks(work, blocks, progress.part(0, 0.9)):
                writer.write(result.swe_mm, block)
                regions.check_size(len(stack), sums.keys() | result.sums.keys())
                for key, values in result.sums.items():
                    sums.setdefault(key, np.zeros((5, len(stack))))[:, block.bands] += values
                depths.add(result.depths)
                models, densities = models + result.models, densities + result.densities
        depths.check(stack)
        if isinstance(source, Stack):
            _check_densities(source, densities)
        rows = regions.table(sums, dates)
        if table:
            from ..io.tables.writing import write_table

            write_table(staging[table], rows)
        peak = peak_of(sums[WHOLE_MAP, ALL])
        page = volume_report(peak, dates, rows, staging[output], _assumption(work))
        page.inputs = {
            "Depth": f"{stack.label}: {describe(stack)}",
            "Density": source.label if isinstance(source, Stack) else source.model.model.name,
            "Zones": [*map(Path, shapes.files)] if shapes else None,
            "Elevation": heights.label if heights else None,
        }
        page.parameters = {"Elevation bands (m)": band_m, "Depth error (%)": depth_error_pct, "Unit given": unit}
        page.omissions += series.left_out
        depths.describe(page)
        if lacking := depths.snow - depths.too_deep - int(densities[0]):
            page.left_out(
                f"{lacking:,} depths with snow", "Their density is unknown or impossible, so their SWE is unknown."
            )
        if isinstance(source, DensityOfDepth) and densities[0]:
            page.answer += f" {which_ran(models)}"
            add_model_use(page, source.model, models, "Cells × dates")
        page.save(staging, report, progress.part(0.9, 1))
    return SweMap(page, peak.volume_m3, peak.mean_swe_mm, peak.observed_fraction)


def _dates(stack: Stack) -> np.ndarray:
    return stack.dates if stack.is_dated else np.array(["NaT"], "datetime64[D]")


def _open_heights(source: StackInput) -> Stack:
    """A DEM, or the elevation among terrain predictors."""
    bands = open_raster(source)
    return open_dem(bands.select([bands.names.index("elevation")]) if "elevation" in bands.names else bands)


def _open_density(source: StackInput, unit: str | None, depth: Stack, progress: Progress) -> Stack:
    """An undated map serves every date."""
    density = open_stack(source, prefer=("density",), unit=unit, progress=progress).in_unit("kg/m³").on(depth.grid)
    if len(density) == 1 and not (density.is_dated and depth.is_dated):
        return without_date(density)
    if not depth.is_dated:
        raise InputError(f"{depth.label} has no date by which to choose from {density.label}. Give its date (DATE).")
    if not np.isin(depth.dates, density.dates).any():
        periods = [period_text(stack.dates[0], stack.dates[-1]) for stack in (depth, density)]
        raise InputError(
            f"{depth.label} ({periods[0]}) and {density.label} ({periods[1]}) have no date in common. "
            "Choose a density map of the same days."
        )
    return density


def _check_densities(density: Stack, counts: np.ndarray) -> None:
    usable, light, dense = counts
    if max(light, dense) > usable:
        seems = "g/cm³" if light > dense else "kg/m³ (or not densities at all)"
        raise InputError(f"The values of {density.label} seem to be {seems}. Choose its unit (DENSITY_UNIT).")


def _assumption(work: _Work) -> str:
    density = (
        "as the model's own interval says" if work.has_interval else f"by {work.density_error_kg_m3:g} kg/m³ (RMSE)"
    )
    depth = f"errs independently of it by {work.depth_error_pct:g}%" if work.depth_error_pct else "is taken as exact"
    return (
        f"The 80% interval assumes that density errs {density}, and the same way in every cell, so that errors do not "
        f"cancel over a basin. Depth {depth}."
    )
