"""Daily density maps from stations and predictor rasters."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np

from ..analysis.predictors import holding_days
from ..analysis.sampling import bands_on
from ..errors import InputError
from ..io.band import ArraySource, Band
from ..io.blocks import cut_time, run_blocks
from ..io.grid import Extent, Grid
from ..io.opening import StackInput, open_raster, open_stack
from ..io.stack import Stack
from ..io.staging import FilePath, Staging
from ..io.tables.source import AUTOMATIC, Reading, TableInput
from ..io.wording import counted, date_spans, listed, period_text
from ..io.writer import Writers
from ..learning.folds import grouped_folds, random_folds, splits
from ..learning.reporting import add_regression_plots, add_regression_scores
from ..learning.scores import regression_scores
from ..progress import SILENT, Progress
from ..report.builder import Report
from ..report.maps import add_map
from .boosted import Boosted
from .daily_means import DailyMeans
from .interpolated_blocks import InterpolatedBlocks, SnowMask
from .interpolators import SAME_DAY_ONLY
from .neighbours import Reach
from .predictors import Predictors
from .records import read_records
from .tuning import TUNED, Choices
from .validation import Observed, fit_methods, held_out_estimates, held_out_means
from .words import BOOSTED, EXTRAPOLATED, METHODS, NO_SNOW, REACH_DAYS, REACH_KM, SHALLOWEST_CM, SUPPORT, TOO_FAR


@dataclass(frozen=True)
class InterpolatedDensity:
    """`rmse` is at held-out stations. `too_far_fraction` is the share of snow left unknown for lack of stations."""

    report: Report
    rmse: float
    too_far_fraction: float


def interpolate_snow_density(
    stations: TableInput,
    predictors: Sequence[StackInput],
    output: FilePath,
    *,
    reading: Reading = AUTOMATIC,
    method: str = BOOSTED,
    choices: Choices = TUNED,
    snow_cover: StackInput | None = None,
    grid: StackInput | None = None,
    extent: Extent | None = None,
    start: date | None = None,
    end: date | None = None,
    classes: Collection[str] = (),
    angles: Collection[str] = (),
    per_cell: bool = False,
    reach_km: float = REACH_KM,
    reach_days: int = REACH_DAYS,
    min_depth_cm: float = SHALLOWEST_CM,
    folds: int = 5,
    max_samples: int = 100_000,
    seed: int = 0,
    support: FilePath | None = None,
    report: FilePath | None = None,
    progress: Progress = SILENT,
) -> InterpolatedDensity:
    """A stack in kg/m³. A cell without an observation inside the ellipse of `reach_km` and `reach_days` is unknown.

    Without `snow_cover`, a depth among the predictors is the mask. `folds` = 0 skips the validation.
    """
    if method not in METHODS:
        raise InputError(f"There is no method {method!r}. Choose one of {', '.join(METHODS)}.")
    rasters = Predictors.open(predictors, classes, angles, progress=progress.quiet)
    cover = open_stack(snow_cover, prefer=("depth",), progress=progress) if snow_cover else None
    template = open_raster(grid) if grid else None
    whole = template.grid if template else rasters.grid if rasters.stacks else cover.grid if cover else None
    if whole is None:
        raise InputError("There is nothing to map on. Choose predictor rasters (PREDICTORS) or a grid (GRID).")
    target = _blank(whole, 1).clipped(extent).grid
    mask = SnowMask.of(cover, target) if cover else None
    if not mask and rasters.depth:
        mask = SnowMask.of(rasters.stacks[rasters.depth], target, is_amount=True)
    sampled = rasters.on(whole) if per_cell else rasters
    records = read_records(stations, reading, (), sampled, min_depth_cm, progress.part(0, 0.05))
    records = records.per_cell(whole) if per_cell else records
    seen = np.unique(records.frame["date"].to_numpy("datetime64[D]")[records.usable])
    dates, lacking = _dates(records.rasters, mask, seen, start, end)
    records = records.thinned(max_samples, seed, dates)
    observed, days = records.observed(), 0 if method in SAME_DAY_ONLY else reach_days
    inputs = [*records.files, *(file for stack in (cover, template) if stack for file in stack.files)]
    page = Report("Snow density from stations", "")
    with Staging([output, support, report], inputs) as staging:
        aligned = records.rasters.on(target)
        model = fit_methods({method: (method, choices)}, observed, seed, progress.part(0.05, 0.1))[method]
        model = model.compiled() if isinstance(model, Boosted) else model
        work = InterpolatedBlocks(model, Reach(observed.points.places, reach_km, days), target, dates, aligned, mask)
        means, counts = _write(work, staging, output, support, progress.part(0.1, 0.6))
        if not counts[NO_SNOW + 1 :].any():
            lack = "no snow at all" if counts[NO_SNOW] else "no cell with known snow cover and predictors"
            raise InputError(
                f"{(mask.stack if mask else records).label} has {lack} on the dates to be mapped. Check them."
            )
        band = means.add_figures(page, dates, staging[output])
        if support:
            add_map(page, "What that map rests on", staging[support], SUPPORT, band)
        rmse = _validate(page, method, observed, choices, folds, seed, progress.part(0.6, 0.95)) if folds else np.nan
        page.answer = _answer(method, dates, means.overall, rmse)
        records.describe(page)
        too_far = _add_support(page, counts, reach_km, days)
        if lacking.size:
            page.left_out(listed(date_spans(lacking)), "A predictor or the snow cover has no map of these days.")
        if not mask:
            page.caution("No snow cover or depth was given, so bare ground has a density too.")
        page.inputs["Snow cover"] = mask.stack.label if mask else None
        page.parameters |= {"Method": METHODS[method], "Settings": model.settings.describe(method), "Seed": seed}
        page.parameters |= {"Stations averaged per cell": per_cell, "Reach": f"{reach_km:g} km and {days} days"}
        page.save(staging, report, progress.part(0.95, 1))
    return InterpolatedDensity(page, rmse, too_far)


def _answer(method: str, dates: np.ndarray, mean_density: float, rmse: float) -> str:
    if np.isnan(mean_density):
        return "No cell was mapped: all are far from every observation. Map snow density needs no stations."
    skill = f" At held-out stations its RMSE is {rmse:.0f} kg/m³." if np.isfinite(rmse) else ""
    period = f"{counted(dates.size, 'day')}, {period_text(dates[0], dates[-1])}"
    return f"{METHODS[method]} mapped {period}, with a mean density of {mean_density:.0f} kg/m³.{skill}"


def _blank(grid: Grid, bands: int) -> Stack:
    """A stack that is only ever cut, never read."""
    return Stack(grid, (Band(ArraySource(np.empty(0), grid)),) * bands)


def _dates(
    rasters: Predictors, mask: SnowMask | None, seen: np.ndarray, start: date | None, end: date | None
) -> tuple[np.ndarray, np.ndarray]:
    """The days to map, and those of the period that lack a raster. By default the rasters', else the observed days."""
    if start and end and start > end:
        raise InputError(f"The period starts on {start}, after its end on {end}. Swap them.")
    ages = [(stack, holding_days(name, stack)) for name, stack in rasters.stacks.items()]
    dated = [(stack, age) for stack, age in [*ages, *([(mask.stack, 0)] if mask else [])] if stack.is_dated]
    known = np.unique(np.concatenate([stack.dates for stack, _ in dated])) if dated else seen
    first, last = np.datetime64(start or min(known[0].item(), end or date.max)), known[-1].item()
    period = np.arange(first, np.datetime64(end or max(last, start or date.min)) + 1)
    period = period if start and end else period[np.isin(period, known)]
    ready = np.ones(period.size, bool)
    for stack, age in dated:
        ready &= bands_on(stack, period, age) >= 0
    if not ready.any():
        spans = "; ".join(f"{stack.label}: {period_text(stack.dates[0], stack.dates[-1])}" for stack, _ in dated)
        spans = spans or f"the stations: {period_text(seen[0], seen[-1])}"
        raise InputError(f"No day of the period has every input ({spans}). Check the start and the end.")
    return period[ready], period[~ready]


def _write(
    work: InterpolatedBlocks, staging: Staging, output: FilePath, support: FilePath | None, progress: Progress
) -> tuple[DailyMeans, np.ndarray]:
    """The daily means, and how many values have each code of `SUPPORT`."""
    means, counts = DailyMeans(*np.zeros((2, work.dates.size))), np.zeros(len(SUPPORT.classes), int)
    blocks = cut_time(_blank(work.grid, work.dates.size), 700)
    with Writers(staging, work.grid) as files:
        write_density = files.open(output, list(work.dates), "kg/m³", variable="density")
        write_code = files.open(support, list(work.dates), classes=SUPPORT)
        for block, (density, code) in run_blocks(work, blocks, progress):
            write_density(density, block)
            write_code(code, block)
            means.add(block.bands, DailyMeans.of(density))
            counts += np.bincount(code.ravel(), minlength=counts.size)[: counts.size]
    return means, counts


def _validate(
    page: Report, method: str, observed: Observed, choices: Choices, count: int, seed: int, progress: Progress
) -> float:
    folds, truth = grouped_folds(observed.site, max(count, 2), seed), observed.density
    schemes = splits(folds), splits(random_folds(len(observed), 10, seed))[:1]
    each = held_out_estimates({method: (method, choices)}, observed, schemes, seed, progress)
    held_out, at_random = (found[method] for found in each)
    scores = [regression_scores(truth, found) for found in (held_out, at_random, held_out_means(truth, folds))]
    labels = "Stations held out", "A random tenth held out, as in the paper", "The mean, stations held out"
    note = (
        "Tuning never saw the fold that scores it. A random split flatters: other days of a station stay in training."
    )
    add_regression_scores(page, "Validation", dict(zip(labels, scores, strict=True)), "kg/m³", "Scored", note)
    if scores[0].count:
        add_regression_plots(page, "Density at held-out stations", truth, held_out, "kg/m³")
    if scores[0].rmse > scores[2].rmse:
        page.caution("At held-out stations the plain mean does better. Try another method, or Map snow density.")
    return scores[0].rmse


def _add_support(page: Report, counts: np.ndarray, reach_km: float, days: int) -> float:
    snow = counts[NO_SNOW + 1 :].sum()
    if counts[TOO_FAR]:
        when = f"and {days} days" if days else "on the same day"
        page.caution(
            f"{counts[TOO_FAR]:,} of the {snow:,} cells × days with snow are unknown, being far from every "
            f"observation: none lies within {reach_km:g} km {when}, or inside the kernel. Interpolation knows nothing "
            "there. The pretrained model of Map snow density (mapsnowdensity) needs no stations."
        )
    if counts[EXTRAPOLATED] > 0.2 * snow:
        page.caution(f"In {counts[EXTRAPOLATED] / snow:.0%} of the snow a predictor lies outside the stations' range.")
    page.table(
        "What the maps rest on", {"Cells": [entry.label for entry in SUPPORT.classes], "Cells × days": list(counts)}
    )
    return float(counts[TOO_FAR] / snow)
