"""Zones on a grid: how much true area of each cell belongs to each, whether they overlap or are smaller than a cell."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from osgeo import ogr

from ..errors import InputError
from ..io import crs as systems
from ..io.areas import cell_areas_m2
from ..io.grid import Grid, Window
from ..io.guard import reading
from ..io.zones import Zones
from .coverage import Runs, covered_runs, spread

_LONGEST_EDGE_M = 5_000.0  # a straight edge bends in another CRS


@dataclass(frozen=True)
class Weights:
    """The zones' cells in one window, sorted by zone. `cell` counts along the window's rows."""

    count: int
    zone: np.ndarray
    cell: np.ndarray
    fraction: np.ndarray
    area_m2: np.ndarray

    def sums(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Σ value × m² over the known cells of each zone, and their area: (…, height, width) gives (…, zones)."""
        picked = self._picked(values)
        known = ~np.isnan(picked)
        return self._by_zone(np.where(known, picked, 0)), self._by_zone(known)

    def class_areas(self, codes: np.ndarray, classes: int) -> np.ndarray:
        """m² of shape (zones, classes) for the codes 0 to `classes` − 1; other codes do not count."""
        picked = self._picked(codes)
        counted = (picked >= 0) & (picked < classes)
        places = self.zone[counted] * classes + picked[counted].astype(np.int64)
        return np.bincount(places, self.area_m2[counted], self.count * classes).reshape(self.count, classes)

    def _picked(self, values: np.ndarray) -> np.ndarray:
        return values.reshape(*values.shape[:-2], -1).take(self.cell, axis=-1)

    def _by_zone(self, picked: np.ndarray) -> np.ndarray:
        totals = np.zeros((*picked.shape[:-1], self.count))
        firsts = np.flatnonzero(np.diff(self.zone, prepend=-1))
        if firsts.size:
            totals[..., self.zone[firsts]] = np.add.reduceat(picked * self.area_m2, firsts, axis=-1)
        return totals


@dataclass(frozen=True, eq=False)
class ZoneCover:
    """`area_m2` and `perimeter_m` are those of the whole zones, on the grid or not."""

    names: tuple[str, ...]
    area_m2: np.ndarray
    perimeter_m: np.ndarray
    grid: Grid
    runs: Runs

    @property
    def window(self) -> Window:
        """The smallest that holds every zone's cells."""
        runs = self.runs
        row, col = int(runs.row.min()), int(runs.col.min())
        return Window(row, col, int(runs.row.max()) + 1 - row, int((runs.col + runs.length).max()) - col)

    def runs_in(self, window: Window) -> Runs:
        """Cut to the window, and counted from its corner."""
        near = np.flatnonzero((self.runs.row >= window.row) & (self.runs.row < window.row + window.height))
        zone, row, col, length, fraction = (field[near] for field in self.runs)
        left, right = np.clip([col - window.col, col + length - window.col], 0, window.width)
        return Runs(*(field[left < right] for field in (zone, row - window.row, left, right - left, fraction)))

    def weights(self, window: Window | None = None) -> Weights:
        window = window or self.grid.whole
        runs = self.runs_in(window)
        col, run = spread(runs.col, runs.length)
        row, fraction = runs.row[run], runs.fraction[run]
        areas = np.nan_to_num(cell_areas_m2(self.grid, window)[row, col]) if run.size else fraction
        return Weights(len(self.names), runs.zone[run], row * window.width + col, fraction, fraction * areas)


def zones_on(zones: Zones, grid: Grid) -> ZoneCover:
    label = zones.files[0] if zones.files else "The zones"
    names = tuple(dict.fromkeys(zones.names))
    with reading(label):
        found = list(_rings(zones))
    if not found:
        raise InputError(f"{label} has no polygons. Choose a polygon layer, or buffer the points or lines first.")
    zone, hole = np.array([ring[0] for ring in found]), np.array([ring[1] for ring in found])
    x, y = np.array([point[:2] for ring in found for point in ring[2]]).T
    ring = np.repeat(np.arange(len(found)), [len(one[2]) for one in found])
    lon, lat = systems.transform(x, y, zones.crs, systems.LONLAT)
    points = np.column_stack(grid.position(x, y, zones.crs))
    placed = np.bincount(ring, ~np.isfinite(points).all(axis=1)) == 0
    edge = np.flatnonzero((ring[1:] == ring[:-1]) & placed[ring[1:]])
    lon = np.unwrap(np.nan_to_num(lon), period=360)
    areas = np.abs(_swept(np.radians(lon), _area_below_m2(lat), edge, ring)) * np.where(hole, -1, 1)
    surface = systems.geocentric_m(lon, lat)
    perimeter = np.bincount(zone[ring[edge]], np.linalg.norm(surface[edge + 1] - surface[edge], axis=1), len(names))
    turns = [0.0]
    if systems.is_geographic(grid.crs):
        # A ring across the grid's seam is made whole on one side, and repeated on the other.
        turn = 360 / grid.cell_width
        whole = np.unwrap(np.nan_to_num(points[:, 1]), period=turn)
        points[:, 1] = whole + (points[:, 1] - whole)[np.searchsorted(ring, ring)]
        west, east = np.nan_to_num(points[:, 1]).min(), np.nan_to_num(points[:, 1]).max()
        turns += [shift for shift in (-turn, turn) if east + shift > 0 and west + shift < grid.width]
    sign = (np.sign(_swept(points[:, 0], points[:, 1], edge, ring)) + 0.5 > 0) * 2 - 1
    sign, edges = sign * np.where(hole, -1, 1), np.tile(edge, len(turns))
    shift = np.column_stack([np.zeros(edges.size), np.repeat(turns, edge.size)])
    runs = covered_runs(
        points[edges] + shift, points[edges + 1] + shift, zone[ring[edges]], sign[ring[edges]], grid.shape
    )
    if not runs.zone.size:
        raise InputError(f"No polygon of {label} lies on the raster. Check the extent and the CRS of both.")
    return ZoneCover(names, np.bincount(zone, areas, len(names)), perimeter, grid, runs)


def whole_grid(grid: Grid) -> ZoneCover:
    """Every cell as one zone, whose perimeter is left unknown."""
    rows = np.arange(grid.height)
    runs = Runs(0 * rows, rows, 0 * rows, 0 * rows + grid.width, np.ones(grid.height))
    strips = (Window(top, 0, min(128, grid.height - top), grid.width) for top in range(0, grid.height, 128))
    area = sum(np.nansum(cell_areas_m2(grid, strip)) for strip in strips)
    return ZoneCover(("Whole area",), np.array([area]), np.array([np.nan]), grid, runs)


def _rings(zones: Zones) -> Iterator[tuple[int, bool, list[tuple[float, ...]]]]:
    """The number of its zone, whether it is a hole, and its points."""
    parts = defaultdict(list)
    for name, shape in zip(zones.names, zones.shapes, strict=True):
        parts[name].append(ogr.CreateGeometryFromWkb(shape).GetLinearGeometry())
    for number, shapes in enumerate(parts.values()):
        merged = ogr.Geometry(ogr.wkbMultiPolygon)
        for shape in shapes:
            for polygon in _polygons(shape):
                merged.AddGeometry(polygon)
        merged.CloseRings()
        # Features of one name may overlap or adjoin; the zone is their union.
        merged = merged.Buffer(0) if len(shapes) > 1 else merged
        merged.Segmentize(_LONGEST_EDGE_M / systems.metres_per_unit(zones.crs))
        for polygon in _polygons(merged):
            for place in range(polygon.GetGeometryCount()):
                if points := polygon.GetGeometryRef(place).GetPoints():
                    yield number, place > 0, points


def _polygons(shape: Any) -> Iterator[Any]:
    if ogr.GT_Flatten(shape.GetGeometryType()) == ogr.wkbPolygon:
        yield shape
    else:
        for place in range(shape.GetGeometryCount()):
            yield from _polygons(shape.GetGeometryRef(place))


def _swept(along: np.ndarray, height: np.ndarray, edge: np.ndarray, ring: np.ndarray) -> np.ndarray:
    """The signed area of each ring, by trapezia."""
    strips = (along[edge + 1] - along[edge]) * (height[edge + 1] + height[edge]) / 2
    return np.bincount(ring[edge], strips, ring[-1] + 1)


def _area_below_m2(lat: np.ndarray) -> np.ndarray:
    """The ellipsoid's area between the equator and a latitude, per radian of longitude (Snyder 1987, eq. 3-12)."""
    semi_major, _, semi_minor = np.abs(systems.geocentric_m(0, [0, 90])).max(axis=0)
    eccentricity, sine = np.sqrt(1 - (semi_minor / semi_major) ** 2), np.sin(np.radians(lat))
    return (
        semi_minor**2 / 2 * (sine / (1 - (eccentricity * sine) ** 2) + np.arctanh(eccentricity * sine) / eccentricity)
    )
