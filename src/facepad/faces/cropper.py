"""From decoded frames to what a model reads, or to the reason why not."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import takewhile

import cv2
import numpy as np

from facepad.errors import InputError
from facepad.faces.alignment import cut_views, is_close
from facepad.faces.continuity import Continuity, Look, Step
from facepad.faces.cropping import Cropping
from facepad.faces.face import Box, BoxLike, Detector, Face, as_box, overlap, region
from facepad.faces.normalisation import as_picture, is_dead, normalise
from facepad.faces.quality import Reason, framing_fault, picture_fault
from facepad.faces.resampling import Pyramid, upright
from facepad.faces.scene import Scene, cut_scene
from facepad.faces.tracking import Route, Tracker
from facepad.media import DEFAULT_LIMITS, ColorOrder, Frame, Limits, Recording, Source, open_recording
from facepad.vocabulary import CHANNELS, Channel

# Homographies count from the centre of the first pixel, placements from its corner.
_TO_CENTRES = upright(1, -0.5, -0.5)

UNLIT = 0.5
"""An infrared frame with less than this share of the light of the one before is taken as missed by the lamp."""
LEAST_SHARE_IN_BOX = 0.5
MOST_FRAMES_FOLLOWED = 600
"""Where a face looks different in the next sampled frame, it is followed through this many frames of the video."""


@dataclass(frozen=True)
class Crop:
    frame: Frame
    pixels: np.ndarray | None = None
    """uint8 in the shape of `Cropping.shape`, or None. Of several faces the largest is cut, for training alone."""
    face: Face | None = None
    """In the pixels of the frame as decoded."""
    reason: Reason | None = None
    """Why the crop must not be scored."""
    step: Step | None = None
    """What became of the face since the last usable frame."""
    close: bool = False
    """The picture shows little besides the face."""

    @property
    def box(self) -> tuple[int, int, int, int] | None:
        """The face's box in the pixels of the original, upright picture."""
        return self.face.pixel_box(self.frame.scale) if self.face else None

    def scene(self) -> Scene | None:
        """The face with its surroundings. An aligned crop has none."""
        if self.face is None:
            return None
        return cut_scene(as_picture(self.frame.planes[reference_channel(self.frame)]), self.face)


class Cropper:
    """Crops the frames of one recording, in order. Make a new one for each recording.

    The face is the one in `box`, the one on `route`, or else what a search of the picture or the region `within` finds.
    """

    def __init__(
        self,
        cropping: Cropping,
        detector: Detector,
        *,
        box: BoxLike | None = None,
        within: BoxLike | None = None,
        route: Route | None = None,
        aligned: bool = False,
    ) -> None:
        if within is not None and (box is not None or aligned):
            raise InputError("A region says where to look for a face, so it goes with no box and no aligned crop.")
        self._cropping, self._detector, self._route, self._aligned = cropping, detector, route, aligned
        self._box, self._within = as_box(box), as_box(within, "region")
        self._tracker = Tracker(detector)
        self._continuity = Continuity()
        self._last_light = 0.0

    def crop(self, frame: Frame, box: Box | None = None) -> Crop:
        """Crop one frame, perhaps at a `box` of its own; a clip is left to `crop_source`."""
        if any(sensor not in frame.planes for sensor in self._cropping.sensors):
            return Crop(frame, reason=Reason.MISSING_CHANNEL)
        if self._aligned:
            crop = self._resize(frame)
            return crop if crop.reason else replace(crop, step=self._continuity.step(self._whole(frame)))
        reference = reference_channel(frame)
        if self._is_unlit(frame):
            return Crop(frame, reason=Reason.TOO_DARK, step=Step.UNLIT)
        pyramid = Pyramid(as_picture(frame.planes[reference]))
        faces = self._locate(pyramid, frame, box or self._box)
        if not faces:
            return Crop(frame, reason=Reason.TOO_DARK if pyramid.picture.max() < 30 else Reason.NO_FACE)
        face = faces[0]
        crowded = Reason.MULTIPLE_FACES if len(faces) > 1 else None
        look, extent = Look(frame, pyramid, face), (pyramid.width, pyramid.height)
        if fault := self._fault(look):
            return Crop(frame, face=face, reason=crowded or fault)
        cuts = []
        for channel in self._cropping.channels:
            if channel in ("color", "gray"):
                views = cut_views(pyramid, face, self._cropping)
                cuts.append(views if channel == "color" else _gray(views))
                continue
            plane, to_plane = frame.planes[channel], self._registration(frame, reference, channel)
            on_face = region(plane, _mapped(face.box, to_plane))
            if is_dead(on_face):
                return Crop(frame, face=face, reason=Reason.DEAD_CHANNEL)
            plane = normalise(plane, on_face, channel, self._cropping.unit_free)
            cuts.append(cut_views(plane, face, self._cropping, to_plane, extent))
        step = None if crowded else self._continuity.step(look)
        return Crop(frame, np.concatenate(cuts, axis=-1), face, crowded, step, is_close(face, extent))

    def crop_source(
        self, source: Source, max_frames: int, color: ColorOrder | None = None, limits: Limits = DEFAULT_LIMITS
    ) -> tuple[bool, Iterator[Crop]]:
        """Whether a source is a video, and a crop for each of its sampled frames or clips."""
        length = self._cropping.clip
        opened = partial(open_recording, source, color=color, limits=limits)
        recording = sampled(opened, self._cropping, max_frames)
        passed_over = cache(lambda: opened(max_frames=MOST_FRAMES_FOLLOWED).frames)
        self._continuity = Continuity(lambda before, after: self._follow(before, after, passed_over()))
        crops = map(self.crop, recording.frames)
        if not recording.is_video:
            return False, (join_clip([crop] * length) for crop in crops)
        # One iterator zipped with itself yields whole runs and drops a short last one.
        return True, (join_clip(clip) for clip in zip(*[crops] * length, strict=False))

    def _fault(self, look: Look) -> Reason | None:
        extent, needs_color = (look.pyramid.width, look.pyramid.height), "color" in self._cropping.channels
        fault = framing_fault(look.face, extent, look.frame.scale)
        return fault or picture_fault(look.picture, look.face, needs_color=needs_color)

    def _follow(self, before: Look, after: Look, frames: Iterator[Frame]) -> Iterator[Look]:
        """The face in those of `frames` that lie between two looks, wherever it is usable."""
        last = before
        for frame in takewhile(lambda frame: frame.index < after.frame.index, frames):
            if frame.index <= before.frame.index:
                continue
            if self._aligned:
                yield self._whole(frame)
                continue
            picture = as_picture(frame.planes[reference_channel(frame)])
            face = self._detector.refine(picture, last.face.box) or self._detector.refine(picture, after.face.box)
            if face and not self._fault(look := Look(frame, Pyramid(picture), face)):
                yield (last := look)

    def _whole(self, frame: Frame) -> Look:
        picture = as_picture(frame.planes[self._cropping.sensors[0]])
        return Look(frame, Pyramid(picture), Face.filling((0, 0, picture.shape[1], picture.shape[0])))

    def _is_unlit(self, frame: Frame) -> bool:
        """Colour is never excused: a dim frame between two live ones could show anything."""
        if "infrared" not in frame.planes:
            return False
        light = float(frame.planes["infrared"][::24, ::24].mean())
        unlit = light < UNLIT * self._last_light
        # Forgetting an unlit frame means that the next one is judged, however dark it is.
        self._last_light = 0.0 if unlit else light
        return unlit

    def _locate(self, pyramid: Pyramid, frame: Frame, box: Box | None) -> list[Face]:
        if self._route is not None:
            return [self._route[frame.index]] if frame.index in self._route else []
        if box is None:
            return self._tracker.locate(pyramid, frame.time, self._within and _as_decoded(self._within, frame))
        box = _as_decoded(box, frame)
        face = self._detector.refine(pyramid.picture, box)
        # Callers' boxes come in every style; a second pass from the face's own box frames it as a search would.
        face = face and self._detector.refine(pyramid.picture, face.box)
        # Two passes can wander to a neighbour, who is not the face that the caller asked about.
        return [face] if face and overlap(face.box, box) >= LEAST_SHARE_IN_BOX else []

    def _registration(self, frame: Frame, reference: Channel, channel: Channel) -> np.ndarray:
        """The map from the decoded reference picture to a channel's plane."""
        registration = self._cropping.registration
        sizes = frame_sizes(frame)
        if registration is None or channel == reference or not {reference, channel} & set(registration.homographies):
            expected, to_channel = {channel: sizes[reference]}, np.eye(3)
            remedy = f"the size of the {reference} channel. Train with --registration to map one onto the other"
        else:
            expected = {name: size for name, size in registration.sizes.items() if name in (reference, channel)}
            # A rig that was registered to colour may be used without it, and infrared then has a homography too.
            source, target = (np.array(registration.homographies.get(name, np.eye(3))) for name in (reference, channel))
            to_channel = np.linalg.inv(target @ _TO_CENTRES) @ source @ _TO_CENTRES
            remedy = "the size for which the model's channels were registered"
        for name, size in expected.items():
            # A reduced decode rounds the size.
            if np.abs(np.subtract(sizes[name], size)).max() >= frame.scale:
                (width, height), (wanted_width, wanted_height) = sizes[name], size
                raise InputError(
                    f"The {name} channel is {width}x{height}, not {wanted_width}x{wanted_height}, {remedy}."
                )
        return to_channel @ upright(frame.scale)

    def _resize(self, frame: Frame) -> Crop:
        """Take planes that are already a face crop. With no face to find, only blank ones can be refused."""
        if len(self._cropping.views) > 1:
            raise InputError(
                "This model looks at the face's surroundings too, which an aligned crop lacks. "
                "Give whole frames, or train a recipe with one view."
            )
        planes = []
        for channel in self._cropping.channels:
            plane = frame.planes["color" if channel == "gray" else channel]
            height, width = plane.shape[:2]
            middle = region(plane, (width / 4, height / 4, width / 2, height / 2))
            if is_dead(middle if plane.ndim == 2 else middle.max(axis=2)):
                return Crop(frame, reason=Reason.DEAD_CHANNEL)
            if channel == "gray":
                plane = _gray(plane)
            elif plane.dtype != np.uint8:
                plane = normalise(plane, middle, channel, self._cropping.unit_free)
            size = self._cropping.size
            interpolation = cv2.INTER_AREA if height > size else cv2.INTER_LINEAR
            planes.append(cv2.resize(plane, (size, size), interpolation=interpolation).reshape(1, size, size, -1))
        return Crop(frame, np.concatenate(planes, axis=-1))


def sampled(opened: Callable[..., Recording], cropping: Cropping, max_frames: int) -> Recording:
    """The frames that are scored, of a recording that `opened` opens as `open_recording` does."""
    # At even spacing, a video that shows two things in turn could be sampled on one of them alone.
    return opened(max_frames=max(max_frames // cropping.clip, 1), run=cropping.clip, uneven=True)


def join_clip(crops: Sequence[Crop]) -> Crop:
    """Consecutive crops as one sample, named after the last. One unusable frame spoils the clip."""
    if len(crops) == 1:
        return crops[0]
    cut = [crop.pixels for crop in crops if crop.pixels is not None]
    faults = [crop.reason for crop in crops if crop.reason]
    reason = Reason.MULTIPLE_FACES if Reason.MULTIPLE_FACES in faults else next(iter(faults), None)
    steps = {crop.step for crop in crops}
    step = next((step for step in (Step.CHANGED, Step.FROZEN, Step.MOVED, Step.HELD) if step in steps), None)
    return replace(crops[-1], pixels=np.concatenate(cut) if len(cut) == len(crops) else None, reason=reason, step=step)


def reference_channel(frame: Frame) -> Channel:
    """The channel in which the face is found."""
    if "color" in frame.planes:
        return "color"
    if "infrared" in frame.planes:
        return "infrared"
    raise InputError("A face can only be found in colour or infrared. Give one of them, or mark the crops as aligned.")


def refuse_unread(given: Collection[Channel], sensors: Collection[Channel]) -> None:
    """Whoever names a channel trusts that it is checked. Only the one in which the face is found need not be read."""
    finding = "color" if "color" in given else "infrared"
    if unread := [channel for channel in CHANNELS if channel in given and channel not in (*sensors, finding)]:
        raise InputError(
            f"This model reads {' and '.join(sensors)}, and would ignore {' and '.join(unread)}. "
            "Leave that out, or use a model that was trained on it."
        )


def frame_sizes(frame: Frame) -> dict[Channel, tuple[int, int]]:
    """Each channel's original width and height."""
    scales = {name: frame.scale if name == "color" else 1 for name in frame.planes}
    return {
        name: (round(plane.shape[1] * scales[name]), round(plane.shape[0] * scales[name]))
        for name, plane in frame.planes.items()
    }


def _as_decoded(box: Box, frame: Frame) -> Box:
    x, y, width, height = (value / frame.scale for value in box)
    return x, y, width, height


def _gray(rgb: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(rgb.reshape(-1, rgb.shape[-2], 3), cv2.COLOR_RGB2GRAY).reshape(*rgb.shape[:-1], 1)


def _mapped(box: Box, homography: np.ndarray) -> Box:
    x, y, width, height = box
    corners = np.array([[[x, y], [x + width, y], [x, y + height], [x + width, y + height]]], dtype=float)
    mapped = cv2.perspectiveTransform(corners, homography)[0]
    (left, top), (right, bottom) = mapped.min(axis=0), mapped.max(axis=0)
    return left, top, right - left, bottom - top
