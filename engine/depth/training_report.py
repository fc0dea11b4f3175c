"""The report of a training run: the paper's figures, each beside Chang's formula and a model without the satellite."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from ..io.seasons import water_year
from ..io.wording import counted
from ..learning.explanation import explain
from ..learning.fitting import Fitted
from ..learning.reporting import add_regression_plots, add_regression_scores, add_shap
from ..learning.samples import Samples
from ..progress import Progress
from ..report.builder import Report, shown
from ..report.scores import draw_density_scatter, draw_grouped_bars
from .regressors import MIN_CLASS_BLOCKS, Part, Recipe, part_name, samples_of
from .skill import CHANG, MODEL, POOLED, SNOWY_CM, Skill, cover_names
from .words import LEARNER_WORDS, MODELLED, Cover, Reason

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Groups = Mapping[str, np.ndarray]  # a label, and which samples have it

_DEPTH_EDGES_CM = (0, 10, 20, 30, 40)
_NOTICEABLE = 0.97  # an RMSE must be under this share of another to count as lower
_RIVAL_COLOURS = ("#9aa5b1", "#3d4650")


def training_report(
    skill: Skill,
    fits: Mapping[Part, Fitted],
    recipe: Recipe,
    samples: Samples,
    cover: np.ndarray,
    inputs: Mapping[str, object],
) -> Report:
    rows, frame = skill.comparison(), skill.frame
    own, blind = rows[MODEL], rows[skill.blind_name]
    answer = (
        f"On land held out from training, the model's RMSE is {own.rmse:.1f} cm over {own.count:,} station-days, "
        f"against {rows[CHANG].rmse:.1f} cm for Chang's formula and {blind.rmse:.1f} cm without the satellite."
    )
    parameters = {
        "Features": list(samples.names),
        "Learner": recipe.learner,
        "Settings": recipe.preset,
        "Tuning trials": recipe.trials,
        "Held out": skill.split,
        "Screen in its maps": "Grody's tree" if skill.screened else "none",
        "Seed": recipe.seed,
    }
    report = Report("Training a snow depth model", answer, dict(inputs), parameters)
    _add_cautions(report, skill, fits, recipe)
    note = (
        f"Held out: {skill.split}. Bias is estimated minus observed, and R² is 1 − SSE/SST; the paper's bias has the "
        "other sign, and its Eq. 12 is the correlation. A random split has a station's neighbours and its other days "
        "in training, so it flatters. Rows with the screen leave out what it makes unknown; the others are unscreened."
    )
    add_regression_scores(report, "Skill", rows, "cm", note=note)
    add_regression_plots(report, "Held-out estimates", frame.depth_cm, skill.estimates, "cm")
    names = cover_names(frame)
    classes = {name: names == name for name in [*(one.word for one in Cover), "unknown"] if np.any(names == name)}
    classes = classes if list(classes) != ["unknown"] else {"all": classes["unknown"]}
    _add_learners(report, skill, classes, recipe)
    if len(classes) > 1:
        _add_scatters(report, skill, {one.word: classes[one.word] for one in MODELLED if one.word in classes})
        _add_breakdown(report, skill, "Accuracy by land cover", "Class", classes)
    years = water_year(frame.date.to_numpy("datetime64[D]"), frame.station_lat)
    by_year = {str(year): years == year for year in np.unique(years)}
    _add_breakdown(report, skill, "Accuracy by water year", "Water year", by_year)
    if len(by_year) > 1:
        _add_bars(report, skill, "RMSE by water year", by_year, {"The model": skill.estimates})
    ranges = np.searchsorted(_DEPTH_EDGES_CM, frame.depth_cm)
    labels = ["0", *(f"{low}–{low + 10}" for low in _DEPTH_EDGES_CM[:-1]), f"over {_DEPTH_EDGES_CM[-1]}"]
    by_depth = {label: ranges == number for number, label in enumerate(labels) if np.any(ranges == number)}
    _add_breakdown(report, skill, "Accuracy by depth range", "Observed (cm)", by_depth)
    # Within a narrow range of the observed depth these two say nothing.
    for heading in ("R²", "Correlation"):
        del report.tables[-1].columns[heading]
    if len(classes) > 1:
        crossed = {
            f"{label} cm": [skill.scores(skill.estimates, rows & own).rmse for own in classes.values()]
            for label, rows in by_depth.items()
        }
        report.table("RMSE (cm) by land cover and depth range", {"Class": list(classes), **crossed})
    _add_screen(report, skill)
    _add_regressors(report, fits, recipe, cover)
    return report


def _add_cautions(report: Report, skill: Skill, fits: Mapping[Part, Fitted], recipe: Recipe) -> None:
    rows, plain = skill.comparison(), skill.scores(skill.held.chosen).rmse
    if plain > _NOTICEABLE * rows[skill.blind_name].rmse:
        report.caution(
            "The satellite adds next to nothing here: the learner does about as well without brightness temperatures, "
            "by interpolating between stations. Its maps may not follow the snow on other days."
        )
    if rows[MODEL].rmse >= rows[CHANG].rmse:
        report.caution("The model is no better than Chang's formula. Add stations or days before using it.")
    if POOLED in rows and rows[POOLED].rmse < _NOTICEABLE * plain:
        report.caution(
            f"One regressor for all classes validates better ({rows[POOLED].rmse:.1f} cm against {plain:.1f}). "
            "To use it, raise the samples that a class needs (MIN_CLASS_SAMPLES)."
        )
    if (days := skill.frame.date.nunique()) < 10:
        report.caution(f"It learned from {counted(days, 'day')}, so its skill on any other is untested.")
    for part, fitted in fits.items():
        for note in fitted.notes:
            report.caution(f"{part_name(part).capitalize()}: {note}")
    if len(replace(recipe, learner="best").candidates) < len(LEARNER_WORDS):
        report.left_out("XGBoost", "It is not installed; see “Check set-up”.")


def _rivals(skill: Skill) -> dict[str, np.ndarray]:
    return {"Without the satellite": skill.held.without_brightness, "Chang": skill.chang}


def _rmse_columns(skill: Skill, groups: Groups, series: Mapping[str, np.ndarray]) -> dict[str, list[float]]:
    return {name: [skill.scores(depths, rows).rmse for rows in groups.values()] for name, depths in series.items()}


def _add_bars(report: Report, skill: Skill, caption: str, groups: Groups, series: Mapping[str, np.ndarray]) -> None:
    columns = _rmse_columns(skill, groups, {**series, **_rivals(skill)})

    def draw(figure: Figure) -> None:
        from matplotlib import rcParams

        axes = figure.subplots()
        axes.set_prop_cycle(color=[*rcParams["axes.prop_cycle"].by_key()["color"][: len(series)], *_RIVAL_COLOURS])
        draw_grouped_bars(axes, list(groups), columns, "Held-out RMSE (cm)")
        axes.tick_params(axis="x", labelrotation=90 if len(groups) > 8 else 0)
        axes.grid(axis="y")

    report.plot(caption, draw, (8.0, 3.2))


def _add_learners(report: Report, skill: Skill, classes: Groups, recipe: Recipe) -> None:
    learners = dict(sorted(skill.held.by_learner.items()))
    compared = ~np.isnan(next(iter(learners.values())))
    groups = {name: rows & compared for name, rows in classes.items() if (rows & compared).any()}
    # A class of a few stations would only set the scale.
    drawn = {name: rows for name, rows in groups.items() if rows.sum() >= 5}
    _add_bars(report, skill, "Learners by class", drawn, learners)
    groups["all"] = compared
    columns: dict[str, list] = {"Class": list(groups), **_rmse_columns(skill, groups, {**learners, **_rivals(skill)})}
    note = "Unscreened."
    if not compared.all():
        note += f" The learners had a random {compared.sum():,} samples, and the one without the satellite had all."
    if recipe.learner != "best":
        note += " None is tuned. The learner “best” compares them on all samples, and takes the best in each class."
    report.table("Learners by class: RMSE (cm)", columns, note)


def _add_scatters(report: Report, skill: Skill, classes: Groups) -> None:
    classes = {name: rows for name, rows in classes.items() if rows.sum() >= 5}
    lines = -(-len(classes) // 3)

    def draw(figure: Figure) -> None:
        for number, (name, rows) in enumerate(classes.items(), 1):
            axes = figure.add_subplot(lines, 3, number)
            draw_density_scatter(axes, skill.frame.depth_cm.to_numpy()[rows], skill.estimates[rows], "cm")
            axes.set_title(name)

    if classes:
        report.plot("Held-out estimates by class", draw, (8.0, 2.5 * lines))


def _add_breakdown(report: Report, skill: Skill, caption: str, first: str, groups: Groups) -> None:
    scores = {name: skill.scores(skill.estimates, rows) for name, rows in groups.items()}
    add_regression_scores(report, caption, scores, "cm", first)
    rivals = _rmse_columns(skill, groups, _rivals(skill))
    report.tables[-1].columns.update({f"{name}: RMSE": values for name, values in rivals.items()})


def _add_screen(report: Report, skill: Skill) -> None:
    (missed, snowy), frame = skill.omission, skill.frame
    report.heading("Grody's screen")
    omission = (
        f"The tree rejects {missed:,} of the {snowy:,} station-days with {SNOWY_CM:g} cm or more, an omission rate of "
        f"{skill.omission_rate:.0%}. "
    )
    judged = ~np.isnan(skill.after_screen)
    after, before = (shown(skill.scores(depths, judged).rmse) for depths in (skill.after_screen, skill.held.chosen))
    report.text(
        f"{omission if snowy else ''}Where a screened map has a depth, the RMSE is {after} cm with the screen and "
        f"{before} cm without. This model's maps {'use it' if skill.screened else 'do without it'}."
    )
    reasons = [reason for reason in Reason if (frame.reason == reason).any()]
    depths = [frame.depth_cm[frame.reason == reason] for reason in reasons]
    columns: dict[str, list] = {
        "The tree says": [reason.name.lower().replace("_", " ") if reason else "snow" for reason in reasons],
        "No snow": [int((some == 0).sum()) for some in depths],
        f"Under {SNOWY_CM:g} cm": [int(((some > 0) & (some < SNOWY_CM)).sum()) for some in depths],
        f"{SNOWY_CM:g} cm or more": [int((some >= SNOWY_CM).sum()) for some in depths],
    }
    report.table("Station-days by the tree's verdict", columns)


def _add_regressors(report: Report, fits: Mapping[Part, Fitted], recipe: Recipe, cover: np.ndarray) -> None:
    report.heading("The regressors")
    settings = [fitted.learner.settings.items() for fitted in fits.values()]
    columns: dict[str, list] = {
        "Class": [part_name(part) for part in fits],
        "Samples": [int(np.count_nonzero(cover == part)) if part else cover.size for part in fits],
        "Learner": [fitted.learner.title for fitted in fits.values()],
        "Settings": [", ".join(f"{name} {shown(value)}" for name, value in some) or "defaults" for some in settings],
    }
    note = (
        f"A class gets its own from {recipe.min_class_samples:,} samples in {MIN_CLASS_BLOCKS} blocks. The pooled one "
        "learns from all stations, those in cells of mostly water, ice or wetland too, though maps leave such cells "
        "unknown."
    )
    report.table("Regressors", columns, note)


def add_explanations(
    report: Report, fits: Mapping[Part, Fitted], samples: Samples, cover: np.ndarray, progress: Progress
) -> None:
    for part, fitted in progress.over(list(fits.items())):
        explanation = explain(fitted, samples_of(part, samples, cover), rows=300, progress=progress.part(1, 1))
        add_shap(report, explanation, "cm", f"What the {part_name(part)} regressor goes by (SHAP)")
