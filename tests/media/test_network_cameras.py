import shutil
import threading
import time
import traceback
from contextlib import closing
from itertools import islice, pairwise, repeat
from types import SimpleNamespace

import pytest
from loopback_cameras import Mjpeg, Rtsp, gray, self_signed, serving, shade

from facepad.errors import InputError
from facepad.media import limits, live, live_frames
from facepad.media.cameras import network
from facepad.media.cameras.address import Address
from facepad.media.cameras.clock import StreamClock
from facepad.media.cameras.packets import Packets

both_kinds = pytest.mark.parametrize("kind", [Rtsp, Mjpeg])


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def pauses(monkeypatch):
    """The pauses between connections, which take no time but are seen to pass."""
    taken = []
    monkeypatch.setattr(live, "sleep", taken.append)
    return taken


def showing(number, until=lambda: False):
    return lambda camera: camera.play(repeat(gray(number)), until)


def frames_up_to(number, frames, seen):
    """Read until a picture of this shade. `seen` is set by the first frame."""
    taken = []
    with closing(frames):
        for frame in frames:
            taken.append(frame)
            seen.set()
            if abs(shade(frame) - number) < 5:
                return taken
    pytest.fail("The stream ended.")


@both_kinds
def test_a_dropped_camera_is_reported_and_reconnected_after_a_gap(kind, caplog):
    seen = threading.Event()
    with serving(kind, showing(50, seen.is_set), showing(200)) as camera:
        frames = frames_up_to(200, live_frames(camera.url), seen)
    *_, before, after = frames
    assert after.captured - before.captured > 2 and after.time - before.time > 2
    assert all(a.index < b.index and a.captured <= b.captured <= time.monotonic() for a, b in pairwise(frames))
    assert f"Lost {camera.url}: it broke off" in caplog.text and f"Reconnected to {camera.url}" in caplog.text


@both_kinds
def test_a_camera_that_stays_away_is_tried_ever_less_often_and_is_then_an_error(kind, pauses, monkeypatch):
    seen = threading.Event()
    with serving(kind, showing(50, seen.is_set)) as camera:
        frames = live_frames(camera.url, reconnect=30)
        next(frames)
        monkeypatch.setattr(live, "monotonic", lambda: sum(pauses))
        seen.set()
        with pytest.raises(InputError, match=f"{camera.url}: it gives no video"):
            list(frames)
    assert pauses == [2.5, 5, 10, 10, 10]


@both_kinds
def test_a_camera_that_stalls_is_reconnected(kind, pauses, monkeypatch, caplog):
    monkeypatch.setattr(limits, "STREAM_TIMEOUT_SECONDS", 0.5)
    seen = threading.Event()
    with serving(kind, lambda camera: (showing(50, seen.is_set)(camera), camera.stall()), showing(200)) as camera:
        frames_up_to(200, live_frames(camera.url), seen)
    assert "no frame came for 0.5 s" in caplog.text


@both_kinds
def test_the_first_frame_may_take_longer_than_any_other(kind, monkeypatch):
    monkeypatch.setattr(limits, "STREAM_TIMEOUT_SECONDS", 0.2)
    with serving(kind, lambda camera: (time.sleep(1.5), showing(50)(camera))) as camera:
        assert frames_up_to(50, live_frames(camera.url), threading.Event())


def test_frames_held_up_on_the_way_are_not_handed_out(pauses):
    seen = threading.Event()

    def hiccup(camera):
        showing(50, seen.is_set)(camera)
        time.sleep(3)
        # The first 1.5 s of those 3 s, trickling in, and then the rest at once.
        for _ in range(37):
            camera.send(gray(120))
            time.sleep(0.005)
        for _ in range(45):
            camera.send(gray(200))
        showing(200)(camera)

    with serving(Rtsp, hiccup, showing(200)) as camera:
        frames = frames_up_to(200, live_frames(camera.url), seen)
    assert not [frame for frame in frames if abs(shade(frame) - 120) < 5]


def test_a_camera_that_stays_behind_is_reconnected(pauses, monkeypatch, caplog):
    monkeypatch.setattr(network, "LATE_SECONDS", 0.3)
    seen = threading.Event()

    def lagging(camera):
        showing(50, seen.is_set)(camera)
        time.sleep(2)
        showing(120)(camera)

    with serving(Rtsp, lagging, showing(200)) as camera:
        frames = frames_up_to(200, live_frames(camera.url), seen)
    assert "come late" in caplog.text and not [frame for frame in frames if abs(shade(frame) - 120) < 5]


@both_kinds
def test_a_slow_decoder_skips_and_never_works_through_a_backlog(kind, monkeypatch):
    decode, sent = network._whole_frames, {}
    monkeypatch.setattr(network, "_whole_frames", lambda *arguments: (time.sleep(0.2), decode(*arguments))[1])

    def counting():
        for number in range(125):
            sent[number] = time.monotonic()
            yield gray(2 * number)

    with serving(kind, lambda camera: camera.play(counting())) as camera:
        frames = live_frames(camera.url, reconnect=0)
        with closing(frames):
            last = next(frame for frame in frames if shade(frame) > 195)
    number = round(shade(last) / 2)
    assert last.index == pytest.approx(number, abs=2)
    assert sent[number - 25] < last.captured < sent.get(number + 25, time.monotonic())


def test_packets_are_dropped_up_to_a_key_frame():
    packets = Packets()
    for now, is_key in [(0, True), (0.5, False), (1.1, False), (1.2, False), (1.3, True), (1.35, False)]:
        packets.put(SimpleNamespace(is_keyframe=is_key), now)
    packets.end()
    assert [(each.time, each.dropped_before) for each in iter(lambda: packets.take(0), None)] == [(1.3, 4), (1.35, 0)]


def test_the_clock_allows_for_drift_and_for_stamps_that_start_again():
    clock = StreamClock()
    for second in range(36_000):
        clock.note(second * 0.999, 100 + second)
    assert clock.captured(35_999 * 0.999, 36_099) == pytest.approx(36_099)
    clock.note(0, 36_100)
    clock.note(1, 36_104)
    assert clock.captured(1, 36_104) == pytest.approx(36_101, abs=0.01)


@pytest.fixture(scope="module")
def certificates(tmp_path_factory):
    if not shutil.which("openssl"):
        pytest.skip("needs the openssl program")
    folder = tmp_path_factory.mktemp("certificates")
    names = {"door": "IP:127.0.0.1", "impostor": "IP:127.0.0.1", "misnamed": "DNS:camera.invalid"}
    return {stem: self_signed(folder / f"{stem}.pem", name) for stem, name in names.items()}


@both_kinds
def test_tls_trusts_the_named_authority_or_the_systems(kind, certificates, monkeypatch):
    with serving(kind, showing(50), showing(50), certificate=certificates["door"]) as camera:
        assert frames_up_to(50, live_frames(camera.url, ca_file=certificates["door"]), threading.Event())
        monkeypatch.setenv("SSL_CERT_FILE", str(certificates["door"]))
        assert frames_up_to(50, live_frames(camera.url), threading.Event())


@both_kinds
@pytest.mark.parametrize(
    ("shown", "trusted", "cause"),
    [("door", None, "self.signed"), ("impostor", "door", "self.signed"), ("misnamed", "misnamed", "mismatch")],
)
def test_a_bad_certificate_is_named_and_gets_no_request(kind, shown, trusted, cause, certificates):
    with serving(kind, showing(50), certificate=certificates[shown]) as camera:
        with pytest.raises(InputError, match=f"certificate is not trusted .*{cause}.*--ca-file"):
            next(live_frames(camera.url, ca_file=certificates.get(trusted)))
        assert not any(camera.requests)


@pytest.mark.parametrize(("name", "cause"), [("absent.pem", "No such file"), ("text.pem", "PEM format")])
def test_a_useless_authority_file_is_refused(name, cause, tmp_path):
    (tmp_path / "text.pem").write_text("no certificate")
    with serving(Mjpeg) as camera, pytest.raises(InputError, match=f"{name}.*{cause}"):
        next(live_frames(f"https://{camera.place}", ca_file=tmp_path / name))


def test_whoever_names_an_authority_is_not_connected_in_the_clear(certificates):
    with serving(Rtsp, showing(50)) as camera, pytest.raises(InputError, match="Use rtsps://"):
        next(live_frames(camera.url, ca_file=certificates["door"]))


@both_kinds
@pytest.mark.parametrize("password", ["Pa55/word", "Pa55#word", "Pa55?word", "#Pa55word", "Pa55@word", "Pa55+ word"])
def test_a_password_is_sent_as_typed_and_never_logged(kind, password, caplog):
    seen = threading.Event()
    with serving(kind, showing(50, seen.is_set), login=f"admin:{password}") as camera:
        url = f"{camera.scheme}://admin:{password}@{camera.place}/door"
        # Checked first, so that a fault in parsing cannot send this test anywhere else.
        assert str(Address.parse(url)) == camera.url
        frames = live_frames(url, reconnect=0)
        assert shade(next(frames)) == pytest.approx(50, abs=5)
        seen.set()
        with pytest.raises(InputError, match=f"{camera.url}: it broke off") as raised:
            list(frames)
    assert "Pa55" not in caplog.text + "".join(traceback.format_exception(raised.value))


@both_kinds
@pytest.mark.parametrize(
    "template",
    ["admin:{0}/{0}@{1}/s", "{1}/user=admin&password={0}", "{1}/s?password={0}@{0}", "admin:{0}@{1}/{0}#{0}"],
)
def test_a_refusal_shows_only_scheme_host_and_port(kind, template):
    secret = "Pa" + "55"
    with serving(kind, showing(50), login="someone:else") as camera:
        url = f"{camera.scheme}://{template.format(secret, camera.place)}"
        assert str(Address.parse(url)) == camera.url
        with pytest.raises(InputError, match=f"Cannot use {camera.url}: .*401") as raised:
            next(live_frames(url))
    error = raised.value
    while error:
        assert secret not in repr(error) and "admin" not in repr(error)
        error = error.__context__


@pytest.mark.parametrize(
    "rest",
    ["admin:5555/55@door/s", "admin:55@x55/55@door", "admin:x55/s", "admin:x/55@door/?p=55@55", "door:555555", ""],
)
def test_a_url_whose_host_may_be_part_of_its_password_is_not_opened(rest):
    with pytest.raises(InputError, match="%40") as raised:
        Address.parse(f"rtsp://{rest}")
    assert str(raised.value).replace("554", "").count("55") == 0


@pytest.mark.parametrize(
    ("url", "shown"),
    [("RTSP://a:b@[::1]:8554/s", "rtsp://[::1]:8554"), ("https://door.example/p=a@b", "https://door.example")],
)
def test_ordinary_hosts_are_shown(url, shown):
    assert str(Address.parse(url)) == shown


@both_kinds
def test_closing_leaves_no_thread_behind(kind):
    before = set(threading.enumerate())
    with serving(kind, showing(50)) as camera:
        with closing(live_frames(camera.url)) as frames:
            assert len(list(islice(frames, 3))) == 3
        ours = [thread for thread in set(threading.enumerate()) - before if thread.name.startswith("facepad")]
        for thread in ours:
            thread.join(10)
        assert not any(thread.is_alive() for thread in ours)
