"""Finds one site that is listed under two names, as happens when networks share their stations."""

from __future__ import annotations

import re
from collections.abc import Iterator

import numpy as np

from ..crs import geocentric_m
from .series import Series

# In the western networks one site is placed up to 2.4 km from itself, and its two records differ by up to 2%.
# True neighbours within that distance differ by more than 10%.
_NEAR_M = 2_500.0
_ALIKE = 0.025
_DAYS = 30
_SAME_NETWORK_M = 30.0
_SAME_SPOT_M, _SAME_SPOT_DAYS = 1.0, 2
_SNOWY = {"swe_mm": 25.0, "depth_cm": 10.0}

Twin = tuple[str, str, float]


def twin_rows(series: Series, values: dict[str, np.ndarray]) -> Iterator[tuple[Twin, tuple[np.ndarray, np.ndarray]]]:
    """Each station that repeats a longer one, with its rows and the other's rows at the same times."""
    compared = [name for name in _SNOWY if name in values]
    counts = np.bincount(series.site[series.order], minlength=len(series.names))
    pairs = list(
        _near_pairs(series, np.flatnonzero((counts >= _SAME_SPOT_DAYS) & np.isfinite(series.lon + series.lat)))
    )
    rows = series.by_site() if pairs else []
    for first, second, metres in pairs:
        needed = _SAME_SPOT_DAYS if metres <= _SAME_SPOT_M else _DAYS
        if series.names[first] == series.names[second] or min(counts[first], counts[second]) < needed:
            continue
        # A network does not misplace its own site, and its codes all have one form.
        if metres > _SAME_NETWORK_M and _form(series.names[first]) == _form(series.names[second]):
            continue
        kept, twin = sorted((first, second), key=lambda site: (-counts[site], series.names[site]))
        _, own, other = np.intersect1d(series.second[rows[twin]], series.second[rows[kept]], return_indices=True)
        own, other = rows[twin][own], rows[kept][other]
        for name in compared:
            mine, theirs = values[name][own], values[name][other]
            snowy = np.minimum(mine, theirs) >= _SNOWY[name]
            if snowy.sum() >= needed:
                if np.median(np.abs(mine - theirs)[snowy] / theirs[snowy]) <= _ALIKE:
                    yield (series.names[twin], series.names[kept], metres), (own, other)
                break


def _form(code: str) -> str:
    return re.sub(r"\d+", "9", re.sub(r"[^\W\d_]+", "A", str(code)))


def _near_pairs(series: Series, sites: np.ndarray) -> Iterator[tuple[int, int, float]]:
    """A sweep from south to north, which needs no tree and so no scipy."""
    places = geocentric_m(series.lon[sites], series.lat[sites])
    order = places[:, 2].argsort(kind="stable")
    sites, places = sites[order], places[order]
    ends = np.searchsorted(places[:, 2], places[:, 2] + _NEAR_M, "right")
    for at in np.flatnonzero(ends > np.arange(1, len(sites) + 1)):
        metres = np.linalg.norm(places[at + 1 : ends[at]] - places[at], axis=1)
        for step in np.flatnonzero(metres <= _NEAR_M)[:20]:
            yield sites[at], sites[at + 1 + step], float(metres[step])
