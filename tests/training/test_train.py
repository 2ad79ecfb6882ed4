import contextlib
import shutil
from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tiny_recipes import tiny_settings
from toys import jpeg, live, screen, write_captures, write_video

from facepad import FacepadError, InputError
from facepad.cache import cache_section
from facepad.data import Sample, Split, read_samples, split_samples
from facepad.data.registration import write_registration
from facepad.networks import Network
from facepad.training import load_recipe, train
from facepad.training.fitting import Trainer
from facepad.training.network_graph import export_network

LIVE, SCREEN = jpeg(live()), jpeg(screen())


@pytest.fixture
def tiny(weights_folder):
    return lambda name, *changes: load_recipe(name, [*tiny_settings(name, weights_folder), *changes])


def test_a_network_learns_what_tells_the_classes_apart(tinted, tiny):
    model = train(tiny("resnet50", "training.epochs=3", "training.steps_per_epoch=12"), tinted)
    assert model.check(LIVE) and model.check(SCREEN).verdict == "attack"
    assert model.card.tested_attack_types == ("replay",)


def test_a_seed_repeats_a_run_and_a_killed_run_resumes_to_the_same_model(tinted, tiny, monkeypatch):
    recipe = tiny("mccnn-occl-gmm", "training.epochs=3")
    unbroken = train(recipe, tinted, seed=1)
    assert train(recipe, tinted, seed=2).check(LIVE).score != unbroken.check(LIVE).score

    epochs, run_epoch = [], Trainer.run_epoch

    def killed_once_in_epoch_three(self, epoch):
        epochs.append(epoch)
        if epochs == [1, 2, 3]:
            raise KeyboardInterrupt
        return run_epoch(self, epoch)

    monkeypatch.setattr(Trainer, "run_epoch", killed_once_in_epoch_three)
    with pytest.raises(KeyboardInterrupt):
        train(recipe, tinted, seed=1)
    resumed = train(recipe, tinted, seed=1)
    assert epochs == [1, 2, 3, 3]
    assert resumed.check(LIVE).score == pytest.approx(unbroken.check(LIVE).score, rel=1e-3)
    assert not list(cache_section("checkpoints").iterdir())


def test_damaged_features_in_the_cache_are_computed_again(tinted):
    first = train(load_recipe("lbp-svm"), tinted)
    for entry in cache_section("features").iterdir():
        entry.write_bytes(entry.read_bytes().replace(b"\0\0\0\0", b"\0\0\0\1"))
    assert train(load_recipe("lbp-svm"), tinted).content == first.content


def test_the_best_epoch_on_dev_is_kept(tinted, tiny, monkeypatch):
    after_two = train(tiny("resnet50", "training.epochs=2", "training.schedule=constant"), tinted)
    losses = iter([0.9, 0.2, 0.5] if "Kept epoch 2 of 2." in after_two.card.notes else [0.2, 0.9, 0.5])
    monkeypatch.setattr(Trainer, "measure_dev", lambda self: (next(losses), None))
    after_three = train(tiny("resnet50", "training.epochs=3", "training.schedule=constant"), tinted)
    assert after_three.check(LIVE).score == after_two.check(LIVE).score


def test_a_graph_that_disagrees_with_its_network_is_refused():
    class DependsOnTheBatch(Network):
        def forward(self, crops):
            return {"score": crops.mean((1, 2, 3, 4)) + int(crops.shape[0])}

    with pytest.raises(FacepadError, match="disagrees"):
        export_network(DependsOnTheBatch(), np.zeros((3, 1, 8, 8, 3), np.uint8))


def test_all_unreadable_files_are_listed_before_training(tmp_path):
    write_captures(tmp_path, subjects=3)
    (tmp_path / "bona_fide/s0/0.jpg").write_bytes(LIVE[:2000])
    (tmp_path / "replay/s2/1.jpg").write_text("not a picture")
    with pytest.raises(InputError, match=r"(?s)2 samples cannot be read(?=.*s0.0\.jpg)(?=.*s2.1\.jpg)"):
        train(load_recipe("lbp-svm"), split_samples(read_samples(tmp_path)))


def test_a_copy_of_a_training_file_in_dev_is_a_leak(tinted, tmp_path):
    copy = Sample({"color": shutil.copy(tinted.train[0].name, tmp_path / "copy.jpg")}, True, split="dev")
    with pytest.raises(InputError, match="leaks"):
        train(load_recipe("lbp-svm"), replace(tinted, dev=[*tinted.dev, copy]))


def test_bona_fide_captures_alone_train_a_one_class_recipe_and_no_other(tinted, tiny):
    split = Split(*([sample for sample in side if sample.bona_fide] for side in (tinted.train, tinted.dev)), [], "")
    model = train(tiny("one-class"), split)
    assert model.check(SCREEN).verdict == "attack"
    assert model.card.tested_attack_types == ()
    with pytest.raises(InputError, match="bona fide captures alone"):
        train(tiny("resnet50"), split)


def test_a_rigs_registration_goes_into_the_card_and_is_applied_by_check(tinted, tmp_path):
    corners = np.array([[0, 0], [150, 0], [0, 140], [150, 140]])
    write_registration(rig := tmp_path / "rig.csv", {"infrared": corners}, corners * 2)
    cv2.imwrite(infrared := tmp_path / "infrared.png", live()[::2, ::2, 0].astype(np.uint16) * 9)

    def on_rig(samples):
        return [replace(sample, files={**sample.files, "infrared": infrared}, registration=rig) for sample in samples]

    model = train(load_recipe("mc-lbp-svm"), Split(on_rig(tinted.train), on_rig(tinted.dev), [], ""))
    np.testing.assert_allclose(model.card.cropping.registration.homographies["infrared"], np.diag([2, 2, 1]), atol=1e-4)
    assert model.check({"color": LIVE, "infrared": infrared}).score is not None


def test_videos_train_the_pulse_branch_with_real_depth_that_checks_do_not_need(tmp_path, tiny):
    def sample(number, picture, bona_fide):
        frames = [np.roll(picture, number + step, axis=1) for step in range(5)]
        np.save(depth := tmp_path / f"{number}.npy", np.stack(frames)[..., 0].astype(np.uint16) + 400)
        return Sample(
            {"color": write_video(tmp_path / f"{number}.mp4", frames), "depth": depth},
            bona_fide,
            "" if bona_fide else "replay",
        )

    samples = [sample(number, screen() if number % 2 else live(), not number % 2) for number in range(4)]
    model = train(tiny("auxiliary", "crop.size=48"), Split(samples[:2], samples[2:], [], ""))
    assert (model.card.cropping.channels, model.card.cropping.clip) == (("color",), 5)
    assert any("from the depth channel" in note for note in model.card.notes)
    assert model.check(samples[0].files["color"]).score is not None
    assert model.check(LIVE).score is not None


def test_settings_are_changed_by_dotted_keys():
    recipe = load_recipe("mccnn-bce", ["training.epochs=3", "crop.channels=gray, depth", "families.poster=print"])
    assert (recipe.training.epochs, recipe.crop.channels, recipe.families) == (
        3,
        ("gray", "depth"),
        {"poster": "print"},
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("training.epoch=3", "training.epoch"),
        ("epochs", "key=value"),
        ("threshold=best", "eer"),
        ("name.x=1", "not a table"),
    ],
)
def test_a_wrong_setting_is_named(change, message):
    with pytest.raises(InputError, match=message):
        load_recipe("lbp-svm", [change])


@given(
    st.sampled_from(["crop", "crop.channels", "crop.views", "head", "head.c", "threshold", "network", "training", ""]),
    st.text("[]{}=,.\"'\n -0159aefinx", max_size=8) | st.text(max_size=4),
)
def test_no_setting_gives_a_traceback(key, value):
    with contextlib.suppress(InputError):
        assert load_recipe("lbp-svm", [f"{key}={value}"]).head
