import joblib
import numpy as np
import pandas as pd
import pytest
from osgeo import gdal
from sklearn.ensemble import RandomForestClassifier

from nivalis.engine.analysis.model_maps import apply_model
from nivalis.engine.io.blocks import using
from nivalis.engine.io.legend import Class
from nivalis.engine.learning.building import Builder, answers
from nivalis.engine.learning.card import Card, Feature
from nivalis.engine.learning.conversion import to_model
from nivalis.engine.learning.fitting import fit
from nivalis.engine.learning.learners import Learner
from nivalis.engine.learning.loading import shipped
from nivalis.engine.learning.model import Model
from nivalis.engine.learning.parts import routed, side_by_side
from support import rasters
from support.learning import NAMES, by_onnxruntime, synthetic
from support.qgis_app import Failed

DAYS = ["2024-02-01", "2024-02-02", "2024-02-03"]


@pytest.fixture
def line(tmp_path):
    """SWE = 3 × depth in cm + elevation in m / 100, trained up to 100 cm and 2,000 m."""
    build = Builder()
    build.add("MatMul", "features", np.float32([[3], [0.01]]), output="value")
    features = (Feature("depth", "cm", 0, 100), Feature("elevation", "m", 0, 2000))
    Model.of(build.graph(2, answers(0)), Card("swe", features=features, target="SWE", unit="mm")).save(
        tmp_path / "m.onnx"
    )
    return {"MODEL": str(tmp_path / "m.onnx"), "OUTPUT": str(tmp_path / "out.tif")}


def raster(path, values, **options):
    return str(rasters.write(path, np.float32(values), **options))


def test_bands_go_by_name_and_are_converted(run, line, tmp_path):
    values = [[[1000, 1000, 3000]], [[0.5, np.nan, 0.1]]]
    source = raster(tmp_path / "雪 é.tif", values, names=["Elevation", "depth"], unit="m")
    result = run("applymodel", INPUT=source, OUTSIDE=str(tmp_path / "x.tif"), REPORT=str(tmp_path / "r.html"), **line)
    assert rasters.read(line["OUTPUT"])[0] == pytest.approx([160, np.nan, 60], nan_ok=True)
    assert rasters.read(result["OUTSIDE"]).tolist() == [[0, 255, 1]]
    assert (result["MAPPED_FRACTION"], result["OUTSIDE_FRACTION"]) == pytest.approx((2 / 3, 0.5))
    assert "most often in elevation" in (tmp_path / "r.html").read_text()
    dataset = gdal.Open(line["OUTPUT"])
    assert dataset.GetRasterBand(1).GetUnitType() == "mm"


def test_bands_that_the_model_does_not_take_may_be_left_unnamed(run, line, tmp_path):
    source = raster(tmp_path / "in.tif", np.reshape([7, 0.5, 7, 1000], (4, 1, 1)), unit="m")
    run("applymodel", INPUT=source, BANDS=",depth,,elevation", **line)
    assert rasters.read(line["OUTPUT"]).item() == pytest.approx(160)


def test_a_dated_stack_with_a_finer_static_raster_named_by_its_file(run, line, tmp_path):
    depth = raster(tmp_path / "depth.tif", np.arange(6).reshape(3, 1, 2), names=DAYS, unit="cm")
    fine = (500000, 5, 0, 5000000, 0, -5)
    dem = raster(tmp_path / "elevation.tif", [[100, 300, 500, 500]] * 2, transform=fine)
    run("applymodel", INPUT=depth, RASTERS=[dem], UNITS="elevation=m", **line)
    assert rasters.descriptions(line["OUTPUT"]) == DAYS
    assert rasters.read(line["OUTPUT"])[:, 0] == pytest.approx(np.array([[2, 8], [8, 14], [14, 20]]))


def test_only_dates_that_every_feature_has_are_mapped(line, tmp_path):
    depth = raster(tmp_path / "depth.tif", [[[1]], [[2]], [[3]]], names=DAYS, unit="cm")
    other = raster(tmp_path / "elevation.tif", [[[100]], [[200]]], names=[DAYS[2], DAYS[0]], unit="m")
    result = apply_model(depth, line["MODEL"], line["OUTPUT"], rasters=[other])
    assert rasters.descriptions(line["OUTPUT"]) == [DAYS[0], DAYS[2]]
    assert rasters.read(line["OUTPUT"]).ravel() == pytest.approx([5, 10])
    assert result.report.omissions[0][0] == "depth on 2 Feb 2024"


def test_a_folder_of_daily_files_and_a_static_one(run, line, tmp_path):
    (tmp_path / "in").mkdir()
    for number, day in enumerate(DAYS):
        raster(tmp_path / "in" / f"depth_{day}.tif", [[number]], unit="cm")
    raster(tmp_path / "in" / "elevation.tif", [[100]], unit="m")
    run("applymodel", FOLDER=str(tmp_path / "in"), **line)
    assert rasters.read(line["OUTPUT"]).ravel() == pytest.approx([1, 4, 7])


def test_a_folder_with_a_file_per_feature(run, line, tmp_path):
    (tmp_path / "in").mkdir()
    raster(tmp_path / "in" / "depth.tif", [[2]], unit="cm")
    raster(tmp_path / "in" / "elevation.tif", [[100]], unit="m")
    run("applymodel", FOLDER=str(tmp_path / "in"), **line)
    assert rasters.read(line["OUTPUT"]).ravel() == pytest.approx([7])


def test_a_map_of_another_day_is_not_mixed_in(run, line, tmp_path):
    depth = raster(tmp_path / "depth.tif", [[[1]], [[2]]], names=DAYS[:2], unit="cm")
    other = raster(tmp_path / "elevation.tif", [[100]], names=DAYS[2:], unit="m")
    with pytest.raises(Failed, match="no date in common"):
        run("applymodel", INPUT=depth, RASTERS=[other], **line)
    survey = raster(tmp_path / "dem_2016-09-26.tif", [[100]], names=["elevation"], unit="m")
    result = apply_model(depth, line["MODEL"], line["OUTPUT"], rasters=[survey])
    assert rasters.read(line["OUTPUT"]).ravel() == pytest.approx([4, 7])
    assert "taken as elevation on every date" in result.report.cautions[0]


@pytest.mark.parametrize(
    ("values", "options", "given", "message"),
    [
        ([1, 1], {"unit": "m"}, {}, "needs depth, elevation.*order is never guessed"),
        ([1, 1], {"unit": "m"}, {"BANDS": "depth"}, "2 bands, but BANDS has 1 name"),
        ([1, 1], {"unit": "m"}, {"BANDS": "depth,depth"}, "More than one band"),
        ([1, 1], {}, {"BANDS": "depth,elevation"}, "does not state the unit of depth"),
        ([1, 1], {"unit": "K"}, {"BANDS": "depth,elevation"}, "cannot be converted to cm"),
        ([1, 1], {}, {"BANDS": "depth,elevation", "UNITS": "cm"}, "must pair features with units"),
        ([1, 1], {}, {"BANDS": "depth,elevation", "UNITS": "dept=cm"}, "UNITS names dept"),
        ([80, 1], {"unit": "m"}, {"BANDS": "depth,elevation"}, "far beyond.*another unit"),
        ([np.nan, 1], {"unit": "m"}, {"BANDS": "depth,elevation"}, r"depth \(in.tif\) has no data"),
    ],
)
def test_bad_input_gets_a_message_and_leaves_the_earlier_output(run, line, tmp_path, values, options, given, message):
    source = raster(tmp_path / "in.tif", np.reshape(values, (2, 1, 1)), **options)
    (tmp_path / "out.tif").write_text("earlier")
    with pytest.raises(Failed, match=message):
        run("applymodel", INPUT=source, **given, **line)
    assert (tmp_path / "out.tif").read_text() == "earlier"


@pytest.mark.parametrize("probability", [None, "p.tif"])
def test_a_classifier_on_packed_bands_in_any_blocks(tmp_path, probability):
    card = Card("snow_cover", classes=(Class(2, "rock", ""), Class(5, "snow", "#ffffff")))
    model = to_model(fit(Learner("lightgbm", {"n_estimators": 10}, True), synthetic(classes=(2, 5))), card)
    packed = np.random.default_rng(0).integers(-1000, 1000, (4, 30, 20), np.int16)
    packed[0, 0, 0] = -9999
    source = rasters.write(tmp_path / "in.tif", packed[::-1], names=NAMES[::-1], scale=0.01, nodata=-9999)
    labels, probabilities = by_onnxruntime(model, packed.reshape(4, -1).T * np.float32(0.01))
    for block_bytes in (3000, 2**20):
        with using(block_bytes=block_bytes):
            options = {"units": {"depth": "cm"}, "probability": probability and tmp_path / probability}
            result = apply_model(source, model, tmp_path / "out.tif", **options)
        assert rasters.read(tmp_path / "out.tif").ravel().tolist() == [255, *labels[1:]]
        assert result.report.tables[0].columns["Cells"] == [np.sum(labels[1:] == value) for value in (2, 5)]
    if probability:
        assert rasters.descriptions(tmp_path / probability) == ["rock", "snow"]
        assert rasters.read(tmp_path / probability).reshape(2, -1).T[1:] == pytest.approx(probabilities[1:], abs=1e-6)


def test_a_joblib_classifier_has_no_known_range(run, tmp_path):
    samples = synthetic(classes=("bare", "snow"))
    forest = RandomForestClassifier(5).fit(pd.DataFrame(samples.columns), samples.target)
    joblib.dump(forest, tmp_path / "m.joblib")
    source = raster(tmp_path / "in.tif", samples.values.T.reshape(4, 20, 20), names=NAMES)
    given = {"INPUT": source, "MODEL": str(tmp_path / "m.joblib"), "OUTPUT": str(tmp_path / "out.tif")}
    with pytest.raises(Failed, match="TRUST_JOBLIB"):
        run("applymodel", **given)
    result = run("applymodel", TRUST_JOBLIB=True, OUTSIDE=str(tmp_path / "x.tif"), **given)
    assert np.array_equal(
        rasters.read(given["OUTPUT"]).ravel(), forest.predict(pd.DataFrame(samples.columns)) == "snow"
    )
    assert (rasters.read(result["OUTSIDE"]) == 255).all() and "range is unknown" in result["SUMMARY"]


def test_parts_are_chosen_by_name_or_by_the_commonest_class(run, tmp_path):
    fitted = fit(Learner("lightgbm", {"n_estimators": 5}), synthetic().only(["day"]))
    given = {"INPUT": raster(tmp_path / "day.tif", [[1, 1]]), "MODEL": str(tmp_path / "m.onnx")}
    given["OUTPUT"], expected = str(tmp_path / "out.tif"), fitted.predict({"day": [1]})[0]
    side_by_side({"low": fitted, "high": fitted}, Card("swe")).save(tmp_path / "m.onnx")
    with pytest.raises(Failed, match=r"\(PART\): low, high"):
        run("applymodel", **given)
    with pytest.raises(Failed, match="no probabilities"):
        run("applymodel", PART="low", PROBABILITY=str(tmp_path / "p.tif"), **given)
    run("applymodel", PART="low", **given)
    assert rasters.read(given["OUTPUT"]) == pytest.approx(expected)
    routed({"grass": (fitted, [10])}, "kind", Card("swe")).save(tmp_path / "m.onnx")
    kinds = raster(
        tmp_path / "kind.tif", [[10, 10, 30, 30], [10, 30, 10, 30]], transform=(500000, 5, 0, 5000000, 0, -5)
    )
    run("applymodel", RASTERS=[kinds], **given)
    assert rasters.read(given["OUTPUT"])[0] == pytest.approx([expected, np.nan], nan_ok=True)


def test_the_example_gives_a_plausible_density(run, sample, tmp_path):
    depth, dem, model = (str(sample / f"synthetic_{name}") for name in ("depth.tif", "dem.tif", "swe_model.onnx"))
    result = run("applymodel", INPUT=depth, RASTERS=[dem], MODEL=model, OUTPUT=str(tmp_path / "swe.tif"))
    assert 200 < 100 * rasters.read(result["OUTPUT"]).sum() / rasters.read(depth).sum() < 450
    assert 0.1 < result["OUTSIDE_FRACTION"] < 0.4


def test_the_shipped_snow_model_on_a_real_scene_with_a_file_per_band(run, data, tmp_path):
    folder = data("optical/athabasca-hls")
    first, *others = [str(folder / f"athabasca_2020253_{band}_S30.tif") for band in ("B8A", "B04", "B03", "B02")]
    model, output = shipped("snow_cover"), str(tmp_path / "snow.tif")
    run("applymodel", INPUT=first, RASTERS=others, BANDS="nir,red,green,blue", MODEL=str(model.path), OUTPUT=output)
    packed = np.column_stack([rasters.read(path).ravel() for path in [*others[::-1], first]])
    expected = np.where((packed == -9999).any(axis=1), 255, by_onnxruntime(model, packed * np.float32(1e-4))[0])
    assert np.array_equal(rasters.read(output).ravel(), expected)
    assert 0.2 < np.mean(expected == 1) < 0.8
