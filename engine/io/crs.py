"""Coordinate reference systems as text (WKT, `EPSG:…` or a PROJ string), always in x, y order."""

from __future__ import annotations

import threading
from functools import lru_cache
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from osgeo import osr

from ..errors import InputError
from .guard import collected

LONLAT = "EPSG:4326"
DEGREE_M = 111_195.0  # along a meridian, on average

_SEMI_MAJOR_M = 6378137.0
_ECCENTRICITY_SQUARED = 0.00669437999014
_POINTS_PER_CALL = 50_000


def reference(crs: str) -> Any:
    """A new `osr.SpatialReference` for the text."""
    spatial = osr.SpatialReference()
    with collected() as failures:
        if spatial.SetFromUserInput(crs):
            failures.append(crs)
    if failures:
        raise InputError(f"{crs[:80]!r} is not a coordinate reference system. Give one such as EPSG:4326.")
    spatial.SetAxisMappingStrategy(osr.OAMS_TRADITIONAL_GIS_ORDER)
    return spatial


@lru_cache(maxsize=64)
def wkt(crs: str) -> str:
    return str(reference(crs).ExportToWkt())


@lru_cache(maxsize=64)
def is_geographic(crs: str) -> bool:
    return bool(reference(crs).IsGeographic())


@lru_cache(maxsize=64)
def metres_per_unit(crs: str) -> float:
    """The nominal length of one map unit."""
    return DEGREE_M if is_geographic(crs) else float(reference(crs).GetLinearUnits())


@lru_cache(maxsize=256)
def same(first: str, second: str) -> bool:
    return first == second or bool(reference(first).IsSame(reference(second)))


@lru_cache(maxsize=64)
def _transformation(source: str, target: str, _thread: int) -> Any:
    with collected() as failures:
        transformation = osr.CoordinateTransformation(reference(source), reference(target))
    if failures:
        raise InputError(f"Coordinates cannot be converted between the inputs' CRSs ({failures[0]}). Check each CRS.")
    return transformation


def transform(x: ArrayLike, y: ArrayLike, source: str, target: str) -> tuple[np.ndarray, np.ndarray]:
    """Coordinates in another CRS, in the same shape; NaN where a point has no place in it."""
    x, y = np.broadcast_arrays(np.asarray(x, float), np.asarray(y, float))
    if same(source, target):
        return x, y
    transformation = _transformation(source, target, threading.get_ident())
    points = np.stack([x.ravel(), y.ravel()], axis=1)
    moved = np.full_like(points, np.nan)
    known = np.flatnonzero(np.isfinite(points).all(axis=1))
    pending = [known[start : start + _POINTS_PER_CALL] for start in range(0, known.size, _POINTS_PER_CALL)]
    while pending:
        rows, found = pending.pop(), None
        with collected():
            # Tuples: as many lists would set off Python's garbage collector again and again.
            found = transformation.TransformPoints(list(zip(*points[rows].T.tolist(), strict=True)))
        if found is not None:
            moved[rows] = np.fromiter(chain.from_iterable(found), float).reshape(rows.size, -1)[:, :2]
        elif rows.size > 1:
            # With GDAL's exceptions on, one point off the Earth fails the whole call.
            pending += np.array_split(rows, 2)
    moved[~np.isfinite(moved).all(axis=1)] = np.nan
    return moved[:, 0].reshape(x.shape), moved[:, 1].reshape(x.shape)


def geocentric_m(lon: ArrayLike, lat: ArrayLike) -> np.ndarray:
    """Earth-centred Cartesian coordinates on the WGS 84 ellipsoid, shape (…, 3)."""
    lam, phi = np.broadcast_arrays(np.radians(lon), np.radians(lat))
    radius = _SEMI_MAJOR_M / np.sqrt(1 - _ECCENTRICITY_SQUARED * np.sin(phi) ** 2)
    parallel = radius * np.cos(phi)
    height = radius * (1 - _ECCENTRICITY_SQUARED) * np.sin(phi)
    return np.stack([parallel * np.cos(lam), parallel * np.sin(lam), height], axis=-1)
