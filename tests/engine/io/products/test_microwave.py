from datetime import datetime
from pathlib import Path

import numpy as np
import pytest

from nivalis.engine.errors import InputError
from nivalis.engine.io.opening import open_bands, open_stack
from nivalis.engine.io.products import cetb, nsidc0032
from nivalis.engine.io.products.microwave import Overpass
from support.microwave import CORNER, write_cetb, write_nsidc0032


@pytest.mark.parametrize(
    ("name", "satellite", "day", "half", "channel"),
    [
        (
            "NSIDC-0630-EASE2_N6.25km-F17_SSMIS-2010032-19H-M-SIR-CSU-v1.3.nc",
            "F17 SSMIS",
            "2010-02-01",
            "morning",
            "19H",
        ),
        (
            "NSIDC-0630-EASE2_S25km-AQUA_AMSRE-2004366-36V-E-GRD-RSS-v1.3.nc",
            "AQUA AMSRE",
            "2004-12-31",
            "evening",
            "36V",
        ),
        ("NSIDC0630_SIR_EASE2_T25km_F13_SSMI_A_19H_19910602_v2.0.nc", "F13 SSMI", "1991-06-02", "evening", "19H"),
        ("EASE-F17-NL2014032D-V2.37H", "F17 SSMIS", "2014-02-01", "morning", "37H"),
        ("EASE-F08-ML1988001A.22V.gz", "F08 SSMI", "1988-01-01", "morning", "22V"),
    ],
)
def test_names(name, satellite, day, half, channel):
    found = cetb.overpass(Path(name)) or nsidc0032.overpass(Path(name))
    assert found == Overpass(satellite, datetime.fromisoformat(day), half, channel)


@pytest.mark.parametrize("name", ["EASE-F17-NL2014032D-V2.TIM", "EASE-F17-NL2014032D-V2.37H.aux.xml", "tb.nc"])
def test_other_names(name):
    assert not (cetb.overpass(Path(name)) or nsidc0032.overpass(Path(name)))


@pytest.mark.parametrize("version", [1, 2])
def test_cetb_is_unpacked_and_placed(tmp_path, version):
    stack = open_stack(write_cetb(tmp_path, "37H", [[200.5, np.nan], [600, 20]], version=version))
    np.testing.assert_allclose(stack.read()[0], [[200.5, np.nan], [np.nan, np.nan]], rtol=1e-6)
    assert (stack.grid.west, stack.grid.north, stack.grid.cell_width) == (*CORNER, 3125)
    assert (stack.names, stack.unit, str(stack.dates[0])) == (["37H"], "K", "2014-02-01")


def test_cetb_without_values_or_scale_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"19H.*only a header"):
        open_bands(write_cetb(tmp_path, "19H", None))
    with pytest.raises(InputError, match=r"37H.*scale_factor"):
        open_bands(write_cetb(tmp_path, "37H", np.full((2, 2), 200), scaled=False))


@pytest.mark.parametrize(
    ("grid", "shape", "place", "cell"),
    [
        ("NL", (721, 721), (0, 90), (360, 360)),
        ("SH", (1441, 1441), (0, -90), (720, 720)),
        ("ML", (586, 1383), (0, 0.01), (292, 691)),
        ("MH", (1171, 2766), (0, 0), (585, 1382)),
    ],
)
def test_nsidc0032_grids_have_their_origin_in_the_documented_cell(tmp_path, grid, shape, place, cell):
    kelvins = np.full(shape, np.nan)
    kelvins[cell] = 231.4
    stack = open_stack(write_nsidc0032(tmp_path / f"EASE-F13-{grid}2000001D-V2.85H.gz", kelvins))
    assert stack.at_points(*place)[0, 0] == pytest.approx(231.4)
    assert np.isfinite(stack.read()).sum() == 1


def test_a_truncated_nsidc0032_file_is_refused(tmp_path):
    with pytest.raises(InputError, match="19H is truncated"):
        open_bands(write_nsidc0032(tmp_path / "EASE-F13-NL2000001D-V2.19H", np.full((700, 721), 200)))


def test_real_nsidc0032_agrees_with_the_values_at_stations(data):
    import pandas as pd

    table = pd.read_csv(data("microwave/paired-ushcn-20140201/stations_tb_20140201.csv"))
    for letter, name in (("D", "37H"), ("A", "37H evening")):
        stack = open_stack(data(f"microwave/ssmis-f17-20140201/EASE-F17-NL2014032{letter}-V2.37H"), name)
        np.testing.assert_allclose(stack.at_points(table.lon, table.lat)[0], table[f"tb37h_{letter}"], rtol=1e-6)


def test_real_cetb_subsets_keep_their_own_origins(data):
    bands = open_bands(sorted(data("microwave/cetb-v1-alaska").glob("*.nc")))
    placed = {band.name: (band.source.grid.west, band.source.grid.north, band.source.grid.shape) for band in bands}
    assert placed == {"19H": (-1900000, 2712500, (123, 227)), "37H": (-1896875, 2712500, (247, 452))}


def test_real_cetb_v2_headers(data):
    empty, dummy = sorted(data("microwave/cetb-v2-headers").glob("*.nc"))
    with pytest.raises(InputError, match="only a header"):
        open_bands(empty)
    (band,) = open_bands(dummy)
    assert (band.name, band.time, band.source.grid.shape) == ("19H evening", datetime(1991, 6, 2), (540, 1388))
    assert band.source.grid.crs == "EPSG:6933"
