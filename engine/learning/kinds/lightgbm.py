"""LightGBM: fitting it by its own interface, and its trees as a graph."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...io.blocks import resources
from ...progress import Progress
from ..ensembles import Nodes, ensemble_graph
from ..graph import Graph
from ..learners import BOOSTING, THREADED_VALUES, Kind, Learner, Span
from ..samples import Samples

_LINKS = {"binary": "LOGISTIC", "multiclass": "SOFTMAX", "gamma": "EXP", "poisson": "EXP", "tweedie": "EXP"}
_DEFAULT_LEFT, _SAW_NAN = 2, 8  # bits of a split's decision type


@dataclass(frozen=True, eq=False)
class BoostedTrees:
    booster: Any
    link: str
    classes: tuple[int, ...]
    threads: int

    def predict(self, values: np.ndarray, **options: bool) -> np.ndarray:
        return self.booster.predict(values, num_threads=self.threads, **options)

    def predict_proba(self, values: np.ndarray) -> np.ndarray:
        found = self.predict(values)
        return np.column_stack([1 - found, found]) if found.ndim == 1 else found

    def graph(self) -> Graph:
        nodes = _nodes(self.booster.model_to_string(), self.booster.num_model_per_iteration())
        return ensemble_graph(nodes, self.booster.num_feature(), self.classes, self.link)


def _fit(learner: Learner, settings: dict[str, Any], samples: Samples, progress: Progress) -> BoostedTrees:
    import lightgbm

    target, classes = samples.target, np.empty(0, int)
    settings = {"objective": "regression", "subsample_freq": 1, "random_state": learner.seed, **settings}
    if learner.classify:
        classes, target = np.unique(target, return_inverse=True)
        settings |= (
            {"objective": "multiclass", "num_class": len(classes)} if len(classes) > 2 else {"objective": "binary"}
        )
    rounds, threads = (
        settings.pop("n_estimators", 100),
        resources().workers if samples.values.size > THREADED_VALUES else 1,
    )
    settings |= {"verbose": -1, "deterministic": True, "force_col_wise": True, "num_threads": threads, "metric": "none"}
    booster = lightgbm.Booster(
        settings, lightgbm.Dataset(samples.values, target, weight=samples.weights, params=settings)
    )
    for _ in progress.over(range(rounds)):
        booster.update()
    return BoostedTrees(booster, _LINKS.get(settings["objective"], "NONE"), tuple(map(int, classes)), threads)


def _nodes(text: str, scores: int) -> Nodes:
    """From the text of a model, which lists each tree's splits and its leaves apart. Here the leaves follow."""

    def column(name: str, kind: type) -> np.ndarray:
        return np.array(" ".join(re.findall(f"\n{name}=(.*)", text)).split(), kind)

    splits = column("num_leaves", int) - 1
    tree = np.repeat(np.arange(len(splits)), 2 * splits + 1)
    is_split = np.arange(len(tree)) - np.searchsorted(tree, tree) < splits[tree]

    def spread(values: np.ndarray, where: np.ndarray = is_split) -> np.ndarray:
        full = np.full(len(tree), -1, values.dtype)
        full[where] = values
        return full

    def children(side: str) -> np.ndarray:
        child = column(f"{side}_child", int)
        return spread(np.where(child < 0, splits.repeat(splits) + ~child, child))

    threshold, decision = spread(column("threshold", float)), spread(column("decision_type", int))
    # Where training saw no gap, an unknown value counts as zero.
    nan_true = np.where(decision & _SAW_NAN, decision & _DEFAULT_LEFT != 0, threshold >= 0)
    feature, value = spread(column("split_feature", int)), spread(column("leaf_value", float), ~is_split)
    return Nodes(
        tree, feature, threshold, nan_true, children("left"), children("right"), tree[:, None] % scores, value[:, None]
    )


_SPACE = {
    **BOOSTING,
    "num_leaves": Span(4, 64, log=True, whole=True),  # as many as leaf bit masks can take
    "min_child_samples": Span(3, 60, log=True, whole=True),
    "extra_trees": (False, True),
}
KIND = Kind("LightGBM", _fit, _SPACE, takes_nan=True)
