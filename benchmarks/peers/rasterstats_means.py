"""Zonal means with rasterstats, from the raster in memory, which is its fastest way."""

import geopandas
import numpy as np
import rasterio
from rasterstats import zonal_stats


def run(values):
    with rasterio.open(values["INPUT"]) as source:
        zones = geopandas.read_file(values["ZONES"]).to_crs(source.crs)
        return zonal_stats(zones.geometry, source.read(1), affine=source.transform, nodata=np.nan, stats="mean")
