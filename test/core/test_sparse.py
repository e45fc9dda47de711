import numpy as np
import pytest
from support.needs import need_modules

need_modules("sklearn")

from sklearn.gaussian_process import GaussianProcessRegressor  # noqa: E402
from sklearn.gaussian_process.kernels import ConstantKernel, DotProduct, Matern  # noqa: E402

from esgp_ros.core.sparse import CONSTANT_VARIANCE, InducingPoints  # noqa: E402

RNG = np.random.default_rng(0)
INPUTS, NEW = RNG.normal(size=(60, 3)), RNG.normal(size=(9, 3))
TARGETS = np.sin(INPUTS[:, :2]) + INPUTS[:, 2:] + 5
NOISE = RNG.uniform(0.01, 0.3, len(INPUTS))
KERNEL = Matern(nu=1.5) + 0.4 * DotProduct(0) + ConstantKernel(CONSTANT_VARIANCE)


def exact(kernel, noise):
    return GaussianProcessRegressor(kernel, alpha=noise, optimizer=None).fit(INPUTS, TARGETS)


@pytest.mark.parametrize(("count", "tolerance"), [(60, 1e-4), (35, 0.15)])
def test_with_enough_inducing_points_it_is_the_exact_gp(count, tolerance):
    inducing = InducingPoints(INPUTS[:count], 0.4)
    mean = inducing.basis(NEW) @ inducing.condition(inducing.basis(INPUTS), TARGETS, NOISE).weights
    assert np.abs(mean - exact(KERNEL, NOISE).predict(NEW)).mean() < tolerance


def test_the_two_parts_of_the_variance_add_up_to_the_exact_one():
    inducing = InducingPoints(INPUTS, 0.4)
    posterior, basis = (
        inducing.condition(inducing.basis(INPUTS), TARGETS, NOISE),
        inducing.basis(NEW),
    )
    spread = exact(KERNEL, NOISE).predict(NEW, return_std=True)[1][:, 0]
    total = posterior.variance(basis) + inducing.unexplained(basis)
    np.testing.assert_allclose(total, spread**2, atol=1e-4)
