"""Checking many files side by side."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

from facepad.errors import InputError
from facepad.faces import Box, Reason
from facepad.media import Source
from facepad.runtime.decision import undetermined
from facepad.runtime.model import Model
from facepad.runtime.result import Result


def check_many(
    model: Model, sources: Iterable[Source], *, workers: int = 1, box: Box | None = None, aligned: bool = False
) -> Iterator[Result]:
    """A result for each source, in order. An unreadable one is undetermined, with the cause as its advice."""

    def check(source: Source) -> Result:
        try:
            return model.check(source, box=box, aligned=aligned)
        except InputError as error:
            return undetermined(model.card, Reason.UNREADABLE, advice=str(error))

    with ThreadPoolExecutor(workers) as executor:
        # Executor.map would queue every source at once; a short queue keeps memory flat and Ctrl-C quick.
        queue: deque[Future[Result]] = deque()
        for source in sources:
            queue.append(executor.submit(check, source))
            if len(queue) > 2 * workers:
                yield queue.popleft().result()
        yield from (pending.result() for pending in queue)
