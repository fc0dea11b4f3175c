"""One block of an interpolated map: which cells have snow, which are within reach of a station, and their density."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..io import units
from ..io.blocks import Block
from ..io.grid import Grid, Window
from ..io.stack import Stack
from ..io.writer import NO_CLASS
from .boosted import Boosted
from .interpolators import Interpolator
from .neighbours import Places, Reach
from .points import Points, complete
from .predictors import Predictors, read_on_dates
from .series import winter_and_day
from .words import EXTRAPOLATED, INTERPOLATED, NO_SNOW, TOO_FAR


@dataclass(frozen=True)
class SnowMask:
    """A depth or SWE, where anything above zero is snow, or a snow cover map or fraction, where half or more is."""

    stack: Stack
    is_amount: bool

    @classmethod
    def of(cls, stack: Stack, grid: Grid, is_amount: bool = False) -> SnowMask:
        unit = units.known(stack.unit)
        is_amount = is_amount or unit in ("m", "cm", "mm", "in", "ft")
        stack = stack.in_unit("fraction") if unit == "%" else stack
        return cls(stack.on(grid, "auto" if is_amount else "mode"), is_amount)

    def read(self, window: Window, dates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Where there is snow, and where there is none. Cloud, code 2, is neither."""
        values = read_on_dates(self.stack, window, dates)
        if self.is_amount:
            return values > 0, values == 0
        return (values >= 0.5) & (values < 1.001), (values >= 0) & (values < 0.5)


@dataclass(frozen=True)
class InterpolatedBlocks:
    """Picklable work that gives a block's densities, and its codes of `SUPPORT`."""

    model: Interpolator | Boosted
    reach: Reach
    grid: Grid
    dates: np.ndarray
    predictors: Predictors
    mask: SnowMask | None

    def __call__(self, block: Block) -> tuple[np.ndarray, np.ndarray]:
        dates, shape = self.dates[block.bands], (len(block.bands), *block.window.shape)
        density, code = np.full(shape, np.nan, np.float32), np.full(shape, NO_CLASS, np.uint8)
        lon, lat = (axis.ravel() for axis in self.grid.lonlat(block.window))
        snow = np.broadcast_to(np.isfinite(lat).reshape(shape[1:]), shape)
        if self.mask:
            covered, bare = self.mask.read(block.window, dates)
            snow, code[np.broadcast_to(bare, shape)] = snow & covered, NO_SNOW
        entries = np.flatnonzero(snow)
        if not entries.size:
            return density, code
        day, cell = np.divmod(entries, lat.size)
        values = np.empty((len(self.predictors.names), entries.size), np.float32)
        for row, found in zip(values, self.predictors.read(block.window, dates).values(), strict=True):
            found.take(entries if len(found) > 1 else cell, out=row, mode="clip")
        # Positions and seasons are worked out once for each cell and each date, not for each pair of them.
        cells = Points.on_earth(lon, lat, dates[0], values.T, tuple(self.predictors.kinds.values()))
        seasons = winter_and_day(dates[:, None], [1, -1])[1]
        places = Places(cells.places.position[cell], dates.astype(float)[day])
        points = replace(cells, places=places, day_of_season=seasons[day, (lat < 0).astype(np.intp)[cell]])
        known = complete(points.predictors, points.kinds)
        near = known & self.reach.covers(places)
        code.flat[entries[known]] = TOO_FAR
        points, entries = points.take(near), entries[near]
        if entries.size:
            density.flat[entries] = estimates = self.model.predict(points)
            outside = self.model.scaling.outside(points.predictors)
            code.flat[entries] = np.where(np.isnan(estimates), TOO_FAR, np.where(outside, EXTRAPOLATED, INTERPOLATED))
        return density, code
