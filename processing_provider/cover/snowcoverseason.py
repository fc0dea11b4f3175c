from __future__ import annotations

from typing import Any

from ...engine.cover import settings
from ...engine.errors import InputError
from ...engine.progress import SILENT, Progress
from ..algorithm import Algorithm, Given, Preview, Sample
from ..parameters.files import Folder
from ..parameters.outputs import REPORT, RasterOutput, TableOutput, Value
from ..parameters.places import EXTENT, zone_parameters
from ..parameters.rasters import Rasters, layer_or_folder
from ..parameters.values import Flag, Number
from . import scenes


class SnowCoverSeason(Algorithm):
    """Follows snow through a season of scenes: each zone's snow fraction by day, snow duration and melt-out.

    Snow in forests is found by how much each pixel has brightened over its own snow-free state, so include scenes from
    before or after the snow, or give a snow-free reference scene. A day on which too little of a zone can be seen has
    no fraction.
    """

    title = "Snow cover through a season"
    page = "snow-cover-season.md"
    parameters = (
        Folder("FOLDER", "Folder of scenes", "An order as it was delivered, with its masks. Subfolders are read too."),
        *zone_parameters("Basins, stands or plots. By default, all the ground that the scenes cover."),
        scenes.REFERENCE,
        EXTENT,
        Rasters("INPUT", "Or single scenes", "Dated scenes, in place of the folder.", advanced=True),
        Number(
            "MIN_VISIBLE",
            "Least visible share",
            "A zone has a snow fraction on a day when this share of it can be seen.",
            default=settings.MIN_VISIBLE,
            low=0,
            high=1,
            advanced=True,
        ),
        Flag("FOREST", "Find snow in forests", "Untick to use the pixel model alone.", default=True, advanced=True),
        scenes.BRIGHTENING,
        Flag("CLOUD_FREE", "Scenes without a mask are cloud-free", "Otherwise they are left out.", advanced=True),
        *scenes.BANDS,
        *scenes.SCALING,
        *scenes.SNOW_MODEL,
        TableOutput("OUTPUT", "Snow fraction by zone and day", "With the share that was visible.", required=True),
        RasterOutput(
            "STACK",
            "Daily snow maps",
            "A band per day: 0 no snow, 1 snow, 2 hidden or unknown, 255 no data.",
            legend=settings.DAILY_SNOW,
            usual=True,
        ),
        RasterOutput("DURATION", "Snow duration", "Days, and their uncertainty.", legend=settings.DURATION, usual=True),
        RasterOutput("MELT_OUT", "Melt-out", "Day of the year, and ± days.", legend=settings.MELT_OUT, usual=True),
        REPORT,
    )
    values = (Value("SCENES", "Scenes used"), Value("USABLE_DAYS", "Days with a snow fraction"))
    example = {"FOLDER": Sample("synthetic_season"), "ZONES": Sample("synthetic_slopes.geojson")}

    def preview(self, given: Given) -> Preview:
        from ...engine.cover.catalogue import open_catalogue
        from ...engine.io.wording import period_text

        areas = [area for area in (given.ZONES and given.ZONES.extent, given.EXTENT) if area]
        found = open_catalogue(layer_or_folder(given), scenes.scene_options(given), given.CLOUD_FREE, areas, SILENT)
        days, masked = found.days, sum(bool(scene.mask) for scene in found.scenes)
        masks = "with cloud masks" if masked == len(days) else f"{masked} with a cloud mask"
        rest = f"; {len(found.left_out)} left out" if found.left_out else ""
        return Preview(f"{len(days)} scenes, {period_text(days[0], days[-1])}, {masks}{rest}.")

    def compute(self, given: Given, progress: Progress) -> Any:
        from ...engine.cover.season import snow_cover_season

        if given.REFERENCE and not given.FOREST:
            raise InputError("A reference scene serves to find snow in forests. Tick FOREST, or leave it out.")
        return snow_cover_season(
            layer_or_folder(given),
            given.OUTPUT,
            zones=given.ZONES,
            reference=given.REFERENCE,
            stack=given.STACK,
            duration=given.DURATION,
            melt_out=given.MELT_OUT,
            report=given.REPORT,
            extent=given.EXTENT,
            min_visible=given.MIN_VISIBLE,
            brightening=given.BRIGHTENING if given.FOREST else None,
            options=scenes.scene_options(given),
            cloud_free=given.CLOUD_FREE,
            **scenes.model_choice(given),
            progress=progress,
        )
