"""Tuning by Optuna's tree-structured Parzen estimator, within a budget of trials."""

from __future__ import annotations

import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..progress import SILENT, Progress
from .folds import grouped_folds, random_folds
from .learners import Learner, Space, Span
from .samples import Samples
from .validation import cross_predict

_INNER_FOLDS = 3
_OPTUNA_LOG = threading.Lock()


@dataclass(frozen=True)
class Tuned:
    """The best learner, and the loss of every trial."""

    learner: Learner
    losses: tuple[float, ...]

    @property
    def loss(self) -> float:
        return float(np.nanmin(self.losses)) if self.losses else np.nan


def tune(learner: Learner, samples: Samples, trials: int, *, progress: Progress = SILENT) -> Tuned:
    """Give it training samples only. Its own folds keep their groups whole, and the first trial is `learner` itself.

    The loss is RMSE, the pinball loss for a quantile, or log loss for a classifier.
    """
    if trials < 1:
        return Tuned(learner, ())
    if samples.groups is not None and len(np.unique(samples.groups)) > 1:
        inner = grouped_folds(samples.groups, _INNER_FOLDS, learner.seed)
    else:
        inner = random_folds(len(samples), _INNER_FOLDS, learner.seed, samples.target if learner.classify else None)
    losses: dict[str, float] = {}

    def changed(settings: Mapping[str, Any]) -> Learner:
        return replace(learner, settings={**learner.settings, **settings})

    def loss(settings: Mapping[str, Any]) -> float:
        # A space of a few words is soon exhausted.
        if repr(settings) not in losses:
            predicted = cross_predict(changed(settings), samples, inner, progress=progress.quiet)
            losses[repr(settings)] = _loss(learner, samples, predicted)
        return losses[repr(settings)]

    given = loss({})
    best, tried = minimise(loss, learner.kind.space, trials - 1, seed=learner.seed, progress=progress)
    return Tuned(changed(best) if any(value < given for value in tried) else learner, (given, *tried))


def _loss(learner: Learner, samples: Samples, predicted: np.ndarray) -> float:
    labelled = np.isfinite(samples.target)
    quantile = learner.settings.get("objective") == "quantile"
    if learner.classify:
        truth = np.unique(samples.target[labelled])[:, None] == samples.target
        each = -np.log(np.clip((predicted * truth).sum(axis=0), 1e-6, 1))
    elif quantile:
        share, shortfall = learner.settings.get("alpha", 0.9), samples.target - predicted
        each = np.maximum(share * shortfall, (share - 1) * shortfall)
    else:
        each = np.square(predicted - samples.target)
    weights = (1.0 if samples.weights is None else samples.weights) * (labelled & np.isfinite(each))
    mean = np.nansum(each * weights) / weights.sum() if weights.any() else np.nan
    return float(mean if learner.classify or quantile else np.sqrt(mean))


def minimise(
    loss: Callable[[dict[str, Any]], float],
    space: Space,
    trials: int,
    *,
    seed: int = 0,
    progress: Progress = SILENT,
) -> tuple[dict[str, Any], list[float]]:
    """The settings of least loss, and the loss of each trial. A NaN loss never wins."""
    best: dict[str, Any] = {}
    losses: list[float] = []
    if trials < 1:
        return best, []
    study, least = _study(seed, trials), np.inf
    for _ in progress.over(range(trials)):
        trial = study.ask()
        settings = {name: _suggested(trial, name, span) for name, span in space.items()}
        losses.append(float(loss(settings)))
        study.tell(trial, losses[-1] if np.isfinite(losses[-1]) else np.inf)
        if losses[-1] < least:
            best, least = settings, losses[-1]
    return best, losses


def _suggested(trial: Any, name: str, span: Span | tuple[Any, ...]) -> Any:
    if not isinstance(span, Span):
        return trial.suggest_categorical(name, span)
    if span.whole:
        return trial.suggest_int(name, int(span.low), int(span.high), log=span.log)
    return trial.suggest_float(name, span.low, span.high, log=span.log)


def _study(seed: int, trials: int) -> Any:
    """Optuna announces a new study unless told not to. That setting is the process's, and folds run side by side."""
    with _OPTUNA_LOG:
        import optuna

        sampler = optuna.samplers.TPESampler(seed=seed, n_startup_trials=int(np.clip(trials // 3, 3, 10)))
        verbosity = optuna.logging.get_verbosity()
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        try:
            return optuna.create_study(sampler=sampler)
        finally:
            optuna.logging.set_verbosity(verbosity)
