"""Synthetic storms and fog at the range's highest stations, as a mast, a ceilometer and an observer record them."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import pandas as pd

from ..io.tables.writing import write_table
from .stations import station_sites
from .winter import winter

CONTENTS = {
    "synthetic_weather_hourly.csv": "hourly weather with observed blowing snow and fog at four stations, in January "
    "and February",
    "synthetic_ceilometer.nc": "twelve days of backscatter in 10 m gates at the highest of them, laid out as ARM's",
    "synthetic_meteorology.nc": "the weather beside that ceilometer, laid out as ARM's",
    "synthetic_observer_log.csv": "hours of blowing snow and fog in each three hours of those days",
    "synthetic_weather_5min.csv": "those three together, as 5-minute records with labels",
}

_FIRST, _DAYS, _CAMPAIGN_DAYS = np.datetime64("2024-01-01", "s"), 60, 12
_STEP_S, _PER_DAY, _PER_PERIOD = 300, 288, 36
_HEIGHTS_M = np.arange(5, 300, 10)
_ARM_NAMES = {
    "wind_speed_m_s": ("wspd_vec_mean", "m/s"),
    "wind_direction_deg": ("wdir_vec_mean", "deg"),
    "humidity_pct": ("rh_mean", "%"),
    "visibility_m": ("pwd_mean_vis_1min", "m"),
    "temperature_c": ("temp_mean", "degC"),
    "precipitation_mm_h": ("pwd_precip_rate_mean_1min", "mm/hr"),
    "vapour_pressure_kpa": ("vapor_pressure_mean", "kPa"),
}


def weather_records(stations: int = 4, days: int = _DAYS) -> list[pd.DataFrame]:
    """For each station, 5-minute records with backscatter, and whether `snow_blows` or it is `foggy`."""
    sites = station_sites().nlargest(stations, "elevation_m")
    daily = []
    for day in winter(sites["x"], sites["y"]):
        if day.date >= _FIRST:
            daily.append([day.temperature_c, day.precipitation_mm, day.wind_speed_m_s])
        if len(daily) == days:
            break
    places = sites[["station", "lon", "lat"]].to_dict("records")
    return [_station(place, np.array(daily)[..., seed].T, seed) for seed, place in enumerate(places)]


def _station(place: dict, daily: np.ndarray, seed: int) -> pd.DataFrame:
    random, steps = np.random.default_rng([70, 36 + seed]), np.arange(daily.shape[1] * _PER_DAY)
    mean_c, precipitation_mm, breeze = (np.interp(steps / _PER_DAY - 0.5, range(len(one)), one) for one in daily)

    def wandering(hours: float) -> np.ndarray:
        knots = np.arange(0, len(steps) + 12 * hours, 12 * hours)
        return np.interp(steps, knots, random.normal(size=len(knots)))

    gale, hour = wandering(9), steps % _PER_DAY / 12
    wind = (breeze * np.exp(0.62 * gale - 0.1) * (1 + 0.08 * wandering(0.5))).clip(0, 24)
    snowfall = (precipitation_mm / 24 * wandering(4)).clip(min=0)
    temperature = mean_c - 2 * np.cos((hour - 10) * np.pi / 12) + wandering(5)
    lifting, condensing = (wind - 9 - wandering(6)) / 3, wandering(7) - wind / 5 + 0.35
    drift, fog = lifting.clip(min=0), condensing.clip(min=0)
    humidity = (72 + 5 * wandering(5) + 22 * np.tanh(6 * fog + snowfall) + 6 * np.tanh(drift)).clip(30, 99)
    depth_m = 30 + 60 * drift
    # Each kind of particle adds its backscatter, and dims the view in proportion.
    blown = 500 * drift[:, None] * (1 - _HEIGHTS_M / depth_m[:, None]).clip(min=0) ** 2
    misty = 1500 * fog[:, None] * np.exp(-((_HEIGHTS_M / 110) ** 2))
    falling = 250 * snowfall[:, None] * (1 + _HEIGHTS_M / 200)
    air = (11 + 1.5 * wandering(2))[:, None] * np.exp(-_HEIGHTS_M / 900)
    backscatter = (air + blown + misty + falling) * random.lognormal(0, 0.03, blown.shape)
    visibility = 1 / (1 / 24_000 + (drift + 2.5 * fog + 0.5 * snowfall) / 1000) * random.lognormal(0, 0.1, len(steps))
    measured = {
        "wind_speed_m_s": wind.round(1),
        "wind_direction_deg": (200 + 70 * np.tanh(gale) + 250 / (2 + wind) * wandering(3)).round() % 360,
        "humidity_pct": humidity.round(),
        "visibility_m": visibility.clip(max=20_000).round(-1),
        "temperature_c": temperature.round(1),
        "precipitation_mm_h": snowfall.round(2),
        "vapour_pressure_kpa": (humidity / 163.6 * np.exp(17.62 * temperature / (243.12 + temperature))).round(3),
    }
    layers = {
        f"backscatter_{at - 5}_{at + 5}m": one.round(1) for at, one in zip(_HEIGHTS_M, backscatter.T, strict=True)
    }
    # The observer stands some way from the mast, and does not always see the same.
    truth = {"snow_blows": lifting > 0.35 * wandering(12), "foggy": condensing > 0.25 * wandering(12)}
    times = _FIRST + steps * np.timedelta64(_STEP_S, "s")
    return pd.DataFrame({"station": place["station"], "time": times, **place, **measured, **layers, **truth})


def write(folder: Path) -> None:
    records = weather_records()
    hourly = pd.concat([station.iloc[::12] for station in records])
    hourly["observed"] = np.select([hourly["snow_blows"], hourly["foggy"]], ["blowing_snow", "fog"], "other")
    write_table(folder / "synthetic_weather_hourly.csv", hourly[[*hourly.columns[:9], "observed"]])
    campaign = records[0].iloc[: _CAMPAIGN_DAYS * _PER_DAY]
    snow, fog = (
        campaign[name].to_numpy().reshape(-1, _PER_PERIOD).sum(axis=1) / 12 for name in ("snow_blows", "foggy")
    )
    log = {"start": campaign["time"][::_PER_PERIOD], "blowing_snow_h": snow.round(2), "fog_h": fog.round(2)}
    write_table(folder / "synthetic_observer_log.csv", log)
    labels = np.select([snow == 3, (snow == 0) & (fog == 3), snow + fog == 0], ["blowing_snow", "fog", "other"], "")
    table = campaign.drop(columns=["snow_blows", "foggy"])
    write_table(folder / "synthetic_weather_5min.csv", table.assign(observed=labels.repeat(_PER_PERIOD)))
    profiles = {"backscatter": (table.filter(like="backscatter").to_numpy(), "1/(sr*km*10000)")}
    write_arm_file(folder / "synthetic_ceilometer.nc", table, profiles)
    series = {name: (table[column].to_numpy(), unit) for column, (name, unit) in _ARM_NAMES.items()}
    write_arm_file(folder / "synthetic_meteorology.nc", table, series)


def write_arm_file(path: Path, table: pd.DataFrame, variables: dict[str, tuple[np.ndarray, str]]) -> None:
    """Values and units by variable, at the times and the place of the table. Profiles get 10 m gates."""
    from scipy.io import netcdf_file

    seconds = table["time"].to_numpy("datetime64[s]").astype(np.int64)
    gates = max((values.shape[1] for values, _ in variables.values() if values.ndim == 2), default=1)
    with netcdf_file(path, "w") as file:
        file.site_id, file.comment = str(table["station"].iloc[0]), "Synthetic: nothing here was measured."
        file.createDimension("time", len(table))
        file.createDimension("range", gates)

        def add(name: str, values: object, unit: str, axes: tuple[str, ...] = (), kind: str = "d") -> None:
            variable = file.createVariable(name, kind, axes)
            variable.data[...], variable.units = values, unit

        add("base_time", seconds[0], "seconds since 1970-1-1 0:00:00 0:00")
        add("time", seconds, "seconds since 1970-1-1 0:00:00 0:00", ("time",))
        add("range", 5 + 10 * np.arange(gates), "m", ("range",))
        add("lon", table["lon"].iloc[0], "degree_E")
        add("lat", table["lat"].iloc[0], "degree_N")
        for name, (values, unit) in variables.items():
            add(name, values, unit, ("time", "range")[: values.ndim], "f")
