"""Trains a density model on stations, and validates it on stations that it never saw."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..io.opening import StackInput
from ..io.staging import FilePath, Staging
from ..io.tables.source import AUTOMATIC, Reading, TableInput
from ..learning.card import Card
from ..learning.explanation import explain
from ..learning.folds import grouped_folds
from ..learning.parts import side_by_side
from ..learning.reporting import add_card, add_regression_plots, add_shap, add_tuning
from ..learning.samples import Samples
from ..learning.scores import regression_scores
from ..progress import SILENT, Progress
from ..report.builder import Report
from .model_report import SERIES_RULE
from .predictors import Predictors
from .pretrained import TASK
from .records import Records, read_records
from .sturm import sturm_density_kg_m3
from .training_parts import Half, fit_half
from .training_samples import TrainingSamples, training_samples
from .words import SCORED_ABOVE_CM, SHALLOWEST_CM

_FEWEST_SERIES_SAMPLES, _FEWEST_SERIES_SITES = 300, 5
_UNIT = "kg/m³"
_OVERALL, _STURM = "Either model, as chosen", "Sturm et al. (2010)"

Scores = dict[str, dict[str, float]]


@dataclass(frozen=True)
class TrainedDensity:
    """`rmse` and `coverage` are those at held-out stations."""

    report: Report
    scores: Scores
    rmse: float
    coverage: float


def train_snow_density(
    stations: TableInput,
    output: FilePath,
    *,
    reading: Reading = AUTOMATIC,
    fields: Sequence[str] = (),
    predictors: Sequence[StackInput] = (),
    snow_classes: StackInput | None = None,
    min_depth_cm: float = SHALLOWEST_CM,
    folds: int = 5,
    trials: int = 0,
    max_samples: int = 300_000,
    seed: int = 0,
    credit: str = "",
    limits: Sequence[str] = (),
    report: FilePath | None = None,
    progress: Progress = SILENT,
) -> TrainedDensity:
    """Depth and date are always used; `fields` of the table and `predictors` rasters are added to them.

    The file gets a series model too if enough winters qualify. `trials` > 0 tunes, inside each fold.
    """
    rasters = Predictors.open(predictors, progress=progress.quiet)
    records = read_records(stations, reading, fields, rasters, min_depth_cm, progress.part(0, 0.1), for_training=True)
    codes, class_files = records.snow_classes(snow_classes)
    with Staging([output, report], [*records.files, *class_files]) as staging:
        found = training_samples(records.frame, records.units, max_samples, seed, progress.part(0.1, 0.15))
        fold_of = np.zeros(len(records.frame), int)
        fold_of[records.usable] = grouped_folds(records.frame["site"][records.usable], folds, seed)
        halves = {
            "single": fit_half(
                "single", found.single, fold_of[found.single_records], trials, seed, progress.part(0.15, 0.3)
            )
        }
        if found.series and _enough(found.series, fold_of[found.series_records]):
            step = progress.part(0.3, 0.9)
            halves["series"] = fit_half("series", found.series, fold_of[found.series_records], trials, seed, step)
        chosen = _as_chosen(found, halves)
        scores = _scores(found, halves, chosen, codes[found.single_records])
        card = Card(
            TASK,
            "Bulk snow density from depth, for a single date" + (" or a series" if "series" in halves else ""),
            target="density",
            unit=_UNIT,
            credit=credit or f"{records.label}: {records.summary}",
            split=(
                f"{fold_of.max() + 1} folds of whole stations, in {_UNIT}, for depths over {SCORED_ABOVE_CM:g} cm. "
                "Coverage is the share of observations inside the 80% interval. Sturm's model uses "
                f"{'the class map' if snow_classes else 'its alpine class'}."
            ),
            scores=scores,
            limits=tuple(limits),
        )
        model = side_by_side({name: part for half in halves.values() for name, part in half.parts.items()}, card)
        model.save(staging[output])
        page = _report(records, found, halves, chosen, scores, bool(report))
        page.parameters |= {"Folds": folds, "Tuning trials": trials, "Most samples": max_samples, "Seed": seed}
        add_card(page, model)
        page.save(staging, report, progress.part(0.95, 1))
    return TrainedDensity(page, scores, scores[_OVERALL]["rmse"], scores[_OVERALL]["coverage"])


def _enough(samples: Samples, folds: np.ndarray) -> bool:
    sites = np.unique(np.asarray(samples.groups)).size
    return len(samples) >= _FEWEST_SERIES_SAMPLES and sites >= _FEWEST_SERIES_SITES and np.unique(folds).size > 2


def _as_chosen(found: TrainingSamples, halves: dict[str, Half]) -> tuple[np.ndarray, np.ndarray]:
    """For each single-date sample, the held-out results of the model that would run; and whether it is the series'."""
    held_out, in_series = halves["single"].held_out.copy(), np.zeros(len(found.single), bool)
    if "series" in halves:
        whole = found.days_left < 0
        places = np.searchsorted(found.single_records, found.series_records[whole])
        held_out[:, places], in_series[places] = halves["series"].held_out[:, whole], True
    return held_out, in_series


def _scores(
    found: TrainingSamples, halves: dict[str, Half], chosen: tuple[np.ndarray, np.ndarray], classes: np.ndarray
) -> Scores:
    observed, (depth, day) = found.single.target, found.single.values.T[:2]
    deep = depth > SCORED_ABOVE_CM if (depth > SCORED_ABOVE_CM).any() else depth > 0
    (either, in_series), sturm = chosen, sturm_density_kg_m3(depth, day, classes)[None]
    rows = {
        _OVERALL: _row(observed, either, deep),
        "Single-date model": _row(observed, halves["single"].held_out, deep),
        _STURM: _row(observed, sturm, deep),
        "The mean": _row(observed, np.full_like(sturm, observed.mean()), deep),
    }
    if found.series and "series" in halves:
        series, scored = halves["series"], found.series.columns["depth_cm"] > SCORED_ABOVE_CM
        rows["Series model"] = _row(observed, either, deep & in_series)
        rows[f"{_STURM}, on the series' samples"] = _row(observed, sturm, deep & in_series)
        rows["Series model, on a record's last day"] = _row(
            found.series.target, series.held_out, scored & (found.days_left == 0)
        )
        rows["Series model, random split"] = _row(
            found.series.target, series.at_random[None], scored & (found.days_left < 0)
        )
    rows["Single-date model, random split"] = _row(observed, halves["single"].at_random[None], deep)
    return {label: row for label, row in rows.items() if row["count"]}


def _row(observed: np.ndarray, estimates: np.ndarray, scored: np.ndarray) -> dict[str, float]:
    observed, estimates = observed[scored], estimates[:, scored]
    scores = regression_scores(observed, estimates[0]).summary()
    row = {measure: scores[measure] for measure in ("count", "rmse", "mae", "bias", "r2")}
    if len(estimates) > 1 and observed.size:
        row["coverage"] = float(np.mean((estimates[1] <= observed) & (observed <= estimates[2])))
    return row


def _report(
    records: Records,
    found: TrainingSamples,
    halves: dict[str, Half],
    chosen: tuple[np.ndarray, np.ndarray],
    scores: Scores,
    explained: bool,
) -> Report:
    ours, sturm = scores[_OVERALL], scores[_STURM]["rmse"]
    answer = (
        f"At held-out stations the model's RMSE is {ours['rmse']:.0f} {_UNIT}, against {sturm:.0f} for Sturm et al. "
        f"(2010), and its 80% interval holds {ours['coverage']:.0%} of the observations."
    )
    report = Report("Training a snow density model", answer)
    records.describe(report)
    if ours["rmse"] > min(sturm, scores["The mean"]["rmse"]):
        report.caution("A simple baseline does better. Use the pretrained model, or add stations.")
    if "series" not in halves:
        report.caution(f"Too few winters make a series, so the file has a single-date model only. {SERIES_RULE}")
    add_regression_plots(report, "Density at held-out stations", found.single.target, chosen[0][0], _UNIT)
    for (name, half), samples in zip(halves.items(), (found.single, found.series), strict=False):
        title = "series model" if name == "series" else "single-date model"
        if explained and samples:
            add_shap(report, explain(half.parts[name], samples), _UNIT, f"What the {title} goes by (SHAP)")
        add_tuning(report, half.tuned, f"The {title}")
    return report
