"""The paper's forest, or brightening over the 10th percentile of blue, with the whole season in memory.

It judges each pixel alone. Nivalis also checks every file's CRS and scale, and tells haze from snow by its texture.
"""

from functools import cache
from pathlib import Path

import geopandas
import numpy as np
import pandas as pd
import rasterio
from rasterio.features import geometry_mask
from rasterio.vrt import WarpedVRT
from sklearn.ensemble import RandomForestClassifier


@cache
def forest(table):
    pixels = pd.read_csv(table).to_numpy()
    return RandomForestClassifier(10, max_depth=10, max_features=4).fit(pixels[:, :4], pixels[:, 4])


def read_on(path, grid):
    with rasterio.open(path) as source:
        if source.transform == grid["transform"]:
            return source.read()
        with WarpedVRT(source, **grid) as warped:
            return warped.read()


def mask_of(path):
    return path.with_name(path.name.split("_3B_")[0] + "_3B_udm2_clip.tif")


def snow_in(bands, clear, model):
    """From (scenes, bands, pixels) to (scenes, pixels)."""
    blue = np.where(clear, bands[:, 0], np.nan)
    baseline = np.take_along_axis(np.sort(blue, axis=0), (clear.sum(axis=0) // 10)[None], axis=0)
    snow = blue - baseline > 0.06
    snow[clear] |= model.predict(bands.transpose(0, 2, 1)[clear]) == 1
    return snow


def run(values):
    paths = sorted(Path(values["FOLDER"]).glob("*_SR_*.tif"))
    model = forest(Path(values["FOLDER"]).parent / "pixels.csv")
    with rasterio.open(paths[0]) as first:
        grid = {"crs": first.crs, "transform": first.transform, "width": first.width, "height": first.height}
    shapes = geopandas.read_file(values["ZONES"]).geometry
    zone = ~geometry_mask(shapes, (grid["height"], grid["width"]), grid["transform"])
    bands = np.array([read_on(path, grid)[:, zone] for path in paths]) / np.float32(1e4)
    clear = np.array([read_on(mask_of(path), grid)[:2, zone].any(axis=0) for path in paths])
    snow = snow_in(bands, clear, model)
    table = pd.DataFrame(
        {"date": [path.name[:8] for path in paths], "snow": snow.sum(axis=1), "seen": clear.sum(axis=1)}
    )
    days = table.groupby("date").sum()
    (days.snow / days.seen).to_csv(values["OUTPUT"])
