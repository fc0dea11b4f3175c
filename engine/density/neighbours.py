"""The one neighbour search and the one weighting of all local models, in Cartesian coordinates of any unit."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.spatial import cKDTree

SAME_DAY = math.inf  # as φ: only observations of the same day are neighbours

_DAY_APART = 1e12  # farther than any two places, in any unit
_PAIRS_AT_ONCE = 2**16  # keeps the gathered predictors in the processor's cache
_UNTHREADED_PRODUCTS = 2**18
_FEWEST_IN_PATCH, _MOST_IN_PATCH = 250, 1500  # points


class Places(NamedTuple):
    """`position` has shape (points, 2 or 3); `day` counts days from any origin."""

    position: np.ndarray
    day: np.ndarray

    def take(self, rows: np.ndarray | slice) -> Places:
        return Places(self.position[rows], self.day[rows])


@dataclass(frozen=True)
class Kernel:
    """A bisquare whose bandwidth is the distance to the `neighbours`-th observation, or else a fixed `bandwidth`."""

    neighbours: int = 8
    bandwidth: float | None = None


class Neighbours(NamedTuple):
    """For each point, observations from the nearest outwards. Where there are too few, distances are infinite."""

    rows: np.ndarray
    distance: np.ndarray

    def weights(self, kernel: Kernel, kind: type[np.floating] = np.float64) -> np.ndarray:
        """(1 − (d/h)²)² for the leading columns that can have weight. The k-th neighbour itself gets zero.

        With `kind` float32 they are rounded just as a patch's are.
        """
        if kernel.bandwidth is not None:
            columns = max(1, int((self.distance < kernel.bandwidth).any(axis=0).sum()))
            return _bisquare(np.asarray(self.distance[:, :columns] ** 2, kind), np.full(1, kernel.bandwidth**2, kind))
        distance = self.distance[:, : kernel.neighbours]
        bandwidth = distance[:, -1].copy()
        short = np.flatnonzero(np.isinf(bandwidth) | (distance.shape[1] < kernel.neighbours))
        if short.size:
            # With fewer than k observations, reach to where the k-th would lie at the same density of stations.
            found = np.isfinite(distance[short])
            farthest = np.where(found, distance[short], 0).max(axis=1)
            bandwidth[short] = farthest * np.sqrt(kernel.neighbours / np.maximum(found.sum(axis=1), 1))
        weights = _bisquare(np.asarray(distance**2, kind), np.asarray(bandwidth[:, None] ** 2, kind))
        # If all k are equally far, or at the point itself, the formula leaves nothing: they share the weight.
        tied = np.flatnonzero(weights[:, 0] == 0)
        weights[tied] = np.isfinite(distance[tied])
        return weights


def _bisquare(squared_distance: np.ndarray, squared_bandwidth: np.ndarray) -> np.ndarray:
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        weights = squared_distance / squared_bandwidth
    np.subtract(1, weights, out=weights)
    return np.square(np.fmax(weights, 0, out=weights), out=weights)


def squared_distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Between every row of one matrix and every row of the other, as a matrix product in float64 rounded to float32."""
    left = np.column_stack([first, np.einsum("pd,pd->p", first, first), np.ones(len(first))])
    right = np.vstack([-2 * second.T, np.ones(len(second)), np.einsum("pd,pd->p", second, second)])
    return product(left, right, np.float32)


def product(left: np.ndarray, right: np.ndarray, kind: type[np.floating] = np.float64) -> np.ndarray:
    """`left @ right` in pieces too small for BLAS to start threads, which would only hinder those of the blocks."""
    found, step = np.empty((len(left), right.shape[1]), kind), max(1, _UNTHREADED_PRODUCTS // (right.size or 1))
    for start in range(0, len(left), step):
        found[start : start + step] = left[start : start + step] @ right
    return found


class Patch(NamedTuple):
    """Points so close together that one short list of observations, `rows`, holds the neighbours of them all."""

    rows: np.ndarray
    weights: np.ndarray


class Search:
    """Observations indexed by the distance d² = Δx² + Δy² (+ Δz²) + φ Δday²."""

    def __init__(self, observed: Places, phi: float) -> None:
        self._per_day = _DAY_APART if phi == SAME_DAY else math.sqrt(phi)
        self._tree = cKDTree(self._points(observed))

    def _points(self, places: Places) -> np.ndarray:
        return np.column_stack([places.position, places.day * self._per_day])

    def nearest(self, places: Places, count: int, within: float = _DAY_APART / 2) -> Neighbours:
        count = max(1, min(count, self._tree.n))
        distance, index = self._tree.query(self._points(places), count, distance_upper_bound=within)
        distance, index = distance.reshape(-1, count), index.reshape(-1, count)
        # A day has far fewer observations than the widest kernels ask for.
        found = max(1, np.count_nonzero(np.isfinite(distance).any(axis=0)))
        return Neighbours(np.minimum(index[:, :found], self._tree.n - 1), distance[:, :found])

    def in_patches(self, places: Places, kernel: Kernel) -> Iterator[tuple[np.ndarray, Patch | None]]:
        """The rows of one cluster of points after another, with a patch where that is quicker than `around`.

        The cells of a map share nearly all their neighbours, and one matrix product then replaces a search for each.
        """
        too_few = kernel.bandwidth is None and kernel.neighbours > self._tree.n
        if too_few or len(places.day) < _FEWEST_IN_PATCH or self._per_day == _DAY_APART:
            yield np.arange(len(places.day)), None
            return
        points = self._points(places)
        nodes, scattered = [cKDTree(points, _FEWEST_IN_PATCH, balanced_tree=False).tree], []
        while nodes:
            node = nodes.pop()
            # A cluster that draws on too many observations is halved, and at last searched point by point.
            most = math.inf if kernel.bandwidth else 40 + kernel.neighbours * (3 if node.lesser else 8)
            if node.children <= _MOST_IN_PATCH and (patch := self._patch(points[node.indices], kernel, most)):
                yield node.indices, patch
            elif node.lesser:
                nodes += [node.greater, node.lesser]
            else:
                scattered.append(node.indices)
        if scattered:
            yield np.concatenate(scattered), None

    def _patch(self, points: np.ndarray, kernel: Kernel, most: float) -> Patch | None:
        centre = points.mean(axis=0)
        points = points - centre
        radius = math.sqrt(np.einsum("pd,pd->p", points, points).max())
        # By the triangle inequality each point's bandwidth is within the radius of the centre's.
        own = kernel.bandwidth or self._tree.query(centre, [kernel.neighbours])[0][0]
        margin = radius * (1 if kernel.bandwidth else 2) + 1e-9 * (own + radius)
        index = np.array(self._tree.query_ball_point(centre, own + margin, return_sorted=True), int)
        if not 0 < index.size <= most:
            return None
        observed = self._tree.data[index] - centre
        # Those well inside it are neighbours of every point, so the k-th is sought among the others alone.
        certain = np.linalg.norm(observed, axis=1) < own - margin
        order, inner = np.argsort(~certain, kind="stable"), np.count_nonzero(certain)
        index, squared = index[order], squared_distances(points, observed[order])
        if kernel.bandwidth:
            limit = np.full((1, 1), kernel.bandwidth**2, np.float32)
        else:
            rank = kernel.neighbours - 1 - inner
            # Positive floats are in the order of their bits, and integers are partitioned faster.
            limit = np.partition(squared[:, inner:].view(np.int32), rank)[:, rank, None].copy().view(np.float32)
        used = np.flatnonzero((squared < limit).any(axis=0))
        weights = _bisquare(squared.take(used, axis=1), limit)
        # Rounding blurs ties here, so points that would be left without weight take the exact path.
        clear = np.einsum("pk->p", weights).min() > 1e-6 and limit.min() > 1e-9 * radius**2
        return Patch(index[used], weights) if clear else None

    def around(self, places: Places, kernel: Kernel) -> Iterator[tuple[slice, Neighbours]]:
        """All neighbours that the kernel needs, for one run of points after another."""
        count, within = kernel.neighbours, _DAY_APART / 2
        if kernel.bandwidth is not None:
            within = kernel.bandwidth
            count = int(self._tree.query_ball_point(self._points(places), within, return_length=True).max(initial=1))
        step = max(1, _PAIRS_AT_ONCE // min(count, self._tree.n))
        for start in range(0, len(places.day), step):
            rows = slice(start, start + step)
            yield rows, self.nearest(places.take(rows), count, within)


class Reach:
    """Tells which places have an observation within an ellipse of `distance` and `days`."""

    def __init__(self, observed: Places, distance: float, days: float) -> None:
        self._search = Search(observed, (distance / days) ** 2 if days else SAME_DAY)
        self._within = distance * (1 + 1e-9)

    def covers(self, places: Places) -> np.ndarray:
        return np.isfinite(self._search.nearest(places, 1, self._within).distance[:, 0])
