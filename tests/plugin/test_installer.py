import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from nivalis.engine.sample.scene import SCENE
from nivalis.plugin.command import quoted
from nivalis.plugin.installer import interpreter
from support.command_line import attempt, qgis_process
from support.desktop import clean_profile, play


@pytest.mark.parametrize(
    ("executable", "prefix", "python"),
    [
        ("OSGeo4W/bin/qgis-bin.exe", "OSGeo4W/apps/Python312", "OSGeo4W/apps/Python312/python.exe"),
        ("env/Library/bin/qgis.exe", "env", "env/python.exe"),
        ("QGIS.app/Contents/MacOS/QGIS", "QGIS.app/Contents/MacOS", "QGIS.app/Contents/MacOS/bin/python3"),
        ("QGIS.app/Contents/MacOS/QGIS", "QGIS.app/Contents/Frameworks", "QGIS.app/Contents/MacOS/python"),
        ("usr/bin/python3", "usr", "usr/bin/python3"),
        ("usr/bin/qgis.bin", "usr", "usr/bin/python3.12"),
    ],
)
def test_the_interpreter_is_never_qgis_itself(tmp_path, executable, prefix, python):
    (tmp_path / executable).parent.mkdir(parents=True)
    (tmp_path / executable).touch()
    if executable != python:
        assert interpreter(str(tmp_path / executable), str(tmp_path / prefix), (3, 12)) is None
    (tmp_path / python).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / python).touch()
    assert interpreter(str(tmp_path / executable), str(tmp_path / prefix), (3, 12)) == tmp_path / python


def test_names_stay_text_in_a_command():
    word = "INPUT=a b; $(id) 'c' \"d\" & e>=1"
    assert subprocess.check_output(quoted(["printf", "%s", word], windows=False), shell=True, text=True) == word
    assert (
        quoted(["pip", r"C:\My data\a&b.tif", "onnx>=1.15"], windows=True) == r'pip "C:\My data\a&b.tif" "onnx>=1.15"'
    )


@pytest.mark.skipif((Path(sys.prefix) / "conda-meta").exists(), reason="needs the system's QGIS, outside its venv")
def test_set_up_on_a_qgis_with_none_of_the_packages(sample, tmp_path):
    _, variables = clean_profile(tmp_path / "profile")
    (programs := tmp_path / "bin").mkdir()
    for name in ("qgis", "qgis_process"):
        (programs / name).symlink_to(Path(shutil.which(name)).resolve())
    variables |= {"PYTHONPATH": "", "PYTHONNOUSERSITE": "1", "PATH": f"{programs}{os.pathsep}{os.defpath}"}
    if (
        subprocess.run(["/usr/bin/python3", "-c", "import onnxruntime"], env=variables, capture_output=True).returncode
        == 0
    ):
        pytest.skip("the system has the packages")
    values = {"INPUT": sample / SCENE, "OUTPUT": tmp_path / "snow.tif"}
    refused = attempt("mapsnowcover", {"env": variables}, **values)
    assert refused.returncode and "onnxruntime, onnx" in refused.stderr and "Traceback" not in refused.stderr
    assert "onnxruntime" in qgis_process("checksetup", {"env": variables})["MISSING"]

    outcomes = play(Path(__file__).with_name("bare_scenarios.py"), tmp_path, variables)
    assert not any(outcomes.values()), "\n".join(filter(None, outcomes.values()))
    assert qgis_process("mapsnowcover", {"env": variables}, **values)["SNOW_AREA_KM2"] > 0
