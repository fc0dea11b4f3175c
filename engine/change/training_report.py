"""The report of a training run: the paper's Table 1 and Figure 3, and the tests that its labels cannot give."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from ..io.description import describe
from ..io.wording import listed
from ..learning.card import Card
from ..learning.reporting import add_roc
from ..report.builder import Report
from .archive import CHANGE_SSIM, NO_CHANGE_SSIM, Archive
from .collecting import Split
from .skill import AMOUNTS_MM, Response, Scored
from .source import SweSource
from .vocabulary import GUIDE

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from .fitting import History

_AUC, _SSIM_AUC, _F1 = "AUC, 1 against 7 days", "AUC of plain SSIM", "F1, paper's labels"


@dataclass(frozen=True)
class Trial:
    """One trained network. Its threshold is chosen on `validation` and tried on `test`."""

    name: str
    history: History
    validation: Scored
    test: Scored

    @property
    def threshold(self) -> float:
        return self.validation.best_threshold()

    @property
    def f1(self) -> float:
        return float(self.test.by_paper().balanced(self.threshold).f1)


def split_text(split: Split, names: Sequence[str], refit: bool) -> str:
    training, validation, test = (listed(one, len(one)) for one in (split.training, split.validation, split.test))
    unseen = f", and all of {listed(names[split.first_unseen :])}" if names[split.first_unseen :] else ""
    return (
        f"Trained on the winters {training}; stopped and thresholded on {validation}; "
        f"tested on {test}{unseen}. Both classes are weighted equally."
        + (" After the test, the saved network went on to learn from all of them." if refit else "")
    )


def card_scores(trial: Trial, archive: Archive, split: Split, names: Sequence[str]) -> dict[str, dict[str, float]]:
    """The test, region by region."""
    source, winter = archive.source[trial.test.pairs.first], archive.winter[trial.test.pairs.first]
    parts = {f"{name}, last winters": (source == at) & np.isin(winter, split.test) for at, name in enumerate(names)}
    parts |= {f"{name}, all winters": source == at for at, name in enumerate(names) if at >= split.first_unseen}
    scores, threshold = {}, trial.threshold
    for name, chosen in parts.items():
        if chosen.any():
            by_gap, by_paper = trial.test[chosen].by_gap(), trial.test[chosen].by_paper()
            scores[name] = {
                "Pairs by gap": len(by_gap.pairs),
                _AUC: by_gap.roc().area,
                _SSIM_AUC: by_gap.plain().roc().area,
                "Labelled no change": int(by_paper.pairs.unchanged.sum()),
                "Labelled change": int((~by_paper.pairs.unchanged).sum()),
                _F1: float(by_paper.balanced(threshold).f1),
            }
    return scores


def training_report(
    trials: Sequence[Trial],
    response: Response | None,
    archive: Archive,
    sources: Sequence[SweSource],
    names: Sequence[str],
    card: Card,
) -> Report:
    """The first of `trials` is the network that was saved."""
    saved, by_gap = trials[0], trials[0].test.by_gap()
    report = Report(
        "Training a SWE change model",
        _answer(saved),
        inputs={name: describe(source.original) for name, source in zip(names, sources, strict=True)},
        parameters={name.replace("_", " "): value for name, value in card.settings.items()},
    )
    if by_gap.roc().area <= by_gap.plain().roc().area:
        report.caution(
            "This network does not beat plain SSIM. Train for longer or on more winters before relying on it."
        )
    report.heading("A day against a week")
    report.text(
        "Here pairs are labelled by their gap alone: one day apart is “no change” and seven days apart is “change”. "
        "Nothing is filtered by SSIM, so plain SSIM has no advantage."
    )
    if card.scores:
        measures = next(iter(card.scores.values()))
        columns = {measure: [row[measure] for row in card.scores.values()] for measure in measures}
        report.table("The test, region by region", {"Held out": list(card.scores), **columns}, card.split)
    curves = {trial.name: trial.test.by_gap().roc() for trial in trials} | {"Plain SSIM": by_gap.plain().roc()}
    add_roc(report, "ROC for one day against seven, on the test pairs", curves)
    if response:
        _add_response(report, response)
    _add_paper_labels(report, trials)
    report.heading("Learning")
    report.plot("Loss by epoch; the dot marks the epoch that was kept", partial(_draw_losses, trials), (8.0, 2.8))
    for name, source in zip(names, sources, strict=True):
        for what, why in source.left_out:
            report.left_out(f"{name}: {what}", why)
    if unused := sum(len(source.stack) for source in sources) - len({*zip(archive.source, archive.date, strict=True)}):
        report.left_out(f"{unused:,} maps", "Outside the chosen months.")
    return report


def _answer(saved: Trial) -> str:
    by_gap = saved.test.by_gap()
    if not by_gap.pairs.has_both_classes:
        return "The network was trained, but the test winters have too few daily maps to say how good it is."
    f1 = f"; its F1 on the paper's labels is {saved.f1:.3f}" if np.isfinite(saved.f1) else ""
    return (
        f"On maps it had not seen, the network tells one day from seven with an AUC of {by_gap.roc().area:.3f}, "
        f"against {by_gap.plain().roc().area:.3f} for plain SSIM{f1}."
    )


def _add_response(report: Report, response: Response) -> None:
    def draw(figure: Figure) -> None:
        for axes, name in zip(figure.subplots(1, 2, sharey=True), ("snowfall", "melt"), strict=True):
            values = np.insert(getattr(response, name), 0, 1, axis=1)
            axes.plot([0, *AMOUNTS_MM], values.T, color="#a9b2bc", linewidth=0.5)
            axes.plot([0, *AMOUNTS_MM], np.median(values, axis=0), "o-")
            axes.set(xlabel=f"Added {name} (mm)", ylabel="Similarity" if name == "snowfall" else "")

    steady = response.steady
    report.heading("Added snowfall and melt")
    report.text(
        f"Each of {len(response.snowfall)} test maps is compared with itself after even snowfall or melt. The "
        f"similarity falls at every step on {steady['snowfall']:.0%} of them for snowfall and {steady['melt']:.0%} "
        "for melt."
    )
    report.plot("Similarity as snowfall or melt is added: each map, and their median", draw, (8.0, 3.0))
    if min(steady.values()) < 0.9:
        report.caution("The similarity does not always fall as snowfall or melt is added: it may be following noise.")


def _add_paper_labels(report: Report, trials: Sequence[Trial]) -> None:
    saved = trials[0]
    report.heading("The paper's labels")
    report.text(
        f"“No change” is consecutive days with a plain SSIM of {NO_CHANGE_SSIM} or more, and “change” is days farther "
        f"apart with {CHANGE_SSIM:.2f} or less. Plain SSIM gets these right by construction, so they prove little."
    )
    if not saved.test.by_paper().pairs.has_both_classes:
        report.caution("The paper's labels do not find both classes in the test maps, so F1 is unknown.")
    if not saved.validation.pairs.in_paper.all():
        report.caution("The paper's labels lack a class in the validation winters; the threshold rests on gaps alone.")
    rows = [(trial.name, trial.test, trial.threshold) for trial in trials]
    rows.append(("Plain SSIM", saved.test.plain(), saved.validation.plain().best_threshold()))
    found = [test.by_paper().balanced(threshold) for _, test, threshold in rows]
    columns = {
        "Model": [name for name, _, _ in rows],
        "TPR": [float(one.hits) for one in found],
        "TNR": [float(one.correct_negatives) for one in found],
        "Precision": [float(one.precision) for one in found],
        "F1": [float(one.f1) for one in found],
        "Threshold": [threshold for _, _, threshold in rows],
        _AUC: [test.by_gap().roc().area for _, test, _ in rows],
    }
    note = (
        "“No change” is the positive class, and both classes are weighted equally. The first row is the saved network."
    )
    report.table("Accuracy on the test pairs (the paper's Table 1)", columns, note)
    report.plot(
        "Scores by threshold on the validation winters (paper's Fig. 3A)", partial(_draw_thresholds, saved), (8.0, 3.0)
    )
    add_roc(report, "ROC on the paper's labels (its Fig. 3B)", {one.name: one.test.by_paper().roc() for one in trials})


def _draw_thresholds(trial: Trial, figure: Figure) -> None:
    axes = figure.subplots()
    thresholds = np.linspace(trial.validation.similarity.min(), 1, 300)
    found = trial.validation.balanced(thresholds)
    for label, values in (("F1", found.f1), ("Precision", found.precision), ("Recall", found.recall)):
        axes.plot(thresholds, values, label=label)
    axes.axvline(trial.threshold, color=GUIDE, linestyle="--", linewidth=1, label="Chosen threshold")
    axes.set(xlabel="Threshold on the similarity", ylabel="Score")
    axes.legend(loc="lower left")


def _draw_losses(trials: Sequence[Trial], figure: Figure) -> None:
    for axes, trial in zip(figure.subplots(1, len(trials), squeeze=False)[0], trials, strict=True):
        history = trial.history
        epochs = np.arange(1, len(history.training) + 1)
        axes.plot(epochs, history.training, label="Training")
        axes.plot(epochs, history.validation, "o-", markevery=[history.best_epoch - 1], label="Validation")
        axes.set(title=trial.name, xlabel="Epoch")
        axes.locator_params("x", integer=True)
    figure.axes[0].legend()
