"""Daily maps of snow depth from brightness temperatures."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from ..errors import InputError, ModelError
from ..io.blocks import Block, run_blocks
from ..io.description import stack_tags
from ..io.grid import Extent
from ..io.legend import TRAINING_RANGE
from ..io.opening import StackInput
from ..io.stack import Stack
from ..io.staging import FilePath, Staging
from ..io.writer import NO_CLASS, Writers
from ..progress import SILENT, Progress
from ..report.builder import Report
from .brightness import Brightness
from .channels import Selection
from .fractions import snow_fraction
from .ground import COVER, FOREST, SOURCES, Ancillary, Ground, open_ground
from .map_report import Tally, map_report
from .opening import open_brightness
from .parking import parked
from .retrieval import Days, Layers, Retrieval, Retrieved
from .screen import SCREEN_CHANNELS, SnowMemory
from .words import MEMORY_DAYS, METHODS, REASONS, TASK, Reason

if TYPE_CHECKING:
    from ..learning.model import Model

# Working bytes per cell and day beyond the channels, and the days over which a model reuses its static predictors.
_FORMULA_CUT, _MODEL_CUT = (14, 1), (18, 16)


@dataclass(frozen=True)
class DepthMap:
    """`mean_depth_cm` is over all cells and days with a known depth, and `known_fraction` their share of the land."""

    report: Report
    days: int
    mean_depth_cm: float
    known_fraction: float


def map_snow_depth(
    source: StackInput,
    output: FilePath,
    *,
    method: str | None = None,
    model: Model | FilePath | None = None,
    trust_joblib: bool = False,
    ancillary: Ancillary = Ancillary(),  # noqa: B008
    snow_cover: StackInput | None = None,
    selection: Selection = Selection(),  # noqa: B008
    extent: Extent | None = None,
    screen: str = "auto",
    memory_days: int = MEMORY_DAYS,
    reasons: FilePath | None = None,
    outside: FilePath | None = None,
    report: FilePath | None = None,
    progress: Progress = SILENT,
) -> DepthMap:
    """Write a stack of depths in cm, and to `reasons` each cell's `Reason`.

    `method` is `chang`, `foster` or `model`: by default `model` if there is one, else `chang`. `screen` is `grody`,
    `none`, or `auto`, which is Grody's tree unless the model validated better without it. The tree's zeros become
    unknown under dense forest, where it found snow in the last `memory_days`, and where `snow_cover` shows snow.
    """
    retrieval = choose_retrieval(method, model, trust_joblib, screen)
    memory_days = memory_days if retrieval.screened else 0
    brightness, lead = open_for(retrieval, source, selection, memory_days, progress.part(0, 0.1))
    brightness = brightness.clipped(extent)
    shown = replace(brightness, days=brightness.days[lead:])
    ground = open_ground(ancillary, brightness.grid)
    _require_predictors(retrieval, ground)
    masks = _snow_masks(snow_cover, brightness, memory_days)
    inputs = [*brightness.stack.files, *ground.files, *(file for mask in masks if mask for file in mask.files)]
    inputs += [str(retrieval.model.path)] if retrieval.model and retrieval.model.path else []
    grid, labels = shown.grid, list(shown.dates) if shown.dated else ["depth"]
    tally = Tally.empty(len(labels))
    with Staging([output, reasons, outside, report], inputs) as staging:
        with Writers(staging, grid) as files:
            write_depth = files.open(output, labels, "cm", variable="depth", tags=stack_tags(shown.stack))
            write_reasons = files.open(reasons, labels, classes=REASONS, variable="reason")
            write_outside = files.open(outside, labels, classes=TRAINING_RANGE, variable="outside")
            blocks = _retrieved(retrieval, brightness, ground, masks, memory_days, progress.part(0.1, 0.95))
            for block, found in _without_lead(blocks, lead):
                tally.add(block.bands, found)
                write_depth(found.depth_cm, block)
                write_reasons(found.reasons, block)
                if outside and found.outside is not None:
                    retrieved = found.reasons == np.uint8(Reason.RETRIEVED)
                    write_outside(np.where(retrieved, found.outside, np.uint8(NO_CLASS)), block)
        if not tally.observed:
            raise InputError(
                f"{shown.stack.label} has no observation in the area and period: every cell lies in a gap between "
                "swaths, or holds no temperature from 50 to 350 K. Check the area, the pass and the files' scale."
            )
        maps = staging[output], staging[reasons] if reasons else None
        summary = map_report(retrieval, shown, ground, tally, maps, memory_days, next(filter(None, masks), None))
        if outside and not retrieval.model:
            summary.caution("A formula has no training range, so the map of it holds no data.")
        summary.save(staging, report, progress.part(0.95, 1))
    return DepthMap(summary, len(labels), tally.mean_depth_cm, tally.known_fraction)


def choose_retrieval(method: str | None, model: Model | FilePath | None, trust_joblib: bool, screen: str) -> Retrieval:
    method = method or ("model" if model else "chang")
    if method not in METHODS:
        raise InputError(f"The method {method!r} is not one of {', '.join(METHODS)}.")
    if method != "model":
        return Retrieval(method, screen != "none")
    if not model:
        raise InputError("METHOD=model needs a model file (MODEL). Make one with “Train a snow depth model”.")
    from ..learning.loading import load_model
    from ..learning.model import Model

    model = model if isinstance(model, Model) else load_model(model, task=TASK, trust_joblib=trust_joblib)
    screen = model.card.settings.get("screen", "grody") if screen == "auto" else screen
    return Retrieval(method, screen != "none", model)


def open_for(
    retrieval: Retrieval, source: StackInput, selection: Selection, memory_days: int = 0, progress: Progress = SILENT
) -> tuple[Brightness, int]:
    """The channels that the retrieval takes, and how many of the days come before the period.

    Those are read for their snow alone, so that a day's map does not depend on where the period starts.
    """
    trained_on = retrieval.model.card.settings.get("passes") if retrieval.model else None
    half = selection.half or ("evening" if trained_on == ["evening"] else "morning")
    earlier = selection.start and max(selection.start, date.min + timedelta(memory_days)) - timedelta(memory_days)
    welcome = SCREEN_CHANNELS if retrieval.screened else ()
    wider = replace(selection, half=half, start=earlier)
    brightness = open_brightness(source, retrieval.channels.values(), welcome, wider, progress)
    lead = int(np.sum(brightness.dates < np.datetime64(selection.start))) if earlier and brightness.dated else 0
    if lead == len(brightness.days):
        raise InputError(f"{brightness.stack.label} has no day in the chosen period. Check its start and end.")
    return brightness, lead


def _require_predictors(retrieval: Retrieval, ground: Ground) -> None:
    lacking = [name for name in retrieval.predictors if name not in ground.names]
    if lacking and not retrieval.model:
        raise InputError("Foster's formula needs the forest fraction. Choose tree cover (TREE_COVER) or land cover.")
    if lacking and retrieval.model:
        if strange := [name for name in lacking if name not in SOURCES]:
            raise ModelError(
                f"{retrieval.model.name} takes {', '.join(strange)}, which snow depth mapping does not provide. "
                "Use “Apply a model” with a raster for each."
            )
        inputs = " and ".join(dict.fromkeys(SOURCES[name] for name in lacking))
        raise InputError(f"{retrieval.model.name} was trained with {inputs}. Choose the same here.")


def _snow_masks(source: StackInput | None, brightness: Brightness, memory_days: int) -> list[Stack | None]:
    if source is None:
        return [None] * len(brightness.days)
    from ..analysis.sampling import bands_on

    masks = snow_fraction(source, brightness.grid)
    if not brightness.dated and len(masks) == 1:
        return [masks]
    newest = bands_on(masks, brightness.dates, memory_days)
    if np.all(newest < 0):
        raise InputError(
            f"{masks.label} has no snow cover mask for any of the days mapped, or up to {memory_days} days before one. "
            "Use masks of that period."
        )
    return [masks.select([index]) if index >= 0 else None for index in newest]


def _retrieved(
    retrieval: Retrieval,
    brightness: Brightness,
    ground: Ground,
    masks: list[Stack | None],
    memory_days: int,
    progress: Progress,
) -> Iterator[tuple[Block, Retrieved]]:
    """The days in order, and each window by window. A window's static predictors are resampled once."""
    windows, runs = brightness.cut(*(_MODEL_CUT if retrieval.model else _FORMULA_CUT))
    names = {*retrieval.predictors, COVER}
    # Without tree cover, the land cover's own class tells dense forest, and spares reading it a second time.
    names |= {FOREST} if retrieval.screened and "tree_cover" in ground.names else set()
    remembering = memory_days and len(brightness.days) > 1
    memories = {window: SnowMemory.empty(memory_days, window.shape) for window in windows if remembering}
    preparing = 1 / (2 + len(brightness.days))
    with parked(ground.by_window(names, windows, progress.part(0, preparing)), len(windows)) as statics:
        days = {run: Days(brightness.select(run), masks[run.start : run.stop]) for run in runs}
        places = list(zip(windows, statics, strict=True))
        items = [(Block(window, run), static, days[run]) for run in runs for window, static in places]
        for (block, _, own), found in run_blocks(partial(_retrieve, retrieval), items, progress.part(preparing, 1)):
            if remembering:
                for when, why, depth_cm in zip(own.brightness.dates, found.reasons, found.depth_cm, strict=True):
                    memories[block.window].doubt(when, why, depth_cm)
            yield block, found


def _retrieve(retrieval: Retrieval, item: tuple[Block, Callable[[], Layers], Days]) -> Retrieved:
    block, static, days = item
    return retrieval(block.window, static(), days)


def _without_lead(blocks: Iterator[tuple[Block, Retrieved]], lead: int) -> Iterator[tuple[Block, Retrieved]]:
    """Without the first `lead` days, and counted from the one after them."""
    for (window, days), found in blocks:
        if days.stop > lead:
            first = max(days.start, lead)
            yield Block(window, range(first - lead, days.stop - lead)), found.from_day(first - days.start)
