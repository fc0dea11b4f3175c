"""Makes one series of a variable's bands: one unit, one place, and one band for each time."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..progress import Progress
from .band import Band
from .blocks import cut_space
from .stack import Stack

LeftOut = list[tuple[str, str]]


def file_of(band: Band) -> str:
    return Path(band.source.files[0]).name if band.source.files else "the raster"


def one_per_time(bands: Sequence[Band], left_out: LeftOut, progress: Progress) -> list[Band]:
    """In order of time. Of two for one time, the product's preferred one is taken, or either if they are equal."""
    by_time = defaultdict(list)
    for band in bands:
        by_time[band.time].append(band)
    chosen, dropped = [], {}
    for _, rivals in sorted(by_time.items()):
        best, *others = sorted(rivals, key=lambda band: -_preference(band))
        for other in others:
            progress.check()
            if _preference(other) < _preference(best):
                dropped[file_of(other)] = f"{file_of(best)} is the preferred version of the same date."
            elif other == best or _equal(best, other):
                dropped[file_of(other)] = f"It repeats values of {file_of(best)}, which are used once."
            else:
                raise _conflict(best, other)
        chosen.append(best)
    left_out += dropped.items()
    return chosen


def _preference(band: Band) -> float:
    return float(getattr(band, "preference", 0))


def _equal(first: Band, second: Band) -> bool:
    pair = Stack.of([first, second])
    if first.source.grid.shape != second.source.grid.shape or second.source.grid.offset_in(pair.grid) != (0, 0):
        return False
    parts = (pair.read(block.window) for block in cut_space(pair, 16))
    return all(np.array_equal(part[0], part[1], equal_nan=True) for part in parts)


def _conflict(first: Band, second: Band) -> InputError:
    when = str(first.time).removesuffix(" 00:00:00")
    paths = [band.source.files[0] if band.source.files else "The raster" for band in (first, second)]
    if paths[0] == paths[1]:
        return InputError(f"{paths[0]} has two different bands for {when}. Keep one band for each date.")
    return InputError(f"{paths[0]} and {paths[1]} are both for {when}, and differ. Remove one of them.")


def as_one_stack(bands: Sequence[Band], left_out: LeftOut) -> Stack:
    """On the grid that most of them have, and in one unit."""
    grids: dict[object, list[Band]] = defaultdict(list)
    for band in bands:
        grids[band.source.grid].append(band)
    usual = max(grids.values(), key=len)[0]
    grid = usual.source.grid
    for odd, *more in grids.values():
        own = odd.source.grid
        if own == grid or (own.shape == grid.shape and own.offset_in(grid) == (0, 0)):
            continue
        if own.covering(grid.extent) is None:
            raise InputError(f"{file_of(odd)} and {file_of(usual)} do not overlap. Give the files of one area.")
        what = f"The grid of {file_of(odd)}" + (f" and {len(more)} more" if more else "")
        left_out.append((what, f"It differs from that of {file_of(usual)}, onto which the values were brought."))
    stack, by_unit = Stack(grid, tuple(bands)), {band.unit: band for band in reversed(bands)}
    if len(by_unit) > 1 and "" in by_unit:
        raise InputError(f"{file_of(by_unit[''])} does not state its unit, while other files do. Choose the unit.")
    return stack.in_unit(usual.unit) if len(by_unit) > 1 else stack
