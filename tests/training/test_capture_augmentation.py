from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from facepad.augmentation import optics
from facepad.augmentation.backgrounds import refurnished, widened
from facepad.augmentation.capture import augment
from facepad.data import Sample
from facepad.faces import Cropping, Face, Scene, View
from facepad.training.batches import Frames, training_draws

CROPPING = Cropping(size=64, views=(View(scale=1.2, extend=True), View(scale=3.4, extend=True)))


def scene_of(color, box=(90, 60, 100, 100), shape=(240, 360)):
    return Scene(np.full((*shape, 3), color, np.uint8), Face.filling(box))


def test_a_seed_repeats_the_crops_and_the_scenes_stay_unchanged():
    scene, other = scene_of((150, 110, 90)), scene_of((20, 200, 20))
    crops = [augment(scene, True, lambda: other, CROPPING, np.random.default_rng(seed)) for seed in [*range(20), 0]]
    assert np.array_equal(crops[0], crops[-1])
    assert len({crop.tobytes() for crop in crops}) == 20
    assert (scene.picture == (150, 110, 90)).all() and (other.picture == (20, 200, 20)).all()


def test_the_views_follow_the_face_through_every_mirror_crop_and_resize():
    scene = scene_of(60, box=(40, 90, 130, 130))
    cv2.circle(scene.picture, (105, 155), 20, (255, 255, 255), -1)
    for seed in range(60):
        face_view = augment(scene, seed % 2 == 0, lambda: scene_of(60), CROPPING, np.random.default_rng(seed))[0]
        middle = face_view[16:48, 16:48].mean(axis=2)
        spot = np.argwhere(middle > (middle.max() + middle.min()) / 2)
        assert np.abs(spot.mean(axis=0) - 15.5).max() < 7 and middle.max() > middle.min() + 60


def test_an_attack_keeps_its_own_background():
    for seed in range(20):
        augment(scene_of(99), False, lambda: pytest.fail("asked for a room"), CROPPING, np.random.default_rng(seed))


@pytest.mark.parametrize(
    ("box", "shape"), [((-5, -5, 60, 70), (56, 48)), ((0, 0, 256, 256), (256, 256)), ((900, 10, 50, 50), (70, 950))]
)
def test_faces_that_fill_the_picture_or_touch_its_edge_give_whole_crops(box, shape):
    scene = scene_of(120, box, shape)
    for seed in range(30):
        crops = augment(scene, True, lambda: scene, CROPPING, np.random.default_rng(seed))
        assert crops.shape == (2, 64, 64, 3) and crops.dtype == np.uint8


def test_another_room_changes_the_background_and_spares_the_face_and_chest():
    scene, changed = scene_of((150, 110, 90)), []
    for seed in range(20):
        picture = refurnished(scene, scene_of((20, 200, 20)), np.random.default_rng(seed)).picture
        assert (picture[80:230, 120:160] == (150, 110, 90)).all()
        changed.append((picture[:100, 260:] != (150, 110, 90)).any())
    assert sum(changed) >= 15


def test_a_widened_scene_reaches_as_far_as_asked_and_keeps_its_face():
    scene = scene_of(0)
    scene.picture[60, 90] = 255
    wide = widened(scene, 3)
    x, y, _, _ = map(round, wide.face.box)
    assert wide.picture.shape[:2] == pytest.approx((600, 600), abs=2) and wide.picture[y, x, 0] == 255


def test_noise_keeps_the_level_and_compression_keeps_the_order_of_colours():
    picture = scene_of((200, 120, 40)).picture
    noise = optics.add_noise(picture, 8, np.random.default_rng(0)) - picture.astype(float)
    assert abs(noise.mean()) < 0.5 and 4 < noise.std() <= 8
    assert optics.compress(picture, 90)[9, 9].tolist() == pytest.approx((200, 120, 40), abs=2)


def test_balancing_gives_each_class_half_and_each_source_the_root_of_its_size():
    kinds = [(True, "big")] * 9 + [(True, "small"), (False, "big"), (False, "big")]
    samples = [Sample({"color": "x.jpg"}, bona_fide, groups={"source": source}) for bona_fide, source in kinds]
    cropped = [SimpleNamespace(sample=sample, cut_positions=[0]) for sample in samples]
    frames = Frames(cropped, SimpleNamespace(cropping=CROPPING, families=()), None)
    assert frames.balanced_chances("source") == pytest.approx([1 / 24] * 9 + [1 / 8, 1 / 4, 1 / 4])
    assert frames.balanced_chances("absent") == pytest.approx([1 / 20] * 10 + [1 / 4, 1 / 4])
    draws = training_draws(12, 100, 20, 0, 1, frames.balanced_chances("source"))
    assert np.mean([number >= 10 for batch in draws for number, _ in batch]) == pytest.approx(0.5, abs=0.04)
