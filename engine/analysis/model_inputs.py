"""Finds a model's features among rasters by name, and brings them to its units, one grid and one calendar."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from ..errors import InputError
from ..io import units
from ..io.band import Band
from ..io.grid import Extent, Grid
from ..io.opening import StackInput, open_bands, open_series
from ..io.stack import Stack
from ..io.wording import counted, date_spans
from ..learning.card import Feature
from ..learning.model import Model
from ..progress import SILENT, Progress
from .predictors import called_after, kind_of, without_date

# A lone map this far from the other dates is a survey, such as a canopy height; a nearer one is a day mixed up.
_UNRELATED = np.timedelta64(31, "D")


@dataclass(frozen=True)
class ModelInputs:
    """A stack per feature. Dated ones all have the same dates; the others have one band."""

    stacks: dict[str, Stack]
    left_out: tuple[tuple[str, str], ...]
    cautions: tuple[str, ...]

    @property
    def leading(self) -> Stack:
        """One with as many bands as the result."""
        return max(self.stacks.values(), key=lambda stack: stack.is_dated)

    @property
    def files(self) -> list[str]:
        return [file for stack in self.stacks.values() for file in stack.files]


def model_inputs(
    model: Model,
    sources: Sequence[StackInput],
    *,
    band_names: Sequence[str] = (),
    stated_units: Mapping[str, str] | None = None,
    extent: Extent | None = None,
    progress: Progress = SILENT,
) -> ModelInputs:
    """The grid is that of the first source; `band_names` rename its bands in order, then those of the next."""
    if not model.card.features:
        raise InputError(f"{model.name} does not look at one pixel at a time. Use the algorithm that it was made for.")
    stated = {_key(name): unit for name, unit in (stated_units or {}).items()}
    if strangers := set(stated) - set(map(_key, model.card.names)):
        raise InputError(
            f"UNITS names {', '.join(sorted(strangers))}, but the features are {', '.join(model.card.names)}."
        )
    opened = _renamed([open_bands(source, progress) for source in sources], band_names)
    offered = [named for source, bands in zip(sources, opened, strict=True) for named in _variables(source, bands)]
    grid, found = offered[0][1].clipped(extent).grid, _matched(model, offered)
    stacks: dict[str, Stack] = {}
    left_out: list[tuple[str, str]] = []
    for feature in model.card.features:
        series = open_series(found[feature.name], progress=progress)
        converted = _in_unit(series.stack, feature, stated.get(_key(feature.name)))
        stacks[feature.name] = _on_grid(converted, grid, feature.name, model)
        left_out += series.left_out
    return _on_common_dates(stacks, left_out)


def _key(name: str) -> str:
    return "_".join(name.casefold().replace("-", " ").split())


def _renamed(rasters: list[list[Band]], names: Sequence[str]) -> list[list[Band]]:
    """Names are dealt out to whole rasters, from the first on. A series of dates takes one."""
    renamed, left = [], list(names)
    for bands in rasters:
        one_series = len({band.name for band in bands}) == 1 and all(band.time for band in bands)
        count = 1 if one_series else len(bands)
        own, left = left[:count], left[count:]
        if 0 < len(own) < count or (left and bands is rasters[-1]):
            raise InputError(
                f"{Stack.of(bands).label} has {counted(count, 'band')}, but BANDS has "
                f"{counted(len(own + left), 'name')} for it. Name every band, in order."
            )
        renamed.append([replace(band, name=own[place % count]) for place, band in enumerate(bands)] if own else bands)
    return renamed


def _variables(source: StackInput, bands: Sequence[Band]) -> list[tuple[str, Stack]]:
    """Each variable by its name. The only one of a file or folder is also called after it, as in a training table."""
    variables = defaultdict(list)
    for band in bands:
        variables[band.name, () if band.time else band.source.files].append(band)
    grid = source.grid if isinstance(source, Stack) else None
    named = [(name, Stack(grid or own[0].source.grid, tuple(own))) for (name, _), own in variables.items()]
    per_file = Counter(stack.files for _, stack in named)
    alone = [one for _, one in named if per_file[one.files] == len(one.files) == 1 and (one.is_dated or len(one) == 1)]
    if len(named) == 1 and named[0][1].files and named[0][1].is_dated:
        return [*named, (called_after(source, named[0][1]), named[0][1])]
    return [*named, *((called_after(stack.files[0], stack), stack) for stack in alone)]


def _matched(model: Model, offered: Sequence[tuple[str, Stack]]) -> dict[str, Stack]:
    found = {}
    for wanted in model.card.names:
        exact = [stack for name, stack in offered if name == wanted]
        alike = exact or [stack for name, stack in offered if _key(name) == _key(wanted)]
        if any(stack is not alike[0] or (len(stack) > 1 and not stack.is_dated) for stack in alike):
            where = " and ".join(dict.fromkeys(stack.label for stack in alike))
            raise InputError(f"More than one band of {where} is called {wanted}. Leave one out, or rename it (BANDS).")
        found.update({wanted: alike[0]} if alike else {})
    if missing := [name for name in model.card.names if name not in found]:
        present = ", ".join(dict.fromkeys(name or "unnamed bands" for name, _ in offered))
        raise InputError(
            f"{model.name} needs {', '.join(missing)}, but {offered[0][1].label} and any further rasters hold "
            f"{present}. Add the rasters that it needs (RASTERS), or name the bands (BANDS); order is never guessed."
        )
    return found


def _in_unit(stack: Stack, feature: Feature, stated: str | None) -> Stack:
    """A unit that cannot be converted, such as reflectance, is taken on trust unless the raster names another."""
    if stated:
        stack = replace(stack, bands=tuple(replace(band, unit=stated) for band in stack.bands))
    if not stack.unit and units.known(feature.unit):
        raise InputError(
            f"{stack.label} does not state the unit of {feature.name}, which the model takes in {feature.unit}. "
            f"State it under Advanced (UNITS), as in {feature.name}={feature.unit}."
        )
    return stack.in_unit(feature.unit) if feature.unit and (stated or units.known(stack.unit)) else stack


def _on_grid(stack: Stack, grid: Grid, name: str, model: Model) -> Stack:
    kind = "class" if name == model.card.route_by else kind_of(name)
    return stack.on(grid, "mode" if kind == "class" else "angle" if kind == "angle" else "auto")


def _on_common_dates(stacks: dict[str, Stack], left_out: list[tuple[str, str]]) -> ModelInputs:
    dated = {name: stack for name, stack in stacks.items() if stack.is_dated}
    longest, cautions = max((stack.dates for stack in dated.values()), key=len, default=np.empty(0)), []
    for name, stack in list(dated.items()):
        if len(stack) == 1 and np.abs(longest - stack.dates[0]).min() > _UNRELATED:
            cautions.append(f"{stack.label} is dated {stack.dates[0]}, and was taken as {name} on every date.")
            del dated[name]
    common = reduce(np.intersect1d, [stack.dates for stack in dated.values()] or [np.empty(0)])
    if dated and not common.size:
        raise InputError(f"The rasters of {', '.join(dated)} have no date in common. Choose data of the same period.")
    for name, stack in dated.items():
        if (lost := np.setdiff1d(stack.dates, common)).size:
            left_out.append((f"{name} on {', '.join(date_spans(lost))}", "Another feature lacks these dates."))
    aligned = {
        name: stack.select(np.flatnonzero(np.isin(stack.dates, common))) if name in dated else without_date(stack)
        for name, stack in stacks.items()
    }
    return ModelInputs(aligned, tuple(left_out), tuple(cautions))
