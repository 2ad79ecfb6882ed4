"""Letting a command clear up when it is told to stop."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager


@contextmanager
def signals_as_exits() -> Iterator[None]:
    """By default `kill` and a closed terminal end Python on the spot, which leaves faces and partial files behind."""
    with ExitStack() as restore:
        for number in (signal.SIGTERM, getattr(signal, "SIGHUP", signal.SIGTERM)):
            # Under nohup the signal is ignored, and must stay so.
            if signal.getsignal(number) == signal.SIG_DFL and threading.current_thread() is threading.main_thread():
                signal.signal(number, lambda number, frame: sys.exit(128 + number))
                restore.callback(signal.signal, number, signal.SIG_DFL)
        yield
