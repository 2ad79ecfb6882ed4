import importlib
from pathlib import Path

import pytest

from facepad.data import Sample, read_samples
from facepad.training import load_recipe


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "scripts")
    return importlib.import_module


def test_the_folds_leave_out_each_picture_once_and_never_divide_a_subject(script, shared_data):
    samples = read_samples(shared_data / "captures" / "manifest.csv")
    folds = script("bundled_folds").left_out(samples)
    assert sorted(sample.name for fold in "abc" for sample in folds[fold]) == sorted(sample.name for sample in samples)
    assert sum(len({s.subject for s in folds[fold]}) for fold in "abc") == len({s.subject for s in samples})


def test_a_fold_trains_as_long_as_the_recipe_with_no_epoch_to_choose(script):
    recipe = load_recipe("fast", {"training.epochs": 3, "training.steps_per_epoch": 7})
    training = script("build_bundled").unselected(recipe).training
    assert (training.epochs, training.steps_per_epoch) == (1, 21)


def test_the_table_counts_an_undetermined_picture_as_rejected_in_both_classes(script):
    table = script("bundled_table")
    answers = {True: [0.9, 0.8, 0.7, table.REJECTED], False: [0.75, 0.2, 0.1, table.REJECTED]}
    trials = [
        table.Trial(Sample({"color": "x.jpg"}, bona_fide), score, score >= 0.5)
        for bona_fide, scores in answers.items()
        for score in scores
    ]
    assert (table.bpcer(trials), table.apcer(trials), table.eer(trials)) == (0.25, 0.25, 0.25)
