"""Ceilometer and meteorology files become one located, dated table of 5-minute means."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from ..errors import InputError
from ..io.crs import geocentric_m
from ..io.instruments.recording import Site
from ..io.staging import FilePath, Staging
from ..io.tables.source import AUTOMATIC, Reading, TableInput, table_files
from ..io.tables.writing import write_table
from ..io.wording import period_text
from ..progress import SILENT, Progress
from ..report.builder import Report
from .averaging import means
from .backscatter import layers_among
from .classes import KNOWN, UNKNOWN, WORDS
from .observer_log import Log, read_log
from .preparation_report import preparation_report
from .quantities import EXTRAS, MEASUREMENTS
from .sources import Gathering, Source, files_in
from .timeline import HOUR_S

SAME_SITE_M = 5_000
_NOWHERE = Site()


@dataclass(frozen=True)
class Prepared:
    report: Report
    table: pd.DataFrame

    @property
    def records(self) -> int:
        return len(self.table)


def prepare_weather(
    inputs: Sequence[TableInput],
    output: FilePath,
    *,
    folder: FilePath | None = None,
    log: TableInput | None = None,
    report: FilePath | None = None,
    step_minutes: int = 5,
    top_m: float = 300,
    site: Site = _NOWHERE,
    reading: Reading = AUTOMATIC,
    logger_offset_h: float = 0.0,
    log_time: str | None = None,
    log_offset_h: float | None = None,
    progress: Progress = SILENT,
) -> Prepared:
    """`inputs` and the files in `folder` are instrument files or tables of one site; a lone table may hold many.

    `site` names and places files that do not. `logger_offset_h` is how far the clock behind raw Vaisala messages runs
    ahead of UTC. A row's time is the start of its step, and only steps with samples get a row.
    """
    if 180 % step_minutes:
        raise InputError(
            f"Steps of {step_minutes} minutes do not fit into 3 hours. Choose 5, 10, 30 or 60, for example."
        )
    found = files_in(folder, [output, *table_files(log, reading.sites, *inputs)]) if folder else []
    if not inputs and not found:
        raise InputError(
            f"{folder} holds no files." if folder else "Choose files (INPUT), a FOLDER of them or a TABLE."
        )
    with Staging([output, report], [*table_files(*inputs, log, reading.sites), *found]) as staging:
        periods = None if log is None else read_log(log, log_time, log_offset_h)
        gathering = Gathering(60 * step_minutes, top_m, reading, logger_offset_h)
        jobs = [partial(gathering.add, one) for one in inputs] + [partial(gathering.add_found, one) for one in found]
        for number, add in enumerate(progress.part(0, 0.7).over(jobs)):
            add(progress.part(0.7 * number / len(jobs), 0.7 * (number + 1) / len(jobs)))
            gathering.check()
        sources = gathering.sources
        if not sources:
            name, why = (gathering.omissions or [("", "")])[0]
            raise InputError(f"No file in {folder} can be used. The first is {name}: {why}")
        if periods or any(source.family != "station table" for source in sources):
            gathering.check_clocks()
        groups = [[source] for source in sources] if len(jobs) == 1 and sources[0].site.name else [sources]
        if len(groups) > 1 and (site.name or site.located):
            raise InputError(
                f"{sources[0].label} holds {len(groups)} stations, so they cannot share a name or position."
            )
        table = pd.concat(
            [_station_rows(group, site, periods, gathering.step_s) for group in groups], ignore_index=True
        )
        if periods and (table["observed"] == "").all():
            period = period_text(*table["time"].agg(["min", "max"]).to_numpy())
            raise InputError(
                f"No whole period in {periods.label} labels the records, which are of {period}. Check its dates."
            )
        write_table(staging[output], table, progress.part(0.7, 0.95))
        result = Prepared(preparation_report(table, gathering, periods), table)
        result.report.save(staging, report, progress.part(0.95, 1))
    return result


def _station_rows(sources: list[Source], given: Site, log: Log | None, step_s: int) -> pd.DataFrame:
    site = _shared_site(sources, given)
    _check_shared_period(sources)
    found = means([source.sums for source in sources])
    layers = layers_among(found.columns)
    columns: dict[str, object] = {"station": site.name, "time": found["time"]}
    if site.located:
        columns.update(lon=round(site.lon, 5), lat=round(site.lat, 5))
    columns |= {name: found[name].round(3) for name in [*(one.name for one in MEASUREMENTS), *EXTRAS] if name in found}
    classes = None
    if log:
        classes = log.classes_at(site.name, found["time"].to_numpy(), step_s)
    elif WORDS[0] in found:
        classes = np.select([found[WORDS[code]] == 1 for code in KNOWN], KNOWN, UNKNOWN)
    if classes is not None:
        columns["observed"] = np.array([*WORDS[:UNKNOWN], ""], object)[classes]
    upwards = sorted(layers, key=lambda name: (layers[name][1] - layers[name][0], layers[name]))
    return pd.DataFrame(columns | {name: found[name].round(2) for name in upwards})


def _shared_site(sources: list[Source], given: Site) -> Site:
    """The user's word comes first, then the meteorology's."""
    sites = [(source.label, source.site) for source in sorted(sources, key=lambda source: source.has_backscatter)]
    sites.insert(0, ("the position given", given))
    located = [(label, site) for label, site in sites if site.located]
    for label, site in located[1:]:
        first, here = located[0]
        apart_m = np.linalg.norm(geocentric_m(site.lon, site.lat) - geocentric_m(here.lon, here.lat))
        if apart_m > SAME_SITE_M:
            raise InputError(
                f"{first} and {label} are not of one site: they lie {apart_m / 1000:,.0f} km apart, and "
                f"{SAME_SITE_M // 1000} km is the most. Prepare each site by itself."
            )
    names = {source.site.name: source for source in sources if source.named}
    if len(names) > 1 and not all(source.site.located for source in names.values()):
        listed = " and ".join(f"{name} ({source.label})" for name, source in list(names.items())[:2])
        raise InputError(f"The stations {listed} are not one site. Prepare each site by itself.")
    place = located[0][1] if located else given
    name = next((site.name for _, site in sites if site.name), sources[0].label.split(".")[0])
    return Site(name, place.lon, place.lat)


def _check_shared_period(sources: list[Source]) -> None:
    profiles = [source for source in sources if source.has_backscatter]
    weather = [source for source in sources if source.has_weather]
    if not (profiles and weather):
        return
    seen, felt = (np.unique(np.concatenate([one.sums.starts for one in group])) for group in (profiles, weather))
    if not len(np.intersect1d(seen // HOUR_S, felt // HOUR_S)):
        spans = [period_text(*starts[[0, -1]].astype("datetime64[s]")) for starts in (seen, felt)]
        raise InputError(
            f"The ceilometer ({profiles[0].label}, {spans[0]}) and the meteorology ({weather[0].label}, {spans[1]}) "
            "have no hour in common. Choose files of the same period, and check their time zones."
        )
