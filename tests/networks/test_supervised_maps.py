"""DeepPixBiS, Auxiliary and Deep Tree, which learn from a target for every patch."""

import math
from dataclasses import replace

import numpy as np
import pytest
import torch
from tiny_networks import LANDMARKS, has_gradient, make_batch, make_task

from facepad.networks import build_network
from facepad.networks.face_depth import FaceDepth, face_template
from facepad.networks.pulse import measured_pulse, spectrum


def test_deeppixbis_cuts_densenet_161_after_its_second_transition():
    task = make_task(size=224)
    network = build_network({"name": "deeppixbis", "backbone": "densenet161", "from_scratch": True}, task)
    assert (network.decoder.in_channels, network.linear.in_features) == (384, 14 * 14)


def test_deeppixbis_scores_the_mean_of_its_map_and_weighs_both_losses_alike(tiny):
    task = make_task()
    network = build_network({"name": "deeppixbis", **tiny}, task)
    batch = make_batch(task, (-1,))
    outputs = network(batch.crops)
    bona_fide_map = 1 - outputs["map"].sigmoid()
    torch.testing.assert_close(outputs["score"][0], bona_fide_map.mean())
    expected = -(bona_fide_map.log().mean() + outputs["logit"][0].sigmoid().log()) / 2
    torch.testing.assert_close(network.loss(outputs, batch), expected)


def test_the_template_peaks_at_the_nose_and_is_empty_around_the_face():
    template = face_template(LANDMARKS, 40)
    row, column = divmod(int(template.argmax()), 40)
    assert np.allclose([column + 0.5, row + 0.5], 40 * LANDMARKS[2], atol=1) and template.max() == 1
    assert not template[:, :4].any() and template[16, 14] > 0.5


def test_measured_depth_replaces_the_template_except_in_holes():
    batch = make_batch(make_task(size=8), (-1, -1, 0))
    targets = FaceDepth(LANDMARKS, 8)
    torch.testing.assert_close(targets(batch)[0], targets.template)
    assert "not from measured depth" in targets.note
    depth = torch.full((3, 8, 8), 0.6)
    depth[:, 3, 3], depth[:, 3, 4], depth[:, 4, 4], depth[1] = 0.4, 0.55, 0, 0
    live, dead_sensor, attack = targets(replace(batch, depth=depth))
    assert [live[3, 3], live[3, 4], live[4, 3], live[0, 0]] == pytest.approx([1, 0.25, 0, 0], abs=1e-6)
    assert live[4, 4] == targets.template[4, 4] and torch.equal(dead_sensor, targets.template) and not attack.any()
    assert "from the depth channel" in targets.note


@pytest.mark.parametrize("frames", [5, 8])
def test_the_spectrum_agrees_with_numpy(frames):
    signals = torch.randn(3, frames)
    np.testing.assert_allclose(spectrum(signals), np.abs(np.fft.rfft(signals.numpy()))[:, 1:], atol=1e-4)


def test_the_measured_pulse_follows_skin_color_and_not_the_light():
    phase = 2 * math.pi * torch.arange(32) / 32
    skin = 1 + 0.005 * torch.sin(3 * phase)[:, None] * torch.tensor([0.33, 0.77, 0.53])
    colors = torch.tensor([0.7, 0.5, 0.4]) * skin * (1 + 0.05 * torch.sin(7 * phase))[:, None]
    pulse = measured_pulse(colors.view(1, 32, 3, 1, 1).expand(-1, -1, -1, 16, 16), LANDMARKS)[0]
    assert pulse.argmax() + 1 == 3 and pulse.norm().item() == pytest.approx(1)


def test_auxiliary_scores_and_learns_a_still_by_depth_alone():
    task = make_task(clip=4, size=16)
    on_clips = build_network({"name": "auxiliary", "width": 2}, task).eval()
    on_clips.to_depth[-1].bias.data.fill_(0.5)
    on_stills = build_network({"name": "auxiliary", "width": 2}, make_task(size=16)).eval()
    assert not on_stills.load_state_dict(on_clips.state_dict(), strict=False).missing_keys
    batch = make_batch(task)
    stills = replace(batch, crops=batch.crops[:, :1].expand_as(batch.crops))
    outputs = on_clips(stills.crops)
    torch.testing.assert_close(outputs["score"], on_stills(batch.crops[:, :1])["score"], rtol=1e-6, atol=0)
    on_clips.loss(outputs, stills).backward()
    assert not has_gradient(on_clips.pulse)

    outputs = on_clips(batch.crops)
    depth = outputs["depth"].mean(1).square().mean((1, 2))
    torch.testing.assert_close(outputs["score"], outputs["pulse"].square().sum(1) + 0.015 * 32 * 32 * depth)
    on_clips.loss(outputs, batch).backward()
    assert has_gradient(on_clips.pulse)


def test_the_tree_scores_a_sample_at_the_one_leaf_that_its_routers_choose():
    task = make_task(size=16)
    network = build_network({"name": "deep-tree", "width": 2}, task)
    batch = make_batch(task, (0,) * 8)
    network.loss(network(batch.crops), batch)
    outputs = network(batch.crops)
    leaves = []
    for sample, compressed in enumerate(outputs["compressed"]):
        index = 0
        while index < 7:
            node = network.nodes[index]
            index = 2 * index + (1 if (compressed[index] - node.mean.value) @ node.direction >= 0 else 2)
        leaves.append(index - 7)
        attack_map = outputs["leaf_maps"][sample, index - 7, 1].sigmoid()
        torch.testing.assert_close(outputs["score"][sample], 1 - attack_map.mean())
    assert len(set(leaves)) > 1


def test_a_routers_losses_worked_by_hand():
    node = build_network({"name": "deep-tree", "width": 2}, make_task(size=16)).nodes[0]
    node.direction.data = torch.tensor([2.0, 0])
    compressed = torch.tensor([[1.0, 0], [5, 2], [3, 7]])
    # The two visitors vary by 4 along the direction and by 5 in all. The running mean is still zero.
    route, uniqueness = node.losses(compressed, torch.tensor([1.0, 1, 0]))
    assert (route.item(), uniqueness.item()) == pytest.approx((math.exp(-0.004) + 0.05, 9 - 13))
    assert not node.losses(compressed, torch.tensor([1.0, 0, 0])).any()


def test_routers_learn_only_after_the_warm_up_but_every_leaf_always_does():
    task = make_task(size=16)
    network = build_network({"name": "deep-tree", "width": 2, "routing_starts": 1}, task)
    batch = make_batch(task)
    for routers_learn in (False, True):
        network.loss(network(batch.crops), batch).backward()
        assert network.nodes[0].direction.grad.any() == routers_learn
        assert all(map(has_gradient, network.leaves))
