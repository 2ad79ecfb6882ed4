"""Why a capture cannot be judged, and what the person at the camera can do about it."""

from enum import StrEnum

import cv2
import numpy as np

from facepad.faces.face import Face, overlap, region
from facepad.faces.monochrome import is_tinted


class Reason(StrEnum):
    NO_FACE = "no_face"
    MULTIPLE_FACES = "multiple_faces"
    FACE_TOO_SMALL = "face_too_small"
    FACE_CUT_OFF = "face_cut_off"
    TOO_CLOSE = "too_close"
    NOT_UPRIGHT = "not_upright"
    TOO_DARK = "too_dark"
    TOO_BRIGHT = "too_bright"
    BLURRED = "blurred"
    NO_COLOR = "no_color"
    MISSING_CHANNEL = "missing_channel"
    DEAD_CHANNEL = "dead_channel"
    TOO_FEW_FRAMES = "too_few_frames"
    FACE_CHANGED = "face_changed"
    FROZEN = "frozen"
    STALE = "stale"
    INTERRUPTED = "interrupted"
    NON_FINITE_SCORE = "non_finite_score"
    UNREADABLE = "unreadable"

    @property
    def advice(self) -> str:
        return _ADVICE[self]


_ADVICE = {
    Reason.NO_FACE: "Look straight at the camera, with your head upright.",
    Reason.MULTIPLE_FACES: "Make sure that only one face is in view.",
    Reason.FACE_TOO_SMALL: "Move closer to the camera.",
    Reason.FACE_CUT_OFF: "Move to the middle, so that your whole face is in view.",
    Reason.TOO_CLOSE: "Move back, so that your shoulders and the room are in view.",
    Reason.NOT_UPRIGHT: "Turn the picture or the camera, so that your head is upright.",
    Reason.TOO_DARK: "Add light to your face.",
    Reason.TOO_BRIGHT: "Move out of the direct light.",
    Reason.BLURRED: "Hold still, and clean the lens if this goes on.",
    Reason.NO_COLOR: "Use a colour picture: this one is gray or of one tint, and the model needs colour.",
    Reason.MISSING_CHANNEL: "Give every channel that the model was trained on; `facepad info` lists them.",
    Reason.DEAD_CHANNEL: "A sensor gave no reading of the face. Check that it is on, uncovered and in range.",
    Reason.TOO_FEW_FRAMES: "Stay in view a little longer.",
    Reason.FACE_CHANGED: "Stay in view by yourself, and make no sudden move.",
    Reason.FROZEN: "Move your head a little. If the picture stands still, check the camera.",
    Reason.STALE: "The picture is lagging behind. Wait a moment, and check the connection if this goes on.",
    Reason.INTERRUPTED: "The camera's frames broke off. Stay in view, and check the connection if this goes on.",
    Reason.NON_FINITE_SCORE: "The model could not score this capture. Try again.",
    Reason.UNREADABLE: "Send a whole picture or video file.",
}

SMALLEST_FACE = 48
LEAST_SHARE_IN_VIEW = 0.75
LEAST_MARGIN = 0.07
"""From any landmark to the picture's edge, in face sides. A detector puts an eye that is half out of view inside."""
DARKEST = 32
"""The gray level that the brightest tenth of a face must reach. Highlights depend less on skin tone than a mean."""
BRIGHTEST = 245
LEAST_SHARPNESS = 0.14
LEAST_CHROMA = 1.0
_PROBE = 64


def framing_fault(face: Face, size: tuple[int, int], scale: float) -> Reason | None:
    """Judge a face's roll, size and place in a picture of `size` (width, height) that was reduced by `scale`."""
    if not face.is_upright:
        return Reason.NOT_UPRIGHT
    if face.side * scale < SMALLEST_FACE:
        return Reason.FACE_TOO_SMALL
    margin = min(face.landmarks.min(), (size - face.landmarks).min()) / face.side
    if margin < LEAST_MARGIN or overlap(face.box, (0, 0, *size)) < LEAST_SHARE_IN_VIEW:
        return Reason.FACE_CUT_OFF
    return None


def picture_fault(rgb: np.ndarray, face: Face, *, needs_color: bool) -> Reason | None:
    """Judge the light, focus and colour of a face."""
    probe = cv2.resize(region(rgb, face.box), (2 * _PROBE, 2 * _PROBE), interpolation=cv2.INTER_LINEAR)
    probe = cv2.resize(probe, (_PROBE, _PROBE), interpolation=cv2.INTER_AREA)
    gray = cv2.cvtColor(probe, cv2.COLOR_RGB2GRAY)
    levels = np.sort(gray, axis=None, kind="stable")
    if levels[9 * levels.size // 10] < DARKEST:
        return Reason.TOO_DARK
    if levels[levels.size // 4] > BRIGHTEST:
        return Reason.TOO_BRIGHT
    if sharpness(gray) < LEAST_SHARPNESS:
        return Reason.BLURRED
    if needs_color and (cv2.absdiff(probe, cv2.merge([gray] * 3)).mean() < LEAST_CHROMA or is_tinted(rgb, face)):
        return Reason.NO_COLOR
    return None


def sharpness(gray: np.ndarray) -> float:
    """Fine detail relative to overall contrast, so that neither light nor skin tone counts as blur."""
    detail = cv2.meanStdDev(cv2.Laplacian(gray, cv2.CV_16S)[1:-1, 1:-1])[1].item()
    return detail / max(cv2.meanStdDev(gray)[1].item(), 1)
