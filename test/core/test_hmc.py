import numpy as np
import pytest
from scipy import special

from esgp_ros.core.latent import hmc


def sample(log_density, position, n_draws, stride):
    rng = np.random.default_rng(0)
    draws, chances = [], []
    for move in range(200 + n_draws):
        position, chance = hmc.transition(log_density, position, stride, rng)
        if move < 200:
            stride = hmc.tuned_stride(stride, chance, move)
        else:
            draws.append(position)
            chances.append(chance)
    return np.array(draws), np.mean(chances)


def test_draws_have_the_covariance_of_a_narrow_tilted_gaussian():
    covariance = np.array([[1.0, 0.019], [0.019, 0.0004]])
    precision = np.linalg.inv(covariance)

    def log_density(x):
        return -x @ precision @ x / 2, -precision @ x

    stride = hmc.initial_stride(log_density, np.zeros(2), widest=10.0)
    draws, acceptance = sample(log_density, np.zeros(2), 4000, stride)
    np.testing.assert_allclose(np.cov(draws.T), covariance, rtol=0.12)
    assert acceptance == pytest.approx(hmc.TARGET_ACCEPTANCE, abs=0.1)


def test_draws_have_the_moments_of_a_skewed_density_from_a_bad_stride():
    def log_of_gamma(x):
        return 2 * x[0] - np.exp(x[0]), 2 - np.exp(x)

    draws, _ = sample(log_of_gamma, np.zeros(1), 5000, np.array([[0.01]]))
    assert draws.mean() == pytest.approx(special.digamma(2), abs=0.05)
    assert draws.var() == pytest.approx(special.polygamma(1, 2), rel=0.12)


def test_a_move_out_of_the_support_is_refused():
    def half_normal(x):
        return (-(x[0] ** 2) / 2 if x[0] > 0 else -np.inf), -x

    draws, _ = sample(half_normal, np.ones(1), 4000, np.array([[0.3]]))
    assert draws.min() > 0
    assert draws.mean() == pytest.approx(np.sqrt(2 / np.pi), abs=0.07)


def test_r_hat_tells_agreeing_chains_from_apart_drifting_and_stuck_ones():
    draws = np.random.default_rng(0).standard_normal((2, 2000, 4))
    draws[1, :, 1] += 3
    draws[:, :, 2] += np.linspace(0, 5, 2000)
    draws[:, :, 3] = 1.0
    agreeing, apart, drifting, stuck = hmc.split_r_hat(draws)
    assert agreeing == pytest.approx(1, abs=0.01)
    assert apart == pytest.approx(np.sqrt(1 + np.var([0, 0, 3, 3], ddof=1)), rel=0.03)
    assert drifting > 1.3
    assert stuck == np.inf
