"""Deviations of daily similarity from its baseline, and their trends within months, within winters and over years."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..analysis.kendall import FEWEST_VALUES, mann_kendall
from ..errors import InputError
from ..learning.scores import regression_scores
from ..progress import Progress
from .series import DailySeries, dates_of

ALL = "all"
# A winter's or a month's median from fewer days than this stays out of the trends over years.
FEWEST_DAYS = 10


def with_deviations(series: DailySeries, first_winter: int | None, last_winter: int | None) -> pd.DataFrame:
    """The days with `baseline`, each zone's median over the chosen winters (Eq. 11), and `deviation` (Eq. 12)."""
    days, winters = series.days, series.days["winter"]
    chosen = winters.between(first_winter or winters.min(), last_winter or winters.max())
    baseline = days["value"].where(chosen).groupby(days["zone"]).transform("median")
    if baseline.isna().any():
        zone = days["zone"][baseline.isna()].iloc[0]
        own = winters[days["zone"] == zone]
        raise InputError(
            f"{series.label} has no day{zone and ' for '}{zone} in the baseline's years. "
            f"Choose years from {own.min()} to {own.max()}."
        )
    return days.assign(baseline=baseline, deviation=(days["value"] - baseline).round(9))


def trend_of(times: np.ndarray, values: np.ndarray) -> dict[str, float]:
    """Mann-Kendall's test and the least-squares line; slopes are per unit of `times`. NaN with under three values."""
    test = mann_kendall(values, times)
    slope = r2 = np.nan
    if len(values) >= FEWEST_VALUES:
        centred = times - times.mean()
        slope = centred @ (values - values[0]) / (centred @ centred)
        r2 = regression_scores(values, times).correlation ** 2
    found: dict[str, Any] = {
        "s": test.s,
        "tau": test.tau,
        "p": test.p,
        "sen_slope": test.slope,
        "slope": slope,
        "r2": r2,
    }
    return {"n": len(values), **{name: float(value) for name, value in found.items()}}


def daily_trends(days: pd.DataFrame, keys: Sequence[str], progress: Progress) -> pd.DataFrame:
    """One row for each zone and value of `keys`: the trend from day to day, and how the days lie about the baseline."""
    numbers, deviations = dates_of(days).astype(float), days["deviation"].to_numpy()
    baselines, sensors = days["baseline"].to_numpy(), days["sensor"].to_numpy()
    groups = sorted(days.groupby(["zone", *keys]).indices.items(), key=lambda group: group[1][0])
    return pd.DataFrame(
        {
            **dict(zip(["zone", *keys], key, strict=True)),
            **trend_of(numbers[rows], deviations[rows]),
            "baseline": baselines[rows[0]],
            "median_deviation": np.median(deviations[rows]),
            "days_below": np.count_nonzero(deviations[rows] < 0),
            "days_above": np.count_nonzero(deviations[rows] > 0),
            "sensor": " and ".join(dict.fromkeys(sensors[rows])),
        }
        for key, rows in progress.over(groups)
    )


def trends_over_years(days: pd.DataFrame, series: DailySeries, progress: Progress) -> pd.DataFrame:
    """The trend of each winter's median deviation, for the season (`month` 0) and for each month.

    Where the sensor changes, each sensor's period has rows of its own beside those of the whole record.
    """
    rows = []
    for zone, own in progress.over(list(days.groupby("zone", sort=False))):
        periods = [(ALL, own), *(own.groupby("sensor", sort=False) if series.changes else ())]
        for month in (0, *series.months):
            for sensor, period in periods:
                some = period[period["month"] == month] if month else period
                if len(some):
                    winters = some.groupby("winter")["deviation"].agg(["median", "size"])
                    medians = winters["median"][winters["size"] >= FEWEST_DAYS]
                    rows.append(
                        {
                            "zone": zone,
                            "month": month,
                            "sensor": sensor,
                            "winters": "–".join(map(str, dict.fromkeys(winters.index[[0, -1]]))),
                            "median": some["value"].median(),
                            "median_deviation": some["deviation"].median(),
                            "share_below": (some["deviation"] < 0).mean(),
                            **trend_of(medians.index.to_numpy(float), medians.to_numpy()),
                        }
                    )
    return pd.DataFrame(rows)
