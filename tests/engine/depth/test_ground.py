import numpy as np
import pytest

from nivalis.engine.depth.fractions import vegetation_percent
from nivalis.engine.depth.ground import Ancillary, open_ground
from nivalis.engine.depth.land_cover import open_land_cover, read_legends
from nivalis.engine.depth.words import CLASS_TABLE, Cover
from nivalis.engine.errors import InputError
from nivalis.engine.io.grid import Grid
from nivalis.engine.io.opening import open_raster
from nivalis.engine.progress import SILENT
from nivalis.engine.sample.microwave import RADIOMETER
from support import rasters

CELL = Grid("EPSG:32632", 500_000, 5_000_000, 900, 900, 1, 1)


def pixels(folder, values, dtype="u1", size=300):
    """Nine of them, in `CELL`."""
    return rasters.write(
        folder / "pixels.tif", np.resize(np.array(values, dtype), (3, 3)), (5e5, size, 0, 5e6, 0, -size)
    )


def cover_of(path, **options):
    return open_land_cover(path, CELL, **options).classes.read()[0, 0, 0]


@pytest.mark.parametrize(
    ("codes", "expected"),
    [
        ([130] * 4 + [50, 60, 70, 80, 90], Cover.FOREST),
        ([10] * 4 + [1, 2, 3, 4, 5], Cover.FOREST),
        ([10] * 8 + [210], Cover.FARMLAND),
        ([10] * 8 + [16], Cover.GRASSLAND),
    ],
)
def test_the_legend_is_recognised_and_classes_are_counted_after_recoding(tmp_path, codes, expected):
    assert cover_of(pixels(tmp_path, codes)) == expected


def test_codes_of_both_legends_need_a_choice(tmp_path):
    with pytest.raises(InputError, match=r"\(10 and 12\) occur in the legends cci and igbp"):
        cover_of(pixels(tmp_path, [10, 10, 12]))
    assert cover_of(tmp_path / "pixels.tif", legend="igbp") == Cover.GRASSLAND
    with pytest.raises(InputError, match="WorldCover"):
        cover_of(pixels(tmp_path, [10, 30, 80], size=10))


@pytest.mark.parametrize("legend", ["auto", "igbp"])
def test_unknown_codes_are_listed(tmp_path, legend):
    with pytest.raises(InputError, match=r"pixels\.tif holds .* igbp legend lacks: -5, 2\.5 and 42\. .*CLASS_TABLE"):
        cover_of(pixels(tmp_path, [1, 2, 42, 2.5, -5], "f4"), legend=legend)


def test_the_users_own_table(tmp_path):
    table = tmp_path / "classes.csv"
    table.write_text("Code;Class\n42;Built up\n7;unknown\n", encoding="utf-8-sig")
    assert cover_of(pixels(tmp_path, [7, 7, 42]), table=table) == Cover.BUILT_UP
    for rows, problem in (
        ("1,tundra", "Line 2.*tundra"),
        ("1,water\n1,bare", "Line 3.*repeats"),
        ("1.5,bare", "whole"),
    ):
        table.write_text(f"code,class\n{rows}\n")
        with pytest.raises(InputError, match=problem):
            read_legends(table)


def test_real_cci(data):
    lines = data("microwave/esa-cci-lc/LCCS_class_defintions.csv").read_text().splitlines()
    assert set(read_legends(CLASS_TABLE)["cci"]) == {int(line.split("|")[0]) for line in lines}
    (tile,) = data("microwave/esa-cci-lc").glob("*.tif")
    cover = open_land_cover(tile, Grid("EPSG:4326", -179, 81, 0.1, 0.1, 2, 2))
    assert cover.legend == "cci" and np.all(cover.classes.read() == Cover.WATER)


@pytest.mark.parametrize(
    ("values", "dtype", "percent"), [([30, 200, 253], "u1", 30), ([0.2, 0.4, 0.6], "f4", 40), ([200], "u1", np.nan)]
)
def test_vegetation_flags_and_units(tmp_path, values, dtype, percent):
    np.testing.assert_allclose(vegetation_percent(pixels(tmp_path, values, dtype), CELL).read(), percent, rtol=1e-6)


def test_doubtful_vegetation_is_refused(tmp_path):
    with pytest.raises(InputError, match="only 0 and 1"):
        vegetation_percent(pixels(tmp_path, [0, 1]), CELL)
    with pytest.raises(InputError, match="holds 150"):
        vegetation_percent(pixels(tmp_path, [20, 150]), CELL).read()


def test_stations_get_the_predictors_that_their_cells_are_mapped_with(sample):
    names = ("dem", "land_cover", "tree_cover")
    ground = open_ground(Ancillary(*(open_raster(sample / f"synthetic_{name}.tif") for name in names)), RADIOMETER)
    rows, cols = np.random.default_rng(0).integers(5, 25, (2, 12))
    whole = ground.read(ground.names, RADIOMETER.whole)
    for name, values in ground.at_cells(ground.names, rows, cols, SILENT).items():
        np.testing.assert_allclose(values, whole[name][rows, cols], rtol=1e-5, err_msg=name)
