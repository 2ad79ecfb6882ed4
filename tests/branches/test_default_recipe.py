import shutil
import subprocess
import sys
from dataclasses import replace

import cv2
import numpy as np
import onnx
import pytest
from toys import live, screen, write_captures

import facepad
from facepad.augmentation.reproductions import on_screen
from facepad.augmentation.variants import crops_of
from facepad.branches.trunk import bundled_trunk
from facepad.data import Sample, read_samples, split_samples
from facepad.errors import InputError
from facepad.runtime.modelfile import BUNDLED
from facepad.training import load_recipe, train

QUICK = load_recipe("branches", {"branches.generated": 50})
OFFLINE_WITHOUT_TORCH = (
    "import socket, sys; sys.modules['torch'] = sys.modules['timm'] = socket.socket.connect = None; "
    "from facepad.cli import main; main()"
)


@pytest.fixture(scope="module")
def captures(tmp_path_factory):
    return write_captures(tmp_path_factory.mktemp("captures"))


@pytest.fixture(scope="module")
def model(captures, tmp_path_factory):
    file = tmp_path_factory.mktemp("model") / "door.onnx"
    arguments = "train", captures, "--set", "branches.generated=50", "-o", file
    subprocess.run([sys.executable, "-c", OFFLINE_WITHOUT_TORCH, *arguments], check=True, capture_output=True)
    return facepad.load(file, threads=1)


def test_it_learns_with_no_torch_and_no_network(model):
    caught = model.check(screen(), color="rgb")
    assert model.check(live(), color="rgb").score > 0.5 > caught.score and caught.attack_type == "replay"


def test_it_owes_nothing_but_the_trunk_to_the_bundled_model(model):
    def weights_past_the_trunk(onnx_model):
        (scan,) = (node for node in onnx_model.graph.node if node.op_type == "Scan")
        read = {name for node in onnx.helper.get_node_attr_value(scan, "body").node for name in node.input}
        others = (each.raw_data for each in onnx_model.graph.initializer if each.name not in read)
        return {each for each in others if len(each) > 4000}

    ours, bundled = map(weights_past_the_trunk, (onnx.load_from_string(model.content), onnx.load(BUNDLED)))
    assert ours and bundled and not ours & bundled
    assert not weights_past_the_trunk(bundled_trunk(3))
    trunk, data, detector = model.card.licences
    assert "Apache-2.0" in trunk and "Apache-2.0" in detector and "its own terms" in data


def test_the_odds_of_the_branches_add_up(model):
    result = model.check(screen(), color="rgb")
    assert 1 / result.score - 1 == pytest.approx(sum(1 / each - 1 for each in result.attack_scores.values()), rel=1e-4)


def test_a_score_does_not_depend_on_its_batch():
    bundled = facepad.load(threads=1)
    crops = np.stack([next(bundled.crop(each, color="rgb")[1]).pixels for each in (live(), screen() // 2)])
    alone = [bundled.infer(crop[None], ["score"])["score"][0] for crop in crops]
    assert bundled.infer(crops, ["score"])["score"] == pytest.approx(alone, abs=1e-5)


@pytest.mark.parametrize("channel", ["gray", "infrared"])
def test_it_learns_from_live_captures_of_a_camera_without_colour(captures, tmp_path, channel):
    folder, sensor = shutil.copytree(captures / "bona_fide", tmp_path / "live"), channel.replace("gray", "color")
    samples = []
    for file in sorted(folder.glob("*/*.jpg")):
        cv2.imwrite(str(file), cv2.imread(str(file), cv2.IMREAD_GRAYSCALE))
        samples.append(Sample({sensor: file}, True, subject=file.parent.name))
    model = train(QUICK, split_samples(samples), jobs=1)
    assert model.card.cropping.channels == (channel,) and model.check(samples[0].files)
    assert "generated only, so try real ones on it: mask, print, replay" in model.card.notes[-1]
    scene = next(model.crop(samples[0].files)[1]).scene()
    screens = [crops_of(on_screen(scene, scene, np.random.default_rng(seed)), model.card.cropping) for seed in range(4)]
    assert model.infer(np.stack(screens), ["score"])["score"].max() < model.card.threshold == 0.5


def test_a_dev_split_that_scores_low_does_not_loosen_the_threshold(captures):
    split = split_samples(read_samples(captures))
    first, *others = (each for each in split.dev if not each.bona_fide)
    dev = [first, *(replace(each, bona_fide=True, attack_type="") for each in others)]
    assert train(QUICK, replace(split, train=split.train[::4], dev=dev), jobs=1).card.threshold == 0.5


def test_settings_that_the_branches_cannot_follow_are_refused(captures):
    with pytest.raises(InputError, match="--recipe fast"):
        load_recipe("branches", {"training.epochs": 3})
    with pytest.raises(InputError, match="its own two views"):
        train(load_recipe("branches", {"crop.size": 96}), split_samples(read_samples(captures)))
