"""Water volumes by zone and elevation band, each with the area on which it was observed."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..analysis.zones import Weights, ZoneCover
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
        known = ~np.isnan(flat[0])
        volumes = [np.einsum("dc,c->d", np.where(known, plane, np.float32(0)), areas) / 1000 for plane in flat]
        observed = np.einsum("dc,c->d", known, areas)
        found = {(WHOLE_MAP, ALL): np.array([*volumes, observed, np.full(len(known), areas.sum())])}
        if self.zones:
            weights = self.zones.weights(window)
            zone, cell, areas = weights.zone, weights.cell, weights.area_m2
            found |= _grouped(zone, np.full(zone.size, ALL), cell, areas, swe_mm)
        elif self.dem:
            zone, cell = np.full(areas.size, WHOLE_MAP), np.arange(areas.size)
        if self.dem:
            elevation = self.dem.read(window, [0]).ravel()[cell]
            band = np.where(np.abs(elevation) < 9000, np.floor(elevation / self.band_m), UNKNOWN)
            found |= _grouped(zone, band.astype(np.int64), cell, areas, swe_mm)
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


def _grouped(
    zone: np.ndarray, band: np.ndarray, cell: np.ndarray, area_m2: np.ndarray, swe_mm: np.ndarray
) -> dict[Key, np.ndarray]:
    combined = zone * 2**21 + (band - ALL)
    order = np.argsort(combined, kind="stable")
    first = np.diff(combined[order], prepend=combined.min(initial=0) - 1) > 0
    number, heads = np.cumsum(first) - 1, order[first]
    weights = Weights(heads.size, number, cell[order], np.ones(order.size), area_m2[order])
    totals, observed = weights.sums(swe_mm)
    area = np.broadcast_to(np.bincount(number, weights.area_m2, heads.size), observed[0].shape)
    columns = np.array([*(totals / 1000), observed[0], area])
    return {(int(zone[head]), int(band[head])): columns[..., place] for place, head in enumerate(heads)}
