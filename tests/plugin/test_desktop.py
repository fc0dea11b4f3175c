"""The real desktop under Xvfb. NIVALIS_SCREENSHOTS names a folder for the pictures; NIVALIS_SCENARIOS picks some."""

import os
from pathlib import Path

import pytest

from support.desktop import clean_profile, play, scenario_names

SCENARIOS = Path(__file__).with_name("scenarios.py")
REAL = [
    ("hls", "athabasca-hls", "athabasca_2020253_B03_S30.tif", {}),
    ("landsat", "athabasca-hls", "athabasca_2020229_B02_L30.tif", {}),
    ("planetscope", "planet-order-sample", "20221221_084022_18_2414_3B_AnalyticMS_SR.tif", {"CLOUD_FREE": True}),
    ("sentinel2", "dolomites-s2", "sentinel.dolomites.b2.tif", {"OFFSET": -0.1, "CLOUD_FREE": True}),
]


@pytest.fixture(scope="module")
def outcomes(request, sample, tmp_path_factory):
    folder, scenes = tmp_path_factory.mktemp("desktop"), [("synthetic", next(sample.glob("*_SR.tif")), {})]
    if os.environ.get("NIVALIS_TEST_DATA"):
        data = request.getfixturevalue("data")
        scenes = [(name, data(f"optical/{place}") / file, extra) for name, place, file, extra in REAL]
    return play(SCENARIOS, folder, clean_profile(folder / "profile")[1], sample=sample, scenes=scenes)


@pytest.mark.parametrize("name", scenario_names(SCENARIOS))
def test_scenario(outcomes, name):
    if name not in outcomes:
        pytest.skip("not among NIVALIS_SCENARIOS")
    assert outcomes[name] is None, outcomes[name]
