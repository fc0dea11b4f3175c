import numpy as np
import pytest

from nivalis.engine.io.crs import LONLAT, transform
from nivalis.engine.io.grid import Grid, Window
from nivalis.engine.io.stack import Stack

UTM = "EPSG:32613"
VALUES = np.random.default_rng(0).random((100, 100))


def test_a_cell_that_overhangs_the_raster_gets_the_mean_of_its_part():
    stack = Stack.from_array(VALUES, Grid(UTM, 400_000, 4_500_000, 100, 100, 100, 100))
    coarse = stack.on(Grid(UTM, 397_000, 4_503_000, 4000, 4000, 4, 4))

    padded = np.pad(VALUES, 30, constant_values=np.nan).reshape(4, 40, 4, 40)
    np.testing.assert_allclose(coarse.read()[0], np.nanmean(padded, axis=(1, 3)), rtol=1e-5)
    np.testing.assert_array_equal(coarse.read(Window(3, 0, 1, 1)), coarse.read()[:, 3:, :1])


@pytest.mark.parametrize(
    "fine", [Grid(UTM, 400_000, 4_500_000, 1, 1, 100, 100), Grid(LONLAT, -106, 40, 0.001, 0.001, 100, 100)]
)
@pytest.mark.parametrize("cell", [Grid(UTM, 300_000, 4_600_000, 5e5, 5e5, 1, 1), Grid(LONLAT, -110, 44, 5, 5, 1, 1)])
def test_a_cell_far_larger_than_the_raster_gets_its_mean_or_its_commonest_value(fine, cell):
    assert Stack.from_array(VALUES, fine).on(cell).read().item() == pytest.approx(VALUES.mean(), abs=2e-3)
    assert Stack.from_array(np.where(VALUES < 0.3, 1.0, 7), fine).on(cell, "mode").read().item() == 7


@pytest.mark.parametrize("lon", [21, 45, 90, -135])
@pytest.mark.parametrize("degrees", [True, False])
def test_a_turned_grid_gets_what_lies_in_each_of_its_cells(lon, degrees):
    zone = f"EPSG:{32601 + (lon + 180) // 6}"
    x, y = map(float, transform(lon, 50, LONLAT, zone))
    fine = Grid(zone, x - 40_000, y + 40_000, 250, 250, 320, 320)
    fine = Grid(LONLAT, lon - 0.6, 50.4, 0.003, 0.0025, 320, 400) if degrees else fine
    x, y = map(float, transform(lon, 50, LONLAT, "EPSG:6931"))
    polar = Grid("EPSG:6931", x - 18_750, y + 18_750, 6250, 6250, 6, 6)
    down, across = np.indices(fine.shape)
    values = np.sin(down / 9) * np.cos(across / 7) + np.sin((down + across) / 13)
    rows, cols = polar.position(*fine.centres(), fine.crs)
    inside = polar.holds(rows, cols)
    cells = rows[inside].astype(int) * 6 + cols[inside].astype(int)
    mean, share = (np.bincount(cells, one[inside]) / np.bincount(cells) for one in (values, values > 0))

    coarse = Stack.from_array(values, fine).on(polar)
    np.testing.assert_allclose(coarse.read().ravel(), mean, atol=0.04)
    np.testing.assert_array_equal(coarse.read(Window(4, 1, 1, 2)), coarse.read()[:, 4:5, 1:3])
    commonest, clear = Stack.from_array(values > 0, fine).on(polar, "mode").read().ravel(), abs(share - 0.5) > 0.03
    np.testing.assert_array_equal(commonest[clear], share[clear] > 0.5)
