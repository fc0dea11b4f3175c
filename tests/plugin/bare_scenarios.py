"""A first start on a QGIS that has none of the packages. Each function runs inside QGIS."""

import os
from importlib import metadata
from importlib.util import find_spec

import numpy
from driver import click, desktop, screenshot, until
from qgis.PyQt.QtWidgets import QPushButton

from nivalis.plugin.package_folders import added_folder, newer_folder


def _setup_page():
    desktop().setup()
    page = desktop().windows["setup"]
    until(lambda: not page.checking.busy)
    return page


def a_run_names_the_missing_package_and_installs_nothing():
    assert find_spec("onnxruntime") is None
    panel = desktop().windows["panel"]
    assert panel.warning.isVisible() and panel.warning.findChild(QPushButton)
    click(panel.cards[0])
    dialog = desktop().windows["cover"]
    click(dialog.sample)
    until(dialog.step.setup.isVisible)
    screenshot("bare")
    assert not added_folder().exists()


def offline_it_shows_the_command():
    page = _setup_page()
    screenshot("setup", page)
    os.environ["PIP_NO_INDEX"] = "1"
    click(page.button)
    until(page.command.isVisible)
    del os.environ["PIP_NO_INDEX"]
    screenshot("setup-offline", page)
    assert "-m pip install --target" in page.command.text() and f"numpy=={numpy.__version__}" in page.command.text()
    assert [path.name for path in added_folder().parent.rglob("*")] == ["added"]


def a_click_installs_and_the_first_map_follows_without_a_restart():
    page = _setup_page()
    click(page.button)
    until(lambda: not page.installer.running and not page.checking.busy, 900)
    assert page.notice.kind == "good", page.log.toPlainText()
    installed = {path.name for path in added_folder().parent.glob("*/*")}
    assert "onnxruntime" in installed and not installed & {"numpy", "scipy", "osgeo"}
    page.close()
    assert not desktop().windows["panel"].warning.isVisible()
    click(desktop().windows["panel"].cards[0])
    dialog = desktop().windows["cover"]
    click(dialog.sample)
    until(lambda: dialog.step.rows and dialog.step.rows[-1].done and not dialog.step.busy)
    assert dialog.step.rows[-1].kind == "good", dialog.step.rows[-1].label.text()


def a_package_that_is_too_old_gets_a_newer_copy_ahead_of_it():
    page, old = _setup_page(), metadata.version("six")
    page.installer.install([f"six>{old}"])
    until(lambda: not page.installer.running and not page.checking.busy, 900)
    assert "Restart QGIS" in page.notice.label.text(), page.log.toPlainText()
    assert metadata.version("six") != old and metadata.distribution("six").locate_file("") == newer_folder()
