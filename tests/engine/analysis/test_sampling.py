from datetime import date

import numpy as np
import pandas as pd
import pytest

from nivalis.engine.analysis.predictors import holding_days, kind_of
from nivalis.engine.analysis.sampling import cell_means, sample_stack, sample_stacks
from nivalis.engine.errors import InputError
from nivalis.engine.io.blocks import using
from nivalis.engine.io.grid import Grid
from nivalis.engine.io.stack import Stack

GRID = Grid("EPSG:4326", 80, 48, 1, 1, 2, 2)


def daily(count):
    days = list(np.datetime64("2024-01-01") + np.arange(count))
    return Stack.from_array(np.arange(4.0 * count), GRID, days)


def test_each_record_gets_its_own_day_and_cell_whatever_the_block_size():
    random = np.random.default_rng(1)
    day, row, col = random.integers(-5, 205, 500), random.integers(0, 3, 500), random.integers(0, 2, 500)
    expected = np.where((day >= 0) & (day < 200) & (row < 2), 4 * day + 2 * row + col, np.nan)
    for block_bytes in (100, 2**20):
        with using(block_bytes=block_bytes):
            found = sample_stack(daily(200), 80.5 + col, 47.5 - row, np.datetime64("2024-01-01") + day)
        np.testing.assert_array_equal(found, expected)


def test_a_monthly_map_holds_until_the_next_unless_it_is_of_snow():
    stack = Stack.from_array(np.repeat([1.0, 2], 4), GRID, [date(2024, 1, 1), date(2024, 2, 1)])
    dates = np.array(["2023-12-31", "2024-01-31", "2024-02-01", "2024-04-01", "NaT"], "datetime64[D]")
    found = sample_stack(stack, [80.5] * 5, [47.5] * 5, dates, max_age_days=holding_days("ndvi", stack))
    np.testing.assert_array_equal(found, [np.nan, 1, 2, np.nan, np.nan])
    assert holding_days("swe", stack) == 0


def test_bilinear_values_angles_and_classes():
    stack, frame = Stack.from_array(np.array([350.0, 30, 350, 30]), GRID), pd.DataFrame({"lon": [81.0], "lat": [47.0]})
    found = sample_stacks(dict.fromkeys(["height", "aspect", "land_cover"], stack), frame, bilinear=True)
    assert {name: values[0] for name, values in found.items()} == {"height": 190, "aspect": 10, "land_cover": 30}
    assert kind_of("aspect_sin") == "value"


@pytest.mark.parametrize(
    ("lon", "lat", "day", "cause"),
    [
        (47.5, 80.5, "2024-01-01", "look swapped"),
        (-80.5, 47.5, "2024-01-01", "wrong sign"),
        (10, 10, "2024-01-01", "No station lies on .* centred on longitude, latitude 81.00, 47.00"),
        (80.5, 47.5, "2020-01-01", "2024-01-01 to 2024-01-03.*from 2020-01-01"),
    ],
)
def test_stations_apart_from_the_raster(lon, lat, day, cause):
    with pytest.raises(InputError, match=cause):
        sample_stacks({"a": daily(3)}, pd.DataFrame({"lon": [lon], "lat": [lat], "date": pd.to_datetime([day])}))


def test_means_per_cell_and_day():
    frame = pd.DataFrame(
        {
            "station": list("ABCAD"),
            "date": pd.to_datetime(["2024-01-01"] * 3 + ["2024-01-02"] * 2),
            "lon": [80.1, 80.2, 80.9, 80.1, 99],
            "lat": 47.2,
            "depth_cm": [10, 20, np.nan, 5, 1],
            "aspect": [350, 10, 0, np.nan, 0],
            "igbp": [1, 10, 10, 1, 1],
        }
    )
    means = cell_means(frame, GRID)
    assert means["station"].tolist() == ["r0c0"] * 2
    np.testing.assert_array_equal(means.iloc[:, 2:], [[80.5, 47.5, 15, 0, 10, 3], [80.5, 47.5, 5, np.nan, 1, 1]])
