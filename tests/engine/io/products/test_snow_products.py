import gzip
import shutil
import tarfile
from datetime import date

import numpy as np
import pytest
from osgeo import gdal

from nivalis.engine.errors import InputError
from nivalis.engine.io.description import sensor_changes
from nivalis.engine.io.opening import open_stack, open_stacks
from nivalis.engine.io.steps import missing_dates
from support.cf_files import write_cube, write_netcdf
from support.rasters import write

DELIVERED = "{}_northern_hemisphere_swe_0.25grid.nc"
SNODAS = "us_ssmv1{}tS__T0001TTNATS2022020105HP001"
HEADER = """Number of columns: 2\nNumber of rows: 2\nX-axis resolution: 0.5\nY-axis resolution: 0.5
Minimum x-axis coordinate: -110\nMaximum y-axis coordinate: 45\n"""


def globsnow(folder, day, shift_m=0):
    sphere = {"grid_mapping_name": "lambert_azimuthal_equal_area", "latitude_of_projection_origin": 90}
    variables = {
        "x": (("x",), shift_m + 25067.525 * np.arange(2), {"units": "m"}),
        "y": (("y",), 25067.525 * np.arange(2), {"units": "m"}),
        "crs": ((), np.int32(0), {**sphere, "semi_major_axis": 6371228.0}),
        "swe": (("y", "x"), [[-1, -2], [0, day % 100]], {"units": "mm", "grid_mapping": "crs"}),
    }
    return write_netcdf(folder / DELIVERED.format(day), variables)


def test_globsnow_codes_are_unknown_and_its_sensors_known(tmp_path):
    globsnow(tmp_path, 20081231), globsnow(tmp_path, 20090102)
    stack = open_stack(tmp_path)
    np.testing.assert_array_equal(stack.read(), [[[0, day], [np.nan, np.nan]] for day in (31, 2)])
    assert sensor_changes(stack) == [(np.datetime64("2009-01-02"), "DMSP F13", "DMSP F17")]
    globsnow(tmp_path, 20090103, shift_m=25067.525)
    with pytest.raises(InputError, match=r"20090103.* differs in grid"):
        open_stack(tmp_path).read()


def test_a_damaged_day_outside_the_period_does_no_harm(tmp_path):
    for day in (20080201, 20080202, 20080220):
        path = globsnow(tmp_path, day)
    path.write_bytes(path.read_bytes()[:-4])
    assert len(open_stack(tmp_path, end=date(2008, 2, 10)).read()) == 2
    with pytest.raises(InputError, match=r"20080220.* is truncated"):
        open_stack(tmp_path).read()


@pytest.mark.parametrize(("day", "mean_mm"), [(20080201, 23.386), (19991011, 0.631)])
def test_real_globsnow_means(data, day, mean_mm):
    values = open_stack(data(f"swe/globsnow3-as-delivered/{DELIVERED.format(day)}")).read()
    assert np.nanmean(values, dtype=float) == pytest.approx(mean_mm, abs=5e-4)


def test_real_globsnow_files_and_cube_agree_and_lie_on_ease_grid_1(data):
    february = {"start": date(2008, 2, 1), "end": date(2008, 2, 29)}
    files = open_stack(data("swe/globsnow3-as-delivered"), **february)
    cube = open_stack(data("swe/globsnow3-cubes/globsnow3_greatlakes_72x72_19991011_20130524.nc"), **february)
    np.testing.assert_array_equal(files.on(cube.grid).read(), cube.read())
    assert missing_dates(files).astype(str).tolist() == ["2008-02-09", "2008-02-24"]
    # On the sphere, 45° N lies 2R sin(22.5°) from the pole; EASE-Grid 2 would put it 13 km further.
    assert files.grid.position(90, 45) == pytest.approx((360.5, 360.5 + 2 * 6371228 * np.sin(np.pi / 8) / 25067.525))


def test_a_real_netcdf_4_file_cut_short_is_named(data, tmp_path):
    for day in (20080201, 20080202):
        path = shutil.copy(data(f"swe/globsnow3-as-delivered/{DELIVERED.format(day)}"), tmp_path)
    with open(path, "r+b") as file:
        file.truncate(100_000)
    with pytest.raises(InputError, match=r"20080202.* cannot be read"):
        open_stack(tmp_path).read()


def test_snow_cci_codes_are_unknown_and_the_newer_version_wins(tmp_path):
    for version, swe in (("2.0", 40), ("3.1", 45)):
        name = f"20080201-ESACCI-L3C_SNOW-SWE-SSMI-DMSP-fv{version}.nc"
        write_cube(tmp_path / name, np.int16([[[swe, 0, -1], [-10, -20, -30]]]), [0], "swe", own={"units": "mm"})
    name = "20080201-ESACCI-L3C_SNOW-SCFG-MODIS_TERRA-fv2.0.nc"
    write_cube(tmp_path / name, np.int16([[[100, 0, 205], [206, 210, 255]]]), [0], "scfg", own={"units": "percent"})
    stacks = open_stacks(tmp_path)
    for name, first in (("swe", 45), ("scfg", 100)):
        np.testing.assert_array_equal(stacks[name].read().ravel(), [first, 0, *[np.nan] * 4])
        assert str(stacks[name].dates[0]) == "2008-02-01"


def test_snodas_loose_and_in_its_tar(tmp_path):
    loose = tmp_path / "loose"
    loose.mkdir()
    for code in (1034, 1036):
        stored = np.array([500, 0, -9999, 32767], ">i2").tobytes()
        (loose / f"{SNODAS.format(code)}.dat.gz").write_bytes(gzip.compress(stored))
        (loose / f"{SNODAS.format(code)}.txt.gz").write_bytes(gzip.compress(HEADER.encode()))
    with tarfile.open(tmp_path / "SNODAS_20220201.tar", "w") as tar:
        tar.add(loose, ".")
    for source in (loose, tmp_path / "SNODAS_20220201.tar", shutil.copy(tar.name, tmp_path / "renamed.tar")):
        stacks = open_stacks(source)
        assert {name: (one.unit, one.read()[0, 0, 0]) for name, one in stacks.items()} == {
            "swe": ("mm", 500),
            "depth": ("cm", 50),
        }
        assert np.isnan(stacks["swe"].read()[0, 1]).all()
    (loose / f"{SNODAS.format(1034)}.txt.gz").unlink()
    with pytest.raises(InputError, match="lacks the header"):
        open_stacks(loose)


def test_real_snodas_equals_its_bytes(data):
    path = data("swe/snodas-as-delivered/SNODAS_20221001.tar")
    with tarfile.open(path) as tar:
        stored = gzip.decompress(tar.extractfile("us_ssmv11034tS__T0001TTNATS2022100105HP001.dat.gz").read())
    expected = np.frombuffer(stored, ">i2").reshape(3351, 6935)
    stack = open_stack(path, "swe")
    values = stack.read()[0]
    assert np.array_equal(np.isnan(values), (expected == -9999) | (expected == 32767))
    assert np.nansum(values, dtype=float) == expected[~np.isnan(values)].sum()
    assert (stack.grid.west, stack.grid.extent.south) == pytest.approx((-124.73333, 24.95))
    assert [file.name for file in path.parent.iterdir()] == [path.name]


def test_prism_takes_the_stable_day(tmp_path):
    for stage, value in (("stable", 2), ("provisional", 3), ("early", 4)):
        write(tmp_path / f"PRISM_tmean_{stage}_4kmD2_20170101_bil.tif", np.float32([[value, -9999]]))
    stack = open_stack(tmp_path)
    np.testing.assert_array_equal(stack.read().ravel(), [2, np.nan])
    assert stack.unit == "°C"


def test_real_prism_zip_equals_gdals_reading(data):
    path = data("density/grids-western-us/PRISM_ppt_stable_4kmD2_20170101_20170131_bil.zip")
    member = f"/vsizip/{path}/PRISM_ppt_stable_4kmD2_20170131_bil.bil"
    expected, stack = gdal.Open(member).ReadAsArray(), open_stack(path)
    np.testing.assert_array_equal(stack.read()[2], np.where(expected == -9999, np.nan, expected))
    assert (stack.unit, len(stack), missing_dates(stack).size) == ("mm", 3, 28)
    assert open_stack(member).unit == "mm"
