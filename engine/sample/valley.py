"""The synthetic valley's lidar, canopy, meadows and training polygons, and a season of scenes of its middle."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from ..io.grid import Window
from ..io.legend import Class, Classes
from ..io.writer import StackWriter
from .mountains import VALLEY, canopy_height_m, noise
from .scene import SPRING_DAY, snow_depth_cm, write_scene
from .terrain import write_polygons

CONTENTS = {
    "synthetic_canopy_height.tif": "canopy height of the valley, m, at 3 m",
    "synthetic_lidar_depth.tif": "lidar-like snow depth of the valley on the day of the scene, m",
    "synthetic_snow_map.tif": "a snow map of that day which, like any optical one, misses snow under trees",
    "synthetic_meadows.geojson": "outlines of the valley's meadows",
    "synthetic_training.geojson": "polygons on the scene, labelled snow or no snow",
    "synthetic_season": "a winter of small PlanetScope-like scenes with their masks, some of them cloudy",
    "synthetic_slopes.geojson": "two zones within those scenes",
}

SEASON = VALLEY.part(Window(176, 176, 128, 128))
SEASON_DAYS = np.arange(np.datetime64("2023-10-01"), np.datetime64("2024-07-25"), 10)
_CLOUD = (0.0, 0.0, 0.25, 0.0, 1.0, 0.0, 0.1, 0.8)
_PLOTS = 20  # across the valley; each may hold a meadow
_SNOW_MAP = Classes((Class(0, "No snow", "#b8a888"), Class(1, "Snow", "#ffffff")))


def write(folder: Path) -> None:
    x, y = np.broadcast_arrays(*VALLEY.centres())
    heights, depth_cm = canopy_height_m(x, y), snow_depth_cm(SPRING_DAY)
    for name, values in (("canopy_height", heights.round(1)), ("lidar_depth", depth_cm.round() / 100)):
        with StackWriter(folder / f"synthetic_{name}.tif", VALLEY, [name], "m") as writer:
            writer.write(values)
    trees = heights > 2
    shaded = np.roll(trees, -1, axis=0) & (noise(x, y, 9, 40) > 0)
    with StackWriter(folder / "synthetic_snow_map.tif", VALLEY, ["snow"], classes=_SNOW_MAP) as writer:
        writer.write((depth_cm > 7 + 5 * noise(x, y, 12, 41)) & ~trees & ~shaded)
    write_polygons(folder / "synthetic_meadows.geojson", VALLEY, _meadows(trees))
    write_polygons(folder / "synthetic_training.geojson", VALLEY, _training(trees, depth_cm), "label")

    (folder / "synthetic_season").mkdir()
    for number, day in enumerate(SEASON_DAYS):
        write_scene(folder / "synthetic_season", day, _CLOUD[number % len(_CLOUD)], SEASON)
    north, south = [(0.05, 0.05), (0.95, 0.05), (0.95, 0.4), (0.05, 0.6)], [(0.05, 0.95), (0.95, 0.95)]
    write_polygons(folder / "synthetic_slopes.geojson", SEASON, [("North", north), ("South", south + north[2:])])


Outline = tuple[str, list[tuple[float, float]]]


def _meadows(trees: np.ndarray) -> list[Outline]:
    """Ellipses of many sizes and shapes, wherever there are few trees."""
    rng, turn, outlines = np.random.default_rng(42), np.linspace(0, 2 * np.pi, 16, endpoint=False), []
    wooded = trees.reshape(_PLOTS, VALLEY.height // _PLOTS, _PLOTS, -1).mean(axis=(1, 3))
    for row, col in np.argwhere(wooded < 0.3):
        ring = (np.cos(turn) + 1j * rng.uniform(0.4, 1) * np.sin(turn)) * rng.uniform(0.22, 0.5)
        ring = (ring * np.exp(6j * rng.random()) + col + 0.5 + (row + 0.5) * 1j) / _PLOTS
        outlines.append(list(zip(ring.real, ring.imag, strict=True)))
    return [(f"Meadow {number}", ring) for number, ring in enumerate(outlines, 1)]


def _training(trees: np.ndarray, depth_cm: np.ndarray) -> list[Outline]:
    """Twenty squares of 24 m that are all open snow, and twenty that are all snow-free."""
    cells, outlines = VALLEY.height // 8, []
    for label, pure in (("snow", (depth_cm > 12) & ~trees), ("no snow", depth_cm == 0)):
        squares = np.argwhere(pure.reshape(cells, 8, cells, 8).all(axis=(1, 3)))
        for row, col in np.random.default_rng(43).permutation(squares)[:20]:
            corners = [(col, row), (col + 1, row), (col + 1, row + 1), (col, row + 1)]
            outlines.append((label, [(across / cells, down / cells) for across, down in corners]))
    return outlines
