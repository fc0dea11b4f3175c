"""Brightness temperatures by day and channel, on one grid."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from ..io.band import Band
from ..io.blocks import cut_runs, cut_space, resources
from ..io.description import describe
from ..io.grid import Extent, Grid, Window
from ..io.stack import Stack
from .screen import unobserved
from .words import CHANNELS

# A file whose rows are compressed in taller chunks than this is costly to read in thin strips.
_CHEAP_TILE_ROWS = 64


@dataclass(frozen=True)
class Day:
    """The bands of each pass by channel. A second pass fills the gaps between the swaths of the first."""

    date: np.datetime64
    passes: tuple[dict[str, Band], ...]

    @property
    def channels(self) -> list[str]:
        return [channel for channel in CHANNELS if all(channel in bands for bands in self.passes)]


@dataclass(frozen=True)
class Brightness:
    """`halves` names the passes in use, as far as the files state them. Without `dated`, there is one day."""

    grid: Grid
    days: tuple[Day, ...]
    dated: bool = True
    halves: tuple[str, ...] = ()
    left_out: tuple[tuple[str, str], ...] = ()
    incomplete_days: int = 0

    @property
    def dates(self) -> np.ndarray:
        return np.array([day.date for day in self.days], "datetime64[D]")

    @property
    def channels(self) -> list[str]:
        """Those that any day has."""
        return [channel for channel in CHANNELS if any(channel in day.channels for day in self.days)]

    @property
    def stack(self) -> Stack:
        """Every band that is used."""
        return Stack(self.grid, tuple(band for day in self.days for one in day.passes for band in one.values()))

    @property
    def sensors(self) -> list[str]:
        return list(filter(None, dict.fromkeys(getattr(band, "sensor", "") for band in self.stack.bands)))

    def describe(self) -> str:
        sentence = describe(self.stack).removesuffix(".")
        passes = " filled from the ".join(self.halves) + " pass" if self.halves else ""
        return "; ".join(filter(None, [sentence, " and ".join(self.sensors), passes])) + "."

    def clipped(self, extent: Extent | None) -> Brightness:
        return replace(self, grid=self.stack.clipped(extent).grid)

    def select(self, indexes: Iterable[int]) -> Brightness:
        return replace(self, days=tuple(self.days[index] for index in indexes), left_out=())

    def cut(self, extra_bytes: int, days_together: int = 1) -> tuple[list[Window], list[range]]:
        """Windows, and the runs of days that are read at once. `extra_bytes` is the work's need per cell and day.

        Windows shrink to hold `days_together` days, unless reading a part of a file costs as much as all of it.
        Take every window of a run before the next run, while its files' chunks are still inflated.
        """
        passes = max(len(day.passes) for day in self.days)
        per_day, first = 4 * passes * len(self.channels) + extra_bytes, self.days[0].passes[0]["37H"]
        together = min(days_together, len(self.days)) if first.source.tile[0] <= _CHEAP_TILE_ROWS else 1
        windows = [block.window for block in cut_space(Stack(self.grid, (first,)), per_day * together)]
        fitting = resources().block_bytes // (per_day * windows[0].height * windows[0].width)
        return windows, cut_runs(len(self.days), fitting)

    def read(self, window: Window) -> dict[str, np.ndarray]:
        """Kelvins of shape (days, height, width) by channel; NaN in gaps, and on days that lack the channel."""
        tb = self._read_pass(0, window)
        if any(len(day.passes) > 1 for day in self.days):
            later = self._read_pass(1, window)
            for number, day in enumerate(self.days):
                # All channels of a cell come from one pass, or their differences would mean nothing.
                gaps = unobserved({channel: tb[channel][number] for channel in day.channels})
                for channel in day.channels:
                    np.copyto(tb[channel][number], later[channel][number], where=gaps)
        return tb

    def _read_pass(self, which: int, window: Window) -> dict[str, np.ndarray]:
        channels = self.channels
        wanted = [
            day.passes[which][channel] if which < len(day.passes) and channel in day.channels else None
            for channel in channels
            for day in self.days
        ]
        values = found = Stack(self.grid, tuple(filter(None, wanted))).read(window)
        if len(found) < len(wanted):
            values = np.full((len(wanted), *window.shape), np.nan, np.float32)
            values[[band is not None for band in wanted]] = found
        return dict(zip(channels, values.reshape(len(channels), -1, *window.shape), strict=True))
