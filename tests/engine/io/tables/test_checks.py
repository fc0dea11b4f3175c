import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nivalis.engine.errors import InputError
from nivalis.engine.io.tables import quantities as q
from nivalis.engine.io.tables.checks import screen
from nivalis.engine.io.tables.observations import read_observations
from nivalis.engine.io.tables.series import Series
from nivalis.engine.io.tables.wrong_units import refuse_wrong_units

NAN = np.nan


def records(station="A", lon=7.0, days=None, **columns):
    count = len(next(iter(columns.values())))
    dates = np.datetime64("2024-01-01") + np.array(range(count) if days is None else days, "timedelta64[D]")
    return pd.DataFrame({"station": station, "date": dates.astype("datetime64[s]"), "lon": lon, "lat": 46.0, **columns})


def faults(frame, times=None):
    return [
        tuple(row) for row in screen(frame, Series.of(frame, times)).rejected[["row", "column", "reason"]].to_numpy()
    ]


def test_ranges():
    frame = records(depth_cm=[7500, -3, 0, 1100], tmax_c=[(280 - 32) / 1.8, 0, 0, 0])
    screened = screen(frame)
    np.testing.assert_array_equal(screened.frame["depth_cm"], [NAN, NAN, 0, 1100])
    assert screened.rejected["value"].round().tolist() == [7500, 138, -3]
    assert frame["depth_cm"][0] == 7500


@pytest.mark.parametrize(
    ("depths", "days", "spikes"),
    [
        ([50, 200, 52], None, [1]),
        ([150, 0, 149], None, [1]),
        ([50, 200, NAN, 52], None, [1]),
        ([50, 200, 51, 200, 52], None, [1, 3]),
        ([50, 200, 170], None, []),  # a snowfall that settles
        ([50, 200, 52], [0, 30, 60], []),  # monthly surveys
        ([52, 50, 200], [2, 0, 1], [2]),
    ],
)
def test_spikes(depths, days, spikes):
    assert faults(records(depth_cm=depths, days=days)) == [(row, "depth_cm", "spike") for row in spikes]


def test_a_spike_needs_neighbours_at_its_own_station():
    assert faults(records(station=["A", "B", "C"], depth_cm=[50, 200, 52])) == []


def test_density():
    frame = records(depth_cm=[100, 20, 100, 2, 0, 5], swe_mm=[300, 900, 0, 5, 0, 50], days=range(0, 60, 10))
    screened = screen(frame).frame
    np.testing.assert_array_equal(screened["density_kg_m3"], [300, NAN, NAN, NAN, NAN, NAN])
    np.testing.assert_array_equal(screened["depth_cm"], [100, NAN, NAN, 2, 0, 5])
    assert faults(frame)[-1] == (5, "density_kg_m3", "impossible density")
    assert screen(records(depth_cm=[50], density_kg_m3=[200])).frame["swe_mm"].tolist() == [100]


def test_repeated_records():
    frame = records(depth_cm=[50, 50, 60, 90], days=[0, 0, 1, 1])
    assert [(row, why) for row, _, why in faults(frame)] == [
        (1, "repeated record"),
        (2, "conflicting records"),
        (3, "conflicting records"),
    ]
    assert faults(frame, frame["date"].to_numpy() + np.arange(4).astype("timedelta64[h]")) == []


def test_a_site_under_two_networks():
    swe = np.linspace(100, 400, 40)
    twin = records("DAN", 7.01, swe_mm=np.append(swe[:35] + 1, 90), days=[*range(35), 50])
    neighbour, same_network = records("LEE", 7.02, swe_mm=swe * 1.2), records("2_CA_SNTL", 6.975, swe_mm=swe)
    screened = screen(pd.concat([records("1_CA_SNTL", swe_mm=swe), twin, neighbour, same_network], ignore_index=True))
    assert screened.twins == (("DAN", "1_CA_SNTL", pytest.approx(775, abs=1)),)
    assert screened.frame.groupby("station")["swe_mm"].count().tolist() == [40, 40, 1, 40]


@given(st.lists(st.tuples(st.integers(0, 5), st.floats(-50, 2000), st.floats(-50, 2000)), min_size=1))
def test_every_value_is_kept_or_listed(rows):
    days, depth, swe = zip(*rows, strict=True)
    frame = records(days=days, depth_cm=depth, swe_mm=swe)
    screened = screen(frame)
    restored = screened.frame.copy()
    for fault in screened.rejected.itertuples():
        assert np.isnan(restored.loc[fault.row, fault.column])
        restored.loc[fault.row, fault.column] = fault.value
    pd.testing.assert_frame_equal(restored[list(frame)], frame)


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"depth_cm": [0.82, 2.08, 0.45]}, "looks like metres"),
        ({"depth_cm": [1820, 2080, 2450]}, "over 21 m"),
        ({"density_kg_m3": [0.3, 0.25, 0.4]}, "look like g/cm³"),
        ({"depth_cm": [100, 120, 90], "swe_mm": [30, 36, 27]}, "density of 30 kg/m³"),
    ],
)
def test_values_that_contradict_their_unit(columns, cause):
    with pytest.raises(InputError, match=cause):
        refuse_wrong_units(read_observations(records(**columns), wants=q.SNOW))
