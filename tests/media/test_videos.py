import io
import re
import struct
from fractions import Fraction

import av
import numpy as np
import pytest

from facepad.errors import InputError, LimitError
from facepad.media import Limits, find_media, open_recording

LENGTH = 40
X265 = "log-level=none:pools=none:frame-threads=1:keyint=12:min-keyint=12"
FRAGMENTED = {"movflags": "frag_keyframe+empty_moov"}
KINDS = {
    "h264": {"options": {"x264-params": "keyint=12:b-adapt=0:bframes=3:scenecut=0"}},
    "h264 open groups": {"options": {"x264-params": "keyint=12:b-adapt=0:bframes=3:scenecut=0:open-gop=1"}},
    "h264 fragmented": {"muxing": FRAGMENTED, "options": {"g": "12"}},
    "audio first": {"audio_first": True},
    "hevc 10-bit": {"codec": "libx265", "pixel_format": "yuv420p10le", "options": {"x265-params": X265}},
    "browser webm": {"container": "webm", "codec": "libvpx", "muxing": {"live": "1"}, "options": {"g": "12"}},
    "vp9": {"container": "webm", "codec": "libvpx-vp9", "options": {"cpu-used": "8"}},
    "mkv": {"container": "matroska", "audio_first": True},
    "avi mjpeg": {"container": "avi", "codec": "mjpeg", "pixel_format": "yuvj420p"},
    "avi mpeg4": {"container": "avi", "codec": "mpeg4", "options": {"bf": "2"}},
    "avi h264": {"container": "avi", "options": {"x264-params": "b-adapt=0:bframes=3:scenecut=0"}},
    "flv": {"container": "flv"},
    "wmv": {"container": "asf", "codec": "wmv2"},
    "ts": {"container": "mpegts", "options": {"g": "12"}},
    "mpg": {"container": "mpeg", "codec": "mpeg2video", "options": {"bf": "2"}},
}


@pytest.fixture(scope="module")
def numbered(scene):
    """Frames that show their own number in binary, as bars."""
    frames = [np.roll(scene, number, axis=1) for number in range(LENGTH)]
    for number, frame in enumerate(frames):
        frame[:16] = np.repeat([255 * (number >> bit & 1) for bit in range(6)], 16)[:, None]
    return frames


@pytest.fixture(scope="module")
def videos(numbered, encode_video):
    return {kind: encode_video(numbered, **settings) for kind, settings in KINDS.items()}


def shown_number(frame):
    return sum(1 << bit for bit in range(6) if frame.planes["color"][8, 16 * bit + 8, 1] > 127)


def read(source, **options):
    return list(open_recording(source, **options).frames)


@pytest.mark.parametrize("kind", KINDS)
def test_every_frame_comes_in_order_with_its_time_and_colours(kind, videos, numbered):
    frames = read(videos[kind])
    assert [shown_number(frame) for frame in frames] == [frame.index for frame in frames] == list(range(LENGTH))
    assert [frame.time for frame in frames] == pytest.approx(np.arange(LENGTH) / 25, abs=0.002)
    assert np.abs(frames[20].planes["color"] - numbered[20].astype(int))[24:].mean() < 10


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"max_frames": 1}, [19]),
        ({"max_frames": 2}, [0, 39]),
        ({"max_frames": 4}, [0, 13, 26, 39]),
        ({"max_frames": 6}, [0, 7, 15, 23, 31, 39]),
        ({"max_frames": 3, "run": 3}, [0, 1, 2, 18, 19, 20, 37, 38, 39]),
        ({"max_frames": 15, "run": 3}, list(range(LENGTH))),
    ],
)
def test_chosen_frames_are_the_right_ones(kind, options, expected, videos):
    whole = read(videos[kind])
    frames = read(videos[kind], **options)
    assert [frame.index for frame in frames] == expected
    for frame in frames:
        np.testing.assert_array_equal(frame.planes["color"], whole[frame.index].planes["color"])


def test_variable_frame_rate_keeps_its_times(numbered, encode_video):
    frames = read(encode_video(numbered[:5], stamps=[0, 1, 2, 10, 30]))
    assert [frame.time for frame in frames] == pytest.approx([0, 0.04, 0.08, 0.4, 1.2])


def test_browser_webm_really_states_no_duration(videos):
    with av.open(io.BytesIO(videos["browser webm"])) as container:
        assert container.duration is None


def test_a_title_in_another_encoding_does_no_harm(numbered, encode_video):
    video = encode_video(numbered, "matroska", prepare=lambda stream: stream.metadata.update(title="Caf? door"))
    assert b"Caf?" in video
    assert len(read(video.replace(b"Caf?", "Café".encode("latin-1")))) == LENGTH


def test_one_frame_is_a_video(numbered, encode_video):
    recording = open_recording(encode_video(numbered[5:6]), max_frames=8, run=3)
    assert recording.is_video
    assert [shown_number(frame) for frame in recording.frames] == [5]


def test_trimmed_start_is_not_shown(numbered, encode_video):
    trimmed = encode_video(numbered[:10], stamps=range(-3, 7))
    assert [shown_number(frame) for frame in read(trimmed)] == list(range(3, 10))


@pytest.mark.parametrize("turns", range(4))
@pytest.mark.parametrize("mirrored", [False, True])
def test_display_matrix_is_applied(turns, mirrored, scene, encode_video):
    video = encode_video([scene] * 2, prepare=lambda stream: stream.set_display_rotation(90 * turns, hflip=mirrored))
    expected = np.rot90(scene, turns)[:, :: -1 if mirrored else 1]
    pixels = read(video)[1].planes["color"]
    assert pixels.flags.c_contiguous
    assert np.abs(pixels - expected.astype(int)).mean() < 5


def test_real_phone_videos_stand_upright(shared_data):
    videos = find_media(shared_data / "videos")
    assert len(videos) == 3
    for video in videos:
        shapes = [frame.planes["color"].shape for frame in read(video, max_frames=3)]
        assert len(shapes) == 3
        assert all(height > width for height, width, _ in shapes)


def test_pixels_are_made_square(scene, encode_video):
    def widen(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(2)

    pixels = read(encode_video([scene[:, ::2].copy()], prepare=widen))[0].planes["color"]
    assert np.abs(pixels - scene.astype(int)).mean() < 6


def test_hdr_is_converted_to_srgb(encode_video):
    def tag_as_hlg(stream):
        stream.codec_context.color_trc, stream.codec_context.color_primaries = 18, 9

    # BT.2408 puts the white of a page at 75% of the HLG signal.
    page = np.full((32, 32, 3), 191, np.uint8)
    (frame,) = read(encode_video([page], pixel_format="yuv420p10le", prepare=tag_as_hlg))
    assert frame.planes["color"].min() > 240


def test_large_frames_are_reduced(encode_video):
    video = encode_video([np.full((1200, 1600, 3), 90, np.uint8)], "avi", "mjpeg", "yuvj420p")
    (reduced,), (whole,) = read(video), read(video, reduce=False)
    assert (reduced.planes["color"].shape, reduced.scale) == ((600, 800, 3), 2)
    assert (whole.planes["color"].shape, whole.scale) == ((1200, 1600, 3), 1)


@pytest.mark.parametrize(("pixel_format", "top"), [("gray16le", 65535), ("gray12le", 4095), ("gray", 255)])
def test_gray_video_keeps_the_sensor_values(pixel_format, top, encode_video):
    depth = np.random.default_rng(0).integers(0, top, (3, 32, 48)).astype(np.min_scalar_type(top))
    frames = read({"depth": encode_video(list(depth), "matroska", "ffv1", pixel_format)})
    np.testing.assert_array_equal([frame.planes["depth"] for frame in frames], depth, strict=True)


def test_colourised_depth_video_is_refused(videos):
    with pytest.raises(InputError, match="colourised"):
        read({"depth": videos["h264"]})


# Transport and program streams state no length: cut between two frames, they are whole, shorter videos.
@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind not in ("ts", "mpg")])
@pytest.mark.parametrize("zero_filled", [False, True])
@pytest.mark.parametrize("max_frames", [1, None])
def test_damaged_tail_is_refused(kind, zero_filled, max_frames, videos):
    video = videos[kind]
    with av.open(io.BytesIO(video)) as container:
        packet = [packet for packet in container.demux(video=0) if packet.size][30]
    cut = video[: packet.pos + packet.size // 2]
    with pytest.raises(InputError, match=r"cut short|damaged"):
        read(cut.ljust(len(video), b"\0") if zero_filled else cut, max_frames=max_frames)


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "mpg"])
def test_a_cut_anywhere_never_gives_a_shorter_video(kind, videos):
    video = videos[kind]
    for end in range(1001, len(video), 397):
        try:
            last = read(video[:end], max_frames=2)[-1]
        except InputError:
            continue
        # These formats state no length. A box's name follows its four bytes of size, which may be strays.
        is_whole_stream = (kind == "ts" and end % 188 == 0) or b"moof" in video[end : end + 8]
        assert is_whole_stream or shown_number(last) == LENGTH - 1, end


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("stray", [b"\n", b"\r\n", b"\xff\xa3\x81", bytes(4)])
def test_a_few_bytes_after_the_end_do_no_harm(kind, stray, videos):
    assert [shown_number(frame) for frame in read(videos[kind] + stray, max_frames=2)] == [0, LENGTH - 1]


@pytest.mark.parametrize("kind", ["h264", "vp9", "mkv"])
@pytest.mark.parametrize("length", [5, 7, 300])
def test_a_file_that_states_its_length_may_be_followed_by_anything(kind, length, videos):
    assert len(read(videos[kind] + b"?" * length)) == LENGTH


def test_the_first_chunks_of_a_browsers_recording_are_a_video(videos):
    # A browser states no size for its clusters.
    video = re.sub(rb"(\x1f\x43\xb6\x75)[\x40-\x7f].", b"\\1\x7f\xff", videos["browser webm"], flags=re.DOTALL)
    with av.open(io.BytesIO(video)) as container:
        before, packet = [packet for packet in container.demux() if packet.size][29:31]
    # A packet's place is that of its block's four-byte header. Chromium's chunks end on the next block's first byte.
    chunk_end = before.pos + 4 + before.size + 1
    assert video[chunk_end - 1] == 0xA3
    assert [shown_number(frame) for frame in read(video[:chunk_end])] == list(range(30))
    for end in range(chunk_end + 4, packet.pos + 4 + packet.size):
        with pytest.raises(InputError, match="cut short"):
            read(video[:end], max_frames=1)


def test_a_fragment_that_has_begun_must_be_whole(videos):
    video = videos["h264 fragmented"]
    for end in range(video.rindex(b"moof") + 1, video.rindex(b"mdat") + 12):
        with pytest.raises(InputError, match="cut short"):
            read(video[:end], max_frames=1)


@pytest.mark.parametrize("kind", ["h264", "h264 fragmented", "vp9", "browser webm", "flv", "ts"])
def test_a_clock_may_start_late(kind, numbered, encode_video):
    two_hours = 2 * 3600 * 25
    frames = read(encode_video(numbered, stamps=range(two_hours, two_hours + LENGTH), **KINDS[kind]), max_frames=2)
    assert [(shown_number(frame), round(frame.time, 2)) for frame in frames] == [(0, 0), (39, 1.56)]


def test_mp4_cut_between_two_frames_is_refused(numbered, encode_video, tmp_path):
    path = tmp_path / "streamable.mp4"
    with (
        av.open(io.BytesIO(encode_video(numbered))) as source,
        av.open(path, "w", options={"movflags": "faststart"}) as output,
    ):
        stream = output.add_stream_from_template(source.streams.video[0])
        for packet in source.demux():
            if packet.size:
                packet.stream = stream
                output.mux(packet)
    with av.open(path) as container:
        boundary = list(container.demux())[30].pos
    assert len(read(path)) == LENGTH
    with pytest.raises(InputError, match="cut short"):
        read(path.read_bytes()[:boundary], max_frames=2)


def test_sound_alone_is_refused(tmp_path):
    with av.open(tmp_path / "voice.mp4", "w") as output:
        stream = output.add_stream("aac", rate=8000, layout="mono")
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 2048), np.float32), "fltp", "mono")
        silence.sample_rate = 8000
        output.mux(stream.encode(silence) + stream.encode())
    with pytest.raises(InputError, match=r"voice\.mp4.*no video track"):
        read(tmp_path / "voice.mp4")


@pytest.mark.parametrize(
    "playlist",
    [
        "ffconcat version 1.0\nfile real.ts\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\nreal.ts\n#EXT-X-ENDLIST\n",
    ],
)
@pytest.mark.parametrize("name", ["list.mp4", "list.m3u8"])
def test_playlists_open_nothing(playlist, name, videos, tmp_path):
    (tmp_path / "real.ts").write_bytes(videos["ts"])
    (tmp_path / name).write_text(playlist)
    with pytest.raises(InputError, match="not a picture or video"):
        read(tmp_path / name)


@pytest.mark.parametrize("settings", [{}, KINDS["browser webm"]])
def test_duration_limit_holds_with_or_without_a_header(settings, numbered, encode_video):
    video = encode_video(numbered[:3], rate=1, stamps=[0, 2000, 4000], **settings)
    with pytest.raises(LimitError, match="seconds"):
        open_recording(video)


def test_frame_limit(videos):
    with pytest.raises(LimitError, match="frames"):
        open_recording(videos["h264"], limits=Limits(frames=LENGTH - 1))


@pytest.mark.parametrize("side", [7000, 16000])
def test_pixel_limit_is_checked_on_opening(side, videos):
    video = videos["avi mjpeg"].replace(struct.pack(">BHH", 8, 64, 96), struct.pack(">BHH", 8, side, side))
    video = video.replace(struct.pack("<II", 96, 64), struct.pack("<II", side, side))
    with pytest.raises(LimitError, match="pixels"):
        open_recording(video)
