"""Loeb and Kennedy's thresholds, as section 3.4 of the paper gives them, and the depth of a blowing snow layer."""

from __future__ import annotations

import numpy as np
import pandas as pd

from .backscatter import FINE_M, Profiles
from .classes import BLOWING_SNOW, FOG, OTHER, UNKNOWN
from .features import measured

MCMURDO_CLEAR_SKY = 21.0
SENSORS = ("wind_speed_m_s", "humidity_pct", "visibility_m")
TOPS = ("", "clear", "cloud_or_snowfall", "above_profile")

_VISIBILITY_M, _WIND_M_S, _HUMIDITY_PCT = 10_000, 3, 90
_CLEAR_VISIBILITY_M, _CLEAR_WIND_M_S = 15_000, 5
_FEWEST_CLEAR_RECORDS = 36


def supports_loeb(profiles: Profiles | None) -> bool:
    """Whether there is backscatter from 10 to 80 m in layers of 10 m or thinner."""
    if profiles is None or FINE_M % profiles.thickness_m:
        return False
    return bool(np.isfinite(profiles.between(10, 20) + profiles.between(30, 80)).any())


def weather_thresholds(records: pd.DataFrame) -> np.ndarray:
    """The meteorological half of the method alone."""
    wind, humidity, visibility = measured(records, SENSORS).values()
    obscured = np.where((wind < _WIND_M_S) | (humidity > _HUMIDITY_PCT), FOG, BLOWING_SNOW)
    classes = np.where(visibility < _VISIBILITY_M, obscured, OTHER)
    return np.where(np.isnan(wind + humidity + visibility), UNKNOWN, classes)


def loeb_classes(records: pd.DataFrame, profiles: Profiles, clear_sky: np.ndarray | float) -> np.ndarray:
    low, aloft = profiles.between(10, 20), profiles.between(30, 80)
    by_weather = weather_thresholds(records)
    classes = np.where((low > clear_sky) & (low > aloft), by_weather, OTHER)
    return np.where(np.isnan(low + aloft) | (by_weather == UNKNOWN), UNKNOWN, classes)


def clear_sky_levels(records: pd.DataFrame, profiles: Profiles, given: float | None = None) -> pd.DataFrame:
    """Each station's clear-sky backscatter at 10 to 20 m: its `level` and where that is `from`.

    The estimate is the 95th percentile in clear, dry air with light wind. Too little of that leaves McMurdo's value.
    """
    wind, humidity, visibility = measured(records, SENSORS).values()
    clear = (visibility >= _CLEAR_VISIBILITY_M) & (wind < _CLEAR_WIND_M_S) & (humidity <= _HUMIDITY_PCT)
    by_station = pd.Series(np.where(clear, profiles.between(10, 20), np.nan)).groupby(records["station"].to_numpy())
    enough = by_station.count() >= _FEWEST_CLEAR_RECORDS
    if given is not None:
        return pd.DataFrame({"level": given, "from": "given"}, enough.index)
    levels = by_station.quantile(0.95).where(enough, MCMURDO_CLEAR_SKY)
    return pd.DataFrame({"level": levels, "from": np.where(enough, "the record", "McMurdo")})


def layer_depth(profiles: Profiles, clear_sky: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
    """The height in metres of the top of the layer, and what ends it as an index of `TOPS`.

    The climb starts at 10 to 20 m. The depth is NaN where backscatter there is at the clear-sky level or does not fall
    before it rises, and where it is still falling at the last known gate.
    """
    first = FINE_M // profiles.thickness_m
    values = np.pad(profiles.values[:, first:], ((0, 0), (0, 1)), constant_values=np.nan)
    here, above = values[:, :-1], values[:, 1:]
    clear, rises = here <= np.reshape(clear_sky, (-1, 1)), above > here
    stop = np.argmax(clear | rises | np.isnan(above), axis=1)
    rows = np.arange(len(stop))
    fell = here[rows, stop] < here[:, 0]
    tops = np.select([~fell, clear[rows, stop], rises[rows, stop]], [0, 1, 2], 3)
    return np.where((tops == 1) | (tops == 2), profiles.heights_m[first + stop], np.nan), tops
