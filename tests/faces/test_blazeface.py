import tracemalloc

import cv2
import numpy as np
import pytest
from skimage import data
from toys import BOX, LANDMARKS

from facepad.faces import Face, as_picture, open_detector, overlap
from facepad.faces.blazeface_networks import Mesh, Square
from facepad.faces.quick_blazeface import QuickBlazeFace
from facepad.faces.resampling import Pyramid

SIDE = Face(BOX, LANDMARKS).side


@pytest.fixture(scope="module", params=["blazeface", "blazeface-quick"])
def blazeface(request):
    return open_detector(request.param)


def with_head(picture, side, left, top, turns=0):
    """Paste the portrait's head at a face size of `side`; gives where its upright landmarks then are."""
    scale = side / SIDE
    head = cv2.resize(data.astronaut()[20:220, 130:330], None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    picture[top : top + len(head), left : left + len(head)] = np.rot90(head, turns)
    return (LANDMARKS - (130, 20)) * scale + (left, top)


def test_the_side_and_box_are_those_of_the_portrait(blazeface):
    (face,) = blazeface.detect(data.astronaut())
    assert face.side == pytest.approx(SIDE, rel=0.06)
    assert face.box == pytest.approx(BOX, abs=10)


@pytest.mark.parametrize("box", [BOX, (160, 50, 130, 140), (190, 85, 75, 75)])
def test_landmarks_hardly_depend_on_the_box(blazeface, box):
    (face,) = blazeface.detect(data.astronaut())
    share = 0.03 if isinstance(blazeface, QuickBlazeFace) else 0.02
    assert np.abs(blazeface.refine(data.astronaut(), box).landmarks - face.landmarks).max() < share * SIDE


@pytest.mark.parametrize(("size", "side"), [((640, 480), 48), ((1920, 1080), 70), ((1080, 1920), 70)])
@pytest.mark.parametrize("room", [data.coffee(), np.full((2, 2, 3), 90, np.uint8)], ids=["clutter", "plain wall"])
def test_a_small_face_is_found(blazeface, room, size, side):
    picture = cv2.resize(room, size)
    landmarks = with_head(picture, side, 400, 300)
    (face,) = blazeface.detect(picture)
    assert np.abs(face.landmarks - landmarks).max() < 0.08 * side


@pytest.mark.parametrize(("shape", "left", "top"), [((200, 40_000), 35_010, 10), ((20_000, 1080), 500, 12_900)])
def test_a_long_picture_is_searched_to_its_end_in_little_memory(blazeface, shape, left, top):
    picture = np.full((*shape, 3), 120, np.uint8)
    landmarks = with_head(picture, 85, left, top)
    tracemalloc.start()
    (face,) = blazeface.detect(picture)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.abs(face.landmarks - landmarks).max() < 7
    assert peak < picture.nbytes


def test_a_face_in_a_medical_mask_is_found(blazeface):
    outline = np.array([[183, 116], [225, 112], [268, 119], [260, 155], [224, 176], [189, 152]])
    (face,) = blazeface.detect(cv2.fillPoly(data.astronaut(), [outline], (150, 195, 225)))
    assert np.abs(face.landmarks[:2] - LANDMARKS[:2]).max() < 6


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_turned_face_gets_its_own_landmarks(blazeface, turns):
    (face,) = blazeface.detect(np.rot90(data.astronaut(), turns).copy())
    landmarks = LANDMARKS
    for _ in range(turns):
        landmarks = np.column_stack([landmarks[:, 1], 512 - landmarks[:, 0]])
    assert np.abs(face.landmarks - landmarks).max() < 6


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_turned_second_face_counts(blazeface, turns):
    picture = np.full((480, 640, 3), 120, np.uint8)
    with_head(picture, 150, 0, 50)
    with_head(picture, 110, 380, 100, turns)
    assert [face.is_upright for face in blazeface.detect(picture)] == [True, False]


@pytest.mark.parametrize("room", ["coffee", "rocket", "brick"])
@pytest.mark.parametrize(("first", "second"), [(190, 82), (135, 60), (105, 48)])
def test_a_second_face_that_is_only_just_large_enough_counts(blazeface, room, first, second):
    picture = cv2.resize(as_picture(getattr(data, room)()), (640, 480))
    with_head(picture, first, 0, 20)
    landmarks = with_head(picture, second, 455, 200)
    _, smaller = blazeface.detect(picture)
    assert np.abs(smaller.landmarks - landmarks).max() < 0.1 * second


@pytest.mark.parametrize("name", ["chelsea", "coffee", "rocket", "brick", "coins"])
def test_animals_and_things_have_no_face(blazeface, name):
    assert blazeface.detect(as_picture(getattr(data, name)())) == []


@pytest.mark.parametrize("grain", [1, 8, 40])
def test_noise_has_no_face(blazeface, grain):
    noise = np.random.default_rng(0).integers(0, 256, (480 // grain, 640 // grain, 3), np.uint8)
    assert blazeface.detect(cv2.resize(noise, (640, 480))) == []


def test_a_box_cannot_conjure_a_face(blazeface):
    assert blazeface.refine(data.astronaut(), (60, 300, 100, 100)) is None
    assert blazeface.refine(data.astronaut(), (5000, 0, 100, 100)) is None
    assert overlap(blazeface.refine(data.astronaut(), BOX).box, BOX) > 0.9


def test_the_quick_scans_word_cannot_make_a_lone_face_of_a_doubtful_place(monkeypatch):
    cat, quick = data.chelsea(), open_detector("blazeface-quick")
    doubtful = Mesh(Square(230 + 150j, 200, logit=12), np.zeros(468, complex))
    monkeypatch.setattr(quick, "_search", lambda pyramid, turn: [doubtful])
    assert quick.meshes(Pyramid(cat)) == []
