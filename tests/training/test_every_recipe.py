import json
import subprocess
import sys
from functools import cache
from itertools import product

import numpy as np
import pytest
from tiny_recipes import NETWORK_RECIPES, tiny_settings
from toys import jpeg, live, screen

from facepad.data import Sample, Split, read_samples, split_samples
from facepad.data.simulation import simulate
from facepad.training import load_recipe, recipe_names, train

CHECK_WITHOUT_TORCH = """
import json, sys
sys.modules["torch"] = None
import facepad
print(json.dumps(facepad.load(sys.argv[1]).check(sys.argv[2]).to_dict()))
"""


def striped_captures(folder, subjects):
    """An easy task: attacks are blue, and striped one way for prints and the other way for replays."""
    rows, columns = np.indices((*live().shape[:2], 1))[:2] // 2 % 2
    pictures = {"bona_fide": live(), "print": screen() * (1 - 0.12 * rows), "replay": screen() * (1 - 0.12 * columns)}
    for subject, (label, picture) in product(subjects, pictures.items()):
        noise = np.random.default_rng(subject)
        (folder / label / f"s{subject}").mkdir(parents=True)
        for number in range(2 if label == "bona_fide" else 1):
            varied = np.roll(picture * noise.uniform(0.9, 1, 3), noise.integers(9, size=2), axis=(0, 1))
            (folder / label / f"s{subject}/{number}.jpg").write_bytes(jpeg(varied.astype(np.uint8)))
    return read_samples(folder)


@pytest.fixture(scope="module")
def strangers(tmp_path_factory):
    return striped_captures(tmp_path_factory.mktemp("strangers"), range(100, 104))


@pytest.fixture(scope="module")
def trained(tmp_path_factory, weights_folder):
    """Gives the model of a recipe, which is trained when it is first asked for."""
    split = split_samples(striped_captures(tmp_path_factory.mktemp("striped"), range(10)))

    @cache
    def model_of(name):
        longer = ["training.steps_per_epoch=15"] if name in NETWORK_RECIPES else []
        if name in ("auxiliary", "deep-tree"):
            # They start from random weights, and their maps have an eighth of the crop's side.
            longer = ["training.steps_per_epoch=40", "crop.size=32", "network.width=4"]
        return train(load_recipe(name, [*tiny_settings(name, weights_folder), *longer]), split)

    return model_of


@pytest.mark.parametrize("name", recipe_names())
def test_a_recipe_trains_saves_loads_without_torch_and_scores(trained, strangers, name, tmp_path):
    model, picture = trained(name), strangers[0].name
    model.save(file := tmp_path / "model.onnx")
    result = json.loads(subprocess.check_output([sys.executable, "-c", CHECK_WITHOUT_TORCH, file, picture]))
    assert model.card.recipe_name == name
    assert result["score"] == pytest.approx(model.check(picture).score, rel=1e-4, abs=1e-5)
    assert result["verdict"] == ("bona_fide" if result["score"] >= model.card.threshold else "attack")


@pytest.mark.parametrize("name", ["fast", "mixnet-fast", "mixnet-resnet50", "independent-branches"])
def test_branches_come_from_the_data(trained, strangers, name):
    model = trained(name)
    assert list(model.check(strangers[0].name).attack_scores) == ["print", "replay"]
    assert {evidence.name for evidence in model.card.maps} == {"print", "replay"}


@pytest.mark.parametrize("name", recipe_names())
def test_a_recipe_learns_an_easy_task(trained, strangers, name):
    """A model at chance puts these 16 captures in the right order once in 12,870 tries."""
    model = trained(name)
    results = [(sample.bona_fide, model.check(sample.name)) for sample in strangers]
    live_scores, attack_scores = ([result.score for is_live, result in results if is_live == side] for side in (1, 0))
    assert min(live_scores) > max(attack_scores)
    assert sum(bool(result) == is_live for is_live, result in results) >= 12
    assert not any("near chance" in warning for warning in model.card.calibration.warnings)


@pytest.mark.parametrize("name", ["resnet50", "mixnet-fast", "mixnet-resnet50", "independent-branches", "deeppixbis"])
def test_maps_rise_with_the_evidence_of_an_attack(trained, strangers, name):
    model, evidence = trained(name), {True: [], False: []}
    for sample in strangers:
        crops = next(model.crop(sample.files)[1]).pixels[None]
        evidence[sample.bona_fide].append(model.infer(crops, ["map"])["map"].mean())
    assert np.mean(evidence[True]) < np.mean(evidence[False])


@pytest.mark.parametrize("name", ["mccnn-occl-gmm", "mixnet-oneclass"])
def test_a_multi_channel_recipe_finds_attacks_that_show_in_depth_alone(name, tmp_path, weights_folder):
    def capture(number):
        noise, (rows, columns) = np.random.default_rng(number), np.mgrid[-1:1:64j, -1:1:64j]
        relief = 40 * (rows**2 + columns**2) if number % 2 else 5 * rows
        np.save(depth := tmp_path / f"{number}.npy", (600 + relief + noise.normal(size=(64, 64))).astype(np.uint16))
        (color := tmp_path / f"{number}.jpg").write_bytes(jpeg(np.roll(live()[60:190, 90:220], number // 2, axis=1)))
        return Sample({"color": color, "depth": depth}, bool(number % 2), "" if number % 2 else "print", aligned=True)

    samples = [capture(number) for number in range(44)]
    recipe = load_recipe(name, [*tiny_settings(name, weights_folder), "training.steps_per_epoch=15"])
    model = train(recipe, Split(samples[:24], samples[24:32], [], ""))
    scores = [model.check(sample.files, aligned=True).score for sample in samples[32:]]
    assert min(scores[1::2]) > max(scores[::2])
    assert model.card.cropping.channels == ("color", "depth")
    assert model.card.cropping.views == recipe.crop.views[:1]
    assert model.check(samples[0].files["color"], aligned=True).reason == "missing_channel"


def test_a_model_of_simulated_data_says_so_and_has_its_four_channels(tmp_path, weights_folder):
    split = split_samples(read_samples(simulate(tmp_path, subjects=4, captures=7)))
    card = train(load_recipe("mccnn-bce", tiny_settings("mccnn-bce", weights_folder)), split).card
    assert card.cropping.channels == ("color", "depth", "infrared", "thermal") and card.training_data.simulated


def test_a_joined_model_scores_the_lower_of_branches_and_one_class(trained, strangers):
    model, sample = trained("mixnet-oneclass"), strangers[0]
    _, crops = model.crop(sample.files, aligned=sample.aligned)
    outputs = model.infer(next(crops).pixels[None], ["score", "one_class_score"])
    assert 0 <= outputs["score"] <= outputs["one_class_score"] <= 1
