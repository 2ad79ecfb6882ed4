"""Trained models and other people's scores as rows of an experiment."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from toys import live, screen, swaying, tint_model, write_captures, write_video

import facepad
from facepad import InputError
from facepad.data import Sample, read_samples
from facepad.experiments.peer_scores import read_peer_rows
from facepad.metrics import read_scores

BY_SOURCE = {"protocols": {"kind": "leave-one-group-out", "column": "source"}}
SOURCES = {"s0": "a", "s1": "a", "s2": "a", "s3": "b", "s4": "b", "s5": "b"}


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    found = read_samples(write_captures(tmp_path_factory.mktemp("captures")))
    return [replace(sample, groups={"source": SOURCES[Path(sample.name).parent.name]}) for sample in found]


def write_peer(file, samples, shift=0):
    """Perfect within each source, on scales that do not overlap: attacks 0 and bona fide 1, or 10 and 11."""
    scores = (sample.bona_fide + 10 * (sample.groups["source"] == "b") + shift for sample in samples)
    lines = (f"{'/'.join(Path(each.name).parts[-3:])},{score}" for each, score in zip(samples, scores, strict=True))
    file.write_text("\n".join(["path,score", *lines]))
    return file


def summaries(results, label):
    return {run.fold.name: summary for run, summary in results.sections[0].finished if run.method.label == label}


@pytest.mark.parametrize("threshold_on", ["dev", "eval"])
def test_a_peers_threshold_comes_from_dev_whatever_the_spec_says(samples, tmp_path, threshold_on):
    spec = BY_SOURCE | {"scores": write_peer(tmp_path / "peer.csv", samples), "threshold_on": threshold_on}
    results = facepad.experiment(spec, samples, tmp_path / "out")
    a, b = summaries(results, "peer").values()
    assert (a["threshold"], a["eval"]["bpcer"], a["eval"]["apcer"], a["eval"]["eer"]) == (10.5, 1, 0, 0)
    assert (b["threshold"], b["eval"]["bpcer"], b["eval"]["apcer"], b["eval"]["eer"]) == (0.5, 0, 1, 0)
    assert "Threshold: eer on dev." in results.notes
    assert any("Not trained on these folds: peer" in note for note in results.notes)


def test_all_kinds_of_row_share_their_folds_and_are_done_again_only_when_they_change(samples, tmp_path, rows, run):
    tint_model(threshold=0.25).save(tmp_path / "tint.onnx")
    write_peer(tmp_path / "peer.csv", samples)
    facepad.data.write_manifest(tmp_path / "data.csv", samples)
    (tmp_path / "spec.toml").write_text("""
        recipes = "lbp-svm"
        models = ["tint.onnx", {model = "tint.onnx", label = "moved", threshold = "bpcer=0"}]
        scores = "peer.csv"
        protocols = {kind = "leave-one-group-out", column = "source", folds = "b"}
        columns = ["acer", "ms_per_face", "training_seconds"]
    """)

    def folders():
        assert run("experiment", tmp_path / "spec.toml", tmp_path / "data.csv", "-o", tmp_path, "--keep-models")[0] == 0
        return {row["recipe"]: tmp_path / row["folder"] for row in rows(tmp_path / "runs.csv")}

    first = folders()
    assert list(first) == ["lbp-svm", "tint", "moved", "peer"]
    for name in ("scores.csv", "scores-dev.csv"):
        assert len({tuple(read_scores(folder / name).column("path")) for folder in first.values()}) == 1
    own, moved = (json.loads((first[label] / "metrics.json").read_text())["threshold"] for label in ("tint", "moved"))
    assert (own, moved) == (0.25, read_scores(first["moved"] / "scores-dev.csv").sorted_bona_fide[0])
    written = [(folder / "metrics.json").stat().st_mtime_ns for folder in first.values()]
    assert [(folder / "metrics.json").stat().st_mtime_ns for folder in folders().values()] == written
    tint_model(gain=0.2).save(tmp_path / "tint.onnx")
    write_peer(tmp_path / "peer.csv", samples, shift=1)
    assert [label for label, folder in folders().items() if folder == first[label]] == ["lbp-svm"]


def test_the_bundled_model_scores_as_check_does(samples, tmp_path, rows):
    few = [sample for sample in samples if sample.name.endswith("0.jpg")]
    spec = {"models": "bundled", "protocols": BY_SOURCE["protocols"] | {"folds": "a"}}
    assert not facepad.experiment(spec, few, tmp_path).failures
    (row,), model = rows(tmp_path / "runs.csv"), facepad.load("bundled")
    scores = read_scores(tmp_path / row["folder"] / "scores.csv")
    assert float(row["threshold"]) == model.card.threshold
    assert scores.score[0] == pytest.approx(model.check(scores.column("path")[0]).score, abs=1e-3)


def test_a_model_that_met_the_test_data_is_named_and_never_the_best(samples, tmp_path):
    model = facepad.train([sample for sample in samples if sample.groups["source"] == "a"], "lbp-svm")
    blind = {"model": tint_model(gain=0), "label": "blind"}
    results = facepad.experiment(BY_SOURCE | {"models": [model, blind], "by_fold": True}, samples, tmp_path)
    assert "lbp-svm was trained or calibrated on 12 of the 24 samples" in " ".join(results.sections[0].notes)
    assert [row.competes for table in results.tables for row in table.rows] == [False, True, False, True, True, True]
    assert not any(map(results.tables[0].best_rows, results.tables[0].figures))


def test_samples_that_a_score_file_lacks_are_counted_and_never_accepted(samples, tmp_path):
    kept = [sample for sample in samples if not (sample.subject in ("s0", "s3") and sample.name.endswith("0.jpg"))]
    spec = BY_SOURCE | {"scores": write_peer(tmp_path / "peer.csv", kept)}
    results = facepad.experiment(spec, samples, tmp_path / "out")
    measured = summaries(results, "peer")["b"]["eval"]
    assert measured["counts"]["attack"] == {"total": 6, "scored": 5, "accepted": 5, "rejected": 0, "no_response": 1}
    assert measured["bpcer_fail_closed"] == 1 / 6
    assert "has no row for 4 of the 24 samples" in (tmp_path / "out/results.md").read_text("utf-8")
    assert not results.tables[0].rows[0].competes


def test_a_file_that_covers_only_the_test_set_needs_a_fixed_threshold(samples, tmp_path):
    peer = write_peer(tmp_path / "peer.csv", [sample for sample in samples if sample.groups["source"] == "a"])
    results = facepad.experiment(BY_SOURCE | {"scores": peer}, samples, tmp_path / "out")
    assert "must cover this fold's dev set" in results.failures[0] and "no score for" in results.failures[1]
    fixed = {"peer:threshold": "threshold=0.5"}
    results = facepad.experiment(BY_SOURCE | {"scores": peer}, samples, tmp_path / "out", settings=fixed)
    assert summaries(results, "peer")["a"]["eval"]["acer"] == 0


def test_one_score_for_a_video_fills_the_video_columns(tmp_path):
    videos = [
        Sample({"color": write_video(tmp_path / f"{side}-{real}.mp4", swaying(picture, start=start))}, real, split=side)
        for start, side in enumerate(("train", "dev", "eval"))
        for real, picture in ((True, live()), (False, screen()))
    ]
    write = "\n".join(f"{Path(each.name).name},{each.bona_fide:d}" for each in videos)
    (tmp_path / "peer.csv").write_text(f"file,score\n{write}")
    results = facepad.experiment({"scores": tmp_path / "peer.csv", "protocols": "grandtest"}, videos, tmp_path / "out")
    assert summaries(results, "peer")["grandtest"]["eval"]["video"]["auc"] == 1


DATA = [
    Sample({"color": Path("/data/set", name)}, "live" in name) for name in ("live/0.jpg", "print/0.jpg", "print/1.jpg")
]


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("path,score\nlive/0.jpg,1\n1.jpg,2\nother/0.jpg,3", {"live/0.jpg": [1], "print/1.jpg": [2]}),
        ("File;Score\nC:\\mine\\live\\0.jpg;0,5", {"live/0.jpg": [0.5]}),
        ("path,score\nset/live/0.jpg,1\nother-set/live/0.jpg,2", {"live/0.jpg": [1]}),
        ("path,frame,score\n./live/0.jpg,0,1\n./live/0.jpg,1,n/a", {"live/0.jpg": [1, np.nan]}),
        ("path,label,score\nlive/0.jpg,0,1", {"live/0.jpg": [1]}),
        ("7 7 live/0 1\n7 attack print/0 2", {"live/0.jpg": [1], "print/0.jpg": [2]}),
    ],
)
def test_rows_are_found_by_the_ends_of_their_paths(text, found, tmp_path):
    (tmp_path / "peer.csv").write_text(text)
    read = read_peer_rows(tmp_path / "peer.csv", "score", DATA)
    np.testing.assert_equal(
        {Path(name).relative_to("/data/set").as_posix(): row.scores for name, row in read.items()}, found
    )


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("path,score\n0.jpg,1", "could be .*live.* or .*print"),
        ("path,score\na/live/0.jpg,1\nb/live/0.jpg,2", "both 'a/live/0.jpg' and 'b/live/0.jpg'"),
        ("path,score\nlive/7.jpg,1", "No row of .* is of a file in the data"),
        ("label,score\nbona_fide,1", "needs a path column"),
        ("path,mine\nlive/0.jpg,1", "no column 'score'.*one of: path, mine"),
        ("path,score\nlive/0.jpg,high", "line 2: 'high' is not a number"),
        ("path,score\n", "holds no scores"),
        ("path,label,score\nlive/0.jpg,print,1", "disagree on the class of 1 file"),
    ],
)
def test_a_score_file_that_cannot_be_matched_is_refused(text, words, tmp_path):
    (tmp_path / "peer.csv").write_text(text)
    with pytest.raises(InputError, match=words):
        read_peer_rows(tmp_path / "peer.csv", "score", DATA)


@pytest.mark.parametrize(
    ("spec", "settings", "words"),
    [
        ({"models": "absent.onnx"}, (), "absent.onnx: no such model file"),
        ({"scores": "absent.csv"}, (), "absent.csv does not exist"),
        ({"models": ["bundled", "bundled"]}, (), "row bundled twice"),
        ({"models": "bundled"}, ["training.epochs=2"], "only the threshold can change"),
    ],
)
def test_a_wrong_row_is_refused_before_any_work(samples, tmp_path, spec, settings, words):
    with pytest.raises(InputError, match=words):
        facepad.experiment(BY_SOURCE | spec, samples, tmp_path / "out", settings=settings)
    assert not (tmp_path / "out").exists()
