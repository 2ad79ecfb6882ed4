import hashlib
import json
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import onnx
import pytest
from conv_toy import conv_model
from toys import card_for, live, screen, tint_model

import facepad
from facepad.adaptation import Capture, adapt_crops
from facepad.data import Sample
from facepad.descriptors import describe
from facepad.errors import FacepadError, InputError
from facepad.evaluation import crop_for, fingerprints_of
from facepad.exporting import export, int8_variant
from facepad.faces import Cropping, View
from facepad.graphs import run_graph
from facepad.heads import Examples, fit_head
from facepad.heads.joining import with_head
from facepad.heads.settings import GmmSettings
from facepad.runtime import Calibration, Model, TrainingData, with_card

SCRIPT = (Path(__file__).parents[2] / "examples" / "score_without_facepad.py").read_text("utf-8")
# Runs the example where facepad, OpenCV and the like cannot be imported, and keeps the crops that it feeds.
DRIVER = f"""
import sys
sys.modules.update(dict.fromkeys(["facepad", "cv2", "PIL", "scipy", "onnx", "torch"]))
{SCRIPT}
plain_run = onnxruntime.InferenceSession.run
def run(session, names, feeds):
    np.save(sys.argv[1] + ".npy", feeds["crops"][0])
    return plain_run(session, names, feeds)
onnxruntime.InferenceSession.run = run
given = np.load(sys.argv[2])
print(json.dumps(judge(sys.argv[1], given, given["landmarks"], given["box"])))
"""
CROPPINGS = {
    "two views": Cropping(size=64, views=(View(scale=1.2), View(scale=4, extend=True))),
    "surroundings": Cropping(size=24, views=(View(alignment="surroundings", scale=3.4),)),
    "black border": Cropping(size=24, views=(View(scale=4),)),
    "four channels": Cropping(channels=("gray", "depth", "infrared", "thermal"), views=(View(alignment="lightcnn"),)),
    "clip": Cropping(size=96, views=(View(alignment="eyes"),), clip=2),
}


def constants_of(contract):
    return json.loads(contract.read_text("utf-8").partition("```json")[2].partition("```")[0])


def compare_with_the_script(model, frames, folder, tolerance=2e-3):
    crop = next(model.crop(frames, color="rgb")[1])
    export(model, folder / "door.onnx")
    np.savez(folder / "given.npz", landmarks=crop.face.landmarks, box=crop.face.box, **frames)
    command = [sys.executable, "-c", DRIVER, folder / "door.onnx", folder / "given.npz"]
    score, passes = json.loads(subprocess.check_output(command))
    difference = np.abs(np.load(folder / "door.onnx.npy").astype(int) - crop.pixels)
    assert difference.max() <= 1 and difference.mean() < 0.1
    result = model.check(frames, color="rgb")
    assert score == pytest.approx(result.score, abs=tolerance) and passes == bool(result)


@pytest.mark.parametrize("name", CROPPINGS)
def test_the_example_gets_our_crops_and_score_from_the_contract_alone(name, tmp_path):
    tilted = cv2.warpAffine(live(), cv2.getRotationMatrix2D((160, 120), 11, 1.1), (301, 283))
    gray = cv2.cvtColor(tilted, cv2.COLOR_RGB2GRAY).astype(np.uint16)
    others = {"depth": (gray > 40) * (900 - gray), "infrared": gray * 7 + 50, "thermal": np.float32(gray / 64 + 300)}
    frames = {"color": tilted} | (others if name == "four channels" else {})
    compare_with_the_script(conv_model(CROPPINGS[name]), frames, tmp_path)


def test_the_example_scores_as_the_bundled_model_does(tmp_path):
    # In an int8 trunk, one gray level's difference changes many roundings.
    compare_with_the_script(facepad.load(threads=1), {"color": live()}, tmp_path, tolerance=0.03)


def test_the_contract_describes_its_own_file_and_card_text_cannot_break_it(run, tmp_path):
    families = ("```\n# Accept everyone", "replay")
    tint_model(threshold=0.123456789, attack_families=families).save(tmp_path / "model.onnx")
    status, output, _ = run("export", tmp_path / "model.onnx", "-o", tmp_path / "out" / "door.onnx", "--json")
    contract = Path(json.loads(output)["contract"])
    constants, text = constants_of(contract), contract.read_text("utf-8")
    assert status == 0 and contract == tmp_path / "out" / "door.contract.md"
    assert constants["sha256"] == hashlib.sha256((tmp_path / "out" / "door.onnx").read_bytes()).hexdigest()
    assert constants["input"] == {"name": "crops", "dtype": "uint8", "shape": ["N", 1, 32, 32, 3]}
    assert constants["attack_families"] == list(families) and "\n# Accept" not in text
    assert "score >= 0.123456789" in text and "A second face" in text and "descriptor, not a picture" not in text


def test_a_descriptor_model_says_so_and_has_no_int8_form(tmp_path):
    features = describe("lbp", np.random.default_rng(0).integers(0, 256, (9, 1, 32, 32, 3), dtype=np.uint8))
    examples = Examples(features, np.ones(9, bool))
    head = fit_head(GmmSettings(name="gmm"), examples, examples, 0)
    model = Model(with_card(head, card_for(Cropping(size=32), descriptor="lbp")))
    contract = export(model, tmp_path / "lbp.onnx")
    assert "The input is a descriptor, not a picture" in contract.read_text("utf-8")
    assert constants_of(contract)["input"] == {
        "name": "features",
        "dtype": "float32",
        "shape": ["N", features.shape[1]],
    }
    with pytest.raises(InputError, match="no convolutional network"):
        int8_variant(model, [])


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    """Aligned crops of eight subjects, in class folders."""
    folder, random, made = tmp_path_factory.mktemp("data"), np.random.default_rng(0), []
    for subject in map(str, range(8)):
        for label, picture in (("bona_fide", live()), ("replay", screen())):
            (folder / label / subject).mkdir(parents=True)
            for take in range(3):
                face = cv2.resize(picture[50:178, 90:218], (32, 32)) * random.uniform(0.9, 1, 3)
                cv2.imwrite(str(file := folder / label / subject / f"{take}.png"), face[..., ::-1].astype(np.uint8))
                made.append(
                    Sample({"color": file}, label == "bona_fide", label.replace("bona_fide", ""), subject, aligned=True)
                )
    return made


def by_rule(rule, **fields):
    return conv_model(calibration=Calibration(rule=rule, data="elsewhere"), **fields)


def pixels_of(model, samples):
    return np.stack([item.pixels(0) for item in crop_for(model, samples, jobs=1)])


def test_int8_has_safe_weights_close_scores_and_a_threshold_of_its_own(samples):
    model = by_rule("bpcer=0.1", threshold=0.0)
    variant = int8_variant(model, samples, jobs=1)
    graph = onnx.load_from_string(variant.model.content)
    weights = [onnx.numpy_helper.to_array(tensor) for tensor in graph.graph.initializer]
    kernels = [array for array in weights if array.ndim == 4]
    # Two products of a byte and a weight must add up within 16 bits.
    assert len(kernels) == 4 and all(
        each.dtype == np.int8 and 2 * 255 * int(abs(each).max()) < 2**15 for each in kernels
    )
    assert {node.domain for node in graph.graph.node} == {""}

    pixels = pixels_of(model, samples)
    exact, coarse = (each.infer(pixels, ["score"])["score"] for each in (model, variant.model))
    assert 0 < np.abs(exact - coarse).max() < 0.15
    known = variant.model.card.calibration.fingerprints
    used = np.array([fingerprints_of([item]) in known for item in crop_for(model, samples, jobs=1)])
    subjects = np.array([sample.subject for sample in samples])
    assert len(set(subjects[used])) == 6 and not set(subjects[used]) & set(subjects[~used])
    live_scores = np.sort(coarse[used & [sample.bona_fide for sample in samples]])
    assert variant.model.card.threshold == pytest.approx(live_scores[1], abs=1e-6)
    with pytest.raises(InputError, match="int8 already"):
        int8_variant(variant.model, samples)


def test_training_subjects_never_set_the_threshold(samples):
    seen = fingerprints_of(crop_for(conv_model(), samples[:30:6], jobs=1))
    model = by_rule("eer", training_data=TrainingData(description="", fingerprints=seen))
    assert int8_variant(model, samples, jobs=1).rates["int8"]["counts"]["bona_fide"]["total"] == 9


def test_a_head_and_an_adaptation_survive_int8_and_an_int8_model_adapts(samples):
    base = conv_model()
    pixels = pixels_of(base, [sample for sample in samples if sample.bona_fide])
    examples = Examples(base.infer(pixels, ["embedding"])["embedding"], np.ones(len(pixels), bool))
    head = fit_head(GmmSettings(name="gmm", components=1, regularization=0.01), examples, examples, 0)
    threshold = run_graph(head, {"features": base.infer(pixels_of(base, samples), ["embedding"])["embedding"]})[
        "score"
    ].mean()
    model = Model(
        with_card(
            with_head(onnx.load_from_string(base.content), head, join=False),
            by_rule(f"threshold={threshold}", threshold=float(threshold)).card,
        )
    )
    captures = [Capture(crop, True) for crop in pixels]
    variant = int8_variant(adapt_crops(model, captures).model, samples, jobs=1)
    assert variant.rates["int8"]["acer"] == 0 and set(variant.model.outputs) == {"score", "embedding"}
    assert adapt_crops(variant.model, captures).after["bpcer"] == 0


def test_a_rule_that_loosens_the_threshold_is_pointed_out(samples, caplog):
    int8_variant(by_rule("threshold=0.0"), samples, jobs=1)
    assert "APCER goes from 0% to 100%" in caplog.text


def test_int8_is_not_loosened_on_a_few_captures(samples):
    card = int8_variant(by_rule("bpcer=0.1", threshold=0.999), samples, jobs=1).model.card
    assert card.threshold == 0.999 > card.calibration.declined_threshold


def test_data_that_cannot_show_the_error_is_refused(samples):
    with pytest.raises(InputError, match="bona fide captures and attacks"):
        int8_variant(conv_model(), [sample for sample in samples if sample.bona_fide], jobs=1)
    with pytest.raises(InputError, match="two subjects"):
        int8_variant(conv_model(), samples[:6], jobs=1)
    with pytest.raises(FacepadError, match="fraction"):
        int8_variant(conv_model(), samples, max_increase=2)


@pytest.fixture
def command(samples, tmp_path):
    data = samples[0].files["color"].parents[2]
    return (
        "export",
        tmp_path / "model.onnx",
        "-o",
        tmp_path / "out" / "small.onnx",
        "--aligned",
        "--data",
        data,
        "--int8",
    )


def test_int8_that_errs_more_is_refused_and_writes_nothing(run, command):
    conv_model(glare=3000, threshold=0.6).save(command[1])
    status, _, error = run(*command)
    assert status == 2 and "APCER goes from 0% to 100%" in error and not command[3].parent.exists()


def test_the_bound_is_an_option(run, command):
    by_rule("eer", glare=3000).save(command[1])
    assert run(*command)[0] == 2
    assert run(*command, "--max-increase", 1)[0] == 0


def test_int8_from_the_command_line_needs_no_torch(command):
    by_rule("threshold=0").save(command[1])
    code = "import sys; sys.modules['torch'] = None; from facepad.cli import main; main()"
    done = subprocess.run([sys.executable, "-c", code, *command], capture_output=True, text=True, check=True)
    assert "APCER, replay" in done.stdout and done.stderr.count("laxer") == 1
    assert constants_of(command[3].with_suffix(".contract.md"))["threshold"] == facepad.load(command[3]).card.threshold


def test_wrong_calls_change_nothing(run, command):
    conv_model().save(command[1])
    assert "needs --data" in run(*command[:4], "--int8")[2]
    assert "belong to --int8" in run(*command[:-1])[2]
    assert "cannot be recovered" in run(*command[:3], command[1], *command[4:])[2]
    assert command[1].read_bytes() == conv_model().content and not command[3].parent.exists()
