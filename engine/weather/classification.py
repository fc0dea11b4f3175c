"""Runs a model over station records."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..errors import ModelError
from ..io.blocks import run_blocks
from ..learning.model import Model
from ..progress import SILENT, Progress
from .classes import FOG, KNOWN, OTHER, UNKNOWN, WORDS
from .features import CONTEXT, SENSORS, Context, measured
from .timeline import Timeline

SHIPPED = "blowing_snow"
# In a card's settings: from this visibility on every record is "other", so the trees need not be asked.
OTHER_FROM_M = "other_from_visibility_m"
# In a card's settings: from this rate of precipitation on, below freezing, what looks like fog is falling snow.
SNOWFALL_FROM_MM_H = "snowfall_from_mm_h"
_ROWS_AT_ONCE = 20_000


@dataclass(frozen=True)
class Classified:
    """`probabilities` has a row for each known class. `outside` marks weather beyond the model's training range."""

    classes: np.ndarray
    probabilities: np.ndarray
    outside: np.ndarray


def uses_context(model: Model) -> bool:
    return any(name in CONTEXT and name not in SENSORS for name in model.card.names)


def needed_columns(model: Model) -> list[str]:
    """The columns without which a record stays unknown."""
    own = [feature.name for feature in model.card.features if feature.name not in CONTEXT or feature.name in SENSORS]
    return list(dict.fromkeys([*(SENSORS if uses_context(model) else ()), *own]))


def classify(records: pd.DataFrame, timeline: Timeline, model: Model, progress: Progress = SILENT) -> Classified:
    codes, columns = _class_codes(model), measured(records, needed_columns(model))
    complete = np.isfinite(list(columns.values())).all(axis=0)
    probabilities = np.where(complete, np.zeros((len(KNOWN), 1), np.float32), np.float32("nan"))
    clear = complete & (columns.get("visibility_m", 0) >= model.card.settings.get(OTHER_FROM_M, np.inf))
    probabilities[OTHER, clear] = 1
    context, outside = Context(records, timeline) if uses_context(model) else None, np.zeros(len(records), bool)

    def work(rows: np.ndarray) -> None:
        features = {name: column[rows] for name, column in columns.items()}
        if context:
            features.update(context.features(rows))
        probabilities[np.ix_(codes, rows)] = model.probabilities(features)
        beyond = model.outside_by_feature(features)
        outside[rows] = np.any([beyond[name] for name in beyond if name in columns], axis=0)

    asked = timeline.order[(complete & ~clear)[timeline.order]]
    blocks = [asked[start : start + _ROWS_AT_ONCE] for start in range(0, len(asked), _ROWS_AT_ONCE)]
    list(run_blocks(work, blocks, progress, local=True))
    rate, temperature = measured(records, ["precipitation_mm_h", "temperature_c"]).values()
    snowing = complete & (temperature <= 0) & (rate >= model.card.settings.get(SNOWFALL_FROM_MM_H, np.inf))
    probabilities[OTHER, snowing] += probabilities[FOG, snowing]
    probabilities[FOG, snowing] = 0
    classes = np.where(np.isnan(probabilities).any(axis=0), UNKNOWN, probabilities.argmax(axis=0))
    return Classified(classes, probabilities, outside)


def _class_codes(model: Model) -> np.ndarray:
    """Our code for each of the model's classes, matched by name."""
    labels = [entry.label.strip().lower().replace(" ", "_") for entry in model.card.classes]
    if not labels or not set(labels) <= set(WORDS[:UNKNOWN]):
        raise ModelError(
            f"The classes of {model.name} are {', '.join(labels) or 'not stated'}, but must be named blowing_snow, fog "
            "and other. Train it on those words, or use “Train a blowing snow model”."
        )
    return np.array([WORDS.index(label) for label in labels])
