import math

import numpy as np
import pytest
import torch
from tiny_recipes import tiny_weights

from facepad import InputError
from facepad.networks import Targets, Task, build_network
from facepad.training.norm_statistics import with_shared_statistics

CROPS = torch.rand(4, 2, 3, 64, 64, generator=torch.Generator().manual_seed(0))


def two_view(families=("print", "replay"), **settings):
    torch.manual_seed(0)
    task = Task(("red", "green", "blue"), 2, 1, 64, families, np.zeros((5, 2)))
    return build_network({"name": "two-view", "backbone": "test_efficientnet", "from_scratch": True} | settings, task)


def test_the_maps_add_up_to_the_branches_and_the_branches_to_the_score():
    network = two_view()
    torch.nn.init.normal_(network.branch.linear.weight, std=0.1)
    outputs = network(CROPS)
    assert list(zip(network.map_names, network.map_views, strict=True)) == [
        ("print", 0), ("print", 1), ("replay", 0), ("replay", 1),
    ]  # fmt: skip
    odds = torch.stack([outputs["map"][:, :2].mean((1, 2, 3)), outputs["map"][:, 2:].mean((1, 2, 3))], 1).exp()
    torch.testing.assert_close(outputs["attack_scores"], 1 / (1 + odds))
    torch.testing.assert_close(outputs["score"], 1 / (1 + odds.sum(1)))


@pytest.mark.parametrize("families", [(), ("print", "replay"), ("mask", "print", "replay")])
def test_it_starts_at_even_odds_however_many_branches_it_has(families):
    assert two_view(families)(CROPS)["score"].tolist() == pytest.approx([0.5] * 4)


def test_a_view_that_errs_is_not_excused_by_the_other():
    network = two_view(families=())
    attack = Targets(torch.zeros(1), torch.tensor([-1]), CROPS[:1])

    def loss(face, surroundings):
        maps = torch.tensor([face, surroundings]).view(1, 2, 1, 1)
        return float(network.loss({"map": maps, "logits": maps.mean((1, 2))}, attack))

    assert loss(0.0, 0.0) == pytest.approx(math.log(2))
    assert loss(-2.0, 6.0) > 5 * loss(2.0, 2.0)
    assert "attack_scores" not in network(CROPS)


@pytest.fixture
def pretrained(weights_folder):
    return {"from_scratch": False, "weights": tiny_weights("test_efficientnet", weights_folder)}


@pytest.mark.parametrize("converted", [lambda network: network, with_shared_statistics], ids=["one", "several GPUs"])
def test_frozen_modules_keep_their_weights_and_statistics(pretrained, converted):
    network = converted(two_view(frozen=["conv_stem", "bn1"], **pretrained)).train()
    torch.nn.init.normal_(network.branch.linear.weight)
    before = {name: value.clone() for name, value in network.state_dict().items()}
    network.loss(network(CROPS), Targets(torch.tensor([1.0, 0, 0, 1]), torch.tensor([-1, 0, 1, -1]), CROPS)).backward()
    torch.optim.SGD(network.parameters(), 0.1).step()
    changed = [name for name, value in network.state_dict().items() if not torch.equal(value, before[name])]
    assert not [name for name in changed if "model.conv_stem" in name or "model.bn1" in name]
    assert [name for name in changed if "model.blocks.0" in name and name.endswith("running_mean")]


def test_from_scratch_no_random_layer_is_frozen():
    network = two_view(frozen=["conv_stem", "bn1"], frozen_stages=2).train()
    assert all(weight.requires_grad for weight in network.parameters())
    assert all(module.training for module in network.modules())


def test_a_frozen_module_that_the_backbone_lacks_is_named(pretrained):
    with pytest.raises(InputError, match=r"network\.frozen.*layer1"):
        two_view(frozen=["layer1"], **pretrained)
