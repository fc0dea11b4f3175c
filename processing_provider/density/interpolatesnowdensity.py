from __future__ import annotations

from ...engine.density.words import BOOSTED, DENSITY, DENSITY_COLUMNS, METHODS, PRESETS, REACH_DAYS, REACH_KM, SUPPORT
from ...engine.progress import Progress
from ..algorithm import Algorithm, Given, Preview, Sample
from ..parameters.outputs import REPORT, RasterOutput, Value
from ..parameters.places import EXTENT
from ..parameters.rasters import Raster, Rasters
from ..parameters.tables import table_preview
from ..parameters.values import Choice, Date, Flag, Number
from .shared_parameters import (
    KERNEL,
    KINDS,
    PAGE,
    STATIONS,
    kernel_choices,
    kind_options,
    sampling_options,
    sampling_parameters,
)


class InterpolateSnowDensity(Algorithm):
    """Daily snow density maps from stations and predictor rasters, by GTWNN (Wang et al. 2023) or a relative of it.

    The default is boosted trees with a GTWNN correction, which validates best. Settings that you leave empty are tuned
    on held-out stations.

    A cell or a day far from every observation stays unknown. For those, Map snow density needs no stations.
    """

    title = "Interpolate snow density"
    page = PAGE
    parameters = (
        STATIONS,
        Rasters("PREDICTORS", "Predictor rasters", "Static or dated, on any grids. Each is named by its band or file."),
        Raster(
            "SNOW_COVER",
            "Snow cover",
            "A snow map (0 no snow, 1 snow), a snow fraction or a depth. By default, the depth among the predictors.",
        ),
        Choice("METHOD", "Method", "boosted, or one of the paper's six.", words=tuple(METHODS), default=BOOSTED),
        Choice(
            "PRESET",
            "Settings",
            "Tuned, or the paper's 8 neighbours, φ 0.01 and spread 0.5.",
            words=PRESETS,
            default="tuned",
        ),
        Date("START", "First day", "By default, the first that the rasters have."),
        Date("END", "Last day", "By default, the last that the rasters have."),
        EXTENT,
        Raster(
            "GRID",
            "Grid of the maps",
            "By default that of the finest dated predictor, or else of the first.",
            advanced=True,
        ),
        KERNEL,
        Number("NEIGHBOURS", "Neighbours", "The k of an adaptive kernel.", low=2, high=5000, whole=True, advanced=True),
        Number("BANDWIDTH", "Bandwidth (km)", "The width of a fixed kernel.", low=0.001, advanced=True),
        Number(
            "PHI",
            "Weight of time, φ",
            "In degrees² per day²: at 0.01 a day counts as 11.1 km.",
            low=0,
            high=1e6,
            advanced=True,
        ),
        Number("SPREAD", "Spread", "How alike the predictors, scaled to 0–1, must be.", low=0.0001, advanced=True),
        Number(
            "REACH_KM",
            "Reach in space (km)",
            "Farther from every observation, a cell is unknown.",
            default=REACH_KM,
            low=0.001,
            high=20_000,
            advanced=True,
        ),
        Number(
            "REACH_DAYS",
            "Reach in time (days)",
            "Longer from every observation, a day is unknown.",
            default=REACH_DAYS,
            low=0,
            high=3660,
            whole=True,
            advanced=True,
        ),
        Flag("PER_CELL", "Average the stations in each cell", "As the paper does on its 25 km grid.", advanced=True),
        *KINDS,
        *sampling_parameters(100_000, fewest_folds=0),
        RasterOutput("OUTPUT", "Snow density", "A stack in kg/m³.", required=True, legend=DENSITY),
        RasterOutput(
            "SUPPORT",
            "Support",
            "Where there is no snow, no station in reach, or a predictor beyond the stations' range.",
            usual=True,
            legend=SUPPORT,
        ),
        REPORT,
    )
    values = (
        Value("RMSE", "RMSE at held-out stations (kg/m³)"),
        Value("TOO_FAR_FRACTION", "Share of the snow that is too far from any observation"),
    )
    example = {
        "INPUT": Sample("synthetic_stations.csv"),
        "PREDICTORS": [Sample("synthetic_depth.tif"), Sample("synthetic_dem.tif")],
        "START": "2024-03-25",
        "END": "2024-03-31",
        "FOLDS": 2,
        "MAX_SAMPLES": 1500,
    }

    def compute(self, given: Given, progress: Progress) -> object:
        from ...engine.density.interpolation import interpolate_snow_density

        choices = kernel_choices(given)
        return interpolate_snow_density(
            given.INPUT,
            given.PREDICTORS or (),
            given.OUTPUT,
            method=given.METHOD,
            choices=choices.as_in_paper() if given.PRESET == "paper" else choices,
            snow_cover=given.SNOW_COVER,
            grid=given.GRID,
            extent=given.EXTENT,
            start=given.START,
            end=given.END,
            per_cell=given.PER_CELL,
            reach_km=given.REACH_KM,
            reach_days=given.REACH_DAYS,
            support=given.SUPPORT,
            progress=progress,
            **kind_options(given),
            **sampling_options(given),
        )

    def preview(self, given: Given) -> Preview:
        return table_preview(given.INPUT, given, DENSITY_COLUMNS)
