"""Trains a snow cover model on the user's own labels, and scores it on polygons that it did not see."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ..errors import InputError
from ..io.optical.family import COLOURS
from ..io.optical.scene import SceneInput, SceneOptions, open_scene
from ..io.staging import FilePath, Staging
from ..io.tables.source import TableInput, table_files
from ..io.tables.writing import write_table
from ..learning.card import Card
from ..learning.conversion import to_model
from ..learning.fitting import fit
from ..learning.folds import grouped_folds, random_folds, splits
from ..learning.learners import Learner
from ..learning.reporting import add_confusion, add_detection_scores
from ..learning.samples import Samples
from ..learning.scores import Confusion, Detection
from ..learning.validation import cross_predict
from ..progress import SILENT, Progress
from ..report.builder import Report
from .classes import SURFACES, TASK
from .classifier import snow_model
from .labels import Labels, Pixels, pixels_under
from .pixel_tables import as_table, pixels_in
from .sensitivity import add_sensitivity, sensitivity
from .settings import MOST_SAMPLES, PRESETS

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FEWEST_PER_CLASS = 10
HELD_OUT, RANDOM = "This model, whole groups held out", "This model, random pixels held out"


@dataclass(frozen=True)
class Training:
    """`f1` is with whole polygons or sites held out, and NaN if there are too few of them."""

    report: Report
    scores: dict[str, Detection]
    f1: float
    pixels: int


def train_snow_cover(
    output: FilePath,
    *,
    scenes: Sequence[SceneInput] = (),
    labels: Labels | None = None,
    tables: Sequence[TableInput] = (),
    columns: Sequence[str] = (),
    label_field: str | None = None,
    snow_labels: Sequence[str] = (),
    options: SceneOptions | None = None,
    method: str = next(iter(PRESETS)),
    trees: int | None = None,
    depth: int | None = None,
    folds: int = 5,
    most_samples: int = MOST_SAMPLES,
    curves: bool = False,
    seed: int = 0,
    samples: FilePath | None = None,
    report: FilePath | None = None,
    progress: Progress = SILENT,
) -> Training:
    """From labelled shapes on scenes, tables of pixels, or both. `samples` gets all their pixels as one table."""
    if bool(scenes) != (labels is not None) or not (scenes or tables):
        raise InputError("Choose scenes (INPUT) with labelled polygons or points (LABELS), or a table (PIXELS).")
    options = options or SceneOptions()
    opened = [open_scene(scene, options) for scene in scenes]
    inputs = [*table_files(*tables), *(file for scene in opened for file in scene.files)]
    with Staging([output, samples, report], [*inputs, *(labels.shapes.files if labels else ())]) as staging:
        sources = [pixels_under(labels, opened, snow_labels, progress.part(0, 0.1))] if labels else []
        reading = progress.part(0.1, 0.15)
        sources += [pixels_in(table, columns, label_field, snow_labels, options, reading) for table in tables]
        pixels = _joined(sources)
        rows = _training_rows(pixels, most_samples, seed)
        name, settings = PRESETS[method]
        changes = {key: value for key, value in (("n_estimators", trees), ("max_depth", depth)) if value}
        learner = Learner(name, {**settings, **changes}, classify=True, seed=seed)

        at_random, whole = random_folds(len(rows), folds, seed, rows.target), _group_folds(rows, folds, seed)
        scores = _scores(learner, rows, at_random, whole, progress.part(0.15, 0.55 if curves else 0.85))
        summary = _report(sources, rows, scores)
        if curves:
            add_sensitivity(
                summary, sensitivity(rows, at_random if whole is None else whole, seed, progress.part(0.55, 0.85))
            )
        card = Card(
            TASK,
            title="Snow cover: own model",
            classes=SURFACES,
            credit=f"{len(rows):,} labelled pixels from {pixels.source}",
            split=f"{folds} folds. A group is a polygon, a point, or a table's group or site.",
            scores={row: score.summary() for row, score in scores.items()},
            limits=("It has seen only the sensors, surfaces and light of its training pixels.",),
        )
        to_model(fit(learner, rows, progress.part(0.85, 0.95)), card).save(staging[output])
        if samples:
            write_table(staging[samples], as_table(pixels))
        summary.inputs = {"Labels": pixels.source, "Scenes": [scene.name for scene in opened]}
        summary.parameters = {"Method": method, **learner.settings, "Folds": folds, "Seed": seed}
        summary.save(staging, report, progress.part(0.95, 1))
    return Training(summary, scores, float(scores[HELD_OUT].f1) if HELD_OUT in scores else np.nan, len(rows))


def _joined(sources: list[Pixels]) -> Pixels:
    bands, snow, groups = (
        np.hstack([getattr(one, part) for one in sources]) for part in ("reflectance", "snow", "groups")
    )
    pixels = Pixels(", ".join(one.source for one in sources), bands, snow, groups)
    counts = np.bincount(pixels.snow, minlength=2)
    if counts.min() < FEWEST_PER_CLASS:
        raise InputError(
            f"{pixels.source} gives {counts[1]:,} pixels of snow and {counts[0]:,} without, but a model needs both "
            f"classes, at least {FEWEST_PER_CLASS} pixels of each. Label more, or check which labels are snow."
        )
    return pixels


def _training_rows(pixels: Pixels, most: int, seed: int) -> Samples:
    """At most about that many, drawn evenly but without losing a rare class. A pixel without a group has group −1."""
    random, share = np.random.default_rng(seed), most / pixels.snow.size
    classes = (np.flatnonzero(pixels.snow == snow) for snow in (False, True))
    drawn = [random.permutation(rows)[: max(round(share * rows.size), FEWEST_PER_CLASS)] for rows in classes]
    rows = np.sort(np.concatenate(drawn))
    numbers = {"": -1}
    groups = [numbers.setdefault(name, len(numbers)) for name in pixels.groups[rows]]
    bands = dict(zip(COLOURS, pixels.reflectance[:, rows], strict=True))
    return Samples.of(bands, pixels.snow[rows].astype(int), groups=groups, units=dict.fromkeys(COLOURS, "reflectance"))


def _group_folds(rows: Samples, count: int, seed: int) -> np.ndarray | None:
    """Folds of whole groups, with each class's polygons spread over them; None if some would train on one class."""
    groups, folds = np.asarray(rows.groups), random_folds(len(rows), count, seed)
    grouped = groups >= 0
    if np.unique(groups[grouped]).size < 2:
        return None
    snowy = np.bincount(groups + 1, 2 * rows.target - 1)[groups + 1] > 0
    strata = [grouped & snowy, grouped & ~snowy]
    for stratum in strata if all(np.unique(groups[one]).size > 1 for one in strata) else [grouped]:
        folds[stratum] = grouped_folds(groups[stratum], count, seed)
    return folds if all(np.ptp(rows.target[train]) for train, _ in splits(folds)) else None


def _scores(
    learner: Learner, rows: Samples, at_random: np.ndarray, whole: np.ndarray | None, progress: Progress
) -> dict[str, Detection]:
    """Pixels without a group help to train, but say nothing about groups that were held out."""
    snow, scores = rows.target == 1, {}
    counted = slice(None) if whole is None else np.asarray(rows.groups) >= 0
    if whole is not None:
        found = cross_predict(learner, rows, whole, progress=progress.part(0, 0.5))[1] > 0.5
        scores[HELD_OUT] = Detection.of(snow[counted], found[counted])
    scores[RANDOM] = Detection.of(
        snow, cross_predict(learner, rows, at_random, progress=progress.part(0.5, 1))[1] > 0.5
    )
    bright = _above_best_threshold(rows.columns["blue"], snow, at_random if whole is None else whole)
    scores["One threshold on blue"] = Detection.of(snow[counted], bright[counted])
    scores["The pretrained general model"] = Detection.of(
        snow[counted], snow_model().predict(rows.columns)[counted] == 1
    )
    return scores


def _above_best_threshold(values: np.ndarray, snow: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """Each fold is cut where the other folds have the fewest errors."""
    order, found = np.argsort(values, kind="stable"), np.zeros(values.size, bool)
    for fold in np.unique(folds):
        train = order[folds[order] != fold]
        last_bare = min(np.cumsum(np.where(snow[train], 1, -1)).argmin(), train.size - 2)
        found[folds == fold] = values[folds == fold] > values[train[last_bare : last_bare + 2]].mean()
    return found


def _report(sources: list[Pixels], rows: Samples, scores: dict[str, Detection]) -> Report:
    own, *_, threshold, general = scores.values()
    where = "on polygons, points or sites that it did not see" if HELD_OUT in scores else "on random pixels held out"
    report = Report(
        "Snow cover model",
        f"Trained on {len(rows):,} pixels, the model scores F1 {own.f1:.3f} {where}, against {threshold.f1:.3f} for "
        f"a threshold on blue and {general.f1:.3f} for the pretrained model.",
    )
    if HELD_OUT not in scores:
        report.caution(
            "Neighbouring pixels are alike, so a score on random pixels is too high. To hold out whole polygons, draw "
            "at least two of each class, or give the table a column called group."
        )
    add_detection_scores(report, "Scores", scores, note="Random pixels are the paper's split. It flatters the model.")
    counts = np.array([[own.correct_negatives, own.false_alarms], [own.misses, own.hits]])
    add_confusion(report, "Held-out pixels", Confusion(counts, [entry.label for entry in SURFACES]))
    report.plot("Reflectance of the training pixels", lambda figure: _draw_bands(figure, rows), (8.0, 2.4))
    table = {
        "Source": [one.source for one in sources],
        "Snow": [np.count_nonzero(one.snow) for one in sources],
        "No snow": [np.count_nonzero(~one.snow) for one in sources],
        "Groups": [len(set(one.groups) - {""}) for one in sources],
    }
    report.table("Labelled pixels", table)
    report.omissions += [reason for one in sources for reason in one.left_out]
    if spare := sum(one.snow.size for one in sources) - len(rows):
        report.left_out(
            f"{spare:,} pixels", "They are over the most that are trained on; the rest were drawn at random."
        )
    return report


def _draw_bands(figure: Figure, rows: Samples) -> None:
    panels, edges = figure.subplots(1, len(COLOURS), sharey=True), np.linspace(rows.values.min(), rows.values.max(), 50)
    for axes, (name, values) in zip(panels, rows.columns.items(), strict=True):
        for entry, colour in zip(SURFACES, (SURFACES[0].colour, "C0"), strict=True):
            counts = np.histogram(values[rows.target == entry.value], edges)[0]
            axes.stairs(counts, edges, fill=True, alpha=0.65, color=colour, label=entry.label)
        axes.set(xlabel=name)
    panels[0].set(ylabel="Pixels")
    panels[-1].legend(loc="upper left", bbox_to_anchor=(1, 1))
