"""Ancillary rasters warped by rasterio, and LightGBM per class with the same three cross-validations."""

from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
import rasterio
from rasterio.warp import Resampling, reproject, transform
from sklearn.model_selection import GroupKFold, KFold

from .rasterio_depth import CLASSES

EASE, CELL = "+proj=laea +lat_0=90 +lon_0=0 +R=6371228", 25067.525
CHANNELS, STATIC = ["19H", "19V", "37H", "37V"], ["lon", "lat", "elevation", "slope", "aspect", "trees"]
SETTINGS = {"n_estimators": 150, "learning_rate": 0.06, "num_leaves": 16, "min_child_samples": 5, "extra_trees": True}


def matchups(values):
    frame = pd.read_csv(values["INPUT"])
    x, y = np.array(transform("EPSG:4326", EASE, frame.lon, frame.lat))
    rows, cols = (360.5 - y / CELL).astype(int), (360.5 + x / CELL).astype(int)
    for channel in CHANNELS:
        paths = [Path(values["FOLDER"], f"EASE-F17-NL2014032{half}-V2.{channel}") for half in "DA"]
        morning, evening = (np.fromfile(path, "<u2").reshape(721, 721)[rows, cols] / 10 for path in paths)
        frame[channel] = np.where(morning > 0, morning, evening)
    top, left = rows.min(), cols.min()
    corner = rasterio.Affine(CELL, 0, (left - 360.5) * CELL, 0, -CELL, (360.5 - top) * CELL)

    def at_stations(source, pixels, how=Resampling.average, nodata=np.nan):
        cells = np.empty((rows.max() - top + 1, cols.max() - left + 1), pixels.dtype)
        places = {"src_transform": source.transform, "src_crs": source.crs, "dst_transform": corner, "dst_crs": EASE}
        reproject(pixels, cells, **places, src_nodata=nodata, resampling=how)
        return cells[rows - top, cols - left]

    with rasterio.open(values["DEM"]) as dem:
        heights = dem.read(1, masked=True).astype("f4").filled(np.nan)
        south, east = np.gradient(heights, dem.res[0] * 111_195)
        east /= np.cos(np.radians(90 - (np.arange(dem.height) + 0.5) * dem.res[0]))[:, None]
        frame["elevation"] = at_stations(dem, heights)
        frame["slope"] = at_stations(dem, np.degrees(np.arctan(np.hypot(east, south))))
        frame["aspect"] = np.degrees(np.arctan2(at_stations(dem, -east), at_stations(dem, south))) % 360
    with rasterio.open(values["TREE_COVER"]) as trees, rasterio.open(values["LAND_COVER"]) as cover:
        frame["trees"] = at_stations(trees, trees.read(1, masked=True).astype("f4").filled(np.nan))
        # As floats, the commonest class of a hemisphere takes two minutes.
        classes = CLASSES.astype("u1").take(cover.read(1), mode="clip")
        frame["cover"] = at_stations(cover, classes, Resampling.mode, 0)
    return frame[frame["19H"] > 0].reset_index(drop=True)


def fit(rows, names):
    threads = -1 if len(rows) > 10_000 else 1
    return lightgbm.LGBMRegressor(**SETTINGS, verbose=-1, n_jobs=threads).fit(rows[names].to_numpy(), rows.depth_cm)


def run(values):
    frame = matchups(values)
    own = [code for code, count in frame.cover.value_counts().items() if count >= 300 and code <= 6]
    blocks = list(GroupKFold(5).split(frame, groups=frame.lon // 2 * 1000 + frame.lat // 2))
    shuffled, errors = list(KFold(5, shuffle=True, random_state=0).split(frame)), []
    for names, folds in ((CHANNELS + STATIC, blocks), (STATIC, blocks), (CHANNELS + STATIC, shuffled)):
        estimates = pd.Series(np.nan, frame.index)
        for train, test in ((frame.iloc[train], frame.iloc[test]) for train, test in folds):
            estimates[test.index] = fit(train, names).booster_.predict(test[names].to_numpy())
            for code in own:
                if len(rows := test[test.cover == code]):
                    model = fit(train[train.cover == code], names)
                    estimates[rows.index] = model.booster_.predict(rows[names].to_numpy())
        errors.append(np.sqrt(np.mean((estimates.clip(0) - frame.depth_cm) ** 2)))
    models = [fit(rows, CHANNELS + STATIC) for rows in (frame, *(frame[frame.cover == code] for code in own))]
    Path(values["OUTPUT"]).with_suffix(".txt").write_text("".join(one.booster_.model_to_string() for one in models))
    return errors
