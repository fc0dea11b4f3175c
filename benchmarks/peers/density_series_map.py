"""Each cell of a stack as a station: series features by pandas, then LightGBM with as many trees as we ship."""

import numpy as np
import pandas as pd
import rasterio

from .density_estimate import predict, series_features


def run(values):
    with rasterio.open(values["INPUT"]) as source:
        cube, profile, dates = source.read(), source.profile, pd.to_datetime(source.descriptions)
    cell, day = np.divmod(np.arange(cube.size), len(cube))
    days = pd.DataFrame({"station": cell, "date": dates[day], "depth_cm": cube.transpose(1, 2, 0).ravel()})
    density = predict("density_kg_m3", series_features(days)).reindex(days.index).to_numpy("float32")
    with rasterio.open(values["OUTPUT"], "w", **profile) as out:
        out.write(density.reshape(*cube.shape[1:], -1).transpose(2, 0, 1))
