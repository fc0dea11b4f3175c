"""Snow density and SWE, on real station records. The rasters are synthetic."""

import numpy as np
import pandas as pd
from case import Case, real

from nivalis.engine.density.comparison import compare_density_models
from nivalis.engine.density.estimation import estimate_swe
from nivalis.engine.density.interpolation import interpolate_snow_density
from nivalis.engine.density.interpolators import Interpolator, Settings
from nivalis.engine.density.mapping import map_snow_density
from nivalis.engine.density.neighbours import Kernel, Places
from nivalis.engine.density.points import Points
from nivalis.engine.density.swe import map_swe
from nivalis.engine.density.training import train_snow_density
from nivalis.engine.density.tuning import Choices
from nivalis.engine.density.weighted import local_regression
from nivalis.engine.io.grid import Grid
from nivalis.engine.io.writer import StackWriter
from nivalis.engine.sample.mountains import RANGE, elevation_m, noise
from nivalis.engine.sample.terrain import write_polygons

NINE = ["depth_in", "elevation_ft", "tavg_f", "tmin_f", "tmax_f", "week_tavg_f", "day_in", "week_in", "season_in"]
DAY = np.datetime64("2017-03-01")


def station_days(count):
    """Random station-days of 2013 to 2020 with over 10 cm of snow; `day_in` to `season_in` are precipitation."""
    folder = real("density/snotel-weather")
    days = pd.read_csv(folder / "snotel_daily.csv.gz", parse_dates=["date"]).sort_values(["station", "date"])
    days = days.join(pd.read_csv(folder / "stations.csv", index_col="code")[["lon", "lat", "elevation_ft"]], "station")
    temperatures = days[["tavg_f", "tmin_f", "tmax_f"]]
    days[temperatures.columns] = temperatures.where((temperatures > -60) & (temperatures < 110))
    stations = days.groupby("station")
    days = days.assign(
        week_tavg_f=stations["tavg_f"].transform(lambda daily: daily.rolling(7, 3).mean()),
        day_in=stations["precip_accum_in"].diff().clip(0),
        week_in=stations["precip_accum_in"].diff(7).clip(0),
        season_in=days["precip_accum_in"],
        density_kg_m3=1000 * days["swe_in"] / days["depth_in"],
    )
    kept = (days["depth_in"] * 2.54 > 10) & days["density_kg_m3"].between(50, 600)
    days = days[kept & days["date"].between("2013-01-01", "2020-12-31")].dropna().sample(count, random_state=0)
    return days[["station", "date", "lon", "lat", "density_kg_m3", *NINE]].round(dict.fromkeys(NINE, 3))


def depth_records(rows):
    folder = real("density/snow-networks")
    days = pd.read_csv(folder / "snow_daily.csv.gz", nrows=rows)
    return days.join(pd.read_csv(folder / "stations.csv", index_col="code")[["lon", "lat"]], "station")


def saved(table, folder):
    table.to_csv(folder / "stations.csv", index=False)
    return folder / "stations.csv"


def raster(path, grid, labels, values, unit=""):
    with StackWriter(path, grid, labels, unit) as writer:
        writer.write(values)
    return path


def gtwr(values):
    days = pd.read_csv(values["INPUT"], parse_dates=["date"])
    places = Places(days[["lon", "lat"]].to_numpy(), (days["date"] - days["date"].min()).dt.days.to_numpy())
    return local_regression(places, days[NINE[:3]].to_numpy(), days["density_kg_m3"].to_numpy(), Kernel(40), 0.01)


def rockies(side):
    return Grid("EPSG:4326", -115.0, 47.0, 11 / side, 11 / side, side, side)


def prepare_cells(folder, size, neighbours):
    side, random = {"small": 316, "large": 1000}[size], np.random.default_rng(0)
    days, (lon, lat) = station_days(17_000), np.broadcast_arrays(*rockies(side).centres())
    arrays = {name: days[name].to_numpy() for name in ("lon", "lat", "density_kg_m3")}
    arrays |= {"date": days["date"].to_numpy("datetime64[D]"), "cell_lon": lon.ravel(), "cell_lat": lat.ravel()}
    np.savez(folder / "a.npz", **arrays, x=random.random((17_000, 20), "f4"), cell_x=random.random((side**2, 20), "f4"))
    return {"INPUT": folder / "a.npz", "NEIGHBOURS": neighbours}


def gtwnn_cells(values):
    held, kinds = np.load(values["INPUT"]), ("value",) * 20
    observed = Points.on_earth(held["lon"], held["lat"], held["date"], held["x"], kinds)
    model = Interpolator("gtwnn", Settings(Kernel(values["NEIGHBOURS"])), observed, held["density_kg_m3"])
    return model.predict(Points.on_earth(held["cell_lon"], held["cell_lat"], DAY, held["cell_x"], kinds))


def prepare_interpolation(folder, size):
    grid, days = rockies(264), {"small": 1, "large": 10}[size]
    lon, lat = np.broadcast_arrays(*grid.centres())
    fields = np.array([noise(lon * 1e5, lat * 1e5, 20_000 + 9_000 * seed, seed) for seed in range(20)])
    stations = station_days(17_000)
    return {
        "INPUT": saved(stations, folder),
        "PREDICTORS": [str(raster(folder / "predictors.tif", grid, [f"p{n}" for n in range(20)], fields))],
        "METHOD": "gtwnn",
        "NEIGHBOURS": 100,
        "PHI": 0.01,
        "SPREAD": 0.5,
        "FOLDS": 0,
        "START": str(DAY),
        "END": str(DAY + days - 1),
        "OUTPUT": folder / "density.tif",
    }


def interpolation(values):
    period = {name.lower(): np.datetime64(values[name]).item() for name in ("START", "END")}
    choices = Choices(neighbours=values["NEIGHBOURS"], phi=values["PHI"], spread=values["SPREAD"])
    files = values["INPUT"], values["PREDICTORS"], values["OUTPUT"]
    return interpolate_snow_density(*files, method="gtwnn", choices=choices, folds=0, **period)


def prepare_lidar(folder, size):
    side = {"small": 1300, "large": 4100}[size]
    grid = Grid(RANGE.crs, 490_000.0, 5_260_000.0, 3.0, 3.0, side, side)
    x, y = np.broadcast_arrays(*grid.centres())
    metres = np.clip(1.5 + 2 * noise(x, y, 900, 1) + 0.5 * noise(x, y, 40, 2), 0, None).round(2)
    return {"INPUT": raster(folder / "depth.tif", grid, [DAY], metres, "m"), "OUTPUT": folder / "out.tif"}


def prepare_basins(folder, size):
    values, side = prepare_lidar(folder, size), {"small": 1300, "large": 4100}[size]
    grid = Grid(RANGE.crs, 490_000.0, 5_260_000.0, 3.0, 3.0, side, side)
    x, y = np.broadcast_arrays(*grid.centres())
    strips = [(f"b{n}", [(n / 4, 0), (n / 4 + 0.25, 0), (n / 4 + 0.2, 1), (n / 4, 1)]) for n in range(4)]
    write_polygons(folder / "basins.geojson", grid, strips)
    density = raster(folder / "density.tif", grid, [DAY], (350 + 60 * noise(x, y, 700, 3)).round(), "kg/m³")
    dem = raster(folder / "dem.tif", grid, ["elevation"], elevation_m(x, y).round(), "m")
    return {**values, "DENSITY": density, "DEM": dem, "ZONES": folder / "basins.geojson", "TABLE": folder / "water.csv"}


def basins(values):
    others = {name.lower(): values[name] for name in ("DENSITY", "DEM", "ZONES", "TABLE")}
    return map_swe(values["INPUT"], values["OUTPUT"], **others)


def prepare_season(folder, size):
    """Each cell has the winter of a real station."""
    side, days = {"small": 32, "large": 100}[size], depth_records(600_000)
    winter = days[days["date"].between("2016-10-01", "2017-06-30")].pivot(index="date", columns="station")["depth_cm"]
    cells = winter.to_numpy()[:, np.arange(side**2) % winter.shape[1]]
    dates = list(winter.index.to_numpy("datetime64[D]"))
    return {"INPUT": raster(folder / "depth.tif", rockies(side), dates, cells, "cm"), "OUTPUT": folder / "out.tif"}


def density_map(values):
    return map_snow_density(values["INPUT"], values["OUTPUT"])


def table_case(table, sizes, ending, **values):
    def prepare(folder, size):
        path = saved(table(sizes[size == "large"]), folder)
        return {"INPUT": path, **({"OUTPUT": folder / f"out.{ending}"} if ending else {}), **values}

    return {"small": f"{sizes[0]:,} records", "large": f"{sizes[1]:,} records"}, prepare


LIDAR = {"small": "1.7 megapixels", "large": "17 megapixels"}
CASES = [
    Case(
        "GTWR fit, 40 neighbours", None, *table_case(station_days, (1_000, 5_000), ""), gtwr, {"mgtwr": "density_mgtwr"}
    ),
    *(
        Case(
            f"GTWNN cells, {neighbours} neighbours",
            None,
            {"small": "100,000 cells", "large": "a million cells; 17,000 samples, 20 predictors"},
            lambda folder, size, neighbours=neighbours: prepare_cells(folder, size, neighbours),
            gtwnn_cells,
        )
        for neighbours in (8, 128)
    ),
    Case(
        "interpolatesnowdensity",
        "interpolatesnowdensity",
        {"small": "a day of 70,000 cells", "large": "10 days of 70,000 cells; 20 predictors, 100 neighbours"},
        prepare_interpolation,
        interpolation,
        {"scipy and rasterio": "density_gtwnn"},
    ),
    Case(
        "comparedensitymodels",
        "comparedensitymodels",
        *table_case(station_days, (1_700, 17_000), "csv", FIELDS=NINE),
        lambda values: compare_density_models(values["INPUT"], values["OUTPUT"], fields=values["FIELDS"]),
        {"SciPy, scikit-learn and LightGBM": "density_compare"},
    ),
    Case(
        "estimateswe",
        "estimateswe",
        *table_case(lambda rows: depth_records(rows).drop(columns="swe_cm"), (60_000, 600_000), "csv"),
        lambda values: estimate_swe(values["INPUT"], values["OUTPUT"]),
        {"pandas and LightGBM": "density_estimate"},
    ),
    Case(
        "trainsnowdensity",
        "trainsnowdensity",
        *table_case(depth_records, (15_000, 60_000), "onnx"),
        lambda values: train_snow_density(values["INPUT"], values["OUTPUT"]),
        {"pandas and LightGBM": "density_train"},
    ),
    Case(
        "mapsnowdensity, one date",
        "mapsnowdensity",
        LIDAR,
        prepare_lidar,
        density_map,
        {"Sturm by rasterio": "density_map"},
    ),
    Case(
        "mapsnowdensity, a winter",
        "mapsnowdensity",
        {"small": "1,000 cells, 273 days", "large": "10,000 cells, 273 days"},
        prepare_season,
        density_map,
        {"rasterio, pandas and LightGBM": "density_series_map"},
    ),
    Case("mapswe", "mapswe", LIDAR, prepare_basins, basins, {"rasterio and pandas": "density_basins"}),
]
