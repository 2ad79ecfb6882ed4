"""A logistic regression for each family of attacks, on the trunk's features and products of their main components."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.utils.extmath import randomized_svd

from facepad.branches.examples import Examples
from facepad.branches.mixture import MASK, branch_names, example_weights, signed_weights
from facepad.branches.novelty import Novelty
from facepad.branches.settings import BranchSettings
from facepad.heads.examples import Standardizer
from facepad.vocabulary import BONA_FIDE

VIEW_GAINS = (1.3, 1.0)
"""Of the face and of the surroundings. Left equal, the branches lean on the room and learn the few that they meet."""
COMPONENTS = 28
"""Whose products are features too. A mask is unlike a live face in many ways, which no one plane separates."""
PRODUCT_GAIN, MASK_PRODUCT_GAIN = 0.3, 1.0
"""The products' spread against the features'."""
MASK_REGULARISATION = 3.0
"""Times the recipe's, since most of the masks are generated."""
ITERATIONS = 100
_CURVATURE = 0.03
"""About the mean second derivative of the loss, by which the search is scaled."""


@dataclass(frozen=True)
class Branches:
    """With x = features - mean and p = x axes, the log odds of attack k are x linear + p products[k] p + bias."""

    names: tuple[str, ...]
    mean: np.ndarray
    linear: np.ndarray
    """[D, K]"""
    axes: np.ndarray
    """[D, R]"""
    products: np.ndarray
    """[K, R, R]"""
    bias: np.ndarray
    novelty: Novelty | None

    def outputs(self, features: np.ndarray) -> dict[str, np.ndarray]:
        """What the graph gives for these features."""
        offsets = features - self.mean
        main = offsets @ self.axes
        logits = (
            offsets @ self.linear + np.einsum("nr,krs,ns->nk", main, self.products, main, optimize=True) + self.bias
        )
        unknown = self.novelty.odds(features) if self.novelty else 0
        score = 1 / (1 + np.exp(logits.astype(float)).sum(axis=1) + unknown)
        return {"score": score, "attack_scores": expit(-logits), "embedding": features}


def fit_branches(examples: Examples, frame_weights: np.ndarray, settings: BranchSettings) -> Branches:
    """`frame_weights` are those of the real frames that `examples.parents` numbers."""
    standardizer = Standardizer.fit(examples.features)
    gains = (np.repeat(VIEW_GAINS, len(standardizer.mean) // len(VIEW_GAINS)) / standardizer.scale).astype(np.float32)
    features = (examples.features - standardizer.mean) * gains
    _, sizes, axes = randomized_svd(features, min(COMPONENTS, len(features) - 1), n_iter=3, random_state=0)
    axes, variances = axes.T, sizes**2 / len(features) + 1e-6

    # Half whitened, so that the first components do not fill all the products.
    reach = axes / variances**0.25
    main, pairs = features @ reach, np.triu_indices(len(variances))
    products = main[:, pairs[0]] * main[:, pairs[1]]
    usual = products.mean(axis=0)
    unit = np.sqrt(features.var(axis=0).sum() / products.var(axis=0).sum())

    names = branch_names(examples.family)
    weights = example_weights(examples.family, examples.kind, frame_weights[examples.parents[:, 0]])
    signed = np.column_stack([signed_weights(name, examples.family, examples.kind, weights) for name in names])
    is_mask = np.array(names) == MASK
    on_features = settings.regularisation * np.where(is_mask, MASK_REGULARISATION, 1)
    on_products = on_features / (unit * np.where(is_mask, MASK_PRODUCT_GAIN, PRODUCT_GAIN)) ** 2
    linear, paired, bias = _minimise(features, products - usual, signed, (on_features, on_products), axes, variances)

    square = np.zeros((len(names), len(variances), len(variances)), np.float32)
    square[:, *pairs] = paired.T
    novelty = None
    if settings.novelty_limit:
        novelty = Novelty.fit(examples.features[examples.family == BONA_FIDE], settings.novelty_limit)
    linear, reach = linear * gains[:, None], reach * gains[:, None]
    return Branches(names, standardizer.mean, linear, reach, square, bias - usual @ paired, novelty)


def _minimise(
    features: np.ndarray,
    products: np.ndarray,
    signed: np.ndarray,
    penalties: tuple[np.ndarray, np.ndarray],
    axes: np.ndarray,
    variances: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each branch's weights on the features and on the products, and its bias, by L-BFGS in float32."""
    is_attack, weights = signed > 0, np.abs(signed).astype(np.float32)
    on_features, on_products = (each.astype(np.float32) for each in penalties)
    # The search runs in coordinates in which the loss is about equally curved every way.
    step = (_CURVATURE + on_features) ** -0.5
    along_axes = (_CURVATURE * variances[:, None] + on_features) ** -0.5 - step
    product_step = (_CURVATURE * products.var(axis=0)[:, None] + on_products) ** -0.5
    ends = np.cumsum([features.shape[1], products.shape[1]])

    def scaled(linear: np.ndarray, paired: np.ndarray, bias: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return (
            step * linear + axes @ (along_axes * (axes.T @ linear)),
            product_step * paired,
            bias.ravel() / _CURVATURE**0.5,
        )

    def unpacked(flat: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return scaled(*np.split(flat.astype(np.float32).reshape(-1, signed.shape[1]), ends))

    def objective(flat: np.ndarray) -> tuple[float, np.ndarray]:
        linear, paired, bias = unpacked(flat)
        logits = features @ linear + products @ paired + bias
        errors = weights * (expit(logits) - is_attack)
        loss = (weights * (np.logaddexp(0, logits) - is_attack * logits)).sum(dtype=float)
        loss += ((on_features * linear**2).sum() + (on_products * paired**2).sum()) / 2
        slopes = (errors.T @ features).T + on_features * linear, products.T @ errors + on_products * paired
        return loss, np.vstack(scaled(*slopes, errors.sum(axis=0))).ravel().astype(float)

    start = np.zeros((ends[-1] + 1) * signed.shape[1])
    options = {"maxiter": ITERATIONS, "ftol": 1e-6}
    return unpacked(minimize(objective, start, jac=True, method="L-BFGS-B", options=options).x)
