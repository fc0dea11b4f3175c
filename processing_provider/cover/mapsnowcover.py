from __future__ import annotations

from ...engine.cover.classes import SNOW_MAP
from ...engine.io.legend import SHARE, TRAINING_RANGE
from ...engine.progress import Progress
from ..algorithm import Algorithm, Given, Preview, Sample
from ..parameters.outputs import REPORT, RasterOutput, Value
from ..parameters.places import EXTENT
from ..parameters.rasters import Raster
from . import scenes


class MapSnowCover(Algorithm):
    """Maps snow on a PlanetScope, Sentinel-2, Landsat or HLS scene with a pretrained model.

    For a product with one file per band, choose any one of them: the others, the scale and the cloud mask are found.
    The map has 0 for no snow, 1 for snow, 2 where cloud hides the ground and 255 for no data.
    """

    title = "Map snow cover"
    page = "snow-cover.md"
    parameters = (
        Raster("INPUT", "Scene", "Surface reflectance with blue, green, red and near-infrared bands.", required=True),
        scenes.MASK,
        scenes.CLOUD_FREE,
        scenes.REFERENCE,
        EXTENT,
        *scenes.BANDS,
        *scenes.SCALING,
        scenes.MASK_TYPE,
        *scenes.SNOW_MODEL,
        scenes.BRIGHTENING,
        RasterOutput("OUTPUT", "Snow cover", "No snow, snow, or hidden by cloud.", legend=SNOW_MAP, required=True),
        RasterOutput("PROBABILITY", "Snow probability", "From 0 to 1, where the ground is visible.", legend=SHARE),
        RasterOutput(
            "OUTSIDE",
            "Outside training range",
            "1 where a band is beyond anything that the model learned from.",
            legend=TRAINING_RANGE,
            advanced=True,
        ),
        REPORT,
    )
    values = (
        Value("SNOW_AREA_KM2", "Snow area (km²)"),
        Value("SNOW_FRACTION", "Snow's share of the visible ground"),
        Value("VISIBLE_FRACTION", "Visible share of the scene"),
    )
    example = {"INPUT": Sample("synthetic_20240530_183000_00_0000_3B_AnalyticMS_SR.tif")}

    def compute(self, given: Given, progress: Progress) -> object:
        from ...engine.cover.mapping import map_snow_cover

        return map_snow_cover(
            given.INPUT,
            given.OUTPUT,
            probability=given.PROBABILITY,
            outside=given.OUTSIDE,
            report=given.REPORT,
            options=scenes.scene_options(given),
            cloud_free=given.CLOUD_FREE,
            reference=given.REFERENCE,
            brightening=given.BRIGHTENING,
            extent=given.EXTENT,
            **scenes.model_choice(given),
            progress=progress,
        )

    def preview(self, given: Given) -> Preview:
        from ...engine.cover.classifier import SceneClassifier, snow_model
        from ...engine.io.optical.scene import open_scene

        scene = open_scene(given.INPUT, scenes.scene_options(given)).clipped(given.EXTENT)
        screen = SceneClassifier(scene, snow_model(), given.CLOUD_FREE).cloud_screen
        when = f" of {scene.time.day} {scene.time:%b %Y}" if scene.time else ""
        bands = scene.reflectance.bands
        numbers = {band.name.upper(): band.index + 1 for band in bands} if len(scene.reflectance.files) == 1 else {}
        size = f"{scene.grid.width:,} × {scene.grid.height:,} pixels"
        return Preview(f"{scene.product}{when}, {size}. Cloud screen: {screen}.", numbers)
