"""The shipped model on real GlobSnow. It has been refitted on these maps; its held-out scores are in its card."""

from datetime import date

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from nivalis.engine.change.detection import detect_swe_change
from nivalis.engine.change.siamese import similarity_maps
from nivalis.engine.change.source import open_swe
from nivalis.engine.learning.loading import shipped

CUBE = "swe/globsnow3-cubes/globsnow3_greatlakes_72x72_19991011_20130524.nc"


def test_the_card_holds_the_targets():
    scores = shipped("swe_change").card.scores
    assert {"Great Lakes, last winters", "Finland, all winters"} <= set(scores)
    for row in scores.values():
        assert row["F1, paper's labels"] >= 0.99 and row["AUC, 1 against 7 days"] > row["AUC of plain SSIM"]


def test_it_beats_plain_ssim_and_gets_the_labels_right(data):
    def winters(lag):
        periods = [{"start": date(year, 1, 1), "end": date(year, 4, 30)} for year in (2011, 2012, 2013)]
        tables = [detect_swe_change(data(CUBE), lag=lag, **period).table for period in periods]
        return {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}

    day, week = winters(1), winters(7)
    truth = np.arange(len(day["date"]) + len(week["date"])) < len(day["date"])
    network, plain = (roc_auc_score(truth, np.append(day[name], week[name])) for name in ("similarity", "ssim"))
    assert plain == pytest.approx(0.945, abs=0.001) and network > plain
    assert np.mean(day["changed"][day["ssim"] >= 0.98] == "no") > 0.98
    assert np.mean(week["changed"][week["ssim"] <= 0.90] == "yes") > 0.98
    assert np.mean(day["changed"] == "uncertain") > 0.6


@pytest.mark.parametrize("sign", [1, -1])
def test_similarity_falls_as_a_storm_or_a_thaw_grows_on_real_maps(data, sign):
    stack = open_swe(data(CUBE), start=date(2008, 1, 1), end=date(2008, 3, 31)).stack
    rows, columns = np.indices(stack.grid.shape)
    storm = sign * np.exp(-((rows - 36) ** 2 + (columns - 52) ** 2) / 300)
    steps = np.arange(1, 7)
    for day in stack.read(indexes=range(0, len(stack), 15)):
        maps = np.maximum(day + np.array([0, 2, 5, 10, 20, 40, 80])[:, None, None] * storm, 0)
        found = [np.nanmean(cells) for cells in similarity_maps(shipped("swe_change"), maps, steps * 0, steps)]
        assert (np.diff([1, *found]) < 0).all()


def test_delivered_files_give_the_rows_of_the_cube_and_the_sensor_change_is_named(data):
    period = {"start": date(2008, 2, 6), "end": date(2008, 2, 12)}
    extent = open_swe(data(CUBE)).stack.grid.extent
    files = detect_swe_change(data("swe/globsnow3-as-delivered"), extent=extent, **period).table
    cube = detect_swe_change(data(CUBE), **period).table
    assert [day.day for day in files["date"].tolist()] == [7, 8, 11, 12]
    np.testing.assert_allclose(files["similarity"], cube["similarity"], atol=1e-6)
    hemisphere = detect_swe_change(data("swe/globsnow3-as-delivered"), start=date(2008, 2, 1), end=date(2008, 2, 2))
    assert 0.9 < hemisphere.table["similarity"][0] < 1 and "million km²" in hemisphere.report.cautions[0]
    turn = detect_swe_change(data(CUBE), start=date(2008, 12, 31), end=date(2009, 1, 2)).table
    assert list(turn["sensor"]) == ["DMSP F13 to DMSP F17", "DMSP F17"]
