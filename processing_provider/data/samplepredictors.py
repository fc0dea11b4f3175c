from __future__ import annotations

from ...engine.io.tables.quantities import RECORD, SNOW
from ...engine.progress import Progress
from ..algorithm import Algorithm, Given, Preview, Sample
from ..parameters.files import Folder
from ..parameters.outputs import REPORT, TableOutput, Value
from ..parameters.rasters import Raster, Rasters
from ..parameters.tables import CHECKS, SAMPLING, Table, reading_of, table_parameters, table_preview
from ..parameters.values import Names

_QUANTITIES = (*RECORD, *SNOW)
_NAMES = "Names of predictors, separated by commas."


class SamplePredictors(Algorithm):
    """Reads any number of rasters at stations, each on the record's own day, and gives a table to train a model on.

    The rasters may be on any grids and in any CRSs. Each variable or named band becomes a column; one without a name
    is called after its file. A weekly, monthly or yearly map holds until the next is due, unless it is a map of snow.
    What is not known stays empty, and the report says why.
    """

    title = "Sample predictors at stations"
    page = "stations.md"
    parameters = (
        Table("INPUT", "Stations", "Records with positions, and with dates if a raster has them.", required=True),
        Rasters("RASTERS", "Rasters", "Static rasters and dated stacks."),
        Folder("FOLDER", "And a folder of files", "Dated files as they were delivered."),
        Raster(
            "GRID", "Average on the grid of", "One row for each of this raster's cells and each day, not each record."
        ),
        SAMPLING,
        Names(
            "CLASSES", "Classes", f"{_NAMES} They are never averaged. Land cover is known by its name.", advanced=True
        ),
        Names(
            "ANGLES", "Angles", f"{_NAMES} They are averaged as directions. Aspect is known by its name.", advanced=True
        ),
        Names("STATIC", "Static", f"{_NAMES} They hold on every day, though their files have a date.", advanced=True),
        CHECKS,
        *table_parameters(_QUANTITIES),
        TableOutput("OUTPUT", "Training table", "The records, with the predictors.", required=True, time=("date",)),
        REPORT,
    )
    values = (Value("ROWS", "Number of rows"), Value("COMPLETE", "Rows with every predictor"))
    example = {
        "INPUT": Sample("synthetic_stations.csv"),
        "RASTERS": [Sample("synthetic_dem.tif"), Sample("synthetic_depth.tif")],
    }

    def compute(self, given: Given, progress: Progress) -> object:
        from ...engine.analysis.training_table import sample_predictors

        return sample_predictors(
            given.INPUT,
            [*(given.RASTERS or []), *([given.FOLDER] if given.FOLDER else [])],
            given.OUTPUT,
            reading=reading_of(given, _QUANTITIES),
            bilinear=given.SAMPLING == "bilinear",
            classes=given.CLASSES,
            angles=given.ANGLES,
            static=given.STATIC,
            grid=given.GRID,
            checks=given.CHECKS,
            report=given.REPORT,
            progress=progress,
        )

    def preview(self, given: Given) -> Preview:
        return table_preview(given.INPUT, given, _QUANTITIES)
