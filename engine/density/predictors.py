"""Predictor rasters by name: static or dated, numbers, classes or angles."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from ..analysis.dem import open_dem
from ..analysis.predictors import Kind, holding_days, kind_of, open_predictors
from ..errors import InputError
from ..io import units
from ..io.grid import Grid, Window
from ..io.held import held_quantity, named_quantity
from ..io.opening import StackInput
from ..io.resampling import Resampling
from ..io.stack import Stack
from ..io.tables.quantities import ELEVATION
from ..progress import SILENT, Progress

if TYPE_CHECKING:
    import pandas as pd

_RESAMPLING: dict[str, Resampling] = {"value": "auto", "class": "mode", "angle": "angle"}


def refuse_swe(what: str) -> InputError:
    return InputError(
        f"{what} is snow water equivalent. With depth it gives density away, so the scores would be false, and where "
        "SWE is known no model is needed. Leave it out of the predictors."
    )


def read_on_dates(stack: Stack, window: Window, dates: np.ndarray, max_age_days: int = 0) -> np.ndarray:
    """(dates, height, width), NaN on a date without a band; for an undated stack, (1, height, width)."""
    if not stack.is_dated:
        return stack.read(window, [0])
    from ..analysis.sampling import bands_on

    bands = bands_on(stack, dates, max_age_days)
    needed, which = np.unique(bands[bands >= 0], return_inverse=True)
    if needed.size == dates.size:
        return stack.read(window, needed)
    values = np.full((dates.size, *window.shape), np.nan, np.float32)
    if needed.size:
        values[bands >= 0] = stack.read(window, needed)[which]
    return values


def _in_unit(stack: Stack, feature: str, unit: str) -> Stack:
    """A DEM alone may leave its unit unsaid."""
    if feature == ELEVATION.name and unit == ELEVATION.unit:
        return open_dem(stack)
    if units.known(unit) and not stack.unit:
        raise InputError(
            f"{stack.label} does not state the unit of {feature}, which the model takes in {unit}. Set the band's unit."
        )
    return stack.in_unit(unit) if units.known(unit) else stack


@dataclass(frozen=True)
class Predictors:
    """`depth` is the name of the one that holds snow depth, if any."""

    stacks: Mapping[str, Stack] = field(default_factory=dict)
    kinds: Mapping[str, Kind] = field(default_factory=dict)
    depth: str | None = None

    @classmethod
    def open(
        cls,
        sources: Sequence[StackInput],
        classes: Collection[str] = (),
        angles: Collection[str] = (),
        columns: Collection[str] = (),
        progress: Progress = SILENT,
    ) -> Predictors:
        """`classes` and `angles` may also name `columns`, the predictors that come from a table."""
        stacks = open_predictors(sources, classes, progress)
        for name, stack in stacks.items():
            if "swe" in (held_quantity(stack), named_quantity(name)):
                raise refuse_swe(f"The predictor {name} in {stack.label}")
        for name in sorted({*classes, *angles} - {*stacks, *columns}):
            raise InputError(f"There is no predictor {name!r} to take as a class or an angle. Check its spelling.")
        kinds = {name: kind_of(name, classes, angles) for name in stacks}
        depths = [name for name, stack in stacks.items() if "depth" in (held_quantity(stack), named_quantity(name))]
        # Beside the depth of each day there may be a winter's greatest, which does not say where snow lies.
        depth = max(depths, key=lambda name: (stacks[name].is_dated, len(stacks[name])), default=None)
        if depth and stacks[depth].unit:
            stacks[depth] = stacks[depth].in_unit("cm")
        return cls(stacks, kinds, depth)

    @property
    def names(self) -> list[str]:
        return list(self.stacks)

    @property
    def files(self) -> list[str]:
        return [file for stack in self.stacks.values() for file in stack.files]

    @property
    def grid(self) -> Grid:
        """That of the finest dated predictor, or else of the first."""
        dated = [stack.grid for stack in self.stacks.values() if stack.is_dated]
        return min(dated, key=lambda grid: grid.cell_size_m) if dated else next(iter(self.stacks.values())).grid

    def on(self, grid: Grid) -> Predictors:
        aligned = {name: stack.on(grid, _RESAMPLING[self.kinds[name]]) for name, stack in self.stacks.items()}
        return replace(self, stacks=aligned)

    def renamed(self, old_names: Mapping[str, str]) -> Predictors:
        """Only these, each under the key that maps to its present name."""
        stacks = {new: self.stacks[old] for new, old in old_names.items()}
        depth = next((new for new, old in old_names.items() if old == self.depth), None)
        return Predictors(stacks, {new: self.kinds[old] for new, old in old_names.items()}, depth)

    def for_model(self, wanted: Mapping[str, str]) -> Predictors:
        """Those that a model takes, under its names and in its units. `elevation` serves for `elevation_m`."""
        names = {}
        for feature in wanted:
            spellings = feature.lower(), feature.lower().rpartition("_")[0] if wanted[feature] else ""
            names[feature] = next((name for one in spellings for name in self.stacks if name.lower() == one), "")
            if not names[feature]:
                raise InputError(
                    f"The model needs the predictor {feature}, and was given {', '.join(self.stacks) or 'none'}. Add a "
                    "raster or a band of that name (PREDICTORS)."
                )
        found = self.renamed(names)
        converted = {name: _in_unit(stack, name, wanted[name]) for name, stack in found.stacks.items()}
        return replace(found, stacks=converted)

    def read(self, window: Window, dates: np.ndarray) -> dict[str, np.ndarray]:
        return {
            name: read_on_dates(stack, window, dates, holding_days(name, stack)) for name, stack in self.stacks.items()
        }

    def at(self, records: pd.DataFrame, progress: Progress = SILENT) -> dict[str, np.ndarray]:
        """At each record's place and date. Rasters coarser than `grid` are interpolated, as they are for the map."""
        from ..analysis.sampling import sample_stacks

        values: dict[str, np.ndarray] = {}
        for name in progress.over(self.names):
            stack, kind = self.stacks[name], self.kinds[name]
            values |= sample_stacks(
                {name: stack},
                records,
                classes=[name] if kind == "class" else [],
                angles=[name] if kind == "angle" else [],
                bilinear=stack.grid.cell_size_m > 1.5 * self.grid.cell_size_m,
                max_age_days=holding_days(name, stack),
                progress=progress.quiet,
            )
        return values
