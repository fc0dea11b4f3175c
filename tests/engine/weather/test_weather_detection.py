import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nivalis.engine.errors import InputError
from nivalis.engine.io.tables.source import Reading
from nivalis.engine.learning.loading import shipped
from nivalis.engine.weather import loeb
from nivalis.engine.weather.backscatter import Profiles
from nivalis.engine.weather.detection import detect_blowing_snow
from nivalis.engine.weather.features import CONTEXT, Context, ice_humidity_pct
from nivalis.engine.weather.timeline import Timeline
from support.weather import BLIZZARD, CLEAR, COLUMNS, FOG, MIST, records, saved, with_profiles

FALLING = [900, 800, 400, 200, 100, 50, 20, 10, 10, 10]
RISING = [30, 40, 50, 60, 70, 80, 90, 100, 110, 120]


@pytest.fixture
def detect(tmp_path):
    return lambda table, **options: detect_blowing_snow(
        saved(table, tmp_path / "in.csv"), tmp_path / "out.csv", **options
    )


def test_plain_cases_and_true_fog(detect):
    cases = [records(*[row] * 5, station=str(name)) for name, row in enumerate((BLIZZARD, FOG, MIST, CLEAR))]
    found = detect(pd.concat(cases)).records[2::5]
    assert found["weather"].tolist() == ["blowing_snow", "fog", "fog", "other"]
    assert found["true_fog"].astype(object).fillna("").tolist() == ["", "yes", "no", ""]
    np.testing.assert_allclose(found.filter(like="p_").sum(axis=1), 1, atol=2e-4)


def test_measured_snowfall_is_not_fog(detect):
    table = records(*[(1, 120, 97, 200, -3)] * 3).assign(precipitation_mm_h=[0, 0.5, np.nan])
    assert detect(table).records["weather"].tolist() == ["fog", "other", "fog"]


@pytest.mark.parametrize("range_m", [2_000, 5_000])
def test_the_end_of_a_short_sensors_range_is_not_mist(detect, range_m):
    weather = [(1.5, 120, 95, 24_000, 4.0)] * 50 + [FOG] * 10
    short = records(*weather, station="short")
    short["visibility_m"] = short["visibility_m"].clip(upper=range_m)
    result = detect(pd.concat([short, records(*weather, station="long")]))
    assert result.records["weather"].tolist() == ["unknown"] * 50 + ["fog"] * 10 + ["other"] * 50 + ["fog"] * 10
    assert result.records["visibility_m"][0] == range_m
    assert f"At short the visibility never exceeds {range_m:,} m" in result.report.cautions[0]


def test_steady_mist_is_not_taken_for_the_end_of_a_range(detect):
    assert set(detect(records(*[MIST] * 60)).records["weather"]) == {"fog"}


def test_the_card_owns_up():
    card = shipped("blowing_snow").card
    assert "meteorology only" in card.limits[0]
    assert card.limits[1].startswith("82% of its “fog” hours are mist")
    assert card.names == list(CONTEXT)


@pytest.mark.parametrize("sensor", [name for name in COLUMNS if name != "wind_direction_deg"])
def test_a_missing_sensor_is_unknown_and_never_other(detect, sensor):
    table = records(CLEAR, CLEAR, CLEAR, CLEAR)
    table.loc[1:2, sensor] = np.nan, -9999
    result = detect(table)
    assert result.records["weather"].tolist() == ["other", "unknown", "unknown", "other"]
    assert result.records["p_other"][1:3].isna().all()
    result = detect(table.drop(columns=sensor))
    assert set(result.records["weather"]) == {"unknown"}
    assert f"there is no {sensor}" in result.report.answer
    assert np.isnan(result.blowing_snow_hours)


def test_no_direction_position_or_time_of_one_row_is_needed(detect):
    table = records(BLIZZARD, BLIZZARD, BLIZZARD).drop(columns=["wind_direction_deg", "lon", "lat"]).assign(weather="x")
    table.loc[1, "time"] = pd.NaT
    found = detect(table).records
    assert found["weather"].tolist() == ["blowing_snow", "unknown", "blowing_snow"]
    assert set(found["weather (as given)"]) == {"x"}


def test_order_units_and_step_do_not_matter(detect, sample):
    fine = pd.read_csv(sample / "synthetic_weather_5min.csv", parse_dates=["time"]).iloc[:-11, :9]
    hourly = fine[::12]
    expected = detect(hourly).records["p_fog"].to_numpy()
    assert expected.max() > 0.5
    np.testing.assert_array_equal(detect(fine).records["p_fog"][::12], expected)
    np.testing.assert_array_equal(detect(hourly[::-1]).records["p_fog"][::-1], expected)
    other = hourly.assign(wind_speed_kt=hourly["wind_speed_m_s"] * 3600 / 1852, vis_km=hourly["visibility_m"] / 1000)
    np.testing.assert_array_equal(
        detect(other.drop(columns=["wind_speed_m_s", "visibility_m"])).records["p_fog"], expected
    )


def test_features_worked_out_on_paper():
    table = records(*[(hour, 90, 80, 1000, -hour) for hour in range(13)]).assign(lat=-78)
    found = {name: one[0] for name, one in Context(table, Timeline(table)).features(np.array([12])).items()}
    assert (found["wind_speed_m_s_3h_before"], found["temperature_c_12h_before"]) == (9.5, 7.75)
    assert (found["log_visibility"], found["wind_from_east"], found["warmest_c_3d_before"]) == (3, 1, 0)
    assert np.isnan(found["wind_speed_m_s_1h_after"])
    # Tables of saturation pressure at −20 °C have 1.255 hPa over water and 1.032 hPa over ice.
    assert ice_humidity_pct(100, -20) == pytest.approx(100 * 1.255 / 1.032, abs=0.5)


@pytest.mark.parametrize(
    ("column", "factor", "unit", "parameter"),
    [
        ("visibility_m", 0.001, "km", "VISIBILITY_UNIT"),
        ("wind_speed_m_s", 3.6, "km/h", "WIND_UNIT"),
        ("humidity_pct", 0.01, "fraction", "HUMIDITY_UNIT"),
    ],
)
def test_a_header_with_the_wrong_unit_is_noticed(detect, column, factor, unit, parameter):
    table = records(*[(7, 200, 55, 24_000, -12)] * 20, BLIZZARD)
    wrong = table.assign(**{column: table[column] * factor})
    with pytest.raises(InputError, match=parameter):
        detect(wrong)
    np.testing.assert_allclose(detect(wrong, reading=Reading(units={column: unit})).records[column], table[column])


@pytest.mark.parametrize(
    ("renamed", "problem"),
    [
        ({"wind_speed_m_s": "wind"}, "WIND_UNIT"),
        ({"time": "time (LST)"}, "UTC_OFFSET"),
        ({"time": "Date/Time"}, "UTC_OFFSET"),
    ],
)
def test_what_a_table_leaves_open_is_asked_for(tmp_path, renamed, problem):
    records(CLEAR, CLEAR).rename(columns=renamed).to_csv(tmp_path / "in.csv", index=False)
    with pytest.raises(InputError, match=problem):
        detect_blowing_snow(tmp_path / "in.csv", tmp_path / "out.csv")
    assert not (tmp_path / "out.csv").exists()


def test_events_and_frequencies(detect):
    gust, broken = (21, *BLIZZARD[1:]), (np.nan, *CLEAR[1:])
    table = records(BLIZZARD, gust, BLIZZARD, CLEAR, broken, BLIZZARD, BLIZZARD, BLIZZARD, BLIZZARD).drop(index=7)
    result = detect(pd.concat([table, table[:1]]))
    assert result.events["duration_h"].tolist() == [3, 2, 1]
    assert result.events.loc[0, ["end", "peak_wind_m_s"]].tolist() == [pd.Timestamp("2020-01-10 03:00"), 21]
    station = result.stations.iloc[0]
    assert station[["known_h", "unknown_h", "blowing_snow_pct", "blowing_snow_events"]].tolist() == [7, 1, 85.714, 3]
    flickering = records(BLIZZARD, CLEAR, BLIZZARD, minutes=5)
    assert [detect(flickering, pause_minutes=pause).event_count for pause in (30, 0)] == [1, 2]


@given(st.lists(st.tuples(st.sampled_from("AB"), st.integers(0, 600)), min_size=1))
def test_records_never_overlap_and_neighbours_stay_at_their_station(rows):
    stations, steps = map(np.array, zip(*rows, strict=True))
    timeline = Timeline(pd.DataFrame({"station": stations, "time": (300 * steps).astype("datetime64[s]")}))
    counted = timeline.order[timeline.durations_s[timeline.order] > 0]
    assert len(counted) == len(set(rows))
    assert (np.diff(timeline.keys[counted]) >= timeline.durations_s[counted][:-1]).all()
    for row, found in enumerate(timeline.neighbours(np.arange(len(rows)), -2)):
        apart = np.abs(steps[stations == stations[row]] - steps[row] + 24).min()
        assert (
            found == -1
            if apart >= 6
            else (stations[found], abs(steps[found] - steps[row] + 24)) == (stations[row], apart)
        )


def test_loeb_by_section_3_4(detect):
    cases = [
        ((8, 0, 70, 500, -9), FALLING, "blowing_snow"),
        ((3, 0, 90, 9999, -9), FALLING, "blowing_snow"),
        ((2.9, 0, 70, 500, -9), FALLING, "fog"),
        ((8, 0, 91, 500, -9), FALLING, "fog"),
        ((8, 0, 70, 10_000, -9), FALLING, "other"),
        ((8, 0, 70, 500, -9), RISING, "other"),
        ((8, 0, 70, 500, -9), [99, 21, *[1] * 8], "other"),
        ((8, 0, np.nan, 500, -9), RISING, "unknown"),
        ((8, 0, 70, 500, -9), [np.nan] * 10, "unknown"),
    ]
    weather, profiles, expected = zip(*cases, strict=True)
    table = with_profiles(records(*weather), profiles)
    result = detect(table, method="loeb")
    assert tuple(result.records["weather"]) == expected
    assert result.records["layer_depth_m"][0] == 65
    assert "McMurdo's 21" in " ".join(result.report.cautions)
    assert tuple(detect(table).records["loeb"]) == expected
    assert detect(table, method="loeb", clear_sky=900).records["weather"][0] == "other"


def test_loeb_needs_fine_gates(detect):
    coarse = with_profiles(records(BLIZZARD), [FALLING], 30)
    assert "loeb" not in detect(coarse).records
    with pytest.raises(InputError, match="30 m gates cannot give"):
        detect(coarse, method="loeb")
    with pytest.raises(InputError, match="needs backscatter"):
        detect(records(BLIZZARD), method="loeb")


def test_the_clear_sky_level_comes_from_clear_air():
    table = with_profiles(records(*[CLEAR] * 101, *[BLIZZARD] * 50), [[0, one] for one in [*range(101), *[999] * 50]])
    assert loeb.clear_sky_levels(table, Profiles.of(table)).loc["A"].tolist() == [95, "the record"]


@pytest.mark.parametrize(
    ("profile", "depth_m", "top"),
    [
        ([1, 90, 60, 21, 5], 35, "clear"),
        ([1, 90, 90, 40, 70], 35, "cloud_or_snowfall"),
        ([1, 90, 80, 70, 60], np.nan, "above_profile"),
        ([1, 90, 80, np.nan, 5], np.nan, "above_profile"),
        ([1, 90, 99, 10, 5], np.nan, ""),
        ([99, 20, 10, 5, 5], np.nan, ""),
    ],
)
def test_layer_depth(profile, depth_m, top):
    depths, tops = loeb.layer_depth(Profiles(10, np.array([profile], float)), 21)
    np.testing.assert_equal((depths[0], loeb.TOPS[tops[0]]), (depth_m, top))


def test_real_reports_as_saved_give_the_skill_on_the_card(tmp_path, data):
    """The set of 1998 to 2014, which the model never saw, in its own columns, units and local hours."""
    path = data("weather/cwec-canada-labels/cwec2016_1998_2014_hourly.csv.gz")
    found = detect_blowing_snow(path, tmp_path / "out.csv").records
    scores = shipped("blowing_snow").card.scores["1998 to 2014"]
    for word in ("blowing_snow", "fog"):
        said, seen = found["weather"] == word, (found["label"] == word) & (found["weather"] != "unknown")
        f1 = 2 * (said & seen).sum() / (said.sum() + seen.sum())
        assert f1 == pytest.approx(scores[f"f1 {word.replace('_', ' ')}"], abs=0.002)
    assert (found["weather"] == "unknown").sum() == 20
