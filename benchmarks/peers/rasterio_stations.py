"""Rasters read whole and indexed at the stations; for a validation, with the errors by month and year."""

import numpy as np
import pandas as pd
import rasterio


def sampled(path, table):
    with rasterio.open(path) as raster:
        cols, rows = ~raster.transform * (table["lon"].to_numpy(), table["lat"].to_numpy())
        bands = pd.Index(raster.descriptions).get_indexer(table["date"]) if raster.count > 1 else 0
        return raster.read()[bands, rows.astype(int), cols.astype(int)]


def run(values):
    table = pd.read_csv(values.get("STATIONS", values["INPUT"]))
    for number, path in enumerate(values.get("RASTERS", [values["INPUT"]])):
        table[f"raster{number}"] = sampled(path, table)
    if "STATIONS" in values:
        table = table.assign(residual=(table["raster0"] - table["swe_mm"]).round(3)).dropna()
        errors = pd.DataFrame(
            {"bias": table["residual"], "mae": table["residual"].abs(), "mse": table["residual"] ** 2}
        )
        dates = pd.to_datetime(table["date"]).dt
        for groups in (dates.month, dates.year, table["station"], np.floor(table["swe_mm"] / 200)):
            errors.groupby(groups).mean()
    table.to_csv(values["OUTPUT"], index=False)
