"""The one-class Gaussian mixture. Its graph works in float64, since nearly flat covariances magnify rounding."""

import logging
import warnings
from dataclasses import dataclass

import numpy as np
from scipy.stats import norm
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture
from sklearn.utils.extmath import randomized_svd

from facepad.errors import LimitError
from facepad.graphs import GraphBuilder
from facepad.heads.examples import Examples, FittedHead
from facepad.heads.settings import GmmSettings

logger = logging.getLogger(__name__)

_EXAMPLES_PER_DIMENSION = 3
_MAX_COVARIANCE_VALUES = 60_000_000
_LOW_TAIL = 0.01
# In units of the probability's argument; 9 puts the median bona fide at 0.95.
_TAIL_TO_MEDIAN = 9


@dataclass(frozen=True)
class _Subspace:
    """The leading principal axes [D, R], and the variance of one round Gaussian over the other D - R directions.

    This is probabilistic PCA. Dropping those directions instead would accept anything whose shadow looks bona fide.
    """

    axes: np.ndarray
    residual_variance: float

    @classmethod
    def fit(cls, features: np.ndarray, dimensions: int, regularization: float, seed: int) -> _Subspace:
        axes = randomized_svd(features, dimensions, random_state=seed)[2].T
        residual = features - features @ axes @ axes.T
        return cls(axes, (residual**2).sum(axis=1).mean() / (len(axes) - dimensions) + regularization)

    def residual_log_density(self, features: np.ndarray) -> np.ndarray:
        residual = features - features @ self.axes @ self.axes.T
        normal = norm(scale=np.sqrt(self.residual_variance))
        # The residual has D coordinates but is zero along the R axes.
        return normal.logpdf(residual).sum(axis=1) - self.axes.shape[1] * normal.logpdf(0)

    def write(self, graph: GraphBuilder, features: str) -> tuple[str, str]:
        """The coordinates in the subspace, and the log-density of the rest."""
        axes = graph.constant(self.axes, np.float64)
        coordinates = graph.op("MatMul", features, axes)
        residual = graph.op("Sub", features, graph.op("MatMul", coordinates, graph.op("Transpose", axes)))
        squared = graph.op("ReduceSumSquare", residual, axes=[1], keepdims=0)
        peak = -0.5 * (self.axes.shape[0] - self.axes.shape[1]) * np.log(2 * np.pi * self.residual_variance)
        return coordinates, _write_line(graph, squared, -0.5 / self.residual_variance, peak)


def fit_gmm(
    settings: GmmSettings, train: Examples, dev: Examples, graph: GraphBuilder, features: str, seed: int
) -> FittedHead:
    """The score is the log-density of the standardised features, or its image in 0..1. All examples are bona fide."""
    dimensions, components = _supported_size(settings, train.features)
    subspace = None
    if dimensions < train.features.shape[1]:
        subspace = _Subspace.fit(train.features, dimensions, settings.regularization, seed)
    mixture = GaussianMixture(components, covariance_type="full", reg_covar=settings.regularization, random_state=seed)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        mixture.fit(train.features @ subspace.axes if subspace else train.features)

    def log_density(rows: np.ndarray) -> np.ndarray:
        if subspace:
            return mixture.score_samples(rows @ subspace.axes) + subspace.residual_log_density(rows)
        return mixture.score_samples(rows)

    features = graph.cast(features, np.float64)
    if subspace:
        coordinates, off_subspace = subspace.write(graph, features)
        score = graph.op("Add", _write_mixture(graph, coordinates, mixture), off_subspace)
    else:
        score = _write_mixture(graph, features, mixture)
    chosen: dict[str, float] = {"components": components, "dimensions": dimensions}
    if not settings.probability:
        return FittedHead(graph.cast(score, np.float32), log_density, chosen)

    tail, median = np.quantile(log_density((dev if len(dev.features) else train).features), [_LOW_TAIL, 0.5])
    slope = _TAIL_TO_MEDIAN / max(median - tail, 1)

    def probability(rows: np.ndarray) -> np.ndarray:
        margin = (log_density(rows) - tail) * slope
        return 0.5 + 0.5 * margin / (1 + np.abs(margin))

    # Softsign, because a sigmoid would round all distant attacks to the same 0.
    margin = _write_line(graph, score, slope, -tail * slope)
    softsign = graph.op("Div", margin, _write_line(graph, graph.op("Abs", margin), 1, 1))
    return FittedHead(graph.cast(_write_line(graph, softsign, 0.5, 0.5), np.float32), probability, chosen)


def _supported_size(settings: GmmSettings, features: np.ndarray) -> tuple[int, int]:
    """The dimensions and components asked for, or fewer where the examples cannot determine that many covariances."""
    wanted = min(settings.reduce or features.shape[1], features.shape[1])
    distinct = len({row.tobytes() for row in features})
    dimensions = min(wanted, max(distinct // _EXAMPLES_PER_DIMENSION, 1))
    components = min(settings.components, max(distinct // (2 * dimensions + 2), 1))
    if (dimensions, components) != (wanted, settings.components):
        logger.warning(
            "With %d distinct bona fide examples the GMM is smaller: components %d of %d, dimensions %d of %d.",
            *(distinct, components, settings.components, dimensions, wanted),
        )
    if components * dimensions**2 > _MAX_COVARIANCE_VALUES:
        raise LimitError(
            f"{components} full covariances in {dimensions} dimensions exceed the limit of "
            f"{_MAX_COVARIANCE_VALUES:,} values. Set head.reduce, to 64 for instance."
        )
    return dimensions, components


def _write_mixture(graph: GraphBuilder, features: str, mixture: GaussianMixture) -> str:
    factors = mixture.precisions_cholesky_
    log_determinants = np.log(np.diagonal(factors, axis1=1, axis2=2)).sum(axis=1)
    peaks = np.log(mixture.weights_) + log_determinants - 0.5 * factors.shape[1] * np.log(2 * np.pi)
    centred = graph.op("Sub", features, graph.constant(mixture.means_[:, None], np.float64))  # [K, N, D]
    whitened = graph.op("MatMul", centred, graph.constant(factors, np.float64))
    squared = graph.op("ReduceSumSquare", whitened, axes=[2], keepdims=0)
    terms = _write_line(graph, squared, -0.5, peaks[:, None])
    # ONNX does not promise a stable ReduceLogSumExp, and far from the data every exponential underflows.
    largest = graph.op("ReduceMax", terms, axes=[0], keepdims=0)
    return graph.op("Add", largest, graph.op("ReduceLogSumExp", graph.op("Sub", terms, largest), axes=[0], keepdims=0))


def _write_line(graph: GraphBuilder, value: str, slope: float, offset: float | np.ndarray) -> str:
    scaled = graph.op("Mul", value, graph.constant(slope, np.float64))
    return graph.op("Add", scaled, graph.constant(offset, np.float64))
