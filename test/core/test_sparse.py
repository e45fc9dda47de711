import numpy as np
import pytest
from scipy import linalg

from esgp_ros.core.gp import Posterior
from esgp_ros.core.kernels import RBF, Matern32
from esgp_ros.core.sparse import InducingPoints

RNG = np.random.default_rng(0)
INPUTS = RNG.uniform(-2, 2, (6, 25, 2))
TARGETS = np.sin(INPUTS) + 0.1 * RNG.normal(size=INPUTS.shape)
FLAT, QUERIES = INPUTS.reshape(-1, 2), RNG.uniform(-2, 2, (30, 2))
WHITE = 0.01 * np.eye(25)


def sparse(kernel, count, noise=WHITE):
    inducing = InducingPoints.covering(kernel, FLAT, count)
    return inducing.condition(inducing.summary(INPUTS, TARGETS, noise))


@pytest.mark.parametrize(
    ("kernel", "count", "tolerance"), [(Matern32(), 150, 1e-5), (RBF(1.0, 1.5), 40, 2e-3)]
)
def test_enough_inducing_points_give_the_exact_gp(kernel, count, tolerance):
    exact = Posterior.condition(kernel, 0.01, FLAT, TARGETS.reshape(-1, 2)).predict(QUERIES)
    posterior = sparse(kernel, count)
    np.testing.assert_allclose(posterior.mean(QUERIES), exact.mean, atol=tolerance)
    np.testing.assert_allclose(
        posterior.variance(QUERIES), exact.variance[:, 0] - 0.01, atol=tolerance
    )


def test_each_groups_own_noise_is_a_block_of_the_exact_kernel():
    kernel, steps = Matern32(), np.arange(25)
    own = 0.2 * np.exp(-np.abs(steps[:, None] - steps) / 5) + WHITE
    matrix = kernel(FLAT, FLAT) + linalg.block_diag(*[own] * 6)
    expected = kernel(QUERIES, FLAT) @ np.linalg.solve(matrix, TARGETS.reshape(-1, 2))
    np.testing.assert_allclose(sparse(kernel, 150, own).mean(QUERIES), expected, atol=1e-5)


def test_taking_a_group_out_is_the_same_as_never_having_had_it():
    inducing = InducingPoints.covering(Matern32(), FLAT, 30)
    everything, first, others = (
        inducing.summary(INPUTS[rows], TARGETS[rows], WHITE)
        for rows in (slice(None), slice(1), slice(1, None))
    )
    np.testing.assert_allclose(
        inducing.condition(everything.without(first)).mean(QUERIES),
        inducing.condition(others).mean(QUERIES),
    )


def test_a_repeated_input_is_chosen_once():
    assert len(InducingPoints.covering(Matern32(), np.tile(FLAT[:3], (5, 1)), 10).points) == 3
