import gc
import os
import shutil
import sys
from pathlib import Path

import pytest
from hypothesis import settings

sys.path.insert(0, str(Path(__file__).parent))

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="module", autouse=True)
def collected_on_the_main_thread():
    """Otherwise a later run's worker thread may be the one that destroys this module's layers."""
    yield
    gc.collect()


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    """`data("optical/dolomites-s2")` is a writable copy of that real file or folder; without real data, a skip."""
    root = os.environ.get("NIVALIS_TEST_DATA")
    if not root:
        pytest.skip("NIVALIS_TEST_DATA is not set")
    copies = tmp_path_factory.mktemp("data")

    def copy(name):
        source = Path(root) / name
        for file in [source] if source.is_file() else filter(Path.is_file, source.rglob("*")):
            target = copies / file.relative_to(root)
            if not target.exists():
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, target)
        assert (copies / name).exists(), f"{source} does not exist"
        return copies / name

    return copy


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    """The folder of synthetic sample data."""
    from nivalis.engine.sample.dataset import write_sample_data

    folder = tmp_path_factory.mktemp("sample")
    write_sample_data(folder)
    return folder


@pytest.fixture(scope="session")
def qgis():
    """A running QGIS with the provider loaded."""
    from support.qgis_app import start

    return start()


@pytest.fixture
def run(qgis):
    """`run("trend", INPUT=…)` runs an algorithm as the desktop does, in a background task, and returns its outputs.

    A failure raises `support.qgis_app.Failed` with the message that the user would see.
    """
    from support.qgis_app import run_task

    return run_task
