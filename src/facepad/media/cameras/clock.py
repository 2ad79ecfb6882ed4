"""When a stream's frames were taken. One that was held up on its way arrives now, but shows the past."""

import math

from facepad.media.cameras.captures import OLDEST_SECONDS

_DRIFT = 0.002
"""How much slower than ours a camera's clock may run."""
_RESTART_SECONDS = 1.0


class StreamClock:
    """Maps the camera's time stamps to `time.monotonic()`, by the packet that had the quickest journey."""

    def __init__(self) -> None:
        self._offset, self._stamp = math.inf, -math.inf
        self._arrived = 0.0
        self._late_since: float | None = None

    @property
    def late_for(self) -> float:
        """For how many seconds every packet has been too old on arrival."""
        return 0.0 if self._late_since is None else self._arrived - self._late_since

    def note(self, stamp: float, arrived: float) -> None:
        # Time stamps that run backwards have wrapped around or been reset.
        offset = math.inf if stamp < self._stamp - _RESTART_SECONDS else self._offset
        self._offset = min(offset + _DRIFT * (arrived - self._arrived), arrived - stamp)
        self._stamp, self._arrived = stamp, arrived
        if arrived - self.captured(stamp, arrived) <= OLDEST_SECONDS:
            self._late_since = None
        elif self._late_since is None:
            self._late_since = arrived

    def captured(self, stamp: float | None, arrived: float) -> float:
        return arrived if stamp is None else min(arrived, stamp + self._offset)
