import json
import subprocess
import sys
from dataclasses import replace

import pytest
from tiny_recipes import tiny_settings

from facepad.data import read_samples, split_samples
from facepad.data.simulation import simulate
from facepad.training import load_recipe, recipe_names, train

CHECK_WITHOUT_TORCH = """
import json, sys
sys.modules["torch"] = None
import facepad
jobs = json.load(sys.stdin)
print(json.dumps({name: facepad.load(model).check(files, aligned=aligned).to_dict()
                  for name, (model, files, aligned) in jobs.items()}))
"""


@pytest.fixture(scope="module")
def four_channels(tmp_path_factory):
    return split_samples(read_samples(simulate(tmp_path_factory.mktemp("simulated"), subjects=4, captures=7)))


@pytest.fixture(scope="module")
def trained(tmp_path_factory, tinted, four_channels, weights_folder):
    """For each recipe: its model, a dev sample, and what a process without torch says of the saved file."""
    folder = tmp_path_factory.mktemp("models")
    with_prints = [
        replace(sample, attack_type="print") if sample.name.endswith("0.jpg") and not sample.bona_fide else sample
        for sample in tinted.train
    ]
    models, jobs = {}, {}
    for name in recipe_names():
        recipe = load_recipe(name, tiny_settings(name, weights_folder))
        any_channels = isinstance(recipe.crop.channels, str) and len(recipe.crop.views) == 1
        split = four_channels if any_channels else replace(tinted, train=with_prints)
        model, sample = train(recipe, split), next(sample for sample in split.dev if sample.bona_fide)
        model.save(folder / f"{name}.onnx")
        models[name] = model, sample
        jobs[name] = (
            str(folder / f"{name}.onnx"),
            {key: str(file) for key, file in sample.files.items()},
            sample.aligned,
        )
    done = subprocess.run(
        [sys.executable, "-c", CHECK_WITHOUT_TORCH], input=json.dumps(jobs), capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stderr
    return {name: (*models[name], result) for name, result in json.loads(done.stdout).items()}


@pytest.mark.parametrize("name", recipe_names())
def test_a_recipe_trains_saves_loads_without_torch_and_scores(trained, name):
    model, sample, result = trained[name]
    assert model.card.recipe_name == name
    assert result["score"] == pytest.approx(model.check(sample.files, aligned=sample.aligned).score, rel=1e-4, abs=1e-5)
    assert result["verdict"] == ("bona_fide" if result["score"] >= model.card.threshold else "attack")


@pytest.mark.parametrize("name", ["fast", "mixnet-fast", "mixnet-resnet50", "independent-branches"])
def test_branches_come_from_the_data(trained, name):
    model, _, result = trained[name]
    assert list(result["attack_scores"]) == ["print", "replay"]
    assert {evidence.name for evidence in model.card.maps} == {"print", "replay"}


def test_a_multi_channel_recipe_reads_all_that_the_data_has(trained):
    model, sample, _ = trained["mccnn-occl-gmm"]
    assert model.card.cropping.channels == ("gray", "depth", "infrared", "thermal")
    assert model.card.training_data.simulated
    assert model.check(sample.files["color"], aligned=True).reason == "missing_channel"


def test_a_joined_model_scores_the_lower_of_branches_and_one_class(trained):
    model, sample, _ = trained["mixnet-oneclass"]
    _, crops = model.crop(sample.files, aligned=sample.aligned)
    outputs = model.infer(next(crops).pixels[None], ["score", "one_class_score"])
    assert 0 <= outputs["score"] <= outputs["one_class_score"] <= 1
