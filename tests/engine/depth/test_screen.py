import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nivalis.engine.depth.formulas import chang_cm, foster_cm
from nivalis.engine.depth.screen import grody, skipped_tests
from nivalis.engine.depth.words import Reason


def from_tenths(h19, v19, v22, v37):
    """As float32 kelvins come out of a file."""
    tenths = {"19H": h19, "19V": v19, "22V": v22, "37H": 2000, "37V": v37}
    return {name: np.float32([value]) * np.float32(0.1) for name, value in tenths.items()}


@pytest.mark.parametrize(
    ("tenths", "reason"),
    [
        ((2350, 2500, 2450, 2280), Reason.RETRIEVED),
        ((2450, 2500, 2600, 2500), Reason.NO_SCATTERING),
        ((2450, 2500, 2581, 2300), Reason.PRECIPITATION),
        ((2450, 2500, 2580, 2300), Reason.RETRIEVED),
        ((2450, 2503, 2540, 2483), Reason.PRECIPITATION),
        ((2323, 2503, 2450, 2403), Reason.COLD_DESERT),
        ((2323, 2503, 2450, 2402), Reason.RETRIEVED),
        ((2421, 2501, 2450, 2481), Reason.FROZEN_GROUND),
        ((2422, 2501, 2450, 2481), Reason.RETRIEVED),
        ((2350, 2500, np.nan, 2280), Reason.NO_OBSERVATION),
    ],
)
def test_table_2_at_its_limits(tenths, reason):
    assert grody(from_tenths(*tenths))[0] == reason


@given(st.integers(2400, 2700), st.sampled_from([0, 79, 80, 179, 180]), st.sampled_from([-1, 0, 1, 20, 21, 100, 101]))
def test_float32_never_tips_a_limit(v19, polarisation, gradient):
    for v22 in (2539, 2540, 2580, 2581):
        verdicts = {
            Reason.NO_SCATTERING: gradient <= 0,
            Reason.PRECIPITATION: v22 > 2580 or (v22 >= 2540 and gradient <= 20),
            Reason.COLD_DESERT: polarisation >= 180 and gradient <= 100,
            Reason.FROZEN_GROUND: polarisation >= 80 and gradient <= 20,
        }
        expected = next((reason for reason, holds in verdicts.items() if holds), Reason.RETRIEVED)
        assert grody(from_tenths(v19 - polarisation, v19, v22, v19 - gradient))[0] == expected


def test_without_the_vertical_channels_the_horizontal_ones_judge_scattering():
    assert list(grody({"19H": np.float32([240, 240]), "37H": np.float32([230, 245])})) == [0, Reason.NO_SCATTERING]
    assert skipped_tests(["19H", "19V", "37H", "37V"]) == ["precipitation"]
    assert skipped_tests(["19H", "22V", "37H"]) == ["scattering", "cold desert", "frozen ground"]


def test_formulas():
    warm, cold = np.array([240.0, 240, 240, 230, np.nan]), np.array([230.0, 230, 230, 240, 230])
    np.testing.assert_allclose(chang_cm(warm, cold), [15.9, 15.9, 15.9, 0, np.nan])
    np.testing.assert_allclose(foster_cm(warm, cold, np.array([0, 0.5, 1, 0.5, 0])), [7.8, 15.6, 78, 0, np.nan])
