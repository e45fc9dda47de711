import numpy as np
from scipy import special, stats

from esgp_ros.core.kernels import RBF
from esgp_ros.core.latent.gating import Gate

KERNEL = RBF(1.5, 1.0)
INPUTS = np.array([[-1.5], [-0.7], [0.0], [0.6], [1.4]])
SHARES = np.array([0.0, 0.1, 0.65, 0.9, 1.0])
POINTS = np.linspace(-2.1, 2.1, 5)[:, None]


def integrated(inputs, shares, points):
    """The probability of class 1 under eq. 3, by weighting draws from the prior."""
    everywhere = np.vstack([inputs, points])
    normal = special.ndtri(stats.qmc.Sobol(len(everywhere), seed=0).random_base2(15))
    root = np.linalg.cholesky(KERNEL(everywhere, everywhere) + 1e-9 * np.eye(len(everywhere)))
    seen, asked = np.split(special.ndtr(normal @ root.T), [len(inputs)], axis=1)
    weights = np.prod(shares * seen + (1 - shares) * (1 - seen), axis=1)
    return np.average(asked, axis=0, weights=weights)


def test_expectation_propagation_is_close_to_the_exact_posterior():
    gate = Gate.condition(KERNEL, INPUTS, SHARES, sweeps=30)
    np.testing.assert_allclose(gate(POINTS), integrated(INPUTS, SHARES, POINTS), atol=0.01)


def test_left_out_odds_are_those_of_a_gate_that_never_saw_the_point():
    odds = Gate.condition(KERNEL, INPUTS, SHARES, sweeps=30).left_out_odds()
    exact = [integrated(INPUTS[~out], SHARES[~out], INPUTS[out]) for out in np.eye(5, dtype=bool)]
    np.testing.assert_allclose(special.expit(odds), np.ravel(exact), atol=0.02)


def test_a_point_with_an_even_share_is_ignored():
    without = Gate.condition(KERNEL, INPUTS, SHARES, sweeps=10)
    more = Gate.condition(KERNEL, np.vstack([INPUTS, [1.0]]), np.append(SHARES, 0.5), sweeps=10)
    np.testing.assert_allclose(more(POINTS), without(POINTS), atol=1e-6)


def test_improving_finds_the_input_that_matters():
    inputs = np.random.default_rng(0).normal(size=(60, 2))
    shares = (inputs[:, 0] > 0).astype(float)
    gate = Gate.condition(RBF(3.0, np.ones(2)), inputs, shares, sweeps=5)
    for _ in range(5):
        gate = gate.improved(shares)
    assert gate.kernel.length_scales[1] > 3 * gate.kernel.length_scales[0]
