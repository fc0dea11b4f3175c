"""A real Dask scheduler with two workers, on loopback."""

import socket
import subprocess
import sys
from contextlib import ExitStack, contextmanager

import numpy as np
import pytest
from qgis.PyQt.QtCore import Qt

from nivalis.engine.io import blocks
from nivalis.processing_provider.algorithm import CLUSTER
from nivalis.processing_provider.parameters.outputs import RasterOutput
from nivalis.processing_provider.provider import algorithm_classes
from support import rasters
from support.qgis_app import Failed, Feedback, algorithm

NAMES = [kind().name() for kind in algorithm_classes() if CLUSTER in kind().declared()]


def free_address():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"tcp://127.0.0.1:{probe.getsockname()[1]}"


@contextmanager
def dask(*words):
    command = [sys.executable, "-m", "dask", *words, "--host", "127.0.0.1", "--no-dashboard"]
    process = subprocess.Popen([*command, "--dashboard-address", "127.0.0.1:0"], stderr=subprocess.DEVNULL)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


@pytest.fixture(scope="module")
def cluster():
    from distributed import Client

    address = free_address()
    with ExitStack() as running:
        running.enter_context(dask("scheduler", "--port", address.rsplit(":", 1)[1]))
        workers = [running.enter_context(dask("worker", address, "--nthreads", "1", "--no-nanny")) for _ in range(2)]
        client = running.enter_context(Client(address, timeout=120, set_as_default=False))
        client.wait_for_workers(2, 120)
        yield address, workers, lambda: sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(blocks, "DEFAULT", blocks.Resources(block_bytes=2**21))


def example(name, sample, folder):
    one = algorithm(name)
    outputs = [each for each in one.declared() if isinstance(each, RasterOutput) or each.name == "OUTPUT"]
    outputs = [each for each in outputs if each.name != "PROBABILITY"]
    return {**one.example_values(sample), **{each.name: folder / each.file_name(name) for each in outputs}}


def on_progress(action):
    feedback = Feedback()
    feedback.progressChanged.connect(
        lambda percent: percent > 20 and action(feedback), Qt.ConnectionType.DirectConnection
    )
    return feedback


@pytest.mark.parametrize("name", NAMES)
def test_the_cluster_gives_the_local_result(run, cluster, sample, tmp_path, name):
    address, _, executed = cluster
    local, before = run(name, **example(name, sample, tmp_path / "local")), executed()
    remote = run(name, **example(name, sample, tmp_path / "remote"), CLUSTER=address)
    assert executed() > before and remote["SUMMARY"] == local["SUMMARY"]
    for file in (tmp_path / "local").glob("*.tif"):
        np.testing.assert_array_equal(rasters.read(tmp_path / "remote" / file.name), rasters.read(file))


def test_cancelling_on_a_cluster_leaves_nothing(run, cluster, sample, tmp_path):
    feedback = on_progress(Feedback.cancel)
    with pytest.raises(Failed):
        run("mapsnowcover", feedback=feedback, **example("mapsnowcover", sample, tmp_path), CLUSTER=cluster[0])
    assert feedback.isCanceled() and not list(tmp_path.iterdir())


def test_a_worker_killed_midway_changes_nothing(run, cluster, sample, tmp_path):
    address, workers, _ = cluster
    local = run("mapsnowcover", **example("mapsnowcover", sample, tmp_path / "local"))
    feedback = on_progress(lambda _: workers[0].kill())
    remote = run("mapsnowcover", feedback=feedback, **example("mapsnowcover", sample, tmp_path), CLUSTER=address)
    assert workers[0].wait(10) < 0
    np.testing.assert_array_equal(rasters.read(remote["OUTPUT"]), rasters.read(local["OUTPUT"]))


def test_an_address_with_no_scheduler_is_explained(run, sample, tmp_path, monkeypatch):
    monkeypatch.setattr("nivalis.engine.io.cluster._CONNECT_S", 1)
    with pytest.raises(Failed, match="no Dask scheduler at"):
        run("mapsnowcover", **example("mapsnowcover", sample, tmp_path), CLUSTER=free_address())
