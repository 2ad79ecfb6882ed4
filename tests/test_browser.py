from pathlib import Path

import pytest
from browser import chromium


def test_in_ci_a_missing_browser_is_a_failure(monkeypatch, tmp_path):
    assert "\nexport FACEPAD_REQUIRE_PROGRAMS=1\n" in (Path(__file__).parents[1] / ".ci" / "run").read_text()
    monkeypatch.setenv("PATH", str(tmp_path))
    for required, outcome in [("1", pytest.fail.Exception), ("", pytest.skip.Exception)]:
        monkeypatch.setenv("FACEPAD_REQUIRE_PROGRAMS", required)
        with pytest.raises((pytest.fail.Exception, pytest.skip.Exception)) as stop, chromium():
            pass
        assert stop.type is outcome
