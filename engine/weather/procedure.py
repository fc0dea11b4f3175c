"""The paper's way from labelled records to a classifier, and the splits that score it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..learning.fitting import Fitted, fit
from ..learning.folds import grouped_folds, random_folds
from ..learning.learners import Learner
from ..learning.samples import Samples
from ..progress import Progress
from .balancing import balanced
from .classes import KNOWN, LABELS, OTHER
from .features import AT_THE_MOMENT, CONTEXT
from .timeline import HOUR_S, Timeline

QUARTERS = 4
_EVENT_PAUSE_S = 6 * HOUR_S  # a partly observed period or two in the middle of a storm does not make it two
_LIGHTGBM = {"n_estimators": 200, "learning_rate": 0.07, "num_leaves": 15, "colsample_bytree": 0.7, "reg_lambda": 10}


@dataclass(frozen=True)
class Outcome:
    """`samples` are those after balancing, and `accuracies` has each repeat's on its verification quarter."""

    fitted: Fitted
    samples: Samples
    accuracies: np.ndarray


@dataclass(frozen=True)
class Procedure:
    learner: str = "adaboost"
    balance: bool = True
    learners: int = 50
    repeats: int = 100
    seed: int = 0

    def run(self, samples: Samples, progress: Progress) -> Outcome:
        """Balance; then for AdaBoost, leave out a random quarter of each class many times and keep the best."""
        random = np.random.default_rng(self.seed)
        samples = balanced(samples, random) if self.balance else samples
        if self.learner == "lightgbm":
            fitted = fit(Learner("lightgbm", _LIGHTGBM, True, self.seed), _with_a_lone_record(samples), progress)
            return Outcome(fitted, samples, np.empty(0))
        seeds = random.integers(2**31, size=self.repeats).tolist()
        tried = [self._verified(samples, seed, step) for seed, step in progress.parts(seeds)]
        accuracies = np.array([accuracy for accuracy, _ in tried])
        return Outcome(tried[accuracies.argmax()][1], samples, accuracies)

    def _verified(self, samples: Samples, seed: int, progress: Progress) -> tuple[float, Fitted]:
        held = random_folds(len(samples), QUARTERS, seed, samples.target) == 0
        fitted = fit(Learner("adaboost", {"n_estimators": self.learners}, True), samples.take(~held), progress)
        return float(np.mean(fitted.predict(samples.take(held)) == samples.target[held])), fitted


def _with_a_lone_record(samples: Samples) -> Samples:
    """A model accepts a gap only in features that had one in training, and any record may lack its neighbours."""
    extended = samples.take(np.append(np.arange(len(samples)), 0))
    extended.values[-1, [name in CONTEXT and name not in AT_THE_MOMENT for name in samples.names]] = np.nan
    return extended


def paper_test_part(classes: np.ndarray, times: np.ndarray, seed: int) -> np.ndarray:
    """A random quarter of each month and class."""
    months = times.astype("datetime64[M]").astype(np.int64)
    return random_folds(len(classes), QUARTERS, seed, classes * 10**6 + months) == 0


def event_groups(timeline: Timeline, observed: np.ndarray) -> np.ndarray:
    """A number for each event. The long quiet spells between events are cut at midnight."""
    groups = np.zeros(len(observed), np.int64)
    for code in KNOWN:
        chosen = observed == code
        runs = timeline.keys // (24 * HOUR_S) if code == OTHER else timeline.runs(chosen, _EVENT_PAUSE_S)
        groups[chosen] = runs[chosen] * len(KNOWN) + code
    return groups


def event_folds(groups: np.ndarray, classes: np.ndarray, seed: int) -> np.ndarray:
    """Whole events, dealt out class by class so that every fold gets its share of the rare ones."""
    folds = np.zeros(len(groups), int)
    for code in KNOWN:
        chosen = classes == code
        folds[chosen] = grouped_folds(groups[chosen], QUARTERS, seed, f"events of {LABELS[code].lower()}")
    return folds
