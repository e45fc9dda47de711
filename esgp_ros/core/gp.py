"""Exact Gaussian process regression (eq. 29-32), for outputs that share a kernel and a noise."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg

from esgp_ros.arrays import Array
from esgp_ros.core.kernels import Kernel
from esgp_ros.errors import EsgpError

# Rounding moves K's eigenvalues by about ε trace(K); that much more noise keeps them positive.
JITTER = 2 * float(np.finfo(float).eps)

_BLOCK = 1024  # Points predicted at once, which bounds the memory of a large query.


@dataclass(frozen=True, eq=False)
class Prediction:
    """A Gaussian for each output at each point. The variance includes the noise."""

    mean: Array  # (n_points, n_outputs), or (n_points,) if the targets were a vector
    variance: Array  # the same shape


@dataclass(frozen=True, eq=False)
class Posterior:
    """A zero-mean GP conditioned on data."""

    kernel: Kernel
    noise: float  # σ², a variance
    inputs: Array  # (n_points, n_dims)
    cholesky: Array  # (n_points, n_points), the lower factor of K + σ²I
    weights: Array  # (n_points, n_outputs), (K + σ²I)⁻¹ y

    @classmethod
    def condition(cls, kernel: Kernel, noise: float, inputs: Array, targets: Array) -> "Posterior":
        """Condition on `targets` (n_points, n_outputs) at `inputs` (n_points, n_dims)."""
        cholesky = factorize(kernel(inputs, inputs), noise)
        weights = linalg.cho_solve((cholesky, True), targets, check_finite=False)
        return cls(kernel, noise, inputs, cholesky, weights)

    def mean(self, points: Array) -> Array:
        """The mean alone, which costs O(n_points) where the variance costs O(n_points²)."""
        return np.concatenate(
            [self.kernel(block, self.inputs) @ self.weights for block in _blocks(points)]
        )

    def predict(self, points: Array) -> Prediction:
        means, variances = zip(*map(self._predict_block, _blocks(points)), strict=True)
        variance = np.concatenate(variances)[:, None].repeat(self.weights.shape[1], axis=1)
        return Prediction(np.concatenate(means), variance)

    def _predict_block(self, points: Array) -> tuple[Array, Array]:
        cross = self.kernel(points, self.inputs)
        whitened = linalg.solve_triangular(self.cholesky, cross.T, lower=True, check_finite=False)
        unexplained = self.kernel.diagonal(points) - np.einsum("ij,ij->j", whitened, whitened)
        return cross @ self.weights, np.maximum(unexplained, 0) + self.noise


def factorize(matrix: Array, noise: float) -> Array:
    """The lower Cholesky factor of `matrix` + `noise` I. `matrix` is left as it is."""
    noisy = matrix.copy()
    noisy.flat[:: len(noisy) + 1] += noise + JITTER * np.trace(matrix)
    try:
        # The transpose of a symmetric matrix is the same matrix in LAPACK's order.
        factor: Array = linalg.cholesky(noisy.T, lower=True, overwrite_a=True)
    except (linalg.LinAlgError, ValueError) as error:
        raise EsgpError(
            f"the kernel matrix is not positive definite at noise {noise:.3g}; allow more noise"
        ) from error
    return factor


def _blocks(points: Array) -> list[Array]:
    return np.split(points, range(_BLOCK, len(points), _BLOCK))
