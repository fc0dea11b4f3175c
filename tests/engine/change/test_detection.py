import pickle
from dataclasses import replace

import numpy as np
import pytest
from osgeo import ogr
from skimage.metrics import structural_similarity

from nivalis.engine.change import comparison
from nivalis.engine.change.detection import detect_swe_change
from nivalis.engine.change.siamese import through_network
from nivalis.engine.change.verdicts import Rules
from nivalis.engine.errors import InputError, ModelError
from nivalis.engine.io.blocks import using
from nivalis.engine.io.zones import Zones
from nivalis.engine.learning.loading import shipped
from support import rasters
from support.swe_maps import CRS, grid_of, snowfield, stack_of

SNOW = snowfield()


def table(maps, days=None, **options):
    return detect_swe_change(stack_of(maps, days), **options).table


def boxes(**windows):
    """Zones from (top, bottom, left, right) in cells."""
    grid, shapes = grid_of(SNOW.shape), []
    for top, bottom, left, right in windows.values():
        corners = zip(*grid.xy([top, top, bottom, bottom, top], [left, right, right, left, left]), strict=True)
        outline = ", ".join(f"{x} {y}" for x, y in corners)
        shapes.append(bytes(ogr.CreateGeometryFromWkt(f"POLYGON (({outline}))").ExportToIsoWkb()))
    return Zones(tuple(windows), tuple(shapes), CRS)


def test_events_follow_the_signs_of_two_changes_and_gaps_give_no_pair():
    added = [0, 5, 10, 4, 1, 1.2, 6, 20, 25, 30]
    found = table([SNOW + mm for mm in added], [0, 1, 2, 3, 4, 5, 6, 8, 9, 10])
    assert [day.day for day in found["date"].tolist()] == [2, 3, 4, 5, 6, 7, 10, 11]
    assert (found["date"] - found["previous_date"] == np.timedelta64(1, "D")).all()
    np.testing.assert_allclose(found["swe_change_mm"], [5, 5, -6, -3, 0.2, 4.8, 5, 5], atol=1e-3)
    assert found["mean_swe_mm"][0] == pytest.approx(SNOW.mean() + 5, abs=1e-2)
    snowfall, turn, ablation = "snowfall-snowfall", "snowfall-ablation", "ablation-ablation"
    assert list(found["event"]) == [None, snowfall, turn, ablation, "none", "none", None, snowfall]


def test_with_a_longer_lag_an_event_joins_pairs_that_meet_end_to_start():
    found = table([SNOW + mm for mm in (0, 30, 10, 20, 20, 10)], lag=2)
    assert list(found["event"]) == [None, None, "snowfall-snowfall", "ablation-ablation"]


def test_verdicts_are_uncertain_where_the_labels_are_silent_or_the_network_disagrees():
    rules = Rules(0.9, 0.8, 0.98, 0.90, 500, 25_000, 400)
    similarity, ssim = np.array([(0.99, 0.99), (0.99, 0.95), (0.85, 0.95), (0.85, 0.9), (0.95, 0.8), (0.7, 0.99)]).T
    assert list(rules.verdicts(similarity, ssim)) == ["no", "uncertain", "uncertain", "yes", "uncertain", "yes"]


@pytest.mark.parametrize("sign", [1, -1])
def test_the_shipped_similarity_falls_as_snowfall_or_melt_grows(sign):
    pairs = [table([SNOW, np.maximum(SNOW + sign * mm, 0)]) for mm in (0, 2, 5, 10, 20, 40, 80)]
    similarity = [pair["similarity"][0] for pair in pairs]
    assert similarity[0] == 1 and (np.diff(similarity) < 0).all()
    assert [pairs[0]["changed"][0], pairs[-1]["changed"][0]] == ["no", "yes"]


def test_each_day_passes_the_network_once_unless_the_masks_differ():
    maps, passed = np.array([SNOW] * 6), []
    first = np.arange(4)
    list(through_network(maps, first, first + 2, passed.append))
    assert len(passed) == 6
    maps[5, 0, 0] = np.nan
    list(through_network(maps, first, first + 2, passed.append))
    assert len(passed) == 6 + 7


def test_masked_cells_never_count_even_if_only_one_day_masks_them():
    flagged, hidden = SNOW.copy(), SNOW.copy()
    flagged[5:15, 5:15], hidden[5:15, 5:15] = -1, 900
    found = table([hidden, flagged])
    assert (found["similarity"][0], found["swe_change_mm"][0]) == (1, 0)
    assert found["mean_swe_mm"][0] == pytest.approx(SNOW[flagged >= 0].mean(), abs=1e-2)
    assert found["area_km2"][0] == pytest.approx((SNOW.size - 100) * 625, rel=1e-4)
    _, plain = structural_similarity(hidden, np.maximum(flagged, 0), win_size=3, data_range=500, full=True)
    assert found["ssim"][0] == pytest.approx(plain[flagged >= 0].mean(), abs=1e-5)


def test_tiles_leave_no_seams_and_blocks_do_not_show(tmp_path, monkeypatch):
    maps = np.array([snowfield((61, 83), seed) for seed in range(4)])
    maps[1, 20:33, 10:50] = np.nan
    whole = table(maps, change_map=tmp_path / "whole.tif")
    monkeypatch.setattr(comparison, "TILE", 19)
    with using(workers=3, block_bytes=1):
        tiled = table(maps, change_map=tmp_path / "tiled.tif")
    np.testing.assert_allclose(rasters.read(tmp_path / "tiled.tif"), rasters.read(tmp_path / "whole.tif"), atol=2e-4)
    for name in ("similarity", "ssim", "mean_swe_mm"):
        np.testing.assert_allclose(tiled[name], whole[name], rtol=2e-5, atol=2e-6)


def test_zones_and_the_map_show_where_the_change_lies(tmp_path):
    before, after = np.tile(SNOW, 2), np.tile(SNOW, 2)
    after[:, 44:] += 60
    before[:4, :4] = np.nan
    zones = boxes(west=(6, 20, 2, 20), east=(6, 20, 46, 54.5), lake=(1, 3, 1, 3))
    result = detect_swe_change(stack_of([before, after]), zones=zones)
    assert list(result.table["zone"]) == ["west", "east"] and list(result.table["changed"]) == ["no", "yes"]
    np.testing.assert_allclose(result.table["swe_change_mm"], [0, 60], atol=1e-3)
    assert any("lake" in caution for caution in result.report.cautions)
    table([before, after], change_map=tmp_path / "change.tif")
    change = rasters.read(tmp_path / "change.tif")
    assert rasters.descriptions(tmp_path / "change.tif") == ["2020-02-02"]
    assert np.isnan(change[:4, :4]).all() and (change[4:, :24] == 0).all()
    shares = np.append(np.ones(8), 0.5)
    expected = 1 - np.average(change[6:20, 46:55].mean(0), weights=shares)
    assert result.table["similarity"][1] == pytest.approx(expected, abs=1e-4)


def test_a_fine_grid_is_averaged_to_the_cells_of_the_model():
    maps = np.array([SNOW, snowfield(seed=1)])
    detail = np.tile([[3, -3, 0, 3, -3]] * 5, SNOW.shape)
    fine = detect_swe_change(stack_of(np.kron(maps + 3, np.ones((5, 5))) + detail, cell_m=5_000.0)).table
    for name in ("similarity", "ssim", "mean_swe_mm", "area_km2"):
        np.testing.assert_allclose(fine[name], table(maps + 3)[name], rtol=1e-4)


@pytest.mark.parametrize("cell_m", [50.0, 1_000.0, 5_000.0])
def test_a_fine_grid_of_any_extent_keeps_its_area_and_its_mean(cell_m):
    before = snowfield((61, 83))
    found = detect_swe_change(stack_of([before, before + 10], cell_m=cell_m)).table
    assert found["area_km2"][0] == pytest.approx(before.size * cell_m**2 / 1e6, abs=0.06, rel=1e-4)
    assert found["mean_swe_mm"][0] == pytest.approx(before.mean() + 10, abs=0.01)


@pytest.mark.parametrize("fill", [-9999, 9999, 32767, 65535, 9.96921e36])
def test_a_fill_value_that_the_file_does_not_declare_is_not_snow(fill):
    maps = np.array([SNOW, SNOW + 10])
    maps[:, :3] = fill
    assert table(maps)["mean_swe_mm"][0] == pytest.approx(SNOW[3:].mean() + 10, abs=0.01)


@pytest.mark.parametrize("shape", [(1, 1), (2, 7), (24, 28)])
def test_a_snow_free_summer_is_no_change_on_any_grid(shape):
    result = detect_swe_change(stack_of(np.zeros((3, *shape)), start="2020-07-01"))
    rows = zip(*(result.table[name] for name in ("similarity", "ssim", "changed", "event")), strict=True)
    assert list(rows) == [(1, 1, "no", "none")] * 2


def test_metres_are_converted_when_stated_and_refused_when_not():
    maps = np.array([SNOW, SNOW + 20])
    expected = table(maps)["similarity"]
    for stated, chosen in (("m", None), ("", "m"), ("mm", "m")):
        found = detect_swe_change(stack_of(maps / 1000, unit=stated), unit=chosen).table
        np.testing.assert_allclose(found["similarity"], expected, atol=1e-4)
    for values, stated, message in (
        (maps / 1000, "", "state its unit"),
        (maps / 1000, "mm", "metres"),
        (maps, "m", "true unit"),
    ):
        with pytest.raises(InputError, match=message):
            detect_swe_change(stack_of(values, unit=stated))


@pytest.mark.parametrize(
    ("maps", "days", "message"),
    [
        ([SNOW], [0], "only one date"),
        ([SNOW] * 4, [0, 2, 4, 6], r"no two maps 1 day apart.*\(LAG\) to 2"),
        ([SNOW * np.nan] * 2, None, "all are masked"),
        ([SNOW * 0 - 1] * 2, None, "all are masked"),
    ],
)
def test_bad_input_is_explained_and_leaves_nothing(maps, days, message, tmp_path):
    with pytest.raises(InputError, match=message):
        detect_swe_change(stack_of(maps, days), tmp_path / "out.csv", change_map=tmp_path / "map.tif")
    assert not list(tmp_path.iterdir())


def test_a_stack_of_depths_is_not_taken_for_swe():
    stack = stack_of([SNOW, SNOW], unit="cm")
    with pytest.raises(InputError, match="holds depth"):
        detect_swe_change(replace(stack, bands=tuple(replace(band, name="depth") for band in stack.bands)))


def test_snow_deeper_than_in_training_is_pointed_out(tmp_path):
    deep = SNOW.copy()
    deep[:6] = 1500
    result = detect_swe_change(stack_of([deep, deep]), outside_map=tmp_path / "outside.tif")
    assert result.table["outside_fraction"][0] == 0.25 and "25% of the cells" in result.report.cautions[0]
    assert np.array_equal(rasters.read(tmp_path / "outside.tif"), deep == 1500)


def test_a_model_without_thresholds_is_refused(tmp_path):
    model = shipped("swe_change")
    model.with_card(replace(model.card, settings={})).save(tmp_path / "bare.onnx")
    with pytest.raises(ModelError, match="lacks the thresholds"):
        table([SNOW, SNOW], model=tmp_path / "bare.onnx")


def test_the_work_can_travel_to_a_cluster():
    model = shipped("swe_change")
    pair = np.array([0]), np.array([1])
    work = comparison.Comparison(stack_of([SNOW, SNOW + 9]), *pair, model, Rules.of(model), None, True, False)
    block = work.blocks()[0]
    assert np.array_equal(pickle.loads(pickle.dumps(work))(block).sums, work(block).sums)
