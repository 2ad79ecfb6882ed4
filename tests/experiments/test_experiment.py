import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

import facepad
from facepad.data import read_samples, write_manifest
from facepad.data.protocols import make_folds
from facepad.experiments import measuring, runs
from facepad.experiments.measuring import type_accuracy
from facepad.metrics import Scores, read_scores

TWO_FOLDS = 'recipes = "lbp-svm"\nprotocols = {kind = "k-fold", k = 2}\n'
ONE_FOLD = 'recipes = "lbp-svm"\nprotocols = "grandtest"\n'


@pytest.fixture
def trainings(monkeypatch):
    """The recipe of each training so far."""
    recipes, train = [], runs.train

    def counting(recipe, *arguments, **options):
        recipes.append(recipe)
        return train(recipe, *arguments, **options)

    monkeypatch.setattr(runs, "train", counting)
    return recipes


def test_the_table_is_what_the_saved_scores_give(run, spec, manifest, tmp_path, rows):
    columns = 'columns = ["bpcer", "apcer_by_type", "dev.apcer_pooled", "ms_per_face", "model_mb"]'
    file = spec(TWO_FOLDS + 'threshold = "bpcer=0.01"\n' + columns)
    status, output, _ = run("experiment", file, manifest, "-o", tmp_path, "--keep-models")
    assert status == 0
    measured = {"bpcer": [], "apcer_by_type.print": [], "dev.apcer_pooled": [], "model_mb": []}
    for row in rows(tmp_path / "runs.csv"):
        folder = tmp_path / row["folder"]
        threshold = facepad.load(folder / "model.onnx", threads=1).card.threshold
        dev, tested = read_scores(folder / "scores-dev.csv"), read_scores(folder / "scores.csv")
        assert set(dev.column("subject")).isdisjoint(tested.column("subject"))
        assert threshold == dev.score[dev.bona_fide].min()
        assert float(row["ms_per_face"]) > 0
        measured["bpcer"].append(np.mean(tested.score[tested.bona_fide] < threshold))
        measured["apcer_by_type.print"].append(np.mean(tested.score[tested.attack_type == "print"] >= threshold))
        measured["dev.apcer_pooled"].append(np.mean(dev.score[~dev.bona_fide] >= threshold))
        measured["model_mb"].append((folder / "model.onnx").stat().st_size / 1e6)
    table = {row["figure"]: row for row in rows(tmp_path / "results.csv")}
    for figure, (first, second) in measured.items():
        assert float(table[figure]["mean"]) == pytest.approx((first + second) / 2)
        assert float(table[figure]["deviation"]) == pytest.approx(abs(first - second) / 2)
    cell = f"{100 * np.mean(measured['bpcer']):.2f} ± {100 * np.std(measured['bpcer']):.2f}"
    for text in [output, *((tmp_path / name).read_text("utf-8") for name in ("results.md", "report.html"))]:
        assert cell in text
        assert "Simulated" in text
    assert (tmp_path / "report.html").read_text("utf-8").count("image/svg+xml") == 2


@pytest.mark.parametrize("side", ["train", "dev", "eval"])
def test_the_threshold_is_set_where_the_spec_says(run, spec, manifest, tmp_path, side):
    file = spec(ONE_FOLD + f'threshold = "bpcer=0"\nthreshold_on = "{side}"')
    assert run("experiment", file, manifest, "-o", tmp_path, "--keep-models")[0] == 0
    (folder,) = (tmp_path / "runs").iterdir()
    model = facepad.load(folder / "model.onnx", threads=1)
    (fold,) = make_folds(read_samples(manifest), "grandtest")
    lowest = min(model.check(each.files["color"], aligned=True).score for each in getattr(fold, side) if each.bona_fide)
    assert json.loads((folder / "metrics.json").read_text())["threshold"] == model.card.threshold
    assert model.card.threshold == pytest.approx(lowest, abs=1e-5)
    assert f"Threshold: bpcer=0.0 on {side}" in (tmp_path / "results.md").read_text("utf-8")


def test_a_cross_validated_threshold_is_not_said_to_be_from_dev_alone(run, spec, manifest, tmp_path):
    sides = ["train"] * 4 + ["dev", "eval"]
    samples = read_samples(manifest)
    side_of = dict(zip(sorted({each.subject for each in samples}), sides, strict=True))
    split = [replace(each, split=side_of[each.subject]) for each in samples]
    write_manifest(tmp_path / "live.csv", [each for each in split if each.bona_fide or each.split == "eval"])
    file = spec("""
        recipes = {recipe = "rdwt-haralick-gmm", set = {crop.channels = "gray", head.components = 1, head.reduce = 4}}
        protocols = "grandtest"
    """)
    assert run("experiment", file, tmp_path / "live.csv", "-o", tmp_path)[0] == 0
    assert "set on train and dev, each subject left out in turn" in (tmp_path / "results.md").read_text("utf-8")


def test_only_unfinished_or_changed_runs_are_done_again(run, spec, manifest, tmp_path, trainings):
    def trained(*options):
        trainings.clear()
        assert run("experiment", spec(TWO_FOLDS), manifest, "-o", tmp_path, *options)[0] == 0
        return len(trainings)

    assert trained() == 2
    table = (tmp_path / "results.csv").read_bytes()
    assert trained() == 0
    next(tmp_path.glob("runs/*/scores.csv")).write_text("")
    assert trained() == 1
    next(tmp_path.glob("runs/*/metrics.json")).unlink()
    assert trained() == 1
    next(tmp_path.glob("runs/*/metrics.json")).write_text('{"thresh')
    assert trained() == 1
    assert (tmp_path / "results.csv").read_bytes() == table
    assert trained("--set", "head.c=3") == 2
    assert not list(tmp_path.glob("runs/*/model.onnx"))
    assert trained("--keep-models") == 2


def test_folds_with_the_same_train_and_dev_share_a_model(run, spec, manifest, tmp_path, trainings, rows):
    shutil.copytree(manifest.parent, tmp_path / "data")
    heading, *lines = manifest.read_text().splitlines()
    named = [f"{line},{'away' if 'sim0-005' in line else 'home'}" for line in lines]
    (tmp_path / "data" / "two.csv").write_text("\n".join([f"{heading},dataset", *named]))
    file = spec('recipes = "lbp-svm"\nprotocols = {kind = "cross-database", train = "home", eval = ["home", "away"]}')
    assert run("experiment", file, tmp_path / "data" / "two.csv", "-o", tmp_path)[0] == 0
    assert len(trainings) == 1
    tested = {row["fold"]: read_scores(tmp_path / row["folder"] / "scores.csv") for row in rows(tmp_path / "runs.csv")}
    assert {fold: set(scores.column("dataset")) for fold, scores in tested.items()} == {
        "home-to-home": {"home"},
        "home-to-away": {"away"},
    }


def test_a_failed_run_is_reported_and_the_rest_go_on(run, spec, manifest, tmp_path, monkeypatch):
    calls, train = [], runs.train

    def failing_once(*arguments, **options):
        calls.append(None)
        if len(calls) == 1:
            raise MemoryError("no room")
        return train(*arguments, **options)

    monkeypatch.setattr(runs, "train", failing_once)
    status, output, errors = run("experiment", spec(TWO_FOLDS), manifest, "-o", tmp_path)
    assert status == 1
    assert "Traceback" not in errors
    for text in [
        output,
        *((tmp_path / name).read_text("utf-8") for name in ("results.md", "results.tex", "report.html")),
    ]:
        assert "Failed: lbp-svm, k-fold, fold-1, seed 0: MemoryError: no room" in text
        assert "1 of 2" in text
    assert run("experiment", spec(TWO_FOLDS), manifest, "-o", tmp_path)[0] == 0
    assert len(calls) == 3


def test_a_runs_warnings_are_in_every_format(run, spec, manifest, tmp_path, monkeypatch):
    summarize = measuring.summarize

    def the_wrong_way(threshold, rule, dev, tested, **videos):
        return summarize(threshold, rule, dev, replace(tested, score=1.0 - tested.bona_fide), **videos)

    monkeypatch.setattr(measuring, "summarize", the_wrong_way)
    _, output, _ = run("experiment", spec(ONE_FOLD), manifest, "-o", tmp_path)
    written = [(tmp_path / name).read_text("utf-8") for name in ("results.md", "results.tex", "report.html")]
    assert all("scores seem to run the wrong way" in text for text in [output, *written])
    assert "<details" not in written[-1]
    assert sorted(file.suffix for file in (tmp_path / "report-figures").glob("det-*")) == [".pdf", ".svg"]


def test_tables_are_written_when_every_run_fails(run, spec, manifest, tmp_path):
    status, output, _ = run("experiment", spec(ONE_FOLD), manifest, "-o", tmp_path, "--set", "crop.size=1")
    assert status == 1
    assert "0 of 1" in output
    assert "size" in (tmp_path / "report.html").read_text("utf-8")


def test_type_accuracy_counts_scored_attacks_only():
    scores = Scores(
        np.array([0.9, 0.1, 0.9, 0.1, np.nan]),
        np.array([True, False, False, False, False]),
        np.array(["", "photo", "tablet", "latex", "photo"]),
        branch_scores={
            "print": np.array([0.1, 0.2, 0.9, 0.1, np.nan]),
            "replay": np.array([0.9, 0.8, 0.7, 0.9, np.nan]),
        },
    )
    assert type_accuracy(scores, {}) == pytest.approx(2 / 3)
    assert type_accuracy(scores, {"latex": "print"}) == 1
