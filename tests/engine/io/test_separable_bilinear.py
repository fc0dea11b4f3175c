import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from nivalis.engine.io.grid import Grid, Window
from nivalis.engine.io.stack import Stack

COARSE = Grid("EPSG:6931", 0, 0, 6250, 6250, 9, 11)


@given(st.integers(0, 99), st.sampled_from([0, 0.2]), st.sampled_from([1250, 3125, 5000]), st.integers(-9000, 9000))
def test_a_finer_grid_gets_what_its_points_would_however_it_is_cut(seed, gaps, cell, shift):
    random = np.random.default_rng(seed)
    values = np.where(random.random((2, 9, 11)) < gaps, np.nan, random.uniform(150, 280, (2, 9, 11)))
    stack, fine = Stack.from_array(values, COARSE, ["a", "b"]), Grid(COARSE.crs, shift, shift / 2, cell, cell, 20, 24)

    whole = stack.on(fine, "bilinear").read()

    points = stack.at_points(*np.broadcast_arrays(*fine.centres()), fine.crs, bilinear=True)
    np.testing.assert_allclose(whole.reshape(2, -1), points, rtol=1e-5)
    np.testing.assert_array_equal(stack.on(fine, "bilinear").read(Window(7, 5, 4, 6)), whole[:, 7:11, 5:11])
