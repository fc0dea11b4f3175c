import os
import threading
from datetime import date, datetime
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nivalis.engine.errors import Cancelled, OutputError
from nivalis.engine.io.band import ArraySource, Band
from nivalis.engine.io.blocks import Resources, cut_space, cut_time, resources, run_blocks, using
from nivalis.engine.io.grid import Grid
from nivalis.engine.io.opening import open_raster
from nivalis.engine.io.stack import Stack
from nivalis.engine.io.staging import Staging
from nivalis.engine.io.writer import StackWriter
from nivalis.engine.progress import Progress
from support import rasters

sizes = st.integers(1, 40)


@given(
    sizes,
    sizes,
    st.integers(1, 5),
    st.tuples(sizes, sizes),
    st.integers(1, 9000),
    st.sampled_from([cut_space, cut_time]),
)
def test_blocks_cover_every_value_once(height, width, count, tile, budget, cut):
    seen = np.zeros((count, height, width), int)
    source = ArraySource(seen, Grid("EPSG:32632", 0, 0, 1, 1, height, width), tile=tile)
    with using(block_bytes=budget):
        for block in cut(Stack.of(Band(source, index) for index in range(count)), 4):
            seen[(slice(block.bands.start, block.bands.stop), *block.window.slices)] += 1
            assert block.window.height * block.window.width * 4 <= max(budget, 4)
    assert (seen == 1).all()


def test_results_come_in_order_with_few_at_a_time():
    started, fractions = [], []
    with using(workers=3):
        for item, result in run_blocks(lambda n: started.append(n) or n * n, range(50), Progress(fractions.append)):
            assert result == item * item and len(started) <= item + 4
    assert fractions == sorted(fractions) and fractions[-1] == 1


def test_settings_reach_blocks_within_blocks_and_local_work_leaves_the_cluster_alone():
    def inner(_):
        return [found for _, found in run_blocks(lambda _: resources(), [0])]

    with using(workers=1, block_bytes=7, executor=object(), cluster_threads=9):
        assert dict(run_blocks(inner, [0], local=True)) == {0: [Resources(workers=1, block_bytes=7)]}


def test_cancelling_does_not_wait_for_a_stuck_block():
    entered, release = threading.Event(), threading.Event()
    with pytest.raises(Cancelled):
        list(run_blocks(lambda _: entered.set() or release.wait(60), [1], Progress(is_cancelled=entered.is_set)))
    release.set()


@pytest.mark.parametrize("budget", [40, 3000, 10**7])
def test_a_written_stack_reads_back(tmp_path, budget):
    values = np.random.default_rng(0).random((3, 37, 53)).astype(np.float32)
    values[1] = np.nan
    days = [date(2024, 1, 1), date(2024, 1, 3), datetime(2024, 1, 3, 6)]
    stack = Stack.from_array(values, Grid("EPSG:32632", 0, 0, 5, 5, 37, 53), days)
    with using(block_bytes=budget), StackWriter(tmp_path / "é雪.tif", stack.grid, days, "cm") as writer:
        for block in cut_time(stack, 4):
            writer.write(stack.read(block.window, block.bands), block)
    assert rasters.descriptions(tmp_path / "é雪.tif") == ["2024-01-01", "2024-01-03", "2024-01-03T06:00:00"]
    np.testing.assert_array_equal(rasters.read(tmp_path / "é雪.tif"), values)
    again = open_raster(tmp_path / "é雪.tif")
    assert again.unit == "cm" and again.times.tolist() == stack.times.tolist()


def test_a_stack_of_format_1_still_opens():
    stack = open_raster(Path(__file__).with_name("format_1.tif"))
    assert (stack.names, stack.unit, stack.dates.tolist()) == (["swe"] * 2, "mm", [date(2024, 2, 1), date(2024, 2, 3)])
    np.testing.assert_array_equal(stack.read(), [[[0, 1.5, np.nan]], [[2, np.nan, 40]]])
    assert stack.grid.centre_lonlat == pytest.approx((9.0191, 45.1490), abs=1e-3)


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def test_outputs_appear_together_and_stale_side_files_go(tmp_path):
    (tmp_path / "a.tif").write_text("old"), (tmp_path / "a.tif.ovr").write_text("old")
    with Staging([tmp_path / "a.tif", tmp_path / "b.html"]) as outer:
        with Staging([tmp_path / "a.tif", None]) as inner:
            inner[tmp_path / "a.tif"].write_text("new")
        assert (tmp_path / "a.tif").read_text() == "old"
        outer[tmp_path / "b.html"].write_text("new")
    assert contents(tmp_path) == {"a.tif": "new", "b.html": "new"}


def test_a_failed_run_leaves_the_earlier_output(tmp_path):
    (tmp_path / "a.tif").write_text("old")
    with pytest.raises(Cancelled), Staging([tmp_path / "a.tif"]) as staging:
        staging[tmp_path / "a.tif"].write_text("new")
        raise Cancelled
    assert contents(tmp_path) == {"a.tif": "old"}


def test_when_one_output_cannot_take_its_name_the_others_are_put_back(tmp_path):
    (tmp_path / "a.tif").write_text("old")
    with pytest.raises(OutputError), Staging([tmp_path / "a.tif", tmp_path / "b.tif"]) as staging:
        staging[tmp_path / "a.tif"].write_text("new")
        (staging[tmp_path / "b.tif"].parent / "a.tif").mkdir()
        (staging[tmp_path / "b.tif"].parent / "a.tif" / "blocked").write_text("new")
    assert contents(tmp_path) == {"a.tif": "old"}


def test_an_input_is_protected_under_any_name(tmp_path):
    (tmp_path / "in.tif").write_text("input")
    os.link(tmp_path / "in.tif", tmp_path / "hard.tif")
    (tmp_path / "soft.tif").symlink_to(tmp_path / "in.tif")
    for name in ("hard.tif", "soft.tif", "x/../in.tif"):
        with pytest.raises(OutputError, match="also an input"):
            Staging([tmp_path / name], [tmp_path / "in.tif"])
    with pytest.raises(OutputError, match="Two outputs"):
        Staging([tmp_path / "out.tif", tmp_path / "out.tif"])
