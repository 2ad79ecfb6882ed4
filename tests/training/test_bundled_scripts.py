from pathlib import Path

import numpy as np
import pytest
import timm
import torch
from toys import jpeg, live, screen

import facepad
from facepad.branches.examples import Examples
from facepad.data import Sample
from facepad.graphs import GraphBuilder, run_graph


def test_the_folds_leave_out_each_camera_once_and_no_phone_is_trained_on(script, shared_data):
    folds = script("bundled_folds")
    samples = folds.read_sets(shared_data, *folds.TRAINING)
    left_out = [source for fold in folds.FOLDS for source in folds.left_out(samples)[fold]]
    cameras = {sample.groups["source"] for sample in samples if sample.groups["set"] in ("captures", "cameras")}
    assert sorted(left_out) == sorted(cameras)
    assert not {sample.groups["source"] for sample in folds.read_sets(shared_data, "phones")} & cameras
    assert not any("phones" in Path(sample.name).parts for sample in samples)


def test_the_table_counts_an_undetermined_picture_as_rejected_in_both_classes(script):
    table = script("bundled_table")
    answers = {"": [0.9, 0.8, 0.7, table.REJECTED], "print": [0.75, 0.2, 0.1, table.REJECTED]}
    trials = [
        table.Trial(Sample({"color": "x.jpg"}, not attack_type, attack_type), score, score >= 0.5)
        for attack_type, scores in answers.items()
        for score in scores
    ]
    assert (table.bpcer(trials), table.apcer("print")(trials), table.eer(trials)) == (0.25, 0.25, 0.25)


def test_the_tables_shortcut_gives_the_verdicts_of_check(script, tmp_path):
    shortcut, model, files = script("described"), facepad.load(threads=1), []
    for number, picture in enumerate([live(), np.zeros((99, 99, 3), np.uint8), screen(), live()[45:195, 85:225]]):
        files.append(tmp_path / f"{number}.jpg")
        files[-1].write_bytes(jpeg(picture))
    (tmp_path / "features").mkdir()
    pictures = shortcut.described(model, [Sample({"color": file}, True) for file in files], tmp_path)
    for result, checked in zip(shortcut.judged(model, pictures), map(model.check, files), strict=True):
        assert (result.verdict, result.reason) == (checked.verdict, checked.reason)
        assert result.score == pytest.approx(checked.score, abs=1e-5)


def test_the_trunks_graph_agrees_with_timm(script):
    torch.manual_seed(0)
    options = {"embed_dim": 48, "depth": 2, "num_heads": 3, "init_values": 1.0, "dynamic_img_size": True}
    network = timm.create_model("vit_small_patch14_dinov2", **options).eval()
    torch.nn.init.normal_(network.pos_embed, std=0.5)
    for block in network.blocks:
        torch.nn.init.normal_(block.attn.qkv.weight, std=0.2)
        torch.nn.init.normal_(block.mlp.fc1.weight, std=0.3)
    crops = np.stack([live()[30:198, 70:238], screen()[:168, :168]])
    embedding = run_graph(script("dinov2_trunk").trunk_of(network, (1, 2)), {"crops": crops[None]})["embedding"]
    for view, size, ours in zip(crops, (112, 168), embedding.reshape(2, -1), strict=True):
        picture = torch.tensor(view / 255).float().permute(2, 0, 1)[None]
        picture = torch.nn.functional.interpolate(picture, size, mode="bilinear", antialias=True)
        picture = (picture - torch.tensor([[[0.485]], [[0.456]], [[0.406]]])) / torch.tensor(
            [[[0.229]], [[0.224]], [[0.225]]]
        )
        with torch.no_grad():
            layers = network.get_intermediate_layers(picture, n=[0, 1], norm=True, return_prefix_tokens=True)
        patches, first = (torch.cat([layer[part][0] for layer in layers], dim=1) for part in (0, 1))
        expected = torch.cat([first[0], patches.mean(0), patches.std(0, correction=0)]).numpy()
        assert np.linalg.norm(ours - expected) < 0.03 * np.linalg.norm(expected)


def test_the_small_trunks_graph_agrees_with_timm(script):
    torch.manual_seed(0)
    network = timm.create_model("mobilenetv3_large_100")
    for layer in network.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 1
    crops = np.stack([live()[40:168, 90:218], screen()[:128, :128]])
    pictures = (torch.tensor(crops / 255).float() - torch.tensor([0.485, 0.456, 0.406])).permute(0, 3, 1, 2)
    pictures = pictures / torch.tensor([[[0.229]], [[0.224]], [[0.225]]])
    # Without statistics that suit them, random weights give features that fade to nothing.
    network.forward_features(pictures)
    theirs = []
    for block in [block for stage in network.eval().blocks for block in stage][1:13]:
        block.bn2.register_forward_hook(lambda _, __, inner: theirs.extend(inner.mean((2, 3))[0].tolist()))
    network.forward_features(torch.nn.functional.avg_pool2d(pictures[:1], 2))
    network.forward_features(pictures[1:])
    ours = run_graph(script("mobilenet_trunk").trunk_of(network), {"crops": crops[None]})["embedding"]
    assert ours[0] * np.abs(ours[0]) == pytest.approx(theirs, abs=0.05) and np.std(theirs) > 0.1


def test_distilled_branches_follow_their_teacher_on_new_examples(script):
    rng = np.random.default_rng(0)
    causes = rng.normal(size=(400, 2))
    features = (causes @ rng.normal(size=(2, 300)) + rng.normal(5, 1, (400, 300))).astype(np.float32)
    family = np.where(causes.max(axis=1) < 0.5, "bona_fide", np.where(causes.argmax(axis=1), "replay", "print"))
    examples = Examples(features, family, np.full(400, "real"), np.zeros((400, 2), int)).where(np.arange(300))
    branches = script("build_small").distilled(examples, 2 * causes[:300] - 1, np.ones(300))
    scores = branches.outputs(features[300:])["attack_scores"]
    assert branches.names == ("print", "replay")
    assert scores == pytest.approx(1 / (1 + np.exp(2 * causes[300:] - 1)), abs=0.15)


def test_the_odds_of_a_drawing_reach_the_graph(script):
    rng = np.random.default_rng(0)
    live, drawings = (rng.normal(mean, 1, (200, 600)).astype(np.float32) for mean in (5, 6))
    unknown, graph = script("build_small").Unknown.of(live[:150], drawings[:150]), GraphBuilder("unknown")
    model = graph.model({"x": ["batch", 600]}, {"odds": (unknown.write(graph, "x"), ["batch"])})
    unseen = np.vstack([live[150:], drawings[150:]])
    odds = run_graph(model, {"x": unseen})["odds"]
    assert odds == pytest.approx(unknown.odds(unseen), rel=1e-2)
    assert odds[:50].max() < 1 < odds[50:].min()
