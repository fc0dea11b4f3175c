import numpy as np
import pytest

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
