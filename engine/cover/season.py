"""Maps snow through a season of scenes: a dated stack, duration, melt-out, and a curve per zone."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..analysis.zones import ZoneCover, zones_on
from ..errors import InputError
from ..io import crs as systems
from ..io.blocks import Block, resources, run_blocks
from ..io.grid import Extent, Grid, Window
from ..io.optical.scene import SceneInput, SceneOptions
from ..io.staging import FilePath, Staging
from ..io.tables.writing import write_table
from ..io.wording import counted
from ..io.writer import Write, Writers
from ..io.zones import ZoneInput, read_zones
from ..progress import SILENT, Progress
from ..report.builder import Report
from ..report.maps import add_map
from .catalogue import Catalogue, SeasonInput, open_catalogue
from .classifier import snow_model
from .curves import Curves, season_report
from .daily import SeasonMapper
from .melt import Melt, Winter, winters
from .reference import open_reference
from .settings import BRIGHTENING, DAILY_SNOW, DURATION, MELT_OUT, MIN_VISIBLE
from .views import PlacedScene, cut_for_views

WHOLE_AREA = "all"


@dataclass(frozen=True)
class Season:
    report: Report
    curves: Curves
    scenes: int
    usable_days: int


def snow_cover_season(
    source: SeasonInput,
    output: FilePath,
    *,
    zones: ZoneInput | None = None,
    reference: SceneInput | None = None,
    stack: FilePath | None = None,
    duration: FilePath | None = None,
    melt_out: FilePath | None = None,
    report: FilePath | None = None,
    extent: Extent | None = None,
    min_visible: float = MIN_VISIBLE,
    brightening: float | None = BRIGHTENING,
    options: SceneOptions | None = None,
    cloud_free: bool = False,
    method: str = "general",
    model: FilePath | None = None,
    trust_joblib: bool = False,
    features: Sequence[str] = (),
    progress: Progress = SILENT,
) -> Season:
    """From a folder or a list of scenes to a table of `zone`, `date`, `snow_fraction` and `visible_fraction`.

    The rasters cover the zones, or without any, all the scenes. With no `brightening` the pixel model decides alone.
    """
    options, shapes = options or SceneOptions(), None if zones is None else read_zones(zones)
    pixel_model = snow_model(model, method, trust_joblib, features)
    wanted = [area for area in (shapes and shapes.extent, extent) if area]
    catalogue = open_catalogue(source, options, cloud_free, wanted, progress.part(0, 0.1))
    grid, cover = catalogue.grid, zones_on(shapes, catalogue.grid) if shapes else None
    area = _area(grid, cover, extent)
    by_day = defaultdict(list)
    for day, scene in zip(catalogue.days, catalogue.scenes, strict=True):
        by_day[day].append(PlacedScene.of(scene, grid, pixel_model, cloud_free))
    days = np.array(sorted(by_day))
    years = winters(days, grid.centre_lonlat[1])
    snow_free = None if reference is None else open_reference(reference, options, grid, pixel_model, cloud_free)
    scenes = tuple(tuple(by_day[day]) for day in sorted(by_day))
    melting = tuple(years) if duration or melt_out else ()
    mapper = SeasonMapper(grid, scenes, snow_free, brightening, cover, melting, resources().block_bytes)

    inputs = [*catalogue.files, *(shapes.files if shapes else ()), *(snow_free.files if snow_free else ())]
    with Staging([output, stack, duration, melt_out, report], [*inputs, *([model] if model else [])]) as staging:
        with Writers(staging, grid.part(area)) as files:
            writers = (
                files.open(stack, list(days), variable="snow_cover", classes=DAILY_SNOW),
                files.open(duration, *_bands(Melt._fields[:2], years)),
                files.open(melt_out, *_bands(Melt._fields[2:], years)),
            )
            verdict_m2, imaged_m2 = _map(mapper, area, writers, progress.part(0.1, 0.93))
        if not imaged_m2:
            raise InputError(f"The scenes, such as {catalogue.scenes[0].name}, are all empty there. Choose others.")
        names, zone_m2 = (cover.names, cover.area_m2) if cover else ((WHOLE_AREA,), np.array([imaged_m2]))
        curves = Curves(names, days, verdict_m2, zone_m2, min_visible)
        write_table(staging[output], curves.table())
        summary = season_report(curves, years)
        _describe(summary, catalogue, mapper, min_visible)
        fullest = int(np.argmax([len(winter.day_numbers) for winter in years]))
        if duration:
            add_map(summary, f"Snow duration, {years[fullest].year}", staging[duration], DURATION, fullest)
        if melt_out:
            add_map(summary, f"Melt-out, {years[fullest].year}", staging[melt_out], MELT_OUT, fullest)
        summary.save(staging, report, progress.part(0.93, 1))
    return Season(summary, curves, len(catalogue.scenes), int(np.isfinite(curves.snow_fraction).any(axis=1).sum()))


def _area(grid: Grid, cover: ZoneCover | None, extent: Extent | None) -> Window:
    area, chosen = cover.window if cover else grid.whole, grid.covering(extent) if extent else grid.whole
    if (both := chosen and area.overlap(chosen)) is None:
        raise InputError("The area of interest does not meet the zones. Check its coordinates and its CRS.")
    return both


def _map(mapper: SeasonMapper, area: Window, writers: Sequence[Write], progress: Progress) -> tuple[np.ndarray, float]:
    """Writes the stack, the duration and the melt-out, and adds up the blocks' areas."""
    first = mapper.days[0][0].classifier.scene
    blocks = cut_for_views(first.reflectance, len(mapper.days) + 16 * len(mapper.winters), area)
    verdict_m2, imaged_m2 = np.zeros(()), 0.0
    for block, found in run_blocks(mapper, blocks, progress):
        for write, values in zip(writers, (found.classes, found.melts[:2], found.melts[2:]), strict=True):
            write(values, Block(block.window.within(area), block.bands))
        verdict_m2, imaged_m2 = verdict_m2 + found.verdict_m2, imaged_m2 + found.imaged_m2
    return verdict_m2, imaged_m2


def _bands(names: Sequence[str], years: Sequence[Winter]) -> tuple[list[str], list[str]]:
    """Names and units. Names end in the water year if there are several."""
    endings = [f"_{winter.year}" for winter in years] if len(years) > 1 else [""]
    bands = [(name, ending) for name in names for ending in endings]
    return [*map("".join, bands)], ["day of year" if name == "melt_out_day" else "days" for name, _ in bands]


def _describe(report: Report, catalogue: Catalogue, mapper: SeasonMapper, min_visible: float) -> None:
    if catalogue.left_out:
        report.caution(f"Left out: {counted(len(catalogue.left_out), 'scene')}. {': '.join(catalogue.left_out[0])}")
    report.omissions += catalogue.left_out
    if mapper.reference and mapper.reference.caution:
        report.caution(mapper.reference.caution)
    if moved := sum(not systems.same(scene.grid.crs, mapper.grid.crs) for scene in catalogue.scenes):
        report.text(f"{counted(moved, 'scene')} in another CRS went onto the others' grid by nearest neighbour.")
    report.inputs = {
        "Scenes": f"{len(catalogue.scenes)} on {len(mapper.days)} days",
        "Products": sorted({scene.product for scene in catalogue.scenes}),
        "Grid": f"{mapper.grid.cell_size_m:g} m in {systems.reference(mapper.grid.crs).GetName()}",
        "Snow-free reference": mapper.reference and mapper.reference.label,
    }
    report.parameters = {
        "Model": mapper.days[0][0].classifier.model.name,
        "Brightening for snow in forests": mapper.brightening or "not used",
        "Least visible share": min_visible,
    }
