import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nivalis.engine.density.interpolators import Interpolator, Settings
from nivalis.engine.density.neighbours import Kernel, Places, Reach, Search
from nivalis.engine.density.points import Points, Scaling
from nivalis.engine.density.tuning import Choices, Tuning
from nivalis.engine.density.weighted import fitted_values, local_regression


def points(position, day, predictors, kinds=None):
    predictors = np.asarray(predictors, np.float32).reshape(len(day), -1)
    places = Places(np.asarray(position, float).reshape(len(day), -1), np.asarray(day, float))
    return Points(places, places.day, predictors, kinds or ("value",) * predictors.shape[1])


def scattered(count, seed, days=30):
    random = np.random.default_rng(seed)
    return points(random.uniform(0, 300, (count, 2)), random.integers(0, days, count), random.random((count, 3)))


def by_the_equations(method, settings, observed, values, wanted):
    """Equations 2 to 5 of the paper, one point at a time."""
    low, span = observed.predictors.min(0), np.ptp(observed.predictors, axis=0)
    x, estimates = (observed.predictors - low) / span, []
    for position, day, own in zip(*wanted.places, (wanted.predictors - low) / span, strict=True):
        squared = ((observed.places.position - position) ** 2).sum(1)
        if method in ("gwnn", "gwr"):
            squared[observed.places.day != day] = np.inf
        else:
            squared += settings.phi * 111.195**2 * (observed.places.day - day) ** 2
        distance = np.sqrt(squared)
        h = settings.kernel.bandwidth or np.sort(distance)[settings.kernel.neighbours - 1]
        w = np.ones(len(x)) if method in ("grnn", "linear") else (1 - np.minimum(distance / h, 1) ** 2) ** 2
        if method.endswith("nn"):
            w = w * np.exp(-0.5 * (np.linalg.norm(x - own, axis=1) / settings.spread) ** 2)
            estimates.append(w @ values / w.sum() if w.any() else np.nan)
        else:
            design = np.column_stack([np.ones(len(x)), x]) * np.sqrt(w)[:, None]
            estimates.append(np.linalg.lstsq(design, values * np.sqrt(w), rcond=None)[0] @ np.append(1, own))
    return np.clip(estimates, values.min(), values.max())


@pytest.mark.parametrize("method", ["gtwnn", "gwnn", "grnn", "gtwr", "gwr", "linear"])
@pytest.mark.parametrize("kernel", [Kernel(40), Kernel(bandwidth=200)])
def test_each_method_follows_the_equations(method, kernel):
    observed, wanted, settings = scattered(400, 1, 4), scattered(30, 2, 4), Settings(kernel, 0.01, 0.3)
    values = 200 + 100 * observed.predictors[:, 0] + observed.places.position[:, 0] / 3
    found = Interpolator(method, settings, observed, values).predict(wanted)
    # The local regressions have a slight ridge.
    tolerance = 0.3 if method in ("gtwr", "gwr") else 1e-3
    assert found == pytest.approx(by_the_equations(method, settings, observed, values, wanted), abs=tolerance)


@pytest.mark.parametrize("kernel", [Kernel(8), Kernel(64), Kernel(bandwidth=30)])
def test_a_dense_map_shares_neighbours_and_gives_the_same(kernel):
    observed, random = scattered(500, 3, 6), np.random.default_rng(4)
    cells = np.stack(np.meshgrid(np.arange(100, 130.0), np.arange(100, 130.0)), -1).reshape(-1, 2)
    wanted, values = points(cells, np.full(900, 3), random.random((900, 3))), random.uniform(100, 500, 500)
    model = Interpolator("gtwnn", Settings(kernel, 0.01, 0.2), observed, values)
    assert all(patch for _, patch in model.search.in_patches(wanted.places, kernel))
    expected = by_the_equations("gtwnn", model.settings, observed, values, wanted)
    assert pickle.loads(pickle.dumps(model)).predict(wanted) == pytest.approx(expected, abs=1e-3, nan_ok=True)


def test_the_kth_neighbour_sets_the_bandwidth_and_gets_no_weight():
    observed = points([[1, 0], [0, 2], [4, 0]], [0, 0, 0], [0, 0, 0])
    found = Interpolator("gtwnn", Settings(Kernel(3)), observed, np.array([100, 200, 900])).predict(
        points([0, 0], [0], 0)
    )
    assert found[0] == pytest.approx((100 * (15 / 16) ** 2 + 200 * 0.75**2) / ((15 / 16) ** 2 + 0.75**2))


@pytest.mark.parametrize("method", ["gtwnn", "gtwr"])
@pytest.mark.parametrize("ring", [0, 5])
def test_zero_bandwidth_and_ties_share_the_weight(method, ring):
    observed = points(ring * np.array([[1, 0], [0, 1], [-1, 0], [0, -1]]), [0] * 4, [7] * 4)
    model = Interpolator(method, Settings(Kernel(4)), observed, np.array([100, 200, 300, 400]))
    assert model.predict(points([0, 0], [0], 7))[0] == pytest.approx(250)


def test_a_tiny_spread_gives_the_most_alike_neighbour_that_has_weight():
    observed = points([[1, 0], [2, 0], [9, 0]], [0] * 3, [0, 0.3, 1])
    model = Interpolator("gtwnn", Settings(Kernel(3), spread=1e-4), observed, np.array([100, 200, 300]))
    assert model.predict(points([0, 0], [0], 50))[0] == pytest.approx(200)


def test_a_day_without_observations_is_unknown_to_the_same_day_methods():
    observed = points([[1, 0], [5, 0]], [0, 2], [0, 1])
    found = Interpolator("gwnn", Settings(), observed, np.array([100, 300])).predict(
        points([[0, 0]] * 3, [0, 1, 2], [0] * 3)
    )
    assert found == pytest.approx([100, np.nan, 300], nan_ok=True)


@given(st.integers(0, 1000), st.integers(2, 80), st.floats(1e-3, 10), st.sampled_from([0, 0.01, 5]))
def test_an_estimate_lies_among_the_observations(seed, neighbours, spread, phi):
    observed, values = scattered(40, seed), np.random.default_rng(seed).uniform(100, 500, 40)
    found = Interpolator("gtwnn", Settings(Kernel(neighbours), phi, spread), observed, values).predict(scattered(9, 0))
    assert np.all((found >= values.min() - 1e-6) & (found <= values.max() + 1e-6))


def test_classes_have_no_order_and_angles_wrap():
    rows = np.array([[1, 359], [2, 1], [16, 180]], np.float32)
    scaled = Scaling.of(points(np.zeros((3, 2)), [0] * 3, rows, ("class", "angle"))).apply(rows)
    squared = ((scaled[:, None] - scaled) ** 2).sum(-1)
    assert (squared[0, 1], squared[0, 2]) == pytest.approx((1, 2), abs=1e-3)


def test_distances_are_true_across_the_date_line_and_at_high_latitudes():
    observed = Points.on_earth([179.5], [60], np.datetime64("2020-01-01"), np.zeros((1, 0)), ())
    wanted = Points.on_earth([-179.5], [60], np.datetime64("2020-01-01"), np.zeros((1, 0)), ())
    assert Search(observed.places, 0).nearest(wanted.places, 1).distance.item() == pytest.approx(55.8, abs=0.01)


def test_reach_is_an_ellipse_in_space_and_time():
    reach = Reach(points([0, 0], [0], 0).places, 100, 10)
    wanted = points([[100, 0], [101, 0], [0, 0], [0, 0], [80, 0]], [0, 0, 10, 11, 8], [0] * 5)
    assert list(reach.covers(wanted.places)) == [True, False, True, False, False]


@pytest.mark.parametrize("fixed", [False, True])
def test_tuning_finds_what_the_density_depends_on(fixed):
    observed, folds = scattered(900, 5), np.arange(900) % 3
    daily = np.random.default_rng(0).uniform(100, 500, 30)[observed.places.day.astype(int)]
    assert Tuning(observed, folds).settings("gtwnn", daily, Choices(fixed)).phi >= 0.1
    by_predictor = Tuning(observed, folds).settings("gtwnn", 400 * observed.predictors[:, 0], Choices(fixed, phi=0.5))
    assert by_predictor.spread <= 0.15 and by_predictor.phi == 0.5 and bool(by_predictor.kernel.bandwidth) == fixed


def test_methods_that_share_their_searches_choose_as_each_would_alone():
    observed, folds = scattered(400, 6, 5), np.arange(400) % 2
    values = 300 * observed.predictors[:, 0] + 80 * np.sin(observed.places.position[:, 0] / 20 + observed.places.day)
    shared, methods = Tuning(observed, folds), ("gwnn", "gtwr", "gwr", "gtwnn")
    alone = [Tuning(observed, folds).settings(method, values, Choices()) for method in methods]
    assert [shared.settings(method, values, Choices()) for method in methods] == alone


def test_the_papers_preset():
    found = Tuning(scattered(20, 0), np.arange(20) % 2).settings("gtwnn", np.ones(20), Choices().as_in_paper())
    assert found == Settings(Kernel(8), 0.01, 0.5)


@pytest.mark.parametrize(("name", "kernel"), [("BS_NN", Kernel(90)), ("BS_F", Kernel(bandwidth=209267.688808))])
def test_it_matches_gwr4(data, name, kernel):
    folder = data("density/gwr-georgia")
    counties = pd.read_csv(folder / "GData_utm.csv")
    expected = pd.read_csv(folder / f"georgia_{name}_listwise.csv", skipinitialspace=True)
    x, places = (
        counties[["PctRural", "PctPov", "PctBlack"]].to_numpy(),
        Places(counties[["X", "Y"]].to_numpy(), np.zeros(159)),
    )
    coefficients = local_regression(places, x, counties["PctBach"].to_numpy(), kernel, 0)
    assert coefficients == pytest.approx(expected.filter(like="est_").to_numpy(), abs=1e-6)
    assert fitted_values(coefficients, x) == pytest.approx(expected["yhat"].to_numpy(), abs=1e-6)


def test_it_matches_mgtwr(data):
    table = pd.read_csv(data("density/gtwr-reference/gtwr_colorado_300.csv"))
    x, places = (
        table[["depth_in", "elevation_ft", "tavg_f"]].to_numpy(),
        Places(table[["lon", "lat"]].to_numpy(), table["day"].to_numpy()),
    )
    coefficients = local_regression(places, x, table["density"].to_numpy(), Kernel(40), 0.01)
    assert fitted_values(coefficients, x) == pytest.approx(table["yhat"].to_numpy(), abs=1e-6)
    assert coefficients == pytest.approx(table.filter(regex="^b_").to_numpy(), abs=1e-6)
