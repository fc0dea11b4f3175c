"""Time stacks, and the analyses of stacks and DEMs."""

import shutil
from datetime import date, timedelta

import numpy as np
from case import Case, real
from osgeo import gdal

from nivalis.engine.analysis.period_statistics import period_statistics
from nivalis.engine.analysis.terrain_predictors import terrain_predictors
from nivalis.engine.analysis.time_stack import build_time_stack
from nivalis.engine.analysis.trend import trend
from nivalis.engine.analysis.zones import zones_on
from nivalis.engine.io.blocks import cut_space, run_blocks
from nivalis.engine.io.grid import Extent, Grid
from nivalis.engine.io.opening import open_raster
from nivalis.engine.io.writer import StackWriter
from nivalis.engine.io.zones import read_zones
from nivalis.engine.sample.terrain import write_polygons

GREAT_LAKES = {"west": -5_700_000, "south": -1_390_000, "east": -3_900_000, "north": 410_000}
CUBE = "swe/globsnow3-cubes/globsnow3_greatlakes_72x72_19991011_20130524.nc"


def utm(side, cell_m):
    return Grid("EPSG:32613", 400_000, 4_500_000, cell_m, cell_m, side, side)


def write(path, grid, values, labels=("",), unit=""):
    with StackWriter(path, grid, labels, unit) as writer:
        writer.write(values)
    return path


def prepare_files(folder, size):
    """February 2008's files, repeated under the names of other days."""
    originals = sorted(real("swe/globsnow3-as-delivered").glob("200802*.nc"))
    (folder / "files").mkdir()
    for number in range({"small": 36, "large": 365}[size]):
        name = f"{date(2007, 1, 1) + timedelta(number):%Y%m%d}_northern_hemisphere_swe_0.25grid.nc"
        shutil.copyfile(originals[number % len(originals)], folder / "files" / name)
    extent = "{west},{east},{south},{north}".format(**GREAT_LAKES)
    return {"FOLDER": folder / "files", "EXTENT": extent, "OUTPUT": folder / "swe.tif"}


def prepare_years(folder, size):
    """Synthetic whole millimetres, so with ties, and one year in twenty missing."""
    side, random = {"small": 40, "large": 128}[size], np.random.default_rng(0)
    values = (random.gamma(4, 25, (30, side, side)) + np.arange(30)[:, None, None] * random.normal(size=side)).round()
    values[random.random(values.shape) < 0.05] = np.nan
    years = [date(year, 3, 1) for year in range(1991, 2021)]
    return {"INPUT": write(folder / "years.tif", utm(side, 1000), values, years, "mm"), "OUTPUT": folder / "trend.tif"}


def prepare_days(folder, size):
    shutil.copyfile(real(CUBE), folder / "cube.nc")
    stack = open_raster(folder / "cube.nc")
    values = np.tile(stack.read(), (1, 3, 3)) if size == "large" else stack.read()
    path = write(folder / "days.tif", utm(values.shape[1], 1000), values, list(stack.dates), "mm")
    return {"INPUT": path, "OUTPUT": folder / "means.tif", "TABLE": folder / "table.csv"}


def prepare_dem(folder, size):
    """The relief of the Animas basin, mirrored to fill the square."""
    shutil.copyfile(real("density/grids-western-us/animas_r_at_durango_dem.tif"), folder / "animas.tif")
    heights = gdal.Open(str(folder / "animas.tif")).ReadAsArray()
    heights, side = np.nan_to_num(heights, nan=np.nanmean(heights)), {"small": 1250, "large": 4000}[size]
    heights = np.pad(heights, [(0, side - length) for length in heights.shape], "symmetric")
    dem = write(folder / "dem.tif", utm(side, 40), heights, ["elevation"], "m")
    grid = write(folder / "grid.tif", utm(side // 25, 1000), np.zeros((side // 25,) * 2))
    return {"INPUT": dem, "GRID": grid, "OUTPUT": folder / "terrain.tif"}


def prepare_zones(folder, size):
    side, count = {"small": (2050, 1000), "large": (6500, 10_000)}[size]
    random, turn = np.random.default_rng(0), np.linspace(0, 2 * np.pi, 24, endpoint=False)
    outlines = []
    for number, (across, down) in enumerate(random.uniform(0.02, 0.98, (count, 2))):
        radii = random.uniform(4, 25) * random.uniform(0.8, 1, turn.size) / side
        outlines.append(
            (str(number), list(zip(across + radii * np.cos(turn), down + radii * np.sin(turn), strict=True)))
        )
    write_polygons(folder / "zones.geojson", utm(side, 3), outlines)
    values = np.add.outer(np.arange(side) // 50, np.arange(side) // 70)
    return {"INPUT": write(folder / "values.tif", utm(side, 3), values), "ZONES": folder / "zones.geojson"}


def means_by_zone(values):
    """The zones' weights, block by block, as the algorithms with zones use them."""
    stack = open_raster(values["INPUT"])
    cover = zones_on(read_zones(values["ZONES"]), stack.grid)
    blocks = run_blocks(lambda block: cover.weights(block.window).sums(stack.read(block.window)), cut_space(stack, 72))
    return np.divide(*sum(np.array(sums) for _, sums in blocks))


CASES = [
    Case(
        "buildtimestack",
        "buildtimestack",
        {"small": "36 hemisphere GlobSnow files, cut to a region", "large": "365 of them"},
        prepare_files,
        lambda values: build_time_stack(values["FOLDER"], values["OUTPUT"], extent=Extent(**GREAT_LAKES, crs="")),
        {"xarray": "xarray_globsnow"},
    ),
    Case(
        "trend",
        "trend",
        {"small": "30 years, 1,600 cells", "large": "30 years, 16,384 cells"},
        prepare_years,
        lambda values: trend(values["INPUT"], values["OUTPUT"]),
        {"pymannkendall": "pymannkendall_cells"},
    ),
    Case(
        "periodstatistics",
        "periodstatistics",
        {"small": "2,935 days of 72 × 72 cells, by month", "large": "2,935 days of 216 × 216 cells"},
        prepare_days,
        lambda values: period_statistics(values["INPUT"], values["OUTPUT"], table=values["TABLE"]),
        {"xarray": "xarray_periods"},
    ),
    Case(
        "terrainpredictors",
        "terrainpredictors",
        {"small": "1.6 megapixels onto 1 km", "large": "16 megapixels onto 1 km"},
        prepare_dem,
        lambda values: terrain_predictors(values["INPUT"], values["OUTPUT"], grid=values["GRID"]),
        {"scipy and rasterio": "rasterio_terrain"},
    ),
    Case(
        "zonal means",
        None,
        {"small": "1,000 polygons on 4 megapixels", "large": "10,000 polygons on 42 megapixels"},
        prepare_zones,
        means_by_zone,
        {"rasterstats": "rasterstats_means"},
    ),
]
