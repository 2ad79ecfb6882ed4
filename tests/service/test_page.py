"""The page in real Chromium. With FACEPAD_SCREENSHOTS set to a folder, a picture of each state is saved there."""

import io
import os
import re
import signal
from pathlib import Path

import av
import cv2
import numpy as np
import pytest
import toys
from browser import chromium
from PIL import Image
from playwright.sync_api import expect

from facepad.runtime import load

expect.set_options(timeout=30_000)

DESKTOP, PHONE = {"width": 1200, "height": 800}, {"width": 360, "height": 740}
REFUSALS = re.compile("Failed to load resource|Unexpected response code: 403")
JARGON = re.compile("bona fide|PCER|capture|label|--(?!model)", re.IGNORECASE)
MARKUP = "<img src=x onerror=alert(1)><b>.jpg"


@pytest.fixture(scope="module")
def webcam_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("webcam") / "webcam.y4m"
    path.touch()
    film(path, toys.live())
    return path


def film(path, picture, shifts=range(5)):
    """Chromium reads the video as it plays, so writing over it changes what the webcam sees."""
    frames = [cv2.cvtColor(np.roll(picture[:240], shift, axis=1), cv2.COLOR_RGB2YUV_I420) for shift in shifts]
    with path.open("r+b") as file:
        file.write(b"YUV4MPEG2 W320 H240 F5:1 Ip A1:1 C420jpeg\n")
        file.writelines(b"FRAME\n" + frame.tobytes() for frame in frames)


@pytest.fixture(scope="module")
def browser(webcam_file):
    with chromium("--use-fake-device-for-media-stream", f"--use-file-for-fake-video-capture={webcam_file}") as browser:
        yield browser


@pytest.fixture
def page(browser, webcam_file):
    film(webcam_file, toys.live())
    page = browser.new_page(viewport=DESKTOP, permissions=["camera"])
    faults = []
    page.on("pageerror", faults.append)
    page.on("console", lambda line: REFUSALS.search(line.text) or faults.append(line.text))
    yield page
    page.close()
    assert faults == []


def visit(page, client):
    page.goto(str(client.base_url))
    expect(page.locator("#choose:enabled, #key:focus")).to_be_visible()


def reach(page, state):
    """Every state must fit a phone's width."""
    for name, size in (("phone", PHONE), ("desktop", DESKTOP)):
        page.set_viewport_size(size)
        assert page.evaluate("document.documentElement.scrollWidth") <= size["width"]
        if folder := os.environ.get("FACEPAD_SCREENSHOTS"):
            page.screenshot(path=Path(folder, f"{state}-{name}.png"), full_page=True)


def choose(page, name, content, kind="image/jpeg"):
    page.set_input_files("#file", {"name": name, "mimeType": kind, "buffer": content})


def webm(frames):
    """A video that every build of Chromium can play."""
    file = io.BytesIO()
    with av.open(file, "w", "webm") as output:
        stream = output.add_stream("libvpx", rate=5, width=320, height=300, bit_rate=1_000_000, thread_count=1)
        for frame in [*(av.VideoFrame.from_ndarray(frame, "rgb24") for frame in frames), None]:
            output.mux(stream.encode(frame))
    return file.getvalue()


def press(page, name):
    """Reach a button by the Tab key alone, and press it."""
    for _ in range(9):
        if page.evaluate("document.activeElement.textContent") == name:
            return page.keyboard.press("Enter")
        page.keyboard.press("Tab")
    pytest.fail(f"the keyboard does not reach {name}")


def camera_is_on(page):
    return page.evaluate("document.getElementById('webcam').srcObject.active")


def test_files(page, client, toy, live):
    visit(page, client)
    reach(page, "empty")

    # Stored sideways, as phones do.
    file, exif = io.BytesIO(), Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(toys.live())).save(file, "JPEG", quality=95, exif=exif)
    with page.expect_file_chooser() as chooser:
        press(page, "Choose a file")
    chooser.value.set_files({"name": MARKUP, "mimeType": "image/jpeg", "buffer": file.getvalue()})
    expect(page.locator("#evidence")).to_be_visible()
    result = toy.check(file.getvalue())
    expect(page.locator("#verdict")).to_have_text("Bona fide")
    expect(page.locator("#figures")).to_contain_text(f"{result.score:.3f}")
    expect(page.locator("#subject")).to_have_text(MARKUP)
    picture, box = (np.array([*page.locator(name).bounding_box().values()]) for name in ("#picture", "#box"))
    assert (box - (*picture[:2], 0, 0)) * 320 / picture[2] == pytest.approx(result.box, abs=1)
    reach(page, "bona-fide")

    page.evaluate(
        """bytes => {
            const dataTransfer = new DataTransfer();
            dataTransfer.items.add(new File([new Uint8Array(bytes)], "dropped.jpg"));
            document.dispatchEvent(new DragEvent("drop", {dataTransfer}));
        }""",
        list(toys.jpeg(toys.screen(), 60)),
    )
    expect(page.locator("#advice")).to_contain_text("replay")
    expect(page.locator("#panels img:visible")).to_have_count(3)
    reach(page, "attack")

    choose(page, "long" * 30 + ".jpg", toys.jpeg(np.hstack([toys.live(), toys.live()])))
    expect(page.locator("#advice")).to_contain_text("only one face")
    expect(page.locator("#scores:visible, #evidence:visible")).to_have_count(0)
    reach(page, "undetermined")

    choose(page, "visit.webm", webm(toys.swaying(*[toys.live()] * 4, toys.screen(), toys.live() * 0)), "video/webm")
    expect(page.locator("#clip")).to_be_visible()
    expect(page.locator("#figures")).to_contain_text("5 of 6")
    expect(page.locator("#evidence")).to_be_visible()
    clip, box = (np.array([*page.locator(name).bounding_box().values()]) for name in ("#clip", "#box"))
    assert (box - (*clip[:2], 0, 0)) * 320 / clip[2] == pytest.approx(result.box, abs=8)
    reach(page, "video")
    page.evaluate("document.getElementById('clip').currentTime = 1")
    expect(page.locator("#box")).to_be_hidden()

    choose(page, "scan.ppm", cv2.imencode(".ppm", toys.live()[..., ::-1])[1].tobytes(), "image/x-portable-pixmap")
    expect(page.locator("#placeholder")).to_contain_text("cannot show")
    expect(page.locator("#verdict")).to_have_text("Bona fide")

    choose(page, MARKUP, live[:999])
    expect(page.locator("#error")).to_contain_text(f"{MARKUP}: Cannot use")
    expect(page.locator("#verdict")).to_have_text("No capture yet")
    expect(page.locator("b")).to_have_count(0)
    reach(page, "error")


def test_webcam(page, client, webcam_file):
    visit(page, client)
    press(page, "Start the webcam")
    expect(page.locator("#verdict")).to_have_text("Bona fide")
    expect(page.locator("#box")).to_be_visible()
    reach(page, "webcam")
    film(webcam_file, toys.screen())
    expect(page.locator("#verdict")).to_have_text("Attack")
    press(page, "Explain this frame")
    expect(page.locator("#evidence")).to_be_visible()
    assert not camera_is_on(page)

    press(page, "Start the webcam")
    expect(page.locator("#box")).to_be_visible()
    page.evaluate("document.getElementById('webcam').srcObject.getTracks()[0].stop()")
    expect(page.locator("#error")).to_contain_text("camera stopped")
    expect(page.locator("#verdict")).to_have_text("No capture yet")


def run_ahead(page, seconds):
    """Stop the page's clock so many seconds on, so that what must have happened by then can be awaited at leisure."""
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + seconds)


def watch_until_accepted(page, client):
    visit(page, client)
    press(page, "Start the webcam")
    expect(page.locator("#verdict")).to_have_text("Bona fide")


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
def test_a_verdict_expires_when_the_server_falls_silent(page, command, toy_file, webcam_file):
    process, client = command("--model", toy_file)
    page.clock.install()
    watch_until_accepted(page, client)
    process.send_signal(signal.SIGSTOP)
    try:
        film(webcam_file, toys.screen())
        page.wait_for_timeout(300)
        run_ahead(page, 1.7)
        expect(page.locator("#verdict")).to_have_text("No verdict")
        expect(page.locator("#advice")).to_contain_text("service is not answering")
        expect(page.locator("#box:visible, #scores:visible")).to_have_count(0)
        reach(page, "silent-server")
        # The answer that was held up is for the live face.
        page.evaluate(
            """new MutationObserver(() => (window.shown += document.getElementById("verdict").textContent))
                .observe(document.getElementById("verdict"), {childList: true})"""
        )
    finally:
        process.send_signal(signal.SIGCONT)
    page.clock.resume()
    expect(page.locator("#verdict")).to_have_text("Attack")
    assert "Bona fide" not in page.evaluate("window.shown")


def test_a_verdict_expires_when_the_camera_gives_no_new_picture(page, client):
    page.clock.install()
    watch_until_accepted(page, client)
    page.evaluate("document.getElementById('webcam').pause()")
    page.wait_for_timeout(300)
    run_ahead(page, 1.7)
    expect(page.locator("#verdict")).to_have_text("No verdict")
    page.clock.resume()
    expect(page.locator("#advice")).to_contain_text("camera is frozen")
    page.evaluate("document.getElementById('webcam').play()")
    expect(page.locator("#verdict")).to_have_text("Bona fide")


def test_a_verdict_ends_when_the_camera_repeats_one_picture(page, client, webcam_file):
    watch_until_accepted(page, client)
    film(webcam_file, toys.live(), shifts=[0] * 5)
    expect(page.locator("#advice")).to_contain_text("picture stands still")
    expect(page.locator("#verdict")).to_have_text("Undetermined")


def test_a_dropped_folder_or_link_is_named_and_clears_the_verdict(page, client, live, tmp_path):
    visit(page, client)
    link = {"items": [{"mimeType": "text/uri-list", "data": str(client.base_url)}]}
    devtools = page.context.new_cdp_session(page)
    for dropped, cause in ((link, "a link"), ({"items": [], "files": [str(tmp_path)]}, "a folder")):
        choose(page, "live.jpg", live)
        expect(page.locator("#verdict")).to_have_text("Bona fide")
        for step in ("dragEnter", "dragOver", "drop"):
            event = {"type": step, "x": 300, "y": 300, "data": dropped | {"dragOperationsMask": 1}}
            devtools.send("Input.dispatchDragEvent", event)
        expect(page.locator("#error")).to_contain_text(cause)
        expect(page.locator("#verdict")).to_have_text("No capture yet")


@pytest.mark.parametrize("by_webcam", [False, True])
def test_a_changed_key_is_asked_for(page, command, toy_file, key, live, by_webcam):
    process, client = command("--model", toy_file, key=key)
    visit(page, client)
    page.keyboard.type(key + "\n")
    expect(page.locator("#choose")).to_be_focused()
    process.terminate()
    process.wait()
    command("--model", toy_file, "--port", client.base_url.port, key=key[::-1])
    if by_webcam:
        press(page, "Start the webcam")
    else:
        choose(page, "live.jpg", live)
    expect(page.locator("#key")).to_be_focused()
    page.keyboard.type(key[::-1] + "\n")
    expect(page.locator("#choose")).to_be_focused()
    choose(page, "live.jpg", live)
    expect(page.locator("#verdict")).to_have_text("Bona fide")


def test_camera_test(page, serve, webcam_file, live, screen):
    visit(page, serve(toys.lenient_model()))
    page.evaluate("document.getElementById('progress').max = 10")
    press(page, "Test my camera")
    expect(page.locator("#guide-status")).to_contain_text("Ready")
    reach(page, "test-live")
    press(page, "Record")
    expect(page.get_by_text("Step 2 of 2")).to_be_visible()
    film(webcam_file, np.full((240, 320, 3), 128, np.uint8))
    expect(page.locator("#guide-status")).to_contain_text("Look straight")
    press(page, "Record")
    expect(page.locator("#guide-status")).to_contain_text("Recording in")
    reach(page, "test-photo")
    for size in ({"width": 360, "height": 560}, {"width": 740, "height": 330}):
        page.set_viewport_size(size)
        page.evaluate("scrollTo(0, 0)")
        for part in ("#record", "#guide-status", "#webcam"):
            expect(page.locator(part)).to_be_in_viewport(ratio=0.99)
        if folder := os.environ.get("FACEPAD_SCREENSHOTS"):
            page.screenshot(path=Path(folder, f"test-photo-{size['width']}.png"))
    expect(page.locator("#guide-status")).to_contain_text("Look straight")
    assert page.evaluate("document.getElementById('progress').value") == 0

    held = []
    page.route("**/v1/camera-test", lambda route: held.append(route))
    film(webcam_file, toys.screen())
    expect(page.get_by_text("Measuring and adapting")).to_be_visible()
    reach(page, "test-adapting")
    held[0].abort()
    expect(page.locator("#guide-status")).to_contain_text("does not answer")
    reach(page, "test-failed")
    page.unroute("**/v1/camera-test")
    press(page, "Try again")
    expect(page.locator("#served-you, #served-photo")).to_have_text(["0%0 of 10", "100%10 of 10"])
    expect(page.locator("#before-photo")).to_have_text("100%3 of 3")
    expect(page.locator("#after-you, #after-photo")).to_have_text(["0%0 of 3"] * 2)
    expect(page.locator("#outcome")).to_contain_text("fewer errors")
    expect(page.locator("#elsewhere")).to_contain_text("People turned away: from")
    assert not JARGON.search(page.inner_text("#report"))
    assert not camera_is_on(page)
    reach(page, "test-report")
    with page.expect_download() as download:
        press(page, "Download the adapted model")
    adapted = load(download.value.path(), threads=1)
    assert (bool(adapted.check(live)), bool(adapted.check(screen))) == (True, False)


def test_a_camera_test_that_cannot_adapt_still_reports_the_served_model(page, client, webcam_file):
    film(webcam_file, toys.screen())
    visit(page, client)
    page.evaluate("document.getElementById('progress').max = 6")
    press(page, "Test my camera")
    expect(page.locator("#guide-status")).to_contain_text("Ready")
    press(page, "Record")
    expect(page.get_by_text("Step 2 of 2")).to_be_visible()
    film(webcam_file, toys.live())
    press(page, "Record")
    expect(page.locator("#served-you, #served-photo")).to_have_text(["100%6 of 6"] * 2)
    expect(page.locator("#refusal")).to_contain_text("swapped")
    expect(page.locator("#download")).to_be_hidden()
    assert not JARGON.search(page.inner_text("#report"))
    reach(page, "test-refused")


def test_key_and_verdict_only(page, serve, key, screen):
    visit(page, serve(api_key=key, verdict_only=True))
    page.keyboard.type("wrong\n")
    expect(page.locator("#error")).to_contain_text("API key")
    reach(page, "key")
    page.fill("#key", "ключ")
    page.keyboard.press("Enter")
    expect(page.locator("#error")).to_contain_text("only ASCII")
    page.fill("#key", key)
    page.keyboard.press("Enter")
    expect(page.locator("#choose")).to_be_focused()
    press(page, "Start the webcam")
    expect(page.locator("#verdict")).to_have_text("Bona fide")
    expect(page.locator("#scores:visible, #snapshot:visible, #test:visible")).to_have_count(0)
    press(page, "Stop the webcam")
    assert not camera_is_on(page)
    choose(page, "screen.jpg", screen)
    expect(page.locator("#verdict")).to_have_text("Attack")
    page.emulate_media(color_scheme="dark")
    reach(page, "verdict-only-dark")
