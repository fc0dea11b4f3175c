"""The groups by which a map's errors are broken down: month, water year, zone, class and range of values."""

from __future__ import annotations

import math
from collections import defaultdict
from itertools import pairwise

import numpy as np
import pandas as pd
from osgeo import ogr

from ..errors import InputError
from ..io.crs import LONLAT, transform
from ..io.dates import MONTHS
from ..io.guard import reading
from ..io.seasons import month_of, water_year
from ..io.stack import Stack
from ..io.tables.positions import distinct_places
from ..io.zones import Zones
from .predictors import without_date
from .sampling import sample_stacks

Groups = dict[str, dict[str, np.ndarray]]  # the rows of each group, under each heading

_MOST_CLASSES = 255


def groups_of(pairs: pd.DataFrame, zones: Zones | None, classes: Stack | None) -> tuple[pd.DataFrame, Groups]:
    """The pairs with columns for their zone and class, and the groups. A station counts in every zone that holds it."""
    groups: Groups = {}
    if "date" in pairs:
        dates, lat = pairs["date"].to_numpy(), pairs["lat"].to_numpy()
        first = 3 if np.median(lat) < 0 else 9  # the water year's first month, from 0
        months = _members((month_of(dates) - 1 - first) % 12)
        groups["Month"] = {MONTHS[(month + first) % 12]: rows for month, rows in months.items()}
        groups["Water year"] = {str(year): rows for year, rows in _members(water_year(dates, lat)).items()}
    if zones is not None:
        groups["Zone"] = _in_zones(pairs, zones)
        names = np.full(len(pairs), None, object)
        for name, rows in reversed(groups["Zone"].items()):
            names[rows] = name
        pairs = pairs.assign(zone=names)
    if classes is not None:
        codes = sample_stacks({"class": without_date(classes) if len(classes) == 1 else classes}, pairs)["class"]
        members = _members(codes)
        if np.any(codes % 1 > 0):
            raise InputError(f"{classes.label} holds measurements, not classes. Choose a raster of whole class codes.")
        if len(members) > _MOST_CLASSES:
            raise InputError(
                f"{classes.label} has {len(members):,} values at the stations, and errors are given for at most "
                f"{_MOST_CLASSES} classes. Choose a raster of class codes, or merge some."
            )
        groups["Class"] = {f"{code:.0f}": rows for code, rows in members.items()}
        pairs = pairs.assign(**{"class": codes})
    groups["Observed value"] = _ranges(pairs["observed"].to_numpy())
    return pairs, groups


def _members(keys: np.ndarray) -> dict[int, np.ndarray]:
    return dict(sorted(pd.Series(keys).groupby(keys).indices.items()))


def _ranges(observed: np.ndarray) -> dict[str, np.ndarray]:
    """About six ranges with round limits; zero, which is no snow, stands apart, and the last is open."""
    low, high = np.percentile(observed, [0, 98])
    rough = (high - low) / 7 or 1.0
    power = 10 ** math.floor(math.log10(rough))
    step = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= rough)
    edges = np.arange(math.floor(low / step), math.floor(high / step) + 1) * step
    labels = ["0", *(f"{start:g} to {end:g}" for start, end in pairwise(edges)), f"{edges[-1]:g} and more"]
    numbers = np.where((observed == 0) & (low == 0), 0, np.maximum(np.searchsorted(edges, observed, "right"), 1))
    return {labels[number]: rows for number, rows in _members(numbers).items()}


def _in_zones(pairs: pd.DataFrame, zones: Zones) -> dict[str, np.ndarray]:
    label = zones.files[0] if zones.files else "the zones"
    places, lonlat = distinct_places(pairs["lon"].to_numpy(), pairs["lat"].to_numpy())
    x, y = transform(*lonlat, LONLAT, zones.crs)
    inside: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(len(x), bool))
    with reading(label):
        for name, wkb in zip(zones.names, zones.shapes, strict=True):
            shape = ogr.CreateGeometryFromWkb(wkb)
            west, east, south, north = shape.GetEnvelope()
            if (near := np.flatnonzero((x >= west) & (x <= east) & (y >= south) & (y <= north))).size:
                points = ogr.Geometry(ogr.wkbMultiPoint)
                for place in near:
                    points.AddGeometry(ogr.CreateGeometryFromWkt(f"POINT ({x[place]:.17g} {y[place]:.17g})"))
                within = (shape if shape.IsValid() else shape.MakeValid()).Intersection(points)
                found = [] if within.IsEmpty() else within if within.GetGeometryCount() else [within]
                inside[name][np.isin(x + 1j * y, [complex(one.GetX(), one.GetY()) for one in found])] = True
    rows = {name: np.flatnonzero(holds[places]) for name, holds in inside.items() if holds.any()}
    if not rows:
        raise InputError(f"No station that has a value lies in a polygon of {label}. Check its extent and its CRS.")
    return rows
