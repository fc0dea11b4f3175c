"""Plots of how well a model or a map did, and of what a model goes by."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_GUIDE = {"color": "#56626f", "linewidth": 0.9, "linestyle": "--"}
_MOST_DOTS = 300


def with_unit(text: str, unit: str) -> str:
    return f"{text} ({unit})" if unit else text


def draw_density_scatter(axes: Axes, observed: np.ndarray, estimated: np.ndarray, unit: str = "") -> None:
    """Estimates against observations about the 1:1 line: dots while they can be told apart, else counts."""
    from matplotlib.colors import LogNorm
    from matplotlib.ticker import LogLocator, NullFormatter

    pairs = np.array([observed, estimated], float)
    pairs = pairs[:, np.isfinite(pairs).all(axis=0)]
    low, high = (pairs.min(), pairs.max()) if pairs.size else (0.0, 1.0)
    margin = 0.03 * (high - low) or 0.5
    span = (low - margin, high + margin)
    if pairs.shape[1] <= _MOST_DOTS:
        axes.scatter(*pairs, s=14, alpha=0.6, linewidths=0)
    else:
        bins = int(np.clip(np.sqrt(pairs.shape[1]), 35, 70))
        counts = np.histogram2d(pairs[0], pairs[1], bins, [span, span])[0]
        scale = LogNorm(1, max(counts.max(), 10))
        image = axes.imshow(counts.T, origin="lower", extent=span * 2, norm=scale, interpolation="none")
        bar = axes.figure.colorbar(
            image, ax=axes, shrink=0.8, label="Samples in a square", format="%g", ticks=LogLocator()
        )
        bar.ax.yaxis.set_minor_formatter(NullFormatter())
    axes.plot(span, span, **_GUIDE)
    axes.set(xlim=span, ylim=span, aspect=1, xlabel=with_unit("Observed", unit), ylabel=with_unit("Estimated", unit))


def draw_error_histogram(axes: Axes, errors: np.ndarray, unit: str = "") -> None:
    """Errors are estimated minus observed. The outermost bars gather the farthest 0.5% of them."""
    errors = np.asarray(errors, float)
    errors = errors[np.isfinite(errors)]
    reach = (np.quantile(np.abs(errors), 0.995, method="higher") if errors.size else 0.0) or 1.0
    bars = 2 * int(np.clip(np.sqrt(errors.size) / 2, 4, 25)) + 1
    axes.stairs(*np.histogram(np.clip(errors, -reach, reach), bars, (-reach, reach)), fill=True)
    axes.axvline(0, **_GUIDE)
    axes.set(xlabel=with_unit("Estimated − observed", unit), ylabel="Samples")


def draw_confusion(axes: Axes, counts: np.ndarray, labels: Sequence[str]) -> None:
    """Rows are the observed classes, and the shade is the share of the row."""
    counts = np.asarray(counts)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1.1, aspect="auto", interpolation="none")
    for (row, column), share in np.ndenumerate(shares):
        text = f"{int(counts[row, column]):,}\n{share:.1%}" if counts[row].any() else "–"
        axes.text(column, row, text, ha="center", va="center", color="white" if share > 0.6 else "#1d2733")
    axes.set_xticks(range(len(labels)), labels)
    axes.set_yticks(range(len(labels)), labels)
    axes.set(xlabel="Predicted", ylabel="Observed")
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)


def draw_roc(axes: Axes, curves: Mapping[str, tuple[np.ndarray, np.ndarray, float]]) -> None:
    """Each curve is its false positive rates, its true positive rates and its area."""
    for label, (false_rate, true_rate, area) in curves.items():
        axes.plot(false_rate, true_rate, label=f"{label} (area {f'{area:.3f}' if area == area else 'undefined'})")
    axes.plot([0, 1], [0, 1], **_GUIDE)
    axes.set(xlabel="False positive rate", ylabel="True positive rate", aspect=1)
    axes.legend(loc="lower right")


def draw_bars(axes: Axes, names: Sequence[str], values: np.ndarray, label: str) -> None:
    """One bar per name, the first on top."""
    axes.barh(range(len(names)), values, height=0.65)
    _name_rows(axes, names, label)


def draw_grouped_bars(axes: Axes, categories: Sequence[str], series: Mapping[str, Sequence[float]], label: str) -> None:
    """For each category, such as a land cover, a bar per series, such as a learner."""
    width = 0.8 / len(series)
    for number, (name, values) in enumerate(series.items()):
        axes.bar(np.arange(len(categories)) + (number + 0.5) * width - 0.4, values, width, label=name)
    axes.set_xticks(range(len(categories)), categories)
    axes.set(ylabel=label)
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1))


def draw_beeswarm(axes: Axes, names: Sequence[str], values: np.ndarray, contributions: np.ndarray, label: str) -> None:
    """A dot per sample and feature, placed by its contribution and coloured by the rank of the feature's value."""
    from matplotlib import colormaps

    edges = np.histogram_bin_edges(contributions, 80)
    heights = [row + _swarm(np.digitize(column, edges)) for row, column in enumerate(contributions.T)]
    dots = axes.scatter(
        contributions.T.ravel(),
        np.concatenate(heights),
        c=np.concatenate([_rank(column) for column in values.T]),
        cmap=colormaps["coolwarm"].with_extremes(bad="#6b7683"),
        vmin=0,
        vmax=1,
        s=7,
        linewidths=0,
        plotnonfinite=True,
        rasterized=True,
    )
    axes.axvline(0, **_GUIDE)
    bar = axes.figure.colorbar(dots, ax=axes, aspect=35, label="Value of the feature")
    bar.set_ticks([0, 1], labels=["low", "high"])
    _name_rows(axes, names, label)


def _name_rows(axes: Axes, names: Sequence[str], label: str) -> None:
    axes.set_yticks(range(len(names)), names)
    axes.set(xlabel=label, ylim=(len(names) - 0.4, -0.6))
    axes.tick_params(axis="y", length=0)


def _swarm(bins: np.ndarray) -> np.ndarray:
    """Offsets that spread the dots of each bin evenly, over a width that shows how many there are."""
    order = np.argsort(bins, kind="stable")
    sizes = np.bincount(bins)
    offsets = np.empty(len(bins))
    offsets[order] = np.arange(len(bins)) - (np.cumsum(sizes) - (sizes + 1) / 2)[bins[order]]
    return 0.8 * offsets / max(sizes.max(), 10)


def _rank(values: np.ndarray) -> np.ndarray:
    """From 0 to 1, the same for equal values, and NaN where unknown."""
    known = np.sort(values[~np.isnan(values)])
    places = np.searchsorted(known, values, "left") + np.searchsorted(known, values, "right")
    return np.where(np.isnan(values), np.nan, places / max(2 * known.size, 1))
