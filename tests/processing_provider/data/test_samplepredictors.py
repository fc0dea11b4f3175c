import numpy as np
import pandas as pd
import pytest

from support import rasters

DEGREES = {"transform": (8, 1, 0, 46, 0, -1), "crs": "EPSG:4326"}
RECORDS = """station,date,lon,lat,depth_cm,crew
A,2024-01-01,9.0001,45.1534,10,x
A,2024-01-02,9.0001,45.1534,12,x
B,2024-01-01,9.5,45.5,30,y
B,2024-01-09,9.5,45.5,31,y
"""


@pytest.fixture
def values(tmp_path):
    (tmp_path / "stations.csv").write_text(RECORDS)
    (tmp_path / "wind").mkdir()
    for day in (1, 2):
        rasters.write(tmp_path / "wind" / f"2024010{day}.tif", np.array([[0.0, day]]), **DEGREES)
    # 9.0001° E 45.1534° N is 8 m east and 8 m south of this corner in UTM zone 32.
    utm = rasters.write(tmp_path / "terrain.tif", np.arange(8.0).reshape(2, 2, 2) + 1, names=["elevation", "aspect"])
    cover = rasters.write(tmp_path / "landcover_20150101.tif", np.array([[10, 70]], np.uint8), **DEGREES)
    inputs = {"INPUT": tmp_path / "stations.csv", "RASTERS": [utm, cover], "FOLDER": tmp_path / "wind"}
    return {**inputs, "OUTPUT": tmp_path / "table.csv", "REPORT": tmp_path / "report.html"}


def test_static_and_dated_rasters_on_different_grids(run, values):
    results = run("samplepredictors", **values)
    table = pd.read_csv(values["OUTPUT"])
    assert list(table)[4:] == ["depth_cm", "crew", "elevation", "aspect", "landcover", "wind"]
    expected = [[1, 5, 70, 1], [1, 5, 70, 2], [np.nan, np.nan, 70, 1], [np.nan, np.nan, 70, np.nan]]
    np.testing.assert_array_equal(table.iloc[:, 6:], expected)
    assert (results["ROWS"], results["COMPLETE"]) == (4, 2)
    assert "lies outside terrain.tif" in values["REPORT"].read_text()
    assert "no map of that day" in values["REPORT"].read_text()


def test_averaged_per_cell_and_day(run, values):
    run("samplepredictors", GRID=values["RASTERS"][1], **values)
    table = pd.read_csv(values["OUTPUT"])
    assert table[["lon", "depth_cm", "stations"]].to_numpy().tolist() == [[9.5, 20, 2], [9.5, 12, 1], [9.5, 31, 1]]


def test_a_date_in_a_static_rasters_name(run, values, tmp_path):
    from support.qgis_app import Failed

    values["RASTERS"] = [rasters.write(tmp_path / "soil_20000211.tif", np.array([[1.0, 2]]), **DEGREES)]
    with pytest.raises(Failed, match="No station record falls on a date of soil_20000211"):
        run("samplepredictors", **values)
    run("samplepredictors", STATIC="soil", **values)
    assert pd.read_csv(values["OUTPUT"])["soil"].tolist() == [2] * 4


def test_real_brightness_temperatures_equal_those_paired_independently(run, data, tmp_path):
    stations = data("microwave/paired-ushcn-20140201/stations_tb_20140201.csv")
    channel = data("microwave/ssmis-f17-20140201/EASE-F17-NL2014032D-V2.37H")
    run("samplepredictors", INPUT=stations, RASTERS=[channel], OUTPUT=tmp_path / "a.csv")
    table = pd.read_csv(tmp_path / "a.csv")
    np.testing.assert_allclose(table.iloc[:, -1], table["tb37h_D"], atol=1e-3)
