import pytest
import timm
import torch
from safetensors.torch import load_file
from tiny_networks import RGB, make_batch, make_task
from tiny_recipes import tiny_weights

from facepad.errors import InputError
from facepad.networks import build_network


@pytest.fixture
def vit(weights_folder):
    return {"backbone": "test_vit", "weights": tiny_weights("test_vit", weights_folder), "frozen_trunk": True}


def test_a_transformers_features_are_the_statistics_of_timms_own_tokens(vit):
    task = make_task(size=160)
    crops = make_batch(task).crops
    model = timm.create_model("test_vit").eval()
    model.load_state_dict(load_file(vit["weights"]))
    mean, deviation = (torch.tensor(model.pretrained_cfg[key]).view(3, 1, 1) for key in ("mean", "std"))
    taps = model.get_intermediate_layers((crops[:, 0] - mean) / deviation, [3, 5], return_prefix_tokens=True, norm=True)
    parts = [part for patches, first in taps for part in (first[:, 0], patches.mean(1), patches.std(1, correction=0))]
    network = build_network({"name": "classifier", **vit}, task)
    torch.testing.assert_close(network.frozen_features(crops), torch.cat(parts, 1), atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("name", ["classifier", "mixnet", "independent-branches"])
def test_kept_features_give_the_score_of_the_crops_and_the_maps_explain_it(name, vit):
    task = make_task((*RGB, "depth"), views=2, families=("print",))
    network = build_network({"name": name, **vit}, task)
    batch = make_batch(task, (-1, -1, 0, 0))
    network.loss(network(batch.crops), batch).backward()
    torch.optim.Adam(network.inner.parameters(), 0.002).step()
    assert not any(weight.requires_grad for weight in network.trunk.parameters())
    whole, kept = network.eval()(batch.crops), network(torch.empty(0), network.frozen_features(batch.crops))
    assert whole["score"].std() > 1e-3 and whole["map"].shape == (4, 2, 2, 2)
    torch.testing.assert_close(kept["score"], whole["score"])
    of_branch = whole["attack_scores"][:, 0] if "attack_scores" in whole else whole["score"]
    torch.testing.assert_close((-whole["map"].mean((1, 2, 3))).sigmoid(), of_branch)


def test_from_scratch_the_trunk_learns():
    table = {"name": "classifier", "backbone": "test_resnet", "from_scratch": True, "frozen_trunk": True}
    assert all(weight.requires_grad for weight in build_network(table, make_task()).parameters())


def test_frozen_stages_keep_their_weights_and_statistics_and_the_rest_learns(tiny):
    task = make_task(size=64)
    network = build_network({"name": "classifier", "frozen_stages": 3, **tiny}, task).train()
    model, batch = network.branch.trunk.model, make_batch(task)
    before = {key: value.clone() for key, value in model.state_dict().items()}
    network.loss(network(batch.crops), batch).backward()
    torch.optim.Adam(network.parameters()).step()
    moved = {key.partition(".")[0] for key, value in model.state_dict().items() if not torch.equal(value, before[key])}
    assert moved == {"layer3", "layer4"}


def test_freezing_more_stages_than_there_are_is_refused(tiny):
    with pytest.raises(InputError, match="5 stages"):
        build_network({"name": "classifier", "frozen_stages": 9, **tiny}, make_task())
