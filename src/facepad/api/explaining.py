"""`facepad.explain`."""

from facepad.arguments import checked
from facepad.faces import BoxLike, DetectorChoice
from facepad.media import ColorOrder, Source
from facepad.report import explanation
from facepad.report.explanation import Explanation
from facepad.runtime.model import ModelLike, as_model


@checked
def explain(
    model: ModelLike,
    source: Source,
    *,
    color: ColorOrder | None = None,
    box: BoxLike | None = None,
    region: BoxLike | None = None,
    aligned: bool = False,
    detector: DetectorChoice | None = None,
) -> Explanation:
    """Check a source as `Model.check` does, and draw where the model sees evidence of an attack."""
    scorer = as_model(model, threads=None, detector=detector)
    return explanation.explain(scorer, source, color=color, box=box, region=region, aligned=aligned)
