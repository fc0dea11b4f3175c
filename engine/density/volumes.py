"""Water volumes by zone and elevation band, each with the area on which it was observed."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..analysis.coverage import spread
from ..analysis.zones import ZoneCover
from ..errors import InputError
from ..io.areas import cell_areas_m2
from ..io.grid import Grid, Window
from ..io.stack import Stack

WHOLE_MAP = -1  # as a zone's number
ALL, UNKNOWN = -(2**20), 2**20 - 1  # as an elevation band's number; the others are elevation // band height

Key = tuple[int, int]
_MOST_ROWS = 5_000_000


@dataclass(frozen=True)
class Regions:
    """The whole map, the zones, and the elevation bands of each zone (or of the whole map, if there are no zones)."""

    grid: Grid
    zones: ZoneCover | None
    dem: Stack | None
    band_m: int

    def sums(self, window: Window, swe_mm: np.ndarray) -> dict[Key, np.ndarray]:
        """For SWE and the ends of its interval, (3, dates, height, width), an array (5, dates) for each region.

        Its rows are the three volumes in m³, the observed m² and the m² on the grid.
        """
        band = np.full(1, ALL)
        # The window is cut into stretches of a row, each in one band and covered evenly by any zone that it is in.
        cuts = np.zeros(window.height * window.width + 1, bool)
        cuts[:: window.width] = True
        if self.dem:
            band = np.floor(self.dem.read(window).ravel() / self.band_m)
            band[np.isnan(band)] = UNKNOWN
            cuts[1:-1] |= band[1:] != band[:-1]
        if self.zones:
            zone, row, col, length, fraction = self.zones.runs_in(window)
            first = row * window.width + col
            cuts[first] = cuts[first + length] = True
        edges = np.flatnonzero(cuts)
        sums = _stretch_sums(swe_mm, cell_areas_m2(self.grid, window), edges)
        found = {(WHOLE_MAP, ALL): sums.sum(axis=-1)}
        band = band.take(edges[:-1], mode="clip").astype(int)
        if self.zones:
            start, stop = np.searchsorted(edges, [first, first + length])
            stretch, run = spread(start, stop - start)
            zone, band, sums = zone[run], band[stretch], sums[..., stretch] * fraction[run]
            if self.dem:
                found |= _grouped(zone, np.full_like(band, ALL), sums)
        else:
            zone = np.full_like(band, WHOLE_MAP)
        return found | _grouped(zone, band, sums)

    def check_size(self, dates: int, met: Collection[Key] = ()) -> None:
        """Every zone has rows from the start, and an elevation band once a block has `met` it."""
        if dates * max(len(self.zones.names) if self.zones else 1, len(met)) > _MOST_ROWS:
            raise InputError(
                f"The table of volumes would have over {_MOST_ROWS:,} rows. Use fewer zones or dates, or wider bands."
            )

    def table(self, sums: dict[Key, np.ndarray], dates: np.ndarray) -> dict[str, Any]:
        """A row for each region and date. Zones that miss the map have rows too, with nothing observed."""
        if self.zones:
            unseen = {(zone, ALL): np.zeros((5, dates.size)) for zone in range(len(self.zones.names))}
            sums = {key: value for key, value in (unseen | sums).items() if key[0] != WHOLE_MAP}
        keys = sorted(sums)
        zone, band = np.repeat(keys, dates.size, axis=0).T
        volume, low, high, observed, area = np.concatenate([sums[key] for key in keys], axis=1)
        if self.zones:
            area = np.where(band == ALL, self.zones.area_m2[zone], area)
        seen = np.where(observed > 0, 1.0, np.nan)
        bottom = np.where((band == ALL) | (band == UNKNOWN), np.nan, band * self.band_m)
        labels = {ALL: "all", UNKNOWN: "unknown"}
        labels |= {one: f"{one * self.band_m} to {(one + 1) * self.band_m} m" for _, one in keys if one not in labels}
        return {
            "zone": np.array(self.zones.names if self.zones else ["Whole map"], object)[zone],
            "date": np.tile(dates, len(keys)),
            "elevation_band": np.array([labels[one] for one in band], object),
            "elevation_from_m": bottom,
            "area_km2": np.round(area / 1e6, 6),
            "observed_fraction": np.round(np.minimum(observed / np.where(area > 0, area, np.nan), 1), 4),
            "mean_swe_mm": np.round(1000 * volume / (observed * seen), 2),
            "volume_m3": np.round(volume * seen, 1),
            "volume_low_m3": np.round(low * seen, 1),
            "volume_high_m3": np.round(high * seen, 1),
        }


def _stretch_sums(swe_mm: np.ndarray, areas_m2: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """The rows of `Regions.sums` for the cells between each edge and the next, as (5, dates, stretches)."""
    # Where all cells of a row have one area, as in most grids, it multiplies the sums and not the cells.
    even = areas_m2.strides[1] == 0
    areas = np.nan_to_num(areas_m2[edges[:-1] // areas_m2.shape[1], 0] if even else areas_m2.ravel())
    flat = swe_mm.reshape(*swe_mm.shape[:2], -1)
    unknown = np.isnan(flat[0])

    def summed(values: np.ndarray) -> np.ndarray:
        sums = np.add.reduceat(values if even else values * areas, edges[:-1], axis=-1, dtype=float)
        return sums * areas if even else sums

    whole = np.diff(edges) * areas if even else np.add.reduceat(areas, edges[:-1])
    whole = np.broadcast_to(whole, (len(unknown), whole.size))
    if not unknown.any():
        return np.stack([*summed(flat) / 1000, whole, whole])
    return np.stack([*summed(np.fmax(flat, 0)) / 1000, summed(~unknown), whole])


def _grouped(zone: np.ndarray, band: np.ndarray, sums: np.ndarray) -> dict[Key, np.ndarray]:
    if not zone.size:
        return {}
    order = np.lexsort([band, zone])
    keys = np.column_stack([zone, band])[order]
    firsts = np.flatnonzero(np.append(True, (keys[1:] != keys[:-1]).any(axis=1)))
    totals = np.add.reduceat(sums[..., order], firsts, axis=-1)
    return {tuple(key): totals[..., at] for at, key in enumerate(keys[firsts].tolist())}
