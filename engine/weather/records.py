"""Reads a table of weather records, refuses units that cannot be right, and sets impossible values aside."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..errors import InputError
from ..io.tables.headers import matches, words_in
from ..io.tables.observations import Observations, read_observations
from ..io.tables.quantities import TEMPERATURE, TIME, Quantity
from ..io.tables.reading import read_table
from ..io.tables.source import Reading, TableInput
from ..io.wording import counted
from ..progress import Progress
from ..report.builder import Report
from .backscatter import layers_among
from .classes import BLOWING_SNOW, FOG, OTHER, UNKNOWN
from .quantities import COLUMNS, EXTRAS, HUMIDITY, MEASUREMENTS, VISIBILITY, WIND_DIRECTION, WIND_SPEED

# Beyond these lie codes for a missing value, such as 999.9 km, and not weather.
_POSSIBLE = {
    WIND_SPEED: (0, 95),
    WIND_DIRECTION: (0, 360),
    HUMIDITY: (0, 110),
    VISIBILITY: (0, 400_000),
    TEMPERATURE: (-95, 60),
}
_ENOUGH_TO_JUDGE = 48
_LABELS = (
    (UNKNOWN, re.compile(r"^(unknown|na|n a|nan|null|m|missing|[\d ]*)$")),
    (BLOWING_SNOW, re.compile(r"blowing ?snow|blsn|poudrerie")),
    (FOG, re.compile(r"fog|\bmist\b|\b(fz)?fg\b|\bbr\b|brouillard")),
)


class NoWeather(InputError):
    """The table holds something else."""


@dataclass(frozen=True)
class Records:
    """`frame` has the rows of `observations` that have a time, under the same index, without impossible values."""

    observations: Observations
    frame: pd.DataFrame
    cautions: list[str]
    omissions: list[tuple[str, str]]

    def tell(self, report: Report) -> None:
        report.cautions += self.cautions
        report.omissions += self.omissions


def read_records(
    source: TableInput,
    reading: Reading,
    progress: Progress,
    quantities: Sequence[Quantity] = COLUMNS,
    numbers: Sequence[str] = (),
) -> Records:
    """A sensor may be absent, but one that is there must state its unit. `numbers` are further columns to check."""
    table = read_table(source, reading, progress)
    present = [one for one in MEASUREMENTS if matches(table.names, one)]
    if not (present or reading.columns or layers_among(table.names)):
        raise NoWeather(
            f"{table.label} has no column that is recognised as weather, such as wind_speed_m_s or visibility_m. "
            f"Choose the columns under Advanced. Its columns are {table.listed()}."
        )
    wants = [one for one in quantities if one not in (TIME, *present)]
    found = read_observations(table, (TIME, *present), wants, reading, progress.part(1, 1))
    frame, omissions = found.frame.copy(deep=False), []
    for name in [*layers_among(frame.columns), *EXTRAS, *numbers]:
        if name in frame and frame[name].dtype.kind not in "fiu":
            frame[name] = found.table.numbers(name)
    _refuse_wrong_units(frame, found.label, reading)
    for quantity, (low, high) in _POSSIBLE.items():
        if quantity.name in frame and (wrong := (frame[quantity.name] < low) | (frame[quantity.name] > high)).any():
            frame[quantity.name] = frame[quantity.name].mask(wrong)
            what = f"{counted(wrong.sum(), 'value')} of {quantity.label}, the first on line {found.lines[wrong][0]}"
            omissions.append((what, f"Outside {low:,} to {high:,} {quantity.unit}, and so taken as unknown."))
    if (undated := frame["time"].isna()).all():
        raise InputError(f"No record of {found.label} has a time. Choose the column that holds it (TIME_FIELD).")
    if undated.any():
        frame = frame[~undated]
        omissions.append((f"{counted(undated.sum(), 'record')} of {found.label}", "They have no time."))
    return Records(found, frame, _cautions(found, reading), omissions)


def _cautions(found: Observations, reading: Reading) -> list[str]:
    cautions = list(found.notes)
    if found.zoneless:
        # Our own column is in UTC by definition; an agency's export is as likely to be in local time.
        if found.columns[TIME.name] != TIME.name:
            raise no_zone(found.label)
        cautions.append(f"{found.label} states no time zone, so UTC was assumed. For local times, set UTC_OFFSET.")
    strange = [name for name in found.frame if "backscatter" in name.lower() and not layers_among([name])]
    if strange:
        cautions.append(
            f"{strange[0]} was not used: a backscatter column names both limits of its layer, as backscatter_10_20m."
        )
    return cautions


def no_zone(label: str, parameter: str = "UTC_OFFSET") -> InputError:
    return InputError(
        f"The times in {label} do not say whether they are local or UTC. Give the hours that they are ahead of UTC "
        f"({parameter}): 0 for UTC, or for example -5 for Environment Canada's local standard time in Québec."
    )


def _refuse_wrong_units(frame: pd.DataFrame, label: str, reading: Reading) -> None:
    """A header can name the wrong unit. The user's own word on a unit is never doubted."""
    table = frame.reindex(columns=[one.name for one in MEASUREMENTS])
    stations = [part for _, part in table.groupby(frame["station"], sort=False) if len(part) >= _ENOUGH_TO_JUDGE]
    for part in [table, *stations] if len(stations) > 1 else [table]:
        for quantity, likely in _suspects(part).items():
            if quantity.name not in reading.units:
                where = "" if part is table else f" at {frame['station'][part.index[0]]}"
                raise InputError(
                    f"The {quantity.label} in {label}{where} should be in {quantity.unit}, but its values look like "
                    f"{likely} (the median is {part[quantity.name].median():.3g}). Choose its unit "
                    f"({quantity.key}_UNIT), or name that in the column's header."
                )


def _suspects(table: pd.DataFrame) -> dict[Quantity, str]:
    wind, humidity, visibility, temperature = (
        table[one.name].dropna() for one in (WIND_SPEED, HUMIDITY, VISIBILITY, TEMPERATURE)
    )
    # Katabatic coasts do have days of storm, but not with a clear view.
    stormy = table[table[WIND_SPEED.name].between(20, 150)]
    clear_storms = len(stormy) > max(0.02 * len(wind), 9) and stormy[VISIBILITY.name].median() > 10_000
    hurricanes = len(wind) >= _ENOUGH_TO_JUDGE and wind.between(40, 150).mean() > 0.1
    signs = {
        VISIBILITY: (visibility.between(0.01, 49).mean() > 0.3 and visibility.max() < 1000, "kilometres or miles"),
        WIND_SPEED: (clear_storms or hurricanes, "knots or km/h"),
        HUMIDITY: (0 < humidity.max() <= 1.1, "a fraction"),
        TEMPERATURE: (temperature.between(58, 330).mean() > 0.05, "kelvin or °F"),
    }
    return {quantity: likely for quantity, (suspect, likely) in signs.items() if suspect}


def observed_classes(texts: pd.Series) -> np.ndarray:
    """Our own words, or an observer's such as `Snow,Blowing Snow`. Blowing snow wins over fog; a blank is unknown."""
    codes, distinct = pd.factorize(texts.astype(object).fillna("").astype(str))
    plain = [" ".join(words_in(text)) for text in distinct]
    return np.array([next((code for code, form in _LABELS if form.search(text)), OTHER) for text in plain])[codes]
