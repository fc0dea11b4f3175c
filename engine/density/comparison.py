"""Tunes and cross-validates every density model on one set of stations."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from ..analysis.predictors import kind_of
from ..analysis.sampling import sample_stacks
from ..errors import InputError
from ..io.opening import StackInput, open_stack
from ..io.staging import FilePath, Staging
from ..io.tables.source import AUTOMATIC, Reading, TableInput
from ..io.tables.writing import write_table
from ..learning.folds import grouped_folds, random_folds, splits
from ..progress import SILENT, Progress
from ..report.builder import Report
from .comparison_report import (
    MEAN,
    PAPER,
    PRETRAINED,
    RANDOM,
    REANALYSIS,
    STATIONS,
    STURM,
    WINTERS,
    comparison_report,
    score_table,
)
from .estimation import estimate_records
from .interpolators import Settings
from .neighbours import Reach
from .predictors import Predictors
from .pretrained import DensityModel
from .records import Records, read_records
from .series import winter_and_day
from .sturm import sturm_density_kg_m3
from .tuning import TUNED, Choices
from .validation import Observed, Runs, fit_methods, held_out_estimates, held_out_means
from .words import METHODS, REACH_DAYS, REACH_KM, SHALLOWEST_CM

_PAPER_FOLDS = 10
_ENOUGH_ESTIMATES = 0.9  # a method cannot win on the easy samples alone
_PRETRAINED_COLUMN = "pretrained density"


@dataclass(frozen=True)
class Comparison:
    """`method` is the best at held-out stations; the settings are its own, tuned on all samples."""

    report: Report
    scores: pd.DataFrame
    method: str
    rmse: float
    neighbours: int | None
    bandwidth: float | None
    phi: float
    spread: float


def compare_density_models(
    stations: TableInput,
    output: FilePath | None = None,
    *,
    reading: Reading = AUTOMATIC,
    fields: Sequence[str] = (),
    predictors: Sequence[StackInput] = (),
    classes: Collection[str] = (),
    angles: Collection[str] = (),
    region_field: str | None = None,
    reanalysis: StackInput | None = None,
    reanalysis_unit: str | None = None,
    snow_classes: StackInput | None = None,
    choices: Choices = TUNED,
    min_depth_cm: float = SHALLOWEST_CM,
    folds: int = 5,
    paper_split: bool = True,
    max_samples: int = 20_000,
    seed: int = 0,
    estimates: FilePath | None = None,
    report: FilePath | None = None,
    progress: Progress = SILENT,
) -> Comparison:
    """`output` gets the scores, and `estimates` each sample's estimates with its station held out.

    Without `fields` or `predictors`, the table's depth, elevation, temperature and precipitation are the predictors.
    """
    rasters = Predictors.open(predictors, classes, angles, fields, progress.quiet)
    product = open_stack(reanalysis, prefer=("density",), unit=reanalysis_unit).in_unit("kg/m³") if reanalysis else None
    chosen = fields if fields or predictors else None
    records = read_records(stations, reading, chosen, rasters, min_depth_cm, progress.part(0, 0.03))
    records = replace(records, kinds={name: kind_of(name, classes, angles) for name in records.kinds})
    records = _with_pretrained(records, progress.part(0.03, 0.06)).thinned(max_samples, seed)
    frame, observed = records.frame, records.observed()
    regions, (codes, class_files) = _regions(records, region_field), records.snow_classes(snow_classes)
    with Staging(
        [output, estimates, report], [*records.files, *class_files, *(product.files if product else ())]
    ) as staging:
        unfitted = {}
        if _PRETRAINED_COLUMN in frame:
            unfitted[PRETRAINED] = frame[_PRETRAINED_COLUMN].to_numpy(float)
            unfitted[STURM] = sturm_density_kg_m3(frame[_depth_column(records)], observed.points.day_of_season, codes)
        if product:
            unfitted[REANALYSIS] = sample_stacks({"density": product}, frame)["density"].astype(float)
            if np.nanmedian(unfitted[REANALYSIS]) < 1.5:
                raise InputError(f"The values of {product.label} seem to be g/cm³. Choose its unit (REANALYSIS_UNIT).")
        schemes = _schemes(records, folds, paper_split, seed)
        runs = {title: (method, choices) for method, title in METHODS.items()}
        progress.say("Cross-validating")
        found = _cross_validate(observed, schemes, runs, seed, progress.part(0.06, 0.88))
        found = {scheme: own | unfitted for scheme, own in found.items()}
        fitted = fit_methods(runs, observed, seed, progress.part(0.88, 0.92))
        settings = {method: fitted[title].settings for method, title in METHODS.items()}
        described = {METHODS[method]: one.describe(method) for method, one in settings.items()}
        scores = score_table(observed.density, found, described | {PAPER: Settings().describe("gtwnn")})
        best = _best(scores, len(observed))
        page = comparison_report(
            records, regions, found, scores, METHODS[best], _reached(observed, schemes.get(WINTERS))
        )
        page.inputs |= {
            "Reanalysis": product.label if product else None,
            "Snow classes": [*map(Path, class_files)] or "all alpine",
        }
        page.parameters = {"Folds": folds, "Kernel": "fixed" if choices.fixed else "adaptive", "Seed": seed}
        if output:
            write_table(staging[output], scores)
        if estimates:
            write_table(
                staging[estimates], frame[["station", "date", "lon", "lat", "density_kg_m3"]].assign(**found[STATIONS])
            )
        page.save(staging, report, progress.part(0.92, 1))
    kernel = settings[best].kernel
    rmse = scores.set_index(["split", "method"]).loc[(STATIONS, METHODS[best]), "rmse_kg_m3"]
    neighbours = None if kernel.bandwidth else kernel.neighbours
    return Comparison(page, scores, best, rmse, neighbours, kernel.bandwidth, settings[best].phi, settings[best].spread)


def _depth_column(records: Records) -> str | None:
    if "depth_cm" in records.frame:
        return "depth_cm"
    return records.depth if records.units.get(records.depth or "") == "cm" else None


def _with_pretrained(records: Records, progress: Progress) -> Records:
    """Before the records are thinned, so that it sees their whole series."""
    if (column := _depth_column(records)) is None:
        return replace(records, left_out=[*records.left_out, (f"{PRETRAINED}; {STURM}", "They need snow depth.")])
    frame = records.frame.assign(depth_cm=records.frame[column])
    found, _ = estimate_records(frame, frame["lat"].to_numpy(float), DensityModel.open(), {}, progress, interval=False)
    return replace(records, frame=records.frame.assign(**{_PRETRAINED_COLUMN: found.density[0]}))


def _regions(records: Records, field: str | None) -> np.ndarray | None:
    if not field:
        return None
    if field not in records.frame:
        raise InputError(f"{records.label} has no column {field!r} of regions. Choose another (REGION_FIELD).")
    return np.array([f"{one:.15g}" if isinstance(one, float) else str(one) or "(none)" for one in records.frame[field]])


def _schemes(records: Records, folds: int, paper_split: bool, seed: int) -> dict[str, np.ndarray]:
    frame = records.frame
    schemes = {STATIONS: grouped_folds(frame["site"], folds, seed)}
    if paper_split:
        schemes[RANDOM] = random_folds(len(frame), _PAPER_FOLDS, seed)
    winters = winter_and_day(frame["date"].to_numpy("datetime64[D]"), frame["lat"].to_numpy(float))[0]
    if len(frame) - np.unique(winters, return_counts=True)[1].max() >= 20:
        schemes[WINTERS] = grouped_folds(winters, folds, seed, "winters")
    return schemes


def _cross_validate(
    observed: Observed, schemes: dict[str, np.ndarray], runs: Runs, seed: int, progress: Progress
) -> dict[str, dict[str, np.ndarray]]:
    runs = {**runs, PAPER: ("gtwnn", TUNED.as_in_paper())}
    each = held_out_estimates(runs, observed, [splits(folds) for folds in schemes.values()], seed, progress)
    return {
        scheme: found | {MEAN: held_out_means(observed.density, folds)}
        for (scheme, folds), found in zip(schemes.items(), each, strict=True)
    }


def _best(scores: pd.DataFrame, samples: int) -> str:
    own = scores[(scores["split"] == STATIONS) & (scores["samples"] >= _ENOUGH_ESTIMATES * samples)]
    rmse = dict(zip(own["method"], own["rmse_kg_m3"], strict=True))
    return min(METHODS, key=lambda method: rmse.get(METHODS[method], np.inf))


def _reached(observed: Observed, folds: np.ndarray | None) -> float:
    """The share of held-out samples that a map would not leave unknown."""
    if folds is None:
        return np.nan
    places = observed.points.places
    covered = [
        Reach(places.take(train), REACH_KM, REACH_DAYS).covers(places.take(test)) for train, test in splits(folds)
    ]
    return float(np.concatenate(covered).mean())
