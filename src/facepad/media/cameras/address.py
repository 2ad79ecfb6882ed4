"""A stream's URL, and the part of it that may be shown. Cameras take passwords in the login, the path or the query."""

import re
from dataclasses import dataclass, field
from urllib.parse import quote

from facepad.errors import InputError

SCHEMES = ("rtsp", "rtsps", "rtmp", "rtmps", "http", "https")

_HOST_AND_PORT = re.compile(r"(?P<host>[\w.-]+|\[[0-9a-fA-F:.]+(%\w+)?\])(:(?P<port>[0-9]{1,5}))?")
_IP_ADDRESS = re.compile(r"[0-9]+(\.[0-9]+){3}|\[.*")
_UNCLEAR = (
    "The camera's URL has no clear host and port. Write it as rtsp://user:password@host:554/path, and in a password "
    "write @ as %40, / as %2F, ? as %3F and # as %23."
)


@dataclass(frozen=True)
class Address:
    url: str = field(repr=False)
    scheme: str
    host: str
    port: int | None

    def __str__(self) -> str:
        return f"{self.scheme}://{self.host}" + (f":{self.port}" if self.port else "")

    @classmethod
    def parse(cls, url: str) -> Address:
        """No error quotes the URL."""
        scheme, _, rest = url.strip().partition("://")
        scheme = scheme.lower()
        if scheme not in SCHEMES or not rest.isprintable():
            raise InputError(f"A camera is a number such as 0, or a URL that begins with {'://, '.join(SCHEMES)}://.")
        if rest.count("@") == 1 and not _split(rest)[1]:
            # What stands where the port should is none, so it begins a password with a /, ? or # in it.
            login, _, place = rest.partition("@")
            rest = f"{quote(login, safe=':%')}@{place}"
        authority, found = _split(rest)
        if not found or int(found["port"] or 0) > 65535:
            raise InputError(_UNCLEAR)
        # With an @ still to come, what looks like a host may be the middle of a password: it is not even looked up.
        if "@" in rest.removeprefix(authority) and ":" in authority and not _IP_ADDRESS.fullmatch(found["host"]):
            raise InputError(_UNCLEAR)
        return cls(f"{scheme}://{rest}", scheme, found["host"], int(found["port"]) if found["port"] else None)


def _split(rest: str) -> tuple[str, re.Match[str] | None]:
    """The authority, cut as FFmpeg cuts it, and its host and port."""
    authority = re.split(r"[/?#]", rest)[0]
    return authority, _HOST_AND_PORT.fullmatch(authority.rpartition("@")[2])
