"""Prometheus metrics. No label holds a score or anything that a client chose."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory
from time import perf_counter

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from facepad.runtime import Result

_FOLDER_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"


class Metrics:
    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()
        self._requests = Counter("facepad_requests", "HTTP requests answered.", ["route", "status"], registry=registry)
        self._seconds = Histogram("facepad_request_seconds", "Time to answer.", ["route"], registry=registry)
        self._verdicts = Counter("facepad_verdicts", "Verdicts.", ["route", "verdict", "reason"], registry=registry)

    def count_request(self, route: str, status: int, seconds: float) -> None:
        self._requests.labels(route, status).inc()
        self._seconds.labels(route).observe(seconds)

    def count_verdict(self, route: str, result: Result) -> None:
        self._verdicts.labels(route, result.verdict, result.reason or "").inc()

    def exposition(self) -> bytes:
        """The totals of all workers, whichever of them is asked."""
        if _FOLDER_VARIABLE not in os.environ:
            return generate_latest(self._registry)
        everyone = CollectorRegistry()
        MultiProcessCollector(everyone)
        return generate_latest(everyone)


@contextmanager
def shared_between_workers() -> Iterator[None]:
    """Workers started in this block keep their counts in one folder, where those of a dead worker last."""
    with TemporaryDirectory(prefix="facepad-metrics-") as folder:
        os.environ[_FOLDER_VARIABLE] = folder
        try:
            yield
        finally:
            del os.environ[_FOLDER_VARIABLE]


class CountRequests:
    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app, self._metrics = app, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started = perf_counter()

        def count(status: int) -> None:
            route = scope["route"].path if "route" in scope else "other"
            self._metrics.count_request(route, status, perf_counter() - started)

        async def counting_send(message: Message) -> None:
            if message["type"] == "http.response.start":
                count(message["status"])
            await send(message)

        try:
            await self._app(scope, receive, counting_send)
        except Exception:
            count(500)
            raise
