"""Deviations of daily similarity from its baseline, and their trends within months, within winters and over years."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product

import numpy as np
import pandas as pd

from ..analysis.kendall import FEWEST_VALUES, mann_kendall
from ..errors import InputError
from ..progress import Progress
from .series import DailySeries, dates_of

ALL = "all"
# A winter's or a month's median from fewer days than this stays out of the trends over years.
FEWEST_DAYS = 10
_GROUPS_AT_ONCE = 256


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


def _trends(groups: np.ndarray, count: int, times: np.ndarray, values: np.ndarray, progress: Progress) -> pd.DataFrame:
    """For each of `count` groups, Mann-Kendall's test and the least-squares line; NaN with under three values.

    `times` are whole numbers, and slopes are per unit of them.
    """
    steps = times - pd.Series(times).groupby(groups).transform("min").to_numpy()
    table = np.full((steps.max(initial=0) + 1, count), np.nan)
    table[steps, groups] = values
    return pd.concat(
        map(_tested, progress.over(np.array_split(table, count // _GROUPS_AT_ONCE + 1, axis=1))), ignore_index=True
    )


def _tested(series: np.ndarray) -> pd.DataFrame:
    test, (slope, r2) = mann_kendall(series), least_squares(np.arange(len(series))[:, None], series)
    return pd.DataFrame(
        {"n": test.n, "s": test.s, "tau": test.tau, "p": test.p, "sen_slope": test.slope, "slope": slope, "r2": r2}
    )


def least_squares(times: np.ndarray, series: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The slope and R² of series along the first axis, with NaN for gaps after the first value."""
    known = ~np.isnan(series)
    counts = np.where(known.sum(axis=0) >= FEWEST_VALUES, known.sum(axis=0), np.nan)
    # Counted from its first value, a constant series is exactly level.
    x, y = ((one - one.sum(axis=0) / counts) * known for one in (times * known, np.nan_to_num(series - series[:1])))
    xy, xx, yy = ((first * second).sum(axis=0) for first, second in ((x, y), (x, x), (y, y)))
    return xy / xx, xy**2 / np.where(yy > 0, xx * yy, np.nan)


def daily_trends(days: pd.DataFrame, keys: Sequence[str], progress: Progress) -> pd.DataFrame:
    """One row for each zone and value of `keys`: the trend from day to day, and how the days lie about the baseline."""
    groups, deviations = days.groupby(["zone", *keys], sort=False).ngroup().to_numpy(), days["deviation"].to_numpy()
    firsts = days.iloc[np.unique(groups, return_index=True)[1]].reset_index(drop=True)
    sensors: list[dict[str, None]] = [{} for _ in firsts.index]
    for group, sensor in zip(groups, days["sensor"].to_numpy(), strict=True):
        sensors[group][sensor] = None
    about = {
        "baseline": firsts["baseline"],
        "median_deviation": days["deviation"].groupby(groups).median(),
        "days_below": np.bincount(groups[deviations < 0], minlength=len(firsts)),
        "days_above": np.bincount(groups[deviations > 0], minlength=len(firsts)),
        "sensor": [*map(" and ".join, sensors)],
    }
    trends = _trends(groups, len(firsts), dates_of(days).astype(np.int64), deviations, progress)
    return pd.concat([firsts[["zone", *keys]], trends, pd.DataFrame(about)], axis=1)


def trends_over_years(days: pd.DataFrame, series: DailySeries, progress: Progress) -> pd.DataFrame:
    """The trend of each winter's median deviation, for the season (`month` 0) and for each month.

    Where the sensor changes, each sensor's period has rows of its own beside those of the whole record.
    """
    months, winters, sensors, values, deviations = (
        days[name].to_numpy() for name in ("month", "winter", "sensor", "value", "deviation")
    )
    rows, members = [], []
    for zone, own in progress.over(list(days.groupby("zone", sort=False).indices.items())):
        names = dict.fromkeys(sensors[own]) if series.changes else ()
        periods = [(ALL, own), *((name, own[sensors[own] == name]) for name in names)]
        for month, (sensor, period) in product((0, *series.months), periods):
            if len(some := period[months[period] == month] if month else period):
                members.append(some)
                rows.append(
                    {
                        "zone": zone,
                        "month": month,
                        "sensor": sensor,
                        "winters": "–".join(map(str, dict.fromkeys(winters[some[[0, -1]]]))),
                        "median": np.median(values[some]),
                        "median_deviation": np.median(deviations[some]),
                        "share_below": np.mean(deviations[some] < 0),
                    }
                )
    row, day = np.repeat(np.arange(len(rows)), [*map(len, members)]), np.concatenate(members)
    by_winter = pd.Series(deviations[day]).groupby([row, winters[day]])
    medians = by_winter.median()[by_winter.size() >= FEWEST_DAYS]
    groups, years = (medians.index.get_level_values(level).to_numpy() for level in (0, 1))
    trends = _trends(groups, len(rows), years, medians.to_numpy(), progress.quiet)
    return pd.concat([pd.DataFrame(rows), trends], axis=1)
