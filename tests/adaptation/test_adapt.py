import json
import subprocess
import sys

import cv2
import numpy as np
import onnx
import pytest
from conv_toy import conv_model
from facepad.training.signature import Signature
from toys import jpeg, live, screen, tint_model, write_video

import facepad
from facepad.adaptation import Capture, adapt, adapt_crops
from facepad.data import Sample, read_samples
from facepad.errors import InputError
from facepad.evaluation import evaluate
from facepad.heads import GraphBuilder
from facepad.heads.joining import extend
from facepad.runtime import Model, with_card
from facepad.training import captures as gathering

ROWS, COLUMNS = np.indices((32, 32, 1))[:2]
TEXTURES = {"skin": 0, "moire": 45 * (-1) ** COLUMNS, "halftone": 45 * (-1) ** (ROWS + COLUMNS)}


def crops(texture, redness, count, seed=0):
    """Faces whose red is `redness` above their blue, so that the toy model gives them a logit of a tenth of that."""
    random = np.random.default_rng(seed)
    gray = cv2.cvtColor(live(), cv2.COLOR_RGB2GRAY) * 0.5 + 64
    faces = []
    for left, top in random.integers(0, 8, (count, 2)):
        face = cv2.resize(gray[50 + top : 178 + top, 90 + left : 218 + left], (32, 32), interpolation=cv2.INTER_AREA)
        tint = np.array([0.5, 0, -0.5]) * (redness + random.uniform(-2, 2))
        faces.append(face[..., None] + tint + TEXTURES[texture] + random.normal(0, 1, (32, 32, 3)))
    return np.array(faces).clip(0, 255).astype(np.uint8)[:, None]


def blurred(pixels, sigma):
    return np.array([cv2.GaussianBlur(crop[0], (0, 0), sigma)[None] for crop in pixels])


def shown(pixels, attack_type=""):
    return [Capture(crop, not attack_type, attack_type) for crop in pixels]


def scores(model, pixels):
    return model.infer(pixels, ["score"])["score"]


def accepted(model, pixels):
    return (scores(model, pixels) >= model.card.threshold).mean()


@pytest.mark.parametrize("count", [5, 20])
@pytest.mark.parametrize("log_density", [False, True])
def test_a_rejected_camera_is_let_in_and_attacks_with_better_scores_are_not(count, log_density):
    model = conv_model(log_density=log_density)
    later, prints = crops("skin", -15, 30, seed=1), crops("halftone", -8, 30)
    assert scores(model, later).max() < scores(model, prints).min() and accepted(model, prints) == 0
    result = adapt_crops(model, shown(crops("skin", -15, count)))
    assert (result.before["bpcer"], result.after["bpcer"], result.after["apcer"]) == (1, 0, None)
    assert accepted(result.model, later) == 1
    np.testing.assert_allclose(scores(result.model, prints), scores(model, prints), rtol=1e-6)
    assert any("Make sure that they show a live person" in warning for warning in result.warnings)


def test_the_lift_is_no_more_than_the_shown_captures_need():
    adapted = adapt_crops(conv_model(), shown(crops("skin", -5, 20))).model
    assert accepted(adapted, crops("skin", -5, 20, seed=1)) == 1
    assert accepted(adapted, crops("skin", -16, 20, seed=1)) == 0


def test_the_lift_ends_where_blur_and_darkness_leave_no_face():
    adapted, faces = adapt_crops(conv_model(), shown(crops("skin", -15, 20))).model, crops("skin", -15, 9, seed=1)
    flat = np.broadcast_to(faces.mean(axis=(2, 3), keepdims=True), faces.shape)
    for pixels in (blurred(faces, 10), flat, faces * 0.02):
        assert accepted(adapted, pixels.astype(np.uint8)) == 0


def test_live_captures_that_all_pass_let_in_nothing_more():
    model, soft = conv_model(), blurred(crops("skin", -4, 20, seed=1), 2)
    assert accepted(model, soft) == accepted(adapt_crops(model, shown(crops("skin", 5, 20))).model, soft) == 0


def test_attacks_that_raised_the_threshold_stay_out_however_alike_they_look():
    attacks = [Capture(crop, False, "replay", crowded=True) for crop in blurred(crops("skin", 6, 8, seed=1), 2)]
    model, later = conv_model(), blurred(crops("skin", 6, 20, seed=2), 2)
    adapted = adapt_crops(model, shown(crops("skin", 25, 8)) + attacks).model
    assert accepted(model, later) == 1 and accepted(adapted, later) == 0


@pytest.mark.parametrize("log_density", [False, True])
def test_shown_attacks_are_stopped_though_they_outscore_the_live_faces(log_density):
    model = conv_model(log_density=log_density)
    result = adapt_crops(model, shown(crops("skin", 10, 8)) + shown(crops("moire", 30, 8), "replay"))
    assert (result.before["apcer"], result.after["apcer"], result.after["bpcer"]) == (1, 0, 0)
    assert accepted(result.model, crops("moire", 30, 20, seed=1)) == 0
    assert accepted(result.model, crops("skin", 25, 20, seed=1)) == 1
    assert len(result.warnings) == 1 and "threshold rose" in result.warnings[0]


@pytest.mark.parametrize("crowded", [False, True])
@pytest.mark.parametrize("log_density", [False, True])
def test_attacks_that_pass_raise_the_threshold_against_others_that_score_alike(log_density, crowded):
    model, unseen = conv_model(log_density=log_density), crops("halftone", 6, 9)
    live_ones = shown(crops("skin", 40, 8))
    attacks = [Capture(crop, False, "replay", crowded=crowded) for crop in crops("moire", 6, 8)]
    result = adapt_crops(model, live_ones + attacks)
    assert accepted(model, unseen) == 1 and accepted(result.model, unseen) == 0
    assert accepted(result.model, crops("halftone", 28, 9)) == 1
    assert result.after["counts"]["attack"]["total"] == (0 if crowded else 2)
    for others in ([], shown(crops("moire", -60, 8), "replay")):
        assert adapt_crops(model, live_ones + others).model.card.threshold == model.card.threshold


@pytest.mark.parametrize("log_density", [False, True])
def test_a_raised_threshold_costs_nothing_to_faces_like_those_shown(log_density):
    model, paler, unlike = conv_model(log_density=log_density), crops("skin", 5, 20), crops("halftone", 5, 20)
    adapted = adapt_crops(model, shown(crops("skin", 25, 8)) + shown(crops("moire", 25, 8), "replay")).model
    assert scores(model, paler).max() < adapted.card.threshold
    assert accepted(model, unlike) == 1 and accepted(adapted, unlike) == 0 and accepted(adapted, paler) == 1


@pytest.mark.parametrize("gain", [0.8, 1.15])
def test_other_exposure_changes_no_verdict_that_was_taught(gain):
    adapted = adapt_crops(conv_model(), shown(crops("skin", -15, 12)) + shown(crops("moire", 30, 12), "replay")).model
    faces, screens = crops("skin", -15, 20, seed=1), crops("moire", 30, 20, seed=1)
    assert accepted(adapted, cv2.convertScaleAbs(faces, alpha=gain)) == 1
    assert accepted(adapted, cv2.convertScaleAbs(screens, alpha=gain)) == 0


def test_the_last_captures_of_each_kind_are_measured_and_not_fitted():
    first, last = crops("skin", -15, 6), crops("halftone", -15, 2)
    attacks = shown(crops("moire", -30, 4), "replay") + shown(crops("moire", -40, 1), "mask")
    result = adapt_crops(conv_model(), shown(first) + attacks + shown(last))
    assert result.after["bpcer"] == 1 and accepted(result.model, first) == 1
    counts = result.after["counts"]
    assert counts["bona_fide"]["total"] == 2 and {k: v["total"] for k, v in counts["by_type"].items()} == {"replay": 1}


def test_attacks_among_the_bona_fide_captures_stay_out():
    wrong = crops("halftone", -15, 3)
    result = adapt_crops(conv_model(), shown(wrong) + shown(crops("skin", -15, 17)))
    assert accepted(result.model, wrong) == 0 and result.after["bpcer"] == 0
    assert "Left out 3 bona fide captures" in result.warnings[0] and "capture 3" in result.warnings[0]


def test_nothing_is_let_in_if_one_of_the_users_own_attacks_would_be():
    attacks = shown(crops("moire", -30, 3), "replay") + shown(crops("skin", -15, 1, seed=1), "replay")
    result = adapt_crops(conv_model(), shown(crops("skin", -15, 8)) + attacks)
    assert (result.after["apcer"], result.after["bpcer"]) == (0, 1) and "attacks of yours" in result.warnings[0]


def test_nothing_is_let_in_around_captures_that_have_little_in_common():
    looks = [crops("skin", redness, 1)[0] for redness in (-10, -250, -130, -10, -250, -130, -10, -250)]
    result = adapt_crops(conv_model(), shown(looks))
    assert result.after["bpcer"] == 1 and "one camera and one light" in result.warnings[0]


def test_live_captures_labelled_as_attacks_are_pointed_out():
    result = adapt_crops(conv_model(), shown(crops("skin", 15, 8)) + shown(crops("skin", 15, 40, seed=1), "replay"))
    assert result.after["bpcer"] or result.after["apcer"]
    assert any("among the attacks" in warning for warning in result.warnings)


def test_adapting_again_keeps_the_first_camera():
    model = conv_model()
    once = adapt_crops(model, shown(crops("skin", -15, 8))).model
    twice = adapt_crops(once, shown(crops("skin", -90, 8))).model
    onnx.checker.check_model(twice.content, full_check=True)
    assert accepted(once, crops("skin", -90, 9, seed=1)) == 0
    assert accepted(twice, crops("skin", -90, 9, seed=1)) == accepted(twice, crops("skin", -15, 9, seed=1)) == 1
    assert accepted(twice, crops("halftone", -15, 9)) == 0
    assert set(twice.outputs) == set(model.outputs) and twice.card.training_data.counts == {"bona_fide": 12}


def test_a_model_without_convolutions_adapts_on_its_embedding_and_keeps_its_other_outputs():
    model, pixels = tint_model(), crops("skin", -15, 8)
    adapted = adapt_crops(model, shown(pixels)).model
    assert accepted(adapted, pixels) == 1
    for name in ("attack_scores", "map", "embedding"):
        np.testing.assert_array_equal(adapted.infer(pixels, [name])[name], model.infer(pixels, [name])[name])


@pytest.mark.parametrize("poison", [np.nan, np.inf])
def test_a_score_that_is_not_finite_stays_so(poison):
    graph = GraphBuilder("poison")
    spoilt = graph.op("Where", graph.op("Greater", "x", graph.constant(0.9)), graph.constant(poison), "x")
    base = conv_model()
    joined = extend(
        onnx.load_from_string(base.content), graph.model({"x": ["n"]}, {"score": (spoilt, ["n"])}), {"x": "score"}
    )
    model, red = Model(with_card(joined, base.card)), crops("skin", 40, 5)
    adapted = adapt_crops(model, shown(red[:1]) + shown(crops("skin", -15, 8))).model
    assert not np.isfinite(scores(adapted, red)).any() and accepted(adapted, crops("skin", -15, 8)) == 1
    with pytest.raises(InputError, match="no finite score"):
        adapt_crops(model, shown(red))


def test_signatures_do_not_depend_on_the_batch_when_a_network_stacks_its_planes_first():
    graph = GraphBuilder("planes")
    op, whole = graph.op, lambda *values: graph.constant(values, np.int64)
    planes = op("Reshape", op("Transpose", graph.cast("crops", np.float32), perm=[4, 0, 1, 2, 3]), whole(-1, 1, 32, 32))
    pooled = op("GlobalAveragePool", op("Conv", planes, graph.constant(np.ones((1, 1, 3, 3)))))
    embedding = op("Transpose", op("Reshape", pooled, whole(3, -1)))
    outputs = {"embedding": (embedding, ["n", 3]), "score": (op("ReduceMean", embedding, axes=[1], keepdims=0), ["n"])}
    model = graph.model({"crops": ["n", 1, 32, 32, 3]}, outputs)
    model.graph.input[0].type.tensor_type.elem_type = onnx.TensorProto.UINT8
    assert Signature(model.SerializeToString(), crops("skin", 9, 1)[0]).block_sizes == [3]


def test_the_file_grows_by_less_than_one_crop_for_each_ten_captures():
    model, pixels = conv_model(), crops("skin", -15, 100)
    assert len(adapt_crops(model, shown(pixels)).model.content) - len(model.content) < 10 * pixels[0].nbytes


def test_unfit_captures_and_models_are_refused():
    with pytest.raises(InputError, match=r"at least 5 bona fide .* there are 4"):
        adapt_crops(conv_model(), shown(crops("skin", 0, 4)) + shown(crops("moire", 0, 9), "replay"))
    with pytest.raises(InputError, match=r"Model\.crop"):
        adapt_crops(conv_model(), shown(crops("skin", 0, 5)[:, 0]))
    with pytest.raises(InputError, match="facepad calibrate"):
        adapt_crops(conv_model(descriptor="lbp"), shown(crops("skin", 0, 5)))


def write_crops(folder, pixels):
    folder.mkdir(parents=True)
    for number, crop in enumerate(pixels, 1):
        cv2.imwrite(str(folder / f"{number}.png"), crop[0, ..., ::-1])


@pytest.fixture
def camera(tmp_path):
    """A model file, and class folders of aligned crops on which it is always wrong."""
    write_crops(tmp_path / "data" / "live", crops("skin", -15, 12))
    write_crops(tmp_path / "data" / "replay", crops("moire", 20, 8))
    conv_model().save(tmp_path / "model.onnx")
    return tmp_path / "data", "--model", tmp_path / "model.onnx", "-o", tmp_path / "new.onnx", "--aligned"


def test_the_command_saves_the_model_that_it_measured(run, camera):
    status, output, _ = run("adapt", *camera, "--json")
    printed, model = json.loads(output), facepad.load(camera[4])
    assert status == 0 and (printed["before"]["acer"], printed["after"]["acer"]) == (1, 0)
    card = model.card
    assert card.training_data.counts == {"bona_fide": 9, "replay": 6} and card.tested_attack_types == ("replay",)
    assert card.calibration.rates["counts"] == printed["after"]["counts"] and "9 bona_fide, 6 replay" in card.notes[-1]

    write_crops(camera[0] / "real", crops("skin", -15, 3, seed=1))
    samples = [Sample(each.files, each.bona_fide, each.attack_type, aligned=True) for each in read_samples(camera[0])]
    measured = evaluate(model, samples, jobs=1)
    names = ["/".join(item.sample.files["color"].parts[-2:]) for item, _ in measured.dev.origins]
    assert names == ["live/10.png", "live/11.png", "live/12.png", "replay/7.png", "replay/8.png"]
    assert len(measured.eval.frames) == 3


def test_the_command_prints_a_table_and_needs_no_torch(camera):
    code = "import sys; sys.modules['torch'] = None; from facepad.cli import main; main()"
    done = subprocess.run([sys.executable, "-c", code, "adapt", *camera], capture_output=True, text=True, check=True)
    assert "3 of 3 (100%) 0 of 3 (0%)" in " ".join(done.stdout.split())


def test_a_video_is_bona_fide_only_when_the_user_says_so(run, camera, tmp_path):
    video = write_video(tmp_path / "me.mp4", [np.roll(screen(), step, axis=1) for step in range(8)])
    arguments = "adapt", video, *camera[1:5]
    status, _, error = run(*arguments)
    assert status == 2 and "--all-bona-fide" in error and not camera[4].exists()
    assert run(*arguments, "--all-bona-fide")[0] == 0
    assert not facepad.load(camera[2]).check(video) and facepad.load(camera[4]).check(video)


def test_the_flag_takes_an_unlabelled_folder_and_never_overrules_a_label(run, camera, tmp_path):
    write_crops(tmp_path / "photos", crops("skin", -15, 6))
    assert "--all-bona-fide" in run("adapt", tmp_path / "photos", *camera[1:])[2]
    (tmp_path / "list.csv").write_text("path,label\n")
    for labelled in (camera[0], camera[0] / "replay", tmp_path / "list.csv"):
        status, _, error = run("adapt", labelled, *camera[1:], "--all-bona-fide")
        assert status == 2 and "Leave out --all-bona-fide" in error and not camera[4].exists()
    assert run("adapt", tmp_path / "photos", *camera[1:], "--all-bona-fide")[0] == 0


def test_captures_without_a_face_or_unreadable_are_named(run, camera, tmp_path):
    (tmp_path / "wall").mkdir()
    for number in range(5):
        (tmp_path / "wall" / f"{number}.jpg").write_bytes(jpeg(np.full((64, 64, 3), 99 + number, np.uint8)))
    status, _, error = run("adapt", tmp_path / "wall", *camera[1:5], "--all-bona-fide")
    assert status == 2 and "5 no_face" in error
    (camera[0] / "live" / "3.png").write_bytes(b"broken")
    status, _, error = run("adapt", *camera)
    assert status == 2 and "3.png" in error and not camera[4].exists()


@pytest.mark.parametrize(("seconds", "used"), [(15, [0, 0, 1, 2, 3, 4, 5, 6, 7, 8]), (0, [0, 0])])
def test_a_large_set_is_sampled_from_start_to_end_within_the_time(camera, monkeypatch, seconds, used):
    monkeypatch.setattr(gathering, "MOST_CAPTURES", 9)
    monkeypatch.setattr(gathering, "SECONDS", seconds)
    files = {"color": camera[0] / "live" / "1.png"}
    samples = [Sample(files, row > 0, subject=str(row // 1000), aligned=True) for row in range(8002)]
    captures, remarks = gathering.gather_captures(conv_model(), samples, jobs=1)
    assert [int(capture.origin.sample.subject) for capture in captures] == used
    assert f"Used {len(used)} of the 8,002 files" in remarks[0]


def test_the_eval_split_is_never_fitted(camera):
    samples = [Sample({"color": file}, True, split="eval", aligned=True) for file in (camera[0] / "live").iterdir()]
    with pytest.raises(InputError, match="never fitted on test data"):
        adapt(conv_model(), samples)
