"""Reads stacks into a training archive, and splits it by whole winters and regions."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..errors import InputError
from ..io.grid import Grid, Window
from ..io.seasons import month_of, water_year
from ..io.stack import Stack
from ..progress import Progress
from .archive import Archive, Pairs
from .inputs import STRIDE
from .source import SweSource, check_amounts, snow_season

SIDE = 72
MOST_VALUES = 500_000_000
_DAYS_PER_READ = 64
# A window that is nearly all sea says little, yet would count as much as any other.
_FEWEST_CELLS = 0.1


@dataclass(frozen=True)
class Split:
    """Winters by role. The sources from `first_unseen` on are regions that serve only for the test."""

    training: list[int]
    validation: list[int]
    test: list[int]
    first_unseen: int

    def chosen(self, archive: Archive, pairs: Pairs, winters: list[int]) -> Pairs:
        """The pairs of those winters in the regions that are learnt from."""
        return pairs[np.isin(archive.winter[pairs.first], winters) & (archive.source[pairs.first] < self.first_unseen)]

    def tested(self, archive: Archive, pairs: Pairs) -> Pairs:
        return pairs[
            np.isin(archive.winter[pairs.first], self.test) | (archive.source[pairs.first] >= self.first_unseen)
        ]


def split_winters(archive: Archive, first_unseen: int, test_winters: int | None) -> Split:
    """The last winters (by default a fifth) test. Of the others every fourth validates: the paper's 75 to 25."""
    winters = np.unique(archive.winter[archive.source < first_unseen]).tolist()
    held = test_winters or max(1, round(len(winters) / 5))
    if len(winters) < held + 2:
        raise InputError(
            f"The maps cover {len(winters)} of the {held + 2} winters that training needs: one to learn from, one to "
            f"choose the threshold on and {held} to test on. Add winters{' or test on fewer' if held > 1 else ''}."
        )
    earlier = winters[:-held]
    validation = sorted(earlier[::-4])
    return Split([winter for winter in earlier if winter not in validation], validation, winters[-held:], first_unseen)


def collect(
    sources: Sequence[SweSource], months: str | Sequence[int] | None, unit_given: bool, progress: Progress
) -> Archive:
    """Each source cut into square windows of up to the paper's 72 cells, in the months asked for."""
    stacks = [_in_season(source.stack, months) for source in sources]
    side = min(SIDE, max(length + -length % STRIDE for stack in stacks for length in stack.grid.shape))
    windows = [(number, window) for number, stack in enumerate(stacks) for window in _windows(stack.grid, side)]
    maps = sum(len(stacks[number]) for number, _ in windows)
    if maps * side**2 > MOST_VALUES:
        raise InputError(
            f"Training holds its maps in memory, up to {MOST_VALUES:,} values, and these have {maps * side**2:,}. "
            "Choose a smaller area of interest or fewer months."
        )
    swe_mm, filled, labels = np.empty((maps, side, side), np.float32), 0, []
    for place, (number, window) in enumerate(progress.over(windows)):
        stack = stacks[number]
        part = swe_mm[filled : filled + len(stack)]
        _read(stack, window, part, progress)
        if (~np.isnan(part)).any(0).sum() >= _FEWEST_CELLS * window.height * window.width and (part > 0).any():
            winters = water_year(stack.dates, stack.grid.centre_lonlat[1])
            labels.append((np.full(len(stack), place), stack.dates, winters, np.full(len(stack), number)))
            filled += len(stack)
    for number, source in enumerate(sources):
        if not any(label[3][0] == number for label in labels):
            raise InputError(f"{source.stack.label} is masked or snow-free in these months. Choose another area.")
    archive = Archive(swe_mm[:filled], *map(np.concatenate, zip(*labels, strict=True)))
    for number, source in enumerate(sources):
        own = np.flatnonzero(archive.source == number)
        known = archive.swe_mm[own[:: -(-len(own) // 200)]]
        if (known := known[~np.isnan(known)]).size:
            check_amounts(source, known.max(), known.mean(), np.mean(known > 0), unit_given)
    return archive


def _in_season(stack: Stack, months: str | Sequence[int] | None) -> Stack:
    season = snow_season(stack.dates, stack.grid.centre_lonlat[1], months)
    chosen = np.flatnonzero(np.isin(month_of(stack.dates), season))
    if not chosen.size:
        raise InputError(f"{stack.label} has no maps in the chosen months. Choose others.")
    return stack.select(chosen)


def _windows(grid: Grid, side: int) -> list[Window]:
    """The last of each row and column is moved back to lie within the grid."""
    height, width = min(side, grid.height), min(side, grid.width)
    return [
        Window(min(row, grid.height - height), min(col, grid.width - width), height, width)
        for row in range(0, grid.height, side)
        for col in range(0, grid.width, side)
    ]


def _read(stack: Stack, window: Window, into: np.ndarray, progress: Progress) -> None:
    into.fill(np.nan)
    for start in range(0, len(stack), _DAYS_PER_READ):
        progress.check()
        days = range(start, min(start + _DAYS_PER_READ, len(stack)))
        into[days.start : days.stop, : window.height, : window.width] = np.maximum(stack.read(window, days), 0)
