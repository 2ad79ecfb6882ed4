"""From examples to a verified graph."""

import json
import logging
from typing import TYPE_CHECKING

import numpy as np

from facepad.errors import FacepadError, InputError
from facepad.graphs import GraphBuilder, run_graph
from facepad.heads.examples import Examples, Standardizer, subsample
from facepad.heads.settings import GmmSettings, HeadSettings, SvmSettings
from facepad.installation import require_extra

if TYPE_CHECKING:
    import onnx

logger = logging.getLogger(__name__)

_VERIFIED_ROWS = 256
_TOLERANCE = 5e-3


def fit_head(settings: HeadSettings, train: Examples, dev: Examples, seed: int) -> onnx.ModelProto:
    """A graph from `features` float32 [N, D] to `score` float32 [N], which rises towards bona fide.

    Weights come from `train` alone; `dev` only chooses among settings. The model's `doc_string` is a JSON object
    with the settings that were chosen and the number of examples used.
    """
    require_extra("tools", "Fitting a head")
    # scikit-learn takes a second to import, and reading a recipe needs only the settings.
    from facepad.heads.gmm import fit_gmm
    from facepad.heads.two_class import fit_linear, fit_svm

    seed %= 2**32
    train = subsample(train, settings.max_samples, seed, split="train", with_attacks=not settings.one_class)
    dev = subsample(dev, settings.max_samples, seed, split="dev", with_attacks=not settings.one_class)
    _require_classes(settings, train)
    standardizer = Standardizer.fit(train.features)
    graph = GraphBuilder("head")
    arguments = (standardizer.apply(train), standardizer.apply(dev), graph, standardizer.write(graph, "features"))
    if isinstance(settings, GmmSettings):
        head = fit_gmm(settings, *arguments, seed)
    elif isinstance(settings, SvmSettings):
        head = fit_svm(settings, *arguments)
    else:
        head = fit_linear(settings, *arguments)

    model = graph.model({"features": ["batch", train.features.shape[1]]}, {"score": (head.score, ["batch"])})
    model.doc_string = json.dumps({**head.chosen, "train_examples": len(train.features)})
    logger.info("Fitted the %s head: %s", settings.name, model.doc_string)
    for examples in (train, dev):
        if len(examples.features):
            step = len(examples.features) // _VERIFIED_ROWS + 1
            rows = Examples(examples.features[::step], examples.bona_fide[::step])
            _verify(model, rows.features, head.reference(standardizer.apply(rows).features))
    return model


def _require_classes(settings: HeadSettings, train: Examples) -> None:
    if settings.one_class and len(train.features) < 2:
        raise InputError(
            f"The gmm head needs at least 2 bona fide training examples and got {len(train.features)}. Add captures."
        )
    if not settings.one_class and not train.has_both_classes:
        raise InputError(
            f"The {settings.name} head needs both bona fide and attack training examples. "
            "Add the missing class, or use a recipe with the gmm head, which needs bona fide captures alone."
        )


def _verify(model: onnx.ModelProto, features: np.ndarray, expected: np.ndarray) -> None:
    scores = run_graph(model, {"features": features})["score"]
    if not np.allclose(scores, expected, rtol=_TOLERANCE, atol=_TOLERANCE):
        raise FacepadError(
            f"The head's graph disagrees with scikit-learn by up to {np.abs(scores - expected).max():.3g}, so no "
            "model was written. Regularise more: lower head.c or raise head.regularization."
        )
