from __future__ import annotations

from dataclasses import replace
from typing import Any

from ...engine.errors import InputError
from ...engine.io.legend import AMOUNT, Ramp
from ...engine.io.tables.quantities import DEPTH, ELEVATION, PRECIPITATION, RECORD, SNOW, SWE, TEMPERATURE
from ...engine.progress import Progress
from ..algorithm import Algorithm, Given, Preview, Sample
from ..parameters.outputs import REPORT, TableOutput, Value
from ..parameters.tables import CHECKS, Table, reading_of, table_parameters, table_preview
from ..parameters.values import Number

_QUANTITIES = (*RECORD, ELEVATION, *SNOW, TEMPERATURE, PRECIPITATION)
_POSITION = "For a file of one station that has no coordinates, in degrees."


def _legend(result: Any) -> Ramp:
    return replace(AMOUNT, field=next((one.name for one in (DEPTH, SWE) if one.name in result.frame), "density_kg_m3"))


class ImportStations(Algorithm):
    """Turns a station file into a dated point layer with depth in cm, SWE in mm and density in kg/m³.

    It reads CSV, text, Excel workbooks and layers, with a row per record, a row per variable, or a column per station
    or day; and the files of NRCS (SNOTEL), CDEC, GHCN-Daily, DWD and SnowEx as they are delivered. Columns and units
    are recognised by their names. Anything ambiguous stops the run with a message, and is never guessed.

    Values out of range, spikes, impossible densities and duplicates become unknown, and each is listed with its reason.
    """

    title = "Import stations"
    page = "stations.md"
    parameters = (
        Table("INPUT", "Station records", "A text file, a workbook or a layer.", required=True),
        *(one.but(advanced=one.name != "SITES") for one in table_parameters(_QUANTITIES)),
        Number("LON", "Longitude of the station", _POSITION, low=-180, high=180, advanced=True, about=("INPUT",)),
        Number("LAT", "Latitude of the station", _POSITION, low=-90, high=90, advanced=True, about=("INPUT",)),
        CHECKS,
        TableOutput("OUTPUT", "Stations", "A point for each record.", required=True, legend=_legend, time=("date",)),
        TableOutput("REJECTED", "Rejected values", "Each with its line in the file, and the reason."),
        REPORT,
    )
    values = (Value("STATIONS", "Number of stations"), Value("RECORDS", "Number of records"))
    example = {"INPUT": Sample("synthetic_station_export.csv"), "SITES": Sample("synthetic_station_sites.csv")}

    def compute(self, given: Given, progress: Progress) -> object:
        from ...engine.analysis.station_import import import_stations

        if (given.LON is None) != (given.LAT is None):
            raise InputError("Give both the station's longitude (LON) and its latitude (LAT), or neither.")
        return import_stations(
            given.INPUT,
            given.OUTPUT,
            reading=reading_of(given, _QUANTITIES),
            position=None if given.LON is None else (given.LON, given.LAT),
            checks=given.CHECKS,
            rejected=given.REJECTED,
            report=given.REPORT,
            progress=progress,
        )

    def preview(self, given: Given) -> Preview:
        return table_preview(given.INPUT, given, _QUANTITIES)
