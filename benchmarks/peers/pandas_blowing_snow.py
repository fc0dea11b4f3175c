"""The pretrained blowing snow model in a plain script: features by shifting hourly series, then onnxruntime."""

import json
from pathlib import Path

import numpy as np
import onnxruntime
import pandas as pd

MODEL = Path(__file__).resolve().parents[2] / "models" / "blowing_snow.onnx"
WORDS = np.array(["blowing_snow", "fog", "other"])


def features(station):
    given = station.set_index("time")
    cold, humidity = given["temperature_c"].clip(upper=0), given["humidity_pct"].clip(upper=100)
    series = given[["temperature_c"]].assign(
        ice_humidity_pct=humidity * np.exp(17.62 * cold / (243.12 + cold) - 22.46 * cold / (272.62 + cold)),
        wind_speed_m_s=given["wind_speed_m_s"],
        log_visibility=np.log10(given["visibility_m"].where(given["visibility_m"] < 9900, 16000).clip(lower=50)),
    )
    poor = (given["visibility_m"] < 9900).to_numpy()
    now = series[poor]
    offsets = {*range(-72, 73, 3), -4, -2, -1, 1, 2, 4}
    at = {hours: series.reindex(now.index + pd.Timedelta(hours=hours)).to_numpy() for hours in offsets}

    def over(hours):
        return np.ma.masked_invalid([at[one] for one in hours])

    around = [hours for hours in range(-72, 73, 3) if hours]
    spans = {"1h": [1], "3h": [2, 3], "12h": [4, 6, 9, 12]}
    means = {
        f"{span}_{side}": sign * np.array(spans[span])
        for span in spans
        for side, sign in (("before", -1), ("after", 1))
    }
    found = {**now, "humidity_pct": humidity[poor]}
    for span, hours in {**means, "3d_around": around}.items():
        found.update(zip(series.columns + f"_{span}", (over(hours).mean(0) - at[0] * [1, 1, 0, 0]).T, strict=True))
    angle, blowing = np.radians(given["wind_direction_deg"][poor]), now["wind_speed_m_s"] > 0
    day, others = over(range(-24, 1, 3))[..., 0], over(around)[..., 1]
    found.update(
        wind_from_east=np.sin(angle) * blowing,
        wind_from_pole=np.cos(angle) * blowing,
        temperature_c_24h_after=over(range(12, 25, 3))[..., 0].mean(0) - at[0][:, 0],
        warmest_c_24h_before=day.max(0),
        warmest_c_3d_before=over(range(-72, 1, 3))[..., 0].max(0),
        temperature_range_c_24h_before=day.max(0) - day.min(0),
        ice_humidity_rank_3d_around=(others < at[0][:, 1]).mean(0),
        ice_humidity_below_peak_3d_around=others.max(0) - at[0][:, 1],
    )
    return pd.DataFrame(
        {name: np.ma.filled(np.ma.array(one), np.nan) for name, one in found.items()}, station.index[poor]
    )


def run(values):
    session = onnxruntime.InferenceSession(MODEL)
    names = [one["name"] for one in json.loads(session.get_modelmeta().custom_metadata_map["nivalis_card"])["features"]]
    table = pd.read_csv(values["INPUT"], parse_dates=["time"]).sort_values(["station", "time"])
    rows = pd.concat([features(station) for _, station in table.groupby("station")])
    columns = [f"p_{word}" for word in WORDS]
    table[columns] = [0.0, 0.0, 1.0]
    table.loc[rows.index, columns] = session.run(["probabilities"], {"features": rows[names].to_numpy("f4")})[0]
    table["weather"] = WORDS[table[columns].to_numpy().argmax(axis=1)]
    table.round(dict.fromkeys(columns, 4)).sort_index().to_csv(values["OUTPUT"], index=False)
    begins = (table["weather"] != table["weather"].shift()) | (table["time"].diff() != pd.Timedelta(hours=1))
    events = table[table["weather"] != "other"].groupby([begins.cumsum(), "station", "weather"])
    events.agg(start=("time", "min"), end=("time", "max"), peak=("wind_speed_m_s", "max")).to_csv(values["EVENTS"])
