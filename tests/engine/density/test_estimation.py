from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from nivalis.engine.density.estimation import estimate_swe
from nivalis.engine.density.mapping import map_snow_density
from nivalis.engine.density.predictors import Predictors
from nivalis.engine.density.pretrained import DensityModel
from nivalis.engine.density.records import read_records
from nivalis.engine.density.training import train_snow_density
from nivalis.engine.density.training_parts import fit_half
from nivalis.engine.errors import InputError
from nivalis.engine.io.blocks import using
from nivalis.engine.io.tables.source import AUTOMATIC
from nivalis.engine.progress import SILENT
from nivalis.engine.sample.stations import station_records
from support import rasters
from support.learning import synthetic

COLUMNS = ["station", "date", "lon", "lat", "depth_cm"]


@pytest.fixture(scope="module")
def stations():
    return station_records()


@pytest.fixture
def record(stations):
    return stations.loc[stations["station"] == "S01", COLUMNS].reset_index(drop=True)


def estimated(frame, **options):
    return estimate_swe(frame, **options).frame


def test_every_row_is_kept_and_unknown_never_becomes_zero(record):
    record.loc[[100, 110, 120, 130], "depth_cm"] = np.nan, -50, 7500, 0
    found = estimated(record)
    assert found["date"].equals(record["date"]) and found["swe_mm"][[100, 110, 120, 130]].isna().all()
    assert found["note"][[100, 110, 120, 130]].str.len().min() > 0
    assert found["swe_mm"].iloc[-1] == 0 and np.isnan(found["density_kg_m3"].iloc[-1])
    snow = found.dropna(subset="density_kg_m3")
    assert set(snow["model"]) == {"series"} and len(snow) == (record["depth_cm"] > 0).sum() - 1
    assert snow["swe_mm"].to_numpy() == pytest.approx(snow["depth_cm"] * snow["density_kg_m3"] / 100, abs=0.01)
    assert (snow["swe_low_mm"] <= snow["swe_mm"]).all() and (snow["swe_mm"] < snow["swe_high_mm"]).all()


def test_the_model_is_chosen_for_each_station_and_winter(record):
    later = record.assign(date=record["date"] + pd.Timedelta(days=366))
    parts = [
        record,
        later[::7],
        record[123:].assign(station="late"),
        record.drop(range(100, 130)).assign(station="gap"),
    ]
    found = estimated(pd.concat(parts, ignore_index=True)).dropna(subset="density_kg_m3")
    models = found.groupby(["station", found["date"] > "2024-09-01"])["model"].agg(set)
    assert list(models) == [{"series"}, {"single_date"}, {"single_date"}, {"single_date"}]
    assert "onset" in found[found["station"] == "late"]["note"].iloc[0]


def test_place_hemisphere_order_and_repeats_do_not_matter(record):
    expected = estimated(record)["density_kg_m3"].to_numpy()
    south = record.assign(lon=170.0, lat=-43.5, date=record["date"] + pd.Timedelta(days=183))
    np.testing.assert_array_equal(estimated(south)["density_kg_m3"], expected)
    order = np.random.default_rng(0).permutation(np.tile(np.arange(len(record)), 2))
    np.testing.assert_array_equal(estimated(record.iloc[order])["density_kg_m3"], expected[order])
    placeless = south[["date", "depth_cm"]]
    np.testing.assert_array_equal(estimated(placeless, hemisphere="south")["density_kg_m3"], expected)
    with pytest.raises(InputError, match="hemisphere"):
        estimated(placeless)


def test_shallow_snow_gets_a_sensible_density():
    dates = pd.to_datetime(["2023-09-15", "2023-11-15", "2024-01-15", "2024-04-15"])
    found = estimated(pd.DataFrame({"date": dates, "lon": 10.0, "lat": 47.0, "depth_cm": [8, 1, 3, 10]}))
    assert found["density_kg_m3"][:3].between(90, 280).all() and 200 < found["density_kg_m3"][3] < 420
    assert list(found["outside_training"]) == ["yes", "yes", "yes", "no"]


def test_measured_swe_is_kept_and_scored_but_not_used(stations, record):
    result = estimate_swe(stations[stations["station"] == "S01"])
    assert result.frame["observed_swe_mm"].equals(stations["swe_mm"][: len(record)])
    assert result.frame["swe_mm"].equals(estimated(record)["swe_mm"])
    assert result.report.tables[0].columns["Samples"][0] > 150


def test_no_snow_is_an_answer_and_metres_are_refused(record):
    result = estimate_swe(record.assign(depth_cm=0))
    assert "No record has snow" in result.report.answer and (result.frame["swe_mm"] == 0).all()
    with pytest.raises(InputError, match="metres"):
        estimated(record.assign(depth_cm=record["depth_cm"] / 100))


def test_the_shipped_card_meets_its_targets():
    card = DensityModel.open().model.card
    rmse = {name: row["rmse"] for name, row in card.scores.items()}
    assert rmse["Series model"] < 0.7 * rmse["Sturm et al. (2010), on the series' samples"]
    assert rmse["Single-date model"] < rmse["Sturm et al. (2010)"]
    assert all(0.75 < card.scores[name]["coverage"] < 0.85 for name in ("Series model", "Single-date model"))
    assert not {"lon", "lat", "elevation_m"} & set(card.names) and "mountain" in card.limits[0]


def test_a_map_gives_each_cell_what_a_station_would_get(record, tmp_path):
    """The grid crosses the equator, and its cells have a whole, a gappy, a late, a bare and an unknown winter."""
    depth = np.tile(record["depth_cm"].to_numpy(np.float32)[:, None, None], (1, 2, 5))
    depth[100:130, :, 1] = depth[:123, :, 2] = depth[:, :, 4] = np.nan
    depth[:, :, 3] = 0
    dates = record["date"].dt.strftime("%Y-%m-%d")
    path = rasters.write(tmp_path / "d.tif", depth / 100, (30, 1, 0, 1, 0, -1), "EPSG:4326", list(dates), unit="m")
    outputs = {name: tmp_path / f"{name}.tif" for name in ("output", "low", "model_used")}
    with using(block_bytes=60_000):
        map_snow_density(path, **outputs)
    density, low, used = map(rasters.read, outputs.values())
    for row, lat in enumerate([0.5, -0.5]):
        for col in range(3):
            expected = estimated(record.assign(lat=lat, depth_cm=depth[:, row, col]))
            for found, column in ((density, "density_kg_m3"), (low, "density_low_kg_m3")):
                assert np.nanmax(np.abs(found[:, row, col] - expected[column])) < 0.06
                assert list(np.isnan(found[:, row, col])) == list(expected[column].isna())
    assert list(used[150, 0] % 2) == [0, 1, 1, 0, 1] and list(used[150, 0, 3:]) == [0, 255]
    assert rasters.descriptions(outputs["output"]) == list(dates)


def test_one_raster_needs_its_date_and_unit(tmp_path):
    metres = np.random.default_rng(0).uniform(0.5, 3, (40, 40)).astype(np.float32)
    path, output, day = (
        rasters.write(tmp_path / "lidar.tif", metres),
        tmp_path / "out.tif",
        pd.Timestamp("2024-04-01").date(),
    )
    for options, message in (({"unit": "m"}, "no date"), ({"day": day}, "does not state its unit")):
        with pytest.raises(InputError, match=message):
            map_snow_density(path, output, **options)
    assert "metres" in map_snow_density(path, output, unit="cm", day=day).report.cautions[0]
    map_snow_density(path, output, unit="m", day=day)
    points = pd.DataFrame(
        {"station": range(40), "date": "2024-04-01", "lon": 9.0, "lat": 45.0, "depth_cm": metres[0] * 100}
    )
    assert rasters.read(output)[0] == pytest.approx(estimated(points)["density_kg_m3"], abs=0.06)
    with pytest.raises(InputError, match="Check its unit"):
        map_snow_density(rasters.write(tmp_path / "cm.tif", metres * 100), tmp_path / "no.tif", unit="m", day=day)
    assert not (tmp_path / "no.tif").exists()


def test_a_trained_model_with_a_predictor_serves_tables_and_maps(stations, sample, tmp_path):
    known, new = stations[stations["station"] < "S25"], stations[stations["station"] == "S40"]
    model = tmp_path / "模型.onnx"
    trained = train_snow_density(known, model, fields=["elevation_m"], folds=3, max_samples=1500)
    assert trained.rmse < 0.3 * trained.scores["The mean"]["rmse"] and 0.6 < trained.coverage < 0.9
    found = estimated(new, model=model)
    assert (found["density_kg_m3"] - found["observed_density_kg_m3"]).std() < 25
    from_raster = estimated(new[COLUMNS], model=model, predictors=[sample / "synthetic_dem.tif"])
    assert (from_raster["density_kg_m3"] - found["density_kg_m3"]).abs().mean() < 3
    with pytest.raises(InputError, match="elevation_m"):
        estimated(new[COLUMNS], model=model)
    with pytest.raises(InputError, match="elevation_m"):
        map_snow_density(sample / "synthetic_depth.tif", tmp_path / "d.tif", model=model)


def test_snow_courses_train_a_tuned_single_date_model(stations, record, tmp_path):
    courses = stations[stations["date"].dt.day == 1]
    trained = train_snow_density(courses, tmp_path / "m.onnx", folds=2, trials=2)
    assert "single-date model only" in " ".join(trained.report.cautions)
    assert set(estimated(record, model=tmp_path / "m.onnx")["model"]) == {"", "single_date"}


def test_a_predictor_is_converted_to_the_models_unit_and_refused_without_one(tmp_path):
    def taken(**unit):
        path = rasters.write(tmp_path / "temperature.tif", np.full((2, 2), 270.0), **unit)
        return Predictors.open([path]).for_model({"temperature_c": "°C"}).stacks["temperature_c"].read()

    assert taken(unit="K") == pytest.approx(-3.15, abs=1e-3)
    with pytest.raises(InputError, match="does not state the unit of temperature_c"):
        taken()


def test_estimates_do_not_depend_on_how_winters_are_shared_among_threads(record):
    many = pd.concat([record[number % 9 : -1 - number].assign(station=f"S{number}") for number in range(110)])
    with using(workers=1):
        whole = estimated(many)
    with using(workers=4):
        pd.testing.assert_frame_equal(estimated(many), whole, check_exact=True)
    assert set(whole["model"]) >= {"series"}


def test_two_records_of_one_day_are_both_learnt_from(tmp_path):
    rows = [
        f"S{n},2024-01-01 {hour}:00,{n},50,{cm + n},{2 * (cm + n)}"
        for n in range(5)
        for hour, cm in ((10, 40), (18, 50))
    ]
    (tmp_path / "twice.csv").write_text("\n".join(["station,date,lon,lat,depth_cm,swe_mm", *rows]))
    records = read_records(tmp_path / "twice.csv", AUTOMATIC, (), Predictors(), 5, SILENT, for_training=True)
    assert list(records.frame["density_kg_m3"]) == [200] * 10


def test_neither_fitting_nor_tuning_sees_the_scoring_fold():
    samples = synthetic(120)
    folds = samples.groups % 2
    targets = 200 + samples.target, np.where(folds == 0, 500 - samples.target, 200 + samples.target)
    honest, spoilt = (fit_half("single", replace(samples, target=one), folds, 2, 0, SILENT).held_out for one in targets)
    assert np.array_equal(honest[0, folds == 0], spoilt[0, folds == 0])
    assert spoilt[0, folds == 1].min() > 450


def test_on_a_real_agency_file(data):
    """SNOTEL 335, Berthoud Summit, in inches and without a position."""
    found = estimated(data("density/agency-files/nrcs_335_resaved.csv"), hemisphere="north")
    deep = found[found["depth_cm"] > 50]
    assert len(deep) > 100 and (deep["swe_mm"] / deep["observed_swe_mm"]).median() == pytest.approx(1, abs=0.25)
    assert "onset" in deep["note"].iloc[0]  # the file begins on 1 January
