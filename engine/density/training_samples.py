"""The rows that the single-date and series models learn from."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..learning.samples import Samples
from ..progress import Progress
from .features import SERIES_FEATURES, SINGLE_FEATURES, series_features
from .series import winter_and_day
from .station_winters import Calendar, station_calendars

# Forecasters ask about the last days of a record that stops today, so winters are also cut short at random,
# once for each of these numbers of last days.
_LAST_DAYS = (1, 1, 4, 12, 30)


@dataclass(frozen=True)
class TrainingSamples:
    """`single_records` and `series_records` are the table's rows behind each sample.

    `days_left` is, for each series sample, the days to where its record was cut; −1 where the record is whole.
    """

    single: Samples
    single_records: np.ndarray
    series: Samples | None
    series_records: np.ndarray
    days_left: np.ndarray


def training_samples(
    frame: pd.DataFrame, predictors: Mapping[str, str], most: int, seed: int, progress: Progress
) -> TrainingSamples:
    """`frame` has every depth as recorded, a `site` to hold out by, and a density in the rows to learn from.

    At most `most` of those rows are drawn. `predictors` are further columns, with their units.
    """
    rng, density = np.random.default_rng(seed), frame["density_kg_m3"].to_numpy(float)
    lat, usable = frame["lat"].to_numpy(float), np.isfinite(density)
    share = most / usable.sum()
    drawn = usable & (rng.random(len(frame)) < share)

    def samples(features: Mapping[str, np.ndarray], units: Mapping[str, str], records: np.ndarray) -> Samples:
        columns = {**features, **{name: frame[name].to_numpy(np.float32)[records] for name in predictors}}
        return Samples.of(
            columns, density[records], groups=frame["site"].to_numpy()[records], units={**units, **predictors}
        )

    records = np.flatnonzero(drawn)
    day = winter_and_day(frame["date"].to_numpy("datetime64[D]")[records], lat[records])[1]
    single = samples(
        {"depth_cm": frame["depth_cm"].to_numpy(float)[records], "day_of_season": day}, SINGLE_FEATURES, records
    )
    parts = []
    for calendar in progress.over(station_calendars(frame, lat)):
        versions = [(calendar.recorded_cm, drawn[calendar.records], np.full(calendar.row.size, -1))]
        days, places = calendar.recorded_cm.shape
        for last_days in _LAST_DAYS:
            end = rng.integers(0, days, size=(places,))
            cut = np.where(np.arange(days)[:, None] <= end, calendar.recorded_cm, np.float32(np.nan))
            left = end[calendar.place] - calendar.row
            near = usable[calendar.records] & (left >= 0) & (left < last_days)
            near &= rng.random(near.size) < max(share, 4 / last_days)
            versions.append((cut, near, left))
        parts.append(_series_rows(calendar, *map(np.hstack, zip(*versions, strict=True))))
    if not sum(len(rows) for _, rows, _ in parts):
        return TrainingSamples(single, records, None, records[:0], records[:0])
    features = {name: np.concatenate([part[0][name] for part in parts]) for name in SERIES_FEATURES}
    rows, days_left = (np.concatenate([part[place] for part in parts]) for place in (1, 2))
    return TrainingSamples(single, records, samples(features, SERIES_FEATURES, rows), rows, days_left)


def _series_rows(
    calendar: Calendar, versions_cm: np.ndarray, chosen: np.ndarray, days_left: np.ndarray
) -> tuple[dict[str, np.ndarray], np.ndarray, np.ndarray]:
    """All versions of a calendar lie side by side, so that its days are stepped through once."""
    starts = range(0, versions_cm.shape[1], calendar.recorded_cm.shape[1])
    records, row = (np.tile(field, len(starts)) for field in (calendar.records, calendar.row))
    calendar = Calendar(records, row, np.add.outer(starts, calendar.place).ravel(), calendar.first_day, versions_cm)
    winter = calendar.winter()
    chosen = chosen & winter.is_series()[calendar.place] & winter.observed[calendar.row, calendar.place]
    wanted, entry = calendar.marked(chosen)
    features = {name: values[entry] for name, values in series_features(winter, wanted).items()}
    return features, calendar.records[chosen], days_left[chosen]
