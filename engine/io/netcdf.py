"""NetCDF variables, attributes and times through GDAL's multidimensional API."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from osgeo import gdal

from ..errors import InputError
from .gdal_source import HDF_LOCK
from .guard import collected, reading
from .hdf_messages import silence_hdf5
from .netcdf_name import netcdf_name
from .netcdf_size import refuse_truncated
from .netcdf_time import decode_times

_ALL = ["SHOW_ALL=YES"]
_SIGNATURES = (b"CDF\x01", b"CDF\x02", b"CDF\x05", b"\x89HDF")
# What the library leaves in values that were never written, where a variable names no fill value of its own.
_UNWRITTEN = {
    gdal.GDT_Float32: 9.969209968386869e36,
    gdal.GDT_Float64: 9.969209968386869e36,
    gdal.GDT_Int32: -2147483647,
}
_OPEN_ENDS = {"valid_min": -np.inf, "valid_max": np.inf}


class Variable:
    """Usable only while its file is open."""

    def __init__(self, array: Any, path: str) -> None:
        self.array, self.path, self.name = array, path, str(array.GetName())
        dimensions = array.GetDimensions()
        self.dimensions: tuple[str, ...] = tuple(dimension.GetName() for dimension in dimensions)
        self.shape: tuple[int, ...] = tuple(dimension.GetSize() for dimension in dimensions)

    @cached_property
    def attributes(self) -> dict[str, Any]:
        return _attributes(self.array)

    def attribute(self, name: str, default: Any = None) -> Any:
        """One attribute, without reading the others."""
        found = None
        with collected():
            found = self.array.GetAttribute(name)
        return default if found is None else found.Read()

    @property
    def unit(self) -> str:
        return str(self.array.GetUnit() or "").strip()

    @property
    def is_numeric(self) -> bool:
        return bool(self.array.GetDataType().GetClass() == gdal.GEDTC_NUMERIC)

    @property
    def scaling(self) -> tuple[float, float]:
        return self.array.GetScale() or 1.0, self.array.GetOffset() or 0.0

    @property
    def nodata(self) -> tuple[float, ...]:
        """Packed values that stand for no measurement."""
        fill = self.array.GetNoDataValueAsDouble()
        if fill is None:
            fill = _UNWRITTEN.get(self.array.GetDataType().GetNumericDataType())
        values = [*_numbers(fill), *_numbers(self.attribute("missing_value"))]
        return tuple(dict.fromkeys(value for value in values if not np.isnan(value)))

    @property
    def valid_range(self) -> tuple[float, float] | None:
        """In packed values. GDAL's multidimensional API does not apply it."""
        limits = _numbers(self.attribute("valid_range"))
        if len(limits) != 2:
            limits = [(_numbers(self.attribute(name)) or [end])[0] for name, end in _OPEN_ENDS.items()]
        return None if limits == [-np.inf, np.inf] else (limits[0], limits[1])

    def packed(self, *parts: slice) -> np.ndarray:
        """The stored numbers; one slice for each leading dimension."""
        whole = [slice(None)] * (len(self.shape) - len(parts))
        spans = [range(size)[part] for size, part in zip(self.shape, [*parts, *whole], strict=True)]
        if not all(spans):
            return np.empty([len(span) for span in spans], np.float32)
        starts, counts, steps = [span.start for span in spans], [*map(len, spans)], [span.step for span in spans]
        with reading(self.path):
            values = self.array.ReadAsArray(starts, counts, steps) if spans else self.array.ReadAsArray()
            return np.asarray(values.reshape(counts))

    def values(self, *parts: slice, valid_range: bool = True) -> np.ndarray:
        """float64 in the variable's unit, NaN where unknown."""
        packed = self.packed(*parts)
        values, limits = packed.astype(np.float64), self.valid_range if valid_range else None
        with np.errstate(over="ignore"):
            codes = np.array(self.nodata, packed.dtype if packed.dtype.kind == "f" else np.float64)
        for code in codes:
            values[packed == code] = np.nan
        if limits:
            values[(packed < limits[0]) | (packed > limits[1])] = np.nan
        scale, offset = self.scaling
        return values if (scale, offset) == (1, 0) else values * scale + offset

    def times(self, like: Variable | None = None) -> np.ndarray:
        """datetime64[ms] in UTC. Bounds have no unit of their own, and are read `like` their time axis."""
        axis = like or self
        calendar = str(axis.attribute("calendar", "standard"))
        return decode_times(self.values(valid_range=False), axis.unit, calendar, f"{axis.name} in {self.path}")


class NetCDF:
    """The root group of an open file."""

    def __init__(self, group: Any, path: str) -> None:
        self.group, self.path = group, path
        self._opened: dict[str, Variable] = {}

    @cached_property
    def attributes(self) -> dict[str, Any]:
        return _attributes(self.group)

    @cached_property
    def names(self) -> list[str]:
        return list(self.group.GetMDArrayNames(_ALL) or [])

    def __contains__(self, name: object) -> bool:
        return name in self.names

    def __getitem__(self, name: str) -> Variable:
        if name not in self._opened:
            with collected():
                array = self.group.OpenMDArray(name)
                if array is not None:
                    self._opened[name] = Variable(array, self.path)
        if name not in self._opened:
            raise InputError(f"{self.path} has no variable {name}. It holds {', '.join(self.names) or 'none'}.")
        return self._opened[name]

    def close(self) -> None:
        """GDAL closes the file with its last object, which must happen under the lock."""
        for variable in self._opened.values():
            variable.array = None
        self.group = None


@contextmanager
def open_netcdf(path: str | os.PathLike[str]) -> Iterator[NetCDF]:
    """The file, for one thread at a time. A damaged or truncated one is an `InputError`."""
    path = os.fspath(path)
    refuse_truncated(path)
    with netcdf_name(path) as name, HDF_LOCK, reading(path):
        silence_hdf5()
        # Told that the file has no siblings, GDAL does not list a folder of thousands.
        flags, siblings = gdal.OF_MULTIDIM_RASTER | gdal.OF_VERBOSE_ERROR, [os.path.basename(name)]
        file = NetCDF(gdal.OpenEx(name, flags, ["netCDF"], [], siblings).GetRootGroup(), path)
        try:
            yield file
        finally:
            file.close()


def is_netcdf(path: str | os.PathLike[str]) -> bool:
    """By its first bytes. Other HDF5 files begin alike, so those count only if they are named as NetCDF."""
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        start = file.read(4)
    return start in _SIGNATURES and not os.fspath(path).lower().endswith((".h5", ".he5", ".hdf5", ".hdf"))


def global_attributes(path: str | os.PathLike[str]) -> dict[str, Any]:
    """Empty if the file is not NetCDF. Several products ask about each file, so the last answers are kept."""
    if not is_netcdf(path):
        return {}
    status = os.stat(path)
    return _global_attributes(os.fspath(path), status.st_mtime_ns, status.st_size)


@lru_cache(maxsize=8)
def _global_attributes(path: str, _modified: int, _size: int) -> dict[str, Any]:
    with open_netcdf(path) as file:
        return file.attributes


def _attributes(holder: Any) -> dict[str, Any]:
    return {attribute.GetName(): attribute.Read() for attribute in holder.GetAttributes(_ALL)}


def _numbers(value: Any) -> list[float]:
    return [] if value is None or isinstance(value, str) else [float(number) for number in np.ravel(value)]
