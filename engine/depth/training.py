"""Trains one model file of snow depth from stations, and validates it on blocks of land that it has not seen."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..errors import InputError
from ..io.opening import StackInput
from ..io.staging import FilePath, Staging
from ..io.tables.observations import read_observations
from ..io.tables.quantities import DATE, DEPTH, LAT, LON
from ..io.tables.source import AUTOMATIC, Reading, TableInput
from ..io.tables.writing import write_table
from ..io.wording import counted, period_text
from ..learning.card import Card
from ..learning.folds import block_groups, grouped_folds, random_folds
from ..learning.model import Model
from ..learning.samples import Samples
from ..progress import SILENT, Progress
from ..report.builder import Report
from .brightness import Brightness
from .channels import Selection
from .ground import COVER, POSITION, UNITS, Ancillary, open_ground
from .matchups import match
from .opening import open_brightness
from .regressors import Recipe, fit_parts, one_model
from .screen import SCREEN_CHANNELS
from .skill import Skill, cover_names
from .training_report import add_explanations, training_report
from .validation import compare_learners, cross_validate, refit_estimates
from .words import CHANNELS, FOLDS, PAPER_CHANNELS, TASK

MIN_SAMPLES, MIN_PLACES = 30, 3
_BLOCK_DEG, _ENOUGH_BLOCKS = 2.0, 10


@dataclass(frozen=True)
class DepthTraining:
    """The scores are on held-out blocks, over `samples` station-days, with the screen only if the model uses it."""

    report: Report
    model: Model
    skill: Skill
    samples: int
    rmse_cm: float
    mae_cm: float
    bias_cm: float
    r2: float
    chang_rmse_cm: float
    no_brightness_rmse_cm: float
    omission_rate: float


def train_snow_depth(
    stations: TableInput,
    source: StackInput,
    output: FilePath,
    *,
    ancillary: Ancillary = Ancillary(),  # noqa: B008
    recipe: Recipe = Recipe(),  # noqa: B008
    selection: Selection = Selection(),  # noqa: B008
    reading: Reading = AUTOMATIC,
    channels: Sequence[str] = PAPER_CHANNELS,
    position: bool = True,
    screen: str = "auto",
    block_deg: float | None = None,
    folds: int = FOLDS,
    estimates: FilePath | None = None,
    report: FilePath | None = None,
    progress: Progress = SILENT,
) -> DepthTraining:
    """The features are `channels`, the cell's `position`, and what `ancillary` has of terrain and vegetation.

    Unless `selection` names a pass, gaps in the morning's swaths are filled from the evening's. With `screen` as
    `auto`, the model's maps use Grody's tree unless it validates better without. `estimates` gets each station-day.
    """
    if not channels or not set(channels) <= set(CHANNELS):
        raise InputError(f"Choose the channels to learn from among {', '.join(CHANNELS)}.")
    observations = read_observations(stations, (DATE, LON, LAT, DEPTH), (), reading, progress.part(0, 0.03))
    selection = replace(selection, half=selection.half or "both")
    brightness = open_brightness(source, channels, SCREEN_CHANNELS, selection, progress.part(0.03, 0.08))
    if not brightness.dated:
        raise InputError(f"{brightness.stack.label} has no date. Give it one (DATE), to pair it with the stations.")
    ground = open_ground(ancillary, brightness.grid)
    static = [name for name in ground.names if name in UNITS and (position or name not in POSITION)]
    features = [*(channel for channel in CHANNELS if channel in channels), *static]
    with Staging([output, estimates, report], [*observations.files, *brightness.stack.files, *ground.files]) as staging:
        matchups = match(observations, brightness, ground, features, progress.part(0.08, 0.2))
        frame = matchups.frame
        _refuse_unteachable(frame, observations.label)
        blocks, block_deg = _blocks(frame, block_deg)
        units = UNITS | dict.fromkeys(CHANNELS, "K")
        samples = Samples.of(frame, frame.depth_cm, names=features, groups=blocks, units=units)
        cover = frame[COVER].to_numpy() if COVER in frame else np.full(len(frame), np.nan)
        by_block = grouped_folds(blocks, folds, recipe.seed, f"blocks of {block_deg:g}°")
        held = cross_validate(recipe, samples, cover, by_block, static, progress.part(0.2, 0.6))
        if report and recipe.learner != "best":
            held = replace(
                held, by_learner=compare_learners(recipe, samples, cover, by_block, progress.part(0.6, 0.75))
            )
        fits = fit_parts(recipe, samples, cover, progress.part(0.75, 0.85))
        learners = {part: fitted.learner for part, fitted in fits.items()}
        at_random = random_folds(len(samples), FOLDS, recipe.seed)
        shuffled = refit_estimates(learners, samples, cover, at_random, progress.part(0.85, 0.92))
        split = f"{by_block.max() + 1} folds of whole {block_deg:g}° blocks, {blocks.max() + 1} in all"
        skill = Skill.of(frame, held, shuffled, split, screen, per_class=len(fits) > 1, has_static=bool(static))
        model = one_model(fits, _card(skill, brightness, observations.label))
        model.save(staging[output])
        inputs = {"Stations": observations.label, "Brightness temperatures": brightness.describe(), **ground.inputs}
        summary = training_report(skill, fits, recipe, samples, cover, inputs)
        summary.cautions += observations.notes
        summary.omissions += [*matchups.left_out, *brightness.left_out]
        if report:
            add_explanations(summary, fits, samples, cover, progress.part(0.92, 0.96))
        if estimates:
            write_table(staging[estimates], _estimates(skill, features, by_block))
        summary.save(staging, report, progress.part(0.96, 1))
    own = skill.scores(skill.estimates)
    chang, blind = (skill.scores(depths).rmse for depths in (skill.chang, held.without_brightness))
    return DepthTraining(
        summary, model, skill, own.count, own.rmse, own.mae, own.bias, own.r2, chang, blind, skill.omission_rate
    )


def _refuse_unteachable(frame: pd.DataFrame, label: str) -> None:
    places = len(frame[["station_lon", "station_lat"]].drop_duplicates())
    if len(frame) < MIN_SAMPLES or places < MIN_PLACES:
        raise InputError(
            f"Only {counted(len(frame), 'record')} of {label}, at {counted(places, 'place')}, have brightness "
            f"temperatures and every predictor. Training needs at least {MIN_SAMPLES}, at {MIN_PLACES} places."
        )
    if frame.depth_cm.nunique() == 1:
        raise InputError(f"Every depth of {label} on these days is {frame.depth_cm[0]:g} cm. Add days that differ.")


def _blocks(frame: pd.DataFrame, size_deg: float | None) -> tuple[np.ndarray, float]:
    """Blocks of 2°, or where the stations are too close together for ten of those, of a half or a quarter and so on."""
    places, place_of = np.unique(frame[["station_lon", "station_lat"]].to_numpy(), axis=0, return_inverse=True)
    sizes = [size_deg] if size_deg else _BLOCK_DEG / 2.0 ** np.arange(7)
    for size in sizes:
        blocks = block_groups(places[:, 0], places[:, 1], size)
        if blocks.max() + 1 >= min(_ENOUGH_BLOCKS, len(places)):
            break
    return blocks[place_of.ravel()], float(size)


def _card(skill: Skill, brightness: Brightness, label: str) -> Card:
    frame = skill.frame
    period = period_text(*frame.date.to_numpy("datetime64[D]")[[0, -1]])
    lon, lat = (f"{frame[name].min():.1f}° to {frame[name].max():.1f}°" for name in ("station_lon", "station_lat"))
    return Card(
        TASK,
        "Snow depth from passive microwave",
        target="depth",
        unit="cm",
        credit=f"{counted(len(frame), 'record')} of {counted(frame.station.nunique(), 'station')} in {label}, {period}",
        split=f"Held out: {skill.split}.",
        scores={name: scores.summary() for name, scores in skill.comparison().items()},
        limits=(f"It holds for the region and the season of its stations: longitude {lon}, latitude {lat}, {period}.",),
        settings={
            "screen": "grody" if skill.screened else "none",
            "omission": skill.omission,
            "sensors": brightness.sensors,
            "passes": brightness.halves,
            "cell_m": brightness.grid.cell_size_m,
            "months": np.unique(frame.date.dt.month),
        },
    )


def _estimates(skill: Skill, features: Sequence[str], folds: np.ndarray) -> pd.DataFrame:
    frame = skill.frame
    return frame[["station", "date"]].assign(
        lon=frame.station_lon,
        lat=frame.station_lat,
        depth_cm=frame.depth_cm,
        estimate_cm=skill.estimates,
        error_cm=skill.estimates - frame.depth_cm,
        chang_cm=skill.chang,
        reason=frame.reason,
        land_cover=cover_names(frame),
        fold=folds + 1,
        **{f"tb{name.lower()}" if name in CHANNELS else name: frame[name] for name in features if name not in POSITION},
    )
