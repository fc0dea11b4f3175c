import copyreg

import numpy as np
import pytest
import torch

from nivalis.engine.change import collecting
from nivalis.engine.change.archive import Archive, Pairs
from nivalis.engine.change.batches import mixed_batches, paper_batches
from nivalis.engine.change.detection import detect_swe_change
from nivalis.engine.change.fitting import Schedule, contrastive_loss, fit, new_objective, one_thread, similarities
from nivalis.engine.change.inputs import network_input
from nivalis.engine.change.networks import UNet
from nivalis.engine.change.skill import Scored
from nivalis.engine.change.source import open_swe
from nivalis.engine.change.training import train_swe_change
from nivalis.engine.errors import InputError
from nivalis.engine.progress import SILENT
from support.swe_maps import snowfield, stack_of


def winters(count=4, seed=0, step=1, storm_mm=45):
    """24 days of each winter, on which patchy storms alternate with calm spells."""
    random, maps = np.random.default_rng(seed), []
    for winter in range(count):
        storms = [(day % 4 == 0) * storm_mm * random.random((10, 14)) for day in range(24)]
        maps += list(snowfield((10, 14), winter) + np.cumsum(storms, axis=0))
    return stack_of(maps, [365 * winter + step * day for winter in range(count) for day in range(24)])


@pytest.fixture(scope="module")
def archive():
    return collecting.collect([open_swe(winters())], None, False, SILENT)


def test_the_paper_labels_by_gap_and_ssim_and_the_gap_test_by_gap_alone():
    gap, ssim = np.array([1, 1, 1, 2, 2, 7, 7]), np.array([0.98, 0.95, 0.5, 0.99, 0.90, 0.99, 0.5])
    pairs = Pairs(np.arange(7), np.arange(7) + gap, gap, ssim)
    assert list(pairs.by_paper().first) == [0, 4, 6] and list(pairs.by_gap().first) == [0, 1, 2, 5, 6]


def test_scores_weight_the_classes_equally_and_the_threshold_sits_mid_gap():
    gap = np.array([1, 1] + [7] * 8)
    pairs = Pairs(np.arange(10), np.arange(10), gap, np.zeros(10))
    found = Scored(pairs, np.array([0.9, 0.8, 0.85, 0.85, *[0.2] * 6])).balanced(0.5)
    assert (found.recall, found.precision, found.f1) == pytest.approx((1, 1 / 1.25, 2 / 2.25))
    assert Scored(pairs, np.array([0.9, 0.8, 0.4, *[0.2] * 7])).best_threshold() == pytest.approx(0.6)


def test_the_contrastive_loss_is_equation_4():
    assert contrastive_loss(torch.tensor([0.8, 0.6]), torch.tensor([1.0, 0.0])) == pytest.approx((0.04 + 0.36) / 4)


def test_no_pair_joins_two_places_and_no_winter_has_two_roles():
    years = np.tile(np.arange(2000, 2014), 2).repeat(2)
    dates = (years - 1970).astype("datetime64[Y]").astype("datetime64[D]") + np.tile([0, 1], 28)
    place = np.repeat([0, 1], 28)
    archive = Archive(np.ones((56, 4, 4), np.float32), place, dates, years, place)
    pairs, split = archive.pairs(), collecting.split_winters(archive, 1, None)
    assert len(pairs) == 28 and (place[pairs.first] == place[pairs.second]).all()
    assert (split.test, split.validation) == ([2011, 2012, 2013], [2002, 2006, 2010])
    parts = [split.chosen(archive, pairs, split.training), split.chosen(archive, pairs, split.validation)]
    parts.append(split.tested(archive, pairs))
    assert [len(part) for part in parts] == [8, 3, 17] and len({*np.concatenate([part.first for part in parts])}) == 28


@pytest.mark.parametrize("draw", [paper_batches, mixed_batches])
def test_every_batch_is_balanced(archive, draw):
    for _, batch in zip(range(10), draw(archive, archive.pairs(), np.random.default_rng(0)), strict=False):
        assert len(batch.unchanged) == len(batch.changed) > 0
        for real, less, more in batch.swe_mm[batch.growing]:
            assert np.nansum(np.abs(more - real)) > np.nansum(np.abs(less - real)) > 0


def test_training_stops_early_keeps_the_best_epoch_and_exports_the_same_network(archive, monkeypatch):
    # As before PyTorch 2.4, copying a generator is a TypeError.
    monkeypatch.setitem(copyreg.dispatch_table, torch.Generator, len)
    batches = paper_batches(archive, archive.pairs(), np.random.default_rng(0))
    batch = next(batches)
    # With its labels swapped, the validation loss rises as the network learns.
    contrary = [type(batch)(batch.swe_mm, batch.changed, batch.unchanged, batch.growing)]
    with one_thread():
        objective = new_objective("unet", "bce", use_gpu=False, seed=0)
        history = fit(objective, batches, contrary, Schedule(30, 3, 2), SILENT)
        assert len(history.validation) == history.best_epoch + 2 < 30
        assert objective(contrary[0]).item() == pytest.approx(min(history.validation), rel=1e-5)
        maps, first, second = archive.swe_mm[:9, :10, :14].copy(), np.arange(2), np.array([7, 8])
        maps[8, 3, 3] = np.nan
        days = [network_input(np.where(np.isnan(maps[second]), np.nan, maps[some])) for some in (first, second)]
        outputs = [objective.network(torch.from_numpy(day)).contiguous() for day in days]
        expected = UNet.compare(*outputs, torch.from_numpy(days[0][:, -1])).tolist()
    assert similarities(objective.network, maps, first, second, SILENT) == pytest.approx(expected, abs=1e-4)


def test_the_saved_model_gives_the_reported_score_and_the_report_compares_all(tmp_path):
    stack, unseen = winters(), winters(1, seed=5)
    result = train_swe_change([stack], tmp_path / "model.onnx", test_regions=[unseen], epochs=4, refit=False)
    card = result.model.card
    assert result.f1 > 0.95 and (card.settings["ssim_window"], card.settings["ssim_data_range_mm"]) == (3, 500)
    day, week = (detect_swe_change(unseen, lag=lag, model=tmp_path / "model.onnx").table for lag in (1, 7))
    row = card.scores["The raster (2), all winters"]
    for column, measure in (("similarity", "AUC, 1 against 7 days"), ("ssim", "AUC of plain SSIM")):
        assert row[measure] == pytest.approx((day[column][:, None] > week[column]).mean(), abs=0.01)
    table_1 = next(table.columns for table in result.report.tables if "Table 1" in table.caption)
    assert table_1["Model"] == [
        "U-Net, SSIM, BCE",
        "CNN, Euclidean distance, BCE",
        "U-Net, SSIM, contrastive",
        "Plain SSIM",
    ]


def test_the_seed_fixes_the_model_and_pytorch_is_left_as_it_was(tmp_path):
    state, threads = torch.get_rng_state(), torch.get_num_threads()
    options = {"labels": "paper", "loss": "contrastive", "epochs": 1}
    for name, seed, compare in (("a", 1, False), ("b", 1, True), ("c", 2, False)):
        train_swe_change([winters(3)], tmp_path / f"{name}.onnx", seed=seed, compare=compare, **options)
    first, again, other = ((tmp_path / f"{name}.onnx").read_bytes() for name in "abc")
    assert first == again != other
    assert torch.equal(state, torch.get_rng_state()) and torch.get_num_threads() == threads


def test_unsuitable_records_are_explained(tmp_path, monkeypatch):
    for stack, options, message in (
        (winters(2), {}, "2 of the 3 winters"),
        (winters(step=2), {}, "needs daily maps"),
        (winters(storm_mm=1), {"labels": "paper"}, "0 of change.*mixed labels"),
        (winters(), {"months": "7"}, "no maps in the chosen months"),
        (stack_of(np.zeros((9, 8, 8))), {}, "masked or snow-free"),
    ):
        with pytest.raises(InputError, match=message):
            train_swe_change([stack], tmp_path / "model.onnx", **options)
    monkeypatch.setattr(collecting, "MOST_VALUES", 1000)
    with pytest.raises(InputError, match="smaller area"):
        train_swe_change([winters()], tmp_path / "model.onnx")
    assert not list(tmp_path.iterdir())


def test_the_gradient_of_the_similarity_is_its_numerical_one():
    first, second = torch.from_numpy(np.random.default_rng(0).uniform(0, 3, (2, 2, 2, 4, 5))).requires_grad_()
    assert torch.autograd.gradcheck(UNet.compare, (first, second, torch.ones(2, 4, 5)))
