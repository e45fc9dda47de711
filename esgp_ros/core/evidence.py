"""The evidence of a GP (eq. 32), its gradient, and its maximisation."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import linalg, optimize

from esgp_ros.arrays import Array
from esgp_ros.core.gp import JITTER, factorize
from esgp_ros.core.kernels import Kernel
from esgp_ros.errors import EsgpError

MAX_NOISE = 10.0  # A variance, for targets of about unit variance.


class GaussianEvidence(NamedTuple):
    value: float  # L = log N(targets | 0, K + σ²I), summed over the outputs
    matrix_gradient: Array  # dL/dK, (n_points, n_points)
    noise_gradient: float  # dL/d log σ²


class Hyperparameters(NamedTuple):
    kernel: Kernel
    noise: float  # σ², a variance
    log_evidence: float


def gaussian_evidence(matrix: Array, noise: float, targets: Array) -> GaussianEvidence:
    """The evidence of any covariance `matrix`: dL/dK = (ααᵀ - n_outputs (K + σ²I)⁻¹) / 2."""
    n_points, n_outputs = targets.shape
    cholesky = factorize(matrix, noise)
    weights = linalg.cho_solve((cholesky, True), targets, check_finite=False)
    value = -0.5 * (np.vdot(targets, weights) + targets.size * np.log(2 * np.pi))
    value -= n_outputs * np.log(np.diag(cholesky)).sum()

    lower = linalg.lapack.dpotri(cholesky, lower=True, overwrite_c=True)[0]
    lower.flat[:: n_points + 1] /= 2
    lower *= n_outputs / 2
    gradient = (weights / 2) @ weights.T
    gradient -= lower
    gradient -= lower.T
    trace = float(np.trace(gradient))
    gradient.flat[:: n_points + 1] += JITTER * trace
    return GaussianEvidence(float(value), gradient, noise * trace)


def log_evidence(
    kernel: Kernel, noise: float, inputs: Array, targets: Array
) -> tuple[float, Array]:
    """The value, and its gradient with respect to the kernel's parameters and then log σ²."""
    matrix, pullback = kernel.linearize(inputs, inputs)
    value, matrix_gradient, noise_gradient = gaussian_evidence(matrix, noise, targets)
    return value, np.append(pullback(matrix_gradient).parameters, noise_gradient)


def maximize_evidence(
    kernel: Kernel,
    noise: float,
    inputs: Array,
    targets: Array,
    *,
    iterations: int = 100,
    min_noise: float = 1e-8,
) -> Hyperparameters:
    """Climb from `kernel` and `noise`, for `targets` (n_points, n_outputs) of unit variance."""

    def mean_evidence(vector: Array) -> tuple[float, Array]:
        trial = kernel.with_parameters(vector[:-1])
        value, gradient = log_evidence(trial, float(np.exp(vector[-1])), inputs, targets)
        return value / targets.size, gradient / targets.size

    start = np.append(kernel.parameters, np.log(max(noise, min_noise)))
    bounds = np.vstack([kernel.bounds(), np.log([min_noise, MAX_NOISE])])
    best, value = maximize(mean_evidence, start, bounds, iterations)
    return Hyperparameters(
        kernel.with_parameters(best[:-1]), float(np.exp(best[-1])), value * targets.size
    )


def maximize(
    objective: Callable[[Array], tuple[float, Array]], start: Array, bounds: Array, iterations: int
) -> tuple[Array, float]:
    """L-BFGS-B on a function that gives its value and gradient; the best point and its value.

    The first step is as long as the gradient, so the objective should be a mean, not a sum.
    """
    best, best_value = start, -np.inf

    def loss(vector: Array) -> tuple[float, Array]:
        nonlocal best, best_value
        try:
            value, gradient = objective(vector)
        except EsgpError:
            if best_value == -np.inf:
                raise
            # An infinite loss would end the search; a worse one makes it step back.
            return 1 - best_value + abs(best_value), np.zeros_like(vector)
        if value > best_value:
            best, best_value = vector.copy(), value
        return -value, -gradient

    options = {"maxiter": iterations, "maxfun": 2 * iterations + 5, "ftol": 1e-7}
    optimize.minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options)
    return best, best_value
