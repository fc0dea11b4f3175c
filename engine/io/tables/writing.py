"""The one way out for tables: CSV or any vector format, chosen by the file's ending."""

from __future__ import annotations

import re
import tempfile
import unicodedata
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from osgeo import gdal

from ...errors import OutputError
from ...progress import SILENT, Progress
from ..blocks import run_blocks
from ..guard import writing
from ..staging import FilePath
from .fields import Field, fields_of
from .formulas import shielded
from .geopackage import Layer, write_geopackage
from .table import distinct_headers

Columns: TypeAlias = pd.DataFrame | Mapping[str, Any]

_SEPARATORS = {".csv": ",", ".txt": ",", ".tsv": "\t"}
_PREFERRED = {".json": "GeoJSON", ".geojson": "GeoJSON", ".sqlite": "SQLite", ".kml": "KML", ".xml": "GML"}
_LAYER_OPTIONS = {"ESRI Shapefile": ["ENCODING=UTF-8", "RESIZE=YES"], "FlatGeobuf": ["SPATIAL_INDEX=NO"]}
_SHEET_ROWS = 1_048_575
_CELLS_PER_STEP = 50_000
_WIDEST_PADDED = 100


def write_table(path: FilePath, table: Columns, progress: Progress = SILENT) -> None:
    """As points if it has `lon` and `lat`. Times are in UTC. Write to a staged path: this one is not made safe."""
    path, fields = Path(path), fields_of(table)
    ending = path.suffix.lower()
    if ending in _SEPARATORS:
        _write_text(path, fields, _SEPARATORS[ending], progress)
    elif ending == ".gpkg":
        write_geopackage(path, {_layer_name(path.stem): fields}, progress)
    else:
        _translate(path, fields, progress)


def write_tables(path: FilePath, tables: Mapping[str, Columns]) -> None:
    """One GeoPackage with a layer for each caption."""
    tables = tables or {"No tables": {"note": ["This report has no tables."]}}
    names = distinct_headers([_layer_name(caption) for caption in tables])
    write_geopackage(Path(path), dict(zip(names, map(fields_of, tables.values()), strict=True)), SILENT)


def _layer_name(text: str) -> str:
    """Without what QGIS's layer addresses, GeoPackage or SQLite reserve."""
    # Where SQLite knows Unicode's cases and GDAL does not, a layer with é in its name is written but never found.
    text = "".join(char if char.isascii() else _without_case(char) for char in text)
    name = re.sub(r"^\W+", "", re.sub(r"[|\"]", " ", text)).strip()[:120] or "table"
    return f"table {name}" if name.lower().startswith(("gpkg", "sqlite_", "rtree_")) else name


def _without_case(char: str) -> str:
    base = unicodedata.normalize("NFD", char)[0]
    return base if base.isascii() else char.upper()


def _write_text(path: Path, fields: Layer, separator: str, progress: Progress) -> None:
    special = re.compile(f'["\r\n{separator}]')

    def cell(text: str) -> str:
        text = shielded(text)
        return '"' + text.replace('"', '""') + '"' if special.search(text) else text

    def cells(field: Field, end: str) -> np.ndarray:
        """Padded to one width with zero bytes, which lets numpy lay out whole rows; Python objects if one is long."""
        values = field.values[:-1]
        texts = map(cell, values) if field.kind == "String" else (str(one) if one == one else "" for one in values)
        encoded = [(text + end).encode(errors="replace") for text in [*texts, ""]]
        return np.array(encoded, bytes if max(map(len, encoded)) <= _WIDEST_PADDED else object)

    ends = [*[separator] * (len(fields) - 1), "\n"]
    columns = [(field.codes, cells(field, end)) for field, end in zip(fields.values(), ends, strict=False)]
    step = _CELLS_PER_STEP // len(ends) + 1

    def lines(start: int) -> bytes:
        parts = [np.asarray(texts.take(codes[start : start + step]), bytes) for codes, texts in columns]
        return np.rec.fromarrays(parts).tobytes().translate(None, b"\0")

    with path.open("wb") as file:
        file.write((separator.join(map(cell, fields)) + "\n").encode(errors="replace"))
        for _, text in run_blocks(lines, range(0, len(columns[0][0]) if columns else 0, step), progress, local=True):
            file.write(text)
    if path.suffix.lower() == ".csv":
        # With the types beside it, QGIS keeps station 007 as text and can animate the dates.
        path.with_suffix(".csvt").write_text(",".join(field.kind for field in fields.values()), encoding="utf-8")


def _translate(path: Path, fields: Layer, progress: Progress) -> None:
    driver = _driver(path)
    if driver in ("XLSX", "ODS") and any(len(field.codes) > _SHEET_ROWS for field in fields.values()):
        raise OutputError(f"{path.name} cannot hold more than {_SHEET_ROWS:,} rows. Choose a .gpkg or .csv file.")
    if driver == "ESRI Shapefile":  # it would drop the time of day
        fields = {name: one._replace(kind=one.kind.replace("DateTime", "String")) for name, one in fields.items()}
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        package = Path(folder) / "table.gpkg"
        write_geopackage(package, {_layer_name(path.stem)[:31]: fields}, progress.part(0, 0.2))

        def going_on(fraction: float, *_: object) -> bool:
            progress.on_fraction(0.2 + 0.8 * fraction)
            return not progress.is_cancelled()

        options = {"format": driver, "layerCreationOptions": _LAYER_OPTIONS.get(driver, []), "callback": going_on}
        path.unlink(missing_ok=True)
        with writing(path.name):
            try:
                gdal.VectorTranslate(str(path), str(package), **options).FlushCache()
            finally:
                progress.check()
    # Some drivers do not notice a full disk, so the file must prove that it holds every row.
    written = path if path.exists() else path.with_suffix(".dbf")
    with writing(path.name):
        dataset = gdal.OpenEx(str(written), gdal.OF_VECTOR | gdal.OF_VERBOSE_ERROR)
        expected = max((len(field.codes) for field in fields.values()), default=0)
        if expected and dataset.GetLayer(0).GetFeatureCount() < expected:
            raise RuntimeError("rows are missing")
    if written != path:
        raise OutputError(f"{path.name} needs positions, and this table has none. Choose a .gpkg or .csv file.")


def _driver(path: Path) -> str:
    if path.suffix.lower() in _PREFERRED:
        return _PREFERRED[path.suffix.lower()]
    for driver in map(gdal.GetDriver, range(gdal.GetDriverCount())):
        about = driver.GetMetadata()
        endings = about.get("DMD_EXTENSIONS", "").split()
        if about.get("DCAP_VECTOR") and about.get("DCAP_CREATE") and path.suffix.lower()[1:] in endings:
            return str(driver.ShortName)
    raise OutputError(f"A table cannot be written as {path.name}. Choose a name that ends in .gpkg or .csv.")
