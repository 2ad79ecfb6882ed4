import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from conv_toy import conv_model
from PIL import Image
from toys import BOX, jpeg, live, screen, swaying, tint_model, write_captures, write_video

import facepad
from facepad.media import Limits
from facepad.metrics import read_scores
from facepad.runtime import model as runtime


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """Class folders under dev/ and test/."""
    folder = tmp_path_factory.mktemp("calls")
    write_captures(folder / "dev", subjects=4)
    write_captures(folder / "test", subjects=2, first=4)
    return folder


def redness(rgb):
    """Above 0 for the live portrait, and below for its screen."""
    return rgb[..., 0].mean() - rgb[..., 2].mean()


def test_a_model_and_data_may_be_strings_paths_or_objects(data, tmp_path):
    model = tint_model()
    model.save(str(tmp_path / "toy.onnx"))
    samples = facepad.read_samples(data / "test")
    as_texts = [replace(sample, files={"color": sample.name}) for sample in samples]
    wanted = [model.check(sample.files).score for sample in samples]
    for pair in [
        (model, as_texts),
        (tmp_path / "toy.onnx", str(data / "test")),
        (str(tmp_path / "toy.onnx"), facepad.Split([], [], samples)),
    ]:
        assert facepad.evaluate(*pair).scores.score == pytest.approx(wanted)


def test_an_evaluation_has_the_rates_that_its_scores_give_and_saves_them(data, tmp_path):
    scores = np.sort(facepad.evaluate(tint_model(), data / "test").scores)
    # Between the best screen but one and the best.
    result = facepad.evaluate(tint_model(), data / "test", at=scores[2:4].mean())
    assert (result.apcer, result.bpcer, result.eer, result.acer) == (0.25, 0, 0, 0.125)
    assert result.counts["replay"]["accepted"] == 1 and result.files.apcer == 0.25
    assert result.embeddings.shape == (8, 3) and {"det", "roc"} <= result.figures.keys()
    assert repr(result) == "Evaluation(apcer=0.25, bpcer=0.0, eer=0.0, n=8)"
    assert "toy on test" in result.save(str(tmp_path / "report")).read_text()
    assert json.loads((tmp_path / "report/metrics.json").read_text())["eval"]["apcer"] == 0.25
    assert facepad.evaluate_scores(tmp_path / "report/scores.csv", at=result.threshold).apcer == 0.25
    with pytest.raises(AttributeError):
        result.apcer = 0


def test_saving_keeps_a_file_that_facepad_did_not_write(tmp_path):
    (tmp_path / "metrics.json").write_text("mine")
    with pytest.raises(facepad.InputError, match=r"folder: .*metrics\.json"):
        facepad.evaluate_scores(facepad.Scores([1, 0], [True, False])).save(tmp_path)
    assert (tmp_path / "metrics.json").read_text() == "mine"


def test_a_function_gets_whole_rgb_pictures_and_its_threshold_from_dev(data, tmp_path):
    result = facepad.evaluate(redness, data, at="bpcer=0")
    by_hand = {
        side: [redness(np.array(Image.open(file))) for file in sorted(data.glob(f"{side}/bona*/*/*"))]
        for side in ("dev", "test")
    }
    assert result.scores.score[result.scores.bona_fide] == pytest.approx(by_hand["test"], abs=0.1)
    assert result.threshold == pytest.approx(min(by_hand["dev"]), abs=0.1) and result.dev.bpcer == 0
    assert "redness on" in result.save(tmp_path, thumbnails=True).read_text()
    assert list(read_scores(tmp_path / "scores.csv").score) == list(result.scores.score)
    assert result.thumbnail(0).shape == live().shape


def test_a_functions_threshold_is_never_chosen_on_test_data(data):
    with pytest.raises(facepad.ArgumentError, match="at='eer' needs data with a dev"):
        facepad.evaluate(redness, data / "test", at="eer")
    result = facepad.evaluate(redness, data / "test")
    assert result.threshold == 0.5 and "threshold is 0.5" in result.warnings[0]


def test_a_function_may_decline_and_gets_a_videos_frames_and_no_broken_file(data, tmp_path):
    folder = shutil.copytree(data / "test", tmp_path / "test")
    (folder / "replay/s4/cut.jpg").write_bytes(jpeg(screen())[:900])
    write_video(folder / "replay/s4/clip.mp4", swaying(*[screen()] * 3))
    result = facepad.evaluate(lambda rgb: None if redness(rgb) > 0 else np.ones((1, 1)), folder, at=0.5)
    assert result.counts["bona_fide"]["no_response"] == 4 and result.bpcer_fail_closed == 1
    assert [rates.counts["replay"]["accepted"] for rates in (result, result.files)] == [7, 5]
    assert "cut.jpg" in result.warnings[0]


def test_a_functions_own_faults_are_not_taken_for_the_pictures(data):
    with pytest.raises(facepad.ArgumentError, match="model must return one number"):
        facepad.evaluate(lambda rgb: (True, 0.9), data)
    with pytest.raises(facepad.ArgumentError, match="model is a PyTorch module"):
        facepad.evaluate(torch.nn.Identity(), data)
    with pytest.raises(facepad.InputError, match=r"(?s)order of its colours.*was scoring .*\.jpg"):
        facepad.evaluate(lambda rgb: tint_model().check(rgb).score, data)


def test_training_takes_settings_and_keeps_to_a_given_split(data):
    samples = facepad.read_samples(data / "dev")
    train, dev = ([each for each in samples if (each.subject == "s0") == is_dev] for is_dev in (False, True))
    model = facepad.train(facepad.Split(train, dev, []), "lbp-svm", settings={"crop": {"size": 48}})
    assert model.card.cropping.views[0].alignment == "eyes", "the recipe's other crop settings stay"
    assert model.card.cropping.size == 48 and model.card.training_data.counts == {"bona_fide": 6, "replay": 6}
    with pytest.raises(facepad.InputError, match="leaks"):
        facepad.train(facepad.Split(samples, dev, []), "lbp-svm")


def test_adapting_and_calibrating_give_new_models(data, tmp_path):
    given = conv_model()
    content = given.content
    adapted = facepad.adapt(given, data / "dev")
    adapted.save(tmp_path / "door.onnx")
    picture = jpeg(live())
    assert facepad.load(tmp_path / "door.onnx").check(picture).score == pytest.approx(adapted.check(picture).score)
    assert adapted.after.counts["bona_fide"]["total"] == 2 and adapted.content != content == given.content
    calibrated = facepad.calibrate(tint_model(), data / "dev", at="bpcer=0.25")
    assert calibrated.card.calibration.rates["bpcer"] == 0.25


def test_an_operating_point_opens_the_graph_once_and_is_saved(tmp_path, monkeypatch):
    tint_model().save(tmp_path / "toy.onnx")
    opened, open_session = [], runtime.open_session
    monkeypatch.setattr(runtime, "open_session", lambda *arguments: opened.append(1) or open_session(*arguments))
    model = facepad.load(tmp_path / "toy.onnx", at=0.999)
    assert len(opened) == 1 and model.check(jpeg(live())).verdict == "attack"
    model.save(tmp_path / "strict.onnx")
    assert facepad.load(tmp_path / "strict.onnx").card == model.card


def test_a_loaded_model_can_be_loaded_again_and_keeps_the_rest(tmp_path):
    model = facepad.load(tint_model().content, detector="box").within(Limits(frames=5))
    again = facepad.load(model, at=0.75)
    assert (model.threshold, again.threshold, again.detector_name, again.limits.frames) == (0.5, 0.75, "box", 5)
    again.save(tmp_path / "again.onnx")
    assert next(facepad.check_many(tmp_path / "again.onnx", [jpeg(live())])).threshold == 0.75


def test_evaluating_on_what_set_the_threshold_is_said_aloud(data, caplog):
    facepad.evaluate(facepad.calibrate(tint_model(), data / "dev"), data / "dev")
    assert "these rates flatter it" in caplog.text


def test_a_batch_takes_a_colour_order_and_survives_a_failed_capture():
    results = facepad.check_many(tint_model(), [live(), None, live()[..., ::-1]], color="rgb")
    assert [result.verdict for result in results] == ["bona_fide", "undetermined", "attack"]


def test_a_bare_source_is_a_models_only_channel():
    model, plane = tint_model(channels=("infrared",)), live()[..., 1]
    named = model.check({"infrared": plane})
    assert named.score is not None and model.check(plane) == named
    assert model.check_faces(plane)[0].score == named.score
    assert model.stream().check(plane) == model.stream().check({"infrared": plane})


class Fixed(facepad.Detector):
    def __init__(self, *faces):
        self.faces = list(faces)

    def detect(self, rgb):
        return self.faces


def test_any_detector_serves_checks_and_evaluations(data, tmp_path):
    tint_model().save(file := tmp_path / "toy.onnx")
    box = (BOX[0] - 70, *BOX[1:])
    speck, face = facepad.Face.filling((0, 0, 9, 9)), facepad.Face.filling(box)
    model = facepad.load(file, detector=(finder := Fixed(speck, face)))
    assert model.check(jpeg(live())).box == box == model.check(jpeg(live()), box=(100, 60, 100, 100)).box
    assert facepad.evaluate(model, data / "test").bpnrr == 0
    facepad.calibrate(model, data / "dev", "eer").save(file)
    with pytest.raises(facepad.InputError, match="detector of its maker's own"):
        facepad.load(file)
    # No crop of the first evaluation may stand in for these.
    finder.faces = []
    assert facepad.evaluate(model, data / "test").bpnrr == 1


@pytest.mark.parametrize("found", [None, [BOX], [facepad.Face(BOX, np.zeros((68, 2)))]])
def test_a_detectors_wrong_answer_stops_a_batch(found):
    (finder := Fixed()).faces = found
    with pytest.raises(facepad.FacepadError, match=r"detector.* must give"):
        list(facepad.check_many(facepad.Model(tint_model().content, detector=finder), [jpeg(live())]))


def test_reprs_are_one_short_line(data, tmp_path):
    model = tint_model()
    video = model.check(np.stack(swaying(*[live()] * 4)), color="rgb")
    result = facepad.evaluate(model, data)
    spec = {"recipes": ["lbp-svm"], "protocols": [{"kind": "k-fold", "k": 2, "folds": "fold-1"}]}
    table = facepad.experiment(spec, data, tmp_path, settings={"crop.size": 32, "crop.channels": ["gray"]})
    assert not table.failures
    for each in (model, video, result, result.dev, result.scores, facepad.explain(model, jpeg(screen())), table):
        assert len(repr(each)) < 140 and "\n" not in repr(each) and " object at " not in repr(each)
