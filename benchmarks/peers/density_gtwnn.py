"""GTWNN as a plain script: a k-d tree in degrees and days, with the equations in numpy, a day at a time."""

import numpy as np
import pandas as pd
import rasterio
from scipy.spatial import cKDTree


def run(values):
    days, dates = pd.read_csv(values["INPUT"], parse_dates=["date"]), pd.date_range(values["START"], values["END"])
    with rasterio.open(values["PREDICTORS"][0]) as source:
        cube, profile = source.read(), source.profile
        rows, cols = map(np.array, rasterio.transform.rowcol(source.transform, days["lon"], days["lat"]))
        lon, lat = map(np.ravel, source.xy(*np.indices(source.shape).reshape(2, -1)))
    inside = (rows >= 0) & (rows < cube.shape[1]) & (cols >= 0) & (cols < cube.shape[2])
    days, x = days[inside], cube[:, rows[inside], cols[inside]].T
    cells, x = ((one - x.min(0)) / np.ptp(x, axis=0) for one in (cube.reshape(len(cube), -1).T, x))
    per_day, density = values["PHI"] ** 0.5, days["density_kg_m3"].to_numpy()
    tree = cKDTree(np.column_stack([days["lon"], days["lat"], (days["date"] - dates[0]).dt.days * per_day]))
    with rasterio.open(values["OUTPUT"], "w", **{**profile, "count": len(dates)}) as out:
        for day in range(len(dates)):
            found = np.empty(lon.size, "float32")
            for part in np.array_split(np.arange(lon.size), 64):
                places = np.column_stack([lon[part], lat[part], np.full(part.size, day * per_day)])
                distance, index = tree.query(places, values["NEIGHBOURS"], workers=-1)
                alike = np.exp(-0.5 * ((x[index] - cells[part, None]) ** 2).sum(2) / values["SPREAD"] ** 2)
                weights = (1 - (distance / distance[:, -1:]) ** 2) ** 2 * alike
                found[part] = (weights * density[index]).sum(1) / weights.sum(1)
            out.write(found.reshape(cube.shape[1:]), day + 1)
