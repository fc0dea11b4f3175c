"""Maps snow on one scene, file to file."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..io.areas import area_km2
from ..io.blocks import Block, cut_space, run_blocks
from ..io.grid import Extent
from ..io.legend import TRAINING_RANGE
from ..io.optical.scene import SceneInput, SceneOptions, open_scene
from ..io.staging import FilePath, Staging
from ..io.writer import Writers
from ..learning.reporting import add_card
from ..progress import SILENT, Progress
from ..report.builder import Report, shown
from ..report.maps import add_map
from .classes import HIDDEN, NO_DATA, SNOW, SNOW_MAP
from .classifier import SceneClassifier, snow_model
from .reference import Comparer, open_reference
from .settings import BRIGHTENING
from .views import cut_for_views, surroundings

_SAMPLED_PIXELS = 1_000_000  # enough for the share that lies outside the training range


@dataclass(frozen=True)
class SnowCover:
    """`snow_fraction` is of the visible area, and NaN if none is; `visible_fraction` is of the area with data."""

    snow_area_km2: float
    snow_fraction: float
    visible_fraction: float
    report: Report


@dataclass(frozen=True)
class _Mapper:
    classifier: SceneClassifier
    extras: frozenset[str]
    comparer: Comparer | None = None

    def __call__(self, block: Block) -> tuple[dict[str, np.ndarray], dict[str | int, float]]:
        """A block's rasters by name, and its tally: km² by class, and sampled pixels."""
        model, grid, window = self.classifier.model, self.classifier.scene.grid, block.window
        step = max(1, grid.height * grid.width // _SAMPLED_PIXELS)
        sampled = slice(-window.row % step, None, step)
        if self.comparer:
            reading = self.classifier.read(surroundings(window).overlap(grid.whole) or window)
            classes = self.comparer.classes(reading, window)
        else:
            reading = self.classifier.read(window)
            classes = reading.classes
        rows, cols = window.within(reading.window).slices
        rows = rows if self.extras else slice(rows.start + sampled.start, rows.stop, step)
        reflectance = reading.reflectance(model.card.names, (rows, cols))
        rasters, seen, outside = {"classes": classes}, classes <= SNOW, model.outside(reflectance)
        if "probability" in self.extras:
            snow = [entry.value for entry in model.card.classes].index(SNOW)
            rasters["probability"] = np.where(seen, model.probabilities(reflectance)[snow], np.float32(np.nan))
        if "outside" in self.extras:
            rasters["outside"] = np.where(seen, outside, np.uint8(NO_DATA))
        outside = (outside[sampled] if self.extras else outside) & seen[sampled]
        tally: dict[str | int, float] = {
            "sampled": int(np.count_nonzero(seen[sampled])),
            "outside": int(np.count_nonzero(outside)),
        }
        return rasters, tally | {one.value: area_km2(classes == one.value, grid, window) for one in SNOW_MAP.classes}


def map_snow_cover(
    source: SceneInput,
    output: FilePath,
    *,
    probability: FilePath | None = None,
    outside: FilePath | None = None,
    report: FilePath | None = None,
    options: SceneOptions | None = None,
    cloud_free: bool = False,
    reference: SceneInput | None = None,
    brightening: float = BRIGHTENING,
    extent: Extent | None = None,
    method: str = "general",
    model: FilePath | None = None,
    trust_joblib: bool = False,
    features: Sequence[str] = (),
    progress: Progress = SILENT,
) -> SnowCover:
    """Write a byte map: 0 no snow, 1 snow, 2 hidden by cloud, 255 no data.

    `probability` gets that of snow, and `outside` the pixels beyond the model's training range. With a snow-free
    `reference` scene, snow in forests is found too, by its `brightening`; `probability` remains the model's.
    """
    scene = open_scene(source, options).clipped(extent)
    classifier = SceneClassifier(scene, snow_model(model, method, trust_joblib, features), cloud_free)
    wanted = {"classes": output, "probability": probability, "outside": outside}
    styles = {"classes": SNOW_MAP, "probability": None, "outside": TRAINING_RANGE}
    labels = {"classes": "snow cover", "probability": "snow probability", "outside": "outside training range"}
    paths = {name: path for name, path in wanted.items() if path}
    inputs, comparer = [*scene.files, *([model] if model else [])], None
    if reference is not None:
        snow_free = open_reference(reference, options or SceneOptions(), scene.grid, classifier.model, cloud_free)
        comparer = Comparer(snow_free, brightening)
        inputs += snow_free.files
    mapper, tally = _Mapper(classifier, frozenset(paths) - {"classes"}, comparer), Counter[str | int]()
    with Staging([*paths.values(), report], inputs) as staging:
        with Writers(staging, scene.grid) as files:
            writers = {name: files.open(path, [labels[name]], classes=styles[name]) for name, path in paths.items()}
            cut = cut_for_views if comparer else cut_space
            blocks = cut(scene.reflectance, 80 if mapper.extras else 24)
            for block, (rasters, counted) in run_blocks(mapper, blocks, progress.part(0, 0.95)):
                tally.update(counted)
                for name, write in writers.items():
                    write(rasters[name], block)
        result = _summed_up(classifier, tally, staging[output], extent)
        if comparer:
            comparer.describe(result.report)
        result.report.save(staging, report, progress.part(0.95, 1))
    return result


def _summed_up(
    classifier: SceneClassifier, tally: Counter[str | int], written: Path, extent: Extent | None
) -> SnowCover:
    scene, model = classifier.scene, classifier.model
    areas = {one.label: float(tally[one.value]) for one in SNOW_MAP.classes}
    total, snow, hidden = sum(areas.values()), float(tally[SNOW]), float(tally[HIDDEN])
    if not total:
        where = " in the area of interest" if extent else ""
        raise InputError(f"{scene.reflectance.label} is empty: it has no valid pixels{where}. Choose another scene.")
    visible = total - hidden if hidden < total else 0.0
    if visible:
        answer = f"Snow covers {shown(snow)} km², {snow / visible:.1%} of the visible ground"
        answer += f"; cloud hides {hidden / total:.1%} of the scene." if hidden > 5e-4 * total else "."
    else:
        answer = "Cloud hides the whole scene, so its snow cover is unknown."
    report = Report(f"Snow cover: {scene.name}", answer)
    if tally["outside"] > 0.05 * tally["sampled"]:
        report.caution(
            f"{tally['outside'] / tally['sampled']:.0%} of the visible pixels are brighter or darker than anything "
            "that the model learned from. Check the scale and offset; the output “Outside training range” shows where."
        )
    if not scene.mask and not classifier.cloud_free:
        report.caution("There is no cloud mask. The shortwave infrared test misses thin cloud, ice cloud and shadow.")
    add_map(report, "Snow cover", written, SNOW_MAP)
    shares = [100 * area / total for area in areas.values()]
    report.table("Areas", {"Class": list(areas), "Area (km²)": list(areas.values()), "Share (%)": shares})
    report.text("The satellite sees the surface only: snow under evergreen canopy is mapped as no snow.")
    add_card(report, model)
    if hidden:
        report.left_out(f"{shown(hidden)} km²", "hidden by cloud, haze or their shadow")
    report.inputs = {
        "Scene": scene.reflectance.label,
        "Product": scene.product,
        "Time (UTC)": scene.time,
        "Reflectance": f"value {scene.scaling}",
        "Cloud screen": classifier.cloud_screen,
        "Pixels": f"{scene.grid.width} × {scene.grid.height}",
    }
    corners = extent and f"{extent.west:.8g}, {extent.south:.8g} to {extent.east:.8g}, {extent.north:.8g}"
    report.parameters = {"Model": model.name, "Area of interest": corners or "the whole scene"}
    unknown = float("nan")
    return SnowCover(snow if visible else unknown, snow / visible if visible else unknown, visible / total, report)
