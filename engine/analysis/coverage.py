"""The exact share of each cell that polygons cover, for any number of them at once.

Every edge is cut where it crosses a grid line. A piece that descends by dy covers dy of each cell to its right and a
trapezium of its own, so a running sum along each row gives the shares (as font rasterisers do).
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

_NEGLIGIBLE = 1e-9
_EDGES_AT_ONCE = 4_000


class Runs(NamedTuple):
    """Stretches of cells in a row that one zone covers to the same `fraction`, sorted by zone."""

    zone: np.ndarray
    row: np.ndarray
    col: np.ndarray
    length: np.ndarray
    fraction: np.ndarray


def spread(starts: np.ndarray, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every whole number of each stretch, and the stretch that it belongs to."""
    owner = np.repeat(np.arange(lengths.size), lengths)
    return np.arange(owner.size) + (starts - np.cumsum(lengths) + lengths)[owner], owner


def covered_runs(
    starts: np.ndarray, ends: np.ndarray, zone: np.ndarray, sign: np.ndarray, shape: tuple[int, int]
) -> Runs:
    """Edges of closed rings, from `starts` to `ends` as (row, column), on a grid of that shape.

    `sign` is ±1 for each edge, such that outlines turn one way and holes the other.
    """
    order = np.argsort(zone, kind="stable")
    # Whole zones are taken a batch at a time, since each edge may be cut into many pieces.
    cuts = np.unique(np.searchsorted(zone[order], zone[order][_EDGES_AT_ONCE::_EDGES_AT_ONCE]))
    batches = [_runs(starts[some], ends[some], zone[some], sign[some], shape) for some in np.split(order, cuts)]
    return Runs(*map(np.concatenate, zip(*batches, strict=True)))


def _runs(starts: np.ndarray, ends: np.ndarray, zone: np.ndarray, sign: np.ndarray, shape: tuple[int, int]) -> Runs:
    edge, points = _cut(starts, ends, shape)
    piece = np.flatnonzero((edge[1:] == edge[:-1]) & (points[1:, 0] != points[:-1, 0]))
    if not piece.size:
        return Runs(*np.zeros((4, 0), np.int64), np.zeros(0))  # type: ignore[call-arg]
    edge, middle = edge[piece], (points[piece] + points[piece + 1]) / 2
    descent = (points[piece + 1, 0] - points[piece, 0]) * sign[edge]
    row, col = np.minimum(middle[:, 0].astype(np.int64), shape[0] - 1), middle[:, 1].astype(np.int64)
    keys, places = np.unique((zone[edge] * shape[0] + row) * (shape[1] + 1) + col, return_inverse=True)
    beyond = np.cumsum(np.bincount(places, descent))
    inside = beyond - np.bincount(places, descent * (middle[:, 1] - col))
    line, col = np.divmod(keys, shape[1] + 1)
    gaps = np.append(np.where(line[1:] == line[:-1], col[1:] - col[:-1] - 1, 0), 0)
    # Each cell that an edge passes through is followed by the stretch up to the next one.
    line, col = np.repeat(line, 2), np.column_stack([col, col + 1]).ravel()
    length = np.column_stack([np.ones_like(gaps), gaps]).ravel()
    fraction = np.minimum(np.abs(np.column_stack([inside, beyond]).ravel()), 1.0)
    kept = (length > 0) & (col < shape[1]) & (fraction > _NEGLIGIBLE)
    return Runs(line[kept] // shape[0], line[kept] % shape[0], col[kept], length[kept], fraction[kept])


def _cut(starts: np.ndarray, ends: np.ndarray, shape: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    """Each edge's ends and crossings in order, pressed into the grid, with the edge that each lies on."""
    every = np.arange(len(starts))
    edges, shares, points = [every, every], [np.zeros(every.size), np.ones(every.size)], [starts, ends]
    for axis, size in enumerate(shape):
        low, high = np.minimum(starts[:, axis], ends[:, axis]), np.maximum(starts[:, axis], ends[:, axis])
        first = np.clip(np.floor(low) + 1, 0, size + 1).astype(np.int64)
        line, edge = spread(first, np.maximum(np.clip(np.ceil(high), 0, size + 1).astype(np.int64) - first, 0))
        share = (line - starts[edge, axis]) / (ends[edge, axis] - starts[edge, axis])
        crossing = starts[edge] + share[:, None] * (ends[edge] - starts[edge])
        crossing[:, axis] = line
        edges, shares, points = [*edges, edge], [*shares, share], [*points, crossing]
    edge = np.concatenate(edges)
    order = np.lexsort((np.concatenate(shares), edge))
    return edge[order], np.clip(np.concatenate(points)[order], 0, shape)
