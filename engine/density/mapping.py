"""Density maps from depth alone."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import partial

import numpy as np

from ..errors import ModelError
from ..io.blocks import Block, run_blocks
from ..io.description import describe, stack_tags
from ..io.grid import Extent
from ..io.opening import StackInput
from ..io.staging import FilePath, Staging
from ..io.wording import period_text
from ..io.writer import NO_CLASS, Writers
from ..progress import SILENT, Progress
from ..report.builder import Report
from ..report.maps import add_map
from .daily_means import DailyMeans
from .depth_maps import DensityOfDepth, DepthTally, code_counts, open_depth
from .model_report import add_model_use, which_ran
from .predictors import Predictors
from .pretrained import DensityModel, Estimates
from .words import MODEL_USED


@dataclass(frozen=True)
class DensityMap:
    report: Report
    mean_density: float


def map_snow_density(
    depth: StackInput,
    output: FilePath,
    *,
    variable: str | None = None,
    unit: str | None = None,
    day: date | None = None,
    extent: Extent | None = None,
    model: FilePath | None = None,
    trust_joblib: bool = False,
    predictors: Sequence[StackInput] = (),
    low: FilePath | None = None,
    high: FilePath | None = None,
    model_used: FilePath | None = None,
    report: FilePath | None = None,
    progress: Progress = SILENT,
) -> DensityMap:
    """A stack in kg/m³, NaN where there is no snow or its depth is unknown. `low` and `high` bound the 80% interval."""
    series = open_depth(depth, variable, unit, day, extent, progress)
    stack, chosen = series.stack, DensityModel.open(model, trust_joblib)
    if (low or high) and not chosen.has_interval:
        raise ModelError(f"{chosen.model.name} gives no interval. Leave out the low and high outputs.")
    work = DensityOfDepth.of(stack, chosen, Predictors.open(predictors, progress=progress.quiet), bool(low or high))
    inputs = [*stack.files, *work.predictors.files, *filter(None, [model])]
    tally, means, counts = DepthTally(), DailyMeans(*np.zeros((2, len(stack)))), code_counts(np.empty(0))
    with Staging([output, low, high, model_used, report], inputs) as staging:
        with Writers(staging, stack.grid) as files:
            opened = partial(files.open, labels=list(stack.dates), tags=stack_tags(stack))
            writers = [opened(path, unit="kg/m³", variable="density") for path in (output, low, high)]
            write_code = opened(model_used, classes=MODEL_USED)
            blocks = run_blocks(partial(_block, work), work.blocks(48), progress.part(0, 0.95))
            for block, (found, depths, sums, used) in blocks:
                for write, values in zip(writers, found.density, strict=False):
                    write(values, block)
                if model_used:
                    write_code(np.nan_to_num(found.code, nan=NO_CLASS), block)
                tally.add(depths)
                means.add(block.bands, sums)
                counts += used
        tally.check(stack)
        period = period_text(stack.dates[0], stack.dates[-1])
        answer = f"The snow of {period} has a mean density of {means.overall:.0f} kg/m³. {which_ran(counts)}"
        if not means.count.any():
            lack = "known predictors" if tally.snow else "snow"
            answer = f"No cell of {stack.label} has {lack}, so the density map is empty."
        page = Report("Snow density from depth", answer, omissions=list(series.left_out))
        page.inputs = {"Depth": f"{stack.label}: {describe(stack)}", "Model": chosen.model.name}
        page.parameters = {"Predictors": work.predictors.names, "Unit given": unit, "Date given": day}
        tally.describe(page)
        band = means.add_figures(page, stack.dates, staging[output])
        if model_used:
            add_map(page, "The model that ran on that day", staging[model_used], MODEL_USED, band)
        add_model_use(page, chosen, counts, "Cells × dates")
        page.save(staging, report, progress.part(0.95, 1))
    return DensityMap(page, means.overall)


def _block(work: DensityOfDepth, block: Block) -> tuple[Estimates, DepthTally, DailyMeans, np.ndarray]:
    depth = work.depth.read(block.window, block.bands)
    found = work(block, depth)
    return found, DepthTally.of(depth), DailyMeans.of(found.density[0]), code_counts(found.code)
