"""The gridded variables of a CF NetCDF file as bands."""

from __future__ import annotations

import itertools
import math
import os
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial

import numpy as np

from ..errors import InputError
from . import units
from .band import LARGE_TILE
from .dates import EARLIEST, LATEST
from .grid import Grid, Window
from .netcdf import NetCDF, Variable, open_netcdf
from .netcdf_chunk import Chunk, chunk_at, sole_chunk
from .netcdf_grid import Layout, axis_of, layout_of
from .products.product import ProductBand
from .recent_chunks import recent

_QUANTITIES = {
    "surface_snow_amount": "swe",
    "lwe_thickness_of_surface_snow_amount": "swe",
    "surface_snow_thickness": "depth",
    "surface_snow_density": "density",
    "snow_density": "density",
    "air_temperature": "temperature",
    "precipitation_amount": "precipitation",
    "lwe_thickness_of_precipitation_amount": "precipitation",
}
_MOST_CHUNK_VALUES = 10**8  # a larger one is not copied out whole
_GATHERED = re.compile(r"(precipitation|snowfall|rainfall|melt|evaporation|sublimation|runoff)_amount$")


class NoGrid(InputError):
    """A NetCDF file holds only series or points."""


@dataclass(frozen=True)
class NetcdfSource:
    """One variable. `axes` has an entry per dimension: `x`, `y`, `time`, or the index at which it is held.

    An `assumed` source was made from that of another file, and makes sure that they are alike when it is read.
    One that knows its `chunk` is read without opening the file again. `chunking` is the shape of each chunk.
    """

    files: tuple[str, ...]
    variable: str
    axes: tuple[str | int, ...]
    layout: Layout
    tile: tuple[int, int]
    chunking: tuple[int, ...]
    form: tuple[object, ...]
    assumed: bool = False
    chunk: Chunk | None = None

    @property
    def grid(self) -> Grid:
        return self.layout.grid

    def read(self, indexes: Sequence[int], window: Window) -> np.ndarray:
        layout, (height, width) = self.layout, self.grid.shape
        first = (window.col + layout.roll) % width
        spans = [(first, min(first + window.width, width)), (0, first + window.width - width)]
        columns = [_stored(start, stop, width, layout.mirrored) for start, stop in spans if stop > start]
        rows = _stored(window.row, window.row + window.height, height, layout.south_up)
        runs = np.split(np.asarray(indexes), np.flatnonzero(np.diff(indexes) != 1) + 1)

        def assembled(stored: Callable[..., np.ndarray]) -> np.ndarray:
            parts = [[self._part(stored, run, rows, cols) for cols in columns] for run in runs]
            return parts[0][0] if len(runs) == len(columns) == 1 else np.block([[part] for part in parts])

        if math.prod(self.tile) >= LARGE_TILE and 0 < math.prod(self.chunking) <= _MOST_CHUNK_VALUES:
            return assembled(self._from_large_chunks)
        if self.chunk and len(runs) == 1:
            return assembled(self.chunk.packed)
        with open_netcdf(self.files[0]) as file:
            variable = self._checked(file)
            if len(runs) > 1 or (chunk := sole_chunk(variable)) is None:
                return assembled(variable.packed)
        return assembled(chunk.packed)

    def _checked(self, file: NetCDF) -> Variable:
        variable = file[self.variable]
        if self.assumed and _form(file, variable) != self.form:
            raise InputError(f"{file.path} differs in grid or unit from the files beside it. Use the original.")
        return variable

    def _from_large_chunks(self, *parts: slice) -> np.ndarray:
        """One slice for each dimension."""
        status, packed = os.stat(self.files[0]), np.empty(0)
        version = self.files[0], status.st_mtime_ns, status.st_size, self.variable
        for pieces in itertools.product(*map(_pieces, parts, self.chunking)):
            place, taken, put = zip(*pieces, strict=True)
            values = recent((version, place), partial(self._inflated, place))
            if not packed.size:
                packed = np.empty([part.stop - part.start for part in parts], values.dtype)
            packed[put] = values[taken]
        return packed

    def _inflated(self, place: Sequence[int]) -> np.ndarray:
        with open_netcdf(self.files[0]) as file:
            variable = self._checked(file)
            if (chunk := chunk_at(variable, place)) is None or chunk.shape != self.chunking:
                spans = zip(place, self.chunking, strict=True)
                return variable.packed(*(slice(at * size, (at + 1) * size) for at, size in spans))
        return chunk.packed()

    def _part(self, stored: Callable[..., np.ndarray], run: np.ndarray, rows: slice, cols: slice) -> np.ndarray:
        spans = {"time": slice(int(run[0]), int(run[-1]) + 1), "y": rows, "x": cols}
        packed = stored(*(spans[at] if isinstance(at, str) else slice(at, at + 1) for at in self.axes))
        order = [self.axes.index(axis) for axis in spans if axis in self.axes]
        packed = np.moveaxis(packed, order, range(len(order))).reshape(run.size, rows.stop - rows.start, -1)
        return packed[:, :: -1 if self.layout.south_up else 1, :: -1 if self.layout.mirrored else 1]


def _form(file: NetCDF, variable: Variable) -> tuple[object, ...]:
    corner = [file[name].packed(slice(2)).tobytes() for name in variable.dimensions[-2:] if name in ("x", "y")]
    return variable.dimensions, variable.shape, variable.scaling, variable.unit, *corner


def _pieces(part: slice, size: int) -> Iterator[tuple[int, slice, slice]]:
    """Along one dimension, each chunk that a slice meets, and where they overlap in the chunk and in the slice."""
    for at in range(part.start // size, -(-part.stop // size)):
        start, stop = max(part.start, at * size), min(part.stop, (at + 1) * size)
        yield at, slice(start - at * size, stop - at * size), slice(start - part.start, stop - part.start)


def _stored(start: int, stop: int, size: int, reverse: bool) -> slice:
    return slice(size - stop, size - start) if reverse else slice(start, stop)


def netcdf_bands(
    path: str | os.PathLike[str], crs: str | None = None, names: Collection[str] | None = None
) -> list[ProductBand]:
    """Every gridded variable at every time. Levels become variables such as `t_500`.

    With `names`, only those variables; since they will be read, their chunks are looked up while the file is open.
    """
    with open_netcdf(path) as file:
        variables = [file[name] for name in file.names if names is None or name in names]
        layouts: dict[tuple[str, ...], Layout] = {}
        bands = [
            band
            for variable in variables
            for band in _bands(file, variable, crs, layouts, sole_chunk(variable) if names else None)
        ]
    if not bands:
        raise NoGrid(f"{path} holds no map: no variable has values on x and y, or on longitude and latitude, axes.")
    return bands


def _bands(
    file: NetCDF, variable: Variable, crs: str | None, layouts: dict[tuple[str, ...], Layout], chunk: Chunk | None
) -> Iterator[ProductBand]:
    if len(variable.shape) < 2 or not variable.is_numeric or not all(variable.shape):
        return
    axes = [_role(file, name) for name in variable.dimensions]
    if axes.count("x") != 1 or axes.count("y") != 1 or variable.name.lower() in ("lat", "lon", "latitude", "longitude"):
        return
    x, y = (variable.dimensions[axes.index(axis)] for axis in "xy")
    if (x, y) not in layouts:
        layouts[x, y] = layout_of(file, variable, file[x], file[y], crs)
    layout, block = layouts[x, y], variable.array.GetBlockSize()
    tile = (block[axes.index("y")] or 1, block[axes.index("x")] or layout.grid.width)
    times = _times(file, variable, variable.dimensions[axes.index("time")] if "time" in axes else "")
    scale, offset = variable.scaling
    meaning = {
        "unit": units.known(variable.unit) or variable.unit,
        "scale": scale,
        "offset": offset,
        "nodata": (*variable.nodata, *_flags(variable)),
        "valid_range": variable.valid_range,
        "quantity": _QUANTITIES.get(_standard_name(variable), ""),
        "span": "step" if _is_total(variable) else "instant",
    }
    levels: list[Sequence[tuple[str | int, str]]] = [
        [(axis, "")] if axis else _levels(file, name, size)
        for axis, name, size in zip(axes, variable.dimensions, variable.shape, strict=True)
    ]
    form = _form(file, variable)
    for level in itertools.product(*levels):
        held = tuple(at for at, _ in level)
        source = NetcdfSource((file.path,), variable.name, held, layout, tile, tuple(block), form, chunk=chunk)
        name = variable.name + "".join(label for _, label in level)
        for index, time in enumerate(times):
            yield ProductBand(source, index, name, time, **meaning)  # type: ignore[arg-type]


def _is_total(variable: Variable) -> bool:
    """Whether a value is what came together during its step. An amount that falls or melts is, unless it says not."""
    methods = str(variable.attribute("cell_methods", ""))
    return "time: sum" in methods or ("time:" not in methods and bool(_GATHERED.search(_standard_name(variable))))


def _standard_name(variable: Variable) -> str:
    return str(variable.attribute("standard_name", ""))


def _role(file: NetCDF, dimension: str) -> str:
    if dimension not in file or len(file[dimension].shape) != 1:
        return ""
    return "time" if _is_time(file[dimension]) else axis_of(file[dimension])


def _is_time(variable: Variable) -> bool:
    return " since " in variable.unit or variable.name == "date"


def _levels(file: NetCDF, dimension: str, size: int) -> list[tuple[int, str]]:
    if size == 1:
        return [(0, "")]
    numbered = dimension in file and file[dimension].is_numeric
    values = file[dimension].packed() if numbered else range(1, size + 1)
    return [(index, f"_{value:g}") for index, value in enumerate(values)]


def _flags(variable: Variable) -> list[float]:
    """Codes among measurements. Those of a variable without a unit are its classes, and 0 is always a measurement."""
    codes = variable.attribute("flag_values")
    if codes is None or isinstance(codes, str) or variable.unit in ("", "1"):
        return []
    return [float(code) for code in np.ravel(codes) if code]


def _times(file: NetCDF, variable: Variable, dimension: str) -> list[datetime | None]:
    if not dimension:
        # One step cut from a series keeps its time as a scalar.
        scalars = [*str(variable.attribute("coordinates", "")).split(), "time"]
        scalars = [name for name in scalars if name in file and _is_time(file[name]) and file[name].shape in ((), (1,))]
        if not scalars:
            return [None]
        dimension = "valid_time" if "valid_time" in scalars else scalars[0]
    axis = file[dimension]
    if " since " in axis.unit:
        times = axis.times().ravel()
        if (bounds := axis.attribute("bounds")) in file:
            starts, ends = file[bounds].times(axis).reshape(-1, 2).T
            # A mean or total of whole days may be stamped at its end; it belongs to its first day.
            whole = (ends - starts >= np.timedelta64(1, "D")) & (times >= ends)
            summed = _is_total(variable)
            times = np.where(whole | (summed & (ends - starts < np.timedelta64(1, "D"))), starts, times)
    else:
        texts = [f"{int(day):08d}" for day in axis.packed().ravel()]
        try:
            times = np.array([f"{text[:4]}-{text[4:6]}-{text[6:]}" for text in texts], "datetime64[ms]")
        except ValueError:
            times = np.array(["NaT"], "datetime64[ms]")
    if not np.all((times >= np.datetime64(EARLIEST)) & (times < np.datetime64(LATEST))):
        raise InputError(
            f"{dimension} in {file.path} has values that are not dates from {EARLIEST.year} to {LATEST.year}. "
            "Check its unit, and that the file was written in full."
        )
    return list((times + np.timedelta64(500, "ms")).astype("datetime64[s]").tolist())
