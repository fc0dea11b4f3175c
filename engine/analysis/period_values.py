"""Each cell's statistics over a period, from its observed dates."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from operator import itemgetter

import numpy as np

from ..errors import InputError
from ..io.band import LARGE_TILE
from ..io.blocks import Block, cut_time
from ..io.coarsening import VALUES_PER_READ
from ..io.held import held_quantity
from ..io.stack import Stack
from ..io.wording import date_spans
from .periods import Period

_BYTES_PER_RESULT = 160
_TALLER = 8


@dataclass(frozen=True)
class Reduction:
    """A cell is unknown in a period in which less than `min_observed` of its dates have a value."""

    stack: Stack
    periods: tuple[Period, ...]
    min_observed: float
    snow_above: float = 0.0

    def blocks(self) -> list[Block]:
        """Their `bands` count periods."""
        # Each strip inflates every date's chunks anew, so where those are large, fewer strips are worth their memory.
        taller = _TALLER if math.prod(self.stack.bands[0].source.tile) >= LARGE_TILE else 1
        return cut_time(self.stack.select(period.bands[0] for period in self.periods), _BYTES_PER_RESULT / taller)

    def values(self, statistics: Collection[str], block: Block) -> dict[str, np.ndarray]:
        """Any of `mean`, `maximum`, `cv` and `snow_days`, each of shape (periods, height, width)."""
        found = [
            self._one(self.periods[number], (values for _, values in pieces), statistics, block.window.shape)
            for number, pieces in groupby(self._pieces(block), itemgetter(0))
        ]
        return {name: np.array([one[name] for one in found], np.float32) for name in statistics}

    def _pieces(self, block: Block) -> Iterator[tuple[int, np.ndarray]]:
        """A period's number and some of its dates. Reads span periods, since a long stack is slow to open."""
        numbers, bands = np.array([(at, band) for at in block.bands for band in self.periods[at].bands]).T
        at_once = max(1, VALUES_PER_READ // (block.window.height * block.window.width))
        for start in range(0, bands.size, at_once):
            own, firsts = np.unique(numbers[start : start + at_once], return_index=True)
            values = self.stack.read(block.window, bands[start : start + at_once])
            yield from zip(own.tolist(), np.split(values, firsts[1:]), strict=True)

    def _one(
        self, period: Period, pieces: Iterable[np.ndarray], statistics: Collection[str], shape: tuple[int, int]
    ) -> dict[str, np.ndarray]:
        count, snowy = np.zeros((2, *shape), np.int32)
        total, squares = np.zeros((2, *shape))
        highest = np.full(shape, np.nan, np.float32)
        for values in pieces:
            unknown = np.isnan(values)
            count += len(values) - unknown.sum(axis=0, dtype=np.int32)
            if "maximum" in statistics:
                np.fmax(highest, np.fmax.reduce(values, axis=0), out=highest)
            if "snow_days" in statistics:
                snowy += (values > np.float32(self.snow_above)).sum(axis=0, dtype=np.int32)
            values[unknown] = 0
            # Added date by date, the sums do not depend on how many dates were read at once.
            for plane in values:
                total += plane
                if "cv" in statistics:
                    squares += np.square(plane, dtype=np.float64)
        enough = (count > 0) & (count >= self.min_observed * period.steps - 1e-9)
        observed = np.where(enough, count, np.nan)
        mean = total / observed
        found = {
            "mean": mean,
            "maximum": np.where(enough, highest, np.nan),
            "snow_days": snowy * period.days / observed,
        }
        if "cv" in statistics:
            found["cv"] = np.sqrt(np.maximum(squares / observed - mean**2, 0)) / np.where(mean > 0, mean, np.nan)
        return found


def observed_only(stack: Stack) -> Stack:
    """In a snow cover stack only no snow (0) and snow (1) are observations; cloud is not."""
    if held_quantity(stack) != "snow_cover" or stack.unit:
        return stack
    return replace(stack, bands=tuple(replace(band, valid_range=(0, 1)) for band in stack.bands))


def usable_periods(
    stack: Stack, periods: Sequence[Period], min_observed: float
) -> tuple[tuple[Period, ...], list[tuple[str, str]]]:
    """Those with enough dates, and the others with the reason."""
    if not periods:
        dates = date_spans(stack.dates)
        raise InputError(f"{stack.label} has no date in the chosen months: it starts with {dates[0]}. Choose others.")
    usable = tuple(period for period in periods if period.observed_share >= min_observed - 1e-9)
    if not usable:
        best = max(period.observed_share for period in periods)
        raise InputError(
            f"No period of {stack.label} has {min_observed:.0%} of its dates; the best has {best:.0%}. "
            "Choose the months that it covers, or lower the minimum observed share."
        )
    sparse = [period for period in periods if period.observed_share < min_observed - 1e-9]
    return usable, [
        (period.label, f"It has {len(period.bands)} of {period.steps} dates, less than {min_observed:.0%}.")
        for period in sparse
    ]
