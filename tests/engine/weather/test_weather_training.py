import numpy as np
import pandas as pd
import pytest

from nivalis.engine.errors import InputError
from nivalis.engine.learning.loading import load_model
from nivalis.engine.learning.samples import Samples
from nivalis.engine.weather import procedure
from nivalis.engine.weather.balancing import balanced, smote
from nivalis.engine.weather.classes import WORDS
from nivalis.engine.weather.detection import detect_blowing_snow
from nivalis.engine.weather.pairs import exponential_losses
from nivalis.engine.weather.records import observed_classes
from nivalis.engine.weather.screening import PAPER_FEATURES, screen
from nivalis.engine.weather.timeline import Timeline
from nivalis.engine.weather.training import train_blowing_snow
from support.weather import CLEAR, records


@pytest.fixture(scope="module")
def campaign(sample):
    return pd.read_csv(sample / "synthetic_weather_5min.csv")


def test_the_loss_after_one_learner_is_the_textbook_bound():
    positive = np.array([0, 0, 0, 1, 0, 0, 1, 1, 1, 1], bool)
    losses = exponential_losses(np.arange(10.0)[:, None], positive, 5)
    assert losses[0] == pytest.approx(2 * np.sqrt(0.1 * 0.9))
    assert (np.diff(losses) < 0).all()
    assert exponential_losses(np.arange(10.0)[:, None], np.arange(10) > 4, 5) == [0]


def test_balancing_gives_the_papers_table_2():
    target, random = np.repeat([0, 1, 2], [2646, 1091, 47_073]), np.random.default_rng(0)
    found = balanced(Samples.of({"x": target + random.random(len(target)) / 2}, target), random)
    assert np.bincount(found.target).tolist() == [2646, 2182, 3000]
    np.testing.assert_array_equal(np.floor(found.values[:, 0]), found.target)


def test_smote_turns_the_short_way_round():
    samples = Samples.of({"wind_direction_deg": [350, 10] * 2, "x": [1, 1, 1, 1]}, [1] * 4)
    made = smote(samples, 4, np.random.default_rng(0))[:, 0]
    assert ((made >= 350) | (made <= 10)).all()


def test_the_papers_split_takes_a_quarter_of_each_month_and_class():
    classes, times = (
        np.tile(np.repeat([0, 1, 2], [8, 12, 40]), 2),
        np.repeat(np.array(["2016-01", "2016-02"], "M8[s]"), 60),
    )
    tested = pd.Series(procedure.paper_test_part(classes, times, 1)).groupby([times, classes]).mean()
    assert set(tested) == {0.25}


def test_an_event_with_a_short_break_is_held_out_whole():
    observed = np.array([0, 0, 2, 0, *[2] * 8, 0, 1, 1])
    groups = procedure.event_groups(Timeline(records(*[CLEAR] * len(observed))), observed)
    assert groups[0] == groups[3] != groups[12]
    assert len(set(groups)) == 4


def test_observers_words():
    words = ["Snow,Blowing Snow", "Fog,Blowing Snow", "Freezing Fog", "-SN BR", "Blowing Dust", "NA", "", "other", None]
    expected = ["blowing_snow", "blowing_snow", "fog", "fog", "other", "unknown", "unknown", "other", "unknown"]
    assert [WORDS[code] for code in observed_classes(pd.Series(words))] == expected


def test_screening_drops_what_the_paper_drops(campaign):
    labelled = campaign.dropna(subset="observed")
    redundant = screen(labelled, observed_classes(labelled["observed"])).redundant
    assert redundant["vapour_pressure_kpa"][0] == "temperature_c"
    assert redundant["backscatter_20_30m"][0] == "backscatter_10_20m"
    assert "wind_speed_m_s" not in redundant


def test_seven_features_are_trained_scored_apart_and_applied(campaign, tmp_path, monkeypatch):
    seen = []
    monkeypatch.setattr(procedure, "balanced", lambda part, random: seen.append(len(part)) or balanced(part, random))
    result = train_blowing_snow(campaign, tmp_path / "a.onnx", repeats=3, learners=15)
    labelled = campaign["observed"].notna().sum()
    # Balancing saw only the training part of each split, and every record was scored once, unbalanced.
    assert (seen[0], sum(seen[1:5]), seen[5]) == (labelled * 3 // 4, 3 * labelled, labelled)
    assert result.confusion.count == labelled
    assert result.report.answer.startswith("Events held out")
    assert min(result.f1_blowing_snow, result.f1_fog) > 0.75
    assert load_model(tmp_path / "a.onnx").card.names == list(PAPER_FEATURES)
    campaign = campaign.assign(backscatter_50_60m=campaign["backscatter_50_60m"].mask(campaign.index == 0))
    found = detect_blowing_snow(campaign, tmp_path / "out.csv", model=tmp_path / "a.onnx").records
    assert found["weather"][0] == "unknown"
    assert (found["weather"].astype(str) == found["observed"]).sum() > 0.9 * labelled
    with pytest.raises(InputError, match="needs backscatter_10_20m"):
        detect_blowing_snow(campaign.iloc[:, :9], tmp_path / "out.csv", model=tmp_path / "a.onnx")


def test_the_same_seed_gives_the_same_model_whatever_the_order(campaign, tmp_path):
    options = {"hold_out": "random", "repeats": 2, "learners": 8, "features": "screened"}
    tables = campaign, campaign[::-1]
    first, second = (train_blowing_snow(one, tmp_path / "a.onnx", **options).confusion.counts for one in tables)
    np.testing.assert_array_equal(first, second)
    assert "backscatter_20_30m" not in load_model(tmp_path / "a.onnx").card.names


def test_lightgbm_with_context_holds_out_stations(sample, tmp_path):
    table = pd.read_csv(sample / "synthetic_weather_hourly.csv").groupby("station").head(300)
    result = train_blowing_snow(table, tmp_path / "a.onnx", learner="lightgbm", features="context")
    assert result.report.answer.startswith("Stations held out")
    assert "Loeb's weather thresholds" in result.report.answer
    assert detect_blowing_snow(table, tmp_path / "out.csv", model=tmp_path / "a.onnx").blowing_snow_hours > 0


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        (lambda table: table[table["observed"] != "fog"], "no examples of fog"),
        (lambda table: table.drop(columns="observed"), "observed weather"),
        (lambda table: table.assign(observed=np.repeat(WORDS[:3], len(table) // 3)), "whole events of blowing snow"),
    ],
)
def test_unsuitable_labels_are_refused(campaign, tmp_path, change, problem):
    with pytest.raises(InputError, match=problem):
        train_blowing_snow(change(campaign), tmp_path / "a.onnx")
    assert not list(tmp_path.iterdir())
