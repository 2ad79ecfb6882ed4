import json
import subprocess
import sys

import cv2
import numpy as np
import onnx
import pytest
from conv_toy import conv_model
from scipy.optimize import minimize
from toys import card_for, jpeg, live, screen, swaying, write_video

import facepad
from facepad.adaptation import Capture, adapt, adapt_crops
from facepad.adaptation import captures as gathering
from facepad.adaptation.memory import Measured, Memory
from facepad.adaptation.refit import Refit, Scale
from facepad.data import Sample
from facepad.errors import InputError
from facepad.faces import Cropping
from facepad.graphs import GraphBuilder
from facepad.heads.joining import extend
from facepad.runtime import Model, with_card

SHAPE = (1, 16, 16, 3)
WIDTH = 768
FAMILIES = ("mask", "replay")
CUES = {"mask": np.s_[:8], "replay": np.s_[8:16]}
"""The pixels that are bright in an attack of each family, and that its branch reads."""


def crops(camera, category="bona_fide", count=20, *, like_a_screen=0.0, seed=0):
    """Each camera has a pattern of its own, and may make everything look more like a screen, or less."""
    features = np.random.default_rng([camera, seed, len(category)]).normal(size=(count, WIDTH))
    features[:, 16:] += np.random.default_rng(camera).normal(size=WIDTH - 16)
    features[:, CUES["replay"]] += like_a_screen
    features[:, CUES.get(category, np.s_[:0])] += 2.2
    return (128 + 10 * features).clip(0, 255).astype(np.uint8).reshape(-1, *SHAPE)


def elsewhere(category, first=100):
    return np.concatenate([crops(camera, category, 10) for camera in range(first, first + 40)])


def toy(kind="branches"):
    """`branches` adds up their odds; `plain` hides them; `density` gives 40 times the log odds, less 300."""
    graph = GraphBuilder("toy")
    op, constant = graph.op, graph.constant
    embedding = graph.reshape(op("Sub", graph.cast("crops", np.float32), constant(128)), -1, WIDTH)
    weights = np.zeros((WIDTH, 2))
    weights[CUES["mask"], 0] = weights[CUES["replay"], 1] = 0.04
    odds = op("Exp", op("Gemm", embedding, constant(weights), constant([-3.5, -3.5])))
    total = op("ReduceSum", odds, constant([1], np.int64), keepdims=0)
    score, each = (op("Reciprocal", op("Add", value, constant(1))) for value in (total, odds))
    if kind == "density":
        score = op("Sub", op("Mul", op("Log", total), constant(-40)), constant(300))
    outputs = {"score": (score, ["n"]), "embedding": (embedding, ["n", WIDTH])}
    proto = graph.model(
        {"crops": ["n", *SHAPE]}, outputs | ({"attack_scores": (each, ["n", 2])} if kind == "branches" else {})
    )
    proto.graph.input[0].type.tensor_type.elem_type = onnx.TensorProto.UINT8
    card = card_for(
        Cropping(size=16), threshold=-300 if kind == "density" else 0.5, attack_families=FAMILIES * (kind == "branches")
    )
    model, names = Model(with_card(proto, card), threads=1), ["bona_fide", *FAMILIES]
    base = model.infer(np.concatenate([elsewhere(name, first=200) for name in names]), model.outputs)
    Memory.of(Measured.of(base), np.repeat(names, 400)).store(proto)
    return model.revised(card, proto, threads=1)


@pytest.fixture(scope="module")
def model():
    return toy()


def shown(pixels, attack_type=""):
    return [Capture(crop, not attack_type, attack_type) for crop in pixels]


def scores(model, pixels):
    return model.infer(pixels, ["score"])["score"]


def accepted(model, pixels):
    return (scores(model, pixels) >= model.card.threshold).mean()


def assert_unharmed(model, adapted):
    assert accepted(adapted, elsewhere("bona_fide")) >= accepted(model, elsewhere("bona_fide")) - 0.02
    for family in FAMILIES:
        assert accepted(adapted, elsewhere(family)) <= accepted(model, elsewhere(family)) + 0.02


@pytest.mark.parametrize("kind", ["branches", "plain", "density"])
def test_a_rejected_camera_is_let_in_and_others_are_unharmed(kind):
    model, later = toy(kind), crops(1, count=100, like_a_screen=1.2, seed=1)
    result = adapt_crops(model, shown(crops(1, like_a_screen=1.2)))
    onnx.checker.check_model(result.model.content, full_check=True)
    assert accepted(model, later) < 0.5 and accepted(result.model, later) > 0.8
    assert result.after["bpcer"] < result.before["bpcer"] and result.model.card.threshold == model.card.threshold
    assert_unharmed(model, result.model)


def test_letting_a_camera_past_one_branch_leaves_the_others_standing(model):
    adapted, masks = (
        adapt_crops(model, shown(crops(1, like_a_screen=1.2))).model,
        crops(1, "mask", 200, like_a_screen=1.2),
    )
    before, after = (each.infer(masks, ["attack_scores"])["attack_scores"].mean(axis=0) for each in (model, adapted))
    assert after[1] > before[1] + 0.2 and accepted(adapted, masks) <= 0.02


@pytest.mark.parametrize("kind", ["branches", "plain", "density"])
def test_attacks_that_passed_are_stopped_and_others_are_unharmed(kind):
    model, faces, screens = toy(kind), crops(2, like_a_screen=-1.2), crops(2, "replay", 120, like_a_screen=-1.2)
    adapted = adapt_crops(model, shown(faces) + shown(screens[:20], "replay")).model
    assert accepted(model, screens[20:]) > 0.4 and accepted(adapted, screens[20:]) < accepted(model, screens[20:]) / 2
    assert accepted(adapted, crops(2, count=100, like_a_screen=-1.2, seed=1)) > 0.9
    assert_unharmed(model, adapted)


def test_a_change_that_would_cost_much_elsewhere_is_held_back_unless_allowed(model, monkeypatch):
    monkeypatch.setattr("facepad.adaptation.refit.STIFFNESS", 0.01)
    # These cameras are among the remembered ones, whose screens look just like these captures.
    captures = shown(np.concatenate([crops(camera, count=10, like_a_screen=2) for camera in range(200, 210)]))
    careful, bold = (adapt_crops(model, captures, max_increase=bound, trust_labels=True) for bound in (0.002, 1))
    screens = elsewhere("replay", first=200)
    assert "held back" in careful.warnings[0] and "held back" not in " ".join(bold.warnings)
    assert accepted(careful.model, screens) < accepted(bold.model, screens) / 2


def test_the_estimated_cost_is_what_the_remembered_cameras_then_meet(model):
    memory = Memory.stored_in(onnx.load_from_string(model.content))
    weights = np.random.default_rng(0).normal(0, 0.08, (WIDTH, 2)) * (np.arange(WIDTH) >= 16)[:, None]
    refit = Refit(memory, Scale(0.5, None), weights, np.full(2, -9), np.full(2, 9))
    feeds = {"embedding": "embedding", "earlier": "score", "branches": "attack_scores"}
    changed = model.revised(model.card, extend(onnx.load_from_string(model.content), refit.graph(2), feeds))
    for name, rate in refit.costs().items():
        share = accepted(changed, elsewhere(name, first=200))
        assert 0.03 < rate["after"] == pytest.approx(1 - share if name == "bona_fide" else share, abs=0.05)


def test_swapped_labels_are_refused_unless_trusted(model):
    swapped = shown(crops(3, "replay")) + shown(crops(3), "replay")
    with pytest.raises(InputError, match="look swapped: the model accepts 20 of the 20 attacks"):
        adapt_crops(model, swapped)
    with pytest.raises(InputError, match="score as attacks commonly do"):
        adapt_crops(model, shown(crops(3, "replay")))
    assert adapt_crops(model, swapped, trust_labels=True).before["bpcer"] == 1


def test_clear_attacks_among_the_bona_fide_captures_stay_out(model):
    wrong = crops(1, "mask", 3, like_a_screen=2)
    result = adapt_crops(model, shown(wrong) + shown(crops(1, like_a_screen=0.9)))
    assert accepted(result.model, wrong) == 0 and "capture 3" in result.warnings[0]


def test_adapting_is_repeatable_and_again_keeps_the_first_camera(model):
    first, second = (crops(camera, count=120, like_a_screen=1.2) for camera in (1, 4))
    once = adapt_crops(model, shown(first[:20])).model
    assert adapt_crops(model, shown(first[:20]), jobs=1).model.content == once.content
    twice = adapt_crops(once, shown(second[:20])).model
    assert accepted(once, second[20:]) < 0.6 and min(accepted(twice, each[20:]) for each in (first, second)) > 0.8
    assert set(twice.outputs) == set(model.outputs)


def test_the_last_captures_of_each_kind_are_measured_and_not_fitted(model):
    first, last = crops(1, count=15, like_a_screen=0.8), crops(5, count=5, like_a_screen=2)
    result = adapt_crops(model, shown(first) + shown(crops(1, "replay", 4), "replay") + shown(last))
    assert result.after["bpcer"] == 1 and result.model.card.training_data.counts == {"bona_fide": 15, "replay": 3}
    assert result.after["counts"]["bona_fide"]["total"] == 5


def test_the_file_keeps_statistics_that_do_not_grow_with_the_captures(model):
    few, many = (len(adapt_crops(model, shown(crops(1, count=count))).model.content) for count in (10, 100))
    assert abs(many - few) < 100


@pytest.mark.parametrize("poison", [np.nan, np.inf])
def test_a_score_that_is_not_finite_stays_so(model, poison):
    graph = GraphBuilder("poison")
    spoilt = graph.op("Where", graph.op("Less", "x", graph.constant(1e-4)), graph.constant(poison), "x")
    joined = extend(
        onnx.load_from_string(model.content), graph.model({"x": ["n"]}, {"score": (spoilt, ["n"])}), {"x": "score"}
    )
    model, glaring = model.revised(model.card, joined), crops(1, count=5, like_a_screen=6)
    assert not np.isfinite(scores(adapt_crops(model, shown(glaring[:1]) + shown(crops(1))).model, glaring)).any()
    with pytest.raises(InputError, match="no usable score"):
        adapt_crops(model, shown(glaring))


def test_unfit_captures_and_models_are_refused(model):
    with pytest.raises(InputError, match=r"at least 5 bona fide .* there are 4"):
        adapt_crops(model, shown(crops(1, count=4)) + shown(crops(1, "replay"), "replay"))
    with pytest.raises(InputError, match=r"Model\.crop"):
        adapt_crops(model, shown(crops(1)[:, 0]))
    with pytest.raises(InputError, match="a fraction"):
        adapt_crops(model, shown(crops(1)), max_increase=2)
    with pytest.raises(InputError, match="facepad calibrate"):
        adapt_crops(conv_model(descriptor="lbp"), shown(crops(1)))


def write_crops(folder, pixels):
    folder.mkdir(parents=True)
    for number, crop in enumerate(pixels, 1):
        cv2.imwrite(str(folder / f"{number}.png"), crop[0, ..., ::-1])


@pytest.fixture
def camera(model, tmp_path):
    """A model file, and class folders of aligned crops whose live faces it often rejects."""
    write_crops(tmp_path / "data" / "live", crops(1, count=24, like_a_screen=1.2))
    write_crops(tmp_path / "data" / "replay", crops(1, "replay", 8, like_a_screen=1.2))
    model.save(tmp_path / "model.onnx")
    return tmp_path / "data", "--model", tmp_path / "model.onnx", "-o", tmp_path / "new.onnx", "--aligned"


def test_the_command_saves_the_model_that_it_measured(run, camera):
    status, output, _ = run("adapt", *camera, "--json")
    printed, adapted = json.loads(output), facepad.load(camera[4])
    rejected = [not adapted.check(camera[0] / "live" / f"{number}.png", aligned=True) for number in range(19, 25)]
    assert status == 0 and printed["before"]["bpcer"] > printed["after"]["bpcer"] == pytest.approx(np.mean(rejected))
    assert set(printed["elsewhere"]) == {"bona_fide", *FAMILIES} and "replay" in adapted.card.notes[-1]


def test_the_command_prints_the_cost_elsewhere_and_needs_no_torch(camera):
    code = "import sys; sys.modules['torch'] = None; from facepad.cli import main; main()"
    done = subprocess.run([sys.executable, "-c", code, "adapt", *camera], capture_output=True, text=True, check=True)
    assert "Estimated on other cameras: live faces rejected from" in " ".join(done.stdout.split())


def test_a_video_is_bona_fide_only_when_the_user_says_so_and_a_model_without_memory_adapts(run, camera, tmp_path):
    conv_model().save(camera[2])
    video = write_video(tmp_path / "me.mp4", swaying(*[live()] * 8))
    arguments = "adapt", video, *camera[1:5]
    status, _, error = run(*arguments)
    assert status == 2 and "--all-bona-fide" in error and not camera[4].exists()
    status, output, _ = run(*arguments, "--all-bona-fide", "--json")
    adapted = facepad.load(camera[4])
    assert status == 0 and "keeps no statistics" in json.loads(output)["warnings"][0]
    assert adapted.check(live(), color="rgb") and not adapted.check(screen(), color="rgb")


def test_the_flag_takes_an_unlabelled_folder_and_never_overrules_a_label(run, camera, tmp_path):
    write_crops(tmp_path / "photos", crops(1, count=6))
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


def test_a_large_set_is_sampled_from_start_to_end(model, camera, monkeypatch):
    monkeypatch.setattr(gathering, "MOST_CAPTURES", 9)
    files = {"color": camera[0] / "live" / "1.png"}
    samples = [Sample(files, True, subject=str(row // 1000), aligned=True) for row in range(8001)]
    captures, remarks = gathering.gather_captures(model, samples, jobs=1)
    assert [int(capture.origin.sample.subject) for capture in captures] == list(range(9))
    assert "Used 9 of the 8,001 files" in remarks[0]


def test_the_eval_split_is_never_fitted(model, camera):
    samples = [Sample({"color": file}, True, split="eval", aligned=True) for file in (camera[0] / "live").iterdir()]
    with pytest.raises(InputError, match="never fitted on test data"):
        adapt(model, samples)


@pytest.mark.parametrize("like_a_screen", [0.0, 1.2])
def test_the_refit_is_the_one_that_scipy_finds(model, monkeypatch, like_a_screen):
    captures = shown(crops(1, like_a_screen=like_a_screen)) + shown(crops(1, "replay", like_a_screen=-1), "replay")
    probes = np.concatenate([crops(1, like_a_screen=like_a_screen, seed=1), elsewhere("replay")])
    own = adapt_crops(model, captures, trust_labels=True).model
    monkeypatch.setattr(
        "facepad.adaptation.refit.minimum_of", lambda f, start: minimize(f, start, jac=True, method="L-BFGS-B").x
    )
    oracle = adapt_crops(model, captures, trust_labels=True).model
    scores, expected, earlier = (each.infer(probes, ["score"])["score"] for each in (own, oracle, model))
    assert np.abs(scores - expected).max() < 1e-4 < 0.05 < np.abs(scores - earlier).max()
