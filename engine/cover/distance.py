"""Exact signed distance to the canopy edge, up to a limit, on any window of a canopy height model."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ..errors import InputError
from ..io import crs as systems
from ..io.blocks import Block, cut_space
from ..io.grid import Grid, Window
from ..io.opening import StackInput, open_stack, single_band
from ..io.stack import Stack
from ..io.writer import NO_CLASS
from ..progress import Progress
from .margins import cut_with_margin
from .settings import EDGE_LIMITS_M

MAX_REACH_CELLS = 2_000
TALLEST_TREES_M = 90.0
_SWEEP = (128, 256)  # cells that are worked on together, and stay in the processor's cache


@dataclass(frozen=True)
class Canopy:
    """Cells whose value is above `above` are canopy. `assumption` says what was taken for granted, if anything."""

    heights: Stack
    above: float
    assumption: str = ""


def open_canopy(source: StackInput, above_m: float, unit: str | None, progress: Progress) -> Canopy:
    """Heights in metres, or a mask of ones and zeros."""
    stack = single_band(source, "a canopy height model")
    if unit or stack.unit:
        return Canopy(open_stack(stack, unit=unit).in_unit("m"), above_m)
    for block in cut_space(stack, 64):
        progress.check()
        values = stack.read(block.window)
        if (heights := values[(values > 0) & (values != 1)]).size:
            if np.mean(heights > TALLEST_TREES_M) > 0.02:
                raise InputError(
                    f"{stack.label} does not state its unit, and values up to {heights.max():g} are not tree heights "
                    "in metres. Choose its unit, or use heights above the ground in place of elevations."
                )
            return Canopy(stack, above_m, f"{stack.label} does not state its unit; its heights were taken as metres.")
    return Canopy(stack, 0.5)


def cell_sides_m(grid: Grid) -> tuple[float, float]:
    """Height and width on the ground at the grid's centre; the nominal ones where they are true within 1%."""
    rows, cols = grid.height / 2 + np.array([0, 1, 0]), grid.width / 2 + np.array([0, 0, 1])
    places = systems.geocentric_m(*systems.transform(*grid.xy(rows, cols), grid.crs, systems.LONLAT))
    true = np.linalg.norm(places[1:] - places[0], axis=1)
    nominal = np.array([grid.cell_height, grid.cell_width]) * systems.metres_per_unit(grid.crs)
    down, across = true if np.any(np.abs(true / nominal - 1) > 0.01) else nominal
    return float(down), float(across)


@dataclass(frozen=True)
class EdgeDistance:
    """From each cell's centre to that of the nearest known cell of the other kind: negative under the canopy."""

    canopy: Canopy
    farthest_m: float
    euclidean: bool = True

    @property
    def reach(self) -> int:
        cells = math.ceil(self.farthest_m / min(cell_sides_m(self.canopy.heights.grid)))
        if cells > MAX_REACH_CELLS:
            raise InputError(
                f"{self.farthest_m:g} m is {cells:,} cells of {self.canopy.heights.label}, over the limit of "
                f"{MAX_REACH_CELLS:,}. Choose a shorter greatest distance, or coarsen the raster."
            )
        return cells

    def blocks(self, bytes_per_cell: float = 10) -> list[Block]:
        return cut_with_margin(self.canopy.heights, self.reach, bytes_per_cell)

    def __call__(self, block: Block) -> np.ndarray:
        """Metres, held at ± `farthest_m`; NaN where the height is unknown."""
        stack = self.canopy.heights
        read = block.window.grown(self.reach).overlap(stack.grid.whole) or block.window
        heights, inner = stack.read(read)[0], block.window.within(read)
        # Converting 200 cm to metres must not lift it over 2 m.
        limit = np.float32(self.canopy.above * (1 + 1e-6))
        covered, open_ = heights > limit, heights <= limit
        distance = self._to_nearest(covered, open_, inner) - self._to_nearest(open_, covered, inner)
        distance[np.isnan(heights[inner.slices])] = np.nan
        return distance

    def _to_nearest(self, targets: np.ndarray, wanted: np.ndarray, inner: Window) -> np.ndarray:
        """Distance to a target for the `wanted` cells of the inner window, and 0 for its others.

        First along each row; then rows farther and farther off are tried until none could be nearer.
        """
        down, across = cell_sides_m(self.canopy.heights.grid)
        power, reach, (rows, cols) = 2 if self.euclidean else 1, self.reach, inner.slices
        costs = np.minimum(np.arange(reach + 1) * across, self.farthest_m).astype(np.float32) ** power
        along = np.full((inner.height + 2 * reach, inner.width), costs[-1], np.float32)
        top = reach - inner.row
        for start in range(0, len(targets), 32):
            steps = _steps_along_rows(targets[start : start + 32], reach)[:, cols]
            costs.take(steps, mode="clip", out=along[top + start : top + start + len(steps)])
        nearest = along[reach:-reach] * wanted[rows, cols]
        for col in range(0, inner.width, _SWEEP[1]):
            column = np.ascontiguousarray(along[:, col : col + _SWEEP[1]])
            for row in range(0, inner.height, _SWEEP[0]):
                part = nearest[row : row + _SWEEP[0], col : col + _SWEEP[1]]
                best, other, first = part.copy(), np.empty_like(part), reach + row
                for offset in range(1, reach + 1):
                    cost = np.float32((offset * down) ** power)
                    if offset % 4 == 1 and cost >= best.max():
                        break
                    np.minimum(column[first - offset :][: len(best)], column[first + offset :][: len(best)], out=other)
                    other += cost
                    np.minimum(best, other, out=best)
                part[:] = best
        return np.sqrt(nearest, out=nearest) if self.euclidean else nearest


def _steps_along_rows(targets: np.ndarray, reach: int) -> np.ndarray:
    """Cells to the nearest target in the same row, up to `reach`, in strides that double."""
    # With a margin between the rows they can be taken as one long line, which is several times faster.
    steps = np.full((len(targets), targets.shape[1] + reach), reach, np.int16)
    steps[:, :-reach] *= ~targets
    line = steps.ravel()
    for stride in (1 << power for power in range(reach.bit_length())):
        beyond = line + np.int16(stride)
        np.minimum(line[stride:], beyond[:-stride], out=line[stride:])
        np.minimum(line[:-stride], beyond[stride:], out=line[:-stride])
    return steps[:, :-reach]


def edge_classes(distance_m: np.ndarray) -> np.ndarray:
    """The values of `EDGE_CLASSES`, and 255 for unknown. A distance on a limit is in the class nearer the edge."""
    classes = np.zeros(distance_m.shape, np.uint8)
    for limit in EDGE_LIMITS_M:
        classes += distance_m > np.float32(limit * (1 + 1e-6))
    classes[np.isnan(distance_m)] = NO_CLASS
    return classes
