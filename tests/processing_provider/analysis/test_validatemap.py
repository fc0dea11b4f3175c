import json
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from nivalis.engine.analysis.validation import validate_map
from nivalis.engine.errors import InputError
from nivalis.engine.io.grid import Grid
from nivalis.engine.io.tables.source import Reading
from nivalis.engine.io.writer import StackWriter
from support import rasters
from support.cf_files import write_cube

DEGREES = {"transform": (8, 1, 0, 46, 0, -1), "crs": "EPSG:4326"}
DAYS = ["2023-09-30", "2024-01-01"]
RECORDS = """station,date,lon,lat,depth_cm,swe_mm,air
A,2023-09-30,8.5,45.5,0,0,1
A,2024-01-01,8.5,45.5,40,100,1
B,2023-09-30,9.5,45.5,20,50,1
B,2024-01-01,9.5,45.5,60,150,1
B,2024-01-02,9.5,45.5,60,150,1
C,2024-01-01,20,45.5,60,150,1
"""


@pytest.fixture
def stations(tmp_path):
    (tmp_path / "stations.csv").write_text(RECORDS)
    return tmp_path / "stations.csv"


@pytest.fixture
def depth(tmp_path):
    """Errors of +10, −10, +20 and 0 cm."""
    return rasters.write(tmp_path / "depth.tif", [[[0.1, 0.4]], [[0.3, 0.6]]], names=DAYS, unit="m", **DEGREES)


def column(result, caption, heading):
    table = next(table for table in result.report.tables if table.caption == caption)
    return dict(zip(next(iter(table.columns.values())), np.round(table.columns[heading], 3), strict=True))


def test_scores_worked_out_on_paper(run, depth, stations, tmp_path):
    results = run("validatemap", INPUT=depth, STATIONS=stations, OUTPUT=tmp_path / "a.csv", REPORT=tmp_path / "a.html")
    scores = [results[name] for name in ("COUNT", "BIAS", "MAE", "RMSE", "R2")]
    assert scores == pytest.approx([4, 5, 10, 150**0.5, 1 - 600 / 2000], rel=1e-5)
    np.testing.assert_allclose(pd.read_csv(tmp_path / "a.csv")["residual"], [10, -10, 20, 0], atol=1e-4)
    assert "lies outside depth.tif" in (tmp_path / "a.html").read_text()


def test_breakdowns(depth, stations, tmp_path):
    def zone(name, east):
        ring = [[8, 45], [east, 45], [east, 46], [8, 46], [8, 45]]
        return {"type": "Feature", "properties": {"name": name}, "geometry": {"type": "Polygon", "coordinates": [ring]}}

    zones = {"type": "FeatureCollection", "features": [zone("West", 9), zone("All", 10), zone("None", 8.1)]}
    (tmp_path / "zones.geojson").write_text(json.dumps(zones))
    classes = rasters.write(tmp_path / "cover.tif", np.array([[3, 7]], np.uint8), **DEGREES)
    result = validate_map(depth, stations, zones=tmp_path / "zones.geojson", classes=classes)
    assert list(column(result, "By month", "Bias (cm)").items()) == [("Jan", -5), ("Sep", 15)]
    assert column(result, "By water year", "Bias (cm)") == {"2023": 15, "2024": -5}
    assert column(result, "By zone", "Bias (cm)") == {"West": 0, "All": 5}
    assert column(result, "By class", "Bias (cm)") == {"3": 0, "7": 10}
    assert column(result, "By observed value", "Bias (cm)") == {
        "0": 10,
        "20 to 30": 20,
        "40 to 50": -10,
        "50 and more": 0,
    }
    assert validate_map(depth, stations, snow_only=True).count == 3


def test_a_second_map_is_scored_on_the_same_records(depth, stations, tmp_path):
    other = rasters.write(tmp_path / "other.tif", [[[0, 200.0]], [[np.nan, 630]]], names=DAYS, unit="mm", **DEGREES)
    result = validate_map(depth, stations, other=other, report=tmp_path / "a.html")
    bias = column(result, "Overall", "Bias (cm)")
    assert (result.count, bias["Map"], bias["Second map"]) == (3, 10, 1)
    assert any("other.tif has no value for 25%" in caution for caution in result.report.cautions)


def test_any_other_quantity(stations, tmp_path):
    warm = rasters.write(tmp_path / "t.tif", np.full((2, 1, 2), 3.0), names=DAYS, **DEGREES)
    assert validate_map(warm, stations, reading=Reading({"observed": "air"})).bias == 2


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("map.tif", {"names": DAYS[:1], "unit": "mm"}, "QUANTITY"),
        ("swe.tif", {"names": DAYS[:1]}, r"does not state its unit.*UNIT"),
        ("swe.tif", {"unit": "mm"}, r"has no date.*DATE"),
        ("swe.tif", {"names": ["2001-01-01"], "unit": "mm"}, "No station record falls on a date of swe.tif"),
        ("swe.tif", {"names": DAYS[:1], "unit": "mm", "nodata": 1}, "no value at any station"),
    ],
)
def test_bad_input(stations, tmp_path, name, options, cause):
    with pytest.raises(InputError, match=cause):
        validate_map(
            rasters.write(tmp_path / name, np.ones((1, 2)), **DEGREES, **options), stations, tmp_path / "a.csv"
        )
    assert not (tmp_path / "a.csv").exists()


def test_swe_is_not_compared_with_depth(sample):
    with pytest.raises(InputError, match="holds snow depth, not snow water equivalent"):
        validate_map(sample / "synthetic_depth.tif", sample / "synthetic_stations.csv", quantity="swe")


def test_the_example_chain(run, sample, tmp_path):
    from qgis.core import QgsProcessingModelAlgorithm

    chain = QgsProcessingModelAlgorithm()
    assert chain.fromFile(str(Path(__file__).parents[3] / "examples" / "validate_with_stations.model3"))
    outputs = {one.name(): one.name().rpartition(":")[2] for one in chain.destinationParameterDefinitions()}
    files = {"residuals": tmp_path / "a.csv", "report": tmp_path / "a.html"}
    inputs = {"records": "synthetic_station_export.csv", "sites": "synthetic_station_sites.csv"}
    inputs = {name: sample / file for name, file in {**inputs, "map": "synthetic_depth.tif"}.items()}
    run(chain, **inputs, **{name: files[kind] for name, kind in outputs.items()})
    pairs = pd.read_csv(files["residuals"])
    assert len(pairs) == 12 * 274 - 9
    assert pairs["observed"].corr(pairs["estimated"]) > 0.9


def test_monthly_means_are_not_scored_against_the_first_day_of_the_month(stations, tmp_path):
    months = [date(2024, 1, 1), date(2024, 2, 1)]

    def monthly(variable):
        with StackWriter(
            tmp_path / "a.tif", Grid("EPSG:4326", 8, 46, 1, 1, 1, 2), months, "mm", variable=variable
        ) as out:
            out.write(np.full((2, 1, 2), 100, np.float32))
        return validate_map(tmp_path / "a.tif", stations)

    assert "one map a month" in " ".join(monthly("swe").report.cautions)
    with pytest.raises(InputError, match="swe_mean over months or years"):
        monthly("swe_mean")


def test_era5s_sd_is_scored_as_swe_though_its_name_says_depth(run, tmp_path):
    own = {"units": "m of water equivalent"}
    cube = write_cube(tmp_path / "era5.nc", np.full((2, 2, 2), 0.3), [0, 24], "sd", own=own, GRIB_centre="ecmf")
    rows = "".join(f"A,2020-01-0{day},9.1,46.9,100,290\n" for day in (1, 2))
    (stations := tmp_path / "stations.csv").write_text(f"station,date,lon,lat,depth_cm,swe_mm\n{rows}")
    assert run("validatemap", INPUT=cube, STATIONS=stations, OUTPUT=tmp_path / "out.csv")["BIAS"] == pytest.approx(10)
