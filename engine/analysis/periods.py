"""Months, water years and the periods of a snow season, which follow the hemisphere."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from ..io.seasons import water_year_start

# By months since the water year began (Wang et al. 2023): in the north, Oct–Nov, Dec–Feb and Mar–May.
_SNOW_PERIODS = np.repeat(["accumulation", "stable", "melt", ""], [2, 3, 3, 4])


def snow_period(dates: ArrayLike, lat: ArrayLike) -> np.ndarray:
    """`accumulation`, `stable` or `melt`; empty in summer."""
    months = np.asarray(dates, "datetime64[M]") - water_year_start(dates, lat).astype("datetime64[M]")
    return _SNOW_PERIODS[months.astype(int)]
