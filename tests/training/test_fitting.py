"""The trainer's parts, among them those that only a GPU reaches."""

from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest
import timm
import torch
from joblib.externals.loky import ProcessPoolExecutor
from tiny_recipes import tiny_settings

from facepad import InputError
from facepad.networks.frozen_trunk import OnFrozenTrunk
from facepad.networks.losses import RunningMean
from facepad.training import load_recipe, train
from facepad.training.batches import Frames, dev_draws, load_batches
from facepad.training.fitting import Trainer
from facepad.training.frozen_features import FeatureStore
from facepad.training.network_stage import new_network, train_network
from facepad.training.norm_statistics import recompute_statistics, with_shared_statistics
from facepad.training.preparation import prepare


@pytest.fixture
def tiny(weights_folder):
    return lambda name, *changes: load_recipe(name, [*tiny_settings(name, weights_folder), *changes])


def test_sharing_statistics_between_gpus_keeps_densenets_activations():
    model = timm.create_model("densenet121", block_config=(1, 1)).eval()
    converted = with_shared_statistics(deepcopy(model))
    assert any(isinstance(layer, torch.nn.SyncBatchNorm) for layer in converted.modules())
    pictures = torch.randn(2, 3, 32, 32)
    torch.testing.assert_close(converted(pictures), model(pictures))


def test_loading_processes_start_inside_a_joblib_worker(tinted, tiny):
    recipe = tiny("resnet50")
    prepared = prepare(recipe, tinted)
    frames = Frames(prepared.train, prepared, recipe)

    def loaded(workers):
        return np.concatenate([batch.crops for batch in load_batches(frames, dev_draws(len(frames), 8, 4), workers)])

    with ProcessPoolExecutor(1) as executor:
        np.testing.assert_array_equal(executor.submit(loaded, 1).result(), loaded(0))


def test_recomputed_statistics_are_the_plain_mean_and_nothing_else_moves():
    norm, center = torch.nn.BatchNorm1d(1, momentum=0.03), RunningMean(1, 0.5)
    norm(torch.tensor([[90.0], [99]]))
    with recompute_statistics(torch.nn.ModuleList([norm, center])):
        for batch in torch.tensor([[[0.0], [2]], [[3], [7]]]):
            norm(batch)
            center.update(batch, torch.ones(2))
    assert (norm.running_mean.item(), norm.running_var.item(), norm.momentum) == (3, 5, 0.03)
    assert center.value.item() == 0 and not center.started


def test_after_a_short_training_the_statistics_are_those_of_the_data(tinted, tiny):
    recipe = tiny("mixnet-fast", "training.epochs=1", "training.batch_size=64")
    prepared = prepare(recipe, tinted)
    network = new_network(recipe, prepared, 0)
    Trainer(network, prepared, recipe, 0).fit()
    store = FeatureStore(network, prepared.cropping.shape, torch.device("cpu"))
    features = store(np.stack([item.pixels(0) for item in prepared.train]))
    assert (abs(network.standardize.running_mean.numpy() - features.mean(0)) < 0.5 * features.std(0) + 1e-4).all()


def test_another_run_finds_the_trunks_features_and_another_trunk_does_not(tinted, tiny, monkeypatch):
    first = train(tiny("mixnet-oneclass"), tinted, seed=1)
    counts, compute = [], OnFrozenTrunk.frozen_features
    monkeypatch.setattr(OnFrozenTrunk, "frozen_features", lambda self, crops: counts.append(1) or compute(self, crops))
    again = train(tiny("mixnet-oneclass"), tinted, seed=1)
    # Only the picture that identifies the trunk, for the trainer and for the head.
    assert len(counts) == 2
    assert again.check(tinted.dev[0].name).score == pytest.approx(first.check(tinted.dev[0].name).score, rel=1e-4)

    prepared = prepare(recipe := tiny("mixnet-oneclass"), tinted)
    crops, network = prepared.train[0].pixels(0)[None], new_network(recipe, prepared, 2)
    before = FeatureStore(network, prepared.cropping.shape, torch.device("cpu"))(crops)
    assert len(counts) == 3
    network.trunk[1].model.norm.bias += 1
    assert not np.allclose(FeatureStore(network, prepared.cropping.shape, torch.device("cpu"))(crops), before)


@pytest.mark.parametrize(("losses", "kept"), [([0.5, 0.4], True), ([0.5, 0.6], False)])
def test_tuned_units_are_kept_only_if_they_help_on_dev(tinted, tiny, monkeypatch, losses, kept):
    recipe = tiny("mccnn-bce", "network.frozen_planes=[]", "training.epochs=1")
    prepared = prepare(recipe, tinted)
    network = new_network(recipe, prepared, 0)
    start, on_dev = deepcopy(network.units), iter([0.5, *losses])
    monkeypatch.setattr(Trainer, "measure_dev", lambda self: (next(on_dev), None))
    notes = train_network(network, prepared, recipe, 0)
    assert all(map(torch.equal, start.parameters(), network.units.parameters(), strict=True)) != kept
    assert ("undone" in notes[-1]) != kept


def test_tuning_steps_are_refused_where_they_would_do_nothing(tinted, tiny):
    with pytest.raises(InputError, match="tuning_steps=0"):
        train(tiny("resnet50", "training.tuning_steps=3"), tinted)


def test_a_model_near_chance_on_dev_says_so(tinted):
    half_wrong = [
        replace(sample, bona_fide=True, attack_type="")
        if place % 2
        else replace(sample, bona_fide=False, attack_type="replay")
        for sample in tinted.dev
        for place in range(2)
    ]
    for dev, warned in [(tinted.dev, False), (half_wrong, True)]:
        warnings = train(load_recipe("lbp-svm"), replace(tinted, dev=dev)).card.calibration.warnings
        assert any("near chance" in warning for warning in warnings) == warned
