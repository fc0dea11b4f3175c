"""GeoPackage layers whose frame GDAL lays down and whose rows go straight into SQLite, many times faster."""

from __future__ import annotations

import sqlite3
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path

import numpy as np
from osgeo import gdal, ogr

from ...errors import OutputError
from ...progress import Progress
from ..crs import LONLAT, reference
from ..guard import writing
from .fields import Field
from .runs import factorized

_TYPES = {
    "Integer64": ogr.OFTInteger64,
    "Real": ogr.OFTReal,
    "String": ogr.OFTString,
    "Date": ogr.OFTDate,
    "DateTime": ogr.OFTDateTime,
}
# A GeoPackage header without an envelope, then a little-endian WKB point.
_POINT = np.dtype([("magic", "S4"), ("srs", "<i4"), ("order", "u1"), ("type", "<u4"), ("x", "<f8"), ("y", "<f8")])
_ENVELOPE_BYTES = (0, 32, 48, 48, 64, 0, 0, 0)
_VALUES_PER_STATEMENT = 999  # the least that any SQLite allows
_STATEMENTS_PER_STEP = 500

Layer = Mapping[str, Field]


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def wkb_of(blob: bytes) -> bytes:
    return blob[8 + _ENVELOPE_BYTES[blob[3] >> 1 & 7] :]


def write_geopackage(path: Path, layers: Mapping[str, Layer], progress: Progress) -> None:
    """A layer with numbers in `lon` and `lat` is one of points."""
    path.unlink(missing_ok=True)
    with writing(path.name, OGR_CURRENT_DATE="2000-01-01T00:00:00.000Z"):  # the same table gives the same bytes
        dataset = gdal.GetDriverByName("GPKG").Create(str(path), 0, 0, 0, options=["ADD_GPKG_OGR_CONTENTS=NO"])
        for name, fields in layers.items():
            options = [f"FID={_unused('fid', fields)}", f"GEOMETRY_NAME={_unused('geom', fields)}", "SPATIAL_INDEX=NO"]
            shape = (reference(LONLAT), ogr.wkbPoint) if is_located(fields) else (None, ogr.wkbNone)
            layer = dataset.CreateLayer(name, *shape, options)
            for header, field in fields.items():
                layer.CreateField(ogr.FieldDefn(header, _TYPES[field.kind]))
            layer.SyncToDisk()
        dataset = layer = None
    try:
        with closing(sqlite3.connect(path)) as database, database:
            # The file is not in place until it is whole, so it needs no journal.
            database.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
            for name, fields in layers.items():
                _fill(database, name, fields, progress)
    except sqlite3.Error as error:
        raise OutputError(f"{path.name} cannot be written ({error}). Check that the disk has room.") from None


def is_located(fields: Layer) -> bool:
    return all(axis in fields and fields[axis].kind in ("Real", "Integer64") for axis in ("lon", "lat"))


def _unused(name: str, fields: Layer) -> str:
    return _unused(f"{name}_", fields) if name in map(str.lower, fields) else name


def _fill(database: sqlite3.Connection, name: str, fields: Layer, progress: Progress) -> None:
    columns = {header: (field.codes, field.stored()) for header, field in fields.items()}
    if is_located(fields):
        codes, lon, lat = _places(fields["lon"], fields["lat"])
        columns[_unused("geom", fields)] = codes, _points(lon, lat)
        if (known := np.isfinite(lon + lat)).any():
            edges = lon[known].min(), lat[known].min(), lon[known].max(), lat[known].max()
            extent = "UPDATE gpkg_contents SET min_x = ?, min_y = ?, max_x = ?, max_y = ? WHERE table_name = ?"
            database.execute(extent, (*map(float, edges), name))
    count = len(next(iter(columns.values()))[0]) if columns else 0
    insert = f"INSERT INTO {quoted(name)} ({', '.join(map(quoted, columns))}) VALUES "  # nosec B608
    row = f"({','.join('?' * len(columns))})"
    # Many rows to a statement halve the time.
    together = max(1, _VALUES_PER_STATEMENT // max(len(columns), 1))
    for start in progress.over(range(0, count, step := together * _STATEMENTS_PER_STEP)):
        cells = np.stack([values[codes[start : start + step]] for codes, values in columns.values()], axis=1)
        whole = len(cells) // together * together
        batches = cells[:whole].reshape(-1, together * len(columns))
        database.executemany(insert + ",".join([row] * together), batches.tolist())
        database.executemany(insert + row, cells[whole:].tolist())


def _places(lon: Field, lat: Field) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each row's place among the distinct positions, and those."""
    codes, pairs = factorized((lon.codes.astype(np.int64) + 1) * len(lat.values) + lat.codes + 1)
    across, down = np.subtract(np.divmod(pairs, len(lat.values)), 1)
    return codes, lon.stored()[across].astype(float), lat.stored()[down].astype(float)


def _points(lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
    points = np.zeros(len(lon), _POINT)
    points[:] = b"GP\x00\x01", 4326, 1, 1, 0, 0
    points["x"], points["y"] = lon, lat
    packed, blobs = points.tobytes(), np.full(len(lon), np.nan, object)
    for place in np.flatnonzero(np.isfinite(lon + lat)).tolist():
        # sqlite3 binds a bytearray without looking for an adapter, unlike bytes.
        blobs[place] = bytearray(packed[place * _POINT.itemsize : (place + 1) * _POINT.itemsize])
    return blobs
