"""Bands of anything that GDAL opens as a raster."""

from __future__ import annotations

import os
import re
import threading
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np
from osgeo import gdal

from ..errors import InputError
from . import units
from .band import Band
from .foreign import open_foreign
from .grid import Grid, Window
from .guard import read_text, reading

# The NetCDF and HDF libraries are not thread-safe, even on different files.
HDF_LOCK = threading.RLock()
_HDF_DRIVERS = ("netCDF", "HDF4", "HDF4Image", "HDF5", "HDF5Image")
_RAW_DRIVERS = ("EHdr", "ENVI")


def _reading(name: str | os.PathLike[str]) -> AbstractContextManager[None]:
    """Listing a folder for each GeoTIFF in it takes quadratic time. Other formats find their headers that way."""
    is_geotiff = os.fspath(name).lower().endswith((".tif", ".tiff"))
    return reading(name, GDAL_DISABLE_READDIR_ON_OPEN=str(is_geotiff).upper())


@dataclass(frozen=True)
class GdalSource:
    """The file is opened for each read: no handle is shared or left locked, and GDAL's cache never grows."""

    name: str
    grid: Grid
    files: tuple[str, ...]
    tile: tuple[int, int]
    driver: str
    south_up: bool = False
    masked: bool = False
    floating: bool = False
    vrt: str = ""  # a virtual raster's text: QGIS rewrites the file, in place, whenever it closes a layer of it

    def read(self, indexes: Sequence[int], window: Window) -> np.ndarray:
        row = self.grid.height - window.row - window.height if self.south_up else window.row
        place = (window.col, row, window.width, window.height)
        with HDF_LOCK if self.driver in _HDF_DRIVERS else nullcontext(), _reading(self.name):
            options = [f"ROOT_PATH={os.path.dirname(os.path.realpath(self.name))}"] if self.vrt else []
            dataset = gdal.OpenEx(self.vrt or self.name, gdal.OF_RASTER | gdal.OF_VERBOSE_ERROR, [self.driver], options)
            packed = dataset.ReadAsArray(*place, band_list=[int(index) + 1 for index in indexes])
            if self.masked:
                shown = dataset.GetRasterBand(1).GetMaskBand().ReadAsArray(*place)
                packed = np.where(shown > 0, packed, np.float32(np.nan))
            del dataset
        packed = packed.reshape(len(indexes), *window.shape)
        return packed[:, ::-1] if self.south_up else packed


def gdal_bands(name: str | os.PathLike[str], crs: str | None = None, *, bare: bool = False) -> list[Band]:
    """The bands as the file describes them, or `bare` of name, unit, scale and nodata. `crs` replaces the file's own.

    Looking up the CRS is most of the time that a small file takes, and a GeoTIFF keeps its unit there too.
    """
    # A cluster's workers do not share our working folder.
    name = os.path.abspath(name) if os.path.exists(name) else os.fspath(name)
    with HDF_LOCK, _reading(name):
        dataset = open_foreign(name, gdal.OF_RASTER)
        source, indexes = _source(name, dataset, crs), range(dataset.RasterCount)
        bands = [Band(source, at) if bare else _band(source, at, dataset.GetRasterBand(at + 1)) for at in indexes]
        del dataset
    return bands


def gdal_tags(name: str | os.PathLike[str]) -> dict[str, str]:
    """The file's own metadata."""
    with HDF_LOCK, _reading(name):
        tags = open_foreign(os.fspath(name), gdal.OF_RASTER).GetMetadata()
    return dict(tags)


def stores_floats(band: Band) -> bool:
    """Whether a band from `gdal_bands` is packed as floating point."""
    return isinstance(band.source, GdalSource) and band.source.floating


def _source(name: str, dataset: Any, crs: str | None) -> GdalSource:
    if not dataset.RasterCount:
        raise InputError(f"{name} holds no raster bands of its own. Choose one of its variables as the layer.")
    transform = dataset.GetGeoTransform(can_return_null=True)
    if transform is None:
        raise InputError(f"{name} is not georeferenced. Use a map-projected product, or georeference it first.")
    west, cell_width, tilt, edge, lean, step = transform
    if tilt or lean or cell_width <= 0:
        raise InputError(f"{name} is rotated or mirrored. Warp it to a north-up grid first.")
    crs = crs or dataset.GetProjection()
    if not crs:
        raise InputError(f"{name} does not state its CRS. Add it to QGIS and set the layer's CRS, or assign one.")
    height, width, driver = dataset.RasterYSize, dataset.RasterXSize, dataset.GetDriver().ShortName
    first = dataset.GetRasterBand(1)
    if driver in _RAW_DRIVERS:
        # GDAL reads the missing end of a raw file as zeros.
        size = height * width * dataset.RasterCount * gdal.GetDataTypeSize(first.DataType) // 8
        if (found := gdal.VSIStatL(name).size) < size:
            raise InputError(f"{name} is truncated: it has {found:,} of {size:,} bytes. Download or copy it again.")
    return GdalSource(
        name,
        Grid(crs, west, max(edge, edge + step * height), cell_width, abs(step), height, width),
        (name,) if driver == "GTiff" else tuple(dataset.GetFileList() or [name]),
        tuple(first.GetBlockSize()[::-1]),
        driver,
        south_up=step > 0,
        # GDAL takes any fourth byte band for alpha, near-infrared included, so only true masks count.
        masked=first.GetMaskFlags() == gdal.GMF_PER_DATASET,
        floating=first.DataType in (gdal.GDT_Float32, gdal.GDT_Float64),
        vrt=read_text(name) if driver == "VRT" and os.path.isfile(name) else "",
    )


def _band(source: GdalSource, index: int, band: Any) -> Band:
    name, time = band.GetDescription().strip(), None
    if re.fullmatch(r"\d{4}-\d\d-\d\d([T ][\d:]{5,8}Z?)?", name):
        with suppress(ValueError):
            time, name = datetime.fromisoformat(name.rstrip("Z")), band.GetMetadataItem("variable") or ""
    unit, nodata = band.GetUnitType() or band.GetMetadataItem("units") or "", band.GetNoDataValue()
    return Band(
        source,
        index,
        name,
        time,
        unit=units.known(unit) or unit,
        scale=band.GetScale() or 1.0,
        offset=band.GetOffset() or 0.0,
        nodata=() if nodata is None or np.isnan(nodata) else (nodata,),
    )
