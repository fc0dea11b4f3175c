import re
from importlib import import_module
from pathlib import Path

from nivalis.engine.io.tables.delimited import MAX_BYTES
from nivalis.engine.learning.learners import kinds
from nivalis.engine.learning.loading import MOST_BYTES


def limits(*names):
    places = (name.rpartition(".") for name in names)
    return [getattr(import_module(f"nivalis.engine.{module}"), name) for module, _, name in places]


def test_the_page_gives_the_limits_of_the_code():
    page = (Path(__file__).parents[1] / "docs" / "limits.md").read_text(encoding="utf-8")
    assert [int(number.replace(",", "")) for number in re.findall(r"\| ([\d,]+) \|$", page, re.MULTILINE)] == [
        *limits("io.tables.table.MAX_ROWS", "io.tables.table.MAX_COLUMNS"),
        MAX_BYTES // 2**20,
        *limits("io.tables.writing._SHEET_ROWS"),
        *limits("io.folders.MOST_FILES", "io.gathering.MOST_BANDS", "io.writer.MAX_BANDS"),
        *limits("analysis.period_statistics.MOST_ROWS", "analysis.validation_groups._MOST_CLASSES"),
        MOST_BYTES // 2**20,
        *limits("learning.loading.MOST_CLASSES", "learning.runtime._MOST_FIXED_ROWS"),
        kinds()["svm"].most_samples,
        kinds()["gaussian_process"].most_samples,
        *limits("cover.catalogue.MAX_CELLS", "cover.labels.MAX_PIXELS", "cover.distance.MAX_REACH_CELLS"),
        *limits("density.volumes._MOST_ROWS", "depth.matchups.MOST_SAMPLES", "change.collecting.MOST_VALUES"),
        *limits("weather.sources.MOST_VALUES", "weather.training.MOST_RECORDS"),
    ]
