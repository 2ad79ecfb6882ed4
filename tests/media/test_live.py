import threading
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import cv2
import numpy as np
import pytest

from facepad.errors import InputError
from facepad.media import limits, live, live_frames, open_recording
from facepad.media.cameras import captures, webcams


@pytest.fixture
def server(monkeypatch):
    """Answers on loopback with `.body`, then hangs up, or falls silent if `.stalls`."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    finished = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            http.requests.append(self.path)
            self.send_response(http.status)
            self.send_header("Content-Type", http.content_type)
            if not http.stalls:
                self.send_header("Content-Length", len(http.body))
            self.end_headers()
            with suppress(ConnectionError):
                self.wfile.write(http.body)
            if http.stalls:
                finished.wait()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as http:
        http.requests, http.status, http.content_type, http.body, http.stalls = [], 200, "video/mp2t", b"", False
        http.url = f"http://127.0.0.1:{http.server_port}"
        threading.Thread(target=http.serve_forever, args=(0.01,)).start()
        yield http
        finished.set()
        http.shutdown()


class FakeCamera:
    """Shows its frame's number in blue, one frame for each release of `shutter`."""

    def __init__(self, length, opens=True):
        self.numbers = iter(range(length))
        self.shutter, self.asked = threading.Semaphore(1), threading.Semaphore(0)
        self.released = threading.Event()
        self.release = self.released.set
        self.isOpened = lambda: opens

    def read(self):
        self.asked.release()
        self.shutter.acquire(timeout=0.2)
        number = next(self.numbers, None)
        return (False, None) if number is None else (True, np.full((8, 8, 3), (number, 0, 200), np.uint8))


def plug_in(monkeypatch, camera):
    monkeypatch.setattr(cv2, "VideoCapture", lambda number: camera)
    return camera


def test_a_slow_reader_gets_the_newest_frame_and_closing_frees_the_camera(monkeypatch):
    camera = plug_in(monkeypatch, FakeCamera(100))
    with closing(live_frames("0")) as frames:
        next(frames)
        camera.shutter.release(9)
        for _ in range(11):
            camera.asked.acquire()
        frame = next(frames)
    assert frame.index >= 9
    assert frame.planes["color"][0, 0].tolist() == [200, 0, frame.index]
    assert camera.released.wait(5)


@pytest.mark.parametrize(("opens", "cause"), [(False, "cannot be opened"), (True, "stopped giving frames")])
def test_missing_or_unplugged_camera(opens, cause, monkeypatch):
    monkeypatch.setattr(webcams, "UNPLUGGED_AFTER_SECONDS", 0)
    camera = plug_in(monkeypatch, FakeCamera(1, opens))
    with pytest.raises(InputError, match=f"camera 2: it {cause}"):
        list(live_frames(2, reconnect=0))
    assert camera.released.is_set()


def test_missed_reads_are_not_fatal_and_the_caller_opens_the_camera(monkeypatch):
    camera, opened_on = FakeCamera(0), []
    camera.numbers = iter([None, None, 1, None, 2])
    monkeypatch.setattr(cv2, "VideoCapture", lambda number: opened_on.append(threading.current_thread()) or camera)
    with closing(live_frames(0, reconnect=0)) as frames:
        assert any(frame.planes["color"][0, 0, 2] == 2 for frame in frames)
    assert opened_on == [threading.current_thread()]


def test_a_camera_that_is_plugged_in_again_carries_on(monkeypatch):
    cameras = iter([FakeCamera(1), FakeCamera(0, opens=False), FakeCamera(100)])
    monkeypatch.setattr(cv2, "VideoCapture", lambda number: next(cameras))
    monkeypatch.setattr(webcams, "UNPLUGGED_AFTER_SECONDS", 0)
    monkeypatch.setattr(live, "FIRST_PAUSE_SECONDS", 0.01)
    with closing(live_frames(0)) as frames:
        assert next(frames).index == 0 < next(frames).index
    assert next(cameras, None) is None


def test_a_frame_that_waited_too_long_for_its_reader_is_not_handed_out(monkeypatch):
    monkeypatch.setattr(webcams, "UNPLUGGED_AFTER_SECONDS", 0)
    camera = plug_in(monkeypatch, FakeCamera(3))
    frames = live_frames(0, reconnect=0)
    first = next(frames)
    assert camera.released.wait(5)
    monkeypatch.setattr(captures, "monotonic", lambda: first.captured + 60)
    with pytest.raises(InputError, match="stopped giving frames"):
        next(frames)


@pytest.mark.parametrize("kind", ["mjpeg", "mpegts"])
def test_http_stream_ends_on_its_last_frame(kind, server, scene, encode_video):
    if kind == "mjpeg":
        server.content_type = "multipart/x-mixed-replace;boundary=ffmpeg"
        server.body = encode_video([scene] * 10, "mpjpeg", "mjpeg", "yuvj420p")
    else:
        server.body = encode_video([scene] * 10, "mpegts")
    *_, last = live_frames(f"{server.url}/video")
    assert last.index == 9
    assert np.abs(last.planes["color"] - scene.astype(int)).mean() < 5


def test_silent_stream_times_out(server, monkeypatch):
    monkeypatch.setattr(limits, "STREAM_OPENING_SECONDS", 0.2)
    server.stalls = True
    with pytest.raises(InputError, match=r"no frame came for 0\.2 s"):
        next(live_frames(server.url))


def test_refusal_is_explained_without_the_password(server):
    server.status = 403
    with pytest.raises(InputError, match=r"127\.0\.0\.1:\d+: .*403") as raised:
        next(live_frames(server.url.replace("//", "//admin:secret@") + "/door?token=secret"))
    assert "secret" not in str(raised.value)


def test_playlist_is_not_followed(server):
    server.content_type = "application/vnd.apple.mpegurl"
    server.body = f"#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\n{server.url}/a.ts\n#EXT-X-ENDLIST\n".encode()
    with pytest.raises(InputError, match="playlists are not followed"):
        next(live_frames(f"{server.url}/list.m3u8"))
    with pytest.raises(InputError, match="not a picture or video"):
        open_recording(server.body)
    assert server.requests == ["/list.m3u8"]


def test_a_url_is_only_a_file_name_to_open_recording(server):
    with pytest.raises(InputError, match="Check the path"):
        open_recording(f"{server.url}/face.jpg")
    assert server.requests == []


@pytest.mark.parametrize("prefix", ["", "file://", "concat:"])
def test_a_file_is_no_stream(prefix, scene, encode_video, tmp_path):
    (tmp_path / "a.ts").write_bytes(encode_video([scene], "mpegts"))
    with pytest.raises(InputError, match="A camera is a number"):
        next(live_frames(f"{prefix}{tmp_path / 'a.ts'}"))
