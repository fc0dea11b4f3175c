"""The table and the report of period statistics."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..io.description import sensor_changes, variable_text
from ..io.stack import Stack
from ..io.wording import counted, listed
from ..report.builder import Report, shown
from ..report.maps import add_map
from ..report.series import warn_of_sensors, with_gaps
from .legends import STATISTICS, ramp_for
from .periods import Period, months_text
from .zones import ZoneCover

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_LINES = 8


@dataclass(frozen=True)
class ZoneSeries:
    """Each statistic, and the share of the zone's area behind it, with shape (periods, zones)."""

    zones: tuple[str, ...]
    periods: tuple[Period, ...]
    values: dict[str, np.ndarray]
    observed_share: np.ndarray
    units: dict[str, str]

    @classmethod
    def of(
        cls, cover: ZoneCover, periods: tuple[Period, ...], sums: dict[str, np.ndarray], units: dict[str, str]
    ) -> ZoneSeries:
        values = {name: total / np.where(area > 0, area, np.nan) for name, (total, area) in sums.items()}
        shares = np.minimum(sums["mean"][1] / np.where(cover.area_m2 > 0, cover.area_m2, np.nan), 1).round(4)
        return cls(cover.names, periods, values, shares, units)

    def columns(self) -> dict[str, np.ndarray]:
        """A row for each zone and period."""

        def repeated(field: str) -> np.ndarray:
            return np.tile([getattr(period, field) for period in self.periods], len(self.zones))

        return {
            "zone": np.repeat(np.array(self.zones, object), len(self.periods)),
            "period": repeated("label"),
            "date": repeated("start"),
            "water_year": repeated("water_year"),
            **{name: values.T.ravel() for name, values in self.values.items()},
            "unit": np.full(self.observed_share.size, self.units["mean"]),
            "observed_days_share": repeated("observed_share").round(4),
            "observed_area_share": self.observed_share.T.ravel(),
        }


def period_report(found: ZoneSeries, statistic: str, raster: Path, stack: Stack, months: Sequence[int]) -> Report:
    title, unit, values = STATISTICS[statistic], found.units[statistic], found.values[statistic]
    what = f"{title} of {variable_text(stack)}" if stack.names[0] and statistic != "snow_days" else title
    answer = f"{what} is unknown everywhere, since there is no snow."
    high = (0, 0)
    if not np.isnan(values).all():
        low, high = (divmod(int(pick(values)), len(found.zones)) for pick in (np.nanargmin, np.nanargmax))

        def told(place: tuple[int, int]) -> str:
            zone = f"{found.zones[place[1]]}, " if len(found.zones) > 1 else ""
            return f"{shown(values[place])} {unit}".strip() + f" ({zone}{found.periods[place[0]].label})"

        span = f"runs from {told(low)} to {told(high)}" if values.size > 1 else f"is {told(high)}"
        over = "each zone" if len(found.zones) > 1 else "the area"
        answer = f"{what}, averaged over {over}, {span}, in {counted(len(found.periods), 'period')}."
    report = Report("Period statistics", answer)
    if found.periods[0].kind in ("year", "all") and len(months) < 12:
        report.text(f"Each year is taken over {months_text(months)}.")
    if (partly := np.nanmax(np.nan_to_num(found.observed_share), axis=0) < 0.5).any():
        names = listed(np.array(found.zones)[partly], 5)
        report.caution(f"Values are known for less than half of: {names}. The figures describe only that part.")
    warn_of_sensors(report, sensor_changes(stack))
    add_map(report, f"{what}, {found.periods[high[0]].label}", raster, ramp_for(unit, statistic), high[0])
    drawn = np.flatnonzero(found.observed_share.max(axis=0) > 0)
    for name in dict.fromkeys([statistic, "mean", "maximum", "snow_days", "anomaly", "cv"]):
        if len(found.periods) > 1 and not np.isnan(found.values[name]).all():
            some = f", in the first {_MOST_LINES} zones" if drawn.size > _MOST_LINES else ""
            report.plot(STATISTICS[name] + some, partial(_draw_series, found, name, drawn[:_MOST_LINES]), (8.0, 2.6))
    note = (
        "Each figure is the area-weighted mean of the zone's known cells, so the maximum is the mean of the cells' "
        "own peaks. Days with snow are the share of observed dates with snow, times the period's length."
    )
    report.table("Statistics by zone and period", found.columns(), note)
    return report


def _draw_series(found: ZoneSeries, name: str, zones: np.ndarray, figure: Figure) -> None:
    axes = figure.subplots()
    starts = np.array([period.start for period in found.periods])
    # A line must not bridge a summer or a missing year.
    longest_days = 1.5 * np.median(np.diff(starts).astype(int))
    for number in zones:
        label = f" {found.zones[number]}"  # matplotlib hides a name that starts with an underscore
        axes.plot(*with_gaps(starts, found.values[name][:, number], longest_days), "o-", markersize=2.5, label=label)
    if name == "anomaly":
        axes.axhline(0, color="#56626f", linewidth=0.8)
    axes.set(ylabel=found.units[name], xlabel="Start of the period")
    axes.grid(axis="y")
    if len(found.zones) > 1:
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
