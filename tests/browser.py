"""Real Chromium, for the tests of pages. Where FACEPAD_REQUIRE_PROGRAMS is set, as in CI, they cannot be skipped."""

import os
import shutil
from contextlib import contextmanager

import pytest

FLAGS = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
FLAGS += ["--disable-component-update", "--disable-sync"]


def program(name):
    """The path of a program that pip cannot install."""
    if path := shutil.which(name):
        return path
    stop = pytest.fail if os.environ.get("FACEPAD_REQUIRE_PROGRAMS") else pytest.skip
    return stop(f"needs {name} on the PATH")


@contextmanager
def chromium(*flags):
    from playwright.sync_api import sync_playwright

    path = program("chromium")
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path, args=[*FLAGS, *flags])


# The words of a page that are cut off, whether by the window or by a box that scrolls.
_HIDDEN = """() => [...document.querySelectorAll("th, td, li, p, img")].filter(element => {
    const edge = Math.min(innerWidth, element.closest("section")?.getBoundingClientRect().right ?? innerWidth);
    return element.getBoundingClientRect().right > edge || element.scrollWidth > element.clientWidth + 1;
}).map(element => element.textContent)"""


def cut_off(report):
    """What a reader cannot see whole, on a phone or between the margins of A4."""
    with chromium() as browser:
        page = browser.new_page()
        page.goto(report.as_uri())
        hidden = []
        for media, width in [("screen", 390), ("print", 680)]:
            page.emulate_media(media=media)
            page.set_viewport_size({"width": width, "height": 900})
            hidden += [(media, " ".join(text.split())) for text in page.evaluate(_HIDDEN)]
        return hidden
