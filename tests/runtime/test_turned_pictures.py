import cv2
import pytest
from skimage.data import astronaut
from toys import jpeg, tint_model

from facepad.runtime import Model

ACCEPTS_ANY_SCORE = tint_model(threshold=0).content
AROUND_THE_FACE = (100, 100, 100, 100)


def turned(degrees):
    """The portrait, turned about its face, which stays in the middle."""
    centred = cv2.getRectSubPix(astronaut(), (300, 300), (224, 121))
    return jpeg(cv2.warpAffine(centred, cv2.getRotationMatrix2D((150, 150), degrees, 1), (300, 300)))


@pytest.mark.parametrize("degrees", [65, 90, 135, 180, 270])
@pytest.mark.parametrize(
    ("detector", "box"),
    [("blazeface", None), ("blazeface", AROUND_THE_FACE), ("mtcnn", None), ("box", AROUND_THE_FACE)],
)
def test_a_turned_picture_gets_advice_and_no_score(detector, box, degrees):
    result = Model(ACCEPTS_ANY_SCORE, detector=detector).check(turned(degrees), box=box)
    assert (result.verdict, result.reason, result.score) == ("undetermined", "not_upright", None)
    assert "Turn the picture" in result.advice


@pytest.mark.parametrize("degrees", [-25, 0, 25])
@pytest.mark.parametrize("detector", ["blazeface", "mtcnn"])
def test_a_tilted_head_is_judged(detector, degrees):
    assert Model(ACCEPTS_ANY_SCORE, detector=detector).check(turned(degrees)).verdict == "bona_fide"


@pytest.mark.parametrize("detector", ["blazeface", "mtcnn"])
def test_following_a_turned_face_never_makes_it_upright(detector):
    stream = Model(ACCEPTS_ANY_SCORE, detector=detector).stream()
    assert {stream.check(turned(180)).reason for _ in range(6)} == {"not_upright"}
