"""mapsnowcover on a real scene, tiled up to the size of a whole PlanetScope scene."""

import numpy as np
from case import Case, real
from osgeo import gdal

from nivalis.engine.cover.mapping import map_snow_cover

SIDES = {"small": 2050, "large": 6500}


def prepare(folder, size, method):
    """Athabasca Glacier has snow, ice, rock and shadow, so no class is the easy bulk of the scene."""
    names = [f"optical/athabasca-hls/athabasca_2020253_{band}_S30.tif" for band in ("B02", "B03", "B04", "B8A")]
    tile = np.clip([gdal.Open(str(real(name))).ReadAsArray() for name in names], 1, None).astype(np.uint16)
    side, path = SIDES[size], folder / "20200909_180000_00_0000_3B_AnalyticMS_SR.tif"
    dataset = gdal.GetDriverByName("GTiff").Create(str(path), side, side, 4, gdal.GDT_UInt16, ["COMPRESS=LZW"])
    dataset.SetGeoTransform((477870, 3, 0, 5784480, 0, -3))
    dataset.SetProjection("EPSG:32611")
    dataset.WriteArray(np.pad(tile, [(0, 0), (0, side - tile.shape[1]), (0, side - tile.shape[2])], "wrap"))
    dataset.FlushCache()
    # planetsca's own forest, from the same pixels as ours.
    (folder / "pixels.csv").write_bytes(real("optical/yang-tuolumne-samples/sample_100K.csv").read_bytes())
    return {"INPUT": path, "CLOUD_FREE": True, "METHOD": method, "OUTPUT": folder / "snow.tif"}


def python(values):
    return map_snow_cover(values["INPUT"], values["OUTPUT"], cloud_free=True, method=values["METHOD"])


CASES = [
    Case(
        f"mapsnowcover, {method} model",
        "mapsnowcover",
        {"small": "4 megapixels, LZW", "large": "42 megapixels, LZW"},
        lambda folder, size, method=method: prepare(folder, size, method),
        python,
        {"planetsca": "planetsca_map"},
    )
    for method in ("general", "paper")
]
