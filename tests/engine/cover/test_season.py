import pickle
import shutil

import numpy as np
import pandas as pd
import pytest
from osgeo import gdal

from nivalis.engine.cover.mapping import map_snow_cover
from nivalis.engine.cover.season import snow_cover_season
from nivalis.engine.errors import InputError
from nivalis.engine.io.blocks import using
from nivalis.engine.io.grid import Extent
from nivalis.engine.io.opening import open_raster
from nivalis.engine.io.zones import read_zones
from nivalis.engine.sample.scene import snow_depth_cm
from nivalis.engine.sample.valley import SEASON
from support.optical import (
    CLOUD,
    DRY_GRASS,
    GREEN_GRASS,
    GRID,
    LITTER,
    SHAPE,
    SNOW,
    box,
    features,
    planet_scene,
    surface,
    veiled,
    woodland,
)
from support.rasters import descriptions, read, write

BARE, SNOWY = woodland(LITTER), woodland(SNOW)
NAN = np.nan


def season(tmp_path, views=(), **options):
    """The table of a season with one of the views on each day from 1 February."""
    for number, view in enumerate(views, 1):
        planet_scene(tmp_path / "order", f"2024-02-{number:02}", view)
    result = snow_cover_season(tmp_path / "order", tmp_path / "out.csv", **options)
    return pd.read_csv(tmp_path / "out.csv"), result.report


def assert_fractions(table, expected):
    np.testing.assert_allclose(table.snow_fraction, expected, atol=0.02)


def test_snow_under_crowns_is_found_by_its_brightening(tmp_path):
    assert_fractions(season(tmp_path, [BARE, SNOWY, SNOWY, BARE])[0], [0, 1, 1, 0])
    assert season(tmp_path, brightening=None, method="paper")[0].snow_fraction.max() < 0.05


def test_without_a_snow_free_view_it_is_unknown_until_there_is_a_reference(tmp_path):
    table, report = season(tmp_path, [SNOWY] * 3)
    assert table.snow_fraction.isna().all()
    assert "reference scene" in report.cautions[0]
    table, report = season(tmp_path, reference=planet_scene(tmp_path, "2023-10-01", BARE))
    assert_fractions(table, [1, 1, 1])
    assert not report.cautions


def test_one_snow_free_view_in_a_long_winter_is_enough(tmp_path):
    assert_fractions(season(tmp_path, [SNOWY] * 19 + [BARE])[0], [1] * 19 + [0])


def test_permanent_snow_is_snow_and_bright_ground_is_not(tmp_path):
    view = BARE.copy()
    view[:, :, :16], view[:, :, 48:] = surface(SNOW, (48, 16)), surface([0.28, 0.36, 0.45, 0.52], (48, 16))
    table, _ = season(tmp_path, [view] * 2)
    assert_fractions(table, [0.25, 0.25])
    assert table.visible_fraction.tolist() == [1, 1]


def test_pale_ground_is_snow_free_if_it_is_white_in_winter_or_pale_in_late_summer(tmp_path):
    granite = surface([0.16, 0.18, 0.19, 0.27])
    assert_fractions(season(tmp_path, [granite])[0], [NAN])
    assert_fractions(season(tmp_path, [granite, surface(SNOW)])[0], [0, 1])
    planet_scene(tmp_path / "order", "2023-08-20", granite)
    assert_fractions(season(tmp_path, [granite, granite])[0], [0, 0, 0])


def test_grass_that_dries_is_not_snow(tmp_path):
    green, dry = woodland(GREEN_GRASS, 0.15), woodland(DRY_GRASS, 0.15)
    assert_fractions(season(tmp_path, [green] * 6 + [dry, veiled(dry, 0.03)])[0], [0] * 8)


@pytest.mark.parametrize("thickness", [0.05, 0.1, 0.15, 0.3, 0.6, 1.0])
def test_haze_and_cloud_that_the_mask_missed_are_not_snow(tmp_path, thickness):
    table, _ = season(tmp_path, [BARE, veiled(BARE, thickness), veiled(BARE, thickness), BARE])
    assert not (table.snow_fraction > 0).any()


def test_smooth_white_is_snow_when_it_lasts_or_follows_snow(tmp_path):
    white = surface(SNOW)
    table, _ = season(tmp_path, [BARE, white, BARE, white, white, white, BARE, SNOWY, white, BARE])
    assert_fractions(table, [0, NAN, 0, 1, 1, 1, 0, 1, 1, 0])


def test_scenes_of_one_day_are_merged_and_a_hidden_zone_has_no_fraction(tmp_path):
    left = np.broadcast_to(np.arange(SHAPE[1]) < 32, SHAPE)
    planet_scene(tmp_path / "order", "2024-02-01", BARE)
    planet_scene(tmp_path / "order", "2024-02-05", SNOWY, left)
    planet_scene(tmp_path / "order", "2024-02-05", SNOWY, ~left, time="103000")
    planet_scene(tmp_path / "order", "2024-02-09", np.where(left, surface(CLOUD), SNOWY), left)
    planet_scene(tmp_path / "order", "2024-02-15", BARE)
    zones = [(box(0, 0, 48, 40), {"name": "west"}), (box(0, 40, 48, 24), {"name": "east"})]
    rasters = {name: tmp_path / f"{name}.tif" for name in ("stack", "duration", "melt_out")}
    table, report = season(tmp_path, zones=features(tmp_path / "zones.geojson", zones), **rasters)
    assert table.columns.tolist() == ["zone", "date", "snow_fraction", "visible_fraction"]
    assert_fractions(table, [0, 1, NAN, 0, 0, 1, 1, 0])
    np.testing.assert_allclose(table.visible_fraction, [1, 1, 0.2, 1, 1, 1, 1, 1], atol=1e-3)
    assert descriptions(rasters["stack"]) == table.date[:4].tolist()
    assert read(rasters["stack"])[:, 20, 5].tolist() == [0, 1, 2, 0]
    assert read(rasters["duration"])[:, 20, [5, 60]].tolist() == [[7, 9], [7, 5]]
    assert read(rasters["melt_out"])[:, 20, [5, 60]].tolist() == [[41, 43], [5, 3]]
    assert "melted out 10 Feb to 12 Feb 2024" in report.answer


def test_scenes_in_two_utm_zones_share_one_grid(tmp_path):
    other = planet_scene(tmp_path / "other", "2024-02-03", SNOWY)
    (tmp_path / "order").mkdir()
    for file in other.parent.iterdir():
        gdal.Warp(str(tmp_path / "order" / file.name), str(file), dstSRS="EPSG:32633", xRes=3, yRes=3)
    table, _ = season(tmp_path, [BARE, BARE], zones=features(tmp_path / "z.geojson", [(box(4, 4, 40, 56), {})]))
    assert_fractions(table, [0, 0, 1])
    assert table.visible_fraction.min() > 0.95


def test_another_utm_zone_is_read_where_an_exact_warp_puts_it(tmp_path):
    numbered = write(tmp_path / "numbered.tif", np.arange(40_000, dtype=np.float32).reshape(200, 200), GRID, nodata=-1)
    exact = gdal.Warp(str(tmp_path / "exact.tif"), str(numbered), dstSRS="EPSG:32633", errorThreshold=0).ReadAsArray()
    found = open_raster(numbered).on(open_raster(tmp_path / "exact.tif").grid, "nearest").read()[0]
    assert (np.nan_to_num(found, nan=-1) == exact).mean() > 0.999


def test_any_dated_rasters_with_named_bands(tmp_path):
    (tmp_path / "order").mkdir()
    for day, view in (("2024-02-01", BARE), ("2024-03-01", SNOWY)):
        write(tmp_path / "order" / f"Höhe_{day}.tif", view, GRID, names=["blue", "green", "red", "nir"])
    write(tmp_path / "order" / "Höhe_2024-03-01_mask.tif", np.zeros(SHAPE, np.uint8), GRID)
    assert_fractions(season(tmp_path, cloud_free=True)[0], [0, 1])
    table, report = season(tmp_path)
    assert table.date.tolist() == ["2024-03-01"]
    assert any("no cloud mask" in caution for caution in report.cautions)


def test_only_whole_words_make_a_file_a_mask(tmp_path):
    (tmp_path / "order").mkdir()
    for name in ("cloudfree_2024-02-01", "2024-02-02_masked", "2024-02-03_cloud_free"):
        write(tmp_path / "order" / f"{name}.tif", BARE, GRID, names=["blue", "green", "red", "nir"])
    write(tmp_path / "order" / "2024-02-04_cloudmask.tif", np.zeros(SHAPE, np.uint8), GRID)
    table, report = season(tmp_path, cloud_free=True)
    assert table.date.tolist() == ["2024-02-01", "2024-02-02", "2024-02-03"]
    assert [name for name, _ in report.omissions] == ["2024-02-04_cloudmask.tif"]


def test_a_morning_across_midnight_utc_is_one_day(tmp_path):
    for day, time in (("2024-07-01", "235800"), ("2024-07-02", "000300")):
        planet_scene(tmp_path / "order", day, BARE, time=time, crs="EPSG:32755")
    assert season(tmp_path)[0].date.tolist() == ["2024-07-02"]


def test_folders_with_nothing_usable_are_refused(tmp_path):
    (tmp_path / "order").mkdir()
    with pytest.raises(InputError, match="holds no usable scene"):
        season(tmp_path)
    planet_scene(tmp_path / "order", "2024-02-20", BARE, cloud=None)
    with pytest.raises(InputError, match=r"no usable scene.*no cloud mask"):
        season(tmp_path)
    with pytest.raises(InputError, match="all empty"):
        season(tmp_path, [BARE * NAN], stack=tmp_path / "stack.tif")
    with pytest.raises(InputError, match="meets the zones"):
        season(tmp_path, zones=features(tmp_path / "z.geojson", [(box(900, 0, 9, 9), {})]))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["order", "z.geojson"]


def test_pieces_of_a_wide_block_agree_with_small_blocks(tmp_path):
    shape = (256, 1100)
    patchy = np.where(np.arange(shape[1]) % 200 < 140, woodland(SNOW, shape=shape), woodland(LITTER, shape=shape))
    bare, snowy = (
        planet_scene(tmp_path / "order", *one)
        for one in [("2024-01-01", woodland(LITTER, shape=shape)), ("2024-02-01", patchy)]
    )
    with using(block_bytes=2**21):
        season(tmp_path, stack=tmp_path / "small.tif")
    season(tmp_path, stack=tmp_path / "wide.tif")
    map_snow_cover(snowy, tmp_path / "one.tif", reference=bare)
    np.testing.assert_array_equal(read(tmp_path / "small.tif"), read(tmp_path / "wide.tif"))
    np.testing.assert_array_equal(read(tmp_path / "one.tif").squeeze(), read(tmp_path / "wide.tif")[1])


def test_one_scene_against_a_reference(tmp_path):
    bare, snowy = planet_scene(tmp_path, "2023-10-01", BARE), planet_scene(tmp_path, "2024-02-01", SNOWY)
    hazy = planet_scene(tmp_path, "2024-03-01", veiled(BARE, 0.12))
    assert map_snow_cover(snowy, tmp_path / "out.tif", reference=bare).snow_fraction > 0.98
    assert map_snow_cover(hazy, tmp_path / "out.tif", reference=bare).visible_fraction == 0
    with pytest.raises(InputError, match="looks like snow under trees"):
        map_snow_cover(bare, tmp_path / "out.tif", reference=snowy)


class Pickling:
    """An executor that, like a cluster, sends all work through pickle."""

    def __init__(self, threads):
        self.submit = lambda *job: threads.submit(*pickle.loads(pickle.dumps(job)))


def test_the_sample_season_is_the_same_however_it_is_cut(sample, tmp_path):
    from concurrent.futures import ThreadPoolExecutor

    folder = sample / "synthetic_season"
    curves = snow_cover_season(folder, tmp_path / "a.csv", stack=tmp_path / "a.tif").curves
    with ThreadPoolExecutor(2) as threads, using(block_bytes=300_000, executor=Pickling(threads)):
        snow_cover_season(folder, tmp_path / "b.csv", stack=tmp_path / "b.tif")
    corner = Extent(SEASON.west + 15, SEASON.north - 60, SEASON.west + 90, SEASON.north - 9, SEASON.crs)
    snow_cover_season(folder, tmp_path / "c.csv", stack=tmp_path / "c.tif", extent=corner)
    np.testing.assert_array_equal(read(tmp_path / "a.tif"), read(tmp_path / "b.tif"))
    np.testing.assert_array_equal(read(tmp_path / "a.tif")[:, 3:20, 5:30], read(tmp_path / "c.tif"))
    assert (tmp_path / "a.csv").read_text() == (tmp_path / "b.csv").read_text()
    truth = [(snow_depth_cm(day, SEASON) > 1).mean() for day in curves.days]
    assert np.nanmean(np.abs(curves.snow_fraction[:, 0] - truth)) < 0.05


@pytest.fixture(scope="module")
def harvard(data):
    return data("optical/planetscope-neon/HARV")


@pytest.fixture(scope="module")
def plot(tmp_path_factory):
    square = box(0, 0, 80, 80, (732090, 3, 0, 4714050))
    return read_zones(features(tmp_path_factory.mktemp("plot") / "plot.geojson", [(square, {})], 32618))


def by_planets_mask(folder):
    """Each day's snow and visible pixels in the plot, over that day's scenes, and the most visible in one of them."""
    rows = []
    for mask in folder.rglob("*udm2*.tif"):
        square = {"dstSRS": "EPSG:32618", "outputBounds": (732090, 4713810, 732330, 4714050), "xRes": 3, "yRes": 3}
        clear, snow = gdal.Warp("", str(mask), format="MEM", **square).ReadAsArray()[:2].mean(axis=(1, 2))
        rows.append((str(pd.Timestamp(mask.name[:8]).date()), snow, clear + snow))
    days = pd.DataFrame(rows, columns=["date", "snow", "seen"]).groupby("date")
    return pd.DataFrame({"fraction": days.snow.sum() / days.seen.sum(), "seen": days.seen.max()})


def test_harvard_forest_follows_planets_mask(harvard, plot, tmp_path):
    snow_cover_season(harvard, tmp_path / "out.csv", zones=plot)
    ours, planet = pd.read_csv(tmp_path / "out.csv", index_col="date"), by_planets_mask(harvard)
    assert (ours.snow_fraction - planet.fraction).abs().mean() < 0.07
    assert ours.snow_fraction[planet.seen > 0.8].notna().all()
    assert ours.snow_fraction[planet.seen < 0.2].isna().all()
    # The scene 20250224_155619_86_2514 is all cloud.
    assert np.isnan(ours.snow_fraction["2025-02-24"])
    assert ours.visible_fraction["2025-02-24"] == 0


def test_february_alone_is_unknown_and_asks_for_a_reference(harvard, plot, tmp_path):
    february = harvard / "HARV_2025_32_59"
    alone = snow_cover_season(february, tmp_path / "out.csv", zones=plot)
    assert not (alone.curves.snow_fraction < 0.9).any()
    assert "reference scene" in alone.report.cautions[0]
    reference = next(harvard.rglob("20250102*SR*.tif"))
    helped = snow_cover_season(february, tmp_path / "out.csv", zones=plot, reference=reference)
    assert helped.usable_days >= 7
    assert np.nanmedian(helped.curves.snow_fraction) > 0.95


def test_real_cloud_that_the_mask_calls_snow(data, tmp_path):
    # The San Joaquin scene, between two made-up clear views of a savanna on its grid.
    cloud = next(data("optical/planetscope-neon/edge_cases").glob("20230116*SR*.tif"))
    source = gdal.Open(str(cloud))
    rows, cols = source.RasterYSize, source.RasterXSize
    savanna = woodland(GREEN_GRASS, 0.3, (rows + 1 & ~1, cols + 1 & ~1))[:, :rows, :cols]
    savanna[3] *= np.random.default_rng(0).uniform(0.85, 1.15, (rows, cols))
    for day in ("2023-01-12", "2023-01-20"):
        planet_scene(
            tmp_path / "order", day, savanna, False, "180000", source.GetGeoTransform(), source.GetProjection()
        )
    for file in cloud.parent.glob("20230116*"):
        shutil.copy(file, tmp_path / "order")
    table, _ = season(tmp_path)
    assert_fractions(table, [0, NAN, 0])
    assert table.visible_fraction[1] < 0.05


def test_real_cloud_is_not_snow_without_a_snow_free_view(data, tmp_path):
    (tmp_path / "order").mkdir()
    for file in data("optical/planetscope-neon/edge_cases").glob("20230116*"):
        shutil.copyfile(file, tmp_path / "order" / file.name)
    table, report = season(tmp_path, stack=tmp_path / "daily.tif")
    assert_fractions(table, [NAN])
    assert 1 not in read(tmp_path / "daily.tif")
    assert "unknown" in report.answer


def test_one_view_of_white_is_snow_if_it_has_detail_and_mottled_white_if_it_lasts(tmp_path):
    mottled = surface(SNOW) * (1 + 0.05 * np.sin(np.arange(SHAPE[1]) / 8))
    assert_fractions(season(tmp_path, [woodland(SNOW, 0.1)])[0], [1])
    assert_fractions(season(tmp_path, [mottled])[0], [NAN])
    assert_fractions(season(tmp_path, [mottled] * 3)[0], [1, 1, 1])


def test_scenes_of_another_site_are_left_out(data, tmp_path):
    result = snow_cover_season(data("optical/planetscope-neon"), tmp_path / "out.csv")
    assert result.report.omissions.count(("20230116_174536_21_2465", "It lies apart from the other scenes.")) == 1
    assert result.usable_days >= 33


def test_a_forest_scene_against_a_real_reference(harvard, tmp_path):
    snowy, bare, hazy = (next(harvard.rglob(f"{id}*SR*.tif")) for id in ("20250222", "20250319", "20250312_1554"))
    assert map_snow_cover(snowy, tmp_path / "out.tif", reference=bare).snow_fraction > 0.95
    map_snow_cover(hazy, tmp_path / "out.tif", reference=bare)
    assert (read(tmp_path / "out.tif") == 1).mean() < 0.01
    with pytest.raises(InputError, match="looks like snow under trees"):
        map_snow_cover(bare, tmp_path / "out.tif", reference=snowy)
