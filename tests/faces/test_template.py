import cv2
import numpy as np
import pytest
from skimage import data
from toys import BOX, LANDMARKS

from facepad.faces import Face
from facepad.faces.resampling import Pyramid
from facepad.faces.template import Template
from facepad.faces.tracking import Tracker

FACE, PORTRAIT = Face(BOX, LANDMARKS), data.astronaut()


def warped(shift=(0, 0), degrees=0, scale=1):
    matrix = cv2.getRotationMatrix2D(LANDMARKS.mean(axis=0).tolist(), degrees, scale)
    matrix[:, 2] += shift
    return cv2.warpAffine(PORTRAIT, matrix, (512, 512))


def test_a_face_is_followed_further_than_one_frame_reaches_and_does_not_drift():
    template = Template(Pyramid(PORTRAIT), FACE)
    for shift in np.arange(1, 9)[:, None] * (7.3, -2.6):
        face = template.find(Pyramid(warped(shift)))
        assert np.abs(face.landmarks - LANDMARKS - shift).max() < 0.02 * FACE.side
        assert face.box == pytest.approx(np.add(BOX, (*shift, 0, 0)), abs=0.02 * FACE.side)


@pytest.mark.parametrize(
    "picture",
    [
        warped(degrees=10),
        warped(scale=1.15),
        warped(shift=(40, 0)),
        cv2.rectangle(PORTRAIT.copy(), (180, 125), (270, 170), (150, 195, 225), -1),
        np.full_like(PORTRAIT, 128),
        PORTRAIT[:400],
    ],
    ids=["turned", "nearer", "jumped", "covered", "gone", "another size"],
)
def test_any_other_change_is_left_to_the_detector(picture):
    assert Template(Pyramid(PORTRAIT), FACE).find(Pyramid(picture)) is None


def test_a_blank_template_matches_nothing():
    blank = Pyramid(np.full_like(PORTRAIT, 128))
    assert Template(blank, FACE).find(blank) is None
    assert Template(blank, FACE).find(Pyramid(PORTRAIT)) is None


def test_the_detector_is_asked_between_searches_only_when_the_face_changes():
    class Counting:
        refinements = 0

        def detect(self, rgb):
            return [FACE]

        def refine(self, rgb, box):
            self.refinements += 1
            return FACE

    tracker, counts = Tracker(detector := Counting()), []
    for number, picture in enumerate([PORTRAIT, warped((5, 0)), warped(degrees=12), warped((3, 0), 12)]):
        tracker.locate(Pyramid(picture), number / 30)
        counts.append(detector.refinements)
    assert counts == [0, 0, 1, 1]
