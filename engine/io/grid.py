"""North-up raster grids, and windows and rectangles on them."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import crs as systems

_EDGE = 1e-6  # of a cell: rounding in a geotransform must not add or drop a row


class Window(NamedTuple):
    row: int
    col: int
    height: int
    width: int

    @classmethod
    def around(cls, rows: np.ndarray, cols: np.ndarray) -> Window:
        """The smallest window that holds these positions, whole or fractional."""
        row, col = math.floor(rows.min()), math.floor(cols.min())
        return cls(row, col, math.floor(rows.max()) + 1 - row, math.floor(cols.max()) + 1 - col)

    @property
    def shape(self) -> tuple[int, int]:
        return self.height, self.width

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.row, self.row + self.height), slice(self.col, self.col + self.width)

    def grown(self, cells: int) -> Window:
        """With a margin all round. A stack reads NaN beyond its edge."""
        return Window(self.row - cells, self.col - cells, self.height + 2 * cells, self.width + 2 * cells)

    def shifted(self, rows: int, cols: int) -> Window:
        return Window(self.row + rows, self.col + cols, self.height, self.width)

    def within(self, other: Window) -> Window:
        """The same cells, counted from the corner of `other`."""
        return self.shifted(-other.row, -other.col)

    def overlap(self, other: Window) -> Window | None:
        row, col = max(self.row, other.row), max(self.col, other.col)
        height = min(self.row + self.height, other.row + other.height) - row
        width = min(self.col + self.width, other.col + other.width) - col
        return Window(row, col, height, width) if height > 0 and width > 0 else None


@dataclass(frozen=True)
class Extent:
    """A rectangle in any CRS, such as an area of interest. With an empty `crs` it is in that of the grid it meets."""

    west: float
    south: float
    east: float
    north: float
    crs: str = systems.LONLAT


@dataclass(frozen=True)
class Grid:
    """`height` × `width` cells whose top-left corner is at (`west`, `north`); cell sizes are positive."""

    crs: str
    west: float
    north: float
    cell_width: float
    cell_height: float
    height: int
    width: int

    @property
    def shape(self) -> tuple[int, int]:
        return self.height, self.width

    @property
    def whole(self) -> Window:
        return Window(0, 0, self.height, self.width)

    @property
    def geotransform(self) -> tuple[float, ...]:
        return self.west, self.cell_width, 0.0, self.north, 0.0, -self.cell_height

    @property
    def extent(self) -> Extent:
        east, south = self.west + self.width * self.cell_width, self.north - self.height * self.cell_height
        return Extent(self.west, south, east, self.north, self.crs)

    @property
    def cell_size_m(self) -> float:
        """The nominal side of a cell, for telling coarse grids from fine ones. True areas are in `areas`."""
        return math.sqrt(self.cell_width * self.cell_height) * systems.metres_per_unit(self.crs)

    @property
    def centre_lonlat(self) -> tuple[float, float]:
        lon, lat = systems.transform(*self.xy(self.height / 2, self.width / 2), self.crs, systems.LONLAT)
        return (float(lon) + 180) % 360 - 180, float(lat)

    def part(self, window: Window) -> Grid:
        west, north = self.west + window.col * self.cell_width, self.north - window.row * self.cell_height
        return replace(self, west=west, north=north, height=window.height, width=window.width)

    def xy(self, rows: ArrayLike, cols: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        """Map coordinates of fractional positions; the first cell's centre is at (0.5, 0.5)."""
        return self.west + np.asarray(cols) * self.cell_width, self.north - np.asarray(rows) * self.cell_height

    def centres(self, window: Window | None = None) -> tuple[np.ndarray, np.ndarray]:
        """x of shape (1, width) and y of shape (height, 1)."""
        rows, cols = np.ogrid[(window or self.whole).slices]
        return self.xy(rows + 0.5, cols + 0.5)

    def lonlat(self, window: Window | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Longitude (−180 to 180) and latitude of each cell's centre; NaN off the Earth."""
        lon, lat = systems.transform(*self.centres(window), self.crs, systems.LONLAT)
        return (lon + 180) % 360 - 180, lat

    def position(self, x: ArrayLike, y: ArrayLike, crs: str = systems.LONLAT) -> tuple[np.ndarray, np.ndarray]:
        """Fractional rows and columns of points, whose floor is their cell. They may lie outside the grid."""
        if not systems.same(crs, self.crs):
            x, y = systems.transform(x, y, crs, self.crs)
        from_west = np.asarray(x, float) - self.west
        if systems.is_geographic(self.crs):
            # Longitudes may run from 0 to 360: take the turn that is nearest to the grid's middle.
            from_west = from_west - 360 * np.round((from_west - self.width * self.cell_width / 2) / 360)
        return (self.north - np.asarray(y, float)) / self.cell_height, from_west / self.cell_width

    def holds(self, rows: np.ndarray, cols: np.ndarray) -> np.ndarray:
        """Which of these positions lie on the grid."""
        return (rows >= 0) & (rows < self.height) & (cols >= 0) & (cols < self.width)

    def covering(self, extent: Extent) -> Window | None:
        """The smallest window that holds this grid's part of the rectangle, or None if they do not meet."""
        extent = replace(extent, crs=extent.crs or self.crs)
        if systems.same(extent.crs, self.crs) and not systems.is_geographic(self.crs):
            rows, cols = self.position([extent.west, extent.east], [extent.north, extent.south], self.crs)
        else:
            rows, cols = _outline(self, extent)
        if not rows.size:
            return None
        row, col = math.floor(rows.min() + _EDGE), math.floor(cols.min() + _EDGE)
        height, width = math.ceil(rows.max() - _EDGE) - row, math.ceil(cols.max() - _EDGE) - col
        return Window(row, col, max(height, 1), max(width, 1)).overlap(self.whole)

    def _outline(self, extent: Extent) -> tuple[np.ndarray, np.ndarray]:
        """Positions of points that lie both in the rectangle and on this grid.

        A lattice of each is tried in the other, since either may hold a pole, or lie wholly inside the other.
        """
        steps = np.linspace(0, 1, 65)
        x = extent.west + steps[None, :] * (extent.east - extent.west)
        y = extent.south + steps[:, None] * (extent.north - extent.south)
        rows, cols = np.broadcast_arrays(*self.position(x, y, extent.crs))
        # Points within one lattice step of the grid count too, or the window would stop short of its edge.
        reach = [np.nan_to_num(np.abs(np.gradient(along)).sum(axis=0)) for along in (rows, cols)]
        reach = [np.minimum(step, 4 * np.median(step)) for step in reach]
        near = (np.abs(rows - self.height / 2) <= self.height / 2 + reach[0]) & (
            np.abs(cols - self.width / 2) <= self.width / 2 + reach[1]
        )
        own_rows, own_cols = np.broadcast_arrays(steps[:, None] * self.height, steps[None, :] * self.width)
        box = Grid(extent.crs, extent.west, extent.north, extent.east - extent.west, extent.north - extent.south, 1, 1)
        with np.errstate(divide="ignore", invalid="ignore"):
            down, across = box.position(*self.xy(own_rows, own_cols), self.crs)
        inside = (down > 0) & (down < 1) & (across > 0) & (across < 1)
        return np.concatenate([rows[near], own_rows[inside]]), np.concatenate([cols[near], own_cols[inside]])

    def offset_in(self, other: Grid) -> tuple[int, int] | None:
        """The row and column of this grid's corner in `other` if their cells coincide, else None."""
        drift = (
            abs(self.cell_height / other.cell_height - 1) * self.height,
            abs(self.cell_width / other.cell_width - 1) * self.width,
        )
        row, col = (other.north - self.north) / other.cell_height, (self.west - other.west) / other.cell_width
        if max(*drift, abs(row - round(row)), abs(col - round(col))) > 1e-3 or not systems.same(self.crs, other.crs):
            return None
        if systems.is_geographic(self.crs) and other.width * other.cell_width > 180:
            wraps = col < -1e-3 and self.west + 360 < other.extent.east
            if wraps or self.extent.east - 360 > other.west + 1e-6:
                return None
        return round(row), round(col)


# The scenes of a season ask about the same few grids again and again.
_outline = lru_cache(maxsize=32)(Grid._outline)
