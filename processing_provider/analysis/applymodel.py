from __future__ import annotations

from ...engine.errors import InputError
from ...engine.io.legend import SHARE, TRAINING_RANGE
from ...engine.progress import Progress
from ..algorithm import Algorithm, Given, Preview, Sample
from ..parameters.files import Folder, model_parameters
from ..parameters.outputs import REPORT, RasterOutput, Value
from ..parameters.places import EXTENT
from ..parameters.rasters import Raster, Rasters, layer_or_folder
from ..parameters.values import Names, Text


class ApplyModel(Algorithm):
    """Maps any classifier or regressor that looks at one pixel at a time, from an ONNX or a joblib file.

    Each feature of the model is found by its name: that of a band, of a variable, or of a file with one band. It is
    converted to the model's unit and brought to the grid of the main raster. Dated rasters give a map per date.
    """

    title = "Apply a model to rasters"
    page = "models.md"
    parameters = (
        Raster("INPUT", "Raster", "Bands named like the model's features, or a dated stack. It sets the grid."),
        Folder("FOLDER", "Or a folder of files", "Files as they were delivered, in place of the layer."),
        Rasters("RASTERS", "Further rasters", "The model's other features, static or dated, on any grids."),
        *model_parameters("A model trained here, or an ONNX or joblib file from other software.", required=True),
        EXTENT,
        Names(
            "BANDS",
            "Names of the bands",
            "A name for each band of the main raster and then of the further ones, as in blue,green,red,nir.",
            by_place=True,
            advanced=True,
            about=("INPUT", "FOLDER", "RASTERS"),
        ),
        Names(
            "FEATURES",
            "Model's features",
            "For a model that does not name them: the columns that it was trained on, in order.",
            advanced=True,
            about=("MODEL",),
        ),
        Names(
            "UNITS",
            "Units of the rasters",
            "For rasters that do not state theirs, as in depth=cm,elevation=m.",
            advanced=True,
            about=("INPUT", "FOLDER", "RASTERS"),
        ),
        Text("PART", "Part", "Which part to run, of a file that holds several.", advanced=True, about=("MODEL",)),
        RasterOutput("OUTPUT", "Prediction", "The estimate or the class.", required=True, legend=lambda it: it.legend),
        RasterOutput(
            "PROBABILITY",
            "Probabilities",
            "Of a classifier: a band per class, or for each date the probability of the likeliest class.",
            legend=SHARE,
        ),
        RasterOutput(
            "OUTSIDE",
            "Outside the training range",
            "1 where a feature is beyond what the model was trained on, else 0.",
            legend=TRAINING_RANGE,
            usual=True,
        ),
        REPORT,
    )
    values = (
        Value("MAPPED_FRACTION", "Share of the cells with an answer"),
        Value("OUTSIDE_FRACTION", "Share of those outside the training range"),
    )
    example = {
        "INPUT": Sample("synthetic_depth.tif"),
        "RASTERS": [Sample("synthetic_dem.tif")],
        "MODEL": Sample("synthetic_swe_model.onnx"),
    }

    def compute(self, given: Given, progress: Progress) -> object:
        from ...engine.analysis.model_maps import apply_model

        return apply_model(
            layer_or_folder(given),
            given.MODEL,
            given.OUTPUT,
            rasters=given.RASTERS or (),
            bands=given.BANDS,
            units=_units(given.UNITS),
            features=given.FEATURES,
            part=given.PART,
            trust_joblib=given.TRUST_JOBLIB,
            extent=given.EXTENT,
            probability=given.PROBABILITY,
            outside=given.OUTSIDE,
            report=given.REPORT,
            progress=progress,
        )

    def preview(self, given: Given) -> Preview:
        from ...engine.analysis.model_inputs import model_inputs
        from ...engine.analysis.model_maps import chosen_part
        from ...engine.learning.loading import load_model

        model = load_model(given.MODEL, trust_joblib=given.TRUST_JOBLIB, feature_names=given.FEATURES)
        model, sources = chosen_part(model, given.PART), [layer_or_folder(given), *(given.RASTERS or ())]
        inputs = model_inputs(model, sources, band_names=given.BANDS, stated_units=_units(given.UNITS))
        found = ", ".join(f"{name} from {stack.label}" for name, stack in inputs.stacks.items())
        return Preview(f"{model.card.title or model.name} takes {found}.")


def _units(entries: list[str]) -> dict[str, str]:
    pairs = [[side.strip() for side in entry.split("=")] for entry in entries]
    if any(len(pair) != 2 or not all(pair) for pair in pairs):
        raise InputError(f"UNITS is {','.join(entries)!r}, but must pair features with units, as in depth=cm.")
    return dict(pairs)
