from datetime import date

import numpy as np
import pytest

from nivalis.engine.analysis import time_stack
from nivalis.engine.analysis.period_statistics import period_statistics
from nivalis.engine.analysis.time_stack import build_time_stack
from nivalis.engine.analysis.trend import trend
from nivalis.engine.errors import InputError, OutputError
from nivalis.engine.io.blocks import using
from nivalis.engine.io.description import quantity_of, sensor_changes
from nivalis.engine.io.grid import Extent, Grid
from nivalis.engine.io.opening import open_stack
from support.cf_files import write_cube
from support.memory import peak_bytes
from support.rasters import UTM, descriptions, read, write

DAYS = ["2020-09-29", "2020-09-30", "2020-10-03"]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "in").mkdir()
    for number, day in enumerate(DAYS):
        write(
            tmp_path / "in" / f"swe_{day}.tif",
            np.int16([[10, 30], [-1, 20 + 30 * number]]),
            nodata=-1,
            unit="mm",
            scale=0.1,
        )
    return tmp_path / "in"


def test_another_grid_a_period_and_the_missing_days(folder, tmp_path):
    grid = Grid("EPSG:32632", UTM[0], UTM[3], 20, 20, 1, 1)
    result = build_time_stack(folder, tmp_path / "a.tif", grid=grid, start=date(2020, 9, 30))
    assert read(tmp_path / "a.tif").ravel() == pytest.approx([3, 4])
    assert (descriptions(tmp_path / "a.tif"), result.missing_dates) == (DAYS[1:], 2)
    assert [*map(str, result.report.tables[-1].columns["From"])] == ["2020-10-01"]


def test_winters_read_back_as_one_stack(folder, tmp_path, monkeypatch):
    monkeypatch.setattr(time_stack, "MAX_BANDS", 2)
    with pytest.raises(InputError, match="one file per winter"):
        build_time_stack(folder, tmp_path / "a.tif")
    build_time_stack(folder, winters=tmp_path / "winters", report=tmp_path / "a.html")
    assert sorted(path.name for path in (tmp_path / "winters").iterdir()) == ["swe_wy2020.tif", "swe_wy2021.tif"]
    np.testing.assert_array_equal(open_stack(tmp_path / "winters").read(), open_stack(folder).read())


def test_a_second_run_into_the_same_folder_ignores_the_first_but_no_original_is_replaced(folder):
    build_time_stack(folder, folder / "all.tif", extent=Extent(UTM[0], UTM[3] - 10, UTM[0] + 10, UTM[3], ""))
    build_time_stack(folder, folder / "all.tif")
    assert read(folder / "all.tif").shape == (3, 2, 2)
    with pytest.raises(OutputError, match="also an input"):
        build_time_stack(folder, folder / f"swe_{DAYS[0]}.tif")


def test_kept_hours_remember_that_they_accumulate(tmp_path):
    running = np.arange(1, 25)[:, None, None] * np.full((2, 2), 1e-3)
    cube = write_cube(tmp_path / "a.nc", running, range(1, 25), "tp", 0.1, own={"units": "m"}, GRIB_centre="ecmf")
    build_time_stack(cube, tmp_path / "hours.tif", daily="keep")
    assert descriptions(tmp_path / "hours.tif")[0] == "2020-01-01T01:00:00"
    build_time_stack(tmp_path / "hours.tif", tmp_path / "days.tif")
    assert open_stack(tmp_path / "days.tif").read()[0, 0, 0] == pytest.approx(24)
    assert open_stack(tmp_path / "days.tif").dates.astype(str).tolist() == ["2020-01-01"]


def test_bad_input_is_explained(folder, tmp_path):
    output = tmp_path / "a.tif"
    with pytest.raises(InputError, match=r"03-04-2020 is ambiguous"):
        build_time_stack(write(tmp_path / "swe_03-04-2020.tif", np.ones((1, 1))), output)
    with pytest.raises(InputError, match="lies outside"):
        build_time_stack(folder, output, extent=Extent(0, 0, 1, 1))
    with pytest.raises(InputError, match="no known value"):
        build_time_stack(folder, output, extent=Extent(UTM[0], UTM[3] - 20, UTM[0] + 10, UTM[3] - 10, ""))
    assert not output.exists()
    result = build_time_stack(tmp_path / "swe_03-04-2020.tif", output, day=date(2020, 4, 3))
    assert "no unit" in result.report.cautions[0]


def test_real_globsnow_keeps_its_sensors_and_is_told_of_its_outlier(data, tmp_path):
    result = build_time_stack(data("swe/globsnow3-as-delivered"), tmp_path / "a.tif")
    stack = open_stack(tmp_path / "a.tif")
    assert (len(stack), stack.unit, quantity_of(stack)) == (30, "mm", "swe")
    assert np.nanmean(read(tmp_path / "a.tif")[[0, 2]], axis=(1, 2), dtype=float) == pytest.approx(
        [0.631, 23.386], abs=5e-4
    )
    assert sensor_changes(stack) == [(np.datetime64("2014-02-01"), "DMSP F13", "DMSP F17")]
    assert "10,805 mm on 11 Oct 2007" in result.report.cautions[0]


@pytest.mark.parametrize(("folder_name", "channel"), [("cetb-v1-alaska", "37H"), ("ssmis-f17-20140201", "19H")])
def test_real_brightness_temperatures(data, tmp_path, folder_name, channel):
    source = data(f"microwave/{folder_name}")
    files = [path for path in source.iterdir() if path.suffix not in (".tif", ".txt", ".xml")]
    build_time_stack(files, tmp_path / "a.tif", variable=channel)
    stack = open_stack(tmp_path / "a.tif")
    assert (stack.names, stack.unit) == ([channel], "K")
    assert 150 < np.nanmean(stack.read()) < 260


@pytest.mark.parametrize("analysis", [build_time_stack, period_statistics, trend])
def test_ten_times_the_cells_take_no_more_memory(tmp_path, analysis):
    peaks, years = [], [f"{year}-03-01" for year in range(2001, 2009)]
    for rows in (256, 2560):
        path = write(tmp_path / f"{rows}.tif", np.ones((8, rows, 64), np.uint8), names=years)
        with using(block_bytes=2**18, workers=1):
            peaks.append(peak_bytes(analysis, path, tmp_path / "a.tif"))
    # The larger stack alone is 5 MB as float32.
    assert peaks[1] < peaks[0] + 500_000
