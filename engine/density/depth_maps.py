"""A depth raster or stack, and the density model run over one block of it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property

import numpy as np

from ..errors import InputError
from ..io import crs as systems
from ..io.blocks import Block, cut_space, cut_time, resources
from ..io.grid import Extent, Window
from ..io.held import held_quantity
from ..io.opening import Series, StackInput, open_series
from ..io.stack import Stack
from ..io.wording import counted
from ..progress import Progress
from ..report.builder import Report
from .predictors import Predictors
from .pretrained import DensityModel, Estimates
from .series import DEEPEST_CM, Winter, possible_depths, winter_and_day
from .words import MODEL_USED

_VALUES_AT_ONCE = 400_000  # of a series, whose features take 100 bytes each
_METRES_BELOW_CM = 8.0


def open_depth(
    source: StackInput,
    variable: str | None,
    unit: str | None,
    day: date | None,
    extent: Extent | None,
    progress: Progress,
) -> Series:
    """In centimetres."""
    series = open_series(source, variable, prefer=("depth",), unit=unit, day=day, progress=progress)
    stack = series.stack
    if (held := held_quantity(stack)) not in ("", "depth"):
        raise InputError(f"{stack.label} holds {held}, not snow depth. Choose a depth raster.")
    if not stack.is_dated and len(stack) > 1:
        raise InputError(f"{stack.label} has {len(stack)} bands without dates. Describe each band by its date.")
    return replace(series, stack=stack.in_unit("cm").clipped(extent))


@dataclass
class DepthTally:
    """What the depths were like, added up over blocks."""

    snow: int = 0
    bare: int = 0
    negative: int = 0
    too_deep: int = 0
    deepest_cm: float = 0.0

    @classmethod
    def of(cls, depth_cm: np.ndarray) -> DepthTally:
        masks = (depth_cm > 0, depth_cm == 0, depth_cm < 0, depth_cm > DEEPEST_CM)
        snow, bare, negative, too_deep = (int(np.count_nonzero(mask)) for mask in masks)
        return cls(snow, bare, negative, too_deep, float(np.fmax.reduce(depth_cm, axis=None, initial=0)))

    def add(self, other: DepthTally) -> None:
        self.snow, self.bare = self.snow + other.snow, self.bare + other.bare
        self.negative, self.too_deep = self.negative + other.negative, self.too_deep + other.too_deep
        self.deepest_cm = max(self.deepest_cm, other.deepest_cm)

    def check(self, depth: Stack) -> None:
        if not self.snow + self.bare:
            raise InputError(f"{depth.label} has no known depth in this area. Check its nodata value and the extent.")
        if self.too_deep > 0.2 * self.snow:
            raise InputError(
                f"{self.too_deep / self.snow:.0%} of the snow in {depth.label} would be over {DEEPEST_CM / 100:g} m "
                "deep. Check its unit and its nodata value."
            )

    def describe(self, report: Report) -> None:
        if 0 < self.deepest_cm < _METRES_BELOW_CM:
            report.caution(
                f"The deepest snow is {self.deepest_cm:.2g} cm. If the depths are metres, set the unit to m."
            )
        for count, why in ((self.negative, "negative"), (self.too_deep, f"over {DEEPEST_CM / 100:g} m")):
            if count:
                report.left_out(counted(count, "depth"), f"A depth that is {why} counts as unknown.")


@dataclass(frozen=True)
class DensityOfDepth:
    """Picklable work: a block's depths in, its densities out."""

    depth: Stack
    model: DensityModel
    predictors: Predictors
    interval: bool

    @classmethod
    def of(cls, depth: Stack, model: DensityModel, predictors: Predictors, interval: bool) -> DensityOfDepth:
        if not depth.is_dated:
            raise InputError(f"{depth.label} has no date, and density depends on the season. Give its date (DATE).")
        return cls(depth, model, predictors.for_model(model.predictors).on(depth.grid), interval)

    @cached_property
    def _latitude(self) -> float | None:
        """One that tells the hemisphere, unless the grid lies in both."""
        grid, steps = self.depth.grid, np.linspace(0, 1, 17)
        _, lat = systems.transform(*grid.xy(steps[:, None] * grid.height, steps * grid.width), grid.crs, systems.LONLAT)
        return None if (lat < 0).any() and (lat > 0).any() else -1.0 if (lat < 0).any() else 1.0

    @cached_property
    def _daily(self) -> bool:
        dates = self.depth.dates
        return bool(self.model.has_series and dates.size > 2 and np.median(np.diff(dates).astype(int)) <= 2)

    def blocks(self, bytes_per_value: float) -> list[Block]:
        """A series needs its whole winter in one block."""
        if not self._daily:
            return cut_time(self.depth, bytes_per_value)
        winters = winter_and_day(self.depth.dates, self._latitude)[0] if self._latitude else np.zeros(len(self.depth))
        # A small map is still shared out among the cores.
        least = resources().block_bytes * resources().lanes / (self.depth.grid.height * self.depth.grid.width)
        return [
            Block(block.window, range(bands[0], bands[-1] + 1))
            for bands in (np.flatnonzero(winters == winter) for winter in np.unique(winters))
            for block in cut_space(self.depth, max((bytes_per_value + 20) * bands.size, least))
        ]

    def __call__(self, block: Block, depth_cm: np.ndarray) -> Estimates:
        dates, depth = self.depth.dates[block.bands], possible_depths(depth_cm).reshape(len(depth_cm), -1)
        given = {
            name: np.broadcast_to(values.reshape(len(values), -1), depth.shape)
            for name, values in self.predictors.read(block.window, dates).items()
        }
        if self._latitude:
            found = self._hemisphere(depth, dates, self._latitude, given)
        else:
            found = Estimates.unknown(depth.shape, self.interval)
            for latitude, cells in self._hemispheres(block.window):
                own = {name: values[:, cells] for name, values in given.items()}
                found.put(np.s_[:, cells], self._hemisphere(depth[:, cells], dates, latitude, own))
        return Estimates(found.density.reshape(-1, *depth_cm.shape), found.code.reshape(depth_cm.shape))

    def _hemispheres(self, window: Window) -> list[tuple[float, np.ndarray]]:
        lat = self.depth.grid.lonlat(window)[1].ravel()
        return [(side, np.flatnonzero(cells)) for side, cells in ((1.0, lat >= 0), (-1.0, lat < 0)) if cells.any()]

    def _hemisphere(self, depth: np.ndarray, dates: np.ndarray, lat: float, given: dict[str, np.ndarray]) -> Estimates:
        winters, day = winter_and_day(dates, lat)
        found = self.model.single(depth, day[:, None], given, self.interval)
        for winter in np.unique(winters) if self._daily else ():
            bands = np.flatnonzero(winters == winter)
            rows = day[bands] - day[bands[0]]
            snowy, step = np.flatnonzero((depth[bands] > 0).any(axis=0)), _VALUES_AT_ONCE // (rows[-1] + 1)
            for cells in np.split(snowy, range(step, snowy.size, step)):
                recorded = np.full((rows[-1] + 1, cells.size), np.nan, np.float32)
                recorded[rows] = depth[np.ix_(bands, cells)]
                series = Winter.of(recorded, int(day[bands[0]]))
                usable = series.is_series()
                wanted = recorded[:, usable] > 0
                row, place = np.nonzero(wanted)
                if row.size:
                    where = bands[np.searchsorted(rows, row)], cells[usable][place]
                    own = {name: values[where] for name, values in given.items()}
                    found.put(where, self.model.series(series.take(usable), wanted, own, self.interval))
        return found


def code_counts(code: np.ndarray) -> np.ndarray:
    """How many values have each code of `MODEL_USED`."""
    return np.array([np.count_nonzero(code == entry.value) for entry in MODEL_USED.classes])
