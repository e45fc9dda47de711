import numpy as np
import pytest
from support.derivatives import assert_gradient

from esgp_ros.core.evidence import log_evidence
from esgp_ros.core.kernels import KERNELS, RBF

RNG = np.random.default_rng(0)
LEFT, RIGHT, WEIGHTS = RNG.normal(size=(7, 3)), RNG.normal(size=(5, 3)), RNG.normal(size=(7, 5))


@pytest.fixture(params=[0.8, np.array([0.5, 1.0, 2.5])], ids=["shared", "per input"])
def scales(request):
    return request.param


@pytest.fixture(params=KERNELS)
def kernel(request, scales):
    return KERNELS[request.param](1.7, scales)


def test_the_pullback_matches_finite_differences(kernel):
    gradients = kernel.linearize(LEFT, RIGHT)[1](WEIGHTS)
    assert_gradient(
        lambda vector: np.vdot(WEIGHTS, kernel.with_parameters(vector)(LEFT, RIGHT)),
        kernel.parameters,
        gradients.parameters,
    )
    assert_gradient(lambda left: np.vdot(WEIGHTS, kernel(left, RIGHT)), LEFT, gradients.left)
    assert_gradient(lambda right: np.vdot(WEIGHTS, kernel(LEFT, right)), RIGHT, gradients.right)


def test_the_evidence_gradient_matches_finite_differences(kernel):
    def evidence(vector):
        return log_evidence(kernel.with_parameters(vector[:-1]), np.exp(vector[-1]), LEFT, WEIGHTS)

    vector = np.append(kernel.parameters, np.log(0.3))
    assert_gradient(lambda trial: evidence(trial)[0], vector, evidence(vector)[1])


def test_the_diagonal_is_that_of_the_matrix(kernel):
    np.testing.assert_allclose(kernel.diagonal(LEFT), np.diag(kernel(LEFT, LEFT)))


def test_distances_survive_a_far_origin():
    np.testing.assert_allclose(RBF()(LEFT + 1e6, RIGHT + 1e6), RBF()(LEFT, RIGHT), atol=1e-9)
