import cv2
import numpy as np
import pytest
from skimage.data import astronaut
from toys import BOX, LANDMARKS

from facepad.augmentation.variants import VARIANTS, crops_of
from facepad.branches.trunk import SIZE, VIEWS
from facepad.faces import Cropping, Face, Scene, cut_scene, cut_views
from facepad.faces.face import region

FACE = Face(BOX, LANDMARKS)
HOST = cut_scene(astronaut(), FACE)
TIGHT = Scene(region(astronaut(), (170, 60, 110, 120)), FACE.moved(1, (-170, -60)))
GREEN = Scene((HOST.picture * (0.1, 1, 0.1)).astype(np.uint8), HOST.face)


@pytest.mark.parametrize("kind", VARIANTS)
@pytest.mark.parametrize("channel", ["color", "gray", "infrared"])
def test_a_variant_follows_its_seed_and_leaves_its_parents_alone(kind, channel):
    cropping, kept = Cropping(channels=(channel,), size=SIZE, views=VIEWS), HOST.picture.copy()
    for parents in ((HOST, TIGHT), (TIGHT, HOST)):
        first, again, other = (
            crops_of(VARIANTS[kind].scene(*parents, np.random.default_rng(seed)), cropping) for seed in (0, 0, 1)
        )
        assert first.shape == cropping.shape and (first == again).all() and (first != other).any()
    assert (HOST.picture == kept).all()


@pytest.mark.parametrize("kind", ["cutout", "paper_head"])
def test_a_paper_mask_covers_the_face_with_the_victims_and_leaves_the_room(kind):
    gray = Scene(np.full_like(HOST.picture, 128), HOST.face)
    for seed in range(8):
        made = VARIANTS[kind].make(gray, GREEN, np.random.default_rng(seed))
        x, y = made.face.landmarks.mean(axis=0).astype(int)
        assert made.picture[y - 30 : y + 30, x - 30 : x + 30].std() > 8
        assert np.abs(made.picture[-10:, :10].astype(int) - 128).max() <= 2


def test_the_surroundings_are_the_frames_own_pixels_cut_off_and_stretched():
    picture = cv2.GaussianBlur(astronaut()[:260, 130:], (0, 0), 2)
    face = FACE.moved(1, (-130, 0))
    right = round(face.landmarks.mean(axis=0)[0] + 1.7 * face.side)
    expected = cv2.resize(picture[:, :right], (SIZE, SIZE), interpolation=cv2.INTER_AREA)
    assert np.abs(cut_views(picture, face, Cropping(size=SIZE, views=VIEWS))[1].astype(int) - expected).mean() < 2
