"""The water year and the day of season, which follow the hemisphere."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike


def month_of(dates: ArrayLike) -> np.ndarray:
    """From 1 to 12."""
    return np.asarray(dates, "datetime64[M]").astype(int) % 12 + 1


def water_year_start(dates: ArrayLike, lat: ArrayLike) -> np.ndarray:
    """The last 1 October, or south of the equator the last 1 April, as datetime64[D]."""
    months = np.asarray(dates, "datetime64[M]").astype(np.int64)
    first = np.where(np.asarray(lat) < 0, 3, 9)
    return (months - (months - first) % 12).astype("datetime64[M]").astype("datetime64[D]")


def water_year(dates: ArrayLike, lat: ArrayLike) -> np.ndarray:
    """Named for the year of its spring: October 2023 is in 2024 in the north, and April 2023 in 2023 in the south."""
    spring = water_year_start(dates, lat).astype("datetime64[M]") + np.timedelta64(6, "M")
    return spring.astype("datetime64[Y]").astype(np.int64) + 1970


def day_of_season(dates: ArrayLike, lat: ArrayLike) -> np.ndarray:
    """Days since the water year began, 0 on its first."""
    return (np.asarray(dates, "datetime64[D]") - water_year_start(dates, lat)).astype(np.int64)
