from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pytest

from nivalis.engine.depth.channels import Selection
from nivalis.engine.depth.ground import Ancillary
from nivalis.engine.depth.mapping import map_snow_depth
from nivalis.engine.depth.presets import settings_of
from nivalis.engine.depth.regressors import Recipe
from nivalis.engine.depth.training import train_snow_depth
from nivalis.engine.depth.validation import cross_validate
from nivalis.engine.depth.words import LEARNER_WORDS, Cover, Reason
from nivalis.engine.errors import Cancelled, InputError
from nivalis.engine.io.blocks import using
from nivalis.engine.io.opening import open_stack
from nivalis.engine.learning.samples import Samples
from nivalis.engine.progress import SILENT, Progress
from nivalis.engine.sample.microwave import RADIOMETER
from nivalis.engine.sample.winter import winter
from support import rasters
from support.microwave import globsnow_stations

FEBRUARY = Selection(start=date(2024, 2, 1), end=date(2024, 2, 3))


@pytest.fixture(scope="module")
def ancillary(sample):
    return Ancillary(*(sample / f"synthetic_{name}.tif" for name in ("dem", "land_cover", "tree_cover")))


@pytest.fixture(scope="module")
def records(sample):
    return pd.read_csv(sample / "synthetic_stations.csv")[["station", "date", "lon", "lat", "depth_cm"]]


@pytest.fixture(scope="module")
def trained(sample, ancillary, records, tmp_path_factory):
    """Every fourth day of a synthetic winter."""
    folder, stations = tmp_path_factory.mktemp("trained"), records[records.date.isin(records.date.unique()[::4])]
    outputs = {"estimates": folder / "estimates.csv", "report": folder / "report.html"}
    source = sample / "synthetic_brightness"
    return folder, train_snow_depth(stations, source, folder / "model.onnx", ancillary=ancillary, folds=3, **outputs)


@pytest.fixture
def train(sample, records, tmp_path):
    def run(stations=None, **options):
        stations = records[records.date.between("2024-02-01", "2024-02-02")] if stations is None else stations
        options = {"selection": FEBRUARY, "folds": 2, **options}
        return train_snow_depth(stations, sample / "synthetic_brightness", tmp_path / "model.onnx", **options)

    return run


def test_a_winter_gives_a_regressor_per_class_that_beats_its_rivals(trained):
    _, result = trained
    parts = {part.name: set(part.codes) for part in result.model.card.parts}
    assert {"forest", "pooled"} < set(parts)
    assert sorted(code for codes in parts.values() for code in codes) == [1, 2, 3, 4, 5, 6]
    assert result.rmse_cm < 0.7 * min(result.chang_rmse_cm, result.no_brightness_rmse_cm)
    assert result.skill.screened


def test_zeros_are_trained_on_and_the_screen_goes_if_it_validates_worse(tmp_path):
    """Every cell looks like cold desert to the tree, yet depth follows 37H."""
    depths = np.maximum(np.arange(100.0).reshape(10, 10) % 37 - 10, 0)
    tb = {"19H": 230 + 0 * depths, "19V": 250 + 0 * depths, "37H": 230 - depths, "37V": 245 + 0 * depths}
    place = (80, 1, 0, 50, 0, -1), "EPSG:4326"
    source = rasters.write(tmp_path / "tb_2014-02-01.tif", [*tb.values()], *place, names=[*tb])
    rows, cols = np.indices(depths.shape).reshape(2, -1)
    stations = pd.DataFrame({"date": "2014-02-01", "lon": 80.5 + cols, "lat": 49.5 - rows, "depth_cm": depths.ravel()})
    result = train_snow_depth(stations, source, tmp_path / "model.onnx")
    assert (result.samples, result.omission_rate, result.skill.screened) == (100, 1, False)
    map_snow_depth(source, tmp_path / "depth.tif", model=tmp_path / "model.onnx")
    np.testing.assert_allclose(rasters.read(tmp_path / "depth.tif"), depths, atol=3)
    map_snow_depth(source, tmp_path / "depth.tif", model=tmp_path / "model.onnx", screen="grody")
    assert not rasters.read(tmp_path / "depth.tif").any()


def test_the_scores_are_those_of_the_estimates_and_no_station_is_in_two_folds(trained):
    folder, result = trained
    table = pd.read_csv(folder / "estimates.csv")
    errors = (table.estimate_cm - table.depth_cm).dropna()
    expected = len(errors), np.sqrt((errors**2).mean()), errors.mean()
    assert (result.samples, result.rmse_cm, result.bias_cm) == pytest.approx(expected, abs=1e-3)
    assert set(table.groupby("station").fold.nunique()) == {1}
    html = (folder / "report.html").read_text(encoding="utf-8")
    for caption in ("Learners by class", "by land cover", "by water year", "by depth range", "SHAP", "omission rate"):
        assert caption in html


def test_its_map_of_another_synthetic_winter_beats_changs(trained, sample, ancillary, tmp_path):
    day, depths = date(2023, 1, 20), []
    options = {"model": trained[0] / "model.onnx", "ancillary": ancillary, "selection": Selection(start=day, end=day)}
    outputs = {"reasons": tmp_path / "why.tif", "outside": tmp_path / "outside.tif"}
    for block_bytes in (2**26, 100_000):
        with using(block_bytes=block_bytes):
            map_snow_depth(sample / "synthetic_brightness", tmp_path / "depth.tif", **options, **outputs)
        depths.append(rasters.read(tmp_path / "depth.tif"))
    np.testing.assert_array_equal(*depths)
    truth = next(one.depth_cm for one in winter(*RADIOMETER.centres(), 2023) if one.date == np.datetime64(day))
    known, reasons = np.isfinite(depths[0]), rasters.read(outputs["reasons"])
    map_snow_depth(sample / "synthetic_brightness", tmp_path / "chang.tif", **options, method="chang", screen="none")
    errors = [np.abs(depth - truth)[known].mean() for depth in (depths[0], rasters.read(tmp_path / "chang.tif"))]
    assert known.mean() > 0.8 and errors[0] < errors[1]
    assert (reasons == Reason.WATER_OR_ICE).any() and not known[reasons == Reason.WATER_OR_ICE].any()
    assert set(np.unique(rasters.read(outputs["outside"]))) == {0, 1, 255}


def test_a_map_gives_the_models_own_answer_at_the_stations(train, sample, ancillary, tmp_path):
    result = train(ancillary=ancillary, recipe=Recipe(min_class_samples=20), screen="none")
    source, frame = (
        sample / "synthetic_brightness",
        result.skill.frame.query("cover_class < 7 and date.dt.day == 2"),
    )
    map_snow_depth(
        source, tmp_path / "depth.tif", model=tmp_path / "model.onnx", ancillary=ancillary, selection=FEBRUARY
    )
    mapped = open_stack(tmp_path / "depth.tif").at_points(frame.station_lon, frame.station_lat)[1]
    np.testing.assert_allclose(mapped, np.maximum(result.model.predict(frame), 0), atol=1e-3)
    with pytest.raises(InputError, match=r"model\.onnx was trained with DEM"):
        map_snow_depth(
            source, tmp_path / "depth.tif", model=tmp_path / "model.onnx", ancillary=replace(ancillary, dem=None)
        )


def test_a_fold_has_no_say_in_its_own_estimates():
    random = np.random.default_rng(0)
    columns, groups = {"19H": random.random(120), "lat": random.random(120)}, np.arange(120) // 4
    depths, folds, cover = 30 * columns["19H"] + random.random(120), groups % 2, np.arange(120) % 2 + 1.0

    def estimates(target):
        samples = Samples.of(columns, target, groups=groups)
        return cross_validate(
            Recipe("svm", trials=4, min_class_samples=20), samples, cover, folds, ["lat"], SILENT
        ).chosen

    honest, spoiled = estimates(depths), estimates(np.where(folds == 0, 99 - depths, depths))
    np.testing.assert_array_equal(honest[folds == 0], spoiled[folds == 0])
    assert np.all(honest[folds == 1] != spoiled[folds == 1])


def test_best_compares_all_five_learners(train, records):
    result = train(records[records.date == "2024-02-01"], recipe=Recipe("best", "paper", kernel="matern52"))
    assert len(result.skill.held.by_learner) == len(LEARNER_WORDS)
    assert any(np.array_equal(own[:1], result.skill.held.chosen[:1]) for own in result.skill.held.by_learner.values())


def test_the_report_compares_all_five_on_the_same_samples_whichever_is_trained(trained):
    _, result = trained
    scored = ~np.isnan(list(result.skill.held.by_learner.values()))
    assert len(scored) == len(LEARNER_WORDS) and (scored == scored[0]).all()
    assert scored[0].sum() == pytest.approx(min(1000, len(scored[0])), abs=3)
    assert {part.learner for part in result.model.card.parts} == {"LightGBM"}


def test_depths_that_the_agency_flagged_are_not_trained_on(train, records):
    day = records[records.date == "2024-02-01"].dropna()
    flagged = day.assign(mflag="", qflag=["I"] * 3 + [""] * (len(day) - 3))
    assert list(train(flagged).skill.frame.station) == list(train(day[3:]).skill.frame.station)


def test_the_matern_kernel_is_saved(train):
    result = train(recipe=Recipe("gaussian_process", kernel="matern52"), position=False, channels=["19H", "37H"])
    frame = result.skill.frame
    assert result.model.card.names == ["19H", "37H"]
    assert np.std(result.model.predict(frame) - frame.depth_cm) < 0.9 * np.std(frame.depth_cm)


def test_the_papers_settings():
    assert settings_of("gaussian_process", Cover.BARE, "paper") == {"kernel": "matern52"}
    assert settings_of("random_forest", Cover.FOREST, "paper").items() >= {"max_depth": 12, "n_estimators": 300}.items()
    assert settings_of("xgboost", Cover.BUILT_UP, "paper").items() >= {"min_child_weight": 8, "subsample": 0.57}.items()
    assert settings_of("lightgbm", Cover.BARE, "paper").items() >= {"max_depth": 2, "colsample_bytree": 0.77}.items()


def test_threads_and_the_order_of_records_change_nothing(train, records):
    stations = records[records.date.between("2024-02-01", "2024-02-02")]
    with using(workers=1):
        first = train(stations)
    with using(workers=4):
        second = train(stations[::-1])
    assert first.model.content == second.model.content


def test_unsuitable_stations_and_cancelling_leave_nothing(train, records, tmp_path):
    day = records[records.date == "2024-02-01"]
    for stations, problem in (
        (day.assign(date="2010-02-01"), "no brightness temperatures of their day, only of 1 Feb to 3 Feb 2024"),
        (day.assign(lon=day.lon + 40), "lie outside"),
        (day[:9], "needs at least 30"),
        (day.assign(depth_cm=0), "Every depth"),
    ):
        with pytest.raises(InputError, match=problem):
            train(stations)
    reached = []
    with pytest.raises(Cancelled):
        train(progress=Progress(reached.append, is_cancelled=lambda: max(reached, default=0) > 0.3))
    assert not list(tmp_path.iterdir())


@pytest.fixture(scope="module")
def real(data):
    names = ("dem_5arcmin", "landcover_igbp_2019_005deg", "forest_class_percent_025deg")
    return data("microwave/ssmis-f17-20140201"), Ancillary(
        *(data(f"microwave/ancillary-nh/{one}.tif") for one in names)
    )


@pytest.mark.parametrize(("position", "target_cm"), [(True, 9.5), (False, 10.5)])
def test_the_real_day(data, real, tmp_path, position, target_cm):
    stations = data("microwave/paired-ushcn-20140201/stations_tb_20140201.csv")
    result = train_snow_depth(stations, real[0], tmp_path / "model.onnx", ancillary=real[1], position=position)
    assert (result.samples, round(result.chang_rmse_cm, 1), result.skill.screened) == (538, 13.8, False)
    assert "2° blocks" in result.skill.split and result.rmse_cm <= target_cm


def test_every_class_at_the_papers_scale_with_globsnow_as_the_target(data, real, tmp_path):
    cells = globsnow_stations(data("swe/globsnow3-as-delivered/20140201_northern_hemisphere_swe_0.25grid.nc"), 56_000)
    result = train_snow_depth(cells, real[0], tmp_path / "model.onnx", ancillary=real[1], folds=2)
    assert {part.name for part in result.model.card.parts} >= {"grassland", "bare", "shrubland", "forest", "farmland"}
    assert len(result.skill.frame) > 50_000 and result.rmse_cm < 0.5 * result.chang_rmse_cm


def test_two_readings_of_one_day_are_both_learned_from(train, records):
    day = records[records.date == "2024-02-01"]
    morning, evening = (
        day.assign(date="2024-02-01 06:00"),
        day.assign(date="2024-02-01 18:00", depth_cm=day.depth_cm * 1.2),
    )
    once, twice = (len(train(rows).skill.frame) for rows in (morning, pd.concat([morning, evening])))
    assert twice == 2 * once
