import numpy as np
import pytest
from scipy import special
from support.derivatives import assert_gradient
from support.needs import need_modules

from esgp_ros.core.evidence import log_evidence
from esgp_ros.core.kernels import RBF, Matern52
from esgp_ros.core.latent.latent_map import LatentInputKernel, LatentMap
from esgp_ros.core.latent.projected import Projected
from esgp_ros.core.regression import Scaler


def random_map(rng):
    return LatentMap(rng.normal(size=4), rng.normal(size=(4, 2)), rng.normal(size=(2, 2)))


KERNELS = {
    "latent": lambda rng: LatentInputKernel(RBF(1.3, np.array([0.8, 1.5, 0.4])), random_map(rng)),
    "projected": lambda rng: Projected(Matern52(1.3, np.ones(2)), rng.normal(size=(2, 2))),
}


def test_the_map_is_the_sigmoid_of_scikit_learns_gp_through_the_pseudo_points():
    need_modules("sklearn")
    from sklearn.gaussian_process import GaussianProcessRegressor, kernels

    rng = np.random.default_rng(0)
    latent_map, points = random_map(rng), rng.normal(size=(20, 2))
    kernel, anchors = kernels.Matern(nu=2.5), latent_map.pseudo_inputs @ latent_map.projection
    values = np.linalg.cholesky(kernel(anchors)) @ latent_map.pseudo_targets
    gp = GaussianProcessRegressor(kernel, optimizer=None).fit(anchors, values)
    expected = special.expit(gp.predict(points @ latent_map.projection))
    np.testing.assert_allclose(latent_map(points), expected, atol=1e-5)


def test_the_kernel_is_equation_1():
    rng = np.random.default_rng(0)
    kernel, points = KERNELS["latent"](rng), rng.normal(size=(2, 2))
    plain = 1.3**2 * np.exp(-np.sum((np.subtract(*points) / [0.8, 1.5]) ** 2) / 2)
    tear = np.exp(-((np.subtract(*kernel.latent_map(points)) / 0.4) ** 2) / 2)
    assert kernel(points, points)[0, 1] == pytest.approx(plain * tear)


@pytest.mark.parametrize("name", KERNELS)
def test_the_evidence_gradient_matches_finite_differences(name):
    rng = np.random.default_rng(1)
    kernel, inputs, targets = KERNELS[name](rng), rng.normal(size=(12, 2)), rng.normal(size=(12, 2))

    def evidence(vector):
        return log_evidence(
            kernel.with_parameters(vector[:-1]), np.exp(vector[-1]), inputs, targets
        )

    vector = np.append(kernel.parameters, -1.0)
    assert_gradient(lambda each: evidence(each)[0], vector, evidence(vector)[1])


@pytest.mark.parametrize("name", KERNELS)
def test_the_gradients_in_the_points_match_finite_differences(name):
    rng = np.random.default_rng(2)
    kernel, left, right = KERNELS[name](rng), rng.normal(size=(3, 2)), rng.normal(size=(5, 2))
    weights = rng.normal(size=(3, 5))
    gradients = kernel.linearize(left, right)[1](weights)
    assert_gradient(lambda points: np.vdot(weights, kernel(points, right)), left, gradients.left)
    assert_gradient(lambda points: np.vdot(weights, kernel(left, points)), right, gradients.right)
    np.testing.assert_allclose(kernel.diagonal(left), np.diag(kernel(left, left)))


def test_a_map_of_scaled_points_can_take_them_unscaled():
    rng = np.random.default_rng(3)
    latent_map, points = random_map(rng), rng.normal([100, -3], [1000, 0.01], (20, 2))
    scaler = Scaler.of(points)
    np.testing.assert_allclose(latent_map.before(scaler)(points), latent_map(scaler.apply(points)))
