"""Drawing verdicts on copies of pictures and videos."""

import os
from fractions import Fraction
from itertools import count
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from facepad.faces import as_picture
from facepad.files import replacing
from facepad.media import Frame, Recording, Source, open_recording
from facepad.report.wording import score_text
from facepad.runtime import Result, Verdict

COLORS = {Verdict.BONA_FIDE: (0, 125, 70), Verdict.ATTACK: (200, 30, 40), Verdict.UNDETERMINED: (160, 100, 0)}
_MILLISECONDS = Fraction(1, 1000)
# File systems allow names of 255 bytes, and a mark, a number and a suffix must fit in too.
_LONGEST_STEM_BYTES = 230


def caption(result: Result) -> str:
    detail = result.reason if result.score is None else score_text(result.score, 2)
    kind = f" ({result.attack_type})" if result.attack_type else ""
    return f"{result.verdict}{kind}: {detail}".replace("_", " ")


def draw_banner(picture: np.ndarray, text: str, color: tuple[int, int, int]) -> None:
    """Write a line across the top of an RGB picture, in place."""
    width = picture.shape[1]
    (text_width, text_height), _ = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, 1, 1)
    scale = min(0.94 * width / text_width, max(width / 700, 0.55))
    height = round(1.7 * text_height * scale)
    picture[:height] = color
    corner = (round(0.03 * width), round(0.72 * height))
    cv2.putText(
        picture, text, corner, cv2.FONT_HERSHEY_SIMPLEX, scale, (255, 255, 255), max(round(scale), 1), cv2.LINE_AA
    )


def drawn(frame: Frame, result: Result, of_frame: Result) -> np.ndarray:
    """A copy of a frame with the verdict on the whole input, and a box in the colour of the frame's own."""
    picture = as_picture(next(iter(frame.planes.values()))).copy()
    if of_frame.box:
        x, y, width, height = (round(value / frame.scale) for value in of_frame.box)
        thickness = max(picture.shape[1] // 240, 2)
        cv2.rectangle(picture, (x, y), (x + width, y + height), COLORS[of_frame.verdict], thickness)
    draw_banner(picture, caption(result), COLORS[result.verdict])
    return picture


def annotate_copy(source: Source, result: Result, folder: Path, name: Path) -> Path:
    """Write the annotated copy as a JPEG or an MP4 named after `name`. No file is ever replaced."""
    recording = open_recording(source)
    path = unused_path(folder / name, "checked", ".mp4" if recording.is_video else ".jpg")
    with replacing(path) as partial:
        if recording.is_video:
            _write_video(partial, recording, result)
        else:
            Image.fromarray(drawn(next(recording.frames), result, result)).save(partial, quality=92)
    return path


def unused_path(original: Path, mark: str, suffix: str) -> Path:
    stem = original.stem
    while len(os.fsencode(stem)) > _LONGEST_STEM_BYTES:
        stem = stem[:-1]
    numbered = (original.with_name(f"{stem}-{mark}{f'-{n}' if n > 1 else ''}{suffix}") for n in count(1))
    return next(path for path in numbered if not os.path.lexists(path))


def _write_video(path: Path, recording: Recording, result: Result) -> None:
    import av

    sampled = {frame.frame: frame for frame in result.frames}
    latest, stamp = result, -1
    with path.open("wb") as file, av.open(file, "w", "mp4") as container:
        stream = container.add_stream("h264", options={"preset": "veryfast"})
        encoder = stream.codec_context
        stream.time_base = encoder.time_base = _MILLISECONDS
        for frame in recording.frames:
            latest = sampled.get(frame.index, latest)
            picture = drawn(frame, result, latest)
            if stamp < 0:
                # H.264 halves the colour resolution, so it needs even sides.
                encoder.height, encoder.width = (max(side - side % 2, 2) for side in picture.shape[:2])
            encoded = av.VideoFrame.from_ndarray(picture, "rgb24")
            stamp = max(round(1000 * (frame.index / 25 if frame.time is None else frame.time)), stamp + 1)
            encoded.pts, encoded.time_base = stamp, _MILLISECONDS
            container.mux(stream.encode(encoded))
        container.mux(stream.encode())
