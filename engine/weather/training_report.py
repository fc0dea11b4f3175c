"""The report of a training: the scores beside Loeb's, the screening, and what tells the classes apart."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..learning.reporting import add_confusion
from ..learning.samples import Samples
from ..learning.scores import Confusion
from ..report.builder import Report
from ..report.scores import draw_bars
from .backscatter import FINE_M, Profiles, too_coarse
from .classes import BLOWING_SNOW, FOG, KNOWN, LABELS, OTHER, PHENOMENA, UNKNOWN
from .pairs import Pair
from .procedure import Outcome, Procedure
from .records import Records
from .screening import PAPER_FEATURES, REDUNDANT_FROM, SHORT_NAMES, Screening

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_BINS = {"wind_speed_m_s": ("Wind speed", "m/s", 2), "humidity_pct": ("Relative humidity", "%", 10)}
_FEWEST_IN_BIN = 5
_MOST_BARS = 12


@dataclass(frozen=True)
class Study:
    """`found` has the classes of `samples` for each split, the strictest first; unknown where not scored."""

    records: Records
    frame: pd.DataFrame
    samples: Samples
    screening: Screening
    procedure: Procedure
    outcome: Outcome
    found: dict[str, np.ndarray]
    pairs: list[Pair]
    loeb_name: str
    by_loeb: np.ndarray

    def confusion(self, classes: np.ndarray) -> Confusion:
        return Confusion.of(self.samples.target, classes, KNOWN, LABELS[:UNKNOWN])


def training_report(study: Study) -> Report:
    (split, held_out), title = next(iter(study.found.items())), study.outcome.fitted.learner.title
    by_loeb = np.where(held_out == UNKNOWN, UNKNOWN, study.by_loeb)
    own, loeb = study.confusion(held_out), study.confusion(by_loeb)
    answer = f"{split}: {title} has an F1 of {own.f1[BLOWING_SNOW]:.2f} for blowing snow and {own.f1[FOG]:.2f} for fog"
    answer += (
        f", against {loeb.f1[BLOWING_SNOW]:.2f} and {loeb.f1[FOG]:.2f} for {study.loeb_name}." if loeb.count else "."
    )
    procedure, boosted = study.procedure, study.procedure.learner == "adaboost"
    parameters = {"Learner": title, "Features": list(study.samples.names), "Classes balanced": procedure.balance}
    parameters |= {"Weak learners": procedure.learners, "Repeats": procedure.repeats} if boosted else {}
    inputs: dict[str, object] = {"Records": study.records.observations.label}
    report = Report("Training of a blowing snow model", answer, inputs, {**parameters, "Seed": procedure.seed})
    study.records.tell(report)
    _caution(report, study, own)
    rows = {f"{title}: {name.lower()}": study.confusion(classes) for name, classes in study.found.items()}
    rows |= {study.loeb_name: loeb} if loeb.count else {}
    _add_scores(report, {**rows, "Always “other”": study.confusion(np.where(held_out == UNKNOWN, UNKNOWN, OTHER))})
    add_confusion(report, f"{title}: {split.lower()}", own)
    if loeb.count:
        add_confusion(report, study.loeb_name, loeb)
    _add_by_weather(report, study, {title: held_out, **({study.loeb_name: by_loeb} if loeb.count else {})})
    _add_screening(report, study)
    _add_learning(report, study)
    return report


def _caution(report: Report, study: Study, confusion: Confusion) -> None:
    profiles = Profiles.of(study.frame)
    if profiles and profiles.thickness_m > FINE_M:
        report.caution(too_coarse(profiles.thickness_m))
    if absent := [name for name in PAPER_FEATURES if name not in study.screening.candidates]:
        report.caution(f"Of the paper's seven features, the records lack {', '.join(absent)}.")
    if len(study.found) == 1:
        report.caution(
            "A random split scores records whose neighbours in time were trained on, which flatters a model."
        )
    eager = [LABELS[code].lower() for code in PHENOMENA if confusion.recall[code] > confusion.precision[code] + 0.2]
    if study.procedure.balance and eager:
        report.caution(
            f"Balancing makes the model see {' and '.join(eager)} more often than the observer did. For counting "
            "hours, try LEARNER=lightgbm, which is not balanced."
        )


def _add_scores(report: Report, rows: dict[str, Confusion]) -> None:
    columns: dict[str, list] = {"Method": list(rows), "Accuracy": [one.accuracy for one in rows.values()]}
    for code in PHENOMENA:
        for measure, heading in (("recall", "recall"), ("precision", "precision"), ("f1", "F1")):
            columns[f"{LABELS[code]} {heading}"] = [getattr(one, measure)[code] for one in rows.values()]
    report.table("Scores", columns, "Accuracy says little where one class is nearly everything: see the last row.")


def _add_by_weather(report: Report, study: Study, methods: dict[str, np.ndarray]) -> None:
    for column, (name, unit, width) in _BINS.items():
        if column not in study.frame or study.frame[column].isna().all():
            continue
        # Saturated air belongs to the last class of humidity, and is none of its own.
        lowest = study.frame[column].clip(upper=99).to_numpy() // width * width
        truth = study.samples.target
        right = pd.DataFrame(
            {one: np.where(found == UNKNOWN, np.nan, found == truth) for one, found in methods.items()}
        )
        groups = right.groupby([truth, lowest])
        shares = groups.mean().where(groups.count() >= _FEWEST_IN_BIN)

        def draw(
            figure: Figure, shares: pd.DataFrame = shares, label: str = f"{name} ({unit})", width: int = width
        ) -> None:
            panels = figure.subplots(1, len(KNOWN), sharex=True, sharey=True)
            for code, axes in zip(KNOWN, panels, strict=True):
                part = shares[shares.index.get_level_values(0) == code].droplevel(0)
                for method in part:
                    axes.plot(part.index + width / 2, 100 * part[method], ".-", label=method)
                axes.set(title=f"Observed: {LABELS[code].lower()}", xlabel=label, ylim=(-4, 104))
                axes.grid()
            panels[0].set(ylabel="Classed right (%)")
            panels[-1].legend(loc="lower left")

        report.plot(f"Accuracy by {name.lower()}", draw, (8.0, 2.5))
        table = shares.mul(100).add_suffix(" (%)").assign(Records=groups.count().iloc[:, 0]).dropna(thresh=2)
        if len(table):
            observed, starts = zip(*table.index, strict=True)
            spans = [f"{start:g} to {start + width:g}" for start in starts]
            columns = {"Observed": [LABELS[code] for code in observed], f"{name} ({unit})": spans, **table}
            report.table(f"Accuracy by {name.lower()}, in figures", columns)


def _add_screening(report: Report, study: Study) -> None:
    screening = study.screening
    names = [SHORT_NAMES[name] for name in screening.candidates]
    report.heading("Screening of features")

    def draw(figure: Figure) -> None:
        panels = figure.subplots(1, len(KNOWN), sharey=True)
        for code, axes in zip(KNOWN, panels, strict=True):
            image = axes.imshow(screening.correlations[code], "RdBu_r", vmin=-1, vmax=1, interpolation="nearest")
            axes.set_xticks(range(len(names)), names, rotation=90, fontsize=7.5)
            axes.set_yticks(range(len(names)), names, fontsize=7.5)
            axes.set(title=LABELS[code])
        figure.colorbar(image, ax=panels, shrink=0.7, label="Correlation")

    report.plot("Correlation within each class", draw, (8.0, 3.1))
    twins = [screening.redundant.get(name, ("", np.nan)) for name in screening.candidates]
    columns = {
        "Feature": names,
        "Column": screening.candidates,
        "Used": [
            name in study.samples.names or f"log_{name[:-2]}" in study.samples.names for name in screening.candidates
        ],
        "Repeats": [SHORT_NAMES.get(twin) for twin, _ in twins],
        "Correlation": [strength for _, strength in twins],
    }
    note = f"A feature repeats another from a correlation of {REDUNDANT_FROM}. FEATURES=screened drops all that do."
    report.table("Candidates", columns, note)


def _add_learning(report: Report, study: Study) -> None:
    report.heading("Learning")
    counts = {
        "Labelled records": study.samples.target,
        "Samples that the model chose from": study.outcome.samples.target,
    }
    report.table(
        "Samples", {"Class": LABELS[:UNKNOWN], **{name: np.bincount(one).tolist() for name, one in counts.items()}}
    )
    if len(accuracies := study.outcome.accuracies):
        report.text(
            f"On their verification quarters, the {len(accuracies)} repeats had an accuracy of {accuracies.min():.1%} "
            f"to {accuracies.max():.1%}, and the best was kept. Those quarters chose it, so this is no test."
        )
    if not study.pairs:
        return

    def draw_losses(figure: Figure) -> None:
        axes = figure.subplots()
        for pair in study.pairs:
            axes.plot(np.arange(len(pair.losses) + 1), [1, *pair.losses], label=pair.name)
        axes.set(xlabel="Weak learners", ylabel="Exponential loss", ylim=(0, 1.02))
        axes.legend()

    def draw_importances(figure: Figure) -> None:
        order = np.argsort(-np.max([pair.importances for pair in study.pairs], axis=0), kind="stable")[:_MOST_BARS]
        names = [SHORT_NAMES.get(name, name) for name in (study.samples.names[int(at)] for at in order)]
        panels = figure.subplots(1, len(study.pairs), sharex=True, sharey=True, squeeze=False)[0]
        for axes, pair in zip(panels, study.pairs, strict=True):
            draw_bars(axes, names, pair.importances[order], "Gini importance")
            axes.set(title=pair.name)

    report.plot("Training loss of AdaBoost for each pair of classes", draw_losses, (8.0, 2.6))
    height = 1.0 + 0.22 * min(len(study.samples.names), _MOST_BARS)
    report.plot("What a random forest goes by, for each pair of classes", draw_importances, (8.0, height))
