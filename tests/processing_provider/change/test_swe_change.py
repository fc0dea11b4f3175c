from pathlib import Path

import pandas as pd
import pytest
from qgis.core import QgsProcessingModelAlgorithm

from support import rasters
from support.command_line import qgis_process
from support.qgis_app import Failed

CHAIN = Path(__file__).parents[3] / "examples" / "swe_change_trends.model3"
DAILY = "synthetic_swe_daily.tif"


def test_the_command_line_writes_the_public_columns(sample, tmp_path):
    results = qgis_process("detectswechange", INPUT=sample / DAILY, LAG=7, END="2021-01-31", OUTPUT=tmp_path / "o.csv")
    rows = pd.read_csv(results["OUTPUT"])
    assert list(rows)[:6] == ["date", "previous_date", "similarity", "ssim", "changed", "event"]
    assert (rows["date"][0], rows["previous_date"][0], results["PAIRS"]) == ("2021-01-08", "2021-01-01", 24)
    assert results["CHANGED"] == (rows["changed"] == "yes").sum() > 0


def test_the_chain_carries_zones_through_a_geopackage_to_the_papers_figures(run, sample, tmp_path):
    chain = QgsProcessingModelAlgorithm()
    assert chain.fromFile(str(CHAIN))
    files = {"pairs": "pairs.gpkg", "months": "months.csv", "report": "report.html"}
    names = [definition.name() for definition in chain.destinationParameterDefinitions()]
    outputs = {name: tmp_path / files[name.split(":")[-1].lower()] for name in names}
    run(chain, INPUT=sample / DAILY, ZONES=sample / "synthetic_basins.geojson", **outputs)
    months = pd.read_csv(tmp_path / "months.csv")
    assert months.groupby("zone").size().tolist() == [16] * 4 and months["n"][:2].tolist() == [30, 28]
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert all(part in page for part in ("Table 2", "Fig. 4", "SWE around", "Figs. 5–8", "Figs. 9–11"))


def test_maps_five_days_apart_ask_for_another_lag(run, sample, tmp_path):
    with pytest.raises(Failed, match=r"Set the lag \(LAG\) to 5"):
        run("detectswechange", INPUT=sample / "synthetic_swe_winters.tif", OUTPUT=tmp_path / "o.csv")


def test_a_trained_model_serves_detection(run, sample, tmp_path):
    options = {"MONTHS": "2", "EPOCHS": 2, "COMPARE": False}
    trained = run("trainswechange", INPUT=sample / DAILY, OUTPUT=tmp_path / "own.onnx", **options)
    assert trained["AUC"] > 0.7 and trained["SSIM_AUC"] > 0.7
    outputs = {"OUTPUT": tmp_path / "o.csv", "CHANGE_MAP": tmp_path / "change.tif"}
    run("detectswechange", INPUT=sample / DAILY, END="2021-01-03", MODEL=trained["OUTPUT"], **outputs)
    assert rasters.descriptions(tmp_path / "change.tif") == ["2021-01-02", "2021-01-03"]
