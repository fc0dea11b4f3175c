"""Importing station records, sampling rasters at them, and validating a map."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
from case import Case, real

from nivalis.engine.analysis.station_import import import_stations
from nivalis.engine.analysis.training_table import sample_predictors
from nivalis.engine.analysis.validation import validate_map
from nivalis.engine.io.grid import Grid
from nivalis.engine.io.tables.source import Reading
from nivalis.engine.io.writer import StackWriter

ROWS = {"small": 132_000, "large": None}
SIZES = {"small": "132,000 SNOTEL records", "large": "1.3 million SNOTEL records"}
WEST = Grid("EPSG:4326", -125, 50, 0.25, 0.25, 72, 88)


def records(size):
    return pd.read_csv(real("density/snotel-weather/snotel_daily.csv.gz"), nrows=ROWS[size])


def prepare_import(ending):
    def prepare(folder, size):
        records(size).to_csv(folder / "records.csv.gz", index=False, compression={"method": "gzip", "compresslevel": 6})
        shutil.copyfile(real("density/snotel-weather/stations.csv"), folder / "sites.csv")
        output = {"OUTPUT": folder / f"stations{ending}"} if ending else {}
        return {"INPUT": folder / "records.csv.gz", "SITES": folder / "sites.csv", **output}

    return prepare


def run_import(values):
    return import_stations(values["INPUT"], values.get("OUTPUT"), reading=Reading(sites=values["SITES"]))


def prepare_stations_and_stack(folder, size):
    """Real records, and synthetic daily maps of the western United States for all their days."""
    sites = pd.read_csv(real("density/snotel-weather/stations.csv"), index_col="code")[["lon", "lat"]]
    table = records(size).join(sites, on="station")
    table = table[["station", "date", "lon", "lat"]].assign(swe_mm=(table["swe_in"] * 25.4).round(1))
    table.to_csv(folder / "stations.csv", index=False)
    days, random = list(np.unique(table["date"]).astype("datetime64[D]")), np.random.default_rng(0)
    with StackWriter(folder / "swe.tif", WEST, days, "mm", variable="swe") as writer:
        writer.write(random.integers(0, 900, (len(days), *WEST.shape)).astype(np.float32))
    with StackWriter(folder / "dem.tif", WEST, ["elevation"], "m") as writer:
        writer.write(random.uniform(0, 4000, WEST.shape))
    return folder / "stations.csv", folder / "swe.tif"


def prepare_sampling(folder, size):
    stations, stack = prepare_stations_and_stack(folder, size)
    return {"INPUT": stations, "RASTERS": [str(folder / "dem.tif"), str(stack)], "OUTPUT": folder / "table.csv"}


def prepare_validation(folder, size):
    stations, stack = prepare_stations_and_stack(folder, size)
    return {"INPUT": stack, "STATIONS": stations, "OUTPUT": folder / "residuals.csv"}


CASES = [
    Case("stations_read_and_checked", None, SIZES, prepare_import(""), run_import, {"read_csv alone": "pandas_read"}),
    Case(
        "importstations_csv",
        "importstations",
        SIZES,
        prepare_import(".csv"),
        run_import,
        {"read_csv alone": "pandas_read", "pandas": "pandas_stations"},
    ),
    Case(
        "importstations_geopackage",
        "importstations",
        SIZES,
        prepare_import(".gpkg"),
        run_import,
        {"geopandas": "pandas_stations"},
    ),
    Case(
        "samplepredictors",
        "samplepredictors",
        SIZES,
        prepare_sampling,
        lambda values: sample_predictors(values["INPUT"], list(map(Path, values["RASTERS"])), values["OUTPUT"]),
        {"rasterio and pandas": "rasterio_stations"},
    ),
    Case(
        "validatemap",
        "validatemap",
        SIZES,
        prepare_validation,
        lambda values: validate_map(values["INPUT"], values["STATIONS"], values["OUTPUT"]),
        {"rasterio and pandas": "rasterio_stations"},
    ),
]
