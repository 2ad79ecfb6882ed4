import math
from dataclasses import replace

import pytest
import torch
from tiny_networks import has_gradient, make_batch, make_task

from facepad.networks import build_network

TASK = make_task()


def gradients_reach(network, batch):
    network.loss(network(batch.crops), batch).backward()
    return [has_gradient(branch) for branch in network.branches]


@pytest.mark.parametrize("family", TASK.families)
def test_a_branchs_loss_reaches_that_branch_alone(family, tiny):
    weights = {"branch_weight": 0, "final_weight": 0, "family_weights": {family: 1}}
    network = build_network({"name": "mixnet", **weights, **tiny}, TASK)
    assert gradients_reach(network, make_batch(TASK)) == [name == family for name in TASK.families]
    assert not has_gradient(network.final)


def test_the_final_loss_reaches_every_branch(tiny):
    network = build_network({"name": "mixnet", "branch_weight": 0, **tiny}, TASK)
    assert gradients_reach(network, make_batch(TASK)) == [True] * 3 and has_gradient(network.final)


def test_the_loss_is_equation_1_with_the_labels_of_table_1(tiny):
    weights = {"family_weights": {"print": 0.3, "replay": 0.5, "mask": 1.0}, "final_weight": 5}
    network = build_network({"name": "mixnet", **weights, **tiny}, TASK)
    # Bona fide, a print, and an attack of no stated family, which only the final loss counts.
    batch = replace(make_batch(TASK, (-1, 1, -1)), bona_fide=torch.tensor([1.0, 0, 0]))
    outputs = {
        "branch_logits": torch.tensor([[0.1, 0.2, 0.3], [0.4, 0.9, 0.5], [0.7, 0.7, 0.7]]).logit(),
        "logit": torch.tensor([0.8, 0.3, 0.4]).logit(),
    }
    mask, print_, replay = (-math.log(product) / 2 for product in (0.9 * 0.6, 0.8 * 0.9, 0.7 * 0.5))
    final = -math.log(0.8 * 0.7 * 0.6) / 3
    assert network.loss(outputs, batch).item() == pytest.approx(0.3 * print_ + 0.5 * replay + mask + 5 * final)


@pytest.mark.parametrize(("biases", "accepted"), [((-9, -9, -9), True), ((-9, 9, -9), False)])
def test_before_training_one_firing_branch_already_means_attack(biases, accepted, tiny):
    network = build_network({"name": "mixnet", "shared_trunk": True, **tiny}, TASK)
    network.branches[0].linear.bias.data = torch.tensor(biases).float()
    outputs = network(make_batch(TASK).crops)
    assert ((outputs["score"] > 0.5) == accepted).all()
    assert ((outputs["attack_scores"] < 0.5) == (torch.tensor(biases) > 0)).all()


@pytest.mark.parametrize("shared_trunk", [False, True])
def test_activation_maps_agree_with_their_definition(shared_trunk, tiny):
    task = make_task(views=2, size=64)
    network = build_network({"name": "mixnet", "shared_trunk": shared_trunk, **tiny}, task).eval()
    crops = make_batch(task).crops
    outputs = network(crops)
    assert len(network.map_names) == 6
    for index, (name, view) in enumerate(zip(network.map_names, network.map_views, strict=True)):
        family = task.families.index(name)
        branch, row = (network.branches[0], family) if shared_trunk else (network.branches[family], 0)
        weights = branch.linear.weight[row].chunk(2)[view]
        activation = sum(
            weight * plane for weight, plane in zip(weights, branch.trunk(crops[:, view]).unbind(1), strict=True)
        )
        torch.testing.assert_close(outputs["map"][:, index], 2 * activation + branch.linear.bias[row])
    torch.testing.assert_close(1 - outputs["map"].view(6, 3, -1).mean(2).sigmoid(), outputs["attack_scores"])


def test_a_branch_may_have_its_own_backbone(tiny):
    branches = {"print": {"backbone": "test_convnext", "from_scratch": True}}
    network = build_network({"name": "mixnet", "branches": branches, **tiny}, TASK)
    assert [type(branch.trunk.model).__name__ for branch in network.branches] == ["ResNet", "ConvNeXt", "ResNet"]
    assert network(make_batch(TASK).crops)["map"].shape[1] == 3


def test_an_independent_branch_learns_nothing_of_other_families(tiny):
    def after_a_batch(replay_pixels):
        torch.manual_seed(0)
        network = build_network({"name": "independent-branches", **tiny}, TASK)
        batch = make_batch(TASK)
        batch.crops[batch.family == 2] = replay_pixels
        gradients_reach(network, batch)
        return [
            torch.cat([*(weight.grad.flatten() for weight in branch.parameters()), *map(torch.ravel, branch.buffers())])
            for branch in network.branches
        ]

    assert list(map(torch.equal, after_a_batch(0), after_a_batch(1), strict=True)) == [True, True, False]


@pytest.mark.parametrize(("joining", "expected"), [("maximum", torch.amin), ("mean", torch.mean)])
def test_independent_branches_are_joined_by_their_rule(joining, expected, tiny):
    network = build_network({"name": "independent-branches", "joining": joining, **tiny}, TASK).eval()
    outputs = network(make_batch(TASK).crops)
    torch.testing.assert_close(outputs["score"], expected(outputs["attack_scores"], 1))


def test_dev_chooses_each_branchs_backbone_and_the_joining_rule(tiny):
    task = make_task(families=("print", "replay"))
    candidates = [tiny, {"backbone": "test_convnext", "from_scratch": True}]
    network = build_network({"name": "independent-branches", "candidates": candidates}, task).eval()
    batch = make_batch(task, (-1, -1, 0, 1))
    before = network(batch.crops)["candidate_logits"]
    # Columns: print's two candidates, then replay's. By the maximum, bona fide (0.6) would pass the replay (0.5).
    attack_probabilities = [[0.9, 0.6, 0.1, 0.9], [0.1, 0.1, 0.1, 0.9], [0.5, 0.9, 0.1, 0.1], [0.1, 0.5, 0.5, 0.1]]
    network.select(lambda: ({"candidate_logits": torch.tensor(attack_probabilities).logit()}, batch))
    assert "print on test_convnext, replay on test_resnet" in network.notes[0]
    torch.testing.assert_close(network(batch.crops)["score"], 1 - before[:, [1, 2]].sigmoid().mean(1))
