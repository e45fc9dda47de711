import numpy as np
import pytest
from scipy import stats
from support.derivatives import assert_gradient
from support.needs import need_modules

need_modules("hmmlearn", "joblib", "pooch", "sklearn")

from hmmlearn.hmm import GMMHMM  # noqa: E402
from sklearn.svm import SVR  # noqa: E402

from esgp_ros.bench.paper import gpdm  # noqa: E402
from esgp_ros.bench.paper.grasp import Template  # noqa: E402
from esgp_ros.bench.paper.hmm import MixtureHMM  # noqa: E402
from esgp_ros.bench.paper.readouts import SupportVectorReadout  # noqa: E402


@pytest.mark.parametrize("balance", [1.0, 2.5])
def test_the_gpdms_gradient_matches_finite_differences(balance):
    rng = np.random.default_rng(0)
    objective = gpdm.Objective(rng.normal(size=(7, 4)), np.array([0, 1, 2, 4, 5]), balance)
    point = np.append(gpdm._START, rng.normal(size=14))
    assert_gradient(lambda vector: objective(vector)[0], point, objective(point)[1])


def test_the_gpdm_continues_a_cycle_that_is_seen_through_many_channels():
    angles = 0.37 * np.arange(100)[:, None]
    frames = np.sin(angles * [1, 1, 1, 1, 2] + [0, 1, 2, 3, 0]) * [1, 1, 1, 1, 0.3]
    seen = np.random.default_rng(0).normal(frames, 0.02)
    model = gpdm.GPDM(2, iterations=200)([seen[:60]], 0)
    np.testing.assert_allclose(model.means([seen[60:70]], 30)[0], frames[70:], atol=0.1)


def fitted_hmm(freedom, outlier=0.0):
    rng = np.random.default_rng(0)
    frames = rng.normal(np.tile(np.repeat([[0, 0], [4, 1]], 10, axis=0), (8, 1)), 0.5)
    frames[3] += outlier
    return frames, MixtureHMM(2, 1 if outlier else 2, freedom, 5.0, 0).fit(frames, [20] * 8)


def test_with_infinite_freedom_the_hmm_is_hmmlearns():
    frames, ours = fitted_hmm(np.inf)
    theirs = GMMHMM(2, 2, covariance_type="full")
    for name in ("startprob_", "transmat_", "weights_", "means_", "covars_"):
        setattr(theirs, name, getattr(ours, name))
    assert ours.score(frames[:20]) == pytest.approx(theirs.score(frames[:20]))
    assert list(ours.predict(frames[:20])) == [0] * 10 + [1] * 10


def test_students_hmm_has_scipys_density_and_shrugs_off_an_outlier():
    frames, robust = fitted_hmm(4.0, outlier=-60)
    wanted = stats.multivariate_t(robust.means_[0, 0], robust.covars_[0, 0], 4).logpdf(frames)
    np.testing.assert_allclose(robust._compute_log_likelihood(frames)[:, 0], wanted)
    plain = fitted_hmm(np.inf, outlier=-60)[1]
    assert np.abs(robust.means_[0]).max() < 0.15 < 0.5 < np.abs(plain.means_[0]).max()


def test_the_svesms_readout_is_scikit_learns_svr():
    inputs = stats.zscore(np.random.default_rng(0).normal(size=(60, 3)))
    targets = stats.zscore(np.sin(inputs[:, :2] * 2))
    ours = SupportVectorReadout(3.0, 0.05, 0.5).fit(inputs, targets).predict(inputs + 0.1).mean
    theirs = SVR(C=3.0, epsilon=0.05, gamma=1 / (2 * 0.5**2 * 3)).fit(inputs, targets[:, 1])
    np.testing.assert_allclose(ours[:, 1], theirs.predict(inputs + 0.1), atol=5e-3)


def test_the_template_leaves_from_the_new_start_and_keeps_the_nearest_goal():
    near, far = np.linspace([0, 0, 0], [0.5, 0.1, 0], 40), np.linspace([1, 1, 1], [2, 2, 2], 30)
    prefix = near[:3] + np.array([0, 0.05, 0.02])
    path = Template([far, near], 0.1).means([prefix], 50)[0]
    assert np.linalg.norm(path[0] - prefix[-1]) < 0.02
    np.testing.assert_allclose(path[36:], np.tile(near[-1], (14, 1)), atol=1e-9)
