import os
import stat
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from toys import jpeg, live, screen

from facepad.cache import cache_folder, cache_section, clear_cache
from facepad.data import Sample, crops
from facepad.data.crops import crop_samples
from facepad.faces import Cropping


@pytest.fixture
def sample(tmp_path, monkeypatch):
    monkeypatch.setenv("FACEPAD_CACHE", str(tmp_path / "cache"))
    (tmp_path / "face.jpg").write_bytes(jpeg(live()))
    return Sample({"color": tmp_path / "face.jpg"}, True)


def pixels(sample, **cropping):
    return crop_samples([sample], Cropping(**cropping), jobs=1)[0].pixels(0)


def test_a_second_run_reads_the_cache(sample, monkeypatch):
    first = pixels(sample)
    monkeypatch.setattr(crops, "Cropper", None)
    assert np.array_equal(pixels(sample), first)


def test_a_changed_file_or_setting_never_meets_a_stale_entry(sample):
    file = sample.files["color"]
    file.write_bytes(jpeg(live()).ljust(99_999, b"\0"))
    first, before = pixels(sample), file.stat()
    file.write_bytes(jpeg(screen()).ljust(99_999, b"\0"))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert pixels(sample)[..., 0].mean() < 0.8 * first[..., 0].mean()
    assert pixels(sample, size=48).shape == (1, 48, 48, 3)


@pytest.mark.parametrize(
    "damage",
    [lambda whole: b"", lambda whole: whole[:-9], lambda whole: whole[:900] + bytes(900) + whole[1800:]],
    ids=["empty", "cut", "zeros"],
)
def test_a_damaged_entry_is_made_again(sample, damage):
    first = pixels(sample)
    (entry,) = cache_section("crops").iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert np.array_equal(pixels(sample), first)


def test_a_full_disk_leaves_no_entry_behind(sample, monkeypatch):
    def full_disk(*arguments):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(np.lib.format, "write_array", full_disk)
    with pytest.raises(OSError, match="No space"):
        pixels(sample)
    assert not list(cache_section("crops").iterdir())


def test_runs_can_fill_one_cache_together(sample):
    with ThreadPoolExecutor(4) as pool:
        first, *others = pool.map(pixels, [sample] * 4)
    assert all(np.array_equal(first, other) for other in others)
    assert len(list(cache_section("crops").iterdir())) == 1


@pytest.mark.skipif(os.name != "posix", reason="Windows keeps a user's folders private by itself")
def test_the_cache_is_private(sample):
    pixels(sample)
    assert stat.S_IMODE((cache_folder() / "crops").stat().st_mode) == 0o700


def test_clearing_removes_the_faces_and_nothing_else(sample):
    pixels(sample)
    (cache_folder() / "notes.txt").touch()
    (cache_section("checkpoints") / "my-own.pt").touch()
    (cache_section("crops") / f".{'0' * 32}.partial.zip").touch()
    clear_cache()
    assert {file.name for file in cache_folder().rglob("*")} == {"notes.txt", "checkpoints", "my-own.pt"}
