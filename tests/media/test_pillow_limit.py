from concurrent.futures import ThreadPoolExecutor

from PIL import Image

from facepad.media.pillow_limit import room_for_large_jpegs


def test_readers_overlap_and_the_last_to_leave_restores_the_limit(monkeypatch):
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 1000)
    second = room_for_large_jpegs()
    with ThreadPoolExecutor(1) as other_thread, room_for_large_jpegs():
        other_thread.submit(second.__enter__).result(timeout=30)
    assert Image.MAX_IMAGE_PIXELS == 210_000_000
    second.__exit__(None, None, None)
    assert Image.MAX_IMAGE_PIXELS == 1000
