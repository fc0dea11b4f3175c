"""The predictors that stay the same all season: position, terrain, vegetation and land cover."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice

import numpy as np

from ..analysis.terrain import terrain_on
from ..io.blocks import resources, run_blocks
from ..io.grid import Grid, Window
from ..io.lattice import near_lonlat
from ..io.opening import StackInput, open_raster
from ..io.stack import Stack
from ..io.strips import strips
from ..io.tables.source import TableInput, table_files
from ..progress import Progress
from .fractions import vegetation_percent
from .land_cover import open_land_cover

COVER, FOREST = "cover_class", "forest"
POSITION, TERRAIN = ("lon", "lat"), ("elevation", "slope", "aspect")
VEGETATION = ("tree_cover", "non_tree_cover", "non_vegetated")
UNITS = {"lon": "°", "lat": "°", "elevation": "m", "slope": "°", "aspect": "°", **dict.fromkeys(VEGETATION, "%")}
# The input that each predictor comes from, as the algorithms name it.
SOURCES = {COVER: "LAND_COVER", **dict.fromkeys(TERRAIN, "DEM"), **{name: name.upper() for name in VEGETATION}}

_FLAT = -1.0  # the aspect of level ground, as in the paper's GIS
_PIXELS_PER_READ = 1_000  # along each side


@dataclass(frozen=True)
class Ancillary:
    """Rasters on any grid, all optional. `class_table` replaces the built-in table of land cover codes."""

    dem: StackInput | None = None
    land_cover: StackInput | None = None
    tree_cover: StackInput | None = None
    non_tree_cover: StackInput | None = None
    non_vegetated: StackInput | None = None
    class_table: TableInput | None = None
    legend: str = "auto"
    vegetation_unit: str | None = None


@dataclass(frozen=True)
class Ground:
    """The ancillary rasters on the grid of the brightness temperatures. `inputs` describes them for a report."""

    grid: Grid
    layers: dict[str, Stack]
    terrain: Stack | None
    files: tuple[str, ...]
    inputs: dict[str, str]
    finest_m: float

    @property
    def names(self) -> list[str]:
        return [*POSITION, *(TERRAIN if self.terrain else ()), *self.layers]

    def read(self, names: Collection[str], window: Window) -> dict[str, np.ndarray]:
        """Those of the named predictors that there are, each of the window's shape."""
        wanted = {name: stack for name, stack in self.layers.items() if name in names}
        # Tree cover is also the forest fraction, and is resampled once.
        read = {stack: stack.read(window)[0] for stack in set(wanted.values())}
        found = {name: read[stack] for name, stack in wanted.items()}
        if set(POSITION) & set(names):
            found.update(zip(POSITION, near_lonlat(self.grid, window), strict=True))
        if self.terrain and set(TERRAIN) & set(names):
            elevation, slope, aspect = self.terrain.read(window, range(len(TERRAIN)))
            aspect[np.isnan(aspect) & ~np.isnan(slope)] = _FLAT
            found.update(zip(TERRAIN, (elevation, slope, aspect), strict=True))
        return {name: values for name, values in found.items() if name in names}

    def by_window(
        self, names: Collection[str], windows: Sequence[Window], progress: Progress
    ) -> Iterator[dict[str, np.ndarray]]:
        """What `read` gives for each. There may be only one, so each is read in a strip for every core."""
        cut = [strips(window, resources().lanes) for window in windows]
        results = run_blocks(partial(self.read, names), [strip for own in cut for strip in own], progress)
        for own in cut:
            parts = [layers for _, layers in islice(results, len(own))]
            yield {name: np.concatenate([layers[name] for layers in parts]) for name in parts[0]}

    def at_cells(
        self, names: Collection[str], rows: np.ndarray, cols: np.ndarray, progress: Progress
    ) -> dict[str, np.ndarray]:
        """The same values as `read` gives, for scattered cells. Only their surroundings are read."""
        shared_out = max(Window.around(rows, cols).shape) / resources().lanes
        side = max(1, int(min(_PIXELS_PER_READ * self.finest_m / self.grid.cell_size_m, shared_out)))
        patch = rows // side * self.grid.width + cols // side
        order = np.argsort(patch, kind="stable")
        groups = np.split(order, np.flatnonzero(np.diff(patch[order])) + 1)
        found = {name: np.empty(rows.size, np.float32) for name in self.names if name in names}
        results = run_blocks(partial(_in_patch, self, names), [(rows[at], cols[at]) for at in groups], progress)
        for (_, values), at in zip(results, groups, strict=True):
            for name in found:
                found[name][at] = values[name]
        return found


def _in_patch(ground: Ground, names: Collection[str], cells: tuple[np.ndarray, np.ndarray]) -> dict[str, np.ndarray]:
    rows, cols = cells
    window = Window.around(rows, cols)
    return {name: values[rows - window.row, cols - window.col] for name, values in ground.read(names, window).items()}


def open_ground(ancillary: Ancillary, grid: Grid) -> Ground:
    """`FOREST` is the tree cover if there is one, and else the share of forest in the land cover."""
    layers: dict[str, Stack] = {}
    inputs: dict[str, str] = {}
    terrain, opened = None, []
    if ancillary.dem is not None:
        dem = open_raster(ancillary.dem)
        opened.append(dem.on(grid))
        # A shore cell that is mostly sea still has its land's terrain.
        terrain, inputs["DEM"] = terrain_on(dem, grid, min_coverage=0.01), dem.label
    for name in VEGETATION:
        if (source := getattr(ancillary, name)) is not None:
            layers[name] = vegetation_percent(source, grid, ancillary.vegetation_unit)
            inputs[name.replace("_", " ").capitalize()] = layers[name].label
    if ancillary.land_cover is not None:
        cover = open_land_cover(ancillary.land_cover, grid, ancillary.class_table, ancillary.legend)
        layers[COVER], layers[FOREST] = cover.classes, cover.forest_percent
        inputs["Land cover"] = f"{cover.classes.label}, read with the {cover.legend} legend"
    if "tree_cover" in layers:
        layers[FOREST] = layers["tree_cover"]
    opened += layers.values()
    files = [file for stack in opened for file in stack.files]
    files += table_files(ancillary.class_table)
    finest_m = min([grid.cell_size_m, *(stack.bands[0].source.grid.cell_size_m for stack in opened)])
    return Ground(grid, layers, terrain, tuple(files), inputs, finest_m)
