"""Prometheus metrics. No label holds a capture's score or anything that a client chose."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory
from time import perf_counter

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from facepad.runtime import Card, Result

_FOLDER_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"
_ROUND_SCORES = (-100, -10, -3, -1, -0.3, 0, 0.01, 0.03, *(tenth / 10 for tenth in range(1, 10)), 0.97, 0.99, 1, 3, 10)


class Metrics:
    def __init__(self, model_id: str, card: Card, *, with_scores: bool) -> None:
        self._registry = registry = CollectorRegistry()
        self._requests = Counter("facepad_requests", "HTTP requests answered.", ["route", "status"], registry=registry)
        self._seconds = Histogram("facepad_request_seconds", "Time to answer.", ["route"], registry=registry)
        self._verdicts = Counter(
            "facepad_verdicts", "One for each check or frame.", ["route", "verdict", "reason"], registry=registry
        )
        self._attempts = Counter("facepad_attempts", "Streams' attempts.", ["verdict", "reason"], registry=registry)
        # A model's EPC thresholds lie where its scores do, whatever their scale.
        buckets = sorted({*_ROUND_SCORES, *card.calibration.epc_thresholds, card.threshold})
        self._scores = Histogram(
            "facepad_score", "One for each check or attempt.", ["route", "model"], buckets=buckets, registry=None
        )
        if with_scores:
            registry.register(self._scores)
        self._model_id, self._with_scores = model_id, with_scores
        identity = {"model": model_id, "recipe": card.recipe_name, "threshold": repr(card.threshold)}
        info = Gauge("facepad_model_info", "The model served.", identity, registry=registry, multiprocess_mode="max")
        info.labels(**identity).set(1)

    def count_request(self, route: str, status: int, seconds: float) -> None:
        self._requests.labels(route, status).inc()
        self._seconds.labels(route).observe(seconds)

    def count_verdict(self, route: str, result: Result) -> None:
        self._verdicts.labels(route, result.verdict, result.reason or "").inc()
        if result.final:
            self._attempts.labels(result.verdict, result.reason or "").inc()
        # A stream repeats its verdict for as long as someone stands there.
        if self._with_scores and result.score is not None and (result.final or result.attempt is None):
            self._scores.labels(route, self._model_id).observe(result.score)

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
            # Callers that the guard turns away reach no route either.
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
