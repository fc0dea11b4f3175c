"""Named shapes as plain data: basins, meadows, training polygons or points."""

from __future__ import annotations

import os
from dataclasses import dataclass

from osgeo import gdal, ogr

from ..errors import InputError
from .foreign import open_foreign
from .grid import Extent
from .guard import reading


@dataclass(frozen=True)
class Zones:
    """One name and one WKB geometry per feature. Features that share a name are one zone.

    `unnamed` holds the indexes of those that had no name, and go by their number.
    """

    names: tuple[str, ...]
    shapes: tuple[bytes, ...]
    crs: str
    files: tuple[str, ...] = ()
    unnamed: tuple[int, ...] = ()

    @property
    def extent(self) -> Extent:
        shapes = [shape for shape in map(ogr.CreateGeometryFromWkb, self.shapes) if not shape.IsEmpty()]
        west, east, south, north = zip(*[shape.GetEnvelope() for shape in shapes] or [(0, 0, 0, 0)], strict=True)
        return Extent(min(west), min(south), max(east), max(north), self.crs)


ZoneInput = Zones | str | os.PathLike[str]


def read_zones(source: ZoneInput, field: str | None = None) -> Zones:
    """The first layer of a vector file, named by `field`: by default a column called zone or name, else by number."""
    if isinstance(source, Zones):
        return source
    path = os.fspath(source)
    with reading(path):
        dataset = open_foreign(path, gdal.OF_VECTOR)
        layer = dataset.GetLayer(0)
        field = naming_field([column.GetName() for column in layer.schema], field, path)
        features = [feature for feature in layer if feature.GetGeometryRef() is not None]
        names = [feature.GetFieldAsString(field) if field else "" for feature in features]
        shapes = [bytes(feature.GetGeometryRef().ExportToIsoWkb()) for feature in features]
        crs = layer.GetSpatialRef().ExportToWkt() if layer.GetSpatialRef() else ""
    return checked_zones(names, shapes, crs, path)


def naming_field(columns: list[str], chosen: str | None, label: str) -> str | None:
    by_lower = {column.lower(): column for column in columns}
    if chosen and chosen.lower() not in by_lower:
        raise InputError(f"{label} has no field {chosen!r}. Choose one of: {', '.join(columns)}.")
    return by_lower[chosen.lower()] if chosen else by_lower.get("zone") or by_lower.get("name")


def checked_zones(names: list[str], shapes: list[bytes], crs: str, source: str) -> Zones:
    """Zones from a layer's features; one without a name is called by its number, from 1."""
    if not shapes:
        raise InputError(f"{source} has no features with a geometry. Choose another layer.")
    if not crs:
        raise InputError(f"{source} does not state its CRS. Set the layer's CRS.")
    numbered = tuple(name or str(number) for number, name in enumerate(names, 1))
    return Zones(numbered, tuple(shapes), crs, (source,), tuple(index for index, name in enumerate(names) if not name))
