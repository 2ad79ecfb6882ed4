import cv2
import numpy as np
import pytest
from skimage.data import astronaut
from toys import BOX, LANDMARKS, live

from facepad.errors import InputError
from facepad.faces import BlazeFace, Face, Mtcnn, open_detector
from facepad.faces.resampling import Pyramid
from facepad.faces.tracking import Tracker


@pytest.fixture(scope="module", params=[BlazeFace, Mtcnn])
def detector(request):
    return request.param()


@pytest.mark.parametrize("scale", [0.6, 1, 3])
def test_landmarks_land_on_the_portraits_features(detector, scale):
    (face,) = detector.detect(cv2.resize(astronaut(), None, fx=scale, fy=scale))
    assert np.abs(face.landmarks / scale - LANDMARKS).max() < 6


@pytest.mark.parametrize(("contrast", "veil"), [(0.08, 120), (0.05, 0)], ids=["haze", "darkness"])
def test_a_face_of_low_contrast_is_found(detector, contrast, veil):
    (face,) = detector.detect((astronaut() * contrast + veil).astype(np.uint8))
    assert np.abs(face.landmarks - LANDMARKS).max() < 6


def test_a_face_that_fills_the_picture_is_found(detector):
    x, y, width, height = BOX
    assert len(detector.detect(cv2.resize(astronaut()[y : y + height, x : x + width], None, fx=2, fy=2))) == 1


@pytest.mark.parametrize(("share", "faces"), [(1, 2), (0.5, 2), (0.25, 1)])
def test_a_second_face_counts_only_when_sizeable(detector, share, faces):
    picture = np.full((480, 800, 3), 120, np.uint8)
    head = cv2.resize(astronaut()[20:220, 130:330], (400, 400))
    other = cv2.resize(head, None, fx=share, fy=share, interpolation=cv2.INTER_AREA)
    picture[:400, :400], picture[: len(other), 400 : 400 + len(other)] = head, other
    assert len(detector.detect(picture)) == faces


@pytest.mark.parametrize("shape", [(1, 1), (3, 900), (900, 3), (23, 23), (24, 25)])
def test_slivers_have_no_face(detector, shape):
    assert detector.detect(np.full((*shape, 3), 90, np.uint8)) == []


class CountingDetector:
    searches = 0

    def detect(self, rgb):
        self.searches += 1
        return [Face.filling(BOX)]

    def refine(self, rgb, box):
        return Face.filling(box)


@pytest.mark.parametrize(("seconds_apart", "searches"), [(1 / 30, 4), (0.5, 20)])
def test_tracking_searches_every_few_frames_and_whenever_frames_are_far_apart(seconds_apart, searches):
    detector = CountingDetector()
    tracker = Tracker(detector)
    for number in range(20):
        tracker.locate(Pyramid(live()), number * seconds_apart)
    assert detector.searches == searches


def test_tracking_follows_a_moving_face_and_loses_one_that_left(detector):
    tracker = Tracker(detector)
    for number in range(4):
        (face,) = tracker.locate(Pyramid(np.roll(astronaut(), 8 * number, axis=1)), number / 30)
        assert np.abs(face.landmarks - LANDMARKS - (8 * number, 0)).max() < 6
    assert tracker.locate(Pyramid(np.full_like(astronaut(), 128)), 4 / 30) == []


def test_a_file_that_is_no_detector_is_refused(tmp_path):
    (tmp_path / "yunet.onnx").write_text("not a graph")
    with pytest.raises(InputError, match="YuNet"):
        open_detector(tmp_path / "yunet.onnx")


def test_every_infrared_face_is_found(detector, shared_data):
    files = sorted((shared_data / "infrared" / "bona_fide").iterdir())
    assert {len(detector.detect(cv2.imread(str(file), cv2.IMREAD_COLOR_RGB))) for file in files} == {1}
