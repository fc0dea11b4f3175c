"""Instrument files and station tables, each boiled down to sums over the steps that it covers."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..io.folders import is_hidden
from ..io.instruments.opening import is_instrument_file, read_instrument_file
from ..io.instruments.recording import Recording, Site
from ..io.staging import FilePath
from ..io.tables.quantities import STATION
from ..io.tables.source import Reading, TableInput
from ..io.wording import counted, period_text
from ..progress import Progress
from .averaging import Sums, summed
from .backscatter import in_layers, layers_among
from .classes import KNOWN, UNKNOWN, WORDS
from .features import measured
from .quantities import EXTRAS, LABELLED_COLUMNS, MEASUREMENTS, OBSERVED
from .records import NoWeather, no_zone, observed_classes, read_records

MOST_VALUES = 100_000_000
_TABLE_ENDINGS = (".csv", ".tsv", ".csv.gz", ".xlsx")
_SIDE_ENDINGS = (".csvt", ".qml", ".aux.xml", ".html")


@dataclass(frozen=True)
class Source:
    """One file's part in the table, or one station's in a table of several. `named` is false for a made-up name."""

    label: str
    family: str
    site: Site
    samples: int
    sums: Sums
    named: bool = False

    @property
    def has_backscatter(self) -> bool:
        return bool(layers_among(self.sums.names))

    @property
    def has_weather(self) -> bool:
        return len(layers_among(self.sums.names)) < len(self.sums.names)


@dataclass
class Gathering:
    """Reads inputs one at a time. `omissions` and `cautions` are for the report."""

    step_s: int
    top_m: float
    reading: Reading
    logger_offset_h: float = 0.0
    sources: list[Source] = field(default_factory=list)
    omissions: list[tuple[str, str]] = field(default_factory=list)
    cautions: list[str] = field(default_factory=list)
    dropped: dict[str, dict[str, int]] = field(default_factory=dict)
    zoneless: list[str] = field(default_factory=list)
    _values: int = 0

    def add(self, source: TableInput, progress: Progress) -> None:
        if isinstance(source, str | os.PathLike) and is_instrument_file(path := Path(source)):
            self._add_instrument(path)
        else:
            self._add_table(source, progress)

    def add_found(self, path: Path, progress: Progress) -> None:
        """A file from a folder. One broken file there must not cost the year, so it is left out and reported."""
        if is_instrument_file(path):
            try:
                self._add_instrument(path)
            except InputError as error:
                self.omissions.append((path.name, str(error)))
                self.cautions.append(f"{path.name} was left out: {error}")
        elif path.name.lower().endswith(_TABLE_ENDINGS):
            try:
                self._add_table(path, progress)
            except NoWeather:
                self.omissions.append((path.name, "It has no column of weather."))
        else:
            self.omissions.append((path.name, "It is neither a known instrument's file nor a CSV file or workbook."))

    def check(self) -> None:
        if self._values > MOST_VALUES:
            raise InputError(
                f"The table would hold more than {MOST_VALUES:,} values. Prepare fewer years at a time, or lower "
                "the highest backscatter (MAX_HEIGHT)."
            )

    def check_clocks(self) -> None:
        """Where records of two clocks are joined, a guessed time zone would pair the wrong hours."""
        if self.zoneless:
            raise no_zone(self.zoneless[0])

    def _keep(self, source: Source) -> None:
        self.sources.append(source)
        self._values += source.sums.totals.size

    def _add_instrument(self, path: Path) -> None:
        recordings = read_instrument_file(path, self.top_m)
        usable = [source for recording in recordings if (source := self._summed(path.name, recording))]
        if not usable:
            reasons = [f"{count:,} {why}" for one in recordings for why, count in one.dropped.items() if count]
            raise InputError(
                f"{path} holds no usable record below {self.top_m:g} m{': ' if reasons else ''}{'; '.join(reasons)}. "
                "Choose another file."
            )
        for source in usable:
            self._keep(source)

    def _summed(self, label: str, recording: Recording) -> Source | None:
        dated = np.flatnonzero(~np.isnat(recording.times))
        times, first = np.unique(recording.times[dated], return_index=True)
        repeats = {"records without a time, or with that of an earlier one": len(recording.times) - len(times)}
        for why, count in {**recording.dropped, **repeats}.items():
            if count:
                self.dropped.setdefault(why, {})[label] = self.dropped.get(why, {}).get(label, 0) + count
        columns = {name: values[dated[first]] for name, values in recording.weather.items()}
        if recording.gates and recording.backscatter is not None:
            columns |= in_layers(recording.backscatter[dated[first]], recording.gates, self.top_m)
        if recording.logger_clock:
            times = times - np.timedelta64(round(3600 * self.logger_offset_h), "s")
        if not (columns and len(times)) or not (sums := summed(times, columns, self.step_s)).counts.any():
            return None
        return Source(label, recording.family, recording.site, len(times), sums)

    def _add_table(self, source: TableInput, progress: Progress) -> None:
        records = read_records(source, self.reading, progress, LABELLED_COLUMNS)
        found, frame = records.observations, records.frame
        self.cautions += records.cautions
        self.omissions += records.omissions
        self.zoneless += [found.label] if found.zoneless else []
        names = [*(one.name for one in MEASUREMENTS), *EXTRAS, *layers_among(frame.columns)]
        columns = {name: frame[name].to_numpy(float) for name in names if name in frame}
        if OBSERVED.name in frame:
            # A step is labelled where the mean of a class's column comes to one.
            classes = observed_classes(frame[OBSERVED.name])
            columns |= {WORDS[code]: np.where(classes == UNKNOWN, np.nan, classes == code) for code in KNOWN}
        times, places = frame["time"].to_numpy(), np.column_stack([*measured(frame, ["lon", "lat"]).values()])
        for name, rows in frame.groupby("station", sort=True).indices.items():
            located = places[rows][np.isfinite(places[rows]).all(axis=1)]
            site = Site(str(name), *(located[0] if len(located) else ()))
            sums = summed(times[rows], {name: values[rows] for name, values in columns.items()}, self.step_s)
            self._keep(Source(found.label, "station table", site, len(rows), sums, STATION.name in found.columns))


def files_in(folder: FilePath, but: Sequence[FilePath] = ()) -> list[Path]:
    """Those below it too, in order of name. Ceilometer loggers use any ending, so none is required."""
    others = {Path(path).resolve() for path in but}
    found = [path for path in sorted(Path(folder).rglob("*")) if not is_hidden(path.relative_to(folder))]
    found = [path for path in found if path.is_file() and not path.name.lower().endswith(_SIDE_ENDINGS)]
    return [path for path in found if path.resolve() not in others]


def describe_files(files: Sequence[Path]) -> str:
    """A quick look: only the first and the last file are opened."""
    seen = []
    for path in dict.fromkeys((files[0], files[-1])):
        if not is_instrument_file(path):
            seen.append(f"{path.name} is taken for a station table")
            continue
        recording = read_instrument_file(path, 80)[0]
        times = recording.times[~np.isnat(recording.times)]
        gates = f" with {recording.gates.size_m:.3g} m gates" if recording.gates else ""
        seen.append(f"{recording.family}{gates}" + (f", {period_text(times.min(), times.max())}" if len(times) else ""))
    return f"{counted(len(files), 'file')}: {('; …; ' if len(files) > 2 else '; ').join(seen)}."
