"""Small faces in large pictures, and pictures that are very long."""

import subprocess
import sys

import cv2
import numpy as np
import pytest
from toys import live, tint_model

from facepad.errors import InputError
from facepad.faces import Mtcnn, mtcnn, open_detector
from facepad.faces.face import MODELS, TEMPLATE
from facepad.faces.yunet import TILE, YuNet

GROWTH = """
import sys, numpy as np
from facepad.faces import open_detector
peak = lambda: 1024 * int(open("/proc/self/status").read().partition("VmHWM:")[2].split()[0])
detector, picture = open_detector(sys.argv[1]), np.full((int(sys.argv[2]), int(sys.argv[3]), 3), 128, np.uint8)
detector.detect(np.full((1080, 1920, 3), 128, np.uint8))
before = peak()
detector.detect(picture)
print(peak() - before)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")
@pytest.mark.parametrize("name", ["blazeface", "mtcnn"])
@pytest.mark.parametrize(("height", "width"), [(100, 20_000), (20_000, 1080)])
def test_memory_follows_the_pixel_count(name, height, width):
    growth = int(subprocess.check_output([sys.executable, "-c", GROWTH, name, str(height), str(width)]))
    assert growth < 40e6 + 8 * height * width


@pytest.mark.parametrize("axis", [0, 1])
def test_mtcnn_finds_in_strips_what_it_finds_in_one_piece(monkeypatch, axis):
    picture = np.concatenate([live() * 0, live(), live()[:, ::-1]], axis=axis)
    found = []
    for strip in (10**6, 16):
        monkeypatch.setattr(mtcnn, "STRIP", strip)
        found.append([face.box for face in Mtcnn().detect(picture)])
    assert len(found[0]) == 2 and np.allclose(*found, atol=0.01)


class SquareFinder:
    """Stands in for YuNet's weights, which are not shipped: a face is a white square of 20 to 300 pixels."""

    def setInputSize(self, size):
        assert max(size) <= TILE

    def detect(self, bgr):
        _, _, parts, _ = cv2.connectedComponentsWithStats((bgr[..., 0] > 127).astype(np.uint8))
        return 1, [
            [x, y, width, height, *(TEMPLATE * width + (x + width / 2, y + height / 2)).ravel(), 0.9]
            for x, y, width, height, _ in parts[1:]
            if 20 <= width <= 300 and abs(width - height) <= 2
        ]


@pytest.mark.parametrize(
    ("shape", "squares"),
    [
        ((1080, 1920), [(1240, 500, 70)]),
        ((1080, 1920), [(100, 100, 150), (1500, 800, 70)]),
        ((1080, 1920), [(300, 50, 900)]),
        ((20_000, 1080), [(200, 12_345, 600)]),
        ((100, 30_000), [(29_000, 10, 70)]),
    ],
)
def test_yunet_finds_each_face_once_at_any_size(monkeypatch, shape, squares):
    monkeypatch.setattr(cv2, "FaceDetectorYN", type("Maker", (), {"create": lambda *_: SquareFinder()}))
    picture = np.zeros((*shape, 3), np.uint8)
    for x, y, side in squares:
        picture[y : y + side, x : x + side] = 255
    boxes = [face.box[:3] for face in YuNet(MODELS / "mtcnn-pnet.onnx").detect(picture)]
    assert len(boxes) == len(squares) and np.allclose(boxes, squares, atol=0.05 * squares[0][2])


def test_another_onnx_file_in_yunets_place_is_refused(tmp_path):
    tint_model().save(tmp_path / "toy.onnx")
    for file in [tmp_path / "toy.onnx", *MODELS.glob("*.onnx")]:
        with pytest.raises(InputError, match="YuNet file that OpenCV can run"):
            open_detector(file)
