"""What the models see of a depth series. Nothing here depends on where the snow lies."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from .series import SNOW_CM, Winter

SINGLE_FEATURES = {"depth_cm": "cm", "day_of_season": "day"}
SERIES_FEATURES = {
    **SINGLE_FEATURES,
    "settled_density": "g/cm³",
    "peak_so_far_cm": "cm",
    "share_of_peak": "",
    "days_since_peak": "day",
    "days_with_snow": "day",
    "accumulated_gains_cm": "cm",
    "gains_melted_away_cm": "cm",
    "recent_gains_to_depth": "",
    "mean_of_5_days_to_depth": "",
    "mean_of_14_days_to_depth": "",
    "mean_of_40_days_to_depth": "",
    "settling_after_storms": "",
    "share_of_still_days": "",
    "share_of_sinking_days": "",
    "flicker_cm": "cm",
    "in_3_days_to_depth": "",
    "in_20_days_to_depth": "",
    "later_peak_cm": "cm",
    "later_days_with_snow": "day",
    "winter_gains_cm": "cm",
    "winter_loss_rate": "",
    "days_to_end_of_record": "day",
    "end_of_record": "day",
}

_LAST_DAY = 272  # 30 June, where the shipped models' records end
_MEAN_DAYS = (5, 14, 40)
# A one-layer snowpack, in g/cm³: new snow, and the density that it settles towards, which rises with the load in cm.
_NEW_SNOW, _SETTLED, _PER_LOAD, _SETTLING_PER_DAY, _WETTING = 0.1, 0.25, 0.001, 0.08, 0.12


def series_features(winter: Winter, wanted: np.ndarray) -> dict[str, np.ndarray]:
    """Each of `SERIES_FEATURES` for the True entries of `wanted` (days, places), in the order of `np.nonzero`."""
    rows, places = np.nonzero(wanted)
    features = {name: np.empty(rows.size, np.float32) for name in SERIES_FEATURES}
    starts = np.searchsorted(rows, np.arange(len(wanted) + 1))
    for row, state in enumerate(_history(winter.depth_cm)):
        if starts[row] < starts[row + 1]:
            today = slice(starts[row], starts[row + 1])
            for name, values in state.items():
                values.take(places[today], out=features[name][today], mode="clip")
    depth = np.maximum(winter.depth_cm[rows, places], 1)
    for name, values in _outlook(winter, rows, places).items():
        features[name][:] = values
    for name in features:
        if name.endswith("_to_depth"):
            features[name] /= depth
    features["share_of_peak"] = depth / np.maximum(features["peak_so_far_cm"], 1)
    features["depth_cm"], features["day_of_season"] = depth, (rows + winter.first_day).astype(np.float32)
    return features


def _history(depths: np.ndarray) -> Iterator[dict[str, np.ndarray]]:
    """Day by day, what the winter so far has done at every place. A snowpack ends when the ground is bare."""
    zero = np.zeros(depths.shape[1], np.float32)
    yesterday = last_gain = last_loss = peak = since_peak = age = snow_days = zero
    gains = all_gains = recent_gains = storms = settled = still = sinking = flicker = dry_days = water = zero
    means, density = [zero] * len(_MEAN_DAYS), zero + _NEW_SNOW
    for depth in depths:
        snow = (depth > SNOW_CM).astype(np.float32)
        change = depth - yesterday
        gain, loss = np.maximum(change, 0), np.maximum(-change, 0)
        peak = np.maximum(peak, depth) * snow
        since_peak = (since_peak + 1) * (depth < peak)
        age, snow_days = (age + 1) * snow, snow_days + snow
        gains, all_gains = (gains + gain) * snow, all_gains + gain
        recent_gains = recent_gains * (14 / 15) + gain
        means = [mean + (depth - mean) / days for mean, days in zip(means, _MEAN_DAYS, strict=True)]
        # Warm snow settles fast and sinks between storms; cold snow lies still. So these stand in for the climate.
        after_storm = (last_gain > 7) & (gain == 0)
        storms, settled = storms + last_gain * after_storm, settled + loss * after_storm
        still = still + snow * (np.abs(change) < 1)
        sinking = sinking + snow * ((loss > 1) & (dry_days >= 3))
        dry_days = (dry_days + snow) * (gain < 1)
        flicker = flicker + np.minimum(last_gain, loss) + np.minimum(last_loss, gain)
        water, density = _settle(water, density, depth)
        yesterday, last_gain, last_loss, days = depth, gain, loss, snow_days + 10
        yield {
            "settled_density": density,
            "peak_so_far_cm": peak,
            "days_since_peak": since_peak,
            "days_with_snow": age,
            "accumulated_gains_cm": gains,
            "gains_melted_away_cm": all_gains - gains,
            "recent_gains_to_depth": recent_gains,
            **{f"mean_of_{span}_days_to_depth": mean for span, mean in zip(_MEAN_DAYS, means, strict=True)},
            "settling_after_storms": (settled + 3) / (storms + 10),
            "share_of_still_days": still / days,
            "share_of_sinking_days": sinking / days,
            "flicker_cm": flicker / days,
        }


def _settle(water: np.ndarray, density: np.ndarray, depth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A day on: depth above what settling leaves is new snow; a pack that shrinks faster gets denser, then drains."""
    limit = _SETTLED + _PER_LOAD * water
    expected = water / (density + _SETTLING_PER_DAY * np.maximum(limit - density, 0))
    water = np.minimum(water + _NEW_SNOW * np.maximum(depth - expected, 0), depth * (limit + _WETTING))
    return water, np.maximum(water / np.maximum(depth, 0.01), _NEW_SNOW)


def _outlook(winter: Winter, rows: np.ndarray, places: np.ndarray) -> dict[str, np.ndarray]:
    """What came afterwards, as far as the record goes. The models are trained on records cut short, too."""
    depths, last = winter.depth_cm, winter.last_observed
    later_peak, later_days = np.zeros((2, len(depths) + 1, depths.shape[1]), np.float32)
    gains, losses, depth_days = np.zeros((3, depths.shape[1]), np.float32)
    for row in reversed(range(len(depths))):
        depth, recorded = depths[row], row <= last
        change = depth - depths[row - 1] if row else depth
        later_peak[row] = np.maximum(later_peak[row + 1], depth)
        later_days[row] = later_days[row + 1] + ((depth > SNOW_CM) & recorded)
        gains += np.maximum(change, 0)
        losses -= np.minimum(change, 0)
        depth_days += depth * recorded
    end = np.minimum(last + winter.first_day, _LAST_DAY)[places]
    return {
        "in_3_days_to_depth": depths[np.minimum(rows + 3, len(depths) - 1), places],
        "in_20_days_to_depth": depths[np.minimum(rows + 20, len(depths) - 1), places],
        "later_peak_cm": later_peak[rows, places],
        "later_days_with_snow": later_days[rows, places],
        "winter_gains_cm": gains[places],
        "winter_loss_rate": (losses / (depth_days + 200))[places],
        "days_to_end_of_record": np.clip(end - winter.first_day - rows, 0, 30),
        "end_of_record": end,
    }
