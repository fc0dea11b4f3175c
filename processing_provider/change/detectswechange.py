from __future__ import annotations

from ...engine.change.vocabulary import CHANGE, NEGLIGIBLE_MM, SWE_UNITS
from ...engine.io.legend import SHARE
from ...engine.progress import Progress
from ..algorithm import Algorithm, Given, Preview, Sample
from ..parameters.files import File
from ..parameters.outputs import REPORT, RasterOutput, TableOutput, Value
from ..parameters.places import EXTENT, zone_parameters
from ..parameters.rasters import layer_or_folder, stack_parameters
from ..parameters.values import Date, Number


class DetectSweChange(Algorithm):
    """Says for each pair of days how much the SWE map changed, and whether snow was falling or melting.

    A Siamese U-Net gives a similarity that is 1 for equal maps and falls as they differ; plain SSIM stands beside it.
    Each pair has changed (yes), has not (no) or is uncertain, as most midwinter days are: rank those by similarity.

    The model that comes with Nivalis was trained on GlobSnow's 25 km cells. Finer grids are averaged to that size.
    Masked cells never count, and a day without a map gives no pair.
    """

    title = "Detect SWE change"
    page = "swe-change.md"
    parameters = (
        *stack_parameters("Daily SWE", "A stack of dated SWE maps, such as a GlobSnow NetCDF file.", SWE_UNITS),
        Number(
            "LAG",
            "Lag (days)",
            "Each day is compared with the one this many days before.",
            default=1,
            low=1,
            high=36_600,
            whole=True,
        ),
        *zone_parameters("Sub-basins, each of which gets a series of its own. By default the whole map is one."),
        EXTENT,
        Date("START", "First day", "Earlier maps are left out.", advanced=True),
        Date("END", "Last day", "Later maps are left out.", advanced=True),
        Number(
            "NEGLIGIBLE_MM",
            "Negligible change (mm)",
            "A change in mean SWE up to this size is neither snowfall nor ablation.",
            default=NEGLIGIBLE_MM,
            low=0,
            advanced=True,
        ),
        File(
            "MODEL",
            "Model",
            "A network from Train a SWE change model. By default the one that comes with Nivalis.",
            filter="ONNX models (*.onnx)",
            advanced=True,
        ),
        TableOutput("OUTPUT", "SWE change", "One row for each pair of days, and for each zone.", required=True),
        RasterOutput(
            "CHANGE_MAP",
            "Where the change lies",
            "A stack of 1 − similarity around each cell, dated by the later day of each pair.",
            legend=CHANGE,
        ),
        RasterOutput(
            "OUTSIDE",
            "Outside the training range",
            "The share of pairs in which a cell held more SWE than the model was trained on.",
            legend=SHARE,
            advanced=True,
        ),
        REPORT,
    )
    values = (
        Value("PAIRS", "Rows"),
        Value("CHANGED", "Rows that changed"),
        Value("UNCHANGED", "Rows that did not change"),
        Value("UNCERTAIN", "Uncertain rows"),
    )
    example = {"INPUT": Sample("synthetic_swe_daily.tif")}

    def compute(self, given: Given, progress: Progress) -> object:
        from ...engine.change.detection import detect_swe_change

        return detect_swe_change(
            layer_or_folder(given),
            given.OUTPUT,
            lag=given.LAG,
            zones=given.ZONES,
            variable=given.VARIABLE,
            unit=given.UNIT,
            extent=given.EXTENT,
            start=given.START,
            end=given.END,
            negligible_mm=given.NEGLIGIBLE_MM,
            model=given.MODEL,
            change_map=given.CHANGE_MAP,
            outside_map=given.OUTSIDE,
            report=given.REPORT,
            progress=progress,
        )

    def preview(self, given: Given) -> Preview:
        from ...engine.change.source import open_swe, pairs_of
        from ...engine.io.description import describe
        from ...engine.io.wording import counted

        period = {"start": given.START, "end": given.END}
        source = open_swe(layer_or_folder(given), given.VARIABLE, unit=given.UNIT, extent=given.EXTENT, **period)
        pairs = len(pairs_of(source.stack, given.LAG)[0])
        return Preview(f"{describe(source.original)} {counted(pairs, 'pair')} of days.")
