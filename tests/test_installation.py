import json
import sys
from types import SimpleNamespace

import cv2
import pytest

from facepad.errors import FacepadError
from facepad.installation import require_extra, warn_if_opencv_lost_its_windows

GIT = {"url": "https://example.org/facepad.git", "vcs_info": {"vcs": "git", "commit_id": "c0ffee"}}


@pytest.fixture
def advice(tmp_path, monkeypatch):
    """What a facepad says whose installer recorded this origin."""

    def given(origin):
        (record := tmp_path / "facepad-0.1.0.dist-info").mkdir()
        if origin:
            (record / "direct_url.json").write_text(json.dumps(origin))
        monkeypatch.syspath_prepend(tmp_path)
        monkeypatch.setitem(sys.modules, "numba", None)
        monkeypatch.setattr(sys, "executable", "/my env/python")
        with pytest.raises(FacepadError) as refusal:
            require_extra("tools", "This")
        return str(refusal.value)

    return given


@pytest.mark.parametrize(
    ("origin", "ending"),
    [
        (GIT, '"facepad[tools] @ git+https://example.org/facepad.git@c0ffee"'),
        ({"url": "https://example.org/f.whl", "archive_info": {}}, '"facepad[tools] @ https://example.org/f.whl"'),
        ({"url": "file:///C:/since/deleted.whl", "archive_info": {}}, '".[tools]"'),
        (None, '".[tools]"'),
    ],
)
def test_an_extra_comes_from_where_facepad_came_and_never_from_an_index(advice, origin, ending):
    assert advice(origin).endswith(f'"/my env/python" -m pip install {ending}')


@pytest.mark.parametrize(("kind", "option"), [({}, ""), ({"editable": True}, "-e ")])
def test_a_clone_is_named_by_its_path_and_stays_editable(advice, tmp_path, kind, option):
    (clone := tmp_path / "my clone").mkdir()
    assert advice({"url": clone.as_uri(), "dir_info": kind}).endswith(f'pip install {option}"{clone}[tools]"')


@pytest.mark.parametrize(
    ("other", "headless", "remedy"),
    [
        ("opencv_python-4.11.0.86", True, "opencv-python==4.11.0.86"),
        ("opencv_contrib_python-5.0.0.93", True, "opencv-contrib-python==5.0.0.93"),
        ("opencv_python-4.11.0.86", False, None),
        ("opencv_contrib_python_headless-5.0.0.93", True, None),
    ],
)
def test_only_an_opencv_that_lost_its_windows_is_warned_of(tmp_path, monkeypatch, caplog, other, headless, remedy):
    for name in ("opencv_python_headless-5.1.0.95", other):
        (tmp_path / f"{name}.dist-info").mkdir()
    monkeypatch.setattr(cv2, "__file__", str(tmp_path / "cv2/__init__.py"))
    monkeypatch.setattr(cv2, "version", SimpleNamespace(headless=headless))
    warn_if_opencv_lost_its_windows()
    assert caplog.text.strip().endswith(f"--force-reinstall --no-deps {remedy}") if remedy else not caplog.text
