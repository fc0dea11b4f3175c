"""The stack: a raster read on demand, as physical values with NaN for unknown."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from functools import cached_property, partial
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError
from . import units
from .band import ArraySource, Band, Source
from .crs import LONLAT
from .grid import Extent, Grid, Window
from .resampling import Resampling, at_positions, resample


@dataclass(frozen=True)
class Stack:
    """Bands seen on one grid. A band whose source has another grid is resampled as it is read."""

    grid: Grid
    bands: tuple[Band, ...]
    resampling: Resampling = "auto"

    @classmethod
    def of(cls, bands: Iterable[Band]) -> Stack:
        """The bands on the grid of the first."""
        bands = tuple(bands)
        return cls(bands[0].source.grid, bands)

    @classmethod
    def from_array(cls, values: np.ndarray, grid: Grid, labels: Sequence[Label] = ("",), unit: str = "") -> Stack:
        """Values in memory, with a name or a date for each band."""
        source = ArraySource(values.reshape(len(labels), *grid.shape), grid)
        return cls.of(
            Band(source, index, name=label, unit=unit)
            if isinstance(label, str)
            else Band(source, index, time=as_time(label), unit=unit)
            for index, label in enumerate(labels)
        )

    def __len__(self) -> int:
        return len(self.bands)

    @property
    def names(self) -> list[str]:
        return [band.name for band in self.bands]

    @property
    def unit(self) -> str:
        return self.bands[0].unit

    @property
    def is_dated(self) -> bool:
        return all(band.time is not None for band in self.bands)

    @cached_property
    def times(self) -> np.ndarray:
        """datetime64[s] per band. A stack without dates is refused."""
        if not self.is_dated:
            raise InputError(
                f"{self.label} has no dates. Use files with a date in their names, bands described by dates "
                "such as 2024-02-01, or a NetCDF variable with a time axis."
            )
        return np.array([band.time for band in self.bands], "datetime64[s]")

    @property
    def dates(self) -> np.ndarray:
        """datetime64[D] per band."""
        return self.times.astype("datetime64[D]")

    @cached_property
    def files(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(file for band in self.bands for file in band.source.files))

    @property
    def label(self) -> str:
        """What to call it in a message."""
        if not self.files:
            return "The raster"
        return Path(self.files[0]).name + (f" (and {len(self.files) - 1} more)" if len(self.files) > 1 else "")

    def select(self, indexes: Iterable[int]) -> Stack:
        return replace(self, bands=tuple(self.bands[index] for index in indexes))

    def on(self, grid: Grid, resampling: Resampling = "auto") -> Stack:
        """The same bands on another grid; see `resample` for the choices."""
        if grid != self.grid and self.grid.covering(grid.extent) is None:
            raise InputError(f"{self.label} does not overlap the area being mapped. Check its extent and its CRS.")
        return Stack(grid, self.bands, resampling)

    def clipped(self, extent: Extent | None) -> Stack:
        """The cells that touch an area of interest, unresampled."""
        if extent is None:
            return self
        window = self.grid.covering(extent)
        if window is None:
            raise InputError(f"The area of interest lies outside {self.label}. Check its coordinates and its CRS.")
        return replace(self, grid=self.grid.part(window))

    def in_unit(self, unit: str) -> Stack:
        """Converted as it is read. A band that states no unit, or one of another kind, is refused."""
        if all(band.unit == unit for band in self.bands):
            return self
        found = {old: units.conversion(old, unit, self.label) for old in {band.unit for band in self.bands}}

        def converted(band: Band) -> Band:
            factor, offset = found[band.unit]
            return replace(band, unit=unit, scale=band.scale * factor, offset=band.offset * factor + offset)

        return replace(self, bands=tuple(map(converted, self.bands)))

    def read(self, window: Window | None = None, indexes: Iterable[int] | None = None) -> np.ndarray:
        """float32 of shape (bands, height, width). The window may reach beyond the grid."""
        window = window or self.grid.whole
        bands = self.bands if indexes is None else [self.bands[index] for index in indexes]
        groups = _by_source(bands)
        values = np.empty((len(bands) if len(groups) != 1 else 0, *window.shape), np.float32)
        for source, places in groups.items():
            reader = partial(_physical, [bands[place] for place in places])
            if (offset := self.grid.offset_in(source.grid)) is not None:
                found = reader(window.shifted(*offset))
            else:
                found = resample(reader, len(places), source.grid, self.grid, window, self.resampling)
            if len(groups) == 1:
                return found
            values[places] = found
        return values

    def read_packed(self, window: Window) -> list[np.ndarray] | None:
        """Each band's numbers as stored, for a fast path; None where they would need resampling or padding."""
        packed: dict[int, np.ndarray] = {}
        for source, places in _by_source(self.bands).items():
            offset = self.grid.offset_in(source.grid)
            if offset is None or (own := window.shifted(*offset)).overlap(source.grid.whole) != own:
                return None
            packed.update(zip(places, source.read([self.bands[place].index for place in places], own), strict=True))
        return [packed[place] for place in range(len(self))]

    def at_points(self, x: ArrayLike, y: ArrayLike, crs: str = LONLAT, bilinear: bool = False) -> np.ndarray:
        """Values of shape (bands, points), NaN outside the grid."""
        rows, cols = np.broadcast_arrays(*self.grid.position(np.ravel(x), np.ravel(y), crs))
        return at_positions(self.read, len(self), self.grid, rows, cols, bilinear)


Label = str | date | np.datetime64


def as_time(moment: date | np.datetime64) -> datetime:
    time: datetime = np.array(moment, "datetime64[s]").item()
    return time


def _by_source(bands: Sequence[Band]) -> dict[Source, list[int]]:
    places = defaultdict(list)
    for place, band in enumerate(bands):
        places[band.source].append(place)
    return places


def _physical(bands: Sequence[Band], window: Window) -> np.ndarray:
    """Bands of one source, on its own grid."""
    source = bands[0].source
    inside = window.overlap(source.grid.whole)
    values = np.empty((len(bands), *window.shape), np.float32)
    if inside != window:
        values.fill(np.nan)
    if inside is not None:
        packed = source.read([band.index for band in bands], inside)
        for band, numbers, plane in zip(bands, packed, values, strict=True):
            band.physical(numbers, out=plane[inside.within(window).slices])
    return values
