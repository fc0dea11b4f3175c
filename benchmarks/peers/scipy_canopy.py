"""Signed distance to the canopy edge with two whole-raster distance transforms."""

import numpy as np
import rasterio
from scipy.ndimage import distance_transform_edt


def signed_distance(heights, cell_m):
    canopy = heights > 2
    return (distance_transform_edt(~canopy, cell_m) - distance_transform_edt(canopy, cell_m)).astype(np.float32)


def run(values):
    with rasterio.open(values["INPUT"]) as source:
        distance = signed_distance(source.read(1), source.res[0])
        profile = source.profile | {"compress": "deflate", "zlevel": 1}
    with rasterio.open(values["OUTPUT"], "w", **profile) as target:
        target.write(distance, 1)
