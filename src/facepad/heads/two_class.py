"""Heads that learn from both classes: the SVM and logistic regression."""

import logging
import warnings
from collections.abc import Sequence
from itertools import product

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import hinge_loss, log_loss, roc_auc_score
from sklearn.metrics.pairwise import euclidean_distances, rbf_kernel
from sklearn.svm import SVC
from sklearn.utils.class_weight import compute_sample_weight

from facepad.graphs import GraphBuilder
from facepad.heads.examples import Examples, FittedHead
from facepad.heads.settings import LinearSettings, SvmSettings
from facepad.progress import track

logger = logging.getLogger(__name__)

# With a large C and overlapping classes libsvm crawls for minutes. An unfinished candidate is judged on dev as it is.
_SVM_STEPS_PER_EXAMPLE = 200


def fit_svm(settings: SvmSettings, train: Examples, dev: Examples, graph: GraphBuilder, features: str) -> FittedHead:
    """The score is the decision function: 0 on the boundary, 1 on the bona fide margin."""
    count, width = train.features.shape
    rbf = settings.kernel == "rbf"
    stacked = np.concatenate([train.features, dev.features])
    # The one costly product, which every candidate shares. Its rows are train and then dev.
    pairs = euclidean_distances(stacked, train.features, squared=True) if rbf else stacked @ train.features.T
    pairs /= width
    kernel = np.empty_like(pairs) if rbf else pairs
    costs = _candidates("c", settings.c, dev)
    gammas = _candidates("gamma", settings.gamma, dev) if rbf else [0.0]

    trials = []
    for gamma, c in track(product(gammas, costs), "Fitting the SVM", len(gammas) * len(costs)):
        if rbf and c == costs[0]:
            np.exp(np.multiply(pairs, -gamma, out=kernel), out=kernel)
        svm = SVC(C=c, kernel="precomputed", class_weight="balanced", max_iter=_SVM_STEPS_PER_EXAMPLE * count)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            svm.fit(kernel[:count], train.bona_fide)
        trials.append((_svm_shortfall(svm, kernel[count:], dev), gamma, c, svm))
    _, gamma, c, svm = min(trials, key=lambda trial: trial[0])

    vectors, weights = train.features[svm.support_], svm.dual_coef_[0]
    if not rbf:
        score = _write_affine(graph, features, weights @ vectors / width, svm.intercept_[0])
        return FittedHead(score, lambda rows: svm.decision_function(rows @ train.features.T / width), {"c": c})
    score = _write_affine(graph, _write_rbf(graph, features, vectors, gamma / width), weights, svm.intercept_[0])
    return FittedHead(
        score,
        lambda rows: svm.decision_function(rbf_kernel(rows, train.features, gamma=gamma / width)),
        {"c": c, "gamma": gamma},
    )


def fit_linear(
    settings: LinearSettings, train: Examples, dev: Examples, graph: GraphBuilder, features: str
) -> FittedHead:
    """The score is the probability of bona fide when both classes are equally likely."""
    costs = _candidates("c", settings.c, dev)
    trials = []
    for c in track(costs, "Fitting the linear head", len(costs)):
        regression = LogisticRegression(alpha=1 / c, class_weight="balanced", max_iter=500)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            regression.fit(train.features, train.bona_fide)
        trials.append((_balanced_log_loss(regression, dev), c, regression))
    _, c, regression = min(trials, key=lambda trial: trial[0])
    score = graph.op("Sigmoid", _write_affine(graph, features, regression.coef_[0], regression.intercept_[0]))
    return FittedHead(score, lambda rows: regression.predict_proba(rows)[:, 1], {"c": c})


def _candidates(name: str, values: Sequence[float], dev: Examples) -> list[float]:
    """In rising order, so that the smoother model wins a tie."""
    ordered = sorted(set(values))
    if dev.has_both_classes or len(ordered) == 1:
        return ordered
    middle = ordered[len(ordered) // 2]
    logger.warning("Dev lacks a class, so head.%s cannot be chosen on it. Using %g.", name, middle)
    return [middle]


def _svm_shortfall(svm: SVC, kernel: np.ndarray, dev: Examples) -> tuple[float, float]:
    """Lower is better. Many candidates order a small dev set perfectly; the hinge loss decides among them."""
    if not dev.has_both_classes:
        return 0.0, 0.0
    scores = svm.decision_function(kernel)
    hinge = hinge_loss(dev.bona_fide, scores, sample_weight=compute_sample_weight("balanced", dev.bona_fide))
    return -round(roc_auc_score(dev.bona_fide, scores), 9), hinge


def _balanced_log_loss(regression: LogisticRegression, dev: Examples) -> float:
    if not dev.has_both_classes:
        return 0.0
    weights = compute_sample_weight("balanced", dev.bona_fide)
    return log_loss(dev.bona_fide, regression.predict_proba(dev.features), sample_weight=weights)


def _write_affine(graph: GraphBuilder, values: str, weights: np.ndarray, bias: float) -> str:
    # Not a MatMul, which an int8 export would quantise: these sums cancel too finely for that.
    weighted = graph.op("Mul", values, graph.constant(weights))
    total = graph.op("ReduceSum", weighted, graph.constant([1], np.int64), keepdims=0)
    return graph.op("Add", total, graph.constant(bias))


def _write_rbf(graph: GraphBuilder, features: str, vectors: np.ndarray, gamma: float) -> str:
    """exp(-gamma |x - v|^2) for every support vector v, with the square expanded into one matrix product."""
    lengths = graph.constant((vectors**2).sum(axis=1))
    rest = graph.op("Gemm", features, graph.constant(vectors), lengths, alpha=-2.0, transB=1)
    distances = graph.op("Add", rest, graph.op("ReduceSumSquare", features, axes=[1]))
    return graph.op("Exp", graph.op("Mul", distances, graph.constant(-gamma)))
