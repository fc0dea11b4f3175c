"""Statistics of a stack by month, water year or snow period: as rasters, and per zone as a table."""

from __future__ import annotations

import tempfile
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..io.blocks import Block, cut_space, run_blocks
from ..io.description import describe, stack_tags
from ..io.grid import Extent
from ..io.legend import Ramp
from ..io.opening import StackInput, open_raster, open_series
from ..io.stack import Stack
from ..io.staging import FilePath, Staging
from ..io.steps import step_of
from ..io.writer import StackWriter
from ..io.zones import ZoneInput, read_zones
from ..progress import SILENT, Progress
from ..report.builder import Report
from .legends import MIN_OBSERVED, PERIODS, STATISTICS, ramp_for
from .period_report import ZoneSeries, period_report
from .period_values import Reduction, observed_only, usable_periods
from .periods import months_left_out, months_text, season_months, split_periods
from .zones import ZoneCover, whole_grid, zones_on

MOST_ROWS = 5_000_000

_OF_ONE_PERIOD = ("mean", "maximum", "cv", "snow_days")


@dataclass(frozen=True)
class PeriodStatistics:
    """`table` has a row for each zone and period."""

    report: Report
    table: dict[str, np.ndarray]
    periods: int
    legend: Ramp


def period_statistics(
    source: StackInput,
    output: FilePath,
    *,
    statistic: str = "mean",
    period: str = "month",
    months: str | Sequence[int] | None = None,
    min_observed: float = MIN_OBSERVED,
    snow_above: float = 0.0,
    zones: ZoneInput | None = None,
    variable: str | None = None,
    unit: str | None = None,
    extent: Extent | None = None,
    table: FilePath | None = None,
    report: FilePath | None = None,
    progress: Progress = SILENT,
) -> PeriodStatistics:
    """Write one band of `statistic` for each period, dated by its first day.

    The table holds every statistic, as the area-weighted mean of each zone's known cells. An anomaly is a period's
    mean less that of the same period over all years. Days with snow are the observed share times the period's length.
    """
    if statistic not in STATISTICS or period not in PERIODS:
        raise InputError(f"Choose a statistic of {', '.join(STATISTICS)}, and a period of {', '.join(PERIODS)}.")
    series = open_series(source, variable, prefer=("swe", "depth"), unit=unit, progress=progress.part(0, 0.1))
    stack = observed_only(series.stack).clipped(extent)
    lat = stack.grid.centre_lonlat[1]
    season = season_months(stack.dates, lat, months or (range(1, 13) if period in ("month", "snow_period") else None))
    periods, sparse = usable_periods(stack, split_periods(stack.dates, lat, period, season), min_observed)
    kinds = [one.kind for one in periods]
    recurring = max(Counter(kinds).values()) > 1
    by_days = np.datetime_data(step_of(stack.dates).dtype)[0] == "D"
    if statistic == "anomaly" and not recurring:
        raise InputError(f"An anomaly needs the same period in several years, and {stack.label} gives only one.")
    if statistic == "snow_days" and not by_days:
        raise InputError(f"{stack.label} has one value a month or year, which gives no days with snow.")
    outlines = read_zones(zones) if zones else None
    cover = zones_on(outlines, stack.grid) if outlines else whole_grid(stack.grid)
    if len(cover.names) * len(periods) > MOST_ROWS:
        raise InputError(f"The table would have over {MOST_ROWS:,} rows. Choose fewer zones or longer periods.")
    units = {"mean": stack.unit, "maximum": stack.unit, "cv": "", "snow_days": "days", "anomaly": stack.unit}
    sums = {name: np.zeros((2, len(periods), len(cover.names))) for name in STATISTICS}
    labels = [statistic] if period == "all" else [one.start for one in periods]
    reduction = Reduction(stack, periods, min_observed, snow_above)
    with Staging([output, table, report], [*stack.files, *(outlines.files if outlines else ())]) as staging:
        name = "_".join(filter(None, [stack.names[0], statistic]))
        with StackWriter(
            staging[output], stack.grid, labels, units[statistic], variable=name, tags=stack_tags(stack)
        ) as writer:
            _write(reduction, cover, {statistic: writer}, sums, recurring, progress.part(0.1, 0.9))
        if not sums["mean"][1].any():
            where = "in any zone " if outlines else ""
            raise InputError(f"No cell of {stack.label} {where}has values on {min_observed:.0%} of a period's dates.")
        sums["snow_days"] *= by_days
        found = ZoneSeries.of(cover, periods, sums, units)
        summary = period_report(found, statistic, staging[output], stack, season)
        summary.omissions += [*series.left_out, *sparse, *([] if months else months_left_out(stack.dates, season))]
        summary.inputs = {"Stack": stack.label, "Holds": describe(stack)}
        summary.inputs |= {"Zones": Path(outlines.files[0])} if outlines and outlines.files else {}
        summary.parameters = {"Statistic": statistic, "Period": period, "Months": months_text(season)}
        summary.parameters |= {"Minimum observed share": min_observed, "Snow above": f"{snow_above:g} {stack.unit}"}
        if table:
            from ..io.tables.writing import write_table

            write_table(staging[table], found.columns())
        summary.save(staging, report, progress.part(0.9, 1))
    return PeriodStatistics(summary, found.columns(), len(periods), ramp_for(units[statistic], statistic))


def _write(
    reduction: Reduction,
    cover: ZoneCover,
    writers: dict[str, StackWriter],
    sums: dict[str, np.ndarray],
    recurring: bool,
    progress: Progress,
) -> None:
    """Anomalies take a second pass, over the means, which wait in a temporary file."""
    kinds, targets = [period.kind for period in reduction.periods], list(writers.items())
    with tempfile.TemporaryDirectory(prefix="nivalis-") as folder:
        means = Path(folder, "means.tif")
        with ExitStack() as opened:
            if recurring:
                targets.append(("mean", opened.enter_context(StackWriter(means, reduction.stack.grid, kinds))))
            work = partial(_statistics, reduction, cover)
            for block, (values, totals) in run_blocks(work, reduction.blocks(), progress.part(0, 0.85)):
                for name, writer in targets:
                    if name in values:
                        writer.write(values[name], block)
                for name, total in totals.items():
                    sums[name][:, block.bands] += total
        if recurring:
            stack = open_raster(means)
            blocks = cut_space(stack, 40 * len(stack))
            for block, (anomalies, total) in run_blocks(
                partial(_anomalies, stack, cover), blocks, progress.part(0.85, 1)
            ):
                sums["anomaly"] += total
                if "anomaly" in writers:
                    writers["anomaly"].write(anomalies, block)


def _statistics(
    reduction: Reduction, cover: ZoneCover, block: Block
) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
    values, weights = reduction.values(_OF_ONE_PERIOD, block), cover.weights(block.window)
    return values, {name: np.array(weights.sums(planes)) for name, planes in values.items()}


def _anomalies(means: Stack, cover: ZoneCover, block: Block) -> tuple[np.ndarray, np.ndarray]:
    values, kinds = means.read(block.window), np.array(means.names)
    for kind in set(means.names):
        alike = values[kinds == kind]
        years = np.count_nonzero(~np.isnan(alike), axis=0)
        # Against itself alone, a year would always be normal.
        values[kinds == kind] = alike - np.nansum(alike, axis=0, dtype=np.float64) / np.where(years > 1, years, np.nan)
    return values, np.array(cover.weights(block.window).sums(values))
