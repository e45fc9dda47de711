import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from scipy.stats import multivariate_normal

from esgp_ros.evaluation import metrics
from esgp_ros.geometry.space import Space


def textbook_dtw(first, second):
    table = np.full((len(first) + 1, len(second) + 1), np.inf)
    table[0, 0] = 0
    for i, j in np.ndindex(len(first), len(second)):
        cost = np.linalg.norm(first[i] - second[j])
        table[i + 1, j + 1] = cost + min(table[i, j + 1], table[i + 1, j], table[i, j] + cost)
    return table[-1, -1] / (len(first) + len(second))


def test_a_short_forecast_holds_its_last_point():
    truth = np.array([[0.0, 0], [3, 4], [6, 8]])
    assert metrics.rmse(truth[:2], truth) == pytest.approx(np.sqrt(25 / 3))


def test_a_long_forecast_is_cut_for_the_rmse_but_not_for_the_end():
    mean = np.array([[0.0, 0], [3, 4], [6, 8]])
    assert metrics.rmse(mean, mean[:2]) == 0
    assert metrics.end_error(mean, mean[:2]) == pytest.approx(5)


@pytest.mark.parametrize(("rows", "columns"), [(1, 1), (1, 7), (9, 4), (12, 31)])
def test_dtw_matches_the_textbook_recursion(rows, columns):
    random = np.random.default_rng(rows)
    first, second = random.normal(size=(rows, 3)), random.normal(size=(columns, 3))
    assert metrics.dtw_distance(first, second) == pytest.approx(textbook_dtw(first, second))


def test_dtw_ignores_timing_and_reads_as_a_distance():
    path = np.column_stack([np.linspace(0, 1, 20), np.zeros(20)])
    slower = np.repeat(path, 3, axis=0)
    assert metrics.dtw_distance(path, slower) == pytest.approx(0, abs=1e-12)
    assert metrics.dtw_distance(path, slower + np.array([0, 0.2])) == pytest.approx(0.2)


def test_an_honest_gaussian_has_its_nominal_coverage_and_the_best_log_score():
    covariance = np.array([[2.0, 0.9, 0], [0.9, 1, 0.2], [0, 0.2, 0.5]])
    errors = np.random.default_rng(0).multivariate_normal(np.zeros(3), covariance, 20_000)
    fit = metrics.gaussian_fit(errors, covariance[None])
    for level in metrics.COVERAGE_LEVELS.values():
        assert fit.coverage(level) == pytest.approx(level, abs=0.01)
    np.testing.assert_allclose(
        fit.log_densities, multivariate_normal(cov=covariance).logpdf(errors)
    )
    for factor in (0.5, 2):
        assert metrics.gaussian_fit(errors, factor * covariance[None]).log_score < fit.log_score


def test_a_constant_channel_is_covered_until_it_moves():
    covariance = np.diag([1.0, 0.0])[None]
    fit = metrics.gaussian_fit(np.array([[0.5, 1e-14], [0.5, 1e-3]]), covariance)
    assert fit.coverage(0.95) == 0.5
    assert np.isfinite(fit.log_score)


def test_orientation_error_matches_scipy_whatever_the_signs():
    random = np.random.default_rng(1)
    mean, truth = (Rotation.from_quat(random.normal(size=(30, 4))) for _ in range(2))
    signs = random.choice([-1, 1], (30, 1))
    expected = np.sqrt(np.mean((truth * mean.inv()).magnitude() ** 2))
    measured = metrics.orientation_error(signs * mean.as_quat(), truth.as_quat())
    assert measured == pytest.approx(expected)


def test_a_pose_is_scored_by_kind_and_covered_on_its_tangent_axes():
    space = Space.pose(extras=["gripper"])
    start = Rotation.from_rotvec([1.0, 0, 0])
    mean = np.array([[0, 0, 0, *start.as_quat(), 0]])
    turned = Rotation.from_rotvec([0, 0, 0.2]) * start
    truth = np.array([[0.3, 0.4, 0, *-turned.as_quat(), 7]])
    np.testing.assert_allclose(
        metrics.residuals(mean, truth, space), [[0.3, 0.4, 0, 0, 0, 0.2, 7]], atol=1e-12
    )
    scores = metrics.score(mean, np.eye(7)[None], truth, space)
    assert scores["rmse"] == pytest.approx(0.5)
    assert scores["orientation_error"] == pytest.approx(0.2)
    assert scores["coverage_95"] == 0
