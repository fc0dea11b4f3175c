"""The paper's evening out of the classes: fewer of the other situations, and the rarer phenomenon doubled by SMOTE."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..learning.samples import Samples
from .classes import KNOWN, OTHER, PHENOMENA

# The paper kept 3,000 other situations beside 2,646 records of blowing snow.
_OTHER_PER_PHENOMENON = 3000 / 2646
_MOST_PER_PHENOMENON = 10_000
_NEIGHBOURS = 5


def balanced(samples: Samples, rng: np.random.Generator) -> Samples:
    """Give it a training part only: nothing that will be scored may have a hand in the synthetic samples."""
    rows = [np.flatnonzero(samples.target == code) for code in KNOWN]
    rare, common = sorted(PHENOMENA, key=lambda code: len(rows[code]))
    for code in PHENOMENA:
        rows[code] = rng.permutation(rows[code])[:_MOST_PER_PHENOMENON]
    rows[OTHER] = rng.permutation(rows[OTHER])[: round(_OTHER_PER_PHENOMENON * len(rows[common]))]
    kept = samples.take(np.sort(np.concatenate(rows)))
    made = smote(samples.take(rows[rare]), min(len(rows[rare]), len(rows[common]) - len(rows[rare])), rng)
    target = np.append(kept.target, np.full(len(made), rare))
    return replace(kept, values=np.vstack([kept.values, made]), target=target, groups=None)


def smote(samples: Samples, count: int, rng: np.random.Generator) -> np.ndarray:
    """Rows at random places between each of the first `count` samples and one of its five nearest neighbours.

    Nearness is measured in standard deviations, or visibility would decide it alone. Directions go the short way round.
    """
    from scipy.spatial import cKDTree

    values = samples.values
    if not count or len(values) < 2:
        return values[:count]
    circular = np.array([name == "wind_direction_deg" for name in samples.names])
    angles = np.radians(values[:, circular])
    linear = np.ma.masked_invalid(values[:, ~circular])
    scaled = ((linear - linear.mean(axis=0)) / linear.std(axis=0)).filled(0)
    points = np.column_stack([scaled, np.sin(angles), np.cos(angles)])
    neighbours = cKDTree(points).query(points[:count], min(_NEIGHBOURS + 1, len(values)))[1]
    steps = values[neighbours[np.arange(count), rng.integers(1, neighbours.shape[1], count)]] - values[:count]
    steps[:, circular] = (steps[:, circular] + 180) % 360 - 180
    made = values[:count] + rng.random((count, 1), np.float32) * steps
    made[:, circular] %= 360
    return made
