"""Snow columns whose values contradict the unit that they were read in."""

from __future__ import annotations

import numpy as np

from ...errors import InputError
from .checks import ICE_KG_M3, LIGHTEST_KG_M3, RANGES
from .observations import Observations
from .quantities import DENSITY, DEPTH, SWE


def refuse_wrong_units(observations: Observations) -> None:
    frame, reading = observations.frame, observations.table.reading
    step = len(frame) // 50_000 + 1
    some = {one.name: frame[one.name].to_numpy(float)[::step] for one in (DEPTH, SWE, DENSITY) if one.name in frame}

    def refusal(name: str, key: str, evidence: str) -> InputError:
        header, unit = observations.columns.get(name, name), observations.units.get(name, "")
        return InputError(
            f"Column {header!r} of {observations.label} was read in {unit}, but {evidence}. "
            f"Choose its unit ({key}_UNIT)."
        )

    density = _positive(some.get(DENSITY.name))
    if density.size and not 1.5 < np.median(density) < 5_000:
        likely = "g/cm³" if np.median(density) <= 1.5 else "kg/m³"
        raise refusal(DENSITY.name, DENSITY.key, f"its values look like {likely}")
    depth = _positive(some.get(DEPTH.name))
    if DEPTH.name not in reading.units and depth.size >= 3:
        # Nobody measures snow a few centimetres deep to a fraction of a millimetre.
        finely = np.mean(np.abs(depth * 10 - np.round(depth * 10)) > 1e-6) > 0.5
        if observations.units.get(DEPTH.name) == "cm" and depth.max() < 10 and finely:
            raise refusal(DEPTH.name, DEPTH.key, f"its largest value is {depth.max():g}, which looks like metres")
        if np.median(depth) > RANGES[DEPTH.name][1]:
            raise refusal(DEPTH.name, DEPTH.key, f"half its depths would be over {np.median(depth) / 100:.0f} m")
    if {DEPTH.name, SWE.name} <= set(some):
        both = (some[DEPTH.name] > 0) & (some[SWE.name] > 0)
        implied = 100 * some[SWE.name][both] / some[DEPTH.name][both]
        if implied.size >= 3 and not 2 * LIGHTEST_KG_M3 < np.median(implied) < ICE_KG_M3:
            evidence = (
                f"with the depths it gives a typical density of {np.median(implied):,.0f} kg/m³, which no snow has"
            )
            raise refusal(SWE.name, f"{SWE.key}_UNIT or {DEPTH.key}", evidence)


def _positive(values: np.ndarray | None) -> np.ndarray:
    return np.empty(0) if values is None else values[values > 0]
