"""Where tasks run: in this process, in local processes through joblib, or on a Dask cluster."""

import logging
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import cv2
from joblib import Parallel, cpu_count, delayed, parallel_config

from facepad.cache import folder_for_faces
from facepad.errors import FacepadError, InputError
from facepad.experiments.code import code_key, require_same_code
from facepad.scratch import current_scratch, own_scratch

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Failure:
    reason: str


Task = Callable[[], Any]
Finished = Iterator[tuple[int, Any]]
"""Each task's place in the list and what it gave, or a Failure, in the order in which they end."""
Spread = Callable[[Sequence[Task]], Finished]

CONNECTION_SECONDS = 10
_WORKER_DIED = Failure("The process that ran it died, perhaps for lack of memory.")
# PyTorch has one random generator for a process, so two trainings on a worker's threads would not be repeatable.
_one_task_at_a_time = threading.Lock()


def thread_budget() -> int:
    """The threads that this process may use. joblib and Dask give each worker its share in OMP_NUM_THREADS."""
    stated = os.environ.get("OMP_NUM_THREADS", "")
    return max(int(stated), 1) if stated.isdecimal() else cpu_count()


def attempt(task: Task) -> Any:
    """What the task gives, or a Failure."""
    try:
        return task()
    except FacepadError as error:
        return Failure(str(error))
    except Exception as error:
        logger.debug("A task failed.", exc_info=True)
        return Failure(f"{type(error).__name__}: {error}")


@contextmanager
def open_workers(jobs: int, cluster: str | None) -> Iterator[Spread]:
    # Holding the folder here keeps the crops from one task to the next.
    folder_for_faces()
    if cluster is None:
        yield partial(_in_processes, jobs) if jobs > 1 else _in_turn
        return
    if jobs > 1:
        raise InputError("Give either --jobs or --cluster. A cluster runs as many tasks at once as it has workers.")
    with _connect(cluster) as client:
        yield partial(_on_cluster, client)


def _for_worker(place: int, task: Task) -> Task:
    """The task as any process can do it, sharing this one's crops."""
    return partial(_work, place, task, current_scratch.get().name)


def _work(place: int, task: Task, scratch: str) -> tuple[int, Any]:
    with _one_task_at_a_time, own_scratch(scratch):
        cv2.setNumThreads(thread_budget())
        return place, attempt(task)


def _in_turn(tasks: Sequence[Task]) -> Finished:
    return (_for_worker(place, task)() for place, task in enumerate(tasks))


def _in_processes(jobs: int, tasks: Sequence[Task]) -> Finished:
    pending = dict(enumerate(tasks))

    def finish(places: list[int]) -> Finished:
        with parallel_config("loky", inner_max_num_threads=max(thread_budget() // jobs, 1)):
            parallel = Parallel(jobs, return_as="generator_unordered", batch_size=1)
        for place, result in parallel([delayed(_for_worker(place, tasks[place]))() for place in places]):
            del pending[place]
            yield place, result

    while pending:
        try:
            yield from finish(list(pending))
        except BrokenExecutor:
            # One dead process takes the whole pool down. Each task that was running gets another try, alone.
            for place in list(pending)[:jobs]:
                try:
                    yield from finish([place])
                except BrokenExecutor:
                    del pending[place]
                    yield place, _WORKER_DIED


def _connect(address: str) -> Any:
    if not address.strip():
        raise InputError("--cluster needs the address that `dask scheduler` prints.")
    from distributed import Client

    try:
        client = Client(address, timeout=CONNECTION_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address!r} ({error}). Give the address that `dask scheduler` prints."
        ) from None
    if not client.nthreads():
        logger.warning("The cluster has no workers yet. Waiting for one.")
    return client


def _with_same_code(code: str, task: Task) -> Any:
    require_same_code(code)
    return task()


def _on_cluster(client: Any, tasks: Sequence[Task]) -> Finished:
    """Dask itself gives the tasks of a lost worker to another."""
    from distributed import KilledWorker, as_completed

    # Inside a partial, the lists of samples are spared Dask's search for futures.
    code = code_key()
    places = {
        client.submit(partial(_with_same_code, code, _for_worker(place, task)), pure=False): place
        for place, task in enumerate(tasks)
    }
    for future in as_completed(places, loop=client.loop):
        place = places.pop(future)
        try:
            result = future.result()
        except KilledWorker:
            result = place, _WORKER_DIED
        except CancelledError, OSError:
            # Dask would follow this with the traceback of its attempt to reconnect.
            logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
            raise FacepadError("The cluster is gone. Finished runs are kept: run the same command again.") from None
        except Exception as error:
            raise FacepadError(
                f"The cluster cannot run facepad ({error!r}). "
                "Install this version on all its machines, and restart the workers."
            ) from None
        future.release()
        yield result
