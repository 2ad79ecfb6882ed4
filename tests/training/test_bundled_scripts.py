import importlib
from pathlib import Path

import numpy as np
import pytest
import timm
import torch
from toys import jpeg, live, screen

import facepad
from facepad.data import Sample
from facepad.graphs import run_graph


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "scripts")
    return importlib.import_module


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
