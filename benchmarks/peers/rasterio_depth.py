"""Day by day: netCDF4 reads, rasterio interpolates and writes, numpy screens, and Chang or onnxruntime gives depth."""

from collections import defaultdict
from pathlib import Path

import netCDF4
import numpy as np
import onnxruntime
import rasterio
from rasterio.warp import Resampling, reproject, transform

CLASSES = np.array([8, 4, 4, 4, 4, 4, 3, 3, 4, 1, 1, 7, 5, 6, 5, 9, 2, 8], np.float32)


def read(path, grid):
    with netCDF4.Dataset(path) as file:
        kelvins, x, y = file["TB"][0].astype("f4").filled(np.nan), file["x"][:2], file["y"][:2]
    if kelvins.shape == grid.shape:
        return kelvins
    cell, fine = x[1] - x[0], np.empty(grid.shape, "f4")
    places = {
        "src_transform": rasterio.Affine(cell, 0, x[0] - cell / 2, 0, -cell, y[0] + cell / 2),
        "src_crs": grid.crs,
    }
    places |= {"dst_transform": grid.transform, "dst_crs": grid.crs}
    return reproject(kelvins, fine, **places, src_nodata=np.nan, resampling=Resampling.bilinear)[0]


def static_predictors(values, grid, trees, cover):
    with rasterio.open(values["DEM"]) as dem:
        heights = dem.read(1).astype("f4")
    south, east = np.gradient(heights, grid.res[0])
    rows, cols = np.indices(grid.shape) + 0.5
    lon, lat = np.reshape(
        transform(grid.crs, "EPSG:4326", *(grid.transform * (cols.ravel(), rows.ravel()))), (2, 700, -1)
    )
    slope, aspect = np.degrees(np.arctan(np.hypot(east, south))), np.degrees(np.arctan2(-east, south)) % 360
    return np.stack([lon, lat, heights, slope, aspect, trees, cover], axis=-1).astype("f4")


def run(values):
    days = defaultdict(dict)
    for path in Path(values["FOLDER"]).glob("*.nc"):
        channel, day = path.name.split("_")[7:9]
        days[day][channel] = path
    with rasterio.open(values["LAND_COVER"]) as grid, rasterio.open(values["TREE_COVER"]) as forest:
        cover, trees, profile = CLASSES[grid.read(1)], forest.read(1), grid.profile
    if "MODEL" in values:
        session, static = onnxruntime.InferenceSession(values["MODEL"]), static_predictors(values, grid, trees, cover)
    profile |= {"count": len(days), "compress": "deflate", "zlevel": 1, "interleave": "band", "blockysize": 128}
    last_seen = np.full(grid.shape, -99)
    with (
        rasterio.open(values["OUTPUT"], "w", **{**profile, "dtype": "float32", "nodata": np.nan}) as depths,
        rasterio.open(values["REASON"], "w", **{**profile, "dtype": "uint8"}) as reasons,
    ):
        for number, day in enumerate(sorted(days), 1):
            tb = {channel: read(path, grid) for channel, path in days[day].items()}
            gradient, polarisation = tb["19V"] - tb["37V"], tb["19V"] - tb["19H"]
            tests = {
                5: cover >= 8,
                6: np.isnan(gradient + polarisation + tb["22V"] + tb["37H"]),
                1: gradient <= 0,
                2: (tb["22V"] > 258) | ((tb["22V"] >= 254) & (gradient <= 2)),
                3: (polarisation >= 18) & (gradient <= 10),
                4: (polarisation >= 8) & (gradient <= 2),
            }
            why = np.select(list(tests.values()), list(tests)).astype("u1")
            snow, bare = why == 0, np.isin(why, (1, 3, 4))
            doubted = bare & ((trees >= 50) | (number - last_seen <= 7))
            depth = np.where(bare & ~doubted, np.float32(0), np.float32(np.nan))
            if "MODEL" in values:
                rows = np.column_stack([*(tb[name][snow] for name in ("19H", "19V", "37H", "37V")), static[snow]])
                depth[snow] = np.maximum(session.run(None, {"features": rows})[0][:, 0], 0)
            else:
                depth[snow] = np.maximum(1.59 * (tb["19H"] - tb["37H"]), 0)[snow]
            last_seen[depth > 0] = number
            why[doubted] += 10
            depths.write(depth, number)
            reasons.write(why, number)
