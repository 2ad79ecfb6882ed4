"""The packets that have arrived and wait for the decoder. Those that wait too long are dropped."""

import threading
from collections import deque
from typing import TYPE_CHECKING, NamedTuple

from facepad.media.cameras.captures import OLDEST_SECONDS

if TYPE_CHECKING:
    import av

_SKIP_AFTER_SECONDS = 0.1


class Arrival(NamedTuple):
    packet: av.Packet
    time: float
    dropped_before: int
    """How many packets were dropped since the one before."""


class Packets:
    def __init__(self) -> None:
        self._waiting: deque[Arrival] = deque()
        self._changed = threading.Condition()
        self._dropped = 0
        self.ended = False
        self.overran = False
        """Whether the decoder has ever been so far behind that it had to wait for a key frame."""

    def put(self, packet: av.Packet, now: float) -> None:
        """Decoding can only resume at a key frame, so skipping to one is free, and any other skip a last resort."""
        with self._changed:
            patience = _SKIP_AFTER_SECONDS if packet.is_keyframe else OLDEST_SECONDS
            if self._waiting and now - self._waiting[0].time > patience:
                self._dropped = sum(1 + each.dropped_before for each in self._waiting)
                self._waiting.clear()
            if self._dropped and not packet.is_keyframe:
                self._dropped, self.overran = self._dropped + 1, True
            else:
                self._waiting.append(Arrival(packet, now, self._dropped))
                self._dropped = 0
                self._changed.notify()

    def end(self) -> None:
        with self._changed:
            self.ended = True
            self._changed.notify()

    def take(self, timeout: float) -> Arrival | None:
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self.ended, timeout)
            return self._waiting.popleft() if self._waiting else None

    @property
    def exhausted(self) -> bool:
        with self._changed:
            return self.ended and not self._waiting
