"""Depth × density in memory, with basins burnt into the grid and pandas for the sums by basin and band."""

import geopandas
import pandas as pd
import rasterio
from rasterio.features import rasterize


def run(values):
    with rasterio.open(values["INPUT"]) as depth, rasterio.open(values["DENSITY"]) as density:
        metres, profile, area = depth.read(1), depth.profile, depth.res[0] * depth.res[1]
        swe = metres * density.read(1)
    with rasterio.open(values["OUTPUT"], "w", **profile) as out:
        out.write(swe, 1)
    basins = geopandas.read_file(values["ZONES"]).to_crs(profile["crs"])
    zone = rasterize(zip(basins.geometry, basins.index + 1, strict=True), swe.shape, transform=profile["transform"])
    with rasterio.open(values["DEM"]) as dem:
        band = dem.read(1) // 250
    planes = {"zone": zone, "band": band, "swe": swe, "low": swe - 70.5 * metres, "high": swe + 70.5 * metres}
    cells = pd.DataFrame({name: plane.ravel() for name, plane in planes.items()})
    groups = cells[cells["zone"] > 0].groupby(["zone", "band"])
    (groups.sum() * area / 1000).assign(observed=groups["swe"].count() / groups.size()).to_csv(values["TABLE"])
