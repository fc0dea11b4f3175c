import numpy as np
import pytest

from nivalis.engine.errors import InputError
from nivalis.engine.io.instruments.opening import is_instrument_file, read_instrument_file
from nivalis.engine.io.instruments.recording import ALARM
from support.weather import arm, ceilometer, netcdf, series, vaisala_message

EPOCH = {"units": "seconds since 1970-01-01 00:00:00"}


def read(path, top_m=300):
    assert is_instrument_file(path)
    [recording] = read_instrument_file(path, top_m)
    return recording


@pytest.mark.parametrize("on_variable", [True, False])
def test_arm_drops_bad_qc_bits_and_keeps_indeterminate_ones(tmp_path, on_variable):
    bits = {"bit_2_assessment": "Bad", "bit_4_assessment": "Indeterminate"}
    path = arm(
        tmp_path / "met.cdf",
        [0, 60, 120, 180, 240],
        attributes={} if on_variable else {f"qc_{key}": word for key, word in bits.items()},
        temp_mean=series([1, 2, 3, 4, 5], "C"),
        qc_temp_mean=series([0, 2, 8, 10, 64], **(bits if on_variable else {})),
    )
    np.testing.assert_array_equal(read(path).weather["temperature_c"], [1, np.nan, 3, np.nan, np.nan])


def test_arm_reads_only_low_gates_and_drops_alarms(tmp_path):
    path = ceilometer(tmp_path / "c.nc", [0, 16, 32], np.ones((3, 100)), status_flag=series([0, 1, 2]))
    recording = read(path, 80)
    assert recording.gates.heights_m.tolist() == list(range(5, 80, 10))
    np.testing.assert_array_equal(recording.backscatter[:, 7], [1, 1, np.nan])
    assert recording.dropped[ALARM] == 1


@pytest.mark.parametrize("order", [1, -1])
def test_eprofile_heights_are_above_the_station(tmp_path, order):
    axes, shape = ("time", "altitude")[::order], (1, 2)[::order]
    variables = {
        "time": (("time",), [600], EPOCH),
        "start_time": (("time",), [300], EPOCH),
        "altitude": (("altitude",), [1015, 1045], {}),
        "attenuated_backscatter_0": (axes, np.reshape([2.1, 9], shape), {}),
        "quality_flag": (axes, np.reshape([0, 1], shape), {}),
        **{f"station_{name}": ((), at, {}) for name, at in (("longitude", 7), ("latitude", 46), ("altitude", 1000))},
    }
    recording = read(netcdf(tmp_path / "l2.nc", variables))
    assert recording.gates.heights_m.tolist() == [15, 45]
    np.testing.assert_allclose(recording.backscatter, [[21, np.nan]])
    assert recording.times[0] == np.datetime64("1970-01-01T00:07:30")


def test_cl61_and_cl2nc_come_out_in_one_unit(tmp_path):
    time, axes = {"time": (("time",), [0], EPOCH)}, ("time", "range")
    cl61 = {"range": (("range",), [0, 4.8], {}), "height_offset": series([2])}
    cl61 |= dict.fromkeys(("beta_att", "p_pol"), (axes, [[2.1e-6] * 2], {}))
    cl2nc = {"level": (("range",), [0, 1], {}), "backscatter": (axes, [[2.1e-3] * 2], {})}
    cl2nc |= {"vertical_resolution": series([10]), "tilt_angle": series([60])}
    first, second = (read(netcdf(tmp_path / f"{n}.nc", time | one)) for n, one in enumerate((cl61, cl2nc)))
    np.testing.assert_allclose([first.backscatter, second.backscatter], 21)
    np.testing.assert_allclose([first.gates.heights_m, second.gates.heights_m], [[2, 6.8], [2.5, 7.5]])


def test_vaisala_counts_what_it_drops(tmp_path):
    good = vaisala_message("2020-01-01 00:00:00", [210, -10, *[0] * 38])
    alarmed = vaisala_message("2020-01-01 00:00:30", [5] * 40, "020000000080")
    (tmp_path / "é.log").write_bytes(good + good.replace(b"000d2", b"000d3") + good[:150] + b"\r\n" + alarmed)
    recording = read(tmp_path / "é.log")
    np.testing.assert_allclose(recording.backscatter[:, :2], [[21, -1], [np.nan, np.nan]])
    assert list(recording.dropped.values()) == [2, 1]


def test_other_netcdf_is_refused(tmp_path):
    with pytest.raises(InputError, match="not an ARM"):
        read(netcdf(tmp_path / "x.nc", {"swe": series([1])}))


def test_real_raw_messages_equal_what_cl2nc_made_of_them(data):
    raw = read(data("weather/vaisala-raw/cl31_0a_z1R5mF3s_v02_20150911_060003_60.asc"))
    converted = read(data("weather/ceilometer-netcdf/cl2nc_3.8.1_cl31_20150911.nc"))
    np.testing.assert_array_equal(raw.times, converted.times)
    np.testing.assert_allclose(raw.gates.heights_m, converted.gates.heights_m)
    np.testing.assert_allclose(raw.backscatter, converted.backscatter, rtol=1e-6)


@pytest.mark.parametrize(
    ("name", "kept", "dropped"),
    [
        ("06447_A201509200000_cl51.dat", 50, 0),
        ("06496_A202201191200_cl31_belgium-fmt.DAT", 52, 0),
        ("kauniainen_cl31.dat", 2, 0),
        ("C5061800-first-invalid.DAT", 2, 1),
        ("celio_chennai_2025-03-11.dat", 2, 2),
        ("cl51-corrupted-profile.cl", 2, 1),
        ("vaisala_ct25k_01.DAT", 240, 0),
    ],
)
def test_real_vaisala_files(data, name, kept, dropped):
    recording = read(data(f"weather/vaisala-raw/{name}"))
    assert (len(recording.times), sum(recording.dropped.values())) == (kept, dropped)


@pytest.mark.parametrize(
    ("name", "problem"),
    [
        ("vaisala-raw/07157_A202007210103_CL31-Roissy.dat", "None of the"),
        ("vaisala-raw/vaisala_cl_scale_error.txt", "None of the"),
        ("vaisala-raw/uto_cl31_msg.dat", "time stamp"),
        ("vaisala-raw/kenttarova_cl31_msg.dat", "time stamp"),
        ("vaisala-raw/ceilometer_20160427230032_h6042722.DAT", "without any message"),
        ("vaisala-raw/ceilometer-eprofile_20160517070311_06447_A201605170600_cl51.dat", "without any message"),
        ("ceilometer-netcdf/00100_A202010220005_CHM170137.nc", "uncalibrated"),
    ],
)
def test_real_broken_files_are_refused(data, name, problem):
    with pytest.raises(InputError, match=problem):
        read(data(f"weather/{name}"))
