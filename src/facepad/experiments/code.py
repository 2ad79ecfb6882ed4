"""Telling one state of facepad's code from another, so that a mended method is never shown with its old results."""

from functools import cache
from pathlib import Path

from facepad.cache import content_digest, key_of

PACKAGE = Path(__file__).parents[1]
# Listing what cannot matter keeps a new package from being forgotten.
_ONLY_PRESENTING = (
    *("cli/", "report/", "service/"),
    *(f"experiments/{name}.py" for name in ("latex", "markdown", "notes", "outputs", "results", "table")),
)


def require_same_code(key: str) -> None:
    """For a worker, whose results are stored under the key of the process that asked for them."""
    if _first_code_key() != key:
        raise RuntimeError("a worker runs another version")


@cache
def _first_code_key() -> str:
    """An upgrade does not reach a process that is running."""
    return code_key()


def code_key() -> str:
    """Of the source and every shipped model: the detectors, and the bundled one, whose trunk `branches` takes."""
    files = {
        file.relative_to(PACKAGE).as_posix(): file for kind in ("py", "onnx") for file in PACKAGE.rglob(f"*.{kind}")
    }
    return key_of([content_digest(files[name]) for name in sorted(files) if not name.startswith(_ONLY_PRESENTING)])
