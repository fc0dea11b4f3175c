"""Writes a stack as one band-interleaved GeoTIFF, block by block."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from types import TracebackType
from typing import Any

import numpy as np
from osgeo import gdal

from ..errors import OutputError
from .blocks import Block, strip_rows
from .crs import wkt
from .grid import Grid
from .guard import collected, writing
from .legend import Classes
from .stack import Label, as_time
from .staging import FilePath, Staging

FORMAT_VERSION = "1"
MAX_BANDS = 65_535
NO_CLASS = 255

Write = Callable[[np.ndarray, Block], None]


class StackWriter:
    """Bands labelled by name or date: float32 with NaN, or, given `classes`, bytes with 255 for no data.

    `path` comes from a `Staging`. `unit` is one for all bands or one for each; `variable` names what dated bands hold.
    Each band's range is saved with it, so that styling never reads the values.
    """

    def __init__(
        self,
        path: Path,
        grid: Grid,
        labels: Sequence[Label],
        unit: str | Sequence[str] = "",
        *,
        variable: str = "",
        classes: Classes | None = None,
        tags: Mapping[str, str] | None = None,
    ) -> None:
        if path.suffix.lower() not in (".tif", ".tiff"):
            raise OutputError(f"{path.name} is not a GeoTIFF name. Rasters are written as GeoTIFF: end it in .tif.")
        if len(labels) > MAX_BANDS:
            raise OutputError(f"{path.name} would have {len(labels):,} bands, over {MAX_BANDS:,}. Shorten the period.")
        self._name, self._grid = path.name, grid
        self._dtype = np.uint8 if classes else np.float32
        self._ranges = np.full((2, len(labels)), np.nan)
        self._rows = min(strip_rows(grid), grid.height)
        options = ["INTERLEAVE=BAND", f"BLOCKYSIZE={self._rows}", "COMPRESS=DEFLATE", "ZLEVEL=1", "BIGTIFF=IF_SAFER"]
        # GDAL's check for free space goes by the uncompressed size.
        with writing(self._name, CHECK_DISK_FREE_SPACE="NO"):
            kind = gdal.GDT_Byte if classes else gdal.GDT_Float32
            self._dataset = gdal.GetDriverByName("GTiff").Create(
                str(path), grid.width, grid.height, len(labels), kind, [*options, "SPARSE_OK=TRUE"]
            )
            self._dataset.SetGeoTransform(grid.geotransform)
            self._dataset.SetProjection(wkt(grid.crs))
            self._dataset.SetMetadata({"NIVALIS_STACK": FORMAT_VERSION, **(tags or {})})
            for index, label in enumerate(labels):
                band = self._dataset.GetRasterBand(index + 1)
                band.SetDescription(label if isinstance(label, str) else _iso(label))
                band.SetUnitType(unit if isinstance(unit, str) else unit[index])
                band.SetNoDataValue(NO_CLASS if classes else float("nan"))
                if variable:
                    band.SetMetadataItem("variable", variable)
            if classes and len(labels) == 1:
                self._dataset.GetRasterBand(1).SetColorTable(_palette(classes))

    def __enter__(self) -> StackWriter:
        return self

    def write(self, values: np.ndarray, block: Block | None = None) -> None:
        """Values of shape (bands, height, width) or (height, width), for a block or for the whole raster.

        A block's `bands` say where they start; one cut with `cut_space` starts at the first band.
        """
        window, first = (block.window, block.bands.start) if block else (self._grid.whole, 0)
        values = np.ascontiguousarray(values, self._dtype).reshape(-1, *window.shape)
        bands = range(first, first + len(values))
        if self._dtype is np.float32:
            flat, (low, high) = values.reshape(len(values), -1), self._ranges[:, first : bands.stop]
            np.fmin(low, np.fmin.reduce(flat, axis=1), out=low)
            np.fmax(high, np.fmax.reduce(flat, axis=1), out=high)
        bottom = window.row + window.height
        with writing(self._name):
            self._dataset.WriteArray(
                values if len(values) > 1 else values[0], window.col, window.row, [band + 1 for band in bands]
            )
            # A strip that is flushed before it is complete would be stored twice.
            if window.col + window.width == self._grid.width and (
                bottom % self._rows == 0 or bottom == self._grid.height
            ):
                for band in bands:
                    self._dataset.GetRasterBand(band + 1).FlushCache()

    def __exit__(self, _kind: object, error: BaseException | None, _trace: TracebackType | None) -> None:
        try:
            if error is None:
                with writing(self._name):
                    for index, (low, high) in enumerate(self._ranges.T):
                        if np.isfinite(low):
                            self._dataset.GetRasterBand(index + 1).SetMetadataItem("range", f"{low:.7g} {high:.7g}")
                    self._dataset.FlushCache()
                    self._dataset = None
        finally:
            with collected():
                self._dataset = None


class Writers(ExitStack):
    """A run's rasters on one grid, written side by side. One that was not asked for takes blocks and drops them."""

    def __init__(self, staging: Staging, grid: Grid) -> None:
        super().__init__()
        self._staging, self._grid = staging, grid

    def open(
        self, path: FilePath | None, labels: Sequence[Label], unit: str | Sequence[str] = "", **style: Any
    ) -> Write:
        """The function that writes a block of the output `path`. The rest is as for `StackWriter`."""
        if not path:
            return lambda _values, _block: None
        return self.enter_context(StackWriter(self._staging[path], self._grid, labels, unit, **style)).write


def _iso(moment: Label) -> str:
    return as_time(moment).isoformat().removesuffix("T00:00:00")  # type: ignore[arg-type]


def _palette(classes: Classes) -> gdal.ColorTable:
    table = gdal.ColorTable()
    for entry in classes.classes:
        table.SetColorEntry(int(entry.value), (*bytes.fromhex(entry.colour[1:7]), 255))
    return table
