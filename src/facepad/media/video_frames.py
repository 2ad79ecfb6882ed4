"""From FFmpeg's frames to planes, for files and live streams alike."""

from dataclasses import replace

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from facepad.errors import InputError
from facepad.media.color_tags import HDR_CURVES, TO_SRGB
from facepad.media.frames import Decoding, Plane
from facepad.media.limits import Limits, check_limit
from facepad.media.planes import as_plane, reduced_size, upright

# The signs of a display matrix's upper left 2x2, as the EXIF orientation that means the same.
_ORIENTATIONS: dict[tuple[int, ...], int] = {
    (-1, 0, 0, 1): 2,
    (-1, 0, 0, -1): 3,
    (1, 0, 0, -1): 4,
    (0, 1, 1, 0): 5,
    (0, 1, -1, 0): 6,
    (0, -1, -1, 0): 7,
    (0, -1, 1, 0): 8,
}


def decoder_options(limits: Limits) -> dict[str, str]:
    # FFmpeg decodes a frame before its size can be checked here. The margin lets that check name most sizes.
    return {"max_pixels": str(2 * limits.video_pixels)}


def video_stream(container: InputContainer, limits: Limits) -> av.VideoStream:
    """The first video track that is not cover art."""
    for stream in container.streams.video:
        if not stream.disposition & av.stream.Disposition.attached_pic:
            if (decoder := stream.codec_context) is None:
                raise InputError("its video codec is not one that facepad reads. Encode it as H.264.")
            check_limit(decoder.width * decoder.height, limits.video_pixels, "pixels a frame")
            return stream
    raise InputError("it has no video track.")


class FrameConverter:
    """Sets up a stream's decoder, and makes its frames upright planes with square pixels."""

    def __init__(self, stream: av.VideoStream, decoding: Decoding) -> None:
        stream.codec_context.options.update(decoder_options(decoding.limits))
        stream.codec_context.thread_count = 1
        self._decoding = decoding
        self._pixel_aspect = stream.sample_aspect_ratio or 1
        self._reformatter = VideoReformatter()
        self._orientation: int | None = None

    def plane(self, frame: av.VideoFrame) -> Plane:
        if self._orientation is None:
            self._orientation = _orientation(frame)
        width = max(1, round(frame.width * self._pixel_aspect))
        check_limit(width * frame.height, self._decoding.limits.video_pixels, "pixels a frame")
        factor = self._decoding.reduction(width, frame.height)
        # Read as if they were sRGB, the HDR videos that phones take by default look washed out.
        is_hdr = self._decoding.channel == "color" and frame.color_trc in HDR_CURVES
        converted = self._reformatter.reformat(
            frame,
            *reduced_size(width, frame.height, factor),
            format=self._pixel_format(frame.format),
            interpolation="AREA",
            threads=1,
            **(TO_SRGB if is_hdr else {}),
        )
        pixels, _ = as_plane(converted.to_ndarray(), replace(self._decoding, color="rgb", reduce=False))
        return upright(pixels, self._orientation), factor

    def _pixel_format(self, stored: av.VideoFormat) -> str:
        if self._decoding.channel == "color":
            return "rgb24"
        if stored.name.startswith("gray"):
            return stored.name
        return "rgb48le" if stored.components[0].bits > 8 else "rgb24"


def _orientation(frame: av.VideoFrame) -> int:
    # The frame's `rotation` reads a mirror as a half turn.
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return 1
    corner = np.frombuffer(bytes(matrix), np.int32)[[0, 1, 3, 4]].astype(float)
    return _ORIENTATIONS.get(tuple(round(value / (abs(corner).max() or 1)) for value in corner), 1)
