import pickle
from datetime import date

import numpy as np
import pytest

from nivalis.engine.depth.channels import Selection
from nivalis.engine.depth.ground import Ancillary
from nivalis.engine.depth.map_report import KNOWN_OMISSION
from nivalis.engine.depth.mapping import map_snow_depth
from nivalis.engine.depth.parking import parked
from nivalis.engine.errors import InputError, OutputError
from nivalis.engine.io.blocks import using
from nivalis.engine.io.opening import open_stack
from support import rasters
from support.memory import peak_bytes
from support.microwave import DRY_SNOW, write_cetb_day

PLACE = (500_000, 3125, 0, 5_000_000, 0, -3125)
SURFACES = {
    "snow": [*DRY_SNOW.values()],
    "bare": [255, 262, 263, 258, 265],
    "rain": [255, 262, 263, 250, 255],
    "desert": [230, 250, 245, 226, 244],
    "frozen": [240, 250, 245, 239, 249],
    "sea": [110, 185, 200, 140, 210],
    "gap": [np.nan] * 5,
}
NAN = np.nan


def scene(path, *surfaces):
    return rasters.write(path, np.float32([SURFACES[name] for name in surfaces]).T[:, None], PLACE, names=[*DRY_SNOW])


def strip(path, *values, **options):
    return rasters.write(path, np.uint8([values]), PLACE, **options)


def mapped(source, folder, **options):
    result = map_snow_depth(source, folder / "depth.tif", reasons=folder / "why.tif", **options)
    return rasters.read(folder / "depth.tif").squeeze(), rasters.read(folder / "why.tif").squeeze().tolist(), result


def test_each_surface_gets_its_reason_and_zero_or_unknown(tmp_path):
    depth, reasons, result = mapped(scene(tmp_path / "tb_2014-02-01.tif", *SURFACES), tmp_path)
    np.testing.assert_allclose(depth, [31.8, 0, NAN, 0, 0, NAN, NAN], rtol=1e-6)
    assert reasons == [0, 1, 2, 3, 4, 5, 6]
    assert rasters.descriptions(tmp_path / "depth.tif") == ["2014-02-01"]
    assert (result.mean_depth_cm, result.known_fraction) == pytest.approx((31.8 / 4, 4 / 6))
    assert "omission rate of 47%" in result.report.cautions[0]


def test_land_cover_masks_water_and_ice_and_doubts_forest(tmp_path):
    source = scene(tmp_path / "tb.tif", "snow", "snow", "snow", "bare", "frozen", "bare")
    cover = strip(tmp_path / "cover.tif", 210, 220, 180, 70, 70, 130)
    depth, reasons, _ = mapped(source, tmp_path, ancillary=Ancillary(land_cover=cover))
    np.testing.assert_allclose(depth, [NAN, NAN, 31.8, NAN, NAN, 0], rtol=1e-6)
    assert reasons == [5, 5, 0, 11, 14, 1]


def test_foster(tmp_path):
    source = scene(tmp_path / "tb.tif", "snow", "snow", "snow", "snow", "bare", "bare")
    trees = Ancillary(tree_cover=strip(tmp_path / "trees.tif", 0, 50, 100, 253, 49, 50))
    depth, reasons, _ = mapped(source, tmp_path, method="foster", ancillary=trees)
    np.testing.assert_allclose(depth, [15.6, 31.2, 156, NAN, 0, NAN], rtol=1e-5)
    assert reasons == [0, 0, 0, 7, 1, 11]
    with pytest.raises(InputError, match="forest fraction"):
        mapped(source, tmp_path, method="foster")


def test_snow_stays_plausible_for_a_week_wherever_the_period_starts(tmp_path):
    (days := tmp_path / "days").mkdir()
    for day, surface in ((1, "snow"), (2, "bare"), (4, "gap"), (8, "desert"), (9, "bare")):
        scene(days / f"tb_2014-02-0{day}.tif", surface)
    depth, reasons, _ = mapped(days, tmp_path)
    np.testing.assert_allclose(depth, [31.8, NAN, NAN, NAN, 0], rtol=1e-6)
    assert reasons == [0, 11, 6, 13, 1]
    assert mapped(days, tmp_path, selection=Selection(start=date(2014, 2, 8)))[1] == [13, 1]
    assert rasters.descriptions(tmp_path / "depth.tif") == ["2014-02-08", "2014-02-09"]
    assert mapped(days, tmp_path, memory_days=0)[1] == [0, 1, 6, 3, 1]
    with pytest.raises(InputError, match="no day in the chosen period"):
        mapped(days, tmp_path, selection=Selection(start=date(2014, 2, 10)))


def test_a_snow_cover_mask(tmp_path):
    source = scene(tmp_path / "tb_2014-02-03.tif", *["bare"] * 4)
    for names in ([""], ["2014-02-01"]):
        mask = strip(tmp_path / "mask.tif", 0, 1, 2, 255, names=names)
        assert mapped(source, tmp_path, snow_cover=mask)[1] == [1, 11, 1, 1]
    with pytest.raises(InputError, match="no snow cover mask for any of the days"):
        mapped(source, tmp_path, snow_cover=strip(tmp_path / "mask.tif", 0, 1, 2, 255, names=["2014-02-04"]))
    with pytest.raises(InputError, match="holds 80"):
        mapped(source, tmp_path, snow_cover=strip(tmp_path / "mask.tif", 0, 80, 0, 0))


def test_it_says_which_tests_could_not_run_on_which_days(tmp_path):
    write_cetb_day(tmp_path / "files")
    write_cetb_day(tmp_path / "files", {name: DRY_SNOW[name] for name in DRY_SNOW if name != "22V"}, day="2014-02-02")
    depth, _, result = mapped(tmp_path / "files", tmp_path)
    np.testing.assert_allclose(depth, np.full((2, 8, 8), 31.8), rtol=1e-5)
    assert "Without 22V on 2 Feb 2014, these tests could not run: precipitation." in result.report.cautions


def test_a_formula_has_no_training_range(tmp_path):
    mapped(scene(tmp_path / "tb.tif", "snow", "bare"), tmp_path, outside=tmp_path / "outside.tif")
    assert rasters.read(tmp_path / "outside.tif").tolist() == [[255, 255]]


def test_a_failed_run_leaves_nothing(tmp_path):
    source = scene(tmp_path / "tb.tif", "gap", "gap")
    with pytest.raises(InputError, match="no observation"):
        mapped(source, tmp_path)
    with pytest.raises(InputError, match="needs a model file"):
        mapped(source, tmp_path, method="model")
    with pytest.raises(OutputError, match="also an input"):
        map_snow_depth(source, source)
    assert [path.name for path in tmp_path.iterdir()] == ["tb.tif"]


def test_blocks_and_threads_change_nothing(sample, tmp_path):
    options = {
        "ancillary": Ancillary(land_cover=sample / "synthetic_land_cover.tif"),
        "method": "foster",
        "selection": Selection(start=date(2023, 11, 10), end=date(2023, 11, 25)),
    }
    depth, reasons, _ = mapped(sample / "synthetic_brightness", tmp_path, **options)
    with using(block_bytes=20_000, workers=3):
        cut_depth, cut_reasons, _ = mapped(sample / "synthetic_brightness", tmp_path, **options)
    np.testing.assert_array_equal(depth, cut_depth)
    assert reasons == cut_reasons and {0, 5, 6, 11} <= set(np.ravel(reasons))


def test_parked_predictors_reach_a_worker_that_cannot_see_their_files():
    with parked(({"forest": np.full((2, 3), percent)} for percent in (10, 60)), 2) as kept:
        sent = pickle.dumps(kept[1])
    assert pickle.loads(sent)()["forest"].tolist() == [[60] * 3] * 2


def test_memory_does_not_grow_with_the_days(tmp_path):
    (days := tmp_path / "days").mkdir()
    kelvins, peaks = np.tile(np.float32(SURFACES["snow"])[:, None, None], (200, 200)), []
    for last in (6, 30):
        for day in range(1, last + 1):
            rasters.write(days / f"2014-01-{day:02}.tif", kelvins, PLACE, names=[*DRY_SNOW])
        with using(block_bytes=2**21, workers=1):
            peaks.append(peak_bytes(map_snow_depth, days, tmp_path / "depth.tif"))
    assert peaks[1] < 1.5 * peaks[0]


def test_real_xinjiang(data, tmp_path):
    folder = data("microwave/ssmis-f17-20140201")
    for source in (folder / "xinjiang_20140201_D.tif", folder):
        map_snow_depth(source, tmp_path / "depth.tif")
        altay, taklamakan = open_stack(tmp_path / "depth.tif").at_points([88.08, 83], [47.73, 39])[0]
        assert (altay, taklamakan) == (pytest.approx(26.394, abs=1e-3), 0)


def test_real_cetb_with_subsets_of_different_origins(data, tmp_path):
    result = map_snow_depth(data("microwave/cetb-v1-alaska"), tmp_path / "depth.tif")
    depth = open_stack(tmp_path / "depth.tif").at_points(-1201562.5, 2045312.5, "EPSG:6931")
    assert depth[0, 0] == pytest.approx(59.016, abs=1e-3)
    assert any("Without 19V, 22V, 37V, these tests could not run" in caution for caution in result.report.cautions)


def test_real_header_only_file(data, tmp_path):
    with pytest.raises(InputError, match=r"M_19H_19910101_v2\.0\.nc holds only a header"):
        map_snow_depth(data("microwave/cetb-v2-headers"), tmp_path / "depth.tif")


def test_the_quoted_omission_rate_is_that_of_the_real_day(data, tmp_path):
    import pandas as pd

    stations = pd.read_csv(data("microwave/paired-ushcn-20140201/stations_tb_20140201.csv")).query("depth_cm >= 5")
    mapped(data("microwave/ssmis-f17-20140201"), tmp_path)
    reasons = open_stack(tmp_path / "why.tif").at_points(stations.lon, stations.lat)[0]
    assert (np.sum(reasons == 0), np.sum(reasons != 6)) == (130, 244)
    assert KNOWN_OMISSION == (244 - 130, 244)
