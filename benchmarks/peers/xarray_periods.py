"""The same monthly statistics with xarray: a raster of means, and a table of all five over the area."""

import pandas as pd
import rasterio
import xarray as xr


def run(values):
    with rasterio.open(values["INPUT"]) as source:
        swe = xr.DataArray(source.read(), {"time": pd.to_datetime(source.descriptions)}, ("time", "y", "x"))
        profile = source.profile
    months = swe.resample(time="MS")
    count, mean = months.count(), months.mean()
    days = mean.time.dt.days_in_month
    snow_days = (swe > 0).resample(time="MS").sum() / count * days
    found = xr.Dataset({"mean": mean, "maximum": months.max(), "cv": months.std() / mean, "snow_days": snow_days})
    found = found.where(count >= 0.7 * days).dropna("time", how="all")
    found["anomaly"] = found["mean"].groupby("time.month") - found["mean"].groupby("time.month").mean()
    found.mean(["y", "x"]).to_dataframe().to_csv(values["TABLE"])
    with rasterio.open(values["OUTPUT"], "w", **{**profile, "count": found.time.size}) as out:
        out.write(found["mean"].values.astype("float32"))
