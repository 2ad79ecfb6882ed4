"""Telling one state of facepad's code from another, so that a mended method is never shown with its old results."""

from pathlib import Path

from facepad.cache import content_digest, key_of

PACKAGE = Path(__file__).parents[1]
# Listing what cannot matter keeps a new package from being forgotten.
_ONLY_PRESENTING = (
    *("cli/", "report/", "service/", "models/bundled"),
    *(f"experiments/{name}.py" for name in ("latex", "markdown", "notes", "outputs", "results", "table")),
)


def code_key() -> str:
    """Of the source and the detectors' weights."""
    files = {
        file.relative_to(PACKAGE).as_posix(): file for kind in ("py", "onnx") for file in PACKAGE.rglob(f"*.{kind}")
    }
    return key_of([content_digest(files[name]) for name in sorted(files) if not name.startswith(_ONLY_PRESENTING)])
