"""The attributes and positions in a GeoPackage, a shapefile or any other vector file."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from osgeo import gdal, ogr

from ...errors import InputError
from ...progress import Progress
from ..foreign import open_foreign
from ..guard import reading
from .geopackage import quoted, wkb_of
from .runs import factorized
from .table import Points, Table, check_size, column_of, distinct_headers

_ROWS_PER_STEP = 5_000


def read_vector(path: Path, name: str | None, progress: Progress, most_rows: int | None = None) -> Table:
    """A line or polygon stands at its centroid."""
    with reading(path):
        dataset = open_foreign(str(path), gdal.OF_VECTOR)
        layer = _layer(dataset, name, path.name)
        count = layer.GetFeatureCount()
        check_size(path.name, count)
        fields = [field.GetName() for field in layer.schema]
        packaged = dataset.GetDriver().ShortName == "GPKG"
        batches = _packaged_rows(path, layer, fields) if packaged else _rows(layer, len(fields))
        # Real numbers go straight into arrays. Anything else may hold an empty value that its type cannot.
        kinds = [float if field.GetType() == ogr.OFTReal else object for field in layer.schema]
        row = np.dtype([(str(place), kind) for place, kind in enumerate([*kinds, object])])
        parts = [np.empty(0, row)]
        for batch in islice(batches, 1 if most_rows else None):
            progress.reach(min(1.0, len(parts) * _ROWS_PER_STEP / max(count, 1)))
            parts.append(np.array(batch, row))
        *cells, geometry = (np.concatenate([part[name] for part in parts]) for name in row.names or ())
        codes, shapes = factorized(geometry)
        places = [_centre(wkb_of(shape) if packaged else shape) for shape in shapes]
        crs = layer.GetSpatialRef().ExportToWkt() if layer.GetSpatialRef() else None
    x, y = np.array([*places, (np.nan, np.nan)])[codes].T
    columns = {header: column_of(values) for header, values in zip(distinct_headers(fields), cells, strict=True)}
    points = Points(x, y, crs if crs and "Undefined" not in crs else None) if places else None
    return Table(path.name, columns, np.arange(len(codes)) + 1, (str(path),), points=points, row_word="feature")


def _layer(dataset: Any, name: str | None, label: str) -> Any:
    layers = {layer.GetName(): layer for layer in map(dataset.GetLayer, range(dataset.GetLayerCount()))}
    layers.pop("layer_styles", None)
    if name in layers or (name is None and len(layers) == 1):
        return layers[name or next(iter(layers))]
    raise InputError(f"{label} holds these layers: {', '.join(layers) or 'none'}. Choose one (SHEET).")


def _rows(layer: Any, width: int) -> Iterator[list[tuple[Any, ...]]]:
    """In batches: each feature's values, then its geometry as WKB."""

    def row(feature: Any) -> tuple[Any, ...]:
        shape = feature.GetGeometryRef()
        values = (str(value) if isinstance(value, list) else value for value in map(feature.GetField, range(width)))
        return *values, bytes(shape.ExportToWkb()) if shape else None

    rows = map(row, layer)
    while batch := list(islice(rows, _ROWS_PER_STEP)):
        yield batch


def _packaged_rows(path: Path, layer: Any, fields: list[str]) -> Iterator[list[tuple[Any, ...]]]:
    """The same straight from SQLite, which is several times faster than feature by feature."""
    shape = quoted(layer.GetGeometryColumn()) if layer.GetGeometryColumn() else "NULL"
    query = f"SELECT {', '.join([*map(quoted, fields), shape])} FROM {quoted(layer.GetName())}"  # nosec B608
    try:
        with closing(sqlite3.connect(path)) as database:
            cursor = database.execute(query)
            while batch := cursor.fetchmany(_ROWS_PER_STEP):
                yield batch
    except sqlite3.Error as error:
        raise InputError(f"{path.name} cannot be read ({error}). Check that it was copied in full.") from None


def _centre(wkb: bytes) -> tuple[float, float]:
    shape = ogr.CreateGeometryFromWkb(wkb)
    if shape.IsEmpty():
        return np.nan, np.nan
    point = shape if ogr.GT_Flatten(shape.GetGeometryType()) == ogr.wkbPoint else shape.Centroid()
    return point.GetX(), point.GetY()
