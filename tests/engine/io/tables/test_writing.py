import csv
import resource
import signal
from datetime import date

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from osgeo import gdal, ogr

from nivalis.engine.errors import InputError, OutputError
from nivalis.engine.io.staging import Staging
from nivalis.engine.io.tables import quantities as q
from nivalis.engine.io.tables.observations import read_observations
from nivalis.engine.io.tables.reading import read_table
from nivalis.engine.io.tables.writing import write_table, write_tables

FRAME = pd.DataFrame(
    {
        "station": ["007", "=SUM(A1)", 'Säntis, "雪"'],
        "date": pd.to_datetime(["2024-01-05", "1950-12-31", None]),
        "time": pd.to_datetime(["2024-01-05 06:30", "2024-01-05 00:00", None]),
        "lon": [7.5, -120.25, np.nan],
        "lat": [46.125, -33.5, np.nan],
        "depth_cm": np.array([0.1, np.nan, 0], np.float32),
        "fid": [1, 1, 2],
    }
)


@pytest.mark.parametrize("ending", ["csv", "tsv", "gpkg", "geojson", "shp", "xlsx", "sqlite"])
def test_round_trip(tmp_path, ending):
    path = tmp_path / f"雪 é.{ending}"
    write_table(path, FRAME)
    frame = read_observations(path, (q.DATE, q.TIME, q.LON, q.LAT, q.DEPTH)).frame
    expected = FRAME.assign(depth_cm=[0.1, np.nan, 0])
    pd.testing.assert_frame_equal(frame[list(FRAME)].astype(expected.dtypes), expected)


def test_gdal_sees_points_and_dates_in_a_geopackage(tmp_path):
    write_table(tmp_path / "a.gpkg", pd.concat([FRAME] * 200))
    dataset = gdal.OpenEx(str(tmp_path / "a.gpkg"))
    layer = dataset.GetLayer(0)
    assert [field.GetType() for field in layer.schema][:3] == [ogr.OFTString, ogr.OFTDate, ogr.OFTDateTime]
    assert (layer.GetFeatureCount(), layer.GetExtent()) == (600, (-120.25, 7.5, -33.5, 46.125))
    assert layer.GetSpatialRef().GetAuthorityCode(None) == "4326"
    first, last = layer.GetFeature(1), layer.GetFeature(600)
    assert first.GetGeometryRef().GetPoint_2D() == (7.5, 46.125)
    assert first.GetFieldAsDateTime("time") == [2024, 1, 5, 6, 30, 0, 100]
    assert (last.GetGeometryRef(), last["date"], last["lon"]) == (None, None, None)


def test_text_is_no_formula_in_a_spreadsheet(tmp_path):
    write_table(tmp_path / "a.csv", {"=name": ["=1+1", "-3", "@x", "-a"], "value": [-1.5, 2, np.inf, None]})
    rows = list(csv.reader((tmp_path / "a.csv").read_text().splitlines()))
    assert rows == [["'=name", "value"], ["'=1+1", "-1.5"], ["-3", "2.0"], ["'@x", ""], ["'-a", ""]]
    write_table(tmp_path / "a.xlsx", FRAME)
    assert openpyxl.load_workbook(tmp_path / "a.xlsx").active["A3"].data_type == "s"


@given(
    st.lists(st.tuples(st.text("ab0 ,;\"'=+-#ä雪\n", min_size=1, max_size=150), st.floats(-900, 1e9)), min_size=1),
    st.sampled_from(["csv", "gpkg"]),
)
def test_any_text_and_number_round_trip(tmp_path_factory, rows, ending):
    path = tmp_path_factory.getbasetemp() / f"round.{ending}"
    texts, values = zip(*rows, strict=True)
    texts = [text.replace("\n", " ") if text.count(",") > 1 else text for text in texts]
    write_table(path, {"row": range(len(rows)), "name": texts, "value": values})
    table = read_table(path)
    assert table.text("name").tolist() == [text.strip() for text in texts]
    np.testing.assert_allclose(table.numbers("value"), values, rtol=1e-13)


def test_report_tables_of_mixed_types(tmp_path):
    mixed = {
        "What": [1, "a", None, date(2024, 1, 5)],
        "Score": [1, np.float32(2.5), np.nan, None],
        "what": [[1, 2]] * 4,
    }
    write_tables(tmp_path / "a.gpkg", {"Scores | all": mixed, "scores   all": {"Empty": []}})
    dataset = gdal.OpenEx(str(tmp_path / "a.gpkg"))
    assert dataset.GetLayerCount() == 2
    rows = [list(feature.items().values()) for feature in dataset.GetLayerByName("Scores all")]
    assert rows == [["1", 1, "1, 2"], ["a", 2.5, "1, 2"], [None, None, "1, 2"], ["2024-01-05", None, "1, 2"]]


def test_an_unknown_ending_is_refused(tmp_path):
    with pytest.raises(OutputError, match=r"\.gpkg or \.csv"):
        write_table(tmp_path / "a.docx", FRAME)


@pytest.mark.parametrize("ending", ["csv", "gpkg", "geojson", "shp"])
def test_a_full_disk_is_noticed(tmp_path, ending):
    path, frame = tmp_path / f"a.{ending}", pd.concat([FRAME] * 1000)
    path.write_text("earlier")
    limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    # For GeoJSON there is room for the GeoPackage that it is made from.
    resource.setrlimit(resource.RLIMIT_FSIZE, (450_000 if ending == "geojson" else 120_000, limits[1]))
    try:
        with pytest.raises(OutputError, match="cannot be written"), Staging([path]) as staging:
            write_table(staging[path], frame)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


def test_a_workbook_over_a_limit_is_refused(tmp_path, monkeypatch):
    write_table(tmp_path / "a.xlsx", {"count": [1, 2, 3]})
    monkeypatch.setattr("nivalis.engine.io.tables.workbook.MAX_BYTES", 50)
    with pytest.raises(InputError, match="unpacks to more than"):
        read_table(tmp_path / "a.xlsx")
    monkeypatch.setattr("nivalis.engine.io.tables.writing._SHEET_ROWS", 2)
    with pytest.raises(OutputError, match="more than 2 rows"):
        write_table(tmp_path / "b.xlsx", {"count": [1, 2, 3]})
