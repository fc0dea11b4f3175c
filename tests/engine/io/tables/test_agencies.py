"""Each agency's layout, on a made-up file and on the real one."""

import numpy as np
import pandas as pd
import pytest

from nivalis.engine.analysis.station_import import import_stations
from nivalis.engine.errors import InputError
from nivalis.engine.io.tables.source import Reading

DLY = "USC00011084202402{}" + "{:>5}   " + "  250 I " + "-9999   " * 29
MADE_UP = {
    "nrcs": "#\tSNOTEL 9: Made Up, CA\n#\nDate,Snow Depth (in) Start of Day Values\n2024-02-01,5\n",
    "nrcs sites": "Date,Made Up (9) Snow Depth (in) Start of Day Values,Other (8) Snow Depth (in) Start of Day Values\n"
    "2024-02-01,5,\n",
    "nrcs months": "#\tSNOTEL 9: Made Up, CA\nWater Year,Day,Jan,Feb\n,,Snow Depth (in),Snow Depth (in)\n2024,01,,5\n"
    "2024,31,,\n",
    "cdec": "STATION_ID,DURATION,SENSOR_NUMBER,SENSOR_TYPE,DATE TIME,OBS DATE,VALUE,DATA_FLAG,UNITS\n"
    "9,D,18,SNOW DP,20240201 0000,20240201 0500,5, ,INCHES\n9,D,18,SNOW DP,20240202 0000,,---, ,INCHES\n",
    "dwd": "STATIONS_ID;MESS_DATUM;SHK_TAG;eor\n   9;20240201; 12.7;eor\n   9;20240202;-999;eor\n",
    "ghcn dly": DLY.format("SNWD", 127) + "\n" + DLY.format("WT01", 1) + "\n",
    "ghcn by station": "USC00011084,20240201,SNWD,127,,,7,\nUSC00011084,20240202,SNWD,250,,I,7,0700\n",
    "ghcn by day": 'STATION,DATE,LATITUDE,LONGITUDE,SNWD,SNWD_ATTRIBUTES\n9,2024-02-01,31,-87,"  127",",,7"\n'
    '9,2024-02-02,31,-87,"  250",",I,7"\n',
}


@pytest.mark.parametrize("family", MADE_UP)
def test_made_up_files(tmp_path, family):
    (tmp_path / "a.txt").write_text(MADE_UP[family])
    frame = import_stations(tmp_path / "a.txt").frame
    station = "USC00011084" if "USC" in MADE_UP[family] else "9"
    assert frame[["station", "date", "depth_cm"]].to_numpy().tolist() == [[station, pd.Timestamp("2024-02-01"), 12.7]]


@pytest.mark.parametrize("checks", [True, False])
@pytest.mark.parametrize(("family", "line"), [("ghcn dly", 1), ("ghcn by station", 2), ("ghcn by day", 3)])
def test_values_that_noaa_flagged_are_listed(tmp_path, family, line, checks):
    (tmp_path / "a.txt").write_text(MADE_UP[family])
    result = import_stations(tmp_path / "a.txt", rejected=tmp_path / "r.csv", checks=checks)
    listed = pd.read_csv(tmp_path / "r.csv").drop(columns="station").to_numpy().tolist()
    assert listed == [[line, "2024-02-02", "depth_cm", 25.0, "flagged by the agency"]]
    assert result.frame["depth_cm"].tolist() == [12.7]


def test_a_row_per_element_keeps_its_position(tmp_path):
    (tmp_path / "a.csv").write_text("id,date,element,value,latitude,longitude\nA,20240201,SNWD,127,45.5,-110.5\n")
    frame = import_stations(tmp_path / "a.csv").frame
    assert frame[["lon", "lat", "depth_cm"]].to_numpy().tolist() == [[-110.5, 45.5, 12.7]]


def test_whole_inches_from_noaas_web_service_are_not_taken_for_millimetres(tmp_path):
    (tmp_path / "a.csv").write_text("date,datatype,station,value\n2024-02-01,SNWD,A,5.0\n2024-02-02,SNWD,A,12.0\n")
    with pytest.raises(InputError, match="DEPTH_UNIT"):
        import_stations(tmp_path / "a.csv")


def test_revised_swe_replaces_cdecs_raw_reading(tmp_path):
    rows = [(3, 1, 1), (82, 1, 2), (3, 2, 3), (82, 2, -9999)]
    lines = [f"A,{sensor},2024-2-{day} 00:00,{value},INCHES" for sensor, day, value in rows]
    (tmp_path / "a.csv").write_text("\n".join(["stationId,SENSOR_NUM,date,value,units", *lines]))
    assert import_stations(tmp_path / "a.csv").frame["swe_mm"].tolist() == [50.8, 76.2]


@pytest.mark.parametrize(
    ("name", "day", "expected"),
    [
        ("nrcs_335_resaved.csv", "2023-01-02", {"station": "335", "swe_mm": 218.44, "depth_cm": 101.6}),
        ("nrcs_report_846_by_month.csv", "1978-11-02", {"station": "846", "swe_mm": 25.4}),
        ("cdec_DAN_swe.csv", "2000-01-02", {"station": "DAN", "swe_mm": 99.568}),
        ("ghcnd_USW00014922_long_edited.csv", "2014-01-01", {"tmax_c": -17.1, "precipitation_mm": 0}),
        ("produkt_klima_tag_19840301_19871231_00174.txt", "1984-03-01", {"depth_cm": 7, "temperature_c": -0.6}),
        ("snowex_pit_summary.csv", "2019-12-20", {"depth_cm": 120, "density_kg_m3": 278, "lat": 38.710331}),
        ("2018_obs_TP_working.xlsx", "2017-10-29", {"depth_cm": 82, "lon": -145.7317543}),
    ],
)
def test_real_files(data, name, day, expected):
    frame = import_stations(data(f"density/agency-files/{name}")).frame
    assert frame.set_index("date").loc[day, list(expected)].to_dict() == pytest.approx(expected)


def test_the_two_real_nrcs_layouts_agree(data):
    daily, monthly = (
        import_stations(data(f"density/agency-files/nrcs_report_846{kind}.csv")).frame.set_index("date")["swe_mm"]
        for kind in ("", "_by_month")
    )
    assert daily.count() > 15_000
    pd.testing.assert_series_equal(daily.dropna(), monthly.dropna())


def test_real_cdec_and_ghcn_depths_equal_a_plain_pivot(data):
    for name, column, code, cm in [
        ("cdec_DAN_wy2017_long.csv", "SENSOR_NUM", 18, 2.54),
        ("ghcnd_USW00014922_long_edited.csv", "attr", "SNWD", 0.1),
    ]:
        path = data(f"density/agency-files/{name}")
        raw = pd.read_csv(path).query(f"{column} == {code!r} and value != -9999")["value"]
        depths = import_stations(path, checks=False).frame["depth_cm"].dropna()
        np.testing.assert_allclose(np.sort(depths), np.sort(raw * cm))


def test_real_dwd_positions(data):
    folder = data("density/agency-files")
    reading = Reading(sites=folder / "Metadaten_Geographie_00174.txt")
    frame = import_stations(folder / "produkt_klima_tag_19840301_19871231_00174.txt", reading=reading).frame
    assert frame[["lon", "lat", "elevation_m"]].drop_duplicates().to_numpy().tolist() == [[7.9766, 49.1886, 250]]
