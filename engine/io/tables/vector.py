"""The attributes and positions in a GeoPackage, a shapefile or any other vector file."""

from __future__ import annotations

import sqlite3
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from osgeo import gdal, ogr

from ...errors import InputError
from ...progress import Progress
from ..guard import reading
from .geopackage import quoted, wkb_of
from .table import Points, Table, check_size, column_of, distinct_headers

_ROWS_PER_STEP = 50_000


def read_vector(path: Path, name: str | None, progress: Progress, most_rows: int | None = None) -> Table:
    """A line or polygon stands at its centroid."""
    with reading(path):
        dataset = gdal.OpenEx(str(path), gdal.OF_VECTOR | gdal.OF_VERBOSE_ERROR)
        layer = _layer(dataset, name, path.name)
        count = layer.GetFeatureCount()
        check_size(path.name, count)
        fields = [field.GetName() for field in layer.schema]
        packaged = dataset.GetDriver().ShortName == "GPKG"
        cells = (_packaged_rows if packaged else _rows)(path, layer, fields, progress, most_rows or max(count, 0))
        codes, shapes = pd.factorize(cells[:, -1])
        places = [_centre(wkb_of(shape) if packaged else shape) for shape in shapes]
        crs = layer.GetSpatialRef().ExportToWkt() if layer.GetSpatialRef() else None
    x, y = np.array([*places, (np.nan, np.nan)])[codes].T
    columns = {header: column_of(cells[:, at]) for at, header in enumerate(distinct_headers(fields))}
    points = Points(x, y, crs if crs and "Undefined" not in crs else None) if places else None
    return Table(path.name, columns, np.arange(len(cells)) + 1, (str(path),), points=points, row_word="feature")


def _layer(dataset: Any, name: str | None, label: str) -> Any:
    layers = {layer.GetName(): layer for layer in map(dataset.GetLayer, range(dataset.GetLayerCount()))}
    layers.pop("layer_styles", None)
    if name in layers or (name is None and len(layers) == 1):
        return layers[name or next(iter(layers))]
    raise InputError(f"{label} holds these layers: {', '.join(layers) or 'none'}. Choose one (SHEET).")


def _rows(_path: Path, layer: Any, fields: list[str], progress: Progress, count: int) -> np.ndarray:
    """Each feature's values, then its geometry as WKB."""
    rows = []
    for feature in islice(layer, count or None):
        progress.check()
        shape = feature.GetGeometryRef()
        values = [feature.GetField(place) for place in range(len(fields))]
        values = [str(value) if isinstance(value, list) else value for value in values]
        rows.append([*values, bytes(shape.ExportToWkb()) if shape else None])
    return np.array(rows, object).reshape(-1, len(fields) + 1)


def _packaged_rows(path: Path, layer: Any, fields: list[str], progress: Progress, count: int) -> np.ndarray:
    """The same straight from SQLite, which is ten times faster than feature by feature."""
    shape = quoted(layer.GetGeometryColumn()) if layer.GetGeometryColumn() else "NULL"
    query = f"SELECT {', '.join([*map(quoted, fields), shape])} FROM {quoted(layer.GetName())} LIMIT ?"  # nosec B608
    parts = [np.empty((0, len(fields) + 1), object)]
    try:
        with closing(sqlite3.connect(path)) as database:
            cursor = database.execute(query, (count,))
            while rows := cursor.fetchmany(_ROWS_PER_STEP):
                progress.reach(min(1.0, len(parts) * _ROWS_PER_STEP / count))
                parts.append(np.array(rows, object))
    except sqlite3.Error as error:
        raise InputError(f"{path.name} cannot be read ({error}). Check that it was copied in full.") from None
    return np.concatenate(parts)


def _centre(wkb: bytes) -> tuple[float, float]:
    shape = ogr.CreateGeometryFromWkb(wkb)
    if shape.IsEmpty():
        return np.nan, np.nan
    point = shape if ogr.GT_Flatten(shape.GetGeometryType()) == ogr.wkbPoint else shape.Centroid()
    return point.GetX(), point.GetY()
