"""The parts that training and validation reports share."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from ..report import scores as plots
from ..report.builder import Report, shown
from ..report.scores import with_unit
from .scores import Confusion, Detection, RegressionScores, Roc, known_pairs

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from .explanation import Explanation
    from .model import Model
    from .tuning import Tuned

_MOST_EXPLAINED = 20
_HEADINGS = {"count": "Samples", "r2": "R²", "rmse": "RMSE", "mae": "MAE", "pbias": "PBIAS (%)"}


def _heading(measure: str) -> str:
    return _HEADINGS.get(measure, measure[:1].upper() + measure[1:])


def add_regression_scores(
    report: Report,
    caption: str,
    rows: Mapping[str, RegressionScores],
    unit: str = "",
    first: str = "Method",
    note: str = "",
) -> None:
    columns: dict[str, list] = {first: list(rows)}
    for measure in ("count", "rmse", "mae", "bias", "r2", "correlation"):
        heading = with_unit(_heading(measure), unit if measure in ("rmse", "mae", "bias") else "")
        columns[heading] = [getattr(scores, measure) for scores in rows.values()]
    report.table(caption, columns, note)


def add_detection_scores(
    report: Report, caption: str, rows: Mapping[str, Detection], first: str = "Method", note: str = ""
) -> None:
    measures = ("count", "precision", "recall", "f1", "accuracy", "pbias")
    columns = {_heading(measure): [getattr(scores, measure) for scores in rows.values()] for measure in measures}
    report.table(caption, {first: list(rows), **columns}, note)


def add_regression_plots(report: Report, caption: str, observed: ArrayLike, estimated: ArrayLike, unit: str) -> None:
    """The density scatter beside the histogram of errors."""
    truth, guess = known_pairs(observed, estimated)

    def draw(figure: Figure) -> None:
        left, right = figure.subplots(1, 2, width_ratios=(5, 4))
        plots.draw_density_scatter(left, truth, guess, unit)
        plots.draw_error_histogram(right, guess - truth, unit)

    report.plot(caption, draw)


def add_confusion(report: Report, caption: str, confusion: Confusion) -> None:
    """The matrix, and each class's precision and recall."""
    classes = len(confusion.labels)
    size = (min(8.0, 2.4 + 0.95 * classes), 1.2 + 0.6 * classes)
    report.plot(caption, lambda page: plots.draw_confusion(page.subplots(), confusion.counts, confusion.labels), size)
    columns = {
        "Class": list(confusion.labels),
        "Observed": list(np.sum(confusion.counts, axis=1)),
        "Predicted": list(np.sum(confusion.counts, axis=0)),
        "Precision": list(confusion.precision),
        "Recall": list(confusion.recall),
        "F1": list(confusion.f1),
    }
    note = f"Overall accuracy {shown(confusion.accuracy)}, Cohen's kappa {shown(confusion.kappa)}."
    report.table(f"{caption}: scores by class", columns, note)


def add_roc(report: Report, caption: str, curves: Mapping[str, Roc]) -> None:
    report.plot(caption, lambda figure: plots.draw_roc(figure.subplots(), curves), (4.6, 4.2))


def add_shap(
    report: Report, explanation: Explanation, unit: str = "", caption: str = "What the model goes by (SHAP)"
) -> None:
    """Bars of the mean effect of each feature, beside the beeswarm of its effect on each sample."""
    order = np.argsort(-explanation.importance, kind="stable")[:_MOST_EXPLAINED]
    names, unit = [explanation.names[index] for index in order], explanation.scale or unit

    def draw(figure: Figure) -> None:
        bars, swarm = figure.subplots(1, 2, width_ratios=(2, 3), sharey=True)
        plots.draw_bars(bars, names, explanation.importance[order], with_unit("Mean size of the effect", unit))
        values, effects = explanation.values[:, order], explanation.contributions[:, order]
        plots.draw_beeswarm(swarm, names, values, effects, with_unit("Effect on one sample", unit))

    how = "exact" if explanation.exact else "estimated"
    report.plot(f"{caption}, {how} for {len(explanation.values)} samples", draw, (8.0, 1.3 + 0.3 * len(names)))


def add_tuning(report: Report, tuned: Tuned, caption: str = "Tuning") -> None:
    """The loss of each trial, and the settings of the best."""

    def draw(axes: Axes) -> None:
        trials = np.arange(1, len(tuned.losses) + 1)
        axes.plot(trials, tuned.losses, ".", label="Each trial")
        axes.step(trials, np.fmin.accumulate(tuned.losses), where="post", label="Best so far")
        axes.set(xlabel="Trial", ylabel="Log loss" if tuned.learner.classify else "Loss on the inner folds")
        axes.locator_params(axis="x", integer=True)
        axes.legend()

    if tuned.losses:
        report.plot(caption, lambda figure: draw(figure.subplots()), (8.0, 2.6))
    settings = tuned.learner.settings
    report.table(
        f"{caption}: chosen settings", {"Setting": list(settings), "Value": list(map(shown, settings.values()))}
    )


def add_card(report: Report, model: Model) -> None:
    """What the model file says about itself."""
    card = model.card
    report.heading("The model")
    facts = {"File": model.path and model.name, "Learner": card.learner, "Trained on": card.credit}
    sentences = [card.title, *(f"{name}: {fact}" for name, fact in facts.items() if fact)]
    report.text(" ".join(sentence.rstrip(".") + "." for sentence in sentences if sentence))
    if not card.task:
        report.text("The file has no card, so its units, its training range and its skill are unknown.")
    for limit in card.limits:
        report.text(limit)
    if card.scores:
        measures = dict.fromkeys(measure for row in card.scores.values() for measure in row)
        columns = {_heading(name): [row.get(name, np.nan) for row in card.scores.values()] for name in measures}
        report.table("Its validation", {"Scored": list(card.scores), **columns}, card.split)
    if card.parts:
        parts = {
            "Part": [part.name for part in card.parts],
            "Learner": [part.learner for part in card.parts],
            "Features": [len(part.features) for part in card.parts],
        }
        report.table("Its parts", parts)
    if card.features:
        ranges: dict[str, list] = {"Feature": card.names, "Unit": [feature.unit for feature in card.features]}
        ranges["Lowest in training"] = [np.nan if one.low is None else one.low for one in card.features]
        ranges["Highest in training"] = [np.nan if one.high is None else one.high for one in card.features]
        report.table("Its features", ranges)
