"""Seasons, training, canopy edges and validation, on real files that are repeated or tiled up to size."""

import json
import os
import shutil

import numpy as np
from case import Case, real
from osgeo import gdal, gdal_array

from nivalis.engine.cover.canopy import canopy_edge_distance
from nivalis.engine.cover.season import snow_cover_season
from nivalis.engine.cover.training import train_snow_cover
from nivalis.engine.cover.validation import validate_snow_cover

WEST, NORTH, EPSG = 732_045, 4_714_095, 32618
HARVARD, PIXELS = "optical/planetscope-neon/HARV", "optical/yang-tuolumne-samples/sample_100K.csv"
CHM = "optical/grandmesa-aso-chm/CHM_20160926GMb_700x700_EPSG32612.tif"


def inner(source, folder, margin):
    """A real file's values, less the ragged edge."""
    copy = shutil.copyfile(source, folder / "copy.tif")
    values = gdal.Open(str(copy)).ReadAsArray()[..., margin:-margin, margin:-margin]
    os.remove(copy)
    return values


def tiled(path, values, side, cell_m, options=()):
    values = values.reshape(-1, *values.shape[-2:])
    kind = gdal_array.NumericTypeCodeToGDALTypeCode(values.dtype)
    dataset = gdal.GetDriverByName("GTiff").Create(str(path), side, side, len(values), kind, ["COMPRESS=LZW", *options])
    dataset.SetGeoTransform((WEST, cell_m, 0, NORTH, 0, -cell_m))
    dataset.SetProjection(f"EPSG:{EPSG}")
    values = np.pad(values, [(0, 0), *((0, max(side - size, 0)) for size in values.shape[1:])], "symmetric")
    dataset.WriteArray(values[:, :side, :side] if len(values) > 1 else values[0, :side, :side])
    dataset.FlushCache()
    return path


def outlines(path, rings):
    shapes = [
        {"type": "Feature", "properties": {}, "geometry": {"type": "Polygon", "coordinates": [ring]}} for ring in rings
    ]
    crs = {"type": "name", "properties": {"name": f"urn:ogc:def:crs:EPSG::{EPSG}"}}
    path.write_text(json.dumps({"type": "FeatureCollection", "crs": crs, "features": shapes}))
    return path


def ellipse(x, y, wide, tall):
    turn = np.arange(25) % 24 * np.pi / 12
    return np.column_stack([x + wide * np.cos(turn), y + tall * np.sin(turn)]).tolist()


def clips(folder, size):
    (folder / "order").mkdir()
    for year in range(2025, 2026 if size == "small" else 2035):
        for file in real(HARVARD).rglob("*.tif"):
            shutil.copyfile(file, folder / "order" / f"{year}{file.name[4:]}")
    shutil.copyfile(real(PIXELS), folder / "pixels.csv")
    zones = outlines(folder / "plot.geojson", [ellipse(WEST + 160, NORTH - 170, 130, 140)])
    return {"FOLDER": folder / "order", "ZONES": zones, "OUTPUT": folder / "curves.csv"}


def full_scenes(folder, size):
    (folder / "order").mkdir()
    for scene in ("20250102_155519", "20250222_160011", "20250224_155619", "20250303_155917", "20250319_155853"):
        for file in real(HARVARD).rglob(f"{scene}*.tif"):
            tiled(folder / "order" / file.name, inner(file, folder, 8), {"small": 2050, "large": 6500}[size], 3)
    shutil.copyfile(real(PIXELS), folder / "pixels.csv")
    return {"FOLDER": folder / "order", "OUTPUT": folder / "curves.csv", "STACK": folder / "daily.tif"}


def season(values):
    return snow_cover_season(values["FOLDER"], values["OUTPUT"], zones=values.get("ZONES"), stack=values.get("STACK"))


def pixels(folder, size):
    lines = real(PIXELS).read_text().splitlines()
    (folder / "pixels.csv").write_text("\n".join(lines[: 10_001 if size == "small" else None]))
    return {"PIXELS": folder / "pixels.csv", "METHOD": "paper", "OUTPUT": folder / "model.onnx"}


def canopy(folder, size):
    heights = tiled(folder / "chm.tif", inner(real(CHM), folder, 60), {"small": 1400, "large": 4500}[size], 0.5)
    return {"INPUT": heights, "OUTPUT": folder / "distance.tif"}


def survey(folder, size):
    """Real depths and heights that do not belong together, a map that is right nine times in ten, and oval meadows."""
    (side, across), random = {"small": (2050, 32), "large": (6500, 100)}[size], np.random.default_rng(0)
    depth = inner(real("optical/mono-aso-50m/ASO_Mono_2023Jul02_snowdepth_50m.tif"), folder, 180).clip(0)
    snow = ((depth >= 0.1) ^ (random.random(depth.shape) < 0.1)).astype(np.uint8)
    centres = (np.arange(across) + 0.5) * 3 * side / across
    rings = [ellipse(WEST + x, NORTH - y, *random.uniform(30, 90, 2)) for x in centres for y in centres]
    return {
        "INPUT": tiled(folder / "snow.tif", snow, side, 3),
        "DEPTH": tiled(folder / "depth.tif", depth, side, 3),
        "UNIT": "m",
        "CANOPY": tiled(folder / "chm.tif", inner(real(CHM), folder, 60)[::6, ::6], side, 3),
        "ZONES": outlines(folder / "meadows.geojson", rings),
        "OUTPUT": folder / "agreement.tif",
        "MEADOW_SCORES": folder / "meadows.csv",
    }


def validation(values):
    inputs = {"depth": values["DEPTH"], "unit": "m", "canopy": values["CANOPY"], "meadows": values["ZONES"]}
    return validate_snow_cover(values["INPUT"], values["OUTPUT"], meadow_scores=values["MEADOW_SCORES"], **inputs)


CASES = [
    Case(
        "snowcoverseason, clips",
        "snowcoverseason",
        {"small": "92 clips of 300 m", "large": "920 clips"},
        clips,
        season,
        {"rasterio and scikit-learn": "rasterio_season"},
    ),
    Case(
        "snowcoverseason, whole scenes",
        "snowcoverseason",
        {"small": "5 scenes of 4 megapixels", "large": "5 scenes of 42 megapixels"},
        full_scenes,
        season,
        {"rasterio and scikit-learn": "rasterio_scenes"},
    ),
    Case(
        "trainsnowcover",
        "trainsnowcover",
        {"small": "10,000 pixels, five folds", "large": "100,000 pixels, five folds"},
        pixels,
        lambda values: train_snow_cover(values["OUTPUT"], tables=[values["PIXELS"]], method="paper"),
        {"planetsca": "planetsca_train", "scikit-learn": "sklearn_snow_cover"},
    ),
    Case(
        "canopyedgedistance",
        "canopyedgedistance",
        {"small": "2 megapixels of 0.5 m", "large": "20 megapixels of 0.5 m"},
        canopy,
        lambda values: canopy_edge_distance(values["INPUT"], values["OUTPUT"]),
        {"rasterio and SciPy": "scipy_canopy"},
    ),
    Case(
        "validatesnowcover",
        "validatesnowcover",
        {"small": "4 megapixels, 1,024 meadows", "large": "42 megapixels, 10,000 meadows"},
        survey,
        validation,
        {"rasterio, GeoPandas and SciPy": "rasterio_snow_scores"},
    ),
]
