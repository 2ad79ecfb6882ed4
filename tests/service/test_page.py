"""The page in real Chromium. With FACEPAD_SCREENSHOTS set to a folder, a picture of each state is saved there."""

import io
import os
import re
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
MARKUP = "<img src=x onerror=alert(1)><b>.jpg"


@pytest.fixture(scope="module")
def webcam_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("webcam") / "webcam.y4m"
    path.touch()
    film(path, toys.live())
    return path


def film(path, picture):
    """Chromium reads the video as it plays, so writing over it changes what the webcam sees."""
    frames = [cv2.cvtColor(np.roll(picture[:240], shift, axis=1), cv2.COLOR_RGB2YUV_I420) for shift in range(5)]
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
    page.on("console", lambda line: "Failed to load resource" in line.text or faults.append(line.text))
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

    choose(page, "visit.webm", webm([toys.live()] * 4 + [toys.screen(), toys.live() // 20]), "video/webm")
    expect(page.locator("#clip")).to_be_visible()
    expect(page.locator("#figures")).to_contain_text("5 of 6")
    expect(page.locator("#evidence")).to_be_visible()
    reach(page, "video")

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


def test_camera_test(page, serve, webcam_file, live, screen):
    visit(page, serve(toys.tint_model(gain=0.02, threshold=0.8)))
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
    expect(page.locator("#guide-status")).to_contain_text("Look straight")
    assert page.evaluate("document.getElementById('progress').value") == 0

    held = []
    page.route("**/v1/camera-test", lambda route: held.append(route))
    film(webcam_file, toys.screen())
    expect(page.get_by_text("Measuring and adapting")).to_be_visible()
    reach(page, "test-adapting")
    held[0].continue_()
    expect(page.locator("#before-bpcer")).to_contain_text("100%")
    expect(page.locator("#after-bpcer, #after-apcer")).to_have_text([re.compile("^0%0 of")] * 2)
    assert not camera_is_on(page)
    reach(page, "test-report")
    with page.expect_download() as download:
        press(page, "Download the adapted model")
    adapted = load(download.value.path(), threads=1)
    assert (bool(adapted.check(live)), bool(adapted.check(screen))) == (True, False)


def test_key_and_verdict_only(page, serve, key, screen):
    visit(page, serve(api_key=key, verdict_only=True))
    page.keyboard.type("wrong\n")
    expect(page.locator("#error")).to_contain_text("API key")
    reach(page, "key")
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
