"""Opens model files: our own, ONNX files from other software, and trusted .joblib estimators."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from ..errors import ModelError
from ..io.legend import Class
from ..io.staging import FilePath
from . import graph as graphs
from .card import Card, Feature
from .estimator import JoblibEstimator
from .model import Model
from .runtime import Runtime

MOST_BYTES = 500 * 2**20
MOST_CLASSES = 255
_SHIPPED = Path(__file__).resolve().parents[2] / "models"
_JOBLIB_SUFFIXES = (".joblib", ".pkl", ".pickle")


def shipped(name: str) -> Model:
    """One of the pretrained models."""
    return load_model(_SHIPPED / f"{name}.onnx")


def load_model(
    path: FilePath, *, task: str | None = None, trust_joblib: bool = False, feature_names: Sequence[str] = ()
) -> Model:
    """A file from other software states no task and passes for any. `feature_names` serve one that names none."""
    path = Path(path)
    if not path.is_file():
        raise ModelError(f"The model {path} does not exist. Check the path.")
    if path.suffix.lower() in _JOBLIB_SUFFIXES and not trust_joblib:
        raise ModelError(
            f"Loading {path.name} would run whatever code it holds. If you trust its maker, tick "
            "“I trust this .joblib file” (TRUST_JOBLIB) under Advanced; otherwise ask for an ONNX model."
        )
    if (size := path.stat().st_size) > MOST_BYTES:
        raise ModelError(
            f"{path.name} has {size / 2**20:,.0f} MB, and a model may have {MOST_BYTES // 2**20}. "
            "Check that it is the right file, or train with fewer or smaller trees."
        )
    model = _opened(path.read_bytes(), path, tuple(feature_names))
    if task and model.card.task not in ("", task):
        made, needed = (words.replace("_", " ").replace("swe", "SWE") for words in (model.card.task, task))
        raise ModelError(f"{path.name} is a model of {made}, not of {needed}. Choose a model of {needed}.")
    return model


@lru_cache(maxsize=6)
def _opened(content: bytes, path: Path, feature_names: tuple[str, ...]) -> Model:
    if path.suffix.lower() in _JOBLIB_SUFFIXES:
        estimator = JoblibEstimator(content, path.name)
        return Model(content, _foreign_card(estimator, feature_names, path.name, estimator.learner), path, estimator)
    graph = graphs.parse(content, path.name)
    runtime = Runtime(graph, path.name)
    card = graphs.card_of(graph, path.name) or _foreign_card(runtime, feature_names, path.name, "")
    if card.features:
        _check_fit(card, runtime, path.name)
    return Model(content, card, path, runtime)


def _check_fit(card: Card, runtime: Runtime, file: str) -> None:
    needed = {feature.name for part in card.parts for feature in part.features} | ({card.route_by} - {""})
    classes_fit = card.parts or len(card.classes) == len(runtime.classes)
    values_fit = all(0 <= int(entry.value) < MOST_CLASSES for entry in card.classes)
    inputs_fit = runtime.width in (None, len(set(card.names))) and runtime.names in ([], card.names)
    if not (classes_fit and values_fit and inputs_fit and needed <= set(card.names)):
        raise ModelError(f"The card of {file} does not fit its graph: the file is damaged. Use an intact copy.")


def _foreign_card(runner: Runtime | JoblibEstimator, given: tuple[str, ...], file: str, learner: str) -> Card:
    names = runner.names or list(given)
    if not names:
        raise ModelError(
            f"{file} does not name its {runner.width or 'input'} features, and their order is never guessed. "
            "List them in the order of its training columns (FEATURES), as in blue,green,red,nir."
        )
    if runner.width not in (None, len(names)) or len(set(names)) < len(names):
        raise ModelError(
            f"{file} takes {runner.width or 'several'} different features, but the names given are {', '.join(names)}. "
            "List each of its training columns once, in their order."
        )
    return Card("", features=tuple(map(Feature, names)), classes=_classes(runner.classes, file), learner=learner)


def _classes(labels: Sequence[Any], file: str) -> tuple[Class, ...]:
    """Labels that a byte can hold keep their value in maps; others are numbered from 0."""
    if len(labels) > MOST_CLASSES:
        raise ModelError(f"{file} has {len(labels):,} classes, and a map can hold {MOST_CLASSES}. Merge some.")
    own = all(not isinstance(label, str) and label in range(MOST_CLASSES) for label in labels)
    return tuple(Class(int(label) if own else place, str(label), "") for place, label in enumerate(labels))
