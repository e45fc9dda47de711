"""A sparse GP on inducing points Z: the deterministic training conditional.

k(x, x') = Matérn₃/₂(x, x') + a x·x' + c. With φ(x) = [Matérn(Z, x); x; 1], the function is
f(x) = φ(x)ᵀ w, and w has the prior precision P = diag(Matérn(Z, Z), I / a, 1 / c). Given targets Y
with noise variances Λ, the posterior mean is w = (P + Φᵀ Λ⁻¹ Φ)⁻¹ Φᵀ Λ⁻¹ Y.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import linalg

from esgp_ros.arrays import Array
from esgp_ros.core.gp import factorize
from esgp_ros.core.kernels import Matern32

CONSTANT_VARIANCE = 100.0
_NUGGET = 1e-6  # Lets two inducing points meet.
_KERNEL = Matern32()


class SparsePosterior(NamedTuple):
    """The weights w (m + p + 1, q) have the covariance `factor` `factor`ᵀ."""

    weights: Array
    factor: Array

    def variance(self, basis: Array) -> Array:
        """(...) the part of f's variance that comes from doubt about w."""
        return np.asarray(np.square(basis @ self.factor).sum(axis=-1))


@dataclass(frozen=True, eq=False)
class InducingPoints:
    points: Array  # Z (m, p), in length scales
    linear_variance: float  # a

    def basis(self, inputs: Array) -> Array:
        """Φ (n, m + p + 1) at `inputs` (n, p)."""
        squares = inputs @ self._doubled + self._squares + np.square(inputs).sum(1, keepdims=True)
        similarity = _KERNEL.profile(np.maximum(squares, 0, out=squares))
        return np.concatenate([similarity, inputs, np.ones((len(inputs), 1))], axis=1)

    def condition(self, basis: Array, targets: Array, noise: Array) -> SparsePosterior:
        """On `targets` (n, q), whose rows have the noise variances `noise` (n,).

        Columns of `basis` past those of Φ are more inputs of the linear kernel.
        """
        more = np.eye(basis.shape[1] - len(self._precision)) / self.linear_variance
        root = noise[:, None] ** -0.5
        whitened = basis * root
        factor = _inverse_root(whitened.T @ whitened + linalg.block_diag(self._precision, more))
        return SparsePosterior(factor @ (factor.T @ (whitened.T @ (targets * root))), factor)

    def unexplained(self, basis: Array) -> Array:
        """(...) the variance that Z leaves: 0 on an inducing point, and 1 far from all."""
        return np.asarray(1 - np.square(basis[..., : len(self.points)] @ self._whiten).sum(-1))

    @cached_property
    def _doubled(self) -> Array:
        return np.asarray(-2 * self.points.T)

    @cached_property
    def _squares(self) -> Array:
        return np.asarray(np.square(self.points).sum(axis=1))

    @cached_property
    def _covariance(self) -> Array:
        return np.asarray(_KERNEL(self.points, self.points) + _NUGGET * np.eye(len(self.points)))

    @cached_property
    def _precision(self) -> Array:
        linear = np.eye(self.points.shape[1]) / self.linear_variance
        return np.asarray(linalg.block_diag(self._covariance, linear, 1 / CONSTANT_VARIANCE))

    @cached_property
    def _whiten(self) -> Array:
        return _inverse_root(self._covariance)


def _inverse_root(matrix: Array) -> Array:
    """R with R Rᵀ = `matrix`⁻¹."""
    factor = factorize(matrix, 0.0)
    return np.array(linalg.solve_triangular(factor, np.eye(len(factor)), lower=True).T, order="C")
