"""The demo's project and picture, on two algorithms; the fault tests run every example."""

import subprocess
import sys

from qgis.core import QgsProject
from qgis.PyQt.QtGui import QImage

from support.desktop import CHECKOUT


def test_the_demo_leaves_a_project_reports_and_a_picture(qgis, tmp_path):
    subprocess.run([sys.executable, CHECKOUT / "scripts" / "demo.py", tmp_path, "mapsnowcover", "trend"], check=True)
    project = QgsProject()
    assert project.read(str(tmp_path / "nivalis-demo.qgz"))
    (snow,) = project.mapLayersByName("Snow cover")
    assert snow.isValid() and snow.renderer().classes()[1].label == "Snow"
    assert {path.name for path in (tmp_path / "results").glob("*.html")} == {"mapsnowcover.html", "trend.html"}
    picture = QImage(str(tmp_path / "maps.png"))
    assert "#d6f1ff" in {picture.pixelColor(x, 150).name() for x in range(picture.width())}
