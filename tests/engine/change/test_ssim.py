import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage.metrics import structural_similarity

from nivalis.engine.change.ssim import mean_ssim, ssim_map


@given(st.integers(3, 20), st.integers(3, 20), st.integers(0, 10**6))
def test_the_map_is_that_of_scikit_image_with_masked_cells_as_zero(rows, columns, seed):
    random = np.random.default_rng(seed)
    first, second = np.where(random.random((2, rows, columns)) < 0.1, np.nan, random.gamma(2, 50, (2, rows, columns)))
    _, expected = structural_similarity(*np.nan_to_num([first, second]), win_size=3, data_range=500, full=True)
    np.testing.assert_allclose(ssim_map(first, second), expected, atol=1e-10)
    np.testing.assert_allclose(ssim_map(np.float32(first), np.float32(second)), expected, atol=1e-4)
    assert mean_ssim(first, second) == pytest.approx(expected[~np.isnan(first + second)].mean())


def test_even_maps_give_the_luminance_term_worked_out_on_paper():
    assert ssim_map(np.full((1, 1), 10.0), np.full((1, 1), 20.0)) == pytest.approx((400 + 25) / (500 + 25))


def test_equal_maps_give_exactly_one_and_maps_of_a_batch_do_not_touch():
    maps = np.random.default_rng(0).gamma(2, 900, (3, 5, 6)).astype(np.float32)
    others = maps.copy()
    others[1] = 0
    found = ssim_map(maps, others)
    assert (found[[0, 2]] == 1).all() and (found[1] < 0.01).all()
    assert np.isnan(mean_ssim(np.full((3, 3), np.nan), np.ones((3, 3))))
