"""mapsnowdepth on synthetic CETB files the size of Xinjiang or a hemisphere, and trainsnowdepth on a real day."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
from case import Case, real

from nivalis.engine.depth.ground import Ancillary
from nivalis.engine.depth.mapping import map_snow_depth
from nivalis.engine.depth.training import train_snow_depth
from nivalis.engine.io.crs import LONLAT, transform
from nivalis.engine.io.grid import Grid
from nivalis.engine.sample.microwave import brightness_k
from nivalis.engine.sample.mountains import noise

XINJIANG = Grid("EPSG:6931", 4_000_000, 500_000, 3125, 3125, 700, 700)
HEMISPHERE = Grid("EPSG:6931", -9_000_000, 9_000_000, 3125, 3125, 5760, 5760)
FIRST_DAY = np.datetime64("2013-11-01")


def field(wavelength_km, seed):
    return noise(*XINJIANG.centres(), 1000 * wavelength_km, seed)


def prepare_files(folder, days):
    """About half of the cells have snow. Each day's depths at 1,500 stations come along."""
    from support.microwave import write_cetb
    from support.rasters import write

    random, trees, snow, warmth = np.random.default_rng(0), np.clip(field(90, 1), 0, 0.9), field(400, 2), field(600, 3)
    rows, cols = random.integers(0, 700, (2, 1500))
    lon, lat = transform(*XINJIANG.xy(rows + 0.5, cols + 0.5), XINJIANG.crs, LONLAT)
    records = []
    for number, day in enumerate(FIRST_DAY + np.arange(days)):
        depth = np.maximum(60 * snow + 10 * np.sin(number / 20), 0)
        for channel, kelvins in brightness_k(depth, 8 * warmth - 14, trees, random).items():
            step = 1 if channel.startswith("37") else 2
            write_cetb(folder / "cetb", channel, kelvins[::step, ::step], 3.125 * step, day=day)
        columns = {"station": range(1500), "date": day, "lon": lon, "lat": lat, "depth_cm": depth[rows, cols].round()}
        records.append(pd.DataFrame(columns))
    pd.concat(records[:10]).to_csv(folder / "stations.csv", index=False)
    igbp = np.select([trees > 0.5, field(70, 4) > 0.2, field(70, 5) > 0.2, field(70, 6) > 0.85], [1, 12, 16, 0], 10)
    rasters = {"DEM": 1500 + 1000 * field(60, 7), "LAND_COVER": igbp, "TREE_COVER": 100 * trees}
    place = XINJIANG.geotransform, XINJIANG.crs
    paths = {name: write(folder / f"{name}.tif", values.astype("i2"), *place) for name, values in rasters.items()}
    return {"FOLDER": folder / "cetb", **paths, "OUTPUT": folder / "depth.tif", "REASON": folder / "reason.tif"}


def prepare_chang(folder, size):
    values = prepare_files(folder, {"small": 15, "large": 150}[size])
    return {name: value for name, value in values.items() if name != "DEM"}


def prepare_hemisphere(folder, size):
    """Xinjiang's fields, mirrored outwards, with fresh noise in every cell so that the files compress no better."""
    from support.microwave import write_cetb
    from support.rasters import write

    def spread(values):
        return np.pad(values.astype("f4"), (0, HEMISPHERE.width - XINJIANG.width), "symmetric")

    random, trees = np.random.default_rng(0), spread(np.clip(field(90, 1), 0, 0.9))
    depth, warmth = spread(np.maximum(60 * field(400, 2), 0)), spread(8 * field(600, 3) - 14)
    corner, place = (HEMISPHERE.west, HEMISPHERE.north), (HEMISPHERE.geotransform, HEMISPHERE.crs)
    for day in FIRST_DAY + np.arange({"small": 1, "large": 3}[size]):
        for channel, kelvins in brightness_k(depth, warmth, trees, random).items():
            step = 1 if channel.startswith("37") else 2
            write_cetb(folder / "cetb", channel, kelvins[::step, ::step], 3.125 * step, corner=corner, day=day)
    rasters = {
        "LAND_COVER": np.select([trees > 0.5, spread(field(70, 6)) > 0.85], [1, 0], 10),
        "TREE_COVER": 100 * trees,
    }
    paths = {name: write(folder / f"{name}.tif", values.astype("i2"), *place) for name, values in rasters.items()}
    return {"FOLDER": folder / "cetb", **paths, "OUTPUT": folder / "depth.tif", "REASON": folder / "reason.tif"}


def prepare_model(folder, days):
    values = prepare_files(folder, days)
    model = folder / "model.onnx"
    train_snow_depth(folder / "stations.csv", values["FOLDER"], model, ancillary=ancillary(values), screen="grody")
    return {**values, "MODEL": model}


def ancillary(values):
    return Ancillary(values.get("DEM"), values["LAND_COVER"], values["TREE_COVER"])


def mapping(values):
    options = {"model": values.get("MODEL"), "ancillary": ancillary(values), "reasons": values["REASON"]}
    return map_snow_depth(values["FOLDER"], values["OUTPUT"], **options)


def prepare_training(folder, size):
    from support.microwave import globsnow_stations

    files = Path(shutil.copytree(real("microwave/ssmis-f17-20140201"), folder / "files", copy_function=shutil.copyfile))
    files.chmod(0o755)
    stations = folder / "stations.csv"
    if size == "small":
        table = pd.read_csv(real("microwave/paired-ushcn-20140201/stations_tb_20140201.csv"))
    else:
        swe = real("swe/globsnow3-as-delivered/20140201_northern_hemisphere_swe_0.25grid.nc")
        table = globsnow_stations(shutil.copyfile(swe, folder / swe.name), 56_000)
    table[["station", "date", "lon", "lat", "depth_cm"]].to_csv(stations, index=False)
    names = {
        "DEM": "dem_5arcmin",
        "LAND_COVER": "landcover_igbp_2019_005deg",
        "TREE_COVER": "forest_class_percent_025deg",
    }
    rasters = {
        key: shutil.copyfile(real(f"microwave/ancillary-nh/{name}.tif"), folder / f"{name}.tif")
        for key, name in names.items()
    }
    return {"INPUT": stations, "FOLDER": files, **rasters, "OUTPUT": folder / "model.onnx"}


CASES = [
    Case(
        "mapsnowdepth, Chang",
        "mapsnowdepth",
        {"small": "CETB, 700 × 700 cells, 15 days", "large": "150 days"},
        prepare_chang,
        mapping,
        {"netCDF4, rasterio and numpy": "rasterio_depth"},
    ),
    Case(
        "mapsnowdepth, a hemisphere",
        "mapsnowdepth",
        {"small": "CETB, 5,760 × 5,760 cells, 1 day, Chang", "large": "3 days"},
        prepare_hemisphere,
        mapping,
        {"netCDF4, rasterio and numpy": "rasterio_depth"},
    ),
    Case(
        "mapsnowdepth, model",
        "mapsnowdepth",
        {"small": "CETB, 700 × 700 cells, 2 days, 150 trees per class", "large": "20 days"},
        lambda folder, size: prepare_model(folder, {"small": 2, "large": 20}[size]),
        mapping,
        {"netCDF4, rasterio and onnxruntime": "rasterio_depth"},
    ),
    Case(
        "mapsnowdepth, a winter by model",
        "mapsnowdepth",
        {"small": "CETB, 700 × 700 cells, 15 days, 150 trees per class", "large": "150 days"},
        lambda folder, size: prepare_model(folder, {"small": 15, "large": 150}[size]),
        mapping,
    ),
    Case(
        "trainsnowdepth",
        "trainsnowdepth",
        {"small": "a real day, 542 stations", "large": "56,000 GlobSnow cells as stations"},
        prepare_training,
        lambda values: train_snow_depth(
            values["INPUT"], values["FOLDER"], values["OUTPUT"], ancillary=ancillary(values)
        ),
        {"rasterio and LightGBM": "lightgbm_depth"},
    ),
]
