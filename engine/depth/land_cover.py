"""Land cover codes, of ESA CCI, IGBP or the user's own legend, as the paper's classes."""

from __future__ import annotations

import csv
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..errors import InputError
from ..io.grid import Grid
from ..io.opening import StackInput, single_band
from ..io.recoding import recoded
from ..io.stack import Stack
from ..io.tables.source import TableInput
from ..io.wording import listed
from .sampled import sampled_values
from .words import CLASS_TABLE, Cover

Legend = dict[int, float]  # code -> `Cover`, or NaN for no data

MOST_CODE = 65_535
_SYNONYMS = {"bareland": Cover.BARE, "cropland": Cover.FARMLAND, "urban": Cover.BUILT_UP, "unknown": np.nan}
_CLASSES: dict[str, float] = {cover.word.replace("-", ""): cover for cover in Cover} | _SYNONYMS
_ADVICE = f"Copy {CLASS_TABLE}, give each code a row, and choose the copy as the class table (CLASS_TABLE)."
# ESA WorldCover reuses CCI's codes for other classes; its 10 m cells give it away.
_WORLDCOVER_CODES, _FINEST_CCI_M = {0, 10, 20, 30, 40, 50, 60, 70, 80, 90, 100}, 100


@dataclass(frozen=True)
class LandCover:
    """`classes` holds each cell's commonest `Cover`, and `forest_percent` the share of its land that is forest."""

    classes: Stack
    forest_percent: Stack
    legend: str


def open_land_cover(source: StackInput, grid: Grid, table: TableInput | None = None, legend: str = "auto") -> LandCover:
    """Codes become classes first, so that five kinds of forest outvote one of grass."""
    stack = single_band(source, "land cover")
    legends = _built_in_legends() if table is None else read_legends(table)
    if legend == "auto" or len(legends) == 1:
        legend = _evident_legend(stack, grid, legends, own_table=table is not None)
    elif legend not in legends:
        raise InputError(f"The class table has no legend {legend}; it has {', '.join(legends)}. Choose one of them.")
    lookup = np.zeros(MOST_CODE + 2, np.float32)
    lookup[list(legends[legend])] = list(legends[legend].values())
    classes = recoded(stack, partial(_classes, lookup, stack.label, legend))
    return LandCover(classes.on(grid, "mode"), recoded(classes, _forest_percent).on(grid), legend)


def read_legends(source: TableInput) -> dict[str, Legend]:
    """A table with the columns `code` and `class`, and `legend` if it holds several."""
    from ..io.tables.reading import read_table

    table = read_table(source)
    codes, words = table.numbers(table.column("code")), table.text(table.column("class"))
    names = table.text(column) if (column := table.named("legend")) else ["user's"] * len(table)
    return _legends(zip(table.lines, names, codes, words, strict=True), table.label)


def _built_in_legends() -> dict[str, Legend]:
    """Not by `read_table`, which needs pandas: importing that takes longer than a small map."""
    rows = enumerate(csv.DictReader(CLASS_TABLE.read_text("utf-8").splitlines()), 2)
    return _legends(((line, row["legend"], float(row["code"]), row["class"]) for line, row in rows), CLASS_TABLE.name)


def _legends(rows: Iterable[tuple[int, str, float, str]], label: str) -> dict[str, Legend]:
    legends: dict[str, Legend] = defaultdict(dict)
    for line, name, code, word in rows:
        where, cover = f"Line {line} of {label}", _CLASSES.get(re.sub("[^a-z]", "", word.lower()))
        if not (0 <= code <= MOST_CODE and code % 1 == 0):
            raise InputError(f"{where} has the code {code:g}. Codes are whole numbers from 0 to {MOST_CODE:,}.")
        if cover is None:
            classes = ", ".join(cover.word for cover in Cover)
            raise InputError(f"{where} has the class {word!r}. Use one of {classes}, or unknown.")
        if int(code) in legends[name.lower()]:
            raise InputError(f"{where} repeats the code {code:g}. Give each code of a legend one row.")
        legends[name.lower()][int(code)] = cover
    if not legends:
        raise InputError(f"{label} has no rows. {_ADVICE}")
    return legends


def _evident_legend(stack: Stack, grid: Grid, legends: dict[str, Legend], own_table: bool) -> str:
    """The only legend that has every code in the area, or failing that in the whole raster."""
    stack.on(grid)
    codes: set[float] = set()
    for part in (stack.clipped(grid.extent), stack):
        values = sampled_values(part)
        # Neighbours mostly share a code, and sorting only the first of each run is much faster.
        codes |= set(np.unique(values[values != np.append(np.float32(np.nan), values[:-1])]).tolist())
        fitting = [name for name, legend in legends.items() if codes <= set(legend)]
        if len(fitting) < 2:
            break
    if not fitting:
        nearest = min(legends, key=lambda name: len(codes - set(legends[name])))
        raise _unknown_codes(stack.label, sorted(codes - set(legends[nearest])), nearest)
    if len(fitting) > 1:
        raise InputError(
            f"The codes in {stack.label} ({_listed(sorted(codes)) or 'none'}) occur in the legends "
            f"{' and '.join(fitting)}, with other meanings. Choose its legend (LEGEND)."
        )
    if not own_table and codes <= _WORLDCOVER_CODES and stack.grid.cell_size_m < _FINEST_CCI_M:
        raise InputError(
            f"{stack.label} looks like ESA WorldCover, whose codes mean other classes than those of ESA CCI. "
            f"{_ADVICE} If it does follow CCI, choose that legend (LEGEND)."
        )
    return fitting[0]


def _classes(lookup: np.ndarray, label: str, legend: str, codes: np.ndarray) -> np.ndarray:
    missing = np.isnan(codes)
    places = np.clip(np.where(missing, 0, codes), -1, MOST_CODE + 1).astype(np.int32)
    classes = lookup.take(places)
    classes[missing] = np.nan
    unknown = ~missing & ((classes == 0) | (places != codes))
    if unknown.any():
        raise _unknown_codes(label, np.unique(codes[unknown]).tolist(), legend)
    return classes


def _forest_percent(classes: np.ndarray) -> np.ndarray:
    land = ~np.isnan(classes) & (classes != Cover.WATER)
    return np.where(land, (classes == Cover.FOREST) * np.float32(100), np.float32(np.nan))


def _unknown_codes(label: str, codes: list[float], legend: str) -> InputError:
    return InputError(f"{label} holds land cover codes that the {legend} legend lacks: {_listed(codes)}. {_ADVICE}")


def _listed(codes: list[float]) -> str:
    return listed((f"{code:g}" for code in codes), 12)
