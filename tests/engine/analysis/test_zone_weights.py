import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from osgeo import ogr

from nivalis.engine.analysis.zones import zones_on
from nivalis.engine.errors import InputError
from nivalis.engine.io.grid import Grid, Window
from nivalis.engine.io.netcdf_grid import EASE_NORTH
from nivalis.engine.io.zones import Zones, read_zones

# Equal in area, so that a cell is 100 m².
GRID = Grid("EPSG:6931", 0, 60, 10, 10, 6, 7)


def box(west, south, east, north):
    return ogr.CreateGeometryFromWkt(
        f"POLYGON(({west} {south},{east} {south},{east} {north},{west} {north},{west} {south}))"
    )


def zones(*shapes, names=None, crs=GRID.crs):
    return Zones(tuple(names or map(str, range(len(shapes)))), tuple(bytes(one.ExportToWkb()) for one in shapes), crs)


def shares(cover, zone=0, window=None):
    weights, window = cover.weights(window), window or cover.grid.whole
    own = weights.zone == zone
    return np.bincount(weights.cell[own], weights.fraction[own], window.height * window.width).reshape(window.shape)


@given(st.integers(0, 10_000))
def test_shares_equal_geos_intersections(seed):
    random = np.random.default_rng(seed)
    turn, radii = np.linspace(0, 2 * np.pi, 9)[:-1] * random.choice([-1, 1]), random.uniform(12, 55, 8)
    x, y = (random.uniform(15, 50) + radii * np.array([np.cos(turn), np.sin(turn)])).round(random.integers(0, 3))
    star = ogr.CreateGeometryFromWkt(f"POLYGON(({','.join(f'{x[at]} {y[at]}' for at in [*range(8), 0])}))")
    shape = star.Difference(box(28, 20, 40, 33))
    cover = zones_on(zones(box(1, 1, 2, 2), shape), GRID)
    cells = [[box(col * 10, 50 - row * 10, col * 10 + 10, 60 - row * 10) for col in range(7)] for row in range(6)]
    parts = [[shape.Intersection(cell) for cell in row] for row in cells]
    expected = np.array([[part.GetArea() if part.GetDimension() == 2 else 0 for part in row] for row in parts]) / 100
    np.testing.assert_allclose(shares(cover, 1), expected, atol=1e-8)
    np.testing.assert_allclose(shares(cover, 1, Window(2, 3, 3, 2)), expected[2:5, 3:5], atol=1e-8)


def test_overlapping_tiny_shared_and_distant_zones():
    shapes = [box(0, 40, 20, 60), box(10, 50, 30, 60), box(1, 1, 3, 2), box(0, 40, 15, 50), box(900, 0, 910, 10)]
    cover = zones_on(zones(*shapes, names="abcad"), GRID)
    values = np.arange(42.0).reshape(1, 6, 7)
    values[0, 0, 2] = np.nan
    for windows in ([GRID.whole], [Window(0, 0, 6, 1), Window(0, 1, 1, 6), Window(1, 1, 5, 6)]):
        pieces = [values[:, one.row : one.row + one.height, one.col : one.col + one.width] for one in windows]
        total, observed = np.sum([cover.weights(one).sums(own) for one, own in zip(windows, pieces, strict=True)], 0)
        np.testing.assert_allclose(total[0], [4 * 400, 100, 35 * 2, 0], rtol=1e-4)
        np.testing.assert_allclose(observed[0], [400, 100, 2, 0], rtol=1e-4)
    np.testing.assert_allclose(cover.perimeter_m, [80, 60, 6, 40], rtol=1e-3)
    np.testing.assert_allclose(cover.weights().class_areas(values[0] % 7, 2)[0], [200, 200], rtol=1e-4)


def test_thousands_of_zones_keep_their_own_cells():
    grid = Grid(GRID.crs, 0, 500, 10, 10, 50, 50)
    cover = zones_on(zones(*(box(x, y - 5, x + 10, y) for y in range(500, 0, -10) for x in range(0, 500, 10))), grid)
    weights = cover.weights()
    assert weights.zone.tolist() == weights.cell.tolist() == list(range(2500))
    np.testing.assert_allclose(weights.fraction, 0.5)


def test_a_zone_across_the_seam_of_a_global_grid():
    cover = zones_on(zones(box(-10, 40, 20, 50), crs="EPSG:4326"), Grid("EPSG:4326", 0, 50, 10, 10, 1, 36))
    assert shares(cover)[0] == pytest.approx([1, 1, *[0] * 33, 1])
    assert cover.weights().area_m2.sum() == pytest.approx(cover.area_m2[0], rel=3e-3)


def test_zones_elsewhere_and_points_are_refused():
    with pytest.raises(InputError, match="lies on the raster"):
        zones_on(zones(box(900, 0, 910, 10)), GRID)
    with pytest.raises(InputError, match="no polygons"):
        zones_on(zones(ogr.CreateGeometryFromWkt("POINT(5 5)")), GRID)


@pytest.mark.parametrize(
    "grid",
    [
        Grid(EASE_NORTH, -9036842.762, 9036842.763, 25067.525, 25067.525, 721, 721),
        Grid("EPSG:4326", 0, 90, 0.25, 0.25, 360, 1440),
        Grid("EPSG:3857", -13e6, 56e5, 5000, 5000, 300, 300),
    ],
)
def test_100_mm_over_the_upper_colorado(data, grid):
    cover = zones_on(read_zones(data("density/grids-western-us/HUC2.geojson"), "HUC2"), grid)
    litres, _ = cover.weights().sums(np.full(grid.shape, 100.0))
    region = cover.names.index("14")
    assert (litres[region] / 1e12, cover.area_m2[region] / 1e10) == pytest.approx((29.36, 29.36), abs=0.005)
