"""The errors that facepad raises on purpose. Each message names the cause and, where there is one, the remedy."""

from importlib.util import find_spec

_MODULES_OF_EXTRA = {
    "train": ("torch", "timm", "accelerate", "safetensors"),
    "serve": ("fastapi", "uvicorn", "prometheus_client", "python_multipart"),
    "cluster": ("distributed",),
}


class FacepadError(Exception):
    """A fault that the user can mend. The CLI prints it without a traceback and exits with status 2."""


class InputError(FacepadError, ValueError):
    """A picture, video, table, recipe or model file that cannot be used."""


class LimitError(InputError):
    """An input past a stated limit on bytes, pixels, frames or duration."""


def require_extra(extra: str) -> None:
    """Raise with the command that installs an optional part of facepad, unless it is installed."""
    if not all(find_spec(module) for module in _MODULES_OF_EXTRA[extra]):
        raise FacepadError(
            f"This needs the '{extra}' extra. In your checkout of facepad, run: pip install \".[{extra}]\""
        )
