import importlib
from pathlib import Path

import pytest
from toys import write_captures

from facepad.data import read_samples, split_samples


@pytest.fixture(scope="session")
def tinted(tmp_path_factory):
    """A split of tinted portraits."""
    return split_samples(read_samples(write_captures(tmp_path_factory.mktemp("tinted"))))


@pytest.fixture(scope="session")
def weights_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("weights")


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "scripts")
    return importlib.import_module
