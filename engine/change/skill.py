"""How well a similarity tells "no change" from "change", and how it answers to added snowfall and melt."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..io.blocks import run_blocks
from ..learning.model import Model
from ..learning.scores import Detection, Roc, roc
from ..progress import Progress
from .archive import Pairs
from .siamese import similarity_maps

AMOUNTS_MM = (2, 5, 10, 20, 40, 80)
_MOST_MAPS = 60


@dataclass(frozen=True)
class Scored:
    """Labelled pairs with one method's similarity for each."""

    pairs: Pairs
    similarity: np.ndarray

    def __getitem__(self, chosen: np.ndarray) -> Scored:
        return Scored(self.pairs[chosen], self.similarity[chosen])

    def by_paper(self) -> Scored:
        return self[self.pairs.in_paper]

    def by_gap(self) -> Scored:
        return self[self.pairs.in_gap_test]

    def plain(self) -> Scored:
        """The same pairs as plain SSIM sees them."""
        return Scored(self.pairs, self.pairs.ssim)

    def roc(self) -> Roc:
        return roc(self.pairs.unchanged, self.similarity)

    def balanced(self, threshold: float | np.ndarray) -> Detection:
        """The detection of "no change" at one or many thresholds, with both classes weighted equally."""

        def share_above(values: np.ndarray) -> np.ndarray:
            return (len(values) - np.searchsorted(np.sort(values), threshold)) / (len(values) or np.nan)

        hits, false_alarms = (share_above(self.similarity[self.pairs.unchanged == label]) for label in (True, False))
        return Detection(hits, false_alarms, 1 - hits, 1 - false_alarms)

    def best_threshold(self) -> float:
        """Where F1 is highest: midway between two neighbouring similarities, so in the middle of a clean gap."""
        distinct = np.unique(self.similarity)
        between = (distinct[:-1] + distinct[1:]) / 2 if distinct.size > 1 else distinct
        return float(between[np.argmax(self.balanced(between).f1)])


@dataclass(frozen=True)
class Response:
    """The similarity (map, amount) of maps to themselves with each of `AMOUNTS_MM` added, and taken away."""

    snowfall: np.ndarray
    melt: np.ndarray
    # Once all of a map's snow has gone, more melt changes nothing.
    melted_out: np.ndarray

    @property
    def steady(self) -> dict[str, float]:
        """The share of maps on which the similarity falls at every step."""
        snowfall, melt = (np.diff(values, axis=1, prepend=1) < 0 for values in (self.snowfall, self.melt))
        melt[:, 1:] |= self.melted_out[:, :-1]
        return {"snowfall": float(snowfall.all(1).mean()), "melt": float(melt.all(1).mean())}


def response_to_weather(
    model: Model, swe_mm: np.ndarray, candidates: np.ndarray, progress: Progress
) -> Response | None:
    """On maps spread evenly over the `candidates` that have snow; None if none has."""
    snowy = [place for place in candidates if (swe_mm[place] > 0).any()]
    if not snowy:
        return None
    maps = swe_mm[snowy[:: -(-len(snowy) // _MOST_MAPS)]]
    amounts = np.array([0, *AMOUNTS_MM, *np.negative(AMOUNTS_MM)], np.float32)[:, None, None]
    others = np.arange(1, len(amounts))

    def answers(day: np.ndarray) -> list[float]:
        return [np.nanmean(cells) for cells in similarity_maps(model, np.maximum(day + amounts, 0), others * 0, others)]

    found = [row for _, row in run_blocks(answers, list(maps), progress, local=True)]
    snowfall, melt = np.split(np.array(found), 2, axis=1)
    return Response(snowfall, melt, np.nanmax(maps, (1, 2))[:, None] <= np.array(AMOUNTS_MM))
