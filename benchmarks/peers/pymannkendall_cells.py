"""pymannkendall's test, which includes Sen's slope, for one cell after another."""

import numpy as np
import pymannkendall
import rasterio


def run(values):
    with rasterio.open(values["INPUT"]) as source:
        years, profile = source.read(), source.profile
    found = np.empty((3, *years.shape[1:]), np.float32)
    for row, col in np.ndindex(years.shape[1:]):
        test = pymannkendall.original_test(years[:, row, col])
        found[:, row, col] = test.slope, test.Tau, test.p
    with rasterio.open(values["OUTPUT"], "w", **{**profile, "count": 3}) as out:
        out.write(found)
