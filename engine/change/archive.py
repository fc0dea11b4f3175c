"""Daily maps held in memory for training, and the labelled pairs that can be drawn from them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..io.blocks import run_blocks
from ..progress import SILENT, Progress
from .ssim import mean_ssim

NO_CHANGE_SSIM = 0.98
CHANGE_SSIM = 0.90
# The paper takes any gap of two days or more. Beyond a week, pairs are too easy to teach or to prove anything.
CHANGE_GAPS = (2, 3, 5, 7)
WEEK = 7
_PAIRS_AT_ONCE = 16


@dataclass(frozen=True)
class Pairs:
    """Pairs of maps by their positions in an archive, with their gap in days and their plain SSIM."""

    first: np.ndarray
    second: np.ndarray
    gap: np.ndarray
    ssim: np.ndarray

    def __len__(self) -> int:
        return len(self.first)

    def __getitem__(self, chosen: np.ndarray) -> Pairs:
        return Pairs(self.first[chosen], self.second[chosen], self.gap[chosen], self.ssim[chosen])

    @property
    def unchanged(self) -> np.ndarray:
        """The label under either labelling: only consecutive days can be "no change"."""
        return self.gap == 1

    @property
    def in_paper(self) -> np.ndarray:
        """Those the paper labels: consecutive days that are clearly alike, and others that clearly differ."""
        return np.where(self.unchanged, self.ssim >= NO_CHANGE_SSIM, self.ssim <= CHANGE_SSIM)

    @property
    def in_gap_test(self) -> np.ndarray:
        """Those a day apart and a week apart, whatever their SSIM."""
        return self.unchanged | (self.gap == WEEK)

    @property
    def has_both_classes(self) -> bool:
        return 0 < self.unchanged.sum() < len(self)

    def by_paper(self) -> Pairs:
        return self[self.in_paper]

    def by_gap(self) -> Pairs:
        return self[self.in_gap_test]


@dataclass(frozen=True)
class Archive:
    """Maps (map, row, column) in mm, ordered by window and then by date. A window is one place on the ground."""

    swe_mm: np.ndarray
    window: np.ndarray
    date: np.ndarray
    winter: np.ndarray
    source: np.ndarray

    def later(self, maps: np.ndarray, days: int | np.ndarray) -> np.ndarray:
        """The position of the same window so many days after each of the maps, or -1."""
        keys = self.window.astype(np.int64) * 1_000_000 + self.date.astype(np.int64)
        wanted = keys[maps] + days
        found = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
        return np.where((keys[found] == wanted) & (self.winter[found] == self.winter[maps]), found, -1)

    def pairs(self, progress: Progress = SILENT) -> Pairs:
        """Every pair that either labelling may use."""
        gaps = (1, *CHANGE_GAPS)
        first, gap = np.tile(np.arange(len(self.date)), len(gaps)), np.repeat(gaps, len(self.date))
        second = self.later(first, gap)
        pairs = Pairs(first, second, gap, np.full(len(first), np.nan))[second >= 0]

        def plain(part: slice) -> np.ndarray:
            return mean_ssim(self.swe_mm[pairs.first[part]], self.swe_mm[pairs.second[part]])

        parts = [slice(start, start + _PAIRS_AT_ONCE) for start in range(0, len(pairs), _PAIRS_AT_ONCE)]
        for part, found in run_blocks(plain, parts, progress.quiet, local=True):
            pairs.ssim[part] = found
        return pairs[~np.isnan(pairs.ssim)]
