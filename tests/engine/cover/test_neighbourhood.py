import numpy as np
import pytest
from scipy import ndimage

from nivalis.engine.cover.neighbourhood import local_mean, texture


def test_local_mean_is_that_of_the_known_pixels_in_three_by_three_tiles():
    random = np.random.default_rng(0)
    values, known = random.random((32, 40), np.float32), random.random((32, 40)) < 0.7
    assert local_mean(values, known)[1, 2] == pytest.approx(values[:24, 8:32][known[:24, 8:32]].mean())
    assert np.isnan(local_mean(values, np.zeros_like(known))).all()


def test_texture_ignores_gradients_and_matches_a_filter():
    known, slope = np.ones((24, 24), bool), np.add.outer(np.arange(24), np.arange(24)).astype(np.float32)
    assert not texture(slope, known).any()
    rough, kernel = np.random.default_rng(0).random((24, 24), np.float32), np.zeros((5, 5))
    kernel[2, 2], kernel[[0, 4, 2, 2], [2, 2, 0, 4]] = 1, -0.25
    expected = np.abs(ndimage.convolve(rough, kernel)).reshape(3, 8, 3, 8)[:, 2:6, :, 2:6].mean()
    assert texture(rough, known)[1, 1] == pytest.approx(expected, rel=1e-5)
