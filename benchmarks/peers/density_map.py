"""Sturm's formula over the whole raster: the usual way to get density from depth, and far less work than a model."""

import numpy as np
import rasterio


def run(values):
    with rasterio.open(values["INPUT"]) as source:
        depth_cm, profile = source.read(1) * 100, source.profile
    density = np.where(depth_cm > 0, 223.7 + 373.8 * (1 - np.exp(-0.0012 * depth_cm - 0.0038 * 60)), np.nan)
    with rasterio.open(values["OUTPUT"], "w", **profile) as out:
        out.write(density.astype("float32"), 1)
