"""The bounded queue between the event loop and the threads that score."""

import asyncio
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from math import ceil
from typing import TypeVar

from fastapi import HTTPException

PLACES = 64
PLACES_OF_LARGEST_UPLOAD = 4
LONGEST_WAIT_SECONDS = 10.0

T = TypeVar("T")


class Workload:
    """Only the event loop calls it, so it needs no lock."""

    def __init__(self, threads: int, max_upload_bytes: int) -> None:
        self._executor = ThreadPoolExecutor(threads, thread_name_prefix="scoring")
        self._bytes_of_place = max_upload_bytes / PLACES_OF_LARGEST_UPLOAD
        self._taken = 0

    @contextmanager
    def place(self, size: int) -> Iterator[None]:
        """Hold a place from before an upload is read until it is answered. A large one takes several."""
        places = max(1, ceil(size / self._bytes_of_place))
        if self._taken + places > PLACES:
            raise busy()
        self._taken += places
        try:
            yield
        finally:
            self._taken -= places

    async def run(self, work: Callable[[], T]) -> T:
        """Do work on a thread, unless none comes free in time."""
        job = self._executor.submit(work)
        done = asyncio.wrap_future(job)
        await asyncio.wait([done], timeout=LONGEST_WAIT_SECONDS)
        if job.cancel():
            raise busy()
        return await done


def busy() -> HTTPException:
    return HTTPException(503, "The service is busy. Try again in a moment.", {"Retry-After": "1"})
