"""A correction to a model's score that holds near the captures it was fitted on, and fades away from them."""

import numpy as np
import onnx

from facepad.heads import GraphBuilder

LIFT = 8.0
MARGIN = 2.0


def fit_correction(
    scores: np.ndarray, embeddings: np.ndarray, bona_fide: np.ndarray, threshold: float
) -> onnx.ModelProto:
    """A graph from `earlier` [N] and `features` [N, D] to the corrected `score` [N], under the same threshold."""
    is_probability = 0 < threshold < 1 and scores.min() >= 0 and scores.max() <= 1
    values = np.append(scores, threshold).astype(float)
    if is_probability:
        values = values.clip(1e-7, 1 - 1e-7)
        values = np.log(values / (1 - values))
    margins = values[:-1] - values[-1]
    unit = 1.0 if is_probability else max(float(margins.std()), 1e-6)
    residuals = np.where(bona_fide, np.maximum(MARGIN * unit - margins, 0), np.minimum(-MARGIN * unit - margins, 0))
    anchors = embeddings / np.linalg.norm(embeddings, axis=1, keepdims=True).clip(1e-12)
    width = 0.15
    weights = np.linalg.solve(np.exp((anchors @ anchors.T - 1) / width) + 0.1 * np.eye(len(anchors)), residuals)

    graph = GraphBuilder("adapt")
    op, constant = graph.op, graph.constant
    cosines = op("MatMul", op("LpNormalization", "features"), constant(anchors.T))
    kernel = op("Exp", op("Div", op("Sub", cosines, constant(1)), constant(width)))
    shift = op("Min", op("MatMul", kernel, constant(weights)), constant(LIFT * unit))
    if is_probability:
        earlier = op("Clip", "earlier", constant(1e-7), constant(1 - 1e-7))
        score = op("Sigmoid", op("Add", op("Log", op("Div", earlier, op("Sub", constant(1), earlier))), shift))
    else:
        score = op("Add", "earlier", shift)
    return graph.model({"earlier": ["batch"], "features": ["batch", anchors.shape[1]]}, {"score": (score, ["batch"])})
