from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, max_examples=50, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    """Real captures and lists, which are kept outside the project."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the outside test data in ../shared/data")
    return folder


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FACEPAD_CACHE", str(tmp_path_factory.mktemp("cache")))
        # Tests crop the same few captures again and again. test_cache_lifetime.py tests the default.
        patch.setenv("FACEPAD_KEEP_CACHE", "1")
        yield


@pytest.fixture
def run(capsys):
    """Run a `facepad` command in this process; gives its exit status, standard output and standard error."""
    from facepad.cli import main

    def command(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return stop.value.code, *capsys.readouterr()

    return command
