import io
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest


@pytest.fixture(scope="session")
def scene():
    """A smooth RGB picture, 96 wide and 64 high, that no turn, mirror or swap of colours leaves alike."""
    coarse = np.random.default_rng(0).integers(30, 226, (3, 4, 3), dtype=np.uint8)
    pixels = cv2.resize(coarse, (96, 64), interpolation=cv2.INTER_LINEAR)
    pixels.flags.writeable = False
    return pixels


@pytest.fixture(scope="session")
def encode_video():
    def encode(
        frames,
        container="mp4",
        codec="libx264",
        pixel_format="yuv420p",
        *,
        rate=25,
        stamps=None,
        options=None,
        muxing=None,
        prepare=lambda stream: None,
        audio_first=False,
    ):
        file = io.BytesIO()
        with av.open(file, "w", format=container, options=muxing) as output:
            sound = output.add_stream("aac", rate=8000, layout="mono") if audio_first else None
            stream = output.add_stream(codec, rate=rate, options=options)
            stream.codec_context.height, stream.codec_context.width = frames[0].shape[:2]
            stream.codec_context.pix_fmt = pixel_format
            stream.codec_context.thread_count = 1
            prepare(stream)
            if sound:
                silence = av.AudioFrame.from_ndarray(np.zeros((1, 16000), np.float32), "fltp", "mono")
                silence.sample_rate, silence.pts = 8000, 0
                output.mux(sound.encode(silence) + sound.encode())
            for stamp, pixels in zip(stamps or range(len(frames)), frames, strict=True):
                frame = av.VideoFrame.from_ndarray(pixels, "rgb24" if pixels.ndim == 3 else pixel_format)
                frame.pts, frame.time_base = stamp, Fraction(1, rate)
                output.mux(stream.encode(frame))
            output.mux(stream.encode())
        return file.getvalue()

    return encode
