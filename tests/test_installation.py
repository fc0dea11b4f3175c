"""Nivalis outside the checkout: as a ZIP, as a clone, and as a wheel."""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

from nivalis.engine.cover.mapping import map_snow_cover
from nivalis.engine.sample.scene import SCENE
from support import rasters
from support.command_line import qgis_process
from support.desktop import CHECKOUT, clean_profile

RUN = [sys.executable, CHECKOUT / "scripts" / "run.py"]


@pytest.fixture(scope="module")
def expected(sample, tmp_path_factory):
    path = tmp_path_factory.mktemp("expected") / "snow.tif"
    map_snow_cover(sample / SCENE, path)
    return rasters.read(path)


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    return Path(subprocess.check_output([*RUN, "package", tmp_path_factory.mktemp("dist")], text=True).strip())


def mapped(sample, folder, variables):
    options = {"env": variables, "cwd": folder}
    qgis_process("mapsnowcover", options, INPUT=sample / SCENE, OUTPUT="snow.tif", REPORT="snow.html")
    return rasters.read(folder / "snow.tif")


def test_the_zip_maps_snow_in_a_clean_profile(package, sample, expected, tmp_path):
    plugins, variables = clean_profile(tmp_path / "profile", linked=False)
    zipfile.ZipFile(package).extractall(plugins)
    assert np.array_equal(mapped(sample, tmp_path, variables), expected)


def test_the_zip_meets_the_plugin_repositorys_rules(package, tmp_path):
    with zipfile.ZipFile(package) as archive:
        names = archive.namelist()
        archive.extractall(tmp_path)
    assert package.stat().st_size < 25e6 and {"nivalis/LICENSE", "nivalis/metadata.txt"} <= set(names)
    allowed = {".py", ".txt", ".md", ".toml", ".html", ".csv", ".svg", ".png", ".onnx", ".model3", ".qm", ""}
    assert {Path(name).suffix for name in names} <= allowed
    assert not [name for name in names if "/." in name or not name.startswith("nivalis/") or "/scripts/" in name]
    bandit = subprocess.run(["bandit", "-q", "-r", "nivalis"], cwd=tmp_path, capture_output=True, text=True)
    assert bandit.returncode == 0, bandit.stdout
    secrets = subprocess.check_output(["detect-secrets", "scan", "--no-verify", "--all-files", "nivalis"], cwd=tmp_path)
    assert json.loads(secrets)["results"] == {}


def test_a_clone_in_the_plugins_folder_maps_snow(sample, expected, tmp_path):
    plugins, variables = clean_profile(tmp_path / "profile", linked=False)
    subprocess.run(["git", "clone", "-q", CHECKOUT, plugins / "nivalis"], check=True)
    assert np.array_equal(mapped(sample, tmp_path, variables), expected)


def test_pip_gives_the_whole_engine_to_python_without_qgis(sample, expected, tmp_path):
    _, variables = clean_profile(tmp_path / "profile", linked=False)
    pip = [sys.executable, "-m", "pip", "install", "-qq", "--no-deps", "--target", tmp_path / "site"]
    subprocess.run([*pip, f"git+{CHECKOUT.as_uri()}"], check=True, env=variables)
    tracked = subprocess.check_output(["git", "ls-files", "engine", "models/*.onnx"], cwd=CHECKOUT, text=True).split()
    assert [name for name in tracked if not (tmp_path / "site" / "nivalis" / name).exists()] == []
    script = (
        "import sys; sys.modules['qgis'] = sys.modules['PyQt5'] = None\n"
        "from nivalis.engine.cover.mapping import map_snow_cover\n"
        "map_snow_cover(sys.argv[1], 'snow.tif', report='snow.html')"
    )
    variables["PYTHONPATH"] = os.pathsep.join([str(tmp_path / "site"), variables["PYTHONPATH"]])
    subprocess.run([sys.executable, "-c", script, sample / SCENE], check=True, cwd=tmp_path, env=variables)
    assert np.array_equal(rasters.read(tmp_path / "snow.tif"), expected)


def test_loading_the_plugin_imports_no_heavy_package():
    script = (
        "import sys; from qgis.core import QgsApplication; application = QgsApplication([], False)\n"
        "before = set(sys.modules); import nivalis; plugin = nivalis.classFactory(None); plugin.initProcessing()\n"
        "print(len(application.processingRegistry().providerById('nivalis').algorithms()), *set(sys.modules) - before)"
    )
    count, *modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout.split()
    heavy = {"numpy", "osgeo", "scipy", "pandas", "matplotlib", "onnx", "onnxruntime", "sklearn", "jinja2", "torch"}
    assert int(count) == 29 and not heavy & set(modules)


def test_exec_adds_nothing_to_standard_output():
    kind = "conda" if (Path(sys.prefix) / "conda-meta").exists() else "system"
    done = subprocess.run(
        [*RUN, "--qgis", kind, "exec", "--", "python", "-c", "print(7); exit(3)"], capture_output=True
    )
    assert (done.stdout, done.returncode) == (b"7\n", 3)
