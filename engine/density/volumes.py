"""Water volumes by zone and elevation band, each with the area on which it was observed."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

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
        areas = np.nan_to_num(cell_areas_m2(self.grid, window)).ravel()
        flat = swe_mm.reshape(*swe_mm.shape[:2], -1)
        planes = np.concatenate([np.fmax(flat, 0), ~np.isnan(flat[:1])])
        found = {(WHOLE_MAP, ALL): _columns(np.einsum("pdc,c->pd", planes, areas), areas.sum())}
        if not (self.zones or self.dem):
            return found
        zone = np.full(1, WHOLE_MAP)
        cell: np.ndarray | slice = slice(None)
        if self.zones:
            weights = self.zones.weights(window)
            zone, cell, areas = weights.zone, weights.cell, weights.area_m2
            planes = planes.take(weights.cell, axis=2)
        band = np.full(1, ALL)
        if self.dem:
            elevation = self.dem.read(window, [0]).ravel()[cell]
            band = np.where(np.abs(elevation) < 9000, np.floor(elevation / self.band_m), UNKNOWN).astype(np.int32)
        zone, band = np.broadcast_arrays(zone, band)
        for key, sums in _grouped(zone, band, planes, areas).items():
            found[key] = sums
            if self.zones and self.dem:
                found[key[0], ALL] = found.get((key[0], ALL), 0) + sums
        return found

    def check_size(self, dates: int) -> None:
        rows = dates * (len(self.zones.names) if self.zones else 1) * (1 + bool(self.dem) * 1000 // self.band_m)
        if rows > _MOST_ROWS:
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


def _grouped(zone: np.ndarray, band: np.ndarray, planes: np.ndarray, area_m2: np.ndarray) -> dict[Key, np.ndarray]:
    """Neighbouring cells mostly share their zone and band, so runs of them are summed first, and only those sorted."""
    if not area_m2.size:
        return {}
    runs = np.flatnonzero(np.append(True, (zone[1:] != zone[:-1]) | (band[1:] != band[:-1])))
    order = np.lexsort([band[runs], zone[runs]])
    keys = np.column_stack([zone[runs], band[runs]])[order]
    firsts = np.flatnonzero(np.append(True, (keys[1:] != keys[:-1]).any(axis=1)))
    sums, areas = (
        np.add.reduceat(np.add.reduceat(values, runs, axis=-1)[..., order], firsts, axis=-1)
        for values in (planes * area_m2, area_m2)
    )
    return {tuple(key): _columns(sums[..., at], areas[at]) for at, key in enumerate(keys[firsts].tolist())}


def _columns(sums: np.ndarray, area_m2: float) -> np.ndarray:
    return np.vstack([sums[:3] / 1000, sums[3], np.full(sums.shape[1], area_m2)])
