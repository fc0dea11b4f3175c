"""What the user sees in a layer is what is read, but without QGIS's own misreadings of the file."""

import pandas as pd
import pytest

from nivalis.engine.io.tables.writing import write_table

TEXT = "station,date,x,y,depth_cm\n007,03/04/20,7.5,46.5,10\n07,03/25/20,8.5,47.5,20\n\n7,03/26/20,9.5,48.5,30\n"


@pytest.fixture
def imported(run, tmp_path):
    def records(source, **values):
        run("importstations", INPUT=source, OUTPUT=tmp_path / "out.csv", **values)
        return pd.read_csv(tmp_path / "out.csv", dtype={"station": str})

    return records


@pytest.fixture
def add(qgis):
    from qgis.core import QgsProject, QgsVectorLayer

    def layer(uri, provider="ogr"):
        added = QgsProject.instance().addMapLayer(QgsVectorLayer(str(uri), "records", provider))
        assert added.isValid()
        return added

    yield layer
    QgsProject.instance().removeAllMapLayers()


def selection(layer):
    from qgis.core import QgsProcessingFeatureSourceDefinition

    return QgsProcessingFeatureSourceDefinition(layer.id(), True)


def test_a_text_layer_keeps_its_codes_under_a_filter_and_a_selection(imported, add, tmp_path):
    from qgis.core import QgsField
    from qgis.PyQt.QtCore import QVariant

    (tmp_path / "é.csv").write_text(TEXT)
    layer = add(f"{(tmp_path / 'é.csv').as_uri()}?type=csv&xField=x&yField=y&crs=EPSG:4326", "delimitedtext")
    assert imported(layer)[["station", "date", "lon"]].iloc[0].tolist() == ["007", "2020-03-04", 7.5]
    layer.setSubsetString("depth_cm > 15")
    assert imported(layer.id())["station"].tolist() == ["07", "7"]
    layer.setSubsetString("")
    layer.addExpressionField("depth_cm * 3", QgsField("swe_mm", QVariant.Double))
    layer.selectByExpression("depth_cm <> 20")
    assert imported(selection(layer))[["station", "lat", "swe_mm"]].to_numpy().tolist() == [
        ["007", 46.5, 30],
        ["7", 48.5, 90],
    ]


def test_a_layer_that_qgis_loads_without_features(imported, add, tmp_path):
    (tmp_path / "a.csv").write_text("station;date;E;N;depth_cm\nA;2024-01-05;500000,0;0,0;1,5\n")
    layer = add(
        f"{(tmp_path / 'a.csv').as_uri()}?type=csv&delimiter=;&xField=E&yField=N&crs=EPSG:32611", "delimitedtext"
    )
    assert layer.featureCount() == 0
    assert imported(layer)[["lon", "depth_cm"]].iloc[0].tolist() == pytest.approx([-117, 1.5])


def test_a_csv_opened_through_ogr(imported, add, tmp_path):
    (tmp_path / "a.csv").write_bytes(TEXT.replace("\n07,", '\nSäntis 12",').encode("cp1252"))
    assert imported(add(tmp_path / "a.csv"))["station"].tolist() == ["007", 'Säntis 12"', "7"]


def test_edits_filter_and_crs_of_a_geopackage(imported, add, tmp_path):
    from qgis.core import QgsCoordinateReferenceSystem, QgsGeometry

    days = pd.to_datetime(["2024-01-05"] * 2)
    write_table(
        tmp_path / "a.gpkg", {"station": ["A", "B"], "date": days, "lon": [0, 8], "lat": [0, 47], "hs_cm": [1, 2]}
    )
    layer = add(tmp_path / "a.gpkg")
    layer.setSubsetString("station = 'B'")
    assert imported(layer)["station"].tolist() == ["B"]
    layer.setSubsetString("")
    layer.startEditing()
    layer.changeAttributeValue(1, layer.fields().indexOf("hs_cm"), 9)
    layer.changeGeometry(1, QgsGeometry.fromWkt("POINT (6 45)"))
    assert imported(layer)[["date", "lon", "depth_cm"]].iloc[0].tolist() == ["2024-01-05", 6, 9]
    layer.rollBack()
    layer.setCrs(QgsCoordinateReferenceSystem("EPSG:3857"))
    assert imported(layer)["lon"][1] == pytest.approx(8 / 111_319.49)


def test_a_memory_layer(imported, add):
    from qgis.core import QgsFeature, QgsGeometry
    from qgis.PyQt.QtCore import QDate

    layer = add("Point?crs=EPSG:32611&field=station:integer&field=date:date&field=depth_m:double", "memory")
    for values in ([335, QDate(2024, 1, 5), 1.25], [None, QDate(2024, 1, 6), 0.0], [335, None, None]):
        feature = QgsFeature(layer.fields())
        feature.setAttributes(values)
        feature.setGeometry(QgsGeometry.fromWkt("POINT (500000 10)"))
        layer.dataProvider().addFeature(feature)
    assert imported(layer.id())[["station", "depth_cm"]].to_numpy().tolist() == [
        ["335", 125],
        ["0.00009N 117.00000W", 0],
    ]


def test_zones_named_by_a_date_column_get_iso_dates(add, tmp_path):
    from nivalis.plugin.form import project_context
    from nivalis.processing_provider.parameters.parameter import Call
    from nivalis.processing_provider.parameters.places import Shapes
    from support.optical import box, features

    path = features(tmp_path / "zones.geojson", [(box(0, 0, 2, 2), {"name": day}) for day in ("2024-05-20", None)])
    assert Shapes("ZONES", "", "").read(Call({"ZONES": add(path)}, project_context())).names == ("2024-05-20", "2")
