import numpy as np
import pytest
from support.needs import need_modules

from esgp_ros import EsgpError
from esgp_ros.core.evidence import log_evidence, maximize, maximize_evidence
from esgp_ros.core.gp import Posterior
from esgp_ros.core.kernels import KERNELS, RBF, Linear
from esgp_ros.core.regression import MAX_POINTS, GaussianProcess

need_modules("sklearn")
from sklearn.gaussian_process import GaussianProcessRegressor, kernels  # noqa: E402
from sklearn.linear_model import Ridge  # noqa: E402

RNG = np.random.default_rng(0)
X, QUERIES = RNG.uniform(-2, 2, (60, 2)), RNG.uniform(-2, 2, (1100, 2))
SCALES = np.array([0.7, 1.9])


def truth(points):
    return np.column_stack([np.sin(2 * points[:, 0]), points[:, 0] * points[:, 1]])


Y = truth(X) + 0.1 * RNG.normal(size=(60, 2))


@pytest.mark.parametrize(
    ("name", "scales", "theirs"),
    [
        ("linear", 1.0, kernels.DotProduct(0.0, "fixed")),
        ("rbf", SCALES, kernels.RBF(SCALES)),
        ("matern32", SCALES, kernels.Matern(SCALES, nu=1.5)),
        ("matern52", 0.6, kernels.Matern(0.6, nu=2.5)),
    ],
)
def test_mean_variance_and_evidence_match_scikit_learn(name, scales, theirs):
    kernel = KERNELS[name](1.5, scales)
    outsider = GaussianProcessRegressor(
        1.5**2 * theirs + kernels.WhiteKernel(0.04), alpha=0, optimizer=None
    )
    mean, deviation = outsider.fit(X, Y).predict(QUERIES, return_std=True)
    posterior = Posterior.condition(kernel, 0.04, X, Y)
    prediction = posterior.predict(QUERIES)
    np.testing.assert_allclose(prediction.mean, mean, atol=1e-8)
    np.testing.assert_allclose(posterior.mean(QUERIES), mean, atol=1e-8)
    np.testing.assert_allclose(prediction.variance, deviation**2, atol=1e-8)
    assert log_evidence(kernel, 0.04, X, Y)[0] == pytest.approx(outsider.log_marginal_likelihood())


def test_the_linear_kernel_is_ridge_regression():
    prediction = Posterior.condition(Linear(), 0.3, X, Y).predict(QUERIES)
    ridge = Ridge(alpha=0.3, fit_intercept=False).fit(X, Y)
    np.testing.assert_allclose(prediction.mean, ridge.predict(QUERIES), atol=1e-9)
    leverage = np.sum(QUERIES @ np.linalg.inv(X.T @ X + 0.3 * np.eye(2)) * QUERIES, axis=1)
    np.testing.assert_allclose(prediction.variance[:, 0], 0.3 * (leverage + 1))


def test_the_evidence_climbs_as_high_as_scikit_learns():
    outsider = GaussianProcessRegressor(1.0 * kernels.RBF([1.0, 1.0]) + kernels.WhiteKernel(0.1))
    found = maximize_evidence(RBF(1.0, np.ones(2)), 0.1, X, Y)
    assert found.log_evidence == pytest.approx(
        outsider.fit(X, Y).log_marginal_likelihood(), abs=1e-2
    )
    assert found.noise == pytest.approx(0.01, rel=0.5)


def test_the_search_steps_back_from_a_point_that_fails():
    def objective(vector):
        if vector[0] > 1.5:
            raise EsgpError("not positive definite")
        return -5 * (vector[0] - 1) ** 2, -10 * (vector - 1)

    bounds = np.array([[-9.0, 9.0]])
    assert maximize(objective, np.zeros(1), bounds, 20)[0] == pytest.approx(1, abs=1e-3)
    with pytest.raises(EsgpError, match="positive definite"):
        maximize(objective, np.array([2.0]), bounds, 20)


def test_a_fit_is_accurate_calibrated_and_indifferent_to_units():
    regressor = GaussianProcess(per_input=True)
    metres = regressor.fit(X, Y[:, 0]).predict(QUERIES)
    observed = truth(QUERIES)[:, 0] + 0.1 * np.random.default_rng(1).normal(size=len(QUERIES))
    assert np.std(metres.mean - observed) < 0.12
    assert 0.88 < np.mean(np.abs(metres.mean - observed) < 1.96 * np.sqrt(metres.variance)) < 0.99
    millimetres = regressor.fit(1e3 * X + 1e5, 1e3 * Y[:, 0] - 7).predict(1e3 * QUERIES + 1e5)
    np.testing.assert_allclose(millimetres.mean, 1e3 * metres.mean - 7, atol=0.1)
    np.testing.assert_allclose(millimetres.variance, 1e6 * metres.variance, rtol=1e-3)


def test_repeated_points_and_constant_columns_fit():
    flat = 0.4 + 1e-14 * X[:, :1]
    inputs, targets = (
        np.tile(np.hstack([X, flat]), (2, 1)),
        np.tile(np.hstack([truth(X), flat]), (2, 1)),
    )
    fitted = GaussianProcess(per_input=True).fit(inputs, targets)
    np.testing.assert_allclose(fitted.predict_mean(inputs), targets, atol=1e-2)
    np.testing.assert_allclose(fitted.predict(inputs + 0.1).mean[:, 2], 0.4, atol=1e-9)


@pytest.mark.parametrize(
    ("inputs", "targets", "message"),
    [
        (X, Y[:5], "60 points but y has 5"),
        (X[:1], Y[:1], "takes 2 to"),
        (np.zeros(MAX_POINTS + 1), np.zeros(MAX_POINTS + 1), "takes 2 to"),
        (X, np.full(60, np.nan), "NaN"),
        ([[1, 2], [3]], [1, 2], "rectangular"),
        (X[:, :0], Y, "no columns"),
    ],
)
def test_bad_data_is_named(inputs, targets, message):
    with pytest.raises(EsgpError, match=message):
        GaussianProcess().fit(inputs, targets)
