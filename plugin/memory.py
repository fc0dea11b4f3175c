"""What the dialogs remember between sessions: each step's last inputs, and where the user's models are."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import Any

from qgis.core import QgsSettings

from ..processing_provider.algorithm import Algorithm
from ..processing_provider.parameters.values import Choice, Flag, Number, Text
from .command import portable

_MODELS = "nivalis/models"
_ASKED_EACH_SESSION = ("CLUSTER", "TRUST_JOBLIB")


def remember(algorithm: Algorithm, values: dict[str, Any]) -> None:
    """Outputs are not among the values, so that a later run cannot replace an earlier result unasked."""
    kept = {name: portable(value) for name, value in values.items() if name not in _ASKED_EACH_SESSION}
    QgsSettings().setValue(f"nivalis/last/{algorithm.name()}", json.dumps(kept, default=lambda _unsaveable: None))


def recall(algorithm: Algorithm) -> dict[str, Any]:
    """Without files that have gone since, or what was said about them."""
    saved = json.loads(QgsSettings().value(f"nivalis/last/{algorithm.name()}", "{}"))
    parameters = {one.name: one for one in algorithm.declared() if saved.get(one.name) is not None}
    choices = {name for name, one in parameters.items() if isinstance(one, Choice | Flag | Number | Text)}
    files = {name for name in parameters.keys() - choices if _exists(saved[name])}
    return {
        name: saved[name]
        for name, one in parameters.items()
        if (files & set(one.describes()) if one.describes() else name in files | choices)
    }


def own_models() -> list[Path]:
    return [Path(name) for name in json.loads(QgsSettings().value(_MODELS, "[]")) if os.path.exists(name)]


def keep_models(paths: list[Path]) -> None:
    QgsSettings().setValue(_MODELS, json.dumps([str(path) for path in dict.fromkeys(paths)]))


def _exists(value: Any) -> bool:
    names = value if isinstance(value, list) else [value]
    return all(isinstance(name, str) and os.path.exists(name.split("|")[0]) for name in names)
