"""Fits any learner in one way: quietly, reproducibly, and with a way to cancel."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from ..errors import InputError
from ..io.blocks import resources, run_blocks
from ..progress import SILENT, Progress
from .boosting import THREADED_VALUES, fit_lightgbm
from .card import Feature
from .folds import random_folds
from .gaussian import fit_gaussian_process
from .learners import Learner
from .samples import Samples, matrix
from .stumps import fit_adaboost

# Kernel methods take time by the square or cube of their samples, and keep them in the model.
MOST_SAMPLES = {"svm": 5_000, "gaussian_process": 2_000}
_REFUSED_SAMPLES = {"svm": 50_000, "gaussian_process": 10_000}
_KEPT_ROWS = 2_000

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True, eq=False)
class Fitted:
    """`classes` are a classifier's class values. `rows` are some of the training rows, to check a conversion on."""

    learner: Learner
    estimator: Any
    features: tuple[Feature, ...]
    classes: tuple[int, ...]
    rows: np.ndarray
    notes: tuple[str, ...] = ()

    @property
    def names(self) -> list[str]:
        return [feature.name for feature in self.features]

    def predict(self, columns: Any) -> np.ndarray:
        """An estimate or a class value per row of samples or named columns, NaN where its model file would say so."""
        if not self.classes:
            return self._answers(columns, self.estimator.predict, 1)[0]
        probabilities = self.probabilities(columns)
        return np.where(np.isnan(probabilities[0]), np.nan, np.take(self.classes, probabilities.argmax(axis=0)))

    def probabilities(self, columns: Any) -> np.ndarray:
        """Shape (classes, rows)."""
        return self._answers(columns, self.estimator.predict_proba, len(self.classes))

    def known(self, values: np.ndarray) -> np.ndarray:
        """True for the rows of a matrix that it can answer."""
        return ~np.isnan(values[:, [not feature.optional for feature in self.features]]).any(axis=1)

    def _answers(self, columns: Any, method: Callable[[np.ndarray], np.ndarray], count: int) -> np.ndarray:
        values = matrix(columns.columns if isinstance(columns, Samples) else columns, self.names)
        rows = np.flatnonzero(self.known(values))
        answers = np.full((count, len(values)), np.nan)
        step = 4_096 if self.learner.name in MOST_SAMPLES else 2**18
        with quietly():
            for start in range(0, len(rows), step):
                answers[:, rows[start : start + step]] = method(values[rows[start : start + step]]).T
        return answers


@contextmanager
def quietly() -> Iterator[None]:
    """The libraries warn about their own affairs, and QGIS would show that to the user."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        yield


def in_parallel(
    work: Callable[[Item, Progress], Result], items: Sequence[Item], progress: Progress
) -> list[tuple[Item, Result]]:
    """Small fits gain nothing from threads of their own, so several run side by side, on this machine."""
    # Warning filters belong to the process: entered here, they end as they began however the threads interleave.
    with quietly():
        return list(run_blocks(lambda item: work(item, progress.quiet), items, progress, local=True))


def each_fit(
    work: Callable[[Item, Progress], Result], items: Sequence[Item], samples: Samples, progress: Progress
) -> list[Result]:
    """For fits to these samples: side by side, or in turn if there are so many that each has threads of its own."""
    if samples.values.size <= THREADED_VALUES:
        return [result for _, result in in_parallel(work, items, progress)]
    return [work(item, progress.quiet) for item in progress.over(items)]


def fit(learner: Learner, samples: Samples, progress: Progress = SILENT) -> Fitted:
    progress.check()
    samples, notes = _usable(learner, samples)
    classes = tuple(int(value) for value in np.unique(samples.target)) if learner.classify else ()
    if len(classes) == 1:
        raise InputError(f"All {len(samples):,} training samples are of one class. Add samples of another.")
    settings = dict(learner.settings)
    if learner.name in MOST_SAMPLES:
        settings.pop("max_samples", None)
    with quietly():
        estimator = _FITTERS[learner.name](learner, settings, samples, progress)
    progress.reach(1.0)
    kept = samples.values[np.random.default_rng(0).permutation(len(samples))[:_KEPT_ROWS]]
    return Fitted(learner, estimator, samples.features, classes, kept, tuple(notes))


def _usable(learner: Learner, samples: Samples) -> tuple[Samples, list[str]]:
    complete = np.isfinite(samples.target)
    if not learner.takes_nan:
        complete &= ~np.isnan(samples.values).any(axis=1)
    notes = []
    if not complete.all():
        notes.append(f"{learner.title} left out {np.sum(~complete):,} samples with an unknown value.")
        samples = samples.take(complete)
    if len(samples) < 2:
        raise InputError(f"{learner.title} has {len(samples)} complete samples to learn from. Add more.")
    most = learner.settings.get("max_samples", MOST_SAMPLES[learner.name]) if learner.name in MOST_SAMPLES else np.inf
    if min(most, len(samples)) > _REFUSED_SAMPLES.get(learner.name, np.inf):
        raise InputError(f"{learner.title} takes at most {_REFUSED_SAMPLES[learner.name]:,} samples. Use fewer.")
    if len(samples) > most:
        notes.append(f"{learner.title} was fitted to a random {most:,} of the {len(samples):,} samples.")
        # Ranks within a shuffle that is sorted by class, so that each class keeps its share.
        ranks = random_folds(len(samples), len(samples), learner.seed, samples.target if learner.classify else None)
        samples = samples.take(np.isin(ranks, np.linspace(0, len(samples) - 1, int(most)).round()))
    return samples, notes


def _xgboost(learner: Learner, settings: dict[str, Any], samples: Samples, progress: Progress) -> Any:
    import xgboost

    settings = {"n_estimators": 100, "learning_rate": 0.1, "max_depth": 5, "random_state": learner.seed, **settings}

    class Watch(xgboost.callback.TrainingCallback):
        def after_iteration(self, _model: Any, epoch: int, _log: Any) -> bool:
            progress.reach(epoch / settings["n_estimators"])
            return False

    kind = xgboost.XGBClassifier if learner.classify else xgboost.XGBRegressor
    # On one thread, since its sums depend on how many there are.
    estimator = kind(**settings, n_jobs=1, verbosity=0, callbacks=[Watch()])
    target = np.unique(samples.target, return_inverse=True)[1] if learner.classify else samples.target
    estimator.fit(samples.values, target, sample_weight=samples.weights)
    estimator.callbacks = None
    return estimator


def _random_forest(learner: Learner, settings: dict[str, Any], samples: Samples, progress: Progress) -> Any:
    from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

    kind = RandomForestClassifier if learner.classify else RandomForestRegressor
    workers = resources().workers if samples.values.size > 20_000 else 1
    forest = kind(**{"max_depth": 12, "random_state": learner.seed, **settings}, n_jobs=workers, warm_start=True)
    # Growing it in steps gives the same trees as at once, with a chance to cancel in between.
    trees, step = forest.n_estimators, workers * max(1, 400_000 // samples.values.size)
    for grown in progress.over(range(0, trees, step)):
        forest.set_params(n_estimators=min(grown + step, trees)).fit(samples.values, samples.target, samples.weights)
    return forest.set_params(n_jobs=1, warm_start=False)


def _svm(learner: Learner, settings: dict[str, Any], samples: Samples, progress: Progress) -> Any:
    from sklearn.calibration import CalibratedClassifierCV
    from sklearn.linear_model import LinearRegression
    from sklearn.pipeline import Pipeline
    from sklearn.preprocessing import StandardScaler
    from sklearn.svm import SVC, SVR

    if learner.classify:
        rarest = int(np.unique(samples.target, return_counts=True)[1].min())
        if rarest < 2:
            raise InputError(f"{learner.title} needs at least 2 samples of each class. Add more.")
        machine = CalibratedClassifierCV(SVC(**settings), cv=min(3, rarest), ensemble=False)
    elif np.ptp(samples.target) == 0:
        # A constant, such as a class that never has snow, leaves no support vectors, and ONNX needs some.
        machine = LinearRegression()
    else:
        # C and epsilon are given for a target of unit spread, so that they mean the same for any quantity.
        spread = float(np.std(samples.target))
        scaled = {"C": settings.get("C", 1.0) * spread, "epsilon": settings.get("epsilon", 0.1) * spread}
        machine = SVR(**{**settings, **scaled})
    steps = Pipeline([("scale", StandardScaler()), ("svm", machine)])
    return _abandonable(lambda: steps.fit(samples.values, samples.target, svm__sample_weight=samples.weights), progress)


def _abandonable(work: Callable[[], Any], progress: Progress) -> Any:
    """For a library without callbacks: it works on a thread of its own, which a cancelled run leaves behind."""
    [(_, result)] = in_parallel(lambda *_: work(), [None], progress)
    return result


_FITTERS = {
    "lightgbm": fit_lightgbm,
    "xgboost": _xgboost,
    "random_forest": _random_forest,
    "svm": _svm,
    "gaussian_process": fit_gaussian_process,
    "adaboost": fit_adaboost,
}
