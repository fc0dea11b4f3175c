"""Daily GlobSnow files cut to a region, with the options that xarray's guide gives for many files."""

from pathlib import Path

import pandas as pd
import rasterio
import xarray as xr


def run(values):
    files = sorted(Path(values["FOLDER"]).glob("*.nc"))
    west, east, south, north = map(float, values["EXTENT"].split(","))
    days = pd.to_datetime([file.name[:8] for file in files]).rename("time")
    quick = {"data_vars": ["swe"], "coords": "minimal", "compat": "override", "join": "override"}
    with xr.open_mfdataset(files, combine="nested", concat_dim=[days], **quick) as archive:
        swe = archive.swe.sel(x=slice(west, east), y=slice(south, north)).load()
    swe = swe.where(swe >= 0).astype("float32").values[:, ::-1]
    count, height, width = swe.shape
    transform = rasterio.transform.from_bounds(west, south, east, north, width, height)
    options = {"compress": "deflate", "zlevel": 1, "interleave": "band"}
    with rasterio.open(
        values["OUTPUT"], "w", "GTiff", width, height, count, None, transform, "float32", **options
    ) as out:
        out.write(swe)
