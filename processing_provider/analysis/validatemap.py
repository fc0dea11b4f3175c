from __future__ import annotations

from dataclasses import replace

from ...engine.io.legend import DIFFERENCE
from ...engine.io.tables.quantities import OBSERVED, RECORD, SNOW, VALIDATED
from ...engine.progress import Progress
from ..algorithm import Algorithm, Given, Preview, Sample
from ..parameters.files import Folder
from ..parameters.outputs import REPORT, TableOutput, Value
from ..parameters.places import zone_parameters
from ..parameters.rasters import Raster, layer_or_folder, stack_parameters
from ..parameters.tables import CHECKS, SAMPLING, Table, reading_of, table_parameters, table_preview
from ..parameters.values import Choice, Date, Field, Flag, Text

_QUANTITIES = (*RECORD, *SNOW)
_UNITS = ("cm", "m", "mm", "in", "kg/m³", "g/cm³")
_SECOND = ("OTHER", "OTHER_FOLDER")


class ValidateMap(Algorithm):
    """Compares a map or a dated stack of snow depth, SWE or density with stations, each on its own day.

    The report gives R², RMSE, MAE and bias, overall and by month, water year, zone, class and range of values. A second
    product is scored beside the first, on the records that both cover. Bias and residuals are map minus station.
    """

    title = "Validate map against stations"
    page = "stations.md"
    parameters = (
        *stack_parameters("Map", "One map, or a dated stack.", _UNITS),
        Table("STATIONS", "Stations", "Records with positions and dates: a file or a layer.", required=True),
        Raster("OTHER", "Second map", "Another product to score side by side."),
        Folder("OTHER_FOLDER", "Or a folder for the second map", "Files as they were delivered.", advanced=True),
        Text(
            "OTHER_VARIABLE", "Variable of the second map", "If its files hold several.", advanced=True, about=_SECOND
        ),
        Choice(
            "OTHER_UNIT",
            "Unit of the second map",
            "If it does not state it.",
            words=_UNITS,
            advanced=True,
            about=_SECOND,
        ),
        *zone_parameters("Polygons, such as basins, to break the scores down by."),
        Raster("CLASSES", "Classes", "A raster of whole codes, such as land cover, to break the scores down by."),
        Choice("QUANTITY", "Quantity", "Needed only if the map does not say.", words=tuple(VALIDATED), advanced=True),
        Date("DATE", "Date", "The day of a map that has none, or the one day of a stack to validate.", advanced=True),
        Field(
            "OBSERVED_FIELD",
            "Column of another quantity",
            "For a map of anything else: the stations' column to compare it with, in the map's unit.",
            of="STATIONS",
            advanced=True,
        ),
        Flag("SNOW_ONLY", "Only stations with snow", "Leave out the records of zero.", advanced=True),
        SAMPLING,
        CHECKS,
        *table_parameters(_QUANTITIES, of="STATIONS"),
        TableOutput(
            "OUTPUT",
            "Residuals",
            "A point for each record, with the observed and the estimated value and their difference.",
            required=True,
            legend=replace(DIFFERENCE, field="residual"),
            time=("date",),
        ),
        REPORT,
    )
    values = (
        Value("COUNT", "Records compared"),
        Value("R2", "R²"),
        Value("RMSE", "RMSE"),
        Value("MAE", "MAE"),
        Value("BIAS", "Bias"),
    )
    example = {
        "INPUT": Sample("synthetic_depth.tif"),
        "STATIONS": Sample("synthetic_stations.csv"),
        "ZONES": Sample("synthetic_basins.geojson"),
    }

    def compute(self, given: Given, progress: Progress) -> object:
        from ...engine.analysis.validation import validate_map

        return validate_map(
            layer_or_folder(given),
            given.STATIONS,
            given.OUTPUT,
            quantity=given.QUANTITY,
            variable=given.VARIABLE,
            unit=given.UNIT,
            day=given.DATE,
            other=layer_or_folder(given, *_SECOND) if given.OTHER or given.OTHER_FOLDER else None,
            other_variable=given.OTHER_VARIABLE,
            other_unit=given.OTHER_UNIT,
            zones=given.ZONES,
            classes=given.CLASSES,
            reading=reading_of(given, (*_QUANTITIES, OBSERVED)),
            bilinear=given.SAMPLING == "bilinear",
            snow_only=given.SNOW_ONLY,
            checks=given.CHECKS,
            report=given.REPORT,
            progress=progress,
        )

    def preview(self, given: Given) -> Preview:
        from ...engine.io.description import describe
        from ...engine.io.opening import open_stack

        prefer = [given.QUANTITY] if given.QUANTITY else list(VALIDATED)
        found = describe(open_stack(layer_or_folder(given), given.VARIABLE, prefer=prefer, unit=given.UNIT))
        stations = table_preview(given.STATIONS, given, _QUANTITIES)
        return replace(stations, found=f"{found} {stations.found}")
