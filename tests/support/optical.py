"""Small synthetic PlanetScope scenes and vector files, written with plain GDAL."""

import json

import numpy as np

from .rasters import write

GRID = (500000, 3, 0, 5000000, 0, -3)
SHAPE = (48, 64)

# Blue, green, red and near-infrared.
LITTER, CROWN, SNOW = [0.05, 0.07, 0.1, 0.22], [0.03, 0.045, 0.06, 0.36], [0.85, 0.86, 0.85, 0.75]
GREEN_GRASS, DRY_GRASS, CLOUD = [0.035, 0.07, 0.05, 0.38], [0.14, 0.19, 0.27, 0.37], [0.85, 0.85, 0.84, 0.78]


def surface(spectrum, shape=SHAPE):
    return np.tile(np.reshape(spectrum, (4, 1, 1)), (1, *shape))


def woodland(floor, cover=0.8, shape=SHAPE):
    """Crowns of uneven density over a floor."""
    crowns = cover + np.random.default_rng(0).uniform(-0.1, 0.1, (shape[0] // 2, shape[1] // 2)).repeat(2, 0).repeat(
        2, 1
    )
    return surface(floor, shape) * (1 - crowns) + surface(CROWN, shape) * crowns


def veiled(reflectance, thickness):
    return reflectance * (1 - thickness) + surface(CLOUD, reflectance.shape[1:]) * thickness


def planet_scene(folder, day, reflectance, cloud=False, time="100000", transform=GRID, crs="EPSG:32632"):
    """`cloud` is True where the mask flags it; with None there is no mask."""
    folder.mkdir(exist_ok=True)
    stem = f"{day.replace('-', '')}_{time}_00_24aa_3B"
    if cloud is not None:
        mask = np.zeros((8, *reflectance.shape[1:]), np.uint8)
        mask[5], mask[7] = cloud, np.isnan(reflectance[0])
        mask[0] = 1 - mask[5]
        write(folder / f"{stem}_udm2.tif", mask, transform, crs)
    numbers = np.nan_to_num(reflectance * 10_000).round().astype(np.uint16)
    return write(folder / f"{stem}_AnalyticMS_SR.tif", numbers, transform, crs, nodata=0)


def box(row, col, height, width, transform=GRID):
    west, north, size = transform[0] + col * transform[1], transform[3] - row * transform[1], transform[1]
    east, south = west + width * size, north - height * size
    return {
        "type": "Polygon",
        "coordinates": [[(west, north), (east, north), (east, south), (west, south), (west, north)]],
    }


def features(path, shapes, epsg=32632):
    """GeoJSON from (geometry, properties) pairs."""
    listed = [{"type": "Feature", "geometry": geometry, "properties": properties} for geometry, properties in shapes]
    crs = {"type": "name", "properties": {"name": f"urn:ogc:def:crs:EPSG::{epsg}"}}
    path.write_text(json.dumps({"type": "FeatureCollection", "crs": crs, "features": listed}), encoding="utf-8")
    return path
