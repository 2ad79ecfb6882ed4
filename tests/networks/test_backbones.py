import pickle
from pathlib import Path

import pytest
import timm
import torch
from safetensors.torch import load_file
from tiny_networks import RGB, make_batch, make_task
from tiny_recipes import tiny_weights

from facepad.errors import InputError
from facepad.networks import build_network
from facepad.networks.backbones import Backbone, BackboneSettings
from facepad.networks.vggface2 import VGGFACE2


def test_frozen_features_are_timms_for_each_view_and_channel(tiny):
    task = make_task((*RGB, "depth"), views=2)
    network = build_network({"name": "frozen", **tiny}, task).train()
    crops = make_batch(task).crops
    model = timm.create_model("test_resnet", checkpoint_path=tiny["weights"]).eval()
    mean, deviation = (torch.tensor(model.pretrained_cfg[key]).view(3, 1, 1) for key in ("mean", "std"))
    pictures = [crops[:, view, planes] for view in (0, 1) for planes in ([0, 1, 2], [3, 3, 3])]
    expected = [model.forward_features((picture - mean) / deviation).mean((2, 3)) for picture in pictures]
    torch.testing.assert_close(network(crops)["embedding"], torch.cat(expected, 1), atol=1e-4, rtol=1e-4)
    assert not any(weight.requires_grad for weight in network.parameters())
    assert "test_resnet.safetensors" in network.licences[0]


def test_a_single_plane_is_read_as_a_gray_picture(tiny):
    gray = torch.rand(2, 1, 32, 32)
    on_gray, on_color = (Backbone(BackboneSettings(**tiny), planes, 32).eval() for planes in (["infrared"], RGB))
    torch.testing.assert_close(on_gray(gray), on_color(gray.expand(-1, 3, -1, -1)), atol=1e-4, rtol=1e-4)


def test_a_transformer_takes_the_crops_size_but_deeppixbis_cannot_cut_it(tmp_path):
    source = {"backbone": "test_vit", "weights": tiny_weights("test_vit", tmp_path)}
    task = make_task(size=48)
    assert build_network({"name": "classifier", **source}, task)(make_batch(task).crops)["map"].shape == (6, 1, 3, 3)
    with pytest.raises(InputError, match="cannot cut"):
        build_network({"name": "deeppixbis", **source}, task)


@pytest.mark.parametrize("name", ["frozen", "mccnn"])
def test_random_weights_are_never_frozen(name):
    with pytest.raises(InputError, match="from_scratch"):
        build_network({"name": name, "backbone": "test_resnet", "from_scratch": True}, make_task())


def test_a_network_that_trains_every_layer_may_start_from_scratch():
    network = build_network({"name": "classifier", "backbone": "test_resnet", "from_scratch": True}, make_task())
    assert network.licences == [] and all(weight.requires_grad for weight in network.parameters())


def test_a_failed_download_names_the_remedy(monkeypatch):
    def offline(*args, **kwargs):
        raise OSError("no route")

    monkeypatch.setattr("timm.models._builder.load_state_dict_from_hf", offline)
    with pytest.raises(InputError, match=r"no route.*network.weights=FILE"):
        build_network({"name": "frozen", "backbone": "test_resnet"}, make_task())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda tensors: {key: value for key, value in tensors.items() if key != "bn1.bias"}, "1 missing"),
        (lambda tensors: tensors | {"extra": torch.ones(1)}, "1 unexpected"),
        (lambda tensors: tensors | {"bn1.bias": torch.ones(1)}, "1 of another shape"),
        (lambda tensors: tensors | {"bn1.bias": tensors["bn1.bias"] * torch.nan}, "1 not finite"),
        (lambda tensors: list(tensors.values()), "named tensors"),
    ],
)
def test_a_file_must_hold_exactly_the_models_tensors(change, message, tiny, tmp_path):
    torch.save(change(load_file(tiny["weights"])), tmp_path / "changed.pth")
    with pytest.raises(InputError, match=message):
        build_network({"name": "frozen", **tiny, "weights": tmp_path / "changed.pth"}, make_task())


def test_pickled_code_is_not_run(tiny, tmp_path):
    class LeavesMark:
        def __reduce__(self):
            return Path.touch, (tmp_path / "mark",)

    (tmp_path / "weights.pkl").write_bytes(pickle.dumps(LeavesMark(), protocol=2))
    with pytest.raises(InputError, match="could run code"):
        build_network({"name": "frozen", **tiny, "weights": tmp_path / "weights.pkl"}, make_task())
    assert not (tmp_path / "mark").exists()


def test_both_vggface2_layouts_give_the_same_caffe_style_network(tmp_path):
    model = timm.create_model("resnet50", zero_init_last=False)
    parts = {"1x1_reduce": ("conv1", "bn1"), "3x3": ("conv2", "bn2"), "1x1_increase": ("conv3", "bn3")}
    layers = {"conv1_7x7_s2": model.conv1, "conv1_7x7_s2_bn": model.bn1, "classifier": model.fc}
    for stage in range(1, 5):
        for index, block in enumerate(model.get_submodule(f"layer{stage}"), 1):
            for part, names in (parts | ({"1x1_proj": ("downsample.0", "downsample.1")} if index == 1 else {})).items():
                name = f"conv{stage + 1}_{index}_{part}"
                layers[name], layers[f"{name}_bn"] = map(block.get_submodule, names)
    oxford = torch.nn.ModuleDict(layers).state_dict()
    torch.save(oxford, tmp_path / "rgb.pth")
    torch.save(model.state_dict() | {"conv1.weight": model.conv1.weight.flip(1)}, tmp_path / "bgr.pth")
    first, second = (
        Backbone(BackboneSettings(backbone=VGGFACE2, weights=tmp_path / name), RGB, 32).eval()
        for name in ("rgb.pth", "bgr.pth")
    )
    pictures = torch.rand(1, 3, 32, 32)
    torch.testing.assert_close(first(pictures), second(pictures))
    assert first.normalize(torch.ones(3, 1, 1)).flatten().tolist() == pytest.approx([123.9088, 151.1173, 163.5047])
    assert first.model.layer2[0].conv1.stride == (2, 2)
