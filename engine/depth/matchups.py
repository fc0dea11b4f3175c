"""Station depths paired with the brightness temperatures and the ground of their cell and day."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..analysis.station_records import checked_records
from ..errors import InputError
from ..io.blocks import run_blocks
from ..io.grid import Window
from ..io.tables.observations import Observations
from ..io.wording import counted, period_text
from ..progress import Progress
from .brightness import Brightness
from .ground import COVER, FOREST, Ground
from .screen import grody

MOST_SAMPLES = 5_000_000

# A few gaps are shore cells; many mean that a raster does not cover the stations.
_MOSTLY = 0.95
_KEPT = "It is unknown in the cell; the median of the other records stands in for it."


@dataclass(frozen=True)
class Matchups:
    """A row per station and day, with its channels, predictors and Grody's `reason`. `lon` and `lat` are the cell's."""

    frame: pd.DataFrame
    left_out: list[tuple[str, str]]


class _Cells(NamedTuple):
    """Records within one window, by their day in `brightness` and their row and column in the window."""

    brightness: Brightness
    window: Window
    records: np.ndarray
    places: tuple[np.ndarray, np.ndarray, np.ndarray]


def match(
    observations: Observations,
    brightness: Brightness,
    ground: Ground,
    features: Sequence[str],
    progress: Progress,
) -> Matchups:
    """The records that have a believable depth and the `features`."""
    checked = checked_records(observations).frame[["station", "date", "lon", "lat", "depth_cm"]]
    frame, left_out = checked.rename(columns={"lon": "station_lon", "lat": "station_lat"}), []

    def keep(rows: np.ndarray | pd.Series, why: str) -> None:
        nonlocal frame
        if dropped := len(frame) - int(np.count_nonzero(rows)):
            left_out.append((counted(dropped, "record"), why))
        frame = frame[np.asarray(rows)].reset_index(drop=True)
        if frame.empty:
            raise InputError(f"No record of {observations.label} is left to train on. {why} Check the inputs.")

    keep(frame.notna().all(axis=1), "The depth, date or position is missing, or failed the station checks.")
    dates = frame.date.to_numpy("datetime64[D]")
    span = period_text(brightness.dates[0], brightness.dates[-1])
    keep(np.isin(dates, brightness.dates), f"There are no brightness temperatures of their day, only of {span}.")
    if len(frame) > MOST_SAMPLES:
        raise InputError(f"{observations.label} has over {MOST_SAMPLES:,} records on these days. Shorten the period.")
    grid = brightness.grid
    frame["row"], frame["col"] = np.floor(grid.position(frame.station_lon.to_numpy(), frame.station_lat.to_numpy()))
    inside = grid.holds(frame.row.to_numpy(), frame.col.to_numpy())
    keep(inside, f"They lie outside {brightness.stack.label}; are longitude and latitude the right way round?")
    frame = frame.astype({"row": int, "col": int})
    frame = frame.assign(**_brightness_at(frame, brightness, progress.part(0, 0.6)))
    channels = list(dict.fromkeys(["19H", "37H", *(name for name in features if name in brightness.channels)]))
    keep(frame[channels].notna().all(axis=1), "Their cell lies in a gap between swaths.")
    cells, cell_of = np.unique(frame[["row", "col"]].to_numpy(), axis=0, return_inverse=True)
    layers = ground.at_cells({*features, COVER, FOREST}, cells[:, 0], cells[:, 1], progress.part(0.6, 1))
    frame = frame.assign(**{name: values[cell_of.ravel()] for name, values in layers.items()})
    for name in (name for name in layers if name in features):
        known, what = frame[name].notna(), name.replace("_", " ")
        if _MOSTLY <= known.mean() < 1:
            frame[name] = frame[name].fillna(frame[name].median())
            left_out.append((f"The {what} of {counted(int((~known).sum()), 'record')}", _KEPT))
        else:
            keep(known, f"Their cell has no {what}.")
    ordered = frame.sort_values(["date", "station"], kind="stable", ignore_index=True)
    return Matchups(ordered.drop(columns=["row", "col"]), left_out)


def _brightness_at(frame: pd.DataFrame, brightness: Brightness, progress: Progress) -> dict[str, np.ndarray]:
    rows, cols = frame.row.to_numpy(), frame.col.to_numpy()
    days = np.searchsorted(brightness.dates, frame.date.to_numpy("datetime64[D]"))
    used, days = np.unique(days, return_inverse=True)
    bounds = Window.around(rows, cols)
    brightness = replace(brightness.select(used), grid=brightness.grid.part(bounds))
    rows, cols = rows - bounds.row, cols - bounds.col
    items, (windows, runs) = [], brightness.cut(0)
    for run in runs:
        during = np.flatnonzero((days >= run.start) & (days < run.stop))
        for window in windows:
            at = during[brightness.grid.part(window).holds(rows[during] - window.row, cols[during] - window.col)]
            if at.size:
                places = days[at] - run.start, rows[at] - window.row, cols[at] - window.col
                items.append(_Cells(brightness.select(run), window, at, places))
    columns = {channel: np.full(len(frame), np.nan, np.float32) for channel in brightness.channels}
    columns["reason"] = np.empty(len(frame), np.uint8)
    for cells, found in run_blocks(_read_cells, items, progress):
        for name, values in found.items():
            columns[name][cells.records] = values
    return columns


def _read_cells(cells: _Cells) -> dict[str, np.ndarray]:
    tb = {channel: kelvins[cells.places] for channel, kelvins in cells.brightness.read(cells.window).items()}
    reasons = np.empty(cells.records.size, np.uint8)
    for number, day in enumerate(cells.brightness.days):
        today = cells.places[0] == number
        reasons[today] = grody({channel: tb[channel][today] for channel in day.channels})
    return {**tb, "reason": reasons}
