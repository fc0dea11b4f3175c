from datetime import date

import numpy as np
import pandas as pd
import pytest
from osgeo import gdal
from scipy import ndimage

from nivalis.engine.cover.meadows import grouped
from nivalis.engine.cover.validation import validate_snow_cover
from nivalis.engine.errors import InputError
from nivalis.engine.io.blocks import using
from support.optical import GRID, box, features
from support.rasters import read, write


def counts(score):
    return [int(score.hits), int(score.false_alarms), int(score.misses), int(score.correct_negatives)]


def counted(found, truth, where):
    return [int((where & (found == f) & (truth == t)).sum()) for f, t in ((1, 1), (1, 0), (0, 1), (0, 0))]


def table(result, caption):
    return next(one.columns for one in result.report.tables if one.caption.startswith(caption))


@pytest.fixture
def by_hand(tmp_path):
    snow = write(tmp_path / "map.tif", np.array([[1, 1, 1, 1, 0, 0, 0, 2, 255, 1, 1]], np.uint8), GRID)
    metres = np.array([[0.1, 0.13, 2, 0.09, 0.5, 0.4, -0.02, 1, 1, np.nan, -9999]], np.float32)
    return snow, write(tmp_path / "depth.tif", metres, GRID)


def test_scores_worked_out_by_hand(by_hand, tmp_path):
    result = validate_snow_cover(by_hand[0], tmp_path / "out.tif", depth=by_hand[1], unit="m")
    assert read(tmp_path / "out.tif").tolist() == [[3, 3, 3, 1, 2, 2, 0, 255, 255, 255, 255]]
    assert (result.precision, result.recall, result.f1, result.pbias) == pytest.approx((3 / 4, 3 / 5, 2 / 3, -20))
    assert table(result, "Sensitivity")["Precision"] == [1] * 9 + [0.75] + [0.5] * 3 + [0.25] * 2
    assert [what for what, _ in result.report.omissions] == ["1 cell", "2 cells"]


def test_lidar_without_a_unit_is_refused(by_hand, tmp_path):
    with pytest.raises(InputError, match=r"depth\.tif does not state its unit"):
        validate_snow_cover(by_hand[0], tmp_path / "out.tif", depth=by_hand[1])


def test_depth_given_as_a_map_is_refused(by_hand, tmp_path):
    with pytest.raises(InputError, match="not a snow map"):
        validate_snow_cover(by_hand[0], tmp_path / "out.tif", reference=by_hand[1])
    assert not (tmp_path / "out.tif").exists()


@pytest.mark.parametrize(("code", "west", "message"), [(2, 500000, "No cell is both"), (1, 600000, "does not overlap")])
def test_nothing_to_compare_is_refused(by_hand, tmp_path, code, west, message):
    snow = write(tmp_path / "other.tif", np.full((1, 11), code, np.uint8), (west, *GRID[1:]))
    with pytest.raises(InputError, match=message):
        validate_snow_cover(snow, tmp_path / "out.tif", depth=by_hand[1], unit="m")


def test_undefined_scores_stay_undefined(by_hand, tmp_path):
    bare = write(tmp_path / "bare.tif", np.zeros((1, 11), np.uint8), GRID)
    result = validate_snow_cover(by_hand[0], tmp_path / "out.tif", reference=bare, scores=tmp_path / "scores.csv")
    assert result.precision == 0
    assert np.isnan([result.recall, result.f1, result.pbias]).all()
    assert pd.read_csv(tmp_path / "scores.csv")[["recall", "f1", "pbias"]].isna().all(axis=None)
    blind = validate_snow_cover(bare, tmp_path / "out.tif", reference=by_hand[0])
    assert (np.isnan(blind.precision), blind.recall, blind.f1) == (True, 0, 0)


def test_a_day_of_a_stack(by_hand, tmp_path):
    days = np.array([np.zeros((1, 11)), np.ones((1, 11))], np.uint8)
    stack = write(tmp_path / "stack.tif", days, GRID, names=["2024-02-01", "2024-02-05"])
    assert validate_snow_cover(stack, tmp_path / "out.tif", reference=by_hand[0], day=date(2024, 2, 5)).recall == 1
    with pytest.raises(InputError, match="2 days from 2024-02-01 to 2024-02-05"):
        validate_snow_cover(stack, tmp_path / "out.tif", reference=by_hand[0])


def test_coarser_lidar_meets_the_maps_majority(tmp_path):
    fine = np.array([[1, 1, 0, 0, 0, 1]] * 3, np.uint8)
    depth = write(tmp_path / "depth.tif", np.array([[50, 50]], np.int16), (500000, 9, 0, 5000000, 0, -9), unit="cm")
    validate_snow_cover(write(tmp_path / "map.tif", fine, GRID), tmp_path / "out.tif", depth=depth)
    assert read(tmp_path / "out.tif").tolist() == [[3, 2]]


def test_meadows_are_filtered_as_in_the_paper(tmp_path):
    # Squares of 4 to 13 cells a side, each with its first row missed; then one without snow and one under cloud.
    snow, depth, outlines = np.ones((16, 192), np.uint8), np.full((16, 192), 30, np.int16), []
    for number, side in enumerate([*range(4, 14), 8, 8]):
        outlines.append((box(0, 16 * number, side, side), {"name": f"m{number}"}))
    snow[0], depth[:, 160:176], snow[:, 176:] = 0, 0, 2
    with using(block_bytes=20_000):
        result = validate_snow_cover(
            write(tmp_path / "map.tif", snow, GRID),
            tmp_path / "out.tif",
            depth=write(tmp_path / "depth.tif", depth, GRID, unit="cm"),
            meadows=features(tmp_path / "meadows.geojson", outlines),
            meadow_scores=tmp_path / "meadows.csv",
        )
    meadows, sides = pd.read_csv(tmp_path / "meadows.csv"), np.arange(4, 14)
    np.testing.assert_allclose(meadows.f1, [*(2 * (sides - 1) / (2 * sides - 1)), np.nan, np.nan], rtol=1e-5)
    np.testing.assert_allclose(meadows.perimeter_area_ratio[:10], 4 / (3 * sides), rtol=1e-3)
    reasons = meadows.left_out.fillna("").str[:9].tolist()
    assert reasons == ["perimeter", *[""] * 8, "larger th", "no snow i", "under hal"]
    assert result.meadow_f1 == pytest.approx((14 / 15 + 16 / 17) / 2)


def test_groups_are_ten_equal_spans_with_a_line_through_their_medians():
    sizes = np.repeat(np.arange(10.0), 3)
    groups = grouped("Size", sizes, 0.5 + 0.02 * sizes + np.tile([-0.01, 0, 0.3], 10))
    assert [len(scores) for scores in groups.members] == [3] * 10
    assert (groups.slope, groups.intercept, groups.r2) == pytest.approx((0.02, 0.5, 1))


def test_grand_mesa_against_counts_by_gdal_and_scipy(data, tmp_path):
    folder = data("optical/grandmesa-aso-chm")
    lidar, chm = next(folder.glob("*3m_clip*.tif")), next(folder.glob("CHM*GMb*.tif"))
    source = gdal.Open(str(lidar))
    place, depth = source.GetGeoTransform(), source.ReadAsArray()
    # All of it is deeper than 10 cm, so the threshold is put where there are two classes. The map is random.
    found = np.random.default_rng(0).integers(0, 3, depth.shape).astype(np.uint8)
    snow = write(tmp_path / "map.tif", found, place, "EPSG:32612")
    with using(block_bytes=400_000):
        scores = validate_snow_cover(
            snow, tmp_path / "o.tif", depth=lidar, unit="m", snow_from_cm=90, canopy=chm
        ).scores
    bounds = (place[0], place[3] - 3 * depth.shape[0], place[0] + 3 * depth.shape[1], place[3])
    coarse = gdal.Warp("", str(chm), format="MEM", outputBounds=bounds, xRes=3, yRes=3, resampleAlg="average")
    heights, truth, known = coarse.ReadAsArray(), depth >= 0.9, depth > -1e30
    covered, open_ = heights > 2, (heights <= 2) & (heights > -1e30)
    outward = ndimage.distance_transform_edt(~covered, 3)
    assert counts(scores["Overall"]) == counted(found, truth, known)
    assert counts(scores["Under canopy"]) == counted(found, truth, known & covered)
    assert counts(scores["Open"]) == counted(found, truth, known & open_)
    gaps = known & open_ & (outward > 15) & (outward <= 27)
    assert counts(scores["Large gap (15 to 27 m)"]) == counted(found, truth, gaps)


def test_mono_basin_thresholds(data, tmp_path):
    lidar = next(data("optical/mono-aso-50m").glob("*.tif"))
    depth = read(lidar).astype(float)
    found = (depth > 0.05).astype(np.uint8)
    snow = write(tmp_path / "map.tif", found, gdal.Open(str(lidar)).GetGeoTransform(), "EPSG:32611")
    result = validate_snow_cover(snow, tmp_path / "out.tif", depth=lidar, unit="m")
    deeper = np.array([(depth >= cm / 100 - 1e-6).sum() for cm in range(1, 16)])
    np.testing.assert_allclose(table(result, "Sensitivity")["PBIAS (%)"], 100 * (found.sum() / deeper - 1), atol=1e-3)
    assert counts(result.scores["Overall"]) == counted(found, depth >= 0.1 - 1e-6, depth > -9999)
