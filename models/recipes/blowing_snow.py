"""Trains models/blowing_snow.onnx on Canadian hourly weather reports, and prints its scores.

The scores on the card come from models that never saw the stations in question. The shipped model is then fitted to
all stations of 1953 to 1992; the reports of 1998 to 2014 only score it.
"""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from nivalis.engine.io.blocks import using
from nivalis.engine.learning.card import Card
from nivalis.engine.learning.conversion import to_model
from nivalis.engine.learning.fitting import fit
from nivalis.engine.learning.folds import grouped_folds, splits
from nivalis.engine.learning.learners import Learner
from nivalis.engine.learning.model import Model
from nivalis.engine.learning.samples import Samples
from nivalis.engine.learning.scores import Confusion
from nivalis.engine.progress import SILENT
from nivalis.engine.weather.classes import FOG, KNOWN, LABELS, MODEL_CLASSES, OTHER, TASK, UNKNOWN, WORDS
from nivalis.engine.weather.classification import OTHER_FROM_M, SNOWFALL_FROM_MM_H, classify
from nivalis.engine.weather.features import CLEAR_VISIBILITY_M, CONTEXT, Context, measured
from nivalis.engine.weather.loeb import weather_thresholds
from nivalis.engine.weather.procedure import Procedure
from nivalis.engine.weather.screening import PAPER_FEATURES
from nivalis.engine.weather.summaries import TRUE_FOG_M
from nivalis.engine.weather.timeline import Timeline

MODEL = Path(__file__).resolve().parents[1] / "blowing_snow.onnx"
HELD_OUT = ["Churchill", "Regina"]
# These share hours, and stand within 40 km of each other.
MONTREAL = ["Montreal Int'l", "Montreal Jean Brebeuf", "Montreal Mirabel", "St Hubert"]
# F1 is highest where a class is named from a probability somewhat under one half.
CLASS_WEIGHTS = np.array([1.35, 2.0, 1.0])
BOOSTING = {"n_estimators": 400, "learning_rate": 0.06, "num_leaves": 31, "min_child_samples": 60}
LEARNER = Learner("lightgbm", {**BOOSTING, "colsample_bytree": 0.3, "reg_lambda": 10, "max_bin": 63}, classify=True)


def reports(name: str) -> pd.DataFrame:
    """One of the two sets, in the columns that detection takes."""
    given = pd.read_csv(Path(os.environ["NIVALIS_TEST_DATA"]) / "weather" / "cwec-canada-labels" / name)
    hours = pd.to_timedelta(given["hour_lst"] - given["utc_offset"], unit="h")
    return given[["station", "lon", "lat"]].assign(
        time=pd.to_datetime(given[["year", "month", "day"]]) + hours,
        wind_speed_m_s=given["wspd_ms"],
        wind_direction_deg=given["wdir_deg"],
        humidity_pct=given["rh_pct"],
        visibility_m=1000 * given["vis_km"].where(given["vis_km"] < 999),
        temperature_c=given["temp_c"],
        observed=given["label"].map(WORDS.index),
    )


def lessons(records: pd.DataFrame) -> Samples:
    """Every hour of poor visibility, a few clear ones, and copies as records with less to go by would show them."""
    random = np.random.default_rng(0)
    poor = records["visibility_m"].to_numpy() < CLEAR_VISIBILITY_M
    extreme = np.zeros(len(records), bool)
    for column in measured(records, PAPER_FEATURES[2:]).values():
        extreme[[np.nanargmin(column), np.nanargmax(column)]] = True
    hour = (records["time"] - records["time"].min()) // pd.Timedelta(hours=1)
    alone = records.assign(station=np.arange(len(records)))
    # Each view is the table as a user might have it, which of its rows exist there, and the share to learn from.
    views = [
        (records, hour >= 0, np.where(poor | extreme, 1, 0.01)),
        (records.drop(columns="wind_direction_deg"), hour >= 0, 0.08 * poor),
        (records, hour % 3 == 0, 0.2 * poor),
        (records.assign(station=records["station"] + (hour // 18).astype(str)), hour >= 0, 0.1 * poor),
        (alone, hour >= 0, 0.05 * poor),
        (alone.drop(columns="wind_direction_deg"), hour >= 0, 0.02 * poor),
    ]
    parts = []
    for view, exists, share in views:
        table = view[exists]
        rows = np.flatnonzero((random.random(len(view)) < share)[exists])
        features = Context(table, Timeline(table)).features(rows)
        parts.append(pd.DataFrame({**features, "observed": table["observed"].to_numpy()[rows]}))
    table = pd.concat(parts)
    target = table["observed"].to_numpy()
    return Samples.of(table, target, names=list(CONTEXT), weights=CLASS_WEIGHTS[target], units=CONTEXT)


def trained(records: pd.DataFrame) -> Model:
    card = Card(TASK, classes=MODEL_CLASSES, settings={OTHER_FROM_M: CLEAR_VISIBILITY_M, SNOWFALL_FROM_MM_H: 0.1})
    return to_model(fit(LEARNER, lessons(records[records["station"] != MONTREAL[1]])), card)


def detected(model: Model, records: pd.DataFrame) -> np.ndarray:
    return classify(records, Timeline(records), model).classes


def by_the_paper(training: pd.DataFrame, scored: pd.DataFrame) -> np.ndarray:
    samples = Samples.of(measured(training, PAPER_FEATURES[2:]), training["observed"])
    return Procedure().run(samples, SILENT).fitted.predict(measured(scored, PAPER_FEATURES[2:]))


def score(records: pd.DataFrame, classes: np.ndarray) -> dict[str, float]:
    return Confusion.of(records["observed"], classes, KNOWN, [label.lower() for label in LABELS[:UNKNOWN]]).summary()


def validation(old: pd.DataFrame, new: pd.DataFrame, model: Model) -> dict[str, dict[str, float]]:
    pair, rest = old[old["station"].isin(HELD_OUT)], old[~old["station"].isin(HELD_OUT)]
    without, everywhere = trained(rest), np.zeros(len(old))
    for training, scored in splits(grouped_folds(old["station"].replace(MONTREAL, MONTREAL[0]), 4)):
        everywhere[scored] = detected(trained(old.iloc[training]), old.iloc[scored])
    alone, name = pair.assign(station=np.arange(len(pair))), "Churchill and Regina"
    return {
        f"{name}, held out": score(pair, detected(without, pair)),
        **{f"{one} alone": score(part, detected(without, part)) for one, part in pair.groupby("station")},
        f"{name}, every third hour": score(pair[::3], detected(without, pair[::3])),
        f"{name}, single records": score(pair, detected(without, alone)),
        f"{name}, no wind direction": score(pair, detected(without, pair.drop(columns="wind_direction_deg"))),
        f"{name}, the paper's AdaBoost": score(pair, by_the_paper(rest, pair)),
        f"{name}, Loeb's weather thresholds": score(pair, weather_thresholds(pair)),
        f"{name}, always other": score(pair, np.full(len(pair), OTHER)),
        "All 69 stations, held out by quarters": score(old, everywhere),
        "1998 to 2014": score(new, detected(model, new)),
        "1998 to 2014, the paper's AdaBoost": score(new, by_the_paper(old, new)),
        "1998 to 2014, Loeb's weather thresholds": score(new, weather_thresholds(new)),
    }


def main() -> None:
    old, new = reports("cwec_1953_1992_hourly.csv.gz"), reports("cwec2016_1998_2014_hourly.csv.gz")
    model = trained(old)
    mist = np.mean(old["visibility_m"][old["observed"] == FOG] >= TRUE_FOG_M)
    card = replace(
        model.card,
        title="Blowing snow and fog: pretrained model",
        credit=(
            "hourly reports of 69 Environment Canada stations, 1953 to 1992, from the Canadian Weather for Energy "
            "Calculations files. The labels are the stations' own present-weather reports"
        ),
        split=(
            "Whole stations were held out. The features were chosen on 16 other northern and prairie stations, but "
            "Churchill and Regina were looked at in setting the class weights, so their scores may be slightly high. "
            "The set of 1998 to 2014 has later years of six airports, four of which are among the training stations."
        ),
        scores=validation(old, new, model),
        limits=(
            "It uses meteorology only, and no ceilometer: no public data has backscatter, meteorology and labels "
            "together. It learned from hourly airport reports in Canada and is untested in Antarctica, in "
            "mountains and on visibility sensors.",
            f"{mist:.0%} of its “fog” hours are mist, with a visibility of 1 km or more. The column true_fog marks "
            "the rest.",
            "The reports name blowing snow and fog only under 10 km of visibility, so anything clearer is “other”. "
            "They have no drifting snow, and most of their blowing snow comes with snowfall.",
            "It transfers poorly to the reports of 1998 to 2014, where over a third of the blowing snow has a "
            "visibility above 10 km.",
            "It looks at up to three days before and after a record. Its probabilities lean towards blowing snow "
            f"and fog, which had {CLASS_WEIGHTS[0]} and {CLASS_WEIGHTS[1]} times the weight in training.",
            "Snow falling in calm, humid air looks like fog to it. Where the table has precipitation_mm_h, a record "
            "with 0.1 mm/h or more at or below 0 °C is therefore never fog.",
        ),
    )
    model.with_card(card).save(MODEL)
    print(pd.DataFrame(card.scores).T.round(3).to_string(), card.limits[1], sep="\n")


if __name__ == "__main__":
    # LightGBM's threads wait for each other, which on a shared machine costs more than they save.
    with using(workers=1):
        main()
