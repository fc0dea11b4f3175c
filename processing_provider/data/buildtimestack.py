from __future__ import annotations

from typing import Any

from ...engine.errors import InputError
from ...engine.progress import Progress
from ..algorithm import Algorithm, Given, Preview, Sample
from ..parameters.outputs import REPORT, FolderOutput, RasterOutput, Value
from ..parameters.places import EXTENT
from ..parameters.rasters import Raster, Rasters, layer_or_folder, stack_parameters
from ..parameters.values import Choice, Date


class BuildTimeStack(Algorithm):
    """Turns a folder, files or a NetCDF variable into one dated stack, in physical units and with flags as no data.

    It knows GlobSnow, Snow CCI, SNODAS, CETB, NSIDC-0032, ERA5, ERA5-Land and PRISM, and reads any CF NetCDF file and
    any rasters with a date in their names. Missing days stay missing and are listed in the report.

    Every algorithm that takes a stack takes the files directly too. Build a stack to look at it in the temporal
    controller, to cut it to an area, or to read it faster next time.
    """

    title = "Build time stack"
    page = "stacks.md"
    parameters = (
        *stack_parameters(
            "Raster or NetCDF file",
            "A NetCDF file or one of its variables, an archive, or a raster with dated bands.",
            ("mm", "cm", "m", "in", "ft", "kg/m³", "g/cm³", "K", "°C", "°F", "m/s", "%", "fraction"),
        ),
        Rasters("FILES", "Or several files", "Layers or files, in place of a whole folder.", advanced=True),
        EXTENT,
        Date("START", "From", "The first day to keep. By default, the first there is."),
        Date("END", "To", "The last day to keep. By default, the last there is."),
        Raster("GRID", "On the grid of", "A raster whose CRS and cells the stack takes. By default it keeps its own."),
        Choice(
            "RESAMPLING",
            "Resampling",
            "auto averages onto a coarser grid and is bilinear otherwise. Use mode for classes.",
            words=("auto", "nearest", "bilinear", "average", "mode"),
            default="auto",
            advanced=True,
        ),
        Choice(
            "DAILY",
            "Hourly to daily",
            "auto gives daily totals of precipitation, snowfall, melt and evaporation, and daily means of the rest. "
            "keep leaves the hours as they are.",
            words=("auto", "mean", "sum", "minimum", "maximum", "keep"),
            default="auto",
            advanced=True,
        ),
        Date(
            "DATE",
            "Date of a single raster",
            "For one raster that has no date of its own.",
            advanced=True,
            about=("INPUT",),
        ),
        RasterOutput("OUTPUT", "Time stack", "One band per date.", usual=True, legend=lambda result: result.legend),
        FolderOutput(
            "WINTERS", "One file per winter", "A folder for an archive too large for one file.", advanced=True
        ),
        REPORT,
    )
    values = (Value("DATES", "Number of dates"), Value("MISSING_DATES", "Number of missing dates"))
    example = {"FOLDER": Sample("synthetic_swe_files")}

    def compute(self, given: Given, progress: Progress) -> object:
        from ...engine.analysis.time_stack import build_time_stack

        return build_time_stack(
            _source(given),
            given.OUTPUT,
            winters=given.WINTERS,
            extent=given.EXTENT,
            grid=given.GRID,
            resampling=given.RESAMPLING,
            report=given.REPORT,
            progress=progress,
            **_selection(given),
        )

    def preview(self, given: Given) -> Preview:
        from ...engine.io.description import describe
        from ...engine.io.opening import open_stack

        return Preview(describe(open_stack(_source(given), prefer=("swe",), **_selection(given))))


def _source(given: Given) -> Any:
    if given.FILES and (given.INPUT or given.FOLDER):
        raise InputError("Choose only one of a layer (INPUT), a folder (FOLDER) or several files (FILES).")
    return given.FILES or layer_or_folder(given)


def _selection(given: Given) -> dict[str, Any]:
    period = {"day": given.DATE, "start": given.START, "end": given.END, "daily": given.DAILY}
    return {"variable": given.VARIABLE, "unit": given.UNIT, **period}
