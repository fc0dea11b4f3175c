"""Writes a tree ensemble as a graph of one node, in the form that `trees` reads back."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .building import ML, Builder, answers
from .graph import INPUT, LABEL, PROBABILITIES, VALUE, Graph


class Nodes(NamedTuple):
    """An entry per node, tree after tree, each from its root. `true` and `false` count within the tree; −1 is a leaf.

    A row goes to `true` if its `feature` is at most `threshold`, or is unknown and `nan_true`.
    A leaf adds its row of `value` to the scores in its row of `score`. Two classes have one score, the second's.
    """

    tree: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray
    nan_true: np.ndarray
    true: np.ndarray
    false: np.ndarray
    score: np.ndarray
    value: np.ndarray


def ensemble_graph(nodes: Nodes, features: int, classes: Sequence[int], link: str = "NONE") -> Graph:
    """`link` turns the scores into the answer: NONE, EXP for a regressor, LOGISTIC or SOFTMAX for a classifier."""
    leaf, numbers = nodes.true < 0, np.arange(len(nodes.tree)) - np.searchsorted(nodes.tree, nodes.tree)
    of_splits = {
        "featureids": nodes.feature,
        "values": _rounded_down(nodes.threshold),
        "missing_value_tracks_true": nodes.nan_true.astype(int),
        "truenodeids": nodes.true,
        "falsenodeids": nodes.false,
    }
    kind, each = "class" if classes else "target", nodes.value.shape[1]
    columns = {
        "nodes_treeids": nodes.tree,
        "nodes_nodeids": numbers,
        "nodes_modes": np.where(leaf, b"LEAF", b"BRANCH_LEQ"),
        **{f"nodes_{name}": np.where(leaf, 0, column) for name, column in of_splits.items()},
        f"{kind}_treeids": nodes.tree[leaf].repeat(each),
        f"{kind}_nodeids": numbers[leaf].repeat(each),
        f"{kind}_ids": np.broadcast_to(nodes.score, nodes.value.shape)[leaf].ravel(),
        f"{kind}_weights": nodes.value[leaf].ravel(),
    }
    settings: dict[str, Any] = {"domain": ML, **{name: column.tolist() for name, column in columns.items()}}
    build = Builder()
    if classes:
        settings |= {"classlabels_int64s": list(classes), "post_transform": link.encode()}
        build.add("TreeEnsembleClassifier", INPUT, output=LABEL, **settings)
        build.nodes[0].output.append(PROBABILITIES)
    else:
        total = build.add("TreeEnsembleRegressor", INPUT, n_targets=1, **settings)
        build.add("Exp" if link == "EXP" else "Identity", total, output=VALUE)
    return build.graph(features, answers(len(classes)))


def _rounded_down(thresholds: np.ndarray) -> np.ndarray:
    """Learners split halfway between two values. Rounded to the nearest float32, that can be the upper one."""
    largest = np.finfo(np.float32).max
    nearest = np.clip(thresholds, -largest, largest).astype(np.float32)
    return np.where(nearest > thresholds, np.nextafter(nearest, np.float32(-np.inf)), nearest)


def forest_graph(forest: Any, classes: Sequence[int]) -> Graph:
    """Of a random forest of scikit-learn."""
    trees = [estimator.tree_ for estimator in forest.estimators_]
    feature, threshold, true, false, value = (
        np.concatenate([getattr(tree, name) for tree in trees])
        for name in ("feature", "threshold", "children_left", "children_right", "value")
    )
    value = value[:, 0, 1:] if len(classes) == 2 else value[:, 0]
    tree = np.repeat(np.arange(len(trees)), [tree.node_count for tree in trees])
    never, score = np.zeros(len(tree), bool), np.arange(value.shape[1])
    nodes = Nodes(tree, feature, threshold, never, true, false, score, value / len(trees))
    return ensemble_graph(nodes, forest.n_features_in_, classes)
