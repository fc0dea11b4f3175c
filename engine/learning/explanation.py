"""SHAP values: how much each feature moved each prediction away from the average one."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..progress import SILENT, Progress
from .fitting import Fitted, quietly
from .samples import Samples

_ORDERS = 16  # of the features, per sample; each is also walked backwards
_MOST_PREDICTIONS = 60_000


@dataclass(frozen=True, eq=False)
class Explanation:
    """`base` plus a row's `contributions` is its prediction: in the target's unit, unless `scale` names another."""

    names: tuple[str, ...]
    values: np.ndarray
    contributions: np.ndarray
    base: float
    exact: bool
    scale: str = ""

    @property
    def importance(self) -> np.ndarray:
        return np.abs(self.contributions).mean(axis=0)


def explain(fitted: Fitted, samples: Samples, *, rows: int = 500, progress: Progress = SILENT) -> Explanation:
    """For up to `rows` random samples. Of a classifier, it explains the last class."""
    rng = np.random.default_rng(fitted.learner.seed)
    values = samples.only(fitted.names).values
    values = rng.permutation(values[fitted.known(values)])
    if fitted.learner.name in ("lightgbm", "xgboost"):
        return _exact(fitted, values[:rows], progress)
    affordable = max(50, _MOST_PREDICTIONS // (2 * _ORDERS * (len(fitted.names) + 1)))
    return _sampled(fitted, values[: min(rows, affordable)], values[-_ORDERS:], rng, progress)


def _exact(fitted: Fitted, values: np.ndarray, progress: Progress) -> Explanation:
    """TreeSHAP, by the library itself."""

    def contributions(rows: np.ndarray) -> np.ndarray:
        if fitted.learner.name == "lightgbm":
            return fitted.estimator.predict(rows, pred_contrib=True)
        import xgboost

        return fitted.estimator.get_booster().predict(xgboost.DMatrix(rows, nthread=1), pred_contribs=True)

    with quietly():
        found = [contributions(values[start : start + 50]) for start in progress.over(range(0, len(values), 50))]
    chosen = np.concatenate(found).reshape(len(values), -1, values.shape[1] + 1)[:, -1]
    logarithmic = fitted.learner.settings.get("objective") in ("gamma", "poisson", "tweedie")
    scale = "log odds" if fitted.classes else "logarithm" if logarithmic else ""
    return Explanation(tuple(fitted.names), values, chosen[:, :-1], float(chosen[0, -1]), True, scale)


def _sampled(
    fitted: Fitted,
    values: np.ndarray,
    background: np.ndarray,
    rng: np.random.Generator,
    progress: Progress,
) -> Explanation:
    """Starting from each background sample, a row's features are put in one at a time, in random order."""
    rows, features = values.shape

    def predicted(mixed: np.ndarray) -> np.ndarray:
        columns = dict(zip(fitted.names, mixed.reshape(-1, features).T, strict=True))
        return fitted.probabilities(columns)[-1] if fitted.classes else fitted.predict(columns)

    total = np.zeros(values.shape)
    for start in progress.over(list(background)):
        forwards = rng.random(values.shape).argsort(axis=1)
        for turn in (forwards, features - 1 - forwards):
            put_in = turn[:, None, :] < np.arange(features + 1)[:, None]
            steps = np.diff(predicted(np.where(put_in, values[:, None, :], start)).reshape(rows, features + 1))
            total += np.take_along_axis(steps, turn, axis=1)
    base, scale = float(predicted(background).mean()), "probability" if fitted.classes else ""
    return Explanation(tuple(fitted.names), values, total / (2 * len(background)), base, False, scale)
