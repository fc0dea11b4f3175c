import numpy as np
import pytest

from nivalis.engine.analysis.predictors import holding_days
from nivalis.engine.io.grid import Grid
from nivalis.engine.io.held import held_quantity
from nivalis.engine.io.stack import Stack
from nivalis.engine.io.wording import listed


@pytest.mark.parametrize(
    ("name", "unit", "held"),
    [
        ("depth", "cm", "depth"),
        ("maximum snow depth", "cm", "depth"),
        ("SWE_2024", "mm", "swe"),
        ("snow_water_equivalent", "m", "swe"),
        ("snow cover", "", "snow_cover"),
        ("snow_cover", "", "snow_cover"),
        ("", "g cm-3", "density"),
        ("soil depth", "cm", ""),
        ("sd", "m", ""),
        ("sweden", "mm", ""),
    ],
)
def test_a_name_or_a_unit_says_what_is_held(name, unit, held):
    assert held_quantity(Stack.from_array(np.zeros(1), Grid("EPSG:4326", 0, 1, 1, 1, 1, 1), [name], unit)) == held


def test_a_long_list_says_how_many_it_leaves_out():
    assert [listed("abcde"[:count], 3) for count in (0, 1, 2, 3, 5)] == [
        *("", "a", "a and b", "a, b and c"),
        "a, b, c and 2 more",
    ]


@pytest.mark.parametrize(("name", "days"), [("swe", 0), ("swe_maximum", 365), ("air_density", 365)])
def test_a_yearly_predictor_holds_for_its_year_unless_it_is_the_snow_itself(name, days):
    years = list(np.array(["2020", "2021"], "datetime64[D]"))
    assert holding_days(name, Stack.from_array(np.zeros(2), Grid("EPSG:4326", 0, 1, 1, 1, 1, 1), years)) == days
