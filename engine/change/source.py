"""Opens daily SWE maps as the network needs them: in mm, flags masked, on cells of about 25 km."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date

import numpy as np

from ..analysis.periods import season_months
from ..errors import InputError
from ..io.areas import cell_areas_m2
from ..io.band import Band
from ..io.grid import Extent, Grid, Window
from ..io.held import held_quantity
from ..io.opening import StackInput, open_series
from ..io.seasons import month_of
from ..io.stack import Stack
from ..io.wording import counted
from ..progress import SILENT, Progress

CELL_M = 25_000.0
# Models leave rounding errors below zero. Anything lower is a flag, like GlobSnow's −1 for water.
_LOWEST_MM = -0.5
_DEEPEST_MEAN_MM = 15_000.0
# Fill values that a file may not declare. SNODAS also sticks at 32767 on glaciers.
_FILLS = (9999, 32767, 65535, 99999)
_FLOAT_FILLS_FROM = 1e9
_LEAST_FILL_MM = 5_000.0
# Snow that lies over a fifth of a record without ever reaching this depth is SWE in metres.
_SHALLOWEST_PEAK_MM = 3.0
_WIDESPREAD = 0.2


@dataclass(frozen=True)
class SweSource:
    """`stack` is what the network sees, and `original` what the files hold."""

    stack: Stack
    original: Stack
    left_out: tuple[tuple[str, str], ...]


def open_swe(
    source: StackInput,
    variable: str | None = None,
    *,
    unit: str | None = None,
    extent: Extent | None = None,
    start: date | None = None,
    end: date | None = None,
    cell_m: float = CELL_M,
    progress: Progress = SILENT,
) -> SweSource:
    series = open_series(source, variable, prefer=("swe",), unit=unit, start=start, end=end, progress=progress)
    original = series.stack.clipped(extent)
    if (held := held_quantity(original).replace("_", " ")) not in ("swe", ""):
        raise InputError(f"{original.label} holds {held}, not snow water equivalent. Choose SWE maps.")
    if len(original.dates) < 2:
        raise InputError(
            f"{original.label} has only one date, {original.dates[0]}. A change needs maps of two or more days: "
            "choose a stack or a folder of daily files."
        )
    stack = original.in_unit("mm")
    stack = replace(stack, bands=tuple(map(_without_flags, stack.bands)))
    coarse = _coarsened(stack.grid, cell_m)
    return SweSource(stack if coarse == stack.grid else stack.on(coarse, "average"), original, series.left_out)


def pairs_of(stack: Stack, lag: int) -> tuple[np.ndarray, np.ndarray]:
    """The earlier and the later band of each pair of days exactly `lag` apart."""
    if lag < 1:
        raise InputError(f"The lag is {lag}, but must be one day or more.")
    days = stack.dates.astype(np.int64)
    _, first, second = np.intersect1d(days + lag, days, return_indices=True)
    if not first.size:
        usual = int(np.bincount(np.diff(days)).argmax())
        raise InputError(
            f"{stack.label} has no two maps {counted(lag, 'day')} apart: most are {counted(usual, 'day')} apart. "
            f"Set the lag (LAG) to {usual}."
        )
    return first, second


def cell_side_m(grid: Grid) -> float:
    """The side of a square with the true area of the middle cell."""
    area = float(cell_areas_m2(grid, Window(grid.height // 2, grid.width // 2, 1, 1))[0, 0])
    return math.sqrt(area) if area > 0 else grid.cell_size_m


def check_amounts(source: SweSource, peak_mm: float, mean_mm: float, snowy_share: float, unit_given: bool) -> None:
    """Refuses values that cannot be in the unit that the file states."""
    label, unit = source.original.label, source.original.unit
    if mean_mm > _DEEPEST_MEAN_MM:
        raise InputError(
            f"Read in {unit}, the SWE of {label} averages {mean_mm / 1000:,.0f} m of water. "
            "Choose its true unit, or set its nodata value on the layer."
        )
    if not unit_given and peak_mm < _SHALLOWEST_PEAK_MM and snowy_share > _WIDESPREAD and unit != "m":
        raise InputError(
            f"{label} says it is in {unit}, but its widespread snow never exceeds {peak_mm:.2g} mm, as if it were in "
            f"metres. Choose its unit: m, or {unit} if the file is right."
        )


def snow_season(dates: np.ndarray, lat: float, months: str | Sequence[int] | None) -> list[int]:
    """The chosen months. By default the paper's January to April (July to October in the south), else all."""
    usual = (7, 8, 9, 10) if lat < 0 else (1, 2, 3, 4)
    return season_months(dates, lat, months or (usual if np.isin(month_of(dates), usual).any() else None))


def _without_flags(band: Band) -> Band:
    limit = (_LOWEST_MM - band.offset) / band.scale
    negative = (-math.inf, limit) if band.scale > 0 else (limit, math.inf)
    # With a small scale, the same numbers are ordinary amounts of snow.
    fills = [fill for fill in _FILLS if fill * band.scale + band.offset > _LEAST_FILL_MM]
    excluded = (*band.excluded, negative, (_FLOAT_FILLS_FROM, math.inf))
    return replace(band, nodata=(*band.nodata, *fills), excluded=excluded)


def _coarsened(grid: Grid, cell_m: float) -> Grid:
    """The same rectangle in cells of about that size. None hangs over its edge, where it would count as a full cell."""
    factor = max(1, round(cell_m / cell_side_m(grid)))
    height, width = (max(1, round(count / factor)) for count in grid.shape)
    return replace(
        grid,
        cell_width=grid.cell_width * (grid.width / width),
        cell_height=grid.cell_height * (grid.height / height),
        height=height,
        width=width,
    )
