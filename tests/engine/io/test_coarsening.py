import numpy as np
import pytest

from nivalis.engine.io.crs import LONLAT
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
