import numpy as np
import pytest
from qgis.core import (
    QgsDateTimeRange,
    QgsProcessingContext,
    QgsProcessingOutputLayerDefinition,
    QgsProject,
    QgsRasterLayer,
)
from qgis.PyQt.QtCore import QDateTime, Qt

from nivalis.processing_provider.animation import PER_BAND_TIME
from support.cf_files import write_cube
from support.command_line import attempt
from support.qgis_app import Failed, Feedback, algorithm
from support.rasters import descriptions, read


def day(text):
    start = QDateTime.fromString(f"{text}T00:00:00Z", Qt.DateFormat.ISODate)
    return QgsDateTimeRange(start, start.addDays(1), True, False)


def test_the_layer_animates_with_one_ramp_and_its_unit(run, sample, tmp_path):
    context, path = QgsProcessingContext(), str(tmp_path / "swe.tif")
    context.setProject(QgsProject.instance())
    output = QgsProcessingOutputLayerDefinition(path, QgsProject.instance())
    results = run("buildtimestack", context=context, FOLDER=sample / "synthetic_swe_files", OUTPUT=output)
    assert (results["DATES"], results["MISSING_DATES"]) == (27, 2)
    layer = QgsRasterLayer(path, "OUTPUT")
    context.layerToLoadOnCompletionDetails(path).postProcessor().postProcessLayer(layer, context, Feedback())
    renderer = layer.renderer()
    ramp = renderer.shader().rasterShaderFunction()
    assert (renderer.type(), ramp.legendSettings().suffix(), layer.name()) == (
        "singlebandpseudocolor",
        " mm",
        "Time stack (mm)",
    )
    assert (ramp.minimumValue(), ramp.maximumValue()) == pytest.approx((0, read(path).max()), rel=0.1)
    assert renderer.minMaxOrigin().limits() == type(renderer.minMaxOrigin())().limits()
    if PER_BAND_TIME:
        time = layer.temporalProperties()
        assert time.isActive()
        assert [time.bandForTemporalRange(layer, day(f"2024-02-{at:02}")) for at in (1, 8, 9, 11)] == [1, 8, -1, 9]


def test_a_netcdf_layer_and_its_preview(run, tmp_path):
    values = np.arange(8.0).reshape(2, 2, 2)
    cube = write_cube(tmp_path / "cube.nc", values, [0, 24], "swe", own={"units": "kg m-2"})
    layer = QgsRasterLayer(f'NETCDF:"{cube}":swe', "swe")
    run("buildtimestack", INPUT=layer, OUTPUT=tmp_path / "a.tif", REPORT=tmp_path / "a.html")
    np.testing.assert_array_equal(read(tmp_path / "a.tif"), values)
    chosen = algorithm("buildtimestack")
    found = chosen.preview(chosen.read_inputs({"INPUT": layer}, QgsProcessingContext())).found
    assert found == "SWE in mm: 2 days, 1 Jan to 2 Jan 2020, 2 × 2 cells of 0.25°."
    assert found in (tmp_path / "a.html").read_text()
    with pytest.raises(Failed, match="also an input"):
        run("buildtimestack", INPUT=layer, OUTPUT=tmp_path / "b.tif", REPORT=cube)


def test_several_files_into_winters(run, sample, tmp_path):
    files = sorted((sample / "synthetic_swe_files").glob("*.tif"))[:3]
    run("buildtimestack", FILES=files, END="2024-02-02", WINTERS=tmp_path / "winters")
    assert descriptions(tmp_path / "winters" / "swe_wy2024.tif") == ["2024-02-01", "2024-02-02"]


def test_a_damaged_file_among_many_on_the_command_line(tmp_path):
    for number in range(30):
        path = write_cube(tmp_path / f"part{number}.nc", np.ones((1, 2, 2)), [24 * number])
    path.write_bytes(path.read_bytes()[:-8])
    process = attempt("buildtimestack", FOLDER=tmp_path, OUTPUT=tmp_path / "a.tif")
    assert (process.returncode != 0, "part29.nc is truncated" in process.stderr) == (True, True)
    assert not (tmp_path / "a.tif").exists()
