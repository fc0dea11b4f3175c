"""What a user does in the desktop. Each function runs inside QGIS; see support/driver.py."""

import json
import shlex
import subprocess
from itertools import pairwise
from pathlib import Path

import numpy as np
import qgis.utils
from driver import FACTS, FOLDER, click, desktop, iface, pause, screenshot, until
from osgeo import gdal
from qgis.core import Qgis, QgsApplication, QgsProject
from qgis.gui import QgsGui
from qgis.PyQt.QtCore import QPoint, Qt, QUrl
from qgis.PyQt.QtGui import QDesktopServices
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QApplication, QDialog, QDockWidget, QToolBar

from nivalis.plugin import catalogue, step
from nivalis.plugin.form import project_context

SAMPLE = Path(FACTS["sample"])
SCENE = next(SAMPLE.glob("*_SR.tif"))
TOPICS = {topic.group: topic for topic in (*catalogue.METHODS, *catalogue.TOOLS)}


def _open(group, name=None):
    dialog = desktop().open(TOPICS[group], name or next(iter(TOPICS[group].steps)))
    pause(0.2)
    return dialog


def _pick(dialog, **values):
    """As if chosen in each widget, one after another."""
    for name, value in values.items():
        plain = str(value) if isinstance(value, Path) else value
        dialog.step.form.wrappers[name].setParameterValue(plain, project_context())
    pause()
    until(lambda: not dialog.step.busy)


def _finish(dialog, button=None):
    before = list(dialog.step.rows)
    click(button or dialog.run)
    until(lambda: dialog.step.rows != before and dialog.step.rows[-1].done and not dialog.step.busy)
    row = dialog.step.rows[-1]
    assert row.kind == "good", row.label.text()
    return row


def _values(path):
    return gdal.Open(str(path)).ReadAsArray()


def two_clicks_give_a_first_snow_map():
    click(desktop().windows["panel"].cards[0])
    dialog = desktop().windows["cover"]
    until(lambda: not dialog.step.busy)
    assert dialog.step.finding.label.text() == "Still needed: Scene."
    row = _finish(dialog, dialog.sample)
    assert row.label.text().startswith("Snow covers") and row.button.isVisible()
    (group,) = QgsProject.instance().layerTreeRoot().findGroups()
    assert group.name().startswith("Map snow cover: synthetic")
    layer = group.findLayers()[0].layer()
    assert [entry.label for entry in layer.renderer().classes()] == ["No snow", "Snow", "Hidden by cloud"]
    assert dialog.step.form.inputs()["NIR"] == 4 and "UDM2" in dialog.step.finding.label.text()
    screenshot("first-map")
    if Qgis.QGIS_VERSION_INT >= 32400:
        history = str([entry.entry for entry in QgsGui.historyProviderRegistry().queryEntries()])
    else:
        history = (Path(QgsApplication.qgisSettingsDirPath()) / "processing" / "processing.log").read_text()
    assert "nivalis:mapsnowcover" in history


def every_step_fits_the_screen_and_runs_on_the_sample():
    for group, topic in TOPICS.items():
        dialog = _open(group)
        for place, name in enumerate(topic.steps):
            click(dialog.tabs.tabBar(), dialog.tabs.tabBar().tabRect(place).center())
            assert dialog.step.algorithm.name() == name
            if dialog.sample.isEnabled():
                row = _finish(dialog, dialog.sample)
                assert all(layer.isValid() for layer in row.run.layers)
                assert dialog.step.finding.kind == "good", (name, dialog.step.finding.label.text())
            assert dialog.frameGeometry().height() <= 700 and dialog.width() <= 900
            assert all(wrapper.wrappedWidget().accessibleName() for wrapper in dialog.step.form.wrappers.values())
            pause(0.3)
            screenshot(f"step-{name}")
            if dialog.sample.isEnabled() and (main := row.run.main):
                canvas = iface.mapCanvas()
                assert canvas.extent().intersects(canvas.mapSettings().layerExtentToOutputExtent(main, main.extent()))
            if name == "trainsnowdensity":
                assert dialog.step.form.wrappers["FIELDS"].wrappedWidget().isEnabled()
            QgsProject.instance().clear()
        dialog.close()


def real_scenes_give_the_same_map_by_click_and_by_the_copied_command():
    dialog = _open("cover")
    for name, scene, extra in FACTS["scenes"]:
        layer = iface.addRasterLayer(scene, name)
        _pick(dialog, INPUT=layer.id())
        # What was said about the scene before does not carry over to this one.
        assert dialog.step.form.chosen().keys() == {"INPUT"}
        assert dialog.step.finding.kind == ("missing" if extra else "good"), dialog.step.finding.label.text()
        screenshot(f"asked-{name}")
        _pick(dialog, **extra)
        clicked = _finish(dialog).run.results["OUTPUT"]
        screenshot(f"real-{name}")
        click(dialog.copy)
        subprocess.run(shlex.split(QApplication.clipboard().text()), cwd=FOLDER, check=True, capture_output=True)
        assert np.array_equal(_values(clicked), _values(FOLDER / "mapsnowcover.tif"))
        QgsProject.instance().clear()


def the_keyboard_goes_down_the_form_and_then_to_the_buttons():
    dialog = _open("cover")
    dialog.tabs.setFocus()
    visited = []
    while dialog.run not in visited:
        QTest.keyClick(dialog.focusWidget(), Qt.Key.Key_Tab)
        visited.append(dialog.focusWidget())
        assert len(visited) < 60
    heights = [widget.mapTo(dialog, QPoint()).y() for widget in visited]
    assert dialog.step.form.wrappers["INPUT"].wrappedWidget().isAncestorOf(visited[0])
    assert all(below > above - 10 for above, below in pairwise(heights)), list(zip(heights, visited, strict=True))


def a_trained_model_goes_to_the_mapping_step_and_the_library():
    from nivalis.plugin.memory import own_models

    dialog = _open("cover", "trainsnowcover")
    row = _finish(dialog, dialog.sample)
    click(row.use)
    _pick(dialog, INPUT=SCENE)
    assert dialog.step.form.chosen() == {"INPUT": str(SCENE), "MODEL": row.run.model}
    assert Path(row.run.model) in own_models() and _finish(dialog).run.results["SNOW_AREA_KM2"] > 0
    dialog.step.form.fill({})


def choices_are_remembered_but_outputs_are_not():
    from nivalis.plugin.memory import recall

    dialog = _open("cover")
    _pick(dialog, INPUT=SCENE, METHOD="paper", OUTPUT=FOLDER / "kept.tif")
    assert _finish(dialog).run.results["OUTPUT"] == str(FOLDER / "kept.tif")
    assert recall(dialog.step.algorithm) == {"INPUT": str(SCENE), "METHOD": "paper"}
    before = (FOLDER / "kept.tif").read_bytes()
    _finish(dialog, dialog.sample)
    assert (FOLDER / "kept.tif").read_bytes() == before


def a_bad_input_is_explained_in_the_dialog():
    dialog = _open("cover")
    _pick(dialog, INPUT=SAMPLE / "synthetic_dem.tif")
    assert "has 1 band" in dialog.step.finding.label.text()
    click(dialog.run)
    until(lambda: dialog.step.rows[-1].done)
    assert dialog.step.rows[-1].kind == "failed" and "Traceback" not in dialog.step.rows[-1].label.text()
    _pick(dialog, INPUT=SCENE, MASK="missing.tif")
    click(dialog.run)
    assert "must be a raster layer or a file that exists" in dialog.step.rows[-1].label.text()
    assert not QgsProject.instance().mapLayers()
    _pick(dialog, INPUT=SAMPLE / "synthetic_dem.tif")
    assert "MASK" not in dialog.step.form.chosen()


def _endless_scene():
    """A virtual mosaic that takes far longer than any test waits."""
    path = FOLDER / "endless.vrt"
    gdal.Translate(str(path), str(SCENE), format="VRT", width=120_000, height=120_000)
    return {"INPUT": path, "CLOUD_FREE": True, "SCALE": 0.0001}


def _leftovers():
    return [path.name for path in FOLDER.iterdir() if path.name.startswith((".nivalis", "never"))]


def runs_go_side_by_side_and_can_be_cancelled():
    dialog = _open("cover")
    _pick(dialog, **_endless_scene(), OUTPUT=FOLDER / "never.tif")
    click(dialog.run)
    slow = dialog.step.rows[-1]
    _finish(dialog, dialog.sample)
    assert not slow.done
    screenshot("two-runs", dialog)
    click(slow.button)
    until(lambda: slow.done)
    assert slow.label.text().startswith("Cancelled") and not _leftovers()


def the_slider_steps_through_a_stack_and_a_click_plots_a_cell():
    import processing

    stations = catalogue.algorithm("importstations").example_values(SAMPLE)
    processing.runAndLoadResults("nivalis:importstations", {**stations, "OUTPUT": "TEMPORARY_OUTPUT"})
    built = {"INPUT": str(SAMPLE / "synthetic_depth.tif"), "OUTPUT": "TEMPORARY_OUTPUT"}
    path = processing.runAndLoadResults("nivalis:buildtimestack", built)["OUTPUT"]
    (layer,) = [one for one in QgsProject.instance().mapLayers().values() if one.source() == path]
    assert layer.name().endswith("(cm)") and layer.temporalProperties().isActive() == (Qgis.QGIS_VERSION_INT >= 33800)
    iface.setActiveLayer(layer)
    iface.zoomToActiveLayer()
    dates = desktop().windows["panel"].dates
    until(dates.isEnabled)
    dates.slider.setValue(150)
    click(dates.layout().itemAtPosition(1, 2).widget())
    assert layer.renderer().usesBands() == [152] and dates.label.text() == "2024-02-29 (152 of 274)"

    click(desktop().toolbar.widgetForAction(desktop().series))
    dock, canvas = desktop().windows["series"], iface.mapCanvas()
    iface.zoomToActiveLayer()
    click(canvas.viewport(), canvas.viewport().rect().center() + QPoint(9, 9))
    until(lambda: dock.series is not None and not dock.drawing.busy, 60)
    table = dock.series.table
    cell = table[table["source"] == "This cell"]["value"].to_numpy()
    assert (_values(path) == cell[:, None, None]).all(axis=0).any() and table["source"].nunique() > 1
    screenshot("series")
    for name in ("series.csv", "series.png"):
        dock.save(FOLDER / name)
        until(lambda: not dock.saving.busy)
    assert len((FOLDER / "series.csv").read_text().splitlines()) == len(table) + 1
    assert (FOLDER / "series.png").read_bytes().startswith(b"\x89PNG")
    dock.close()


def the_library_shows_each_card():
    desktop().library()
    library = desktop().windows["library"]
    for row in reversed(range(library.models.count())):
        library.models.setCurrentRow(row)
        until(lambda: not library.reading.busy)
        assert "<table" in library.card.toHtml(), library.card.toPlainText()
    screenshot("library", library)


def every_help_button_opens_its_page_offline():
    for algorithm in QgsApplication.processingRegistry().providerById("nivalis").algorithms():
        QDesktopServices.openUrl(QUrl(algorithm.helpUrl()))
        assert algorithm.name() in desktop().windows["manual"].page.toPlainText(), algorithm.name()
    desktop().windows["manual"].close()
    click(_open("cover").help)
    assert desktop().windows["manual"].index.currentItem().text() == "Snow cover"
    screenshot("manual", desktop().windows["manual"])


def the_example_chains_are_in_the_toolbox():
    until(lambda: QgsApplication.processingRegistry().providerById("nivalischains"))
    chains = [one for one in QgsApplication.processingRegistry().algorithms() if one.id().startswith("nivalischains:")]
    assert len(chains) == len(list((Path(step.__file__).parents[1] / "examples").glob("*.model3"))) >= 5


def the_dark_theme_is_legible():
    QgsApplication.setUITheme("Night Mapping")
    _finish(dialog := _open("cover"), dialog.sample)
    screenshot("dark")
    QgsApplication.setUITheme("default")


def closing_the_project_during_a_run_leaves_nothing():
    dialog = _open("cover")
    _pick(dialog, **_endless_scene(), OUTPUT=FOLDER / "never.tif")
    click(dialog.run)
    until(_leftovers)
    iface.newProject(False)
    until(lambda: dialog.step.rows[-1].done)
    assert not _leftovers() and not QgsProject.instance().mapLayers()


def unloading_during_a_run_leaves_nothing():
    dialog = _open("cover")
    _pick(dialog, **_endless_scene(), OUTPUT=FOLDER / "never.tif")
    click(dialog.run)
    until(_leftovers)
    assert qgis.utils.unloadPlugin("nivalis")
    pause(1)
    window = iface.mainWindow()
    assert not _leftovers() and QgsApplication.processingRegistry().providerById("nivalis") is None
    titles = [one.windowTitle() for kind in (QDialog, QDockWidget, QToolBar) for one in window.findChildren(kind)]
    assert "Nivalis" not in json.dumps([*titles, *(action.text() for action in window.menuBar().actions())])
    assert qgis.utils.loadPlugin("nivalis") and qgis.utils.startPlugin("nivalis")
    assert desktop().windows["panel"].isVisible()
