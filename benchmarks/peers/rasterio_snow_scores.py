"""Counts of agreement by canopy class, depth threshold and meadow, on whole arrays."""

import geopandas
import numpy as np
import pandas as pd
import rasterio
from rasterio.features import rasterize

from .scipy_canopy import signed_distance


def run(values):
    with rasterio.open(values["INPUT"]) as source:
        snow, profile, place = source.read(1), source.profile, source.transform
    depth, heights = (rasterio.open(values[name]).read(1) for name in ("DEPTH", "CANOPY"))
    codes = 2 * (depth >= 0.1).astype(np.uint8) + snow
    with rasterio.open(values["OUTPUT"], "w", **profile | {"compress": "deflate", "zlevel": 1}) as target:
        target.write(codes, 1)
    edges = np.digitize(signed_distance(heights, place.a), [-9, -3, 0, 3, 9, 15, 27, 100])
    by_edge = np.bincount((4 * edges + codes).ravel())
    open_depth, open_snow = depth[heights <= 2], snow[heights <= 2]
    by_threshold = [np.bincount(2 * (open_depth >= cm / 100).astype(np.uint8) + open_snow) for cm in range(1, 16)]
    meadows = geopandas.read_file(values["ZONES"])
    numbers = rasterize(
        zip(meadows.geometry, meadows.index + 1, strict=True), snow.shape, transform=place, dtype="int32"
    )
    _, false, missed, hits = (
        np.bincount((4 * numbers + codes).ravel(), minlength=4 * len(meadows) + 4).reshape(-1, 4)[1:].T
    )
    table = {"area": meadows.area, "ratio": meadows.length / meadows.area, "f1": 2 * hits / (2 * hits + false + missed)}
    pd.DataFrame(table).to_csv(values["MEADOW_SCORES"])
    return by_edge, by_threshold
