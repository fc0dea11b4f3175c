import numpy as np
import pytest

from nivalis.engine.io.areas import cell_areas_m2
from nivalis.engine.io.crs import geocentric_m
from nivalis.engine.io.grid import Grid, Window
from nivalis.engine.io.lattice import near_lonlat
from nivalis.engine.io.netcdf_grid import EASE_NORTH


@pytest.mark.parametrize("corner", [(4e6, 5e5), (-1.5e5, 1.5e5), (8.9e6, 9.1e6)], ids=["Asia", "pole", "Earth's edge"])
def test_positions_are_within_metres_however_the_grid_is_cut(corner):
    grid = Grid("EPSG:6931", *corner, 3125, 3125, 100, 100)
    found, exact = near_lonlat(grid, grid.whole), np.array(grid.lonlat())

    np.testing.assert_array_equal(np.isnan(found), np.isnan(exact))
    assert np.nanmax(np.linalg.norm(geocentric_m(*found.astype(float)) - geocentric_m(*exact), axis=-1)) < 25
    np.testing.assert_array_equal(near_lonlat(grid, Window(13, 41, 20, 9)), found[:, 13:33, 41:50])


def test_cells_of_an_equal_area_grid_on_a_sphere_have_the_ellipsoids_area():
    grid = Grid(EASE_NORTH, -9e6, 1e6, 25_000, 25_000, 60, 400)
    squared_sine, e2 = np.sin(np.radians(grid.lonlat()[1])) ** 2, 0.00669437999014

    expected = 25_000**2 * (6378137 / 6371228) ** 2 * (1 - e2) / (1 - e2 * squared_sine) ** 2
    np.testing.assert_allclose(cell_areas_m2(grid), expected, rtol=2e-5)
