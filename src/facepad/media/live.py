"""The frames of a camera or a network stream, across as many connections as it takes."""

import logging
from collections.abc import Callable, Generator
from contextlib import closing
from functools import partial
from os import PathLike
from pathlib import Path
from time import monotonic, sleep

from facepad.errors import InputError
from facepad.media import limits
from facepad.media.cameras.captures import Capture, Captures, ConnectionLost, Newest
from facepad.media.cameras.webcams import webcam_captures
from facepad.media.frames import Frame, naming

logger = logging.getLogger(__name__)

RECONNECT_SECONDS = 60.0
FIRST_PAUSE_SECONDS = 2.5
"""Longer than any pause that a `Stream` bridges, so that no evidence outlives a connection."""
LONGEST_PAUSE_SECONDS = 10.0


def live_frames(
    source: int | str, *, ca_file: str | PathLike[str] | None = None, reconnect: float = RECONNECT_SECONDS
) -> Generator[Frame]:
    """The newest colour frame of a camera (by number) or a stream (by URL), whenever the caller is ready for one.

    No frame is over a second old. `index` counts dropped frames too. `ca_file` holds the certificates to trust in place
    of the system's. A source that breaks off or falls silent is tried again for `reconnect` seconds, which leaves a gap
    in `time` and `captured`. Raises InputError after that, and at once if there never was a frame. Only a file at a URL
    comes to an end. Closing the generator releases the camera.
    """
    if not reconnect >= 0:
        raise InputError(f"The time for reconnecting is a number of seconds from 0 to inf, not {reconnect}.")
    name, connect = _source(source, None if ca_file is None else Path(ca_file))
    with naming(name), closing(_reconnecting(name, connect, reconnect)) as captures:
        start = None
        for index, captured, convert in captures:
            start = captured if start is None else start
            pixels, factor = convert()
            yield Frame({"color": pixels}, index, captured - start, float(factor), captured)


def _source(source: int | str, ca_file: Path | None) -> tuple[str, Callable[[], Captures]]:
    """A name that may be shown, and the way to connect."""
    if isinstance(source, int) or source.isdecimal():
        return f"camera {source}", partial(webcam_captures, int(source))
    from facepad.media.cameras.address import Address
    from facepad.media.cameras.network import stream_captures

    address = Address.parse(source)
    return str(address), partial(stream_captures, address, ca_file)


def _reconnecting(name: str, connect: Callable[[], Captures], patience: float) -> Generator[Capture]:
    count, lost_at, pause = 0, None, FIRST_PAUSE_SECONDS
    while True:
        first = count
        try:
            with closing(_one_connection(connect)) as captures:
                for capture in captures:
                    if lost_at is not None:
                        logger.warning("Reconnected to %s after %.0f s.", name, monotonic() - lost_at)
                    count, lost_at, pause = first + capture.number + 1, None, FIRST_PAUSE_SECONDS
                    yield capture._replace(number=count - 1)
            return
        except InputError as error:
            # A camera that is starting up may fail in any way.
            if not count or (lost_at is None and not isinstance(error, ConnectionLost)):
                raise
            lost_at = monotonic() if lost_at is None else lost_at
            if monotonic() - lost_at >= patience:
                raise InputError(f"{error} It did not come back within {patience:g} s.") from None
            logger.warning("Lost %s: %s Trying again in %g s.", name, error, pause)
        sleep(pause)
        pause = min(2 * pause, LONGEST_PAUSE_SECONDS)


def _one_connection(connect: Callable[[], Captures]) -> Generator[Capture]:
    # A stream's clock is still being learnt at its start, and may put a frame before the one that it follows.
    earliest = monotonic()
    with closing(Newest(connect())) as newest:
        capture = newest.take(limits.STREAM_OPENING_SECONDS)
        if capture is None:
            raise ConnectionLost("it ended before its first frame. Check the address.")
        while capture:
            earliest = max(earliest, capture.captured)
            yield capture._replace(captured=earliest)
            capture = newest.take(limits.STREAM_TIMEOUT_SECONDS)
