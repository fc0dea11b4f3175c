"""The Theil-Sen slope and Mann-Kendall test of each cell over the years, and the area in each class of trend."""

from __future__ import annotations

import tempfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..io.areas import cell_areas_m2
from ..io.blocks import Block, cut_space, run_blocks
from ..io.description import describe
from ..io.grid import Extent
from ..io.opening import StackInput, open_raster, open_series
from ..io.stack import Stack
from ..io.staging import FilePath, Staging
from ..io.writer import NO_CLASS, StackWriter, Writers
from ..io.zones import ZoneInput, read_zones
from ..progress import SILENT, Progress
from ..report.builder import Report
from .kendall import FEWEST_VALUES, false_discovery_threshold, mann_kendall
from .legends import MIN_OBSERVED, TREND_CLASSES, YEARLY_STATISTICS
from .period_values import observed_only
from .trend_report import Findings, trend_report
from .trend_years import Yearly, yearly_values
from .zones import ZoneCover, zones_on

_TESTED = ("slope", "tau", "p")
_CLASSES = len(TREND_CLASSES.classes)


@dataclass(frozen=True)
class Trend:
    """The shares are of the area that has a trend; `falling` and `rising` count the significant ones."""

    report: Report
    years: int
    falling_share: float
    rising_share: float
    stable_share: float


def trend(
    source: StackInput,
    output: FilePath,
    *,
    months: str | Sequence[int] | None = None,
    statistic: str = "mean",
    min_observed: float = MIN_OBSERVED,
    snow_above: float = 0.0,
    min_years: int = 5,
    alpha: float = 0.05,
    fdr: bool = True,
    stable_slope: float = 0.0,
    first_year: int | None = None,
    zones: ZoneInput | None = None,
    variable: str | None = None,
    unit: str | None = None,
    extent: Extent | None = None,
    classes: FilePath | None = None,
    report: FilePath | None = None,
    progress: Progress = SILENT,
) -> Trend:
    """Write the bands `slope` (per year), `tau`, `p` and `class`.

    A stack with several dates a year is first reduced to its `statistic` over `months`. With `fdr`, significance is
    by Benjamini and Hochberg among the cells whose values vary. `first_year` dates bands that have no dates.
    """
    if statistic not in YEARLY_STATISTICS:
        raise InputError(f"A trend is taken of the {', '.join(YEARLY_STATISTICS)}, not of {statistic!r}.")
    if first_year:
        raster = open_raster(source)
        dated = (
            replace(band, name="", time=datetime(year, 1, 1)) for year, band in enumerate(raster.bands, first_year)
        )
        source = raster if raster.is_dated else replace(raster, bands=tuple(dated))
    series = open_series(source, variable, prefer=("swe", "depth"), unit=unit, progress=progress.part(0, 0.05))
    stack, min_years = observed_only(series.stack).clipped(extent), max(min_years, FEWEST_VALUES)
    outlines = read_zones(zones) if zones else None
    cover = zones_on(outlines, stack.grid) if outlines else None
    with (
        Staging([output, classes, report], [*stack.files, *(outlines.files if outlines else ())]) as staging,
        tempfile.TemporaryDirectory(prefix="nivalis-") as folder,
    ):
        reducing = progress.part(0.05, 0.4)
        yearly = yearly_values(stack, months, statistic, min_observed, snow_above, min_years, Path(folder), reducing)
        tested = Path(folder, "tested.tif")
        p_counts, regional = _test(yearly, min_years, tested, progress.part(0.4, 0.85))
        threshold = false_discovery_threshold(list(p_counts), alpha, list(p_counts.values())) if fdr else alpha
        work = partial(_classified, open_raster(tested), threshold, stable_slope, cover)
        units = [f"{yearly.stack.unit}/year" if yearly.stack.unit else "per year", "", "", ""]
        areas, zone_areas = np.zeros(_CLASSES), np.zeros((len(cover.names) if cover else 0, _CLASSES))
        with Writers(staging, stack.grid) as files:
            write = files.open(output, [*_TESTED, "class"], units)
            write_classes = files.open(classes, ["class"], classes=TREND_CLASSES)
            blocks = cut_space(open_raster(tested), 96)
            for block, (values, whole, by_zone) in run_blocks(work, blocks, progress.part(0.85, 0.95)):
                write(values, block)
                write_classes(np.nan_to_num(values[3], nan=NO_CLASS), block)
                areas, zone_areas = areas + whole, zone_areas + by_zone
        if not areas.any():
            raise InputError(
                f"No cell of {stack.label} has values in {min_years} years. Check the area and the months."
            )
        by_name = dict(zip(cover.names, zone_areas, strict=True)) if cover else {}
        unadjusted = sum(count for p, count in p_counts.items() if p <= alpha) / max(1, p_counts.total())
        findings = Findings(yearly.what, yearly.stack.unit, yearly.years, regional, areas, by_name, unadjusted)
        summary = trend_report(findings, staging[output], stack, alpha, threshold if fdr else None)
        summary.omissions += [*series.left_out, *yearly.left_out]
        summary.inputs = {"Stack": stack.label, "Holds": describe(stack)}
        summary.parameters = {"Yearly value": yearly.what, "Minimum observed share": min_observed}
        summary.parameters |= {"Fewest years": min_years, "Significance level": alpha, "False-discovery control": fdr}
        summary.parameters["Stable below"] = f"{stable_slope:g} {units[0]}"
        summary.save(staging, report, progress.part(0.95, 1))
    shares = areas / areas.sum()
    return Trend(summary, len(yearly.years), float(shares[0]), float(shares[4]), float(shares[2]))


def _test(yearly: Yearly, min_years: int, path: Path, progress: Progress) -> tuple[Counter[float], np.ndarray]:
    """Write slope, tau and p. Hands back how often each p occurs, and the yearly mean of the cells without gaps."""
    stack, count = yearly.stack, len(yearly.years)
    p_counts: Counter[float] = Counter()
    sums = np.zeros(count + 1)
    # Blocks are sized by time more than by memory: that grows with the pairs of years.
    blocks = cut_space(stack, 150 + 12 * count + count**2)
    with StackWriter(path, stack.grid, _TESTED) as writer:
        work = partial(_tested, stack, yearly.years, min_years)
        for block, (values, counts, totals) in run_blocks(work, blocks, progress):
            writer.write(values, block)
            p_counts.update(counts)
            sums += totals
    return p_counts, sums[:-1] / (sums[-1] or np.nan)


def _tested(
    stack: Stack, years: np.ndarray, min_years: int, block: Block
) -> tuple[np.ndarray, dict[float, int], np.ndarray]:
    values = stack.read(block.window)
    found = mann_kendall(values, years)
    tested = np.array([found.slope, found.tau, found.p], np.float32)
    tested[:, found.n < min_years] = np.nan
    # A cell that never changes, such as one without snow, is no test and must not weaken the others.
    varying = (np.fmax.reduce(values, axis=0) > np.fmin.reduce(values, axis=0)) & (found.n >= min_years)
    distinct, counts = np.unique(tested[2][varying], return_counts=True)
    complete = found.n == len(years)
    areas = np.nan_to_num(cell_areas_m2(stack.grid, block.window)[complete])
    totals = np.append(np.einsum("yc,c->y", values[:, complete], areas), areas.sum())
    return tested, dict(zip(distinct.tolist(), counts.tolist(), strict=True)), totals


def _classified(
    tested: Stack, threshold: float, stable_slope: float, cover: ZoneCover | None, block: Block
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The four bands, the m² in each class, and those of each zone."""
    slope, _, p = values = tested.read(block.window)
    direction = np.where(np.abs(slope) < np.float32(stable_slope), 0, np.sign(slope))
    codes = (3 + direction * (1 + (p.astype(float) <= threshold))).astype(np.float32)
    known = ~np.isnan(codes)
    areas = np.nan_to_num(cell_areas_m2(tested.grid, block.window)[known])
    by_zone = cover.weights(block.window).class_areas(codes - 1, _CLASSES) if cover else np.zeros((0, _CLASSES))
    return np.concatenate([values, codes[None]]), np.bincount(codes[known].astype(int) - 1, areas, _CLASSES), by_zone
