"""Finding, following, judging, aligning and cropping faces."""

from facepad.faces.alignment import aligned_landmarks, cut_views, placement
from facepad.faces.blazeface import BlazeFace
from facepad.faces.continuity import Step
from facepad.faces.cropper import Crop, Cropper, frame_sizes, join_clip, reference_channel
from facepad.faces.cropping import Cropping, ModelChannel, Registration, View
from facepad.faces.detectors import DEFAULT_DETECTOR, DetectorChoice, DetectorKind, detector_kind, open_detector
from facepad.faces.face import Box, BoxLike, Detector, Face, overlap, parse_box
from facepad.faces.mtcnn import Mtcnn
from facepad.faces.normalisation import as_picture
from facepad.faces.quality import Reason
from facepad.faces.scene import Scene, cut_scene

__all__ = [
    "DEFAULT_DETECTOR", "BlazeFace", "Box", "BoxLike", "Crop", "Cropper", "Cropping", "Detector", "DetectorChoice",
    "DetectorKind", "Face", "ModelChannel", "Mtcnn", "Reason", "Registration", "Scene", "Step", "View",
    "aligned_landmarks", "as_picture", "cut_scene", "cut_views", "detector_kind", "frame_sizes", "join_clip",
    "open_detector", "overlap", "parse_box", "placement", "reference_channel",
]  # fmt: skip
