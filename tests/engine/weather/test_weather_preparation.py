import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nivalis.engine.errors import InputError
from nivalis.engine.io.instruments.recording import Gates, Site
from nivalis.engine.io.tables.source import Reading
from nivalis.engine.weather.averaging import means, summed
from nivalis.engine.weather.backscatter import in_layers
from nivalis.engine.weather.classes import WORDS
from nivalis.engine.weather.observer_log import period_classes, read_log
from nivalis.engine.weather.preparation import prepare_weather
from support.weather import CLEAR, arm, ceilometer, records, saved, series, vaisala_message


@pytest.fixture
def prepare(tmp_path):
    return lambda *inputs, **options: prepare_weather(inputs, tmp_path / "out.csv", **options)


def mast(path, **options):
    wind = {"wspd_vec_mean": series([1, 3, 2], "m/s"), "wdir_vec_mean": series([270, 0, 10], "deg")}
    return arm(path, [0, 299, 300], **wind, **options)


def test_wind_direction_is_a_mean_of_vectors(prepare, tmp_path):
    table = prepare(mast(tmp_path / "met.nc")).table
    assert table["time"].dt.minute.tolist() == [0, 5]
    assert table["wind_speed_m_s"].tolist() == [2, 2]
    assert table["wind_direction_deg"].tolist() == pytest.approx([360 - 18.435, 10])


@given(st.lists(st.tuples(st.integers(0, 2000), st.floats(-50, 50) | st.just(np.nan)), min_size=2), st.data())
def test_means_equal_pandas_however_the_samples_are_cut_into_files(samples, data):
    seconds, values = map(np.array, zip(*samples, strict=True))
    times, cut = seconds.astype("datetime64[s]"), data.draw(st.integers(1, len(samples) - 1))
    found = means([summed(times[part], {"x": values[part]}, 300) for part in (slice(cut), slice(cut, None))])
    np.testing.assert_allclose(found["x"], pd.Series(values).groupby(seconds // 300).mean(), atol=1e-9)


@pytest.mark.parametrize(("size", "tilt"), [(10, 0), (5, 0), (4.8, 0), (10, 12)])
def test_backscatter_is_taken_by_height(size, tilt):
    gates = Gates.along_beam((np.arange(80) + 0.5) * size, tilt).below(300)
    layers = in_layers(gates.heights_m[None], gates, 300)
    assert [layers["backscatter_10_20m"][0], layers["backscatter_50_60m"][0]] == pytest.approx([15, 55], abs=0.15)


def test_30_m_gates_do_not_pass_for_the_15_m_value(prepare, tmp_path):
    result = prepare(ceilometer(tmp_path / "c.nc", [0], [range(20)], gate_m=30))
    assert result.table.filter(like="backscatter").columns[:2].tolist() == ["backscatter_0_30m", "backscatter_30_60m"]
    assert "30 m gates cannot give" in result.report.cautions[0]


@pytest.mark.parametrize(
    ("elsewhere", "problem"), [({"lon": 168.0}, "not of one site: they lie 31 km"), ({"day": "2016-03-15"}, "no hour")]
)
def test_files_must_share_a_site_and_a_period(prepare, tmp_path, elsewhere, problem):
    with pytest.raises(InputError, match=problem):
        prepare(ceilometer(tmp_path / "c.nc", [0], [range(20)]), mast(tmp_path / "m.nc", **elsewhere))
    assert not (tmp_path / "out.csv").exists()


def test_raw_messages_take_the_place_of_the_mast_and_the_clock_given(prepare, tmp_path):
    (tmp_path / "raw.dat").write_bytes(vaisala_message("2016-03-14 12:01:00", [100] * 40))
    row = prepare(tmp_path / "raw.dat", mast(tmp_path / "m.nc"), logger_offset_h=12).table.iloc[0]
    assert row[["station", "lon", "backscatter_10_20m", "wind_speed_m_s"]].tolist() == ["awr", 166.7, 10, 2]
    assert "lon" not in prepare(tmp_path / "raw.dat").table
    assert prepare(tmp_path / "raw.dat", site=Site("Hut", 10, 60)).table["lat"][0] == 60


def test_a_broken_file_in_a_folder_is_reported_and_a_named_one_refused(prepare, tmp_path):
    mast(tmp_path / "m.nc")
    (tmp_path / "cut.nc").write_bytes((tmp_path / "m.nc").read_bytes()[:-20])
    (tmp_path / "notes.txt").write_text("Mast serviced.")
    result = prepare(folder=tmp_path)
    assert len(result.table) == 2
    assert [what for what, _ in result.report.omissions] == ["cut.nc", "notes.txt"]
    with pytest.raises(InputError, match=r"cut\.nc"):
        prepare(tmp_path / "m.nc", tmp_path / "cut.nc")


def test_a_lone_table_keeps_its_stations_apart(prepare, tmp_path):
    table = pd.concat([records(CLEAR, CLEAR, minutes=1, station=name) for name in ("007", "07")])
    assert prepare(saved(table, tmp_path / "t.csv")).table["station"].tolist() == ["007", "07"]


def test_a_table_beside_a_ceilometer_must_state_its_zone(prepare, tmp_path):
    table = records(CLEAR, start="2016-03-14 13:00").assign(lon=166.7, lat=-77.85)
    table.to_csv(tmp_path / "t.csv", index=False)
    inputs = tmp_path / "t.csv", ceilometer(tmp_path / "c.nc", [0], [range(20)])
    with pytest.raises(InputError, match="UTC_OFFSET"):
        prepare(*inputs)
    assert len(prepare(*inputs, reading=Reading(utc_offset_h=13)).table) == 1


def test_only_whole_periods_count_and_blowing_snow_wins():
    snow, fog = np.array([(3, 0), (3, 3), (3, 1.8), (0, 3), (0, 0), (1.5, 0), (0, 1.8), (1, 3), (np.nan, 0)]).T
    expected = [*["blowing_snow"] * 3, "fog", "other", *["unknown"] * 4]
    assert [WORDS[code] for code in period_classes(snow, fog)] == expected


def test_a_log_in_minutes_stamped_at_the_end(tmp_path):
    (tmp_path / "log.csv").write_text(
        "end,Blowing snow (min),Fog (min)\n2016-03-14T03:00Z,180,0\n2016-03-14T09:00Z,0,180"
    )
    times = np.datetime64("2016-03-14", "s") + np.array([-5, 0, 175, 180, 360, 540]) * 60
    found = [WORDS[code] for code in read_log(tmp_path / "log.csv").classes_at("A", times, 300)]
    assert found == ["unknown", "blowing_snow", "blowing_snow", "unknown", "fog", "unknown"]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("time,blowing_snow_h,fog_h\n2016-03-14T03:00Z,3,0", "start or the end"),
        ("start,blowing_snow_h,fog_h\n2016-03-14 03:00,3,0", "LOG_UTC_OFFSET"),
        ("start,blowing_snow,fog\n2016-03-14T03:00Z,3,0", "names its unit"),
        ("start,blowing_snow_h,fog_h\n2016-03-14T03:00Z,180,0", "0 to 3 hours"),
        ("start,blowing_snow_h,fog_h\n2016-03-14T00:00Z,3,0\n2016-03-14T01:00Z,3,0", "overlaps"),
        ("start,blowing_snow_h,fog_h\n2017-03-14T00:00Z,3,0", "No whole period"),
    ],
)
def test_bad_logs(prepare, tmp_path, text, problem):
    (tmp_path / "log.csv").write_text(text)
    with pytest.raises(InputError, match=problem):
        prepare(mast(tmp_path / "m.nc"), log=tmp_path / "log.csv")


def test_real_arm_means(prepare, data):
    table = prepare(data("weather/arm-met/gucmetM1.b1.20230301.000000.cdf")).table.set_index("time")
    assert table["wind_direction_deg"]["2023-03-01 10:55"] == pytest.approx(16.47, abs=0.005)
    assert table["visibility_m"]["2023-03-01 17:15"] == 772


def test_real_arm_ceilometer_and_mast(prepare, data):
    from scipy.io import netcdf_file

    folder = data("weather/arm-ceilometer")
    table = prepare(folder=folder).table
    with netcdf_file(folder / "sgpceilC1.b1.20190101.000000.nc", mmap=False) as file:
        second_gate = file.variables["backscatter"][:][file.variables["time"][:] < 300, 1]
    assert table["backscatter_30_60m"][0] == pytest.approx(second_gate.mean(), abs=0.006)
    assert (len(table), table["lon"][0]) == (288, -97.485)
    with pytest.raises(InputError, match="not of one site"):
        prepare(data("weather/arm-met/nsametC1.b1.20140101.000000.cdf"), folder=folder)


@pytest.mark.parametrize(
    ("name", "lowest", "lat"),
    [
        ("ceilometer-netcdf/L2_0-20000-001492_A20210909.nc", "backscatter_0_30m", 59.942),
        ("ceilometer-netcdf/L2_0-20000-006735_A20210908.nc", "backscatter_0_30m", 46.492),
        ("ceilometer-netcdf/live_20230730_001125.nc", "backscatter_0_10m", 67.988),
        ("arm-met/sgpmetE13.b1.20190508.000000.cdf", "temperature_c", 36.605),
    ],
)
def test_real_files_are_located(prepare, data, name, lowest, lat):
    table = prepare(data(f"weather/{name}")).table
    assert table[lowest].notna().any()
    assert table["lat"][0] == lat


def test_real_environment_canada_download(prepare, data):
    path = data("weather/eccc-hourly-csv/eng-hourly-01012015-01312015.csv")
    with pytest.raises(InputError, match="UTC_OFFSET"):
        prepare(path)
    first = prepare(path, reading=Reading(utc_offset_h=-5)).table.iloc[0]
    assert first[["station", "time", "lat"]].tolist() == ["AMQUI", pd.Timestamp("2015-01-01 05:00"), 48.47]
    assert first[["wind_speed_m_s", "wind_direction_deg", "humidity_pct"]].tolist() == [2.778, 160, 79]


def test_real_environment_canada_labels(prepare, data):
    table = prepare(data("weather/eccc-hourly-csv/weather_2012.csv"), reading=Reading(utc_offset_h=-5)).table
    assert table["observed"].value_counts().to_dict() == {"other": 8337, "fog": 426, "blowing_snow": 21}
    assert table["visibility_m"][0] == 8000
