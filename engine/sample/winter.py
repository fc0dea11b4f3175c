"""Synthetic weather over the invented range, and the snowpack that a degree-day model makes of it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from .mountains import CENTRE, elevation_m, noise, northness

WATER_YEAR = 2024


@dataclass(frozen=True)
class Day:
    """One day at each of the places asked for."""

    date: np.datetime64
    temperature_c: np.ndarray
    precipitation_mm: np.ndarray
    wind_speed_m_s: np.ndarray
    swe_mm: np.ndarray
    density_kg_m3: np.ndarray

    @property
    def depth_cm(self) -> np.ndarray:
        return 100 * self.swe_mm / self.density_kg_m3


def winter(x: ArrayLike, y: ArrayLike, water_year: int = WATER_YEAR) -> Iterator[Day]:
    """1 October to 30 June at places in the range's CRS. Other years have other storms, and earlier ones are colder."""
    x, y = np.broadcast_arrays(np.asarray(x, float), np.asarray(y, float))
    height, shade = elevation_m(x, y), northness(x, y)
    dates = np.arange(np.datetime64(f"{water_year - 1}-10-01"), np.datetime64(f"{water_year}-07-01"))
    rng = np.random.default_rng(water_year)
    spells = np.convolve(rng.normal(size=dates.size + 6), np.hanning(9)[1:-1], "valid") * 1.9
    storms = np.where(rng.random(dates.size) < 0.3, rng.gamma(1.3, 6.5, dates.size), 0.0)
    climate = 7.0 - 0.0042 * height - 7e-6 * (y - CENTRE[1]) + 0.06 * (water_year - WATER_YEAR)
    drift = (0.35 + height / 1_700) * (1 + 0.25 * noise(x, y, 90, 20))
    swe, density = np.zeros(x.shape), np.full(x.shape, 100.0)
    for number, date in enumerate(dates):
        temperature = climate - 11.5 * np.cos((number - 107) * 2 * np.pi / 365) + spells[number]
        precipitation = np.zeros(x.shape)
        if storms[number]:
            track = noise(x + 410_000 * number, y + 170_000 * water_year, 260_000, 21)
            precipitation = storms[number] * drift * np.clip(1 + 1.2 * track, 0, None)
        snowfall = precipitation * np.clip((2 - temperature) / 2, 0, 1)
        sun = (2.2 + 2.4 * number / dates.size) * (1 - 0.9 * shade)
        melt = np.minimum(swe, sun * np.clip(temperature, 0, None))
        settled = np.where(melt > 0, 0.07, 0.045) * (np.where(melt > 0, 480, 300) + 0.2 * swe - density)
        density = density + np.clip(settled, 0, None)
        fresh = np.clip(120 + 4 * temperature, 60, None)
        volume = (swe - melt) / density + snowfall / fresh
        swe = swe - melt + snowfall
        density = np.where(swe > 0, swe / np.maximum(volume, 1e-12), 100.0)
        wind = (2.5 + 0.45 * storms[number] + 0.5 * abs(spells[number])) * (0.7 + height / 4_000)
        yield Day(date, temperature, precipitation, wind, swe, density)
