import csv
import socket

import pytest

from facepad.data.simulation import simulate


@pytest.fixture(scope="session")
def manifest(tmp_path_factory):
    """Six simulated subjects with seven bona fide captures and seven types of attack each."""
    return simulate(tmp_path_factory.mktemp("simulated"), subjects=6, captures=7)


@pytest.fixture
def spec(tmp_path):
    """Write a spec and give its path."""

    def write(text):
        (tmp_path / "spec.toml").write_text(text, "utf-8")
        return tmp_path / "spec.toml"

    return write


@pytest.fixture(scope="session")
def rows():
    def read(path):
        with path.open(encoding="utf-8", newline="") as file:
            return list(csv.DictReader(file))

    return read


@pytest.fixture
def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]
