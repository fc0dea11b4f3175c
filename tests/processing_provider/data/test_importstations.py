import numpy as np
import pandas as pd
import pytest

from nivalis.engine.analysis.station_import import import_stations
from nivalis.engine.io.tables.source import Reading
from support.command_line import qgis_process


def test_the_sample_export_gives_the_clean_records_and_lists_its_faults(sample, tmp_path):
    results = qgis_process(
        "importstations",
        INPUT=sample / "synthetic_station_export.csv",
        SITES=sample / "synthetic_station_sites.csv",
        OUTPUT=tmp_path / "a.csv",
        REJECTED=tmp_path / "rejected.csv",
        REPORT=tmp_path / "a.html",
    )
    assert (results["STATIONS"], results["RECORDS"]) == (12, 12 * 274)
    found, clean = pd.read_csv(tmp_path / "a.csv"), pd.read_csv(sample / "synthetic_stations.csv")[: 12 * 274]
    pd.testing.assert_frame_equal(found.iloc[:, :5], clean.iloc[:, :5])
    assert (found["depth_cm"] - clean["depth_cm"]).abs().max() <= 1.27
    assert found[["depth_cm", "swe_mm"]].isna().sum().tolist() == [9, 15]
    rejected = pd.read_csv(tmp_path / "rejected.csv")
    assert rejected["reason"].value_counts().to_dict() == {"spike": 6, "out of range": 3}
    lines = (sample / "synthetic_station_export.csv").read_text().splitlines()
    assert all(",2950.0," in lines[line - 1] for line in rejected.query("reason == 'out of range'")["line"])


def test_one_station_without_coordinates(run, tmp_path):
    from support.qgis_app import Failed, Feedback

    (tmp_path / "a.csv").write_text(
        "date,depth_cm,snow pressure (g/cm2),precip_accum_mm\n2024-01-05,20,4,10\n2024-01-06,T,,12.5\n2024-01-08,,,20\n"
    )
    values, feedback = {"INPUT": tmp_path / "a.csv", "OUTPUT": tmp_path / "b.csv"}, Feedback()
    run("importstations", feedback=feedback, **values)
    assert "has no coordinates" in feedback.warnings[0]
    run("importstations", LON=88, LAT=47, **values)
    frame = pd.read_csv(tmp_path / "b.csv")[["lon", "depth_cm", "swe_mm", "density_kg_m3", "precipitation_mm"]]
    np.testing.assert_array_equal(frame[:2], [[88, 20, 40, 200, np.nan], [88, 0, np.nan, np.nan, 2.5]])
    assert np.isnan(frame["precipitation_mm"][2])
    with pytest.raises(Failed, match="both"):
        run("importstations", LON=88, **values)


def test_an_unstated_unit_stops_the_run_though_another_column_has_one(run, tmp_path):
    from support.qgis_app import Failed

    (tmp_path / "a.csv").write_text("date,lon,lat,depth_cm,swe\n2024-01-05,7,46,100,10\n")
    with pytest.raises(Failed, match=r"'swe' of a\.csv does not state its unit.*SWE_UNIT"):
        run("importstations", INPUT=tmp_path / "a.csv", OUTPUT=tmp_path / "b.gpkg")
    assert [file.name for file in tmp_path.iterdir()] == ["a.csv"]
    run("importstations", INPUT=tmp_path / "a.csv", OUTPUT=tmp_path / "b.csv", SWE_UNIT="in")
    assert pd.read_csv(tmp_path / "b.csv")["density_kg_m3"].tolist() == [254]


def test_records_that_cannot_be_placed_are_listed(tmp_path):
    (tmp_path / "a.csv").write_text("station,date,lon,lat,depth_cm\nA,2024-01-05,7,46,1\nA,,7,46,2\nB,2024-01-05,,,3\n")
    result = import_stations(tmp_path / "a.csv", rejected=tmp_path / "r.csv")
    assert result.records == 1
    assert pd.read_csv(tmp_path / "r.csv")[["line", "reason"]].to_numpy().tolist() == [
        [3, "no date"],
        [4, "no position"],
    ]


def test_the_real_snotel_archive(data):
    folder = data("density/snotel-weather")
    result = import_stations(folder / "snotel_daily.csv.gz", reading=Reading(sites=folder / "stations.csv"))
    assert (result.records, result.stations) == (1_318_600, 447)
    assert result.frame["tmax_c"].max() < 60  # the file holds 280 °F
    assert 0 < result.rejected < 0.001 * result.records
