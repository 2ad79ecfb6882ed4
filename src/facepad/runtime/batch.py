"""Checking many files side by side."""

from collections.abc import Iterable, Iterator

from facepad.arguments import Jobs, checked
from facepad.errors import InputError
from facepad.faces import BoxLike, Reason
from facepad.faces.face import as_box
from facepad.media import ColorOrder, Source
from facepad.runtime.decision import undetermined
from facepad.runtime.model import ModelLike, as_model
from facepad.runtime.result import Result
from facepad.threads import map_on_threads


@checked
def check_many(
    model: ModelLike,
    sources: Iterable[Source],
    *,
    workers: Jobs = 1,
    color: ColorOrder | None = None,
    box: BoxLike | None = None,
    region: BoxLike | None = None,
    aligned: bool = False,
) -> Iterator[Result]:
    """A result for each source, in order. An unreadable one is undetermined, with the cause as its advice."""
    scorer = as_model(model, threads=None)
    # A wrong box is the fault of the call, not of each source.
    box, region = as_box(box), as_box(region, "region")

    def check(source: Source) -> Result:
        try:
            return scorer.check(source, color=color, box=box, region=region, aligned=aligned)
        except InputError as error:
            return undetermined(scorer.card, Reason.UNREADABLE, advice=str(error))

    return map_on_threads(check, sources, workers)
