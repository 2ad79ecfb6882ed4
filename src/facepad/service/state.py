"""What the routes of one worker share."""

import os
from hashlib import sha256
from typing import Annotated, Any

from fastapi import Depends
from starlette.requests import HTTPConnection

from facepad.runtime import Model, Result
from facepad.runtime.channels import main_channel
from facepad.service.answers import fields_of
from facepad.service.monitoring import Metrics
from facepad.service.options import Options
from facepad.service.workload import Workload

# With one thread a long video would hold up every picture. Past eight, threads mostly wait for Python's lock.
FEWEST_THREADS, MOST_THREADS = 2, 8


class Service:
    def __init__(self, model: Model, options: Options) -> None:
        self.model, self.options = model, options
        threads = min(max((os.cpu_count() or 1) // options.workers, FEWEST_THREADS), MOST_THREADS)
        self.workload = Workload(threads, options.max_upload_bytes)
        self.model_id = sha256(model.content).hexdigest()[:12]
        # Read before and after a check, the histogram would give that check's score away.
        self.metrics = Metrics(self.model_id, model.card, with_scores=not options.verdict_only)
        self.open_streams = 0
        self.main_channel = main_channel(model.card.cropping.sensors)
        """The channel of a file that names none."""

    def answer(self, result: Result, route: str) -> dict[str, Any]:
        """Count a result, and give what a client may know of it. Every result leaves through here."""
        self.metrics.count_verdict(route, result)
        return fields_of(result, self.options.verdict_only) | {"model": self.model_id}


async def _service(connection: HTTPConnection) -> Service:
    return connection.app.state.service


CurrentService = Annotated[Service, Depends(_service)]
