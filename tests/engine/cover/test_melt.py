import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nivalis.engine.cover.melt import melt, winters

CODES = {".": 0, "*": 1, "c": 2, " ": 255}


def melt_of(views, step=1):
    codes = np.array([[CODES[view]] for view in views], np.uint8)
    return [float(value[0]) for value in melt(codes, 1 + step * np.arange(len(views), dtype=np.float32))]


@pytest.mark.parametrize(
    ("views", "expected"),
    [
        ("..***..", [3, 1, 5.5, 0.5]),
        ("**ccc..", [3.5, 2, 4, 2]),
        ("*c *", [4, 0, np.nan, np.nan]),
        ("....", [0, 0, np.nan, np.nan]),
        ("cc c", [np.nan] * 4),
        ("*****....*..", [6, 1.5, 5.5, 0.5]),  # a late dusting
        ("*****..****..", [9, 1.5, 11.5, 0.5]),  # a midwinter thaw
    ],
)
def test_worked_out_by_hand(views, expected):
    np.testing.assert_array_equal(melt_of(views), expected)


@given(st.integers(1, 12), st.integers(1, 12), st.lists(st.booleans(), min_size=24, max_size=24))
def test_the_truth_lies_within_the_uncertainty(snowy, bare, cloudy):
    truth = "*" * snowy + "." * bare
    inner = "".join("c" if hidden else view for view, hidden in zip(truth[1:-1], cloudy, strict=False))
    days, days_doubt, gone, gone_doubt = melt_of(f"*{inner}.")
    assert abs(days - snowy) <= days_doubt
    assert gone - gone_doubt <= snowy < gone + gone_doubt


def test_winters_follow_the_hemisphere():
    days = np.array(["2023-09-01", "2023-12-31", "2024-05-01"], "datetime64[D]")
    assert [(one.year, one.day_numbers.tolist()) for one in winters(days, 45)] == [(2023, [244]), (2024, [0, 122])]
    assert [(one.year, one.day_numbers.tolist()) for one in winters(days, -45)] == [(2023, [244, 365]), (2024, [122])]
