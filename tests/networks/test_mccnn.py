import math

import pytest
import torch
from tiny_networks import FOUR_CHANNELS, RGB, has_gradient, make_batch, make_task
from tiny_recipes import tiny_weights
from torch.nn import functional
from torch.utils.flop_counter import FlopCounterMode

from facepad.errors import InputError
from facepad.networks import build_network


@pytest.fixture(scope="module")
def published_tensors():
    """Random tensors with the names and shapes of the public LightCNN-29 checkpoint."""
    shapes = {"conv1.filter": (96, 1, 5, 5), "fc.filter": (512, 8192), "fc2": (7, 256)}
    for stage, (width, outputs) in enumerate([(48, 96), (96, 192), (192, 128), (128, 128)], 1):
        for name in (f"block{stage}.{block}.conv{layer}.filter" for block in range(stage) for layer in (1, 2)):
            shapes[name] = (2 * width, width, 3, 3)
        shapes[f"group{stage}.conv_a.filter"] = (2 * width, width, 1, 1)
        shapes[f"group{stage}.conv.filter"] = (2 * outputs, width, 3, 3)
    weights = {f"{name}.weight": torch.randn(shape) / math.prod(shape[1:]) ** 0.5 for name, shape in shapes.items()}
    return weights | {f"{name}.bias": torch.randn(shape[0]) for name, shape in shapes.items()}


def on_lightcnn(tensors, folder, size=128):
    path = folder / "LightCNN_29Layers_checkpoint.pth.tar"
    torch.save({"epoch": 80, "state_dict": {f"module.{key}": value for key, value in tensors.items()}}, path)
    table = {"name": "mccnn", "backbone": "lightcnn-29", "weights": path}
    return build_network(table, make_task(FOUR_CHANNELS, size=size))


def test_four_channel_lightcnn_has_the_published_size(published_tensors, tmp_path):
    network = on_lightcnn(published_tensors, tmp_path).eval()
    assert sum(weight.numel() for weight in network.parameters()) == 13_103_957
    assert sum(weight.numel() for weight in network.parameters() if weight.requires_grad) == 530_677
    with FlopCounterMode(display=False) as counter:
        network.to("meta")(torch.zeros(1, 1, 4, 128, 128, device="meta"))
    assert counter.get_total_flops() // 2 == 4 * 3_619_160_064 + 1024 * 10 + 10
    assert round(counter.get_total_flops() / 2e9, 2) == 14.48


def test_the_gray_stream_computes_lightcnn(published_tensors, tmp_path):
    def max_feature_map(name, features):
        weight, bias = published_tensors[f"{name}.filter.weight"], published_tensors[f"{name}.filter.bias"]
        if weight.ndim == 2:
            return (features.flatten() @ weight.T + bias).view(2, -1).amax(0)
        return functional.conv2d(features, weight, bias, padding="same").unflatten(0, (2, -1)).amax(0)

    crops = torch.rand(1, 1, 4, 128, 128)
    expected = functional.max_pool2d(max_feature_map("conv1", crops[0, 0, :1]), 2)
    for stage in range(1, 5):
        for block in (f"block{stage}.{index}" for index in range(stage)):
            expected = expected + max_feature_map(f"{block}.conv2", max_feature_map(f"{block}.conv1", expected))
        expected = max_feature_map(f"group{stage}.conv", max_feature_map(f"group{stage}.conv_a", expected))
        expected = expected if stage == 3 else functional.max_pool2d(expected, 2)
    features = on_lightcnn(published_tensors, tmp_path).frozen_features(crops)
    torch.testing.assert_close(features[0], max_feature_map("fc", expected), rtol=1e-3, atol=1e-2)


@pytest.mark.parametrize(
    ("key", "message"),
    [
        ("fc.weight", "LightCNN-29 v2"),
        ("features.0.filter.weight", "LightCNN-9"),
        ("layer_dict.ch_0_conv1.filter.weight", "Idiap"),
        ("conv1.filter.bias", "59 missing"),
    ],
)
def test_other_checkpoints_are_refused_by_name(key, message, tmp_path):
    with pytest.raises(InputError, match=message):
        on_lightcnn({key: torch.zeros(96)}, tmp_path)


def test_lightcnn_needs_its_file_and_its_size(tmp_path):
    with pytest.raises(InputError, match="weights=FILE"):
        build_network({"name": "mccnn", "backbone": "lightcnn-29"}, make_task(size=128))
    with pytest.raises(InputError, match="128 pixels"):
        on_lightcnn({}, tmp_path, size=64)


def test_only_the_other_channels_units_and_the_head_move(tiny):
    task = make_task(("gray", "depth"))
    network = build_network({"name": "mccnn", "one_class_weight": 0.5, **tiny}, task).train()
    before = {key: value.clone() for key, value in network.state_dict().items()}
    batch = make_batch(task)
    network.loss(network(batch.crops), batch).backward()
    torch.optim.Adam(network.parameters(), weight_decay=0.1).step()
    moved = {key for key, value in network.state_dict().items() if not torch.equal(value, before[key])}
    learning = {key for key, _ in network.named_parameters() if key.startswith(("units.1.", "embed.", "classify."))}
    assert {key for key in moved if not key.startswith(("one_class_loss.", "standardize."))} == learning


@pytest.mark.parametrize("planes", [("gray",), ("depth", "gray", "thermal")])
def test_kept_frozen_features_give_the_same_embedding(planes, tiny):
    task = make_task(planes, views=2)
    network = build_network({"name": "mccnn", **tiny}, task).eval()
    crops = make_batch(task).crops
    batch_sizes = []
    network.shared.register_forward_hook(lambda _, inputs, __: batch_sizes.append(len(inputs[0])))
    whole = network(crops)["embedding"]
    assert batch_sizes == [len(crops) * 2 * len(planes)]
    torch.testing.assert_close(network(crops, network.frozen_features(crops))["embedding"], whole)
    torch.testing.assert_close(network(crops[2:3])["embedding"], whole[2:3])


def test_red_green_and_blue_are_three_adapted_streams(tiny):
    network = build_network({"name": "mccnn", **tiny}, make_task(RGB))
    assert [next(unit.parameters()).requires_grad for unit in network.units] == [True] * 3
    assert not network.has_frozen_features


@pytest.fixture
def on_transformer(weights_folder):
    task = make_task(("depth", *RGB, "thermal"))
    table = {"name": "mccnn", "streams": "channels", "frozen_planes": RGB, "backbone": "test_vit"}
    return build_network(table | {"weights": tiny_weights("test_vit", weights_folder)}, task), make_batch(task)


def test_on_a_transformer_each_channel_has_its_own_patch_embedding(on_transformer):
    network, batch = on_transformer
    network.loss(network(batch.crops), batch).backward()
    assert [has_gradient(unit) for unit in network.units] == [True, False, True]
    assert not has_gradient(network.shared)


@pytest.mark.parametrize("plane", range(5))
def test_every_plane_counts(on_transformer, plane):
    network, batch = on_transformer
    changed = batch.crops.clone()
    changed[:, :, plane] = 0
    assert not torch.allclose(network.eval()(changed)["embedding"], network(batch.crops)["embedding"])


def test_holding_the_units_changes_no_output(on_transformer):
    network, batch = on_transformer
    expected = network.eval()(batch.crops)["embedding"]
    for adapting in (False, True):
        network.adapt(adapting)
        assert network.reads_crops == adapting
        torch.testing.assert_close(network(batch.crops, network.frozen_features(batch.crops))["embedding"], expected)


def test_the_loss_mixes_its_two_terms_by_equation_8(tiny):
    task = make_task(("gray",))
    network = build_network({"name": "mccnn", "one_class_weight": 0.25, "embedding_size": 1, **tiny}, task)
    outputs = {"logit": torch.tensor([math.log(4), 0]), "embedding": torch.tensor([[0.0], [1]])}
    binary, one_class = -(math.log(0.8) + math.log(0.5)) / 2, (0 + 2**2 / 2) / 2
    assert network.loss(outputs, make_batch(task, (-1, 0))).item() == pytest.approx(0.75 * binary + 0.25 * one_class)


@pytest.fixture
def on_two_views(weights_folder):
    task = make_task(("depth", *RGB), views=2)
    table = {"name": "mccnn", "streams": "channels", "backbone": "test_vit", "embedding_size": 3}
    table |= {"weights": tiny_weights("test_vit", weights_folder), "one_class_weight": 1.0, "margin": 1.0}
    return build_network(table | {"separate_views": True, "keep_trunk_features": True}, task).eval(), task


def test_a_separate_view_moves_only_its_own_units(on_two_views):
    network, task = on_two_views
    crops = make_batch(task).crops
    changed = torch.stack([crops[:, 0], 1 - crops[:, 1]], 1)
    moved = (network(changed)["embedding"] - network(crops)["embedding"]).abs().amax(0) > 1e-6
    assert moved.nonzero().flatten().tolist() == [3, 4, 5]


def test_an_attack_must_reach_the_margin_in_each_separate_view(on_two_views):
    network, task = on_two_views
    far_in_one_view = {"logit": torch.zeros(1), "embedding": torch.tensor([[1.0, 1, 1, 0, 0, 0, 9, 9]])}
    assert network.loss(far_in_one_view, make_batch(task, (0,))).item() == pytest.approx((0 + 1**2 / 2) / 2)


def test_the_embedding_ends_in_each_channels_class_token_of_the_first_view(on_two_views):
    network, task = on_two_views
    crops, model = make_batch(task).crops, network.shared[0].model
    normalize = network.units[0][0]
    faces = (crops[:, 0, :1].expand(-1, 3, -1, -1), crops[:, 0, 1:])
    tokens = torch.cat([model.forward_features(normalize(face))[:, 0] for face in faces], 1)
    torch.testing.assert_close(network(crops)["embedding"][:, 6:], tokens, rtol=1e-4, atol=1e-4)
