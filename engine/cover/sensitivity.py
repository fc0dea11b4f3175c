"""The paper's sensitivity curves: how its forest's F1 follows the samples, features per split, trees and depth."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from ..learning.fitting import fit
from ..learning.folds import splits
from ..learning.learners import Learner
from ..learning.samples import Samples
from ..learning.scores import Detection
from ..progress import Progress
from ..report.builder import Report
from .settings import PRESETS

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_SAMPLES = 10_000
_SAMPLES = (30, 100, 300, 1_000, 3_000)
_SETTINGS = {
    "Features per split": ("max_features", (1, 2, 3, 4)),
    "Trees": ("n_estimators", (1, 3, 10, 30)),
    "Depth": ("max_depth", (1, 2, 4, 6, 10, 20)),
}


def sensitivity(samples: Samples, folds: np.ndarray, seed: int, progress: Progress) -> dict[str, list[Any]]:
    """One setting is varied at a time, and each point is scored on the same held-out folds."""
    name, paper = PRESETS["paper"]
    # Shuffled, with the first of each class in front, so that every sample of the training rows has both.
    order = np.random.default_rng(seed).permutation(len(samples))
    parts = []
    for train, test in splits(folds[order]):
        firsts = train[np.unique(samples.target[order[train]], return_index=True)[1]]
        rows = np.concatenate([firsts, np.setdiff1d(train, firsts)])[:MOST_SAMPLES]
        parts.append((order[rows], samples.take(order[test[:MOST_SAMPLES]])))
    most = min(len(rows) for rows, _ in parts)
    points = [("Samples", size, size, paper) for size in [*(size for size in _SAMPLES if size < most), most]]
    points += [
        (label, value, most, {**paper, key: value}) for label, (key, values) in _SETTINGS.items() for value in values
    ]
    scored: dict[tuple, float] = {}
    table: dict[str, list[Any]] = {"Setting": [], "Value": [], "F1": []}
    for label, value, size, settings in progress.over(points):
        if (key := (size, *settings.values())) not in scored:
            found = Detection(0, 0, 0, 0)
            for rows, held_out in parts:
                progress.check()
                forest = fit(Learner(name, settings, classify=True, seed=seed), samples.take(rows[:size]))
                found += Detection.of(held_out.target == 1, forest.predict(held_out) == 1)
            scored[key] = float(found.f1)
        for column, entry in zip(table.values(), (label, value, scored[key]), strict=True):
            column.append(entry)
    return table


def add_sensitivity(report: Report, table: dict[str, list[Any]]) -> None:
    def draw(figure: Figure) -> None:
        settings = np.array(table["Setting"])
        panels = figure.subplots(1, 4, sharey=True)
        for axes, label in zip(panels, dict.fromkeys(table["Setting"]), strict=True):
            values, f1 = (np.array(table[column])[settings == label] for column in ("Value", "F1"))
            axes.plot(f1, "o-", markersize=3.5)
            axes.set_xticks(range(len(values)), values, fontsize=7)
            axes.set(xlabel=label)
            axes.grid(axis="y")
        panels[0].set(ylabel="F1")

    report.plot("Sensitivity of the paper's forest, one setting at a time", draw, (8.0, 2.6))
    report.table("Sensitivity", table, f"Each forest learns from at most {MOST_SAMPLES:,} pixels.")
