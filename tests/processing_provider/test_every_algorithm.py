"""What every algorithm must withstand, tried on its example."""

import os
import resource
import shutil
import sqlite3
import sys
import time
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import pytest
from qgis.PyQt.QtCore import QLocale, Qt

from nivalis.engine.io import blocks
from nivalis.processing_provider.algorithm import ROOT
from nivalis.processing_provider.parameters.outputs import REPORT, FolderOutput, Output
from nivalis.processing_provider.provider import algorithm_classes
from support import rasters
from support.killing import killed_while_writing
from support.qgis_app import Failed, Feedback, algorithm, begin_task, run_task

NAMES = [kind.__module__.rsplit(".", 1)[1] for kind in algorithm_classes() if kind.example]


@pytest.fixture(scope="module", params=NAMES)
def done(request, qgis, sample, tmp_path_factory):
    """An algorithm, its example with every output asked for, and the results of a plain run."""
    one, folder = algorithm(request.param), tmp_path_factory.mktemp(request.param)
    values = {**one.example_values(sample), **all_outputs(one, folder)}
    return one, values, run_task(one.name(), **values)


def all_outputs(one, folder):
    files = [each for each in one.declared() if isinstance(each, Output) and not isinstance(each, FolderOutput)]
    # The sample's model for applymodel is a regressor, which has no probabilities.
    files = [each for each in files if (one.name(), each.name) != ("applymodel", "PROBABILITY")]
    return {output.name: str(folder / output.file_name(one.name())) for output in files}


def snapshot(folder):
    return {path: path.is_file() and path.read_bytes() for path in Path(folder).rglob("*")}


def content(path):
    if path.endswith(".tif"):
        return rasters.read(path)
    if path.endswith(".gpkg"):
        with closing(sqlite3.connect(path)) as database:
            tables = [name for (name,) in database.execute("SELECT table_name FROM gpkg_contents ORDER BY 1")]
            return [database.execute(f'SELECT * FROM "{name}"').fetchall() for name in tables]
    return Path(path).read_bytes() if path.endswith(".csv") else None


def test_it_is_documented_and_reports_in_one_plain_page(done):
    one, _, results = done
    assert one.name() in (ROOT / "docs" / one.page).read_text(encoding="utf-8")
    assert all(len(parameter.help) > 10 for parameter in one.declared()) and len(one.shortDescription()) > 30
    assert results["SUMMARY"].endswith(".") and " nan" not in results["SUMMARY"]
    assert set(all_outputs(one, Path())) <= set(results)
    if REPORT in one.parameters:
        page = Path(results["REPORT"]).read_text(encoding="utf-8")
        assert "<script" not in page and 'src="' not in page and ">nan<" not in page and ".nivalis-" not in page


@contextmanager
def elsewhere(monkeypatch):
    """Another time zone, decimal commas, no standard output, and small blocks on other threads."""
    locale = QLocale()
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "Asia/Kathmandu")
        patch.setattr(sys, "stdout", None)
        patch.setattr(blocks, "DEFAULT", blocks.Resources(workers=3, block_bytes=2**20))
        time.tzset()
        QLocale.setDefault(QLocale("de_DE"))
        try:
            yield
        finally:
            QLocale.setDefault(locale)
    time.tzset()


def test_two_runs_at_once_give_the_same_under_any_path_locale_blocks_or_threads(done, sample, tmp_path, monkeypatch):
    one, _, first = done
    folder = tmp_path / "névé 积雪 (1)"
    inputs = one.example_values(shutil.copytree(sample, folder / "in"))
    with elsewhere(monkeypatch):
        running = [begin_task(one.name(), **inputs, **all_outputs(one, folder / place)) for place in "ab"]
        both = [results() for results in running]
    for again in both:
        assert again["SUMMARY"] == first["SUMMARY"]
        for name in all_outputs(one, folder).keys() - {"TABLES"}:
            np.testing.assert_equal(content(again[name]), content(first[name]), name)


def test_cancelling_keeps_the_earlier_outputs(done):
    one, values, results = done
    before, feedback = snapshot(Path(results["REPORT" if "REPORT" in results else "OUTPUT"]).parent), Feedback()
    feedback.progressChanged.connect(
        lambda percent: percent > 30 and feedback.cancel(), Qt.ConnectionType.DirectConnection
    )
    with pytest.raises(Failed):
        run_task(one.name(), feedback=feedback, **values)
    assert feedback.isCanceled() and snapshot(next(iter(before)).parent) == before


def test_a_full_disk_keeps_the_earlier_outputs(done):
    one, values, results = done
    main = Path(results["OUTPUT" if "OUTPUT" in results else "REPORT"])
    before, limits = snapshot(main.parent), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (main.stat().st_size * 3 // 4, limits[1]))
    try:
        with pytest.raises(Failed, match="cannot be written") as failure:
            run_task(one.name(), **values)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert "Traceback" not in str(failure.value) and snapshot(main.parent) == before


def test_being_killed_in_the_middle_of_writing_keeps_the_earlier_outputs(done):
    one, values, results = done
    main = Path(results["OUTPUT" if "OUTPUT" in results else "REPORT"])
    before = snapshot(main.parent)
    assert killed_while_writing(one.name(), values, main.stat().st_size * 3 // 4)
    hidden = list(main.parent.glob(".nivalis-*"))
    for folder in hidden:
        shutil.rmtree(folder)
    assert hidden and snapshot(main.parent) == before


def test_a_folder_that_cannot_be_written_is_refused(done, tmp_path):
    one, values, _ = done
    # Nothing is read-only to root except the kernel's own folders.
    folder = Path("/sys") if os.geteuid() == 0 else tmp_path
    tmp_path.chmod(0o500)
    with pytest.raises(Failed, match="cannot be written"):
        run_task(one.name(), **{**values, **all_outputs(one, folder)})


def test_no_output_replaces_an_input(done, sample):
    one, values, _ = done
    given = [path for value in one.example_values(sample).values() for path in np.atleast_1d(value).tolist()]
    inputs = [Path(path) for path in given if str(path).startswith(str(sample))]
    files = [path if path.is_file() else min(path.rglob("*.*")) for path in inputs]
    before = snapshot(sample)
    for file in files:
        with pytest.raises(Failed, match="also an input"):
            run_task(one.name(), **{**values, "REPORT" if "REPORT" in values else "OUTPUT": file})
    assert files and snapshot(sample) == before
