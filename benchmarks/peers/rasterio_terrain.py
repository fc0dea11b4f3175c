"""Horn's slope with scipy, and six averaging warps onto the grid, with the whole DEM in memory."""

import numpy as np
import rasterio
from rasterio.warp import Resampling, reproject
from scipy.ndimage import sobel


def run(values):
    with rasterio.open(values["INPUT"]) as dem, rasterio.open(values["GRID"]) as grid:
        heights = dem.read(1)
        east, south = (sobel(heights, axis) / (8 * dem.res[0]) for axis in (1, 0))
        gradient = np.maximum(np.hypot(east, south), 1e-12)
        slope = np.degrees(np.arctan(gradient))
        means = np.zeros((6, *grid.shape))
        places = {"src_transform": dem.transform, "src_crs": dem.crs, "dst_transform": grid.transform}
        parts = heights, slope, -east / gradient, south / gradient, heights.astype(float) ** 2, slope**2
        for part, mean in zip(parts, means, strict=True):
            reproject(part, mean, **places, dst_crs=grid.crs, resampling=Resampling.average)
        aspect = np.degrees(np.arctan2(means[2], means[3])) % 360
        deviations = np.sqrt(np.maximum(means[4:] - means[:2] ** 2, 0))
        with rasterio.open(values["OUTPUT"], "w", **{**grid.profile, "count": 5}) as out:
            out.write(np.array([*means[:2], aspect, *deviations], "float32"))
