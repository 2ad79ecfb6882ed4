import os
import shutil
import stat

import pytest

from facepad import InputError
from facepad.files import write_atomically
from facepad.ownership import own_file
from facepad.publishing import REPORT_FILES, ResultFolder

PATTERNS = (*REPORT_FILES, "scores.csv", "scores-dev.csv")
OLD = {"report.html": "old", "scores.csv": "old", "scores-dev.csv": "old", "report-figures/epc.pdf": "old"}
NEW = {"report.html": "new", "scores.csv": "new", "report-figures/det.pdf": "new"}
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs symbolic links and file modes")


def publish(folder, files):
    with ResultFolder(folder, PATTERNS).publishing() as drafts:
        for name, text in files.items():
            write_atomically(drafts / name, text)


def contents(folder):
    files = [file for file in folder.rglob("*") if file.is_file() and ".facepad" not in file.parts]
    return {file.relative_to(folder).as_posix(): file.read_text() for file in files}


def test_new_results_take_the_place_of_all_old_ones_and_of_nothing_else(tmp_path):
    publish(tmp_path / "first", OLD)
    folder = (tmp_path / "first").rename(tmp_path / "moved")
    (folder / "notes.txt").write_text("mine")
    publish(folder, NEW)
    assert contents(folder) == NEW | {"notes.txt": "mine"}
    assert len(list(folder.rglob(".facepad/*"))) == len(NEW)


@pytest.mark.parametrize("name", [*OLD, "report-figures/mine.svg"])
def test_a_file_that_someone_else_wrote_or_changed_is_kept(tmp_path, name):
    publish(tmp_path, OLD)
    with pytest.raises(InputError, match="not as facepad wrote it"), ResultFolder(tmp_path, PATTERNS).publishing():
        (tmp_path / name).write_text("written while the command ran")
    with pytest.raises(InputError, match=name):
        ResultFolder(tmp_path, PATTERNS)
    assert contents(tmp_path) == OLD | {name: "written while the command ran"}


@pytest.mark.parametrize("after", [False, True])
@pytest.mark.parametrize("step", range(len(OLD) + len(NEW)))
def test_an_interruption_at_any_step_leaves_the_old_results(tmp_path, monkeypatch, step, after):
    publish(tmp_path, OLD)
    move, steps = shutil.move, iter(range(99))

    def interrupted(source, destination):
        # What a kill at this moment would leave.
        assert len({text for name, text in contents(tmp_path).items() if not name.startswith(".")}) <= 1
        now = next(steps)
        if now != step or after:
            move(source, destination)
        if now == step:
            raise KeyboardInterrupt

    monkeypatch.setattr(shutil, "move", interrupted)
    with pytest.raises(KeyboardInterrupt):
        publish(tmp_path, NEW)
    assert contents(tmp_path) == OLD
    publish(tmp_path, NEW)
    assert contents(tmp_path) == NEW


@posix_only
def test_links_are_written_through_and_modes_are_kept(tmp_path):
    (tmp_path / "results").mkdir()
    for name in ("results/report.html", "latest.csv"):
        (tmp_path / name).symlink_to(tmp_path / "site" / name)
    publish(tmp_path / "results", OLD)
    (tmp_path / "results/scores.csv").chmod(0o600)
    publish(tmp_path / "results", NEW)
    for text in ("first", "second"):
        with own_file(tmp_path / "latest.csv"):
            write_atomically(tmp_path / "latest.csv", text)
    assert (tmp_path / "results/report.html").is_symlink() and (tmp_path / "latest.csv").is_symlink()
    assert contents(tmp_path / "site") == {"results/report.html": "new", "latest.csv": "second"}
    assert stat.S_IMODE((tmp_path / "results/scores.csv").stat().st_mode) == 0o600
