import json
import subprocess
import sys

import numpy as np
import onnx
import pytest
from pydantic import TypeAdapter, ValidationError
from scipy.special import logsumexp
from scipy.stats import multivariate_normal
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from facepad.errors import FacepadError, InputError, LimitError
from facepad.graphs import GraphBuilder, run_graph
from facepad.heads import Examples, HeadSettings, fit_head

parse = TypeAdapter(HeadSettings).validate_python


def blobs(count, seed, width=6):
    random = np.random.default_rng(seed)
    bona_fide = np.arange(count) % 4 == 0
    features = (random.normal(size=(count, width)) + bona_fide[:, None]) * np.geomspace(0.01, 100, width) + 3
    return Examples(features.astype(np.float32), bona_fide)


def live(features):
    return Examples(np.asarray(features, np.float32), np.ones(len(features), bool))


def fit(train, dev=None, seed=0, **settings):
    return fit_head(parse(settings), train, train if dev is None else dev, seed)


def scores(model, features):
    return run_graph(model, {"features": np.asarray(features, np.float32)})["score"]


@pytest.mark.parametrize(
    ("settings", "classifier"),
    [
        ({"kernel": "rbf", "c": 2, "gamma": 0.6}, SVC(C=2, gamma=0.1, class_weight="balanced")),
        ({"kernel": "linear", "c": 3}, SVC(C=0.5, kernel="linear", class_weight="balanced")),
    ],
)
def test_svm_matches_a_scikit_learn_pipeline(settings, classifier):
    train, test = blobs(200, 0), blobs(50, 1)
    expected = make_pipeline(StandardScaler(), classifier).fit(*train).decision_function(test.features)
    assert scores(fit(train, name="svm", **settings), test.features) == pytest.approx(expected, abs=5e-3)


def test_linear_matches_a_scikit_learn_pipeline():
    train, test = blobs(200, 0), blobs(50, 1)
    pipeline = make_pipeline(StandardScaler(), LogisticRegression(alpha=1 / 0.3, class_weight="balanced")).fit(*train)
    expected = pipeline.predict_proba(test.features)[:, 1]
    assert scores(fit(train, name="linear", c=0.3), test.features) == pytest.approx(expected, abs=1e-3)


def test_gamma_is_chosen_on_dev_and_not_on_train():
    model = fit(blobs(200, 0), blobs(200, 1), name="svm", c=10, gamma=[0.1, 1000])
    assert json.loads(model.doc_string)["gamma"] == 0.1


def test_rbf_search_finds_a_ring():
    points = np.random.default_rng(0).normal(size=(600, 2)).astype(np.float32)
    inside = np.hypot(*points.T) < 1
    train, dev, test = (Examples(points[part::3], inside[part::3]) for part in range(3))
    model = fit(train, dev, name="svm", gamma=[1e-6, 1])
    assert roc_auc_score(test.bona_fide, scores(model, test.features)) > 0.99


def test_linear_prefers_strong_regularisation_when_features_are_noise():
    random = np.random.default_rng(0)
    train, dev = (Examples(random.normal(size=(60, 80)).astype(np.float32), np.arange(60) < 30) for _ in range(2))
    assert json.loads(fit(train, dev, name="linear").doc_string)["c"] == 0.001


@pytest.mark.parametrize("name", ["svm", "linear", "gmm"])
@pytest.mark.parametrize("dev_count", [0, 1, 40])
def test_graph_is_standard_and_rises_towards_bona_fide(name, dev_count):
    test = blobs(200, 2)
    model = fit(blobs(400, 0), blobs(dev_count, 1), name=name)
    onnx.checker.check_model(model, full_check=True)
    assert (model.ir_version, [(entry.domain, entry.version) for entry in model.opset_import]) == (9, [("", 17)])
    result = scores(model, test.features)
    assert (result.dtype, result.shape) == (np.float32, (200,))
    assert roc_auc_score(test.bona_fide, result) > 0.7
    assert scores(model, test.features[:1]) == pytest.approx(result[:1], abs=1e-4)


def test_subsample_is_seeded_keeps_the_rare_class_and_reads_a_memory_map(tmp_path):
    features = blobs(2000, 0).features
    bona_fide = np.arange(2000) % 400 == 0
    features[bona_fide, 0] += 1
    np.save(tmp_path / "features.npy", features)
    train = Examples(np.load(tmp_path / "features.npy", mmap_mode="r"), bona_fide)
    first, again, other = (fit(train, seed=seed, name="svm", max_samples=40) for seed in (1, 1, 2))
    assert first == again != other
    assert json.loads(first.doc_string)["train_examples"] == 40
    assert (scores(first, features[bona_fide]) > 0).all()


@pytest.mark.parametrize("distance", [1, 30, 1e6])
def test_gmm_matches_scipy_near_and_far_and_ignores_attacks(distance):
    train = blobs(1200, 0)
    bona_fide = train.features[train.bona_fide].astype(np.float64)
    scaler = StandardScaler().fit(bona_fide)
    mixture = GaussianMixture(5, random_state=3).fit(scaler.transform(bona_fide))
    test = scaler.inverse_transform(np.random.default_rng(1).normal(size=(20, 6)) * distance).astype(np.float32)
    parts = zip(mixture.weights_, mixture.means_, mixture.covariances_, strict=True)
    standardised = scaler.transform(test.astype(np.float64))
    expected = logsumexp([np.log(w) + multivariate_normal(m, c).logpdf(standardised) for w, m, c in parts], axis=0)
    assert scores(fit(train, seed=3, name="gmm"), test) == pytest.approx(expected, rel=1e-3)


def near_a_plane(count, seed):
    random = np.random.default_rng(seed)
    plane = np.array([[1, 1, 1, 1, 1, 1, 1, 1], [1, 1, 1, 1, -1, -1, -1, -1]])
    return random.normal(size=(count, 2)) @ plane + 0.05 * random.normal(size=(count, 8))


def test_reduced_gmm_of_one_component_is_probabilistic_pca():
    train, test = near_a_plane(3000, 0), near_a_plane(20, 1)
    expected = make_pipeline(StandardScaler(), PCA(2)).fit(train).score_samples(test)
    model = fit(live(train), name="gmm", reduce=2, components=1)
    assert scores(model, test) == pytest.approx(expected, abs=0.02)


def test_reduced_gmm_catches_an_outlier_whose_projection_is_typical():
    model = fit(live(near_a_plane(300, 0)), name="gmm", reduce=2)
    assert scores(model, [[1, -1, 0, 0, 0, 0, 0, 0]])[0] < scores(model, near_a_plane(300, 1)).min() - 100


@pytest.mark.parametrize("count", [2, 5, 30])
def test_gmm_copes_with_fewer_examples_than_features(count):
    random = np.random.default_rng(0)
    model = fit(live(random.normal(size=(count, 100))), name="gmm")
    inliers = random.normal(size=(20, 100))
    assert scores(model, inliers + 20).max() < scores(model, inliers).min()


def test_gmm_copes_with_identical_examples():
    same, different = scores(fit(live(np.ones((50, 4))), name="gmm"), [[1, 1, 1, 1], [1, 1, 1, 1.1]])
    assert different < same - 100


def test_rounding_noise_in_a_saturated_feature_is_ignored_but_a_real_change_is_not():
    random = np.random.default_rng(0)
    train = np.column_stack([random.normal(size=200), 1e-9 * random.random(200), np.ones(200)])
    usual, rounded, changed = scores(fit(live(train), name="gmm"), [[0, 0, 1], [0, 2e-7, 1 - 2e-7], [0, 0.1, 1]])
    assert rounded == pytest.approx(usual, abs=1e-3)
    assert changed < usual - 100


def test_probability_keeps_the_order_and_puts_one_half_at_the_low_tail_of_dev():
    train, dev = live(near_a_plane(300, 0)), live(1.5 * near_a_plane(500, 1))
    density, probability = (fit(train, dev, name="gmm", probability=flag) for flag in (False, True))
    on_dev = scores(probability, dev.features)
    assert (on_dev < 0.5).sum() == 5
    assert np.median(on_dev) == pytest.approx(0.95, abs=1e-3)
    ray = np.geomspace(0.01, 1000, 30)[:, None] * np.eye(8)[0]
    along_ray = scores(probability, ray)
    assert np.all(np.diff(along_ray[np.argsort(scores(density, ray))]) > 0)
    assert 0 < along_ray.min() < along_ray.max() < 1


def test_a_graph_that_disagrees_is_refused(monkeypatch):
    constant = GraphBuilder.constant
    monkeypatch.setattr(
        GraphBuilder, "constant", lambda self, value, *dtype: constant(self, 1.1 * np.asarray(value), *dtype)
    )
    with pytest.raises(FacepadError, match="disagrees"):
        fit(blobs(100, 0), name="linear")


def test_unusable_examples_are_explained(monkeypatch):
    features = blobs(40, 0).features
    with pytest.raises(InputError, match="both bona fide and attack"):
        fit(live(features), name="svm")
    with pytest.raises(InputError, match="at least 2 bona fide"):
        fit(Examples(features, np.zeros(40, bool)), name="gmm")
    with pytest.raises(InputError, match="dev features are not finite"):
        fit(live(features), live(features * np.nan), name="gmm")
    monkeypatch.setattr("facepad.heads.gmm._MAX_COVARIANCE_VALUES", 10)
    with pytest.raises(LimitError, match=r"head\.reduce"):
        fit(live(features), name="gmm")


@pytest.mark.parametrize(
    "table", [{"name": "tree"}, {"name": "svm", "reduce": 2}, {"name": "svm", "c": []}, {"name": "linear", "c": 0}]
)
def test_wrong_settings_are_refused(table):
    with pytest.raises(ValidationError):
        parse(table)


def test_settings_need_no_slow_import():
    program = "import sys, facepad.heads; print(sorted({'sklearn', 'onnx', 'scipy'} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "[]"
