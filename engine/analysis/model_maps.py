"""Maps any pixelwise classifier or regressor, with its probabilities and where it left its training range."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence

from ..errors import InputError, ModelError
from ..io.blocks import cut_time, run_blocks
from ..io.grid import Extent
from ..io.legend import QUANTITY, TRAINING_RANGE, Class, Classes, Legend
from ..io.opening import StackInput
from ..io.staging import FilePath, Staging
from ..io.writer import Write, Writers
from ..learning.loading import load_model
from ..learning.model import Model
from ..learning.reporting import add_card
from ..progress import SILENT, Progress
from ..report.builder import shown
from .model_blocks import Mapper
from .model_inputs import ModelInputs, model_inputs
from .model_report import ModelMap, add_maps, describe_map

_COLOURS = ("#b9a47e", "#2b6cb0", "#3a9470", "#dd7a22", "#b5446e", "#7b62b3", "#4aa8c9", "#e3c93f", "#4d5661")


def apply_model(
    source: StackInput,
    model: Model | FilePath,
    output: FilePath,
    *,
    rasters: Sequence[StackInput] = (),
    bands: Sequence[str] = (),
    units: Mapping[str, str] | None = None,
    features: Sequence[str] = (),
    part: str | None = None,
    trust_joblib: bool = False,
    extent: Extent | None = None,
    probability: FilePath | None = None,
    outside: FilePath | None = None,
    report: FilePath | None = None,
    progress: Progress = SILENT,
) -> ModelMap:
    """Features are found by name in `source` and `rasters`, and the result has the grid of `source`.

    `bands` name the bands of `source` and then of `rasters`; `features` name the columns of a model that does not.
    `units` are the user's word for the unit of a feature's raster. With dated rasters, the result has a band per
    date that all of them have.
    """
    if not isinstance(model, Model):
        model = load_model(model, trust_joblib=trust_joblib, feature_names=features)
    model = chosen_part(model, part)
    card = model.card
    if probability and not card.classes:
        raise ModelError(f"{model.name} estimates a quantity and has no probabilities. Leave PROBABILITY empty.")
    inputs = model_inputs(
        model, [source, *rasters], band_names=bands, stated_units=units, extent=extent, progress=progress.part(0, 0.05)
    )
    leading, legend = inputs.leading, _legend(model)
    dates = list(leading.dates) if leading.is_dated else []
    name = card.target or ("class" if card.classes else "prediction")
    counts: Counter[object] = Counter()
    files: list[FilePath] = [*inputs.files, *([model.path] if model.path else [])]
    with Staging([output, probability, outside, report], files) as staging:
        with Writers(staging, leading.grid) as opened:

            def writer(path: FilePath | None, names: list[str], unit: str, scale: Legend) -> Write:
                variable, classes = names[0] if dates else "", scale if isinstance(scale, Classes) else None
                return opened.open(path, dates or names, unit, variable=variable, classes=classes)

            writers = [
                writer(output, [name], card.unit, legend),
                writer(probability, ["probability"] if dates else [one.label for one in card.classes], "", QUANTITY),
                writer(outside, ["outside"], "", TRAINING_RANGE),
            ]
            blocks = cut_time(leading, 8 * len(card.features) + 8 * len(card.classes) + 24)
            work = Mapper(model, inputs.stacks, bool(probability))
            for block, piece in run_blocks(work, blocks, progress.part(0.05, 0.95)):
                counts.update(piece.counts)
                for write, values in zip(writers, piece, strict=False):
                    write(values, block)  # type: ignore[arg-type]
        _refuse_nonsense(model, inputs, counts)
        result = describe_map(model, inputs, counts, legend)
        add_maps(result, inputs, staging[output], staging[outside] if outside else None)
        add_card(result.report, model)
        result.report.parameters = {
            "Area of interest": "a rectangle" if extent else "everything",
            "Part": part,
            "Names given to the bands": bands or None,
            "Names given to the features": features or None,
            "Units given": [f"{name}: {unit}" for name, unit in (units or {}).items()] or None,
        }
        result.report.save(staging, report, progress.part(0.95, 1))
    return result


def chosen_part(model: Model, part: str | None) -> Model:
    if not part and model.card.parts and not model.card.route_by:
        names = ", ".join(one.name for one in model.card.parts)
        raise ModelError(f"{model.name} holds several models side by side. Choose one (PART): {names}.")
    return model.part(part) if part else model


def _legend(model: Model) -> Legend:
    classes = [
        Class(entry.value, entry.label, entry.colour or _COLOURS[place % len(_COLOURS)])
        for place, entry in enumerate(model.card.classes)
    ]
    return Classes(tuple(classes)) if classes else QUANTITY


def _refuse_nonsense(model: Model, inputs: ModelInputs, counts: Counter[object]) -> None:
    if not counts["mapped"]:
        empty = [f"{name} ({stack.label})" for name, stack in inputs.stacks.items() if not counts["known", name]]
        cause = f"{', '.join(empty)} has no data there" if empty else "no cell has all of its features"
        cause += f", or a {model.card.route_by} that it serves" if model.card.route_by and not empty else ""
        raise InputError(f"{model.name} gives no answer anywhere: {cause}. Check the rasters and the area.")
    for feature in model.card.features:
        if counts["far", feature.name] > counts["mapped"] / 2:
            raise InputError(
                f"{model.name} was trained on {feature.name} from {shown(feature.low)} to {shown(feature.high)}, and "
                f"most of {inputs.stacks[feature.name].label} is far beyond that. It seems to be in another unit, or "
                "packed without a stated scale. Convert it first, with the raster calculator for instance."
            )
