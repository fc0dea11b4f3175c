from __future__ import annotations

from dataclasses import replace

from ...engine.density.words import DEPTH_COLUMNS
from ...engine.io.legend import AMOUNT
from ...engine.progress import Progress
from ..algorithm import Algorithm, Given, Preview, Sample
from ..parameters.outputs import REPORT, TableOutput, Value
from ..parameters.tables import Table, reading_of, table_parameters, table_preview
from ..parameters.values import Choice
from .shared_parameters import MODEL, PAGE, model_options


class EstimateSwe(Algorithm):
    """Density and snow water equivalent for depth records at points, with a pretrained model.

    Every row is kept, and gains density, SWE, their 80% intervals and the name of the model that ran. A station's
    winter gets the more accurate series model if it is daily, begins before the snow does and has no long gap.

    If the table has measured SWE or density too, they are kept under other names and the report scores against them.
    """

    title = "Estimate SWE from depth"
    page = PAGE
    parameters = (
        Table("INPUT", "Depth records", "A table or layer with station, date, position and snow depth.", required=True),
        *MODEL,
        Choice(
            "HEMISPHERE",
            "Hemisphere",
            "Needed only for records without a position.",
            words=("north", "south"),
            advanced=True,
            about=("INPUT",),
        ),
        *table_parameters(DEPTH_COLUMNS),
        TableOutput(
            "OUTPUT",
            "SWE estimates",
            "The same rows with density_kg_m3 and swe_mm.",
            required=True,
            legend=replace(AMOUNT, field="swe_mm"),
            time=("date",),
        ),
        REPORT,
    )
    values = (Value("ESTIMATED", "Records with snow that got an estimate"),)
    example = {"INPUT": Sample("synthetic_stations.csv")}

    def compute(self, given: Given, progress: Progress) -> object:
        from ...engine.density.estimation import estimate_swe

        return estimate_swe(
            given.INPUT,
            given.OUTPUT,
            reading=reading_of(given, DEPTH_COLUMNS),
            hemisphere=given.HEMISPHERE,
            progress=progress,
            **model_options(given),
        )

    def preview(self, given: Given) -> Preview:
        return table_preview(given.INPUT, given, DEPTH_COLUMNS)
