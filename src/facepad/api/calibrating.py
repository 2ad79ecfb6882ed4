"""`facepad.calibrate`."""

import logging

from facepad import evaluation
from facepad.api.inputs import Data, Label, read_samples
from facepad.arguments import Jobs, about, checked
from facepad.evaluation.calibration import rule_for
from facepad.faces import DetectorChoice
from facepad.runtime import Model
from facepad.runtime.model import ModelLike, as_model

logger = logging.getLogger(__name__)


@checked
def calibrate(
    model: ModelLike,
    data: Data,
    at: str | float | None = None,
    *,
    detector: DetectorChoice | None = None,
    aligned: bool = False,
    bona_fide_label: Label = None,
    jobs: Jobs = -1,
) -> Model:
    """A new model whose threshold the rule `at`, by default the model's own, chose on the data or on its dev split.

    The threshold falls only where the data justifies that. `card.calibration` has the rates and the warnings.
    """
    given = as_model(model, detector=detector)
    with about("at"):
        rule = rule_for(given.card, at)
    samples = read_samples(data, aligned=aligned, bona_fide_label=bona_fide_label)
    calibrated = evaluation.calibrate(given, samples, rule, jobs=jobs)
    if (declined := calibrated.card.calibration.declined_threshold) is not None:
        logger.warning("The data is too little to lower the threshold to %.6g, as %s would. It stays.", declined, rule)
    return calibrated
