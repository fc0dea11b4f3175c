"""Reads a tree ensemble out of a graph, as leaves that are boxes in the space of the features."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .graph import Graph, attributes

# Beyond this, building tables takes longer than they save.
_MOST_NODES, _MOST_BOX_SIDES = 400_000, 4_000_000
_PASSING = {"Identity", "Cast"}


@dataclass(frozen=True, eq=False)
class Trees:
    """Each tree adds the value of one leaf to one of the scores, and `link` turns the scores into the answer.

    A row is in a leaf if `low < x <= high` for each known feature, and the leaf `takes_nan` for each unknown one.
    Those three have shape (leaves, features). Leaves are sorted by tree, then by value, and trees by score.
    A classifier of two classes has one score, which is that of the second.
    """

    low: np.ndarray
    high: np.ndarray
    takes_nan: np.ndarray
    value: np.ndarray
    tree: np.ndarray
    score_of_tree: np.ndarray
    base: np.ndarray
    link: str
    classifies: bool

    @property
    def most_leaves(self) -> int:
        return int(np.bincount(self.tree).max())

    @property
    def even_score(self) -> float:
        """The single score at which two classes are equally likely."""
        return 0.5 if self.link == "NONE" else 0.0

    @cached_property
    def rounding(self) -> float:
        """More than the order of summing in float32 can change a score by."""
        largest = np.zeros(len(self.score_of_tree))
        np.maximum.at(largest, self.tree, np.abs(self.value))
        return float((largest.sum() + np.abs(self.base).max()) * 2.0**-22 * (2 + np.sqrt(len(largest))))

    def thresholds(self, feature: int) -> np.ndarray:
        edges = np.unique([self.low[:, feature], self.high[:, feature]])
        return edges[np.isfinite(edges)]


def read_trees(graph: Graph, features: int) -> Trees | None:
    """None unless the graph is just one ensemble of ordinary splits. onnxruntime runs, or refuses, all others."""
    body = graph.graph
    if not body.node or not body.node[0].op_type.startswith("TreeEnsemble") or len(body.input) != 1:
        return None
    entries = attributes(body.node[0])
    classifies = body.node[0].op_type == "TreeEnsembleClassifier"
    try:
        link = _link(body, entries, classifies)
        nodes = len(entries["nodes_nodeids"].ints)
        if link is None or nodes > _MOST_NODES or nodes * features > 2 * _MOST_BOX_SIDES:
            return None
        return _read(entries, features, link, classifies)
    except (LookupError, ValueError):
        return None


def _link(body: Any, entries: dict[str, Any], classifies: bool) -> str | None:
    ones = {tensor.name for tensor in body.initializer if list(tensor.float_data) == [1.0]}
    after = [
        node.op_type
        for node in body.node[1:]
        if node.op_type not in (_PASSING if classifies else ["Identity"])
        and not (node.op_type == "Mul" and ones.intersection(node.input))
    ]
    transform = entries["post_transform"].s.decode() if "post_transform" in entries else "NONE"
    averaged = "aggregate_function" in entries and entries["aggregate_function"].s != b"SUM"
    single = body.input[0].type.tensor_type.elem_type == 1  # float32
    if averaged or not single or any(name.endswith("_as_tensor") for name in entries):
        return None
    if classifies:
        return transform if not after and transform in ("NONE", "LOGISTIC", "SOFTMAX") else None
    return {(): "NONE", ("Exp",): "EXP"}.get(tuple(after)) if transform == "NONE" else None


def _read(entries: dict[str, Any], features: int, link: str, classifies: bool) -> Trees | None:
    def column(name: str) -> np.ndarray:
        whole = entries[name].ints
        return np.array(whole[:], np.int64) if whole else np.array(entries[name].floats[:], np.float32)

    kind = "class" if classifies else "target"
    score, value = column(f"{kind}_ids"), column(f"{kind}_weights")
    labels = sum(len(one.ints) + len(one.strings) for name, one in entries.items() if name.startswith("classlabels"))
    scores = labels if labels > 2 else 1
    base = column("base_values") if "base_values" in entries and entries["base_values"].floats else np.zeros(scores)
    # onnxruntime tells votes from margins by the signs of the leaves, whatever the link.
    expected = ("NONE" if value.min() >= 0 else "LOGISTIC",) if labels == 2 else ("NONE", "EXP", "SOFTMAX")
    if link not in expected or labels == 1 or len(base) != scores or set(score.tolist()) != set(range(scores)):
        return None
    tree_ids = column("nodes_treeids")
    if not 0 <= tree_ids.min() <= tree_ids.max() < _MOST_NODES:
        return None
    keys = (tree_ids << 32) + column("nodes_nodeids")
    order = np.argsort(keys)

    def place(trees: np.ndarray, nodes: np.ndarray) -> np.ndarray:
        found = order[np.searchsorted(keys, (trees << 32) + nodes, sorter=order)]
        if (keys[found] != (trees << 32) + nodes).any():
            raise LookupError("a node is missing")
        return found

    modes = np.array(entries["nodes_modes"].strings[:])
    splits = np.flatnonzero(modes != b"LEAF")
    threshold = column("nodes_values")
    if not np.isin(modes, [b"LEAF", b"BRANCH_LEQ", b"BRANCH_LT"]).all() or np.isnan(threshold[splits]).any():
        return None
    threshold = np.where(modes == b"BRANCH_LT", np.nextafter(threshold, np.float32(-np.inf)), threshold)
    parent, is_true = np.full(len(keys), -1), np.zeros(len(keys), bool)
    for side in ("true", "false"):
        children = place(tree_ids[splits], column(f"nodes_{side}nodeids")[splits])
        parent[children], is_true[children] = splits, side == "true"
    if (parent >= 0).sum() != 2 * len(splits) or (parent < 0).sum() != len(np.unique(tree_ids)):
        return None
    name = "nodes_missing_value_tracks_true"
    nan_true = column(name) != 0 if name in entries else np.zeros(len(keys), bool)
    leaves = place(column(f"{kind}_treeids"), column(f"{kind}_nodeids"))
    # A forest's leaf votes for several classes; that counts as one tree per class.
    pairs, tree = np.unique((score << 32) + tree_ids[leaves], return_inverse=True)
    rows = np.lexsort((value, tree))
    if len(rows) * features > _MOST_BOX_SIDES or len(np.unique((tree << 32) + leaves)) != len(rows):
        return None
    if not np.array_equal(np.bincount(tree), np.bincount(tree_ids[modes == b"LEAF"])[pairs & 0xFFFFFFFF]):
        return None
    boxes = _boxes(leaves[rows], parent, is_true, column("nodes_featureids"), threshold, nan_true, features)
    return Trees(*boxes, value[rows], tree[rows], pairs >> 32, base.astype(np.float32), link, classifies)


def _boxes(
    leaves: np.ndarray,
    parent: np.ndarray,
    is_true: np.ndarray,
    feature: np.ndarray,
    threshold: np.ndarray,
    nan_true: np.ndarray,
    features: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """All leaves climb to their roots together, and each split that they pass narrows one side."""
    shape = (len(leaves), features)
    low, high, takes_nan = np.full(shape, -np.inf, np.float32), np.full(shape, np.inf, np.float32), np.ones(shape, bool)
    rows, nodes = np.arange(len(leaves)), leaves
    for _ in range(1000):
        climbing = parent[nodes] >= 0
        rows, true, nodes = rows[climbing], is_true[nodes[climbing]], parent[nodes[climbing]]
        if not rows.size:
            return low, high, takes_nan
        side = (rows, feature[nodes])
        high[side] = np.minimum(high[side], np.where(true, threshold[nodes], np.inf))
        low[side] = np.maximum(low[side], np.where(true, -np.inf, threshold[nodes]))
        takes_nan[side] &= true == nan_true[nodes]
    raise ValueError("the nodes form a circle")
