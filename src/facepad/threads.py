"""Working through a sequence on several threads."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

QUEUED_PER_THREAD = 4

READING_NPY = threading.Lock()
"""NumPy parses a .npy header with `ast`, which in some Python releases fails when two threads are inside it."""


def map_on_threads[Item, Outcome](
    function: Callable[[Item], Outcome], items: Iterable[Item], jobs: int
) -> Iterator[Outcome]:
    """Like `map`, on `jobs` threads, or with -1 on one for each core.

    joblib's threads would not do: nothing waits for them after an error or Ctrl-C, and one that is still inside OpenCV
    or ONNX Runtime when Python exits aborts the process.
    """
    if jobs < 0:
        from joblib import effective_n_jobs

        jobs = effective_n_jobs(jobs)
    if jobs == 1:
        yield from map(function, items)
        return
    executor = ThreadPoolExecutor(jobs)
    try:
        # Executor.map would queue every item at once; a short queue keeps memory flat.
        queue: deque[Future[Outcome]] = deque()
        for item in items:
            queue.append(executor.submit(function, item))
            if len(queue) > QUEUED_PER_THREAD * jobs:
                yield queue.popleft().result()
        yield from (pending.result() for pending in queue)
    finally:
        executor.shutdown(cancel_futures=True)
