"""How a service is set up."""

import re
from dataclasses import dataclass, field
from ipaddress import ip_address
from pathlib import Path

from facepad.errors import InputError
from facepad.media import Limits

KEY_VARIABLE = "FACEPAD_API_KEY"
_MAKE_A_KEY = 'Make one with: python -c "import secrets; print(secrets.token_urlsafe())"'

UPLOAD_LIMITS = Limits(
    pixels=26_000_000,
    jpeg_pixels=65_000_000,
    video_pixels=9_000_000,
    animation_pixels=200_000_000,
    elongation=100,
    frames=3_700,
    seconds=60,
)
"""The library's limits suit one's own files. A stranger's small upload must not decode for an hour, or to gigabytes."""


@dataclass(frozen=True)
class Options:
    model: Path | None = None
    at: str | None = None
    detector: str | None = None
    host: str = "127.0.0.1"
    port: int = 8000
    workers: int = 1
    verdict_only: bool = False
    max_upload_bytes: int = 32 * 2**20
    api_key: str = field(default="", repr=False)
    limits: Limits = UPLOAD_LIMITS

    def __post_init__(self) -> None:
        if self.api_key and not re.fullmatch(r"[!-~]{16,256}", self.api_key):
            raise InputError(f"{KEY_VARIABLE} must be 16 to 256 ASCII characters with no space. {_MAKE_A_KEY}")
        if not self.api_key and not is_loopback(self.host):
            raise InputError(f"Other machines could reach {self.host!r}, so set a key in {KEY_VARIABLE}. {_MAKE_A_KEY}")


def is_loopback(host: str) -> bool:
    """No name is looked up: whoever owns one can point it at this machine."""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
