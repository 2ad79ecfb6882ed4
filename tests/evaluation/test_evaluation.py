from dataclasses import replace

import numpy as np
import pytest
from toys import jpeg, live, screen, stranger, swaying, tint_model, write_captures, write_video

from facepad import InputError
from facepad.data import Sample, read_samples, split_samples
from facepad.evaluation import calibrate, evaluate
from facepad.metrics import read_scores, write_scores
from facepad.training import load_recipe, train

MODEL = tint_model()


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    return read_samples(write_captures(tmp_path_factory.mktemp("captures"), subjects=7))


def test_evaluation_measures_exactly_what_check_says(samples, tmp_path):
    (tmp_path / "cut.jpg").write_bytes(jpeg(live())[:999])
    (tmp_path / "pair.jpg").write_bytes(jpeg(np.hstack([live(), live()])))
    video = write_video(tmp_path / "clip.mp4", [screen()] * 3 + [live() * 0 + 128, live()])
    extra = [Sample({"color": tmp_path / name}, True) for name in ("cut.jpg", "pair.jpg")]
    result = evaluate(MODEL, [samples[0], samples[-1], *extra, Sample({"color": video}, False, "replay")])

    checked = MODEL.check(video)
    expected = [MODEL.check(samples[0].files), MODEL.check(samples[-1].files), None, None, *checked.frames]
    scores = np.array([None if each is None else each.score for each in expected], float)
    np.testing.assert_allclose(result.scores.score, scores, rtol=1e-6)
    assert list(result.scores.columns["reason"][2:4]) == ["unreadable", "multiple_faces"]
    assert result.video_scores.score == pytest.approx([checked.score])
    # One of the five scored attack frames is the live one.
    assert (result.summary["eval"]["apcer"], result.summary["eval"]["video"]["apcer"]) == (0.2, 0)
    assert "cut.jpg" in " ".join(result.summary["warnings"])


def test_each_clip_is_measured_as_one_attempt(tmp_path):
    films = {
        "live": swaying(*[live()] * 8),
        "in turn": swaying(*[live(), live(), screen()] * 3),
        "spliced": swaying(*[live()] * 3, *[stranger()] * 5),
        "still": [live()] * 8,
    }
    files = {name: write_video(tmp_path / f"{name}.mp4", film) for name, film in films.items()}
    result = evaluate(MODEL, [Sample({"color": file}, name == "live") for name, file in files.items()])
    assert list(result.video_scores.columns["reason"]) == ["", "", "face_changed", "frozen"]
    counts = result.summary["eval"]["video"]["counts"]
    assert (counts["bona_fide"]["accepted"], counts["attack"]["accepted"]) == (1, 0)


def test_calibration_sets_the_threshold_and_keeps_the_scores(samples):
    scores = sorted(MODEL.check(sample.files).score for sample in samples if sample.bona_fide)
    calibrated = calibrate(MODEL, samples, "bpcer=0.15")
    assert calibrated.card.threshold == scores[2]
    assert calibrated.card.calibration.rates["bpcer"] == 2 / 14
    assert calibrated.check(samples[0].files).score == MODEL.check(samples[0].files).score
    assert "Too little data" in calibrate(MODEL, samples, "bpcer=0.001").card.calibration.warnings[0]


def test_a_threshold_never_comes_from_eval(samples):
    stated = [replace(sample, split="dev" if sample.subject == "s0" else "eval") for sample in samples]
    lowest = min(MODEL.check(sample.files).score for sample in stated if sample.bona_fide and sample.split == "dev")
    assert calibrate(MODEL, stated, "bpcer=0").card.threshold == lowest
    tested = [sample for sample in stated if sample.split == "eval"]
    # A row that states no split follows its subject.
    with pytest.raises(InputError, match="never chosen on test data"):
        calibrate(
            MODEL, [replace(sample, split="") if sample.name.endswith("0.jpg") else sample for sample in tested], "eer"
        )


def test_what_a_model_has_met_does_not_flatter_it(samples):
    met = [sample for sample in samples if sample.subject < "s5" and sample.name.endswith("0.jpg")]
    split = split_samples(met)
    model = train(load_recipe("lbp-svm"), split)
    result = evaluate(model, samples)
    assert set(result.scores.columns["subject"]) == {"s5", "s6"}
    assert set(result.dev_scores.columns["subject"]) == {sample.subject for sample in split.dev}
    respelt = [sample if sample in met else replace(sample, subject=sample.subject.upper()) for sample in samples]
    assert len(evaluate(model, respelt).scores) == len(result.scores)
    recalibrated = calibrate(model, [sample for sample in samples if sample.subject == "s5"], "eer")
    assert set(evaluate(recalibrated, samples).scores.columns["subject"]) == {"s6"}
    assert "flatter" in evaluate(model, met).summary["warnings"][0]
    assert "trained on" in calibrate(model, split.train, "eer").card.calibration.warnings[0]


@pytest.mark.parametrize("name", ["score", "frame", "reason", "predicted_type", "is_bonafide", "branch_score_print"])
def test_a_group_may_be_named_like_a_column_of_the_score_file(samples, tmp_path, name):
    result = evaluate(MODEL, [replace(sample, groups={name: sample.subject}) for sample in samples])
    write_scores(tmp_path / "scores.csv", result.scores)
    written = read_scores(tmp_path / "scores.csv")
    assert list(written.columns[f"group_{name}"]) == [sample.subject for sample in samples]
    assert list(written.score) == list(result.scores.score)
    assert list(result.summary["eval"]["groups"]) == [f"group_{name}"]
