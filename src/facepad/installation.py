"""Faults of the installation, each with the command that mends it."""

import logging
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from facepad.errors import MissingExtraError

logger = logging.getLogger(__name__)

Extra = Literal["tools", "train", "serve", "cluster"]

_TOOLS = ("h5py", "matplotlib", "numba", "scipy", "sklearn")
_MODULES_OF_EXTRA: dict[Extra, tuple[str, ...]] = {
    "tools": _TOOLS,
    "train": ("torch", "timm", "accelerate", "safetensors", *_TOOLS),
    "serve": ("fastapi", "uvicorn", "prometheus_client", "python_multipart"),
    "cluster": ("distributed", *_TOOLS),
}


def has_extra(extra: Extra) -> bool:
    return all(map(find_spec, _MODULES_OF_EXTRA[extra]))


def require_extra(extra: Extra, purpose: str, *, only: str | None = None) -> None:
    """Raise with the command that installs an extra, unless its modules are there, or the `only` one needed."""
    if not (find_spec(only) if only else has_extra(extra)):
        raise MissingExtraError(f"{purpose} needs the '{extra}' extra. {_how_to_add(extra)}")


def _how_to_add(extra: Extra) -> str:
    """From where facepad itself came. It is not on PyPI, where its bare name could find a stranger's package."""
    from importlib.metadata import distributions

    origin = next((each.origin for each in distributions(name="facepad")), None)
    if origin and hasattr(origin, "vcs_info"):
        return f'Run: {_pip()} "facepad[{extra}] @ {origin.vcs_info.vcs}+{origin.url}@{origin.vcs_info.commit_id}"'
    if origin and not origin.url.startswith("file:"):
        return f'Run: {_pip()} "facepad[{extra}] @ {origin.url}"'
    if origin and (path := Path.from_uri(origin.url)).exists():
        is_editable = hasattr(origin, "dir_info") and getattr(origin.dir_info, "editable", False)
        return f'Run: {_pip()} {"-e " * is_editable}"{path}[{extra}]"'
    return f'In a clone of facepad, run: {_pip()} ".[{extra}]"'


def _pip() -> str:
    """This environment's own, which need not be the one on the PATH."""
    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    return f"{python} -m pip install"


def warn_if_opencv_lost_its_windows() -> None:
    """OpenCV's packages share the folder cv2, and a project cannot ask pip for whichever of them is there already."""
    import cv2

    site = Path(cv2.__file__).parents[1]
    installed = dict(folder.stem.split("-", 1) for folder in site.glob("opencv_*python*-*.dist-info"))
    with_windows = [f"{name}=={version}" for name, version in installed.items() if not name.endswith("headless")]
    if with_windows and getattr(getattr(cv2, "version", None), "headless", False):
        logger.warning(
            "opencv-python-headless, which facepad installs, has overwritten your OpenCV, so cv2.imshow fails. "
            "facepad works with either. To get yours back, run: %s --force-reinstall --no-deps %s",
            _pip(),
            min(with_windows).replace("_", "-"),
        )
