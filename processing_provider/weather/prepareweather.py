from __future__ import annotations

import math
from typing import Any

from ...engine.errors import InputError
from ...engine.progress import Progress
from ...engine.weather.quantities import LABELLED_COLUMNS
from ..algorithm import Algorithm, Given, Preview, Sample
from ..parameters.files import Files, Folder
from ..parameters.outputs import REPORT, TableOutput, Value
from ..parameters.tables import Table, reading_of, table_parameters, table_preview
from ..parameters.values import Choice, Number, Text

_SITE: dict[str, Any] = {"about": ("INPUT", "FOLDER"), "advanced": True}
_LOG: dict[str, Any] = {"about": ("LOG",), "advanced": True}
_UNPLACED = "For files that state no position, such as raw Vaisala messages."


class PrepareWeather(Algorithm):
    """Turns ceilometer and meteorology files of one site into one located, dated table of 5-minute means.

    It reads ARM ceil, ceil10m and met files, E-PROFILE, CL61, cl2nc, raw Vaisala CL31, CL51 and CT25K messages, and
    station tables such as Environment Canada's. An observer's log adds labels to train on.
    """

    title = "Prepare weather records"
    page = "blowing-snow.md"
    parameters = (
        Files("INPUT", "Files", "Ceilometer files, meteorology files and station tables, in any mix."),
        Folder("FOLDER", "Or a folder of them", "Its subfolders are read too. Broken files are left out and reported."),
        Table("TABLE", "Station layer", "Meteorology that is a layer in the project, or a table file."),
        Table(
            "LOG",
            "Observer's log",
            "A row for every 3 hours: its start or end, and the durations blowing_snow_h and fog_h (or _min).",
        ),
        Number("STEP", "Step (minutes)", "Length of each mean.", default=5, low=1, high=180, whole=True, advanced=True),
        Number(
            "MAX_HEIGHT",
            "Highest backscatter (m)",
            "Gates above this are not read. A blowing snow layer that is deeper gets no depth.",
            default=300,
            low=80,
            high=3000,
            advanced=True,
        ),
        Text("NAME", "Site name", "By default, the name that the files give.", **_SITE),
        Number("LON", "Site longitude", _UNPLACED, low=-180, high=180, **_SITE),
        Number("LAT", "Site latitude", _UNPLACED, low=-90, high=90, **_SITE),
        Number(
            "LOGGER_UTC_OFFSET",
            "Hours that the Vaisala logger is ahead of UTC",
            "Raw messages and cl2nc files carry the time of the computer that logged them.",
            default=0,
            low=-12,
            high=14,
            **_SITE,
        ),
        Choice(
            "LOG_TIME",
            "A time in the log is its period's",
            "Needed only if the column is not called start or end.",
            words=("start", "end"),
            **_LOG,
        ),
        Number(
            "LOG_UTC_OFFSET",
            "Hours that the log is ahead of UTC",
            "Needed only if its times do not state their zone.",
            low=-12,
            high=14,
            **_LOG,
        ),
        *table_parameters(LABELLED_COLUMNS, of="TABLE"),
        TableOutput("OUTPUT", "Weather records", "A row for each step with samples.", required=True, time=("time",)),
        REPORT,
    )
    values = (Value("RECORDS", "Records"),)
    example = {
        "INPUT": [Sample("synthetic_ceilometer.nc"), Sample("synthetic_meteorology.nc")],
        "LOG": Sample("synthetic_observer_log.csv"),
    }

    def compute(self, given: Given, progress: Progress) -> object:
        from ...engine.io.instruments.recording import Site
        from ...engine.weather.preparation import prepare_weather

        if (given.LON is None) != (given.LAT is None):
            raise InputError("A position needs both LON and LAT. Give the other one too.")
        return prepare_weather(
            [*(given.INPUT or []), *([] if given.TABLE is None else [given.TABLE])],
            given.OUTPUT,
            folder=given.FOLDER,
            log=given.LOG,
            report=given.REPORT,
            step_minutes=given.STEP,
            top_m=given.MAX_HEIGHT,
            site=Site(given.NAME or "", *(math.nan if axis is None else axis for axis in (given.LON, given.LAT))),
            reading=reading_of(given, LABELLED_COLUMNS),
            logger_offset_h=given.LOGGER_UTC_OFFSET,
            log_time=given.LOG_TIME,
            log_offset_h=given.LOG_UTC_OFFSET,
            progress=progress,
        )

    def preview(self, given: Given) -> Preview:
        from ...engine.weather.sources import describe_files, files_in

        files = [*(given.INPUT or []), *(files_in(given.FOLDER) if given.FOLDER else [])]
        if not files and given.TABLE is None:
            raise InputError("Choose files, a folder or a station layer.")
        table = Preview("") if given.TABLE is None else table_preview(given.TABLE, given, LABELLED_COLUMNS)
        return Preview(f"{describe_files(files) if files else ''} {table.found}".strip(), table.values)
