import gc
import gzip
import shutil
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from datetime import date

import numpy as np
import pytest

from nivalis.engine.errors import InputError
from nivalis.engine.io.description import describe
from nivalis.engine.io.grid import Grid, Window
from nivalis.engine.io.layer import RasterLayer
from nivalis.engine.io.opening import open_raster, open_series, open_stack, open_stacks
from nivalis.engine.io.raw_source import raw_source
from nivalis.engine.io.stack import Stack
from nivalis.engine.io.steps import missing_dates
from nivalis.engine.io.wording import date_spans
from support.cf_files import write_cube
from support.rasters import UTM, write


def day_file(path, value, **options):
    path.parent.mkdir(exist_ok=True)
    return write(path, np.full((2, 3), value, np.float32), **{"unit": "mm", **options})


@pytest.fixture
def folder(tmp_path):
    for day in (1, 2, 5):
        day_file(tmp_path / "données" / f"swe_2020020{day}.tif", day)
    return tmp_path / "données"


def firsts(stack):
    return stack.read()[:, 0, 0].tolist()


def test_a_folder_is_read_past_its_side_files_and_lists_its_gaps(folder):
    for name in (
        "README",
        "notes.txt",
        "swe_20200201.qml",
        "swe_20200201.tif.aux.xml",
        "._swe_20200203.tif",
        ".DS_Store",
    ):
        (folder / name).write_text("<x/>")
    (folder / "swe_20200203.tif.part").write_text("half")
    day_file(folder / "dem.tif", 900)
    day_file(folder / "later" / "swe_20200206.tif", 6)
    series = open_series(folder)
    assert firsts(series.stack) == [1, 2, 5, 6]
    assert sorted(what for what, _ in series.left_out) == ["dem.tif", "swe_20200203.tif.part"]
    assert date_spans(missing_dates(series.stack)) == ["3 Feb to 4 Feb 2020"]
    assert describe(series.stack) == "SWE in mm: 4 days, 1 Feb to 6 Feb 2020 (2 missing), 3 × 2 cells of 10 m."


@pytest.mark.parametrize("content", [b"", b"<html>Please log in</html>"])
def test_a_damaged_file_is_named(folder, content):
    (folder / "swe_20200203.tif").write_bytes(content)
    with pytest.raises(InputError, match=r"swe_20200203\.tif cannot be read"):
        open_stack(folder)


def test_an_equal_copy_is_used_once_and_a_different_one_is_refused(folder):
    shutil.copy(folder / "swe_20200202.tif", folder / "swe_20200202 (1).tif")
    series = open_series(folder)
    assert firsts(series.stack) == [1, 2, 5]
    assert "repeats" in series.left_out[0][1]
    day_file(folder / "swe_20200202 (1).tif", 9)
    with pytest.raises(InputError, match=r"\(1\)\.tif and .*swe_20200202\.tif are both for 2020-02-02"):
        open_stack(folder)


def test_names_tell_variables_apart(folder):
    day_file(folder / "depth_20200203.tif", 30, unit="cm")
    assert {name: firsts(stack) for name, stack in open_stacks(folder).items()} == {"depth": [30], "swe": [1, 2, 5]}
    assert firsts(open_stack(folder, "DEPTH")) == firsts(open_stack(folder, prefer=("x", "depth"))) == [30]
    with pytest.raises(InputError, match="holds depth, swe"):
        open_stack(folder)
    with pytest.raises(InputError, match="no variable 'rain'"):
        open_stack(folder, "rain")


def test_units_are_made_one_and_an_unstated_one_is_asked_for(folder):
    day_file(folder / "swe_20200203.tif", 0.3, unit="cm")
    assert firsts(open_stack(folder)) == pytest.approx([1, 2, 3, 5])
    day_file(folder / "swe_20200203.tif", 3, unit="")
    with pytest.raises(InputError, match=r"swe_20200203\.tif does not state its unit"):
        open_stack(folder)
    assert firsts(open_stack(folder, unit="mm")) == [1, 2, 3, 5]


def test_a_file_on_another_grid_is_aligned_or_refused(folder):
    day_file(folder / "swe_20200131.tif", 7, transform=(UTM[0] + 10, *UTM[1:]))
    series = open_series(folder)
    np.testing.assert_array_equal(series.stack.read()[0, 0], [np.nan, 7, 7])
    assert "swe_20200131.tif" in series.left_out[0][0]
    day_file(folder / "swe_20200131.tif", 7, transform=(UTM[0] + 9000, *UTM[1:]))
    with pytest.raises(InputError, match="do not overlap"):
        open_stack(folder)


def test_a_period_limits_the_dates(folder):
    assert firsts(open_stack(folder, start=date(2020, 2, 2), end=date(2020, 2, 5))) == [2, 5]
    assert firsts(open_stack(folder, day=date(2020, 2, 2))) == [2]
    with pytest.raises(InputError, match="covers 1 Feb to 5 Feb 2020"):
        open_stack(folder, start=date(2021, 1, 1))
    with pytest.raises(InputError, match="Swap"):
        open_stack(folder, start=date(2020, 2, 5), end=date(2020, 2, 1))


def test_dates_from_a_lone_name_from_descriptions_and_from_folders(tmp_path):
    lone = day_file(tmp_path / "depth_2020-02-01.tif", 1)
    assert (str(open_stack(lone).dates[0]), open_raster(lone).is_dated) == ("2020-02-01", False)
    assert str(open_stack(lone, day=date(2021, 3, 4)).dates[0]) == "2021-03-04"
    bands = write(tmp_path / "a.tif", np.ones((2, 1, 1)), names=["20200102_SWE", "20200101_SWE"])
    assert open_stack(bands).dates.astype(str).tolist() == ["2020-01-01", "2020-01-02"]
    (tmp_path / "days").mkdir()
    files = [day_file(tmp_path / "days" / f"2020-01-0{day}" / "swe.tif", day) for day in (2, 1)]
    assert firsts(open_stack(files)) == firsts(open_stack(tmp_path / "days")) == [1, 2]


def test_an_empty_folder_is_refused(tmp_path):
    with pytest.raises(InputError, match="holds no rasters"):
        open_stack(tmp_path)


def test_a_stack_keeps_its_grid_and_is_sorted():
    grid = Grid("EPSG:4326", 0, 10, 1, 1, 1, 2)
    stack = Stack.from_array(np.arange(4.0), grid, [date(2020, 1, 2), date(2020, 1, 1)]).on(
        grid.part(Window(0, 1, 1, 1))
    )
    assert open_stack(stack).read().ravel().tolist() == [3, 1]


def test_a_netcdf_layer_is_its_variable_with_the_layers_nodata(tmp_path):
    path = write_cube(tmp_path / "a.nc", np.arange(8.0).reshape(2, 2, 2), [0, 24], "swe")
    stack = open_stack(RasterLayer(f'NETCDF:"{path}":swe', nodata=((1, 4, 4),)))
    np.testing.assert_array_equal(firsts(stack), [0, np.nan])
    with pytest.raises(InputError, match="no map called depth"):
        open_stack(f'NETCDF:"{path}":depth')


@pytest.mark.parametrize("kind", ["zip", "tar", "gztar"])
def test_an_archive_is_read_like_its_folder(folder, tmp_path, kind):
    archive = shutil.make_archive(tmp_path / "all", kind, folder)
    assert firsts(open_stack(archive)) == [1, 2, 5]
    with open(archive, "r+b") as file:
        file.truncate(150)
    with pytest.raises(InputError, match=r"all\..* is damaged"):
        open_stack(archive)


@pytest.mark.parametrize("member", ["../../data.nc", "..\\..\\data.nc", "{}/data.nc", "C:/data.nc"])
@pytest.mark.parametrize("name", ["a.zip", "a.tar"])
def test_members_are_unpacked_only_into_a_temporary_folder_which_is_removed(tmp_path, monkeypatch, name, member):
    member = member.format(tmp_path.as_posix())
    scratch = tmp_path / "one" / "two"
    scratch.mkdir(parents=True)
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    cube = write_cube(tmp_path / "cube.nc", np.ones((1, 2, 2)), [0])
    if name == "a.zip":
        with zipfile.ZipFile(tmp_path / name, "w") as archive:
            archive.writestr(member, cube.read_bytes())
    else:
        with tarfile.open(tmp_path / name, "w") as archive:
            link = tarfile.TarInfo("link.nc")
            link.type, link.linkname = tarfile.SYMTYPE, str(cube)
            archive.addfile(link)
            archive.add(cube, member)
    stack = open_stack(tmp_path / name)
    assert (firsts(stack), stack.files) == ([1], (str(tmp_path / name),))
    assert [scratch in path.parent.parents for path in tmp_path.rglob("data.nc")] == [True]
    assert not any(tmp_path.rglob("link.nc"))
    del stack
    gc.collect()
    assert not any(scratch.iterdir())


@pytest.mark.parametrize("name", ["day.bin", "day.bin.gz"])
def test_a_raw_grid_is_read_and_a_short_one_is_refused(tmp_path, name):
    grid, stored = Grid("EPSG:4326", 0, 10, 1, 1, 3, 4), np.arange(12, dtype=">i2").tobytes()
    path = tmp_path / name
    path.write_bytes(gzip.compress(stored) if name.endswith("gz") else stored)
    assert raw_source(path, grid, ">i2").read([0], Window(1, 2, 2, 2)).tolist() == [[[6, 7], [10, 11]]]
    path.write_bytes(path.read_bytes()[:-2])
    with pytest.raises(InputError, match=r"day\.bin.* is truncated"):
        raw_source(path, grid, ">i2")


def test_opening_a_geotiff_imports_no_heavy_library(folder):
    script = "import sys; from nivalis.engine.io.opening import open_stack; open_stack(sys.argv[1]).read(); "
    script += "print(sorted({'pandas', 'scipy', 'matplotlib'} & set(sys.modules)))"
    done = subprocess.run([sys.executable, "-c", script, folder], capture_output=True, text=True, check=True)
    assert done.stdout.strip() == "[]"


@pytest.mark.parametrize(("limit", "what"), [("folders.MOST_FILES", "files"), ("gathering.MOST_BANDS", "maps")])
def test_a_folder_over_a_limit_is_refused(folder, monkeypatch, limit, what):
    monkeypatch.setattr(f"nivalis.engine.io.{limit}", 2)
    with pytest.raises(InputError, match=f"over 2 {what}"):
        open_stack(folder)
