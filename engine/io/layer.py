"""A raster layer as plain data: its file, and what the user set on the layer that the file does not say."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace

from .band import Band


@dataclass(frozen=True)
class RasterLayer:
    """`nodata` holds (band index, low, high) in scaled values, as QGIS shows them.

    `ignored_nodata` lists the bands whose own nodata value the user switched off.
    """

    name: str
    crs: str | None = None
    nodata: tuple[tuple[int, float, float], ...] = ()
    ignored_nodata: tuple[int, ...] = ()

    @classmethod
    def of(cls, source: RasterLayer | str | os.PathLike[str]) -> RasterLayer:
        return source if isinstance(source, RasterLayer) else cls(os.fspath(source))

    def __fspath__(self) -> str:
        return self.name

    def __str__(self) -> str:
        return self.name

    def override(self, bands: Sequence[Band]) -> list[Band]:
        """The file's bands with the layer's nodata settings. Call it before changing a band's scale."""
        return [self._overridden(band) for band in bands] if self.nodata or self.ignored_nodata else list(bands)

    def _overridden(self, band: Band) -> Band:
        excluded = list(band.excluded)
        for index, *limits in self.nodata:
            if index == band.index:
                low, high = sorted((limit - band.offset) / band.scale for limit in limits)
                # Unscaling is not exact, and neither is a float32 that the user typed in decimal.
                excluded.append((low - 2e-7 * abs(low), high + 2e-7 * abs(high)))
        return replace(band, excluded=tuple(excluded), nodata=() if band.index in self.ignored_nodata else band.nodata)
