"""Synthetic snow stations in the invented range, with daily records."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import pandas as pd

from ..io.crs import LONLAT, transform
from ..io.tables.writing import write_table
from .mountains import RANGE, elevation_m
from .winter import WATER_YEAR, winter

CONTENTS = {
    "synthetic_stations.csv": "daily depth, SWE, density and weather at 60 stations",
    "synthetic_station_export.csv": "twelve of them as exported: in inches, without positions, with faults",
    "synthetic_station_sites.csv": "the positions of the stations",
}

_COUNT = 60
_EXPORTED = 12


def station_sites() -> pd.DataFrame:
    """`x` and `y` are in the range's CRS."""
    rows, cols = np.random.default_rng(30).uniform(0.03, 0.97, (2, _COUNT))
    x, y = RANGE.xy(rows * RANGE.height, cols * RANGE.width)
    lon, lat = transform(x, y, RANGE.crs, LONLAT)
    names = [f"S{number:02}" for number in range(1, _COUNT + 1)]
    places = {"x": x, "y": y, "lon": lon.round(5), "lat": lat.round(5)}
    return pd.DataFrame({"station": names, **places, "elevation_m": elevation_m(x, y).round()})


def station_records(water_year: int = WATER_YEAR) -> pd.DataFrame:
    """Station by station, with the errors of a depth sensor and a snow pillow. Density needs 10 cm of snow."""
    sites = station_sites()
    days = list(winter(sites["x"], sites["y"], water_year))

    def series(name: str) -> np.ndarray:
        return np.array([getattr(day, name) for day in days]).T.ravel()

    random = np.random.default_rng([31, water_year])
    depth = (series("depth_cm") * random.normal(1, 0.02, _COUNT * len(days))).round()
    swe = (series("swe_mm") * random.normal(1, 0.01, _COUNT * len(days))).round(1)
    records = sites.loc[sites.index.repeat(len(days)), ["station", "lon", "lat", "elevation_m"]].reset_index(drop=True)
    records.insert(1, "date", np.tile([day.date for day in days], _COUNT).astype("datetime64[s]"))
    return records.assign(
        depth_cm=depth,
        swe_mm=swe,
        density_kg_m3=(100 * swe / np.where(depth >= 10, depth, np.nan)).round(),
        temperature_c=series("temperature_c").round(1),
        precipitation_mm=series("precipitation_mm").round(1),
    )


def write(folder: Path) -> None:
    records = station_records()
    write_table(folder / "synthetic_stations.csv", records)
    write_table(folder / "synthetic_station_sites.csv", station_sites().drop(columns=["x", "y"]))
    some = records.iloc[: len(records) // _COUNT * _EXPORTED]
    depth, swe = (some["depth_cm"].to_numpy() / 2.54).round(), (some["swe_mm"].to_numpy() / 25.4).round(2)
    faults = np.random.default_rng(32).choice(np.flatnonzero(depth > 15), 24, replace=False)
    depth[faults[:6]] += 90
    depth[faults[6:9]] = 2950
    swe[faults[9:]] = -9999
    export = {
        "Station": some["station"],
        "Date": some["date"].dt.strftime("%m/%d/%Y"),
        "Snow Depth (in)": depth,
        "Snow Water Equivalent (in)": swe,
    }
    write_table(folder / "synthetic_station_export.csv", export)
