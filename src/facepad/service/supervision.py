"""Making several workers stop as one process would."""

import multiprocessing
import signal
import threading

from uvicorn.supervisors import Multiprocess


class Supervisor(Multiprocess):
    def terminate_all(self) -> None:
        # While the parent holds the port, the system queues connections that no worker will answer.
        for listener in self.sockets:
            listener.close()
        super().terminate_all()


def stop_with_parent() -> None:
    """In a worker: shut down in good order when the parent is killed, which leaves it no time to say so."""
    parent = multiprocessing.parent_process()
    assert parent is not None

    def watch() -> None:
        parent.join()
        signal.raise_signal(signal.SIGTERM)

    threading.Thread(target=watch, name="parent watch", daemon=True).start()
