"""The report on a model that was applied to rasters."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..io.legend import TRAINING_RANGE, Legend
from ..io.wording import counted, period_text
from ..learning.model import Model
from ..report.builder import Report
from ..report.maps import add_map
from .model_inputs import ModelInputs


@dataclass(frozen=True)
class ModelMap:
    """Shares are fractions: of all cells that got an answer, and of those that were outside the training range."""

    report: Report
    legend: Legend
    mapped_fraction: float
    outside_fraction: float


def describe_map(model: Model, inputs: ModelInputs, counts: Counter[object], legend: Legend) -> ModelMap:
    card, leading, mapped = model.card, inputs.leading, counts["mapped"]
    cells = len(leading) * leading.grid.height * leading.grid.width
    outside = counts["outside"] / mapped if model.card.has_ranges else np.nan
    what = card.target or ("classes" if card.classes else "its estimate")
    when = f" on {counted(len(leading), 'date')}, {period_text(*leading.dates[[0, -1]])}" if leading.is_dated else ""
    trust = (
        f"{outside:.1%} of them lie outside its training range"
        if model.card.has_ranges
        else "its training range is unknown"
    )
    report = Report(
        "Model applied to rasters", f"{model.name} mapped {what} in {mapped / cells:.1%} of the cells{when}; {trust}."
    )
    report.inputs = {"Model": model.name, **{f"Feature {name}": stack.label for name, stack in inputs.stacks.items()}}
    report.cautions += inputs.cautions
    if outside > 0.1:
        worst = max(card.names, key=lambda name: counts["outside", name])
        report.caution(f"{outside:.0%} of the map is beyond what the model was trained on, most often in {worst}.")
    if not card.task:
        report.caution(f"{model.name} has no card: check that the rasters are in the units that it was trained on.")
    if card.classes:
        numbers = [counts["class", entry.value] for entry in card.classes]
        classes: dict[str, list] = {
            "Class": [entry.label for entry in card.classes],
            "Value": [entry.value for entry in card.classes],
        }
        report.table("Classes", {**classes, "Cells": numbers, "Share (%)": [100 * one / mapped for one in numbers]})
    features: dict[str, list] = {
        "Feature": card.names,
        "Raster": [inputs.stacks[name].label for name in card.names],
        "Unknown (%)": [100 - 100 * counts["known", name] / cells for name in card.names],
        "Outside the training range (%)": [
            np.nan if one.low is None else 100 * counts["outside", one.name] / mapped for one in card.features
        ],
    }
    report.table("Features", features)
    report.omissions += inputs.left_out
    if mapped < cells:
        unserved = f", or no part of the model serves its {card.route_by}" if card.route_by else ""
        report.left_out(counted(cells - mapped, "cell"), f"A feature is unknown there{unserved}.")
    return ModelMap(report, legend, mapped / cells, outside)


def add_maps(result: ModelMap, inputs: ModelInputs, output: Path, outside: Path | None) -> None:
    leading = inputs.leading
    middle = len(leading) // 2
    when = f" on {period_text(*leading.dates[[middle, middle]])}" if leading.is_dated else ""
    add_map(result.report, f"The model's answer{when}", output, result.legend, middle)
    if outside and result.outside_fraction > 0:
        add_map(result.report, f"Where it left its training range{when}", outside, TRAINING_RANGE, middle)
