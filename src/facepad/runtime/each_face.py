"""A result for each face of a picture or a video."""

from dataclasses import replace
from functools import partial
from statistics import median
from typing import TYPE_CHECKING

from facepad.faces import Cropper, Reason, as_picture, reference_channel
from facepad.faces.cropper import refuse_unread, sampled
from facepad.faces.tracking import Route, routes
from facepad.media import ColorOrder, Source, open_recording
from facepad.runtime.decision import undetermined
from facepad.runtime.result import Result

if TYPE_CHECKING:
    from facepad.runtime.model import Model


class FaceResults(list[Result]):
    """Like a `Result`, it is true only when bona fide: when there is a face, and every face is."""

    def __bool__(self) -> bool:
        return len(self) > 0 and all(self)


def check_faces(model: Model, source: Source, color: ColorOrder | None) -> FaceResults:
    cropping, pooling = model.card.cropping, model.card.pooling
    opened = partial(open_recording, source, color=color, limits=model.limits)
    recording = sampled(opened, cropping, pooling.max_frames)
    faces_by_frame, scales = {}, {}
    for frame in recording.frames:
        refuse_unread(frame.planes, cropping.sensors)
        faces_by_frame[frame.index] = model.detector.detect(as_picture(frame.planes[reference_channel(frame)]))
        scales[frame.index] = frame.scale

    def check(route: Route) -> Result:
        box = route[min(route)].pixel_box(scales[min(route)])
        # Each face costs a reading of the video, and a crowd gives many glimpses.
        if recording.is_video and len(route) < pooling.min_frames:
            return undetermined(model.card, Reason.TOO_FEW_FRAMES, box)
        cropper = Cropper(cropping, model.detector, route=route)
        result = model.conclude(*cropper.crop_source(source, pooling.max_frames, color, model.limits))
        return replace(result, box=result.box or box)

    by_size = sorted(routes(faces_by_frame), key=lambda route: -median(face.side for face in route.values()))
    return FaceResults(map(check, by_size))
