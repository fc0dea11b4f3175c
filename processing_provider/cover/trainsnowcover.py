from __future__ import annotations

from typing import Any

from qgis.core import QgsProcessingParameters

from ...engine.cover import settings
from ...engine.errors import InputError
from ...engine.progress import Progress
from ..algorithm import Algorithm, Given, Preview, Sample
from ..parameters.files import Files
from ..parameters.outputs import REPORT, TableOutput, Value, model_output
from ..parameters.parameter import Call
from ..parameters.places import Shapes
from ..parameters.rasters import Rasters
from ..parameters.tables import Table
from ..parameters.values import SEED, Choice, Field, Flag, Names, Number
from . import scenes


class LabelledShapes(Shapes):
    """Reads as `Labels`, by `LABEL_FIELD` and `DATE_FIELD`."""

    def convert(self, value: Any, call: Call) -> Any:
        from ...engine.cover.labels import Labels

        def named_by(field: str) -> Any:
            return Shapes.convert(self, value, Call({**call.values, self.named_by: field}, call.context))

        source = QgsProcessingParameters.parameterAsSource(self.definition(), call.values, call.context)
        present = [name.lower() for name in source.fields().names()] if source is not None else []
        usual = next((name for name in settings.LABEL_COLUMNS if name in present), settings.LABEL_COLUMNS[0])
        dates = call.values.get("DATE_FIELD")
        return Labels(named_by(call.values.get(self.named_by) or usual), named_by(dates) if dates else None)

    def files(self, value: Any) -> list[str]:
        return list(value.shapes.files)


class TrainSnowCover(Algorithm):
    """Trains your own snow cover model from labelled polygons or points on scenes, from tables of pixels, or both.

    The report scores it on whole polygons that it did not see, beside a plain threshold and the pretrained model. Use
    the model in "Map snow cover" and "Snow cover through a season".
    """

    title = "Train a snow cover model"
    page = "snow-cover-training.md"
    parameters = (
        Rasters("INPUT", "Scenes", "Those that the labels were drawn on. Pixels under a cloud mask are left out."),
        LabelledShapes("LABELS", "Labels", "Polygons or points, snow or no snow.", named_by="LABEL_FIELD", points=True),
        Field("LABEL_FIELD", "Label field", "By default one called label, class or snow.", of="LABELS"),
        Names(
            "SNOW_LABELS",
            "Labels that are snow",
            "As in 1,2. Not needed for 1 and 0, or for snow and no snow.",
            about=("LABELS", "PIXELS"),
        ),
        Table(
            "PIXELS", "Table of labelled pixels", "Columns blue, green, red, nir (0 to 1), label, and perhaps group."
        ),
        Choice(
            "METHOD",
            "Method",
            "Boosted trees, or the random forest of Yang et al. (2023): 10 trees of depth 10.",
            words=tuple(settings.PRESETS),
            default=next(iter(settings.PRESETS)),
        ),
        Flag("SENSITIVITY", "Sensitivity curves", "The paper's forest by samples, features, trees and depth."),
        Files("MORE_PIXELS", "More tables", "Other tables of labelled pixels to learn from too.", advanced=True),
        Names(
            "COLUMNS",
            "Band columns",
            "For tables with other names, as in B2,B3,B4,B8.",
            advanced=True,
            about=("PIXELS",),
        ),
        Field("DATE_FIELD", "Date field", "The day of the scene that each label is for.", of="LABELS", advanced=True),
        Number("TREES", "Trees", "By default the method's own.", low=1, high=1000, whole=True, advanced=True),
        Number("DEPTH", "Tree depth", "By default the method's own.", low=1, high=30, whole=True, advanced=True),
        Number("FOLDS", "Folds", "For validation.", default=5, low=2, high=100, whole=True, advanced=True),
        Number(
            "MAX_SAMPLES",
            "Most pixels",
            "Of more than this, a random sample is trained on.",
            default=settings.MOST_SAMPLES,
            low=100,
            whole=True,
            advanced=True,
        ),
        SEED,
        *scenes.BANDS[:4],
        *scenes.SCALING,
        scenes.MASK_TYPE.but(help="Choose none to keep labelled pixels that the mask calls cloud."),
        model_output("An ONNX file with its card."),
        TableOutput("SAMPLES", "Labelled pixels", "All of them as one table, to keep and add to."),
        REPORT,
    )
    values = (Value("F1", "F1 with whole polygons held out"),)
    example = {
        "INPUT": [Sample("synthetic_20240530_183000_00_0000_3B_AnalyticMS_SR.tif")],
        "LABELS": Sample("synthetic_training.geojson"),
    }

    def preview(self, given: Given) -> Preview | None:
        from ...engine.cover.labels import is_snow

        if not given.LABELS:
            return None
        if not given.INPUT:
            raise InputError("Choose the scenes that the labels were drawn on.")
        shapes = given.LABELS.shapes
        names = [name for number, name in enumerate(shapes.names) if number not in shapes.unnamed]
        snow = is_snow(names, given.SNOW_LABELS, given.LABELS.label)
        return Preview(f"{snow.sum()} features of snow and {(~snow).sum()} without.")

    def compute(self, given: Given, progress: Progress) -> object:
        from ...engine.cover.training import train_snow_cover

        return train_snow_cover(
            given.OUTPUT,
            scenes=given.INPUT or (),
            labels=given.LABELS,
            tables=[table for table in (given.PIXELS, *(given.MORE_PIXELS or ())) if table is not None],
            columns=given.COLUMNS,
            label_field=given.LABEL_FIELD,
            snow_labels=given.SNOW_LABELS,
            options=scenes.scene_options(given),
            method=given.METHOD,
            trees=given.TREES,
            depth=given.DEPTH,
            folds=given.FOLDS,
            most_samples=given.MAX_SAMPLES,
            curves=given.SENSITIVITY,
            seed=given.SEED,
            samples=given.SAMPLES,
            report=given.REPORT,
            progress=progress,
        )
