"""A sparse GP on inducing points Z: the deterministic training conditional.

With L Lᵀ = k(Z, Z), the function is f(x) = φ(x)ᵀ w, where φ(x) = L⁻¹ k(Z, x) and w ~ N(0, I). Data
enters only through sums, so learning is linear in it and a prediction does not depend on it.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import linalg

from esgp_ros.arrays import Array
from esgp_ros.core.gp import factorize
from esgp_ros.core.kernels import Kernel

_NUGGET = 1e-8  # Lets two inducing points meet.


class Summary(NamedTuple):
    """All that the GP needs of some data. Those of independent groups add up."""

    gram: Array  # Φᵀ Σ⁻¹ Φ, (n_inducing, n_inducing)
    moment: Array  # Φᵀ Σ⁻¹ y, (n_inducing, n_outputs)

    def without(self, part: "Summary") -> "Summary":
        return Summary(self.gram - part.gram, self.moment - part.moment)


@dataclass(frozen=True, eq=False)
class InducingPoints:
    kernel: Kernel
    points: Array  # (n_inducing, n_dims)

    @classmethod
    def covering(cls, kernel: Kernel, inputs: Array, count: int) -> "InducingPoints":
        """Up to `count` rows of `inputs`, each the furthest from those before it."""
        chosen: list[int] = []
        gaps = np.full(len(inputs), np.inf)
        while len(chosen) < count and gaps.max() > 0:
            chosen.append(int(gaps.argmax()))
            # Rounded, so that a change of units cannot break a tie another way.
            gaps = np.minimum(gaps, np.square(inputs - inputs[chosen[-1]]).sum(axis=1).round(6))
        return cls(kernel, inputs[chosen])

    def summary(self, inputs: Array, targets: Array, noise: Array) -> Summary:
        """Of groups (k, n, n_dims) with `targets` (k, n, n_outputs).

        The groups are independent, and within each the noise has covariance `noise` (n, n).
        """
        whiten = _inverse(factorize(noise, 0.0))
        gram = np.zeros((len(self.points),) * 2)
        moment = np.zeros((len(self.points), targets.shape[2]))
        for group, values in zip(inputs, targets, strict=True):
            features = whiten @ self.kernel(group, self.points) @ self._whiten.T
            gram += features.T @ features
            moment += features.T @ (whiten @ values)
        return Summary(gram, moment)

    def condition(self, summary: Summary) -> "SparsePosterior":
        unfactor = _inverse(factorize(summary.gram, 1.0))
        root = unfactor @ self._whiten
        weights = root.T @ (unfactor @ summary.moment)
        explained = self._whiten.T @ self._whiten - root.T @ root
        return SparsePosterior(self.kernel, self.points, weights, explained)

    @cached_property
    def _whiten(self) -> Array:
        """L⁻¹."""
        return _inverse(factorize(self.kernel(self.points, self.points), _NUGGET))


@dataclass(frozen=True, eq=False)
class SparsePosterior:
    """With k = k(Z, x): the mean is kᵀ `weights`, and the variance k(x, x) - kᵀ `explained` k."""

    kernel: Kernel
    points: Array  # Z (n_inducing, n_dims)
    weights: Array  # (n_inducing, n_outputs)
    explained: Array  # (n_inducing, n_inducing)

    def mean(self, points: Array) -> Array:
        return np.asarray(self.kernel(points, self.points) @ self.weights)

    def variance(self, points: Array) -> Array:
        """(n_points,) of the function, with no noise."""
        cross = self.kernel(points, self.points)
        known = np.einsum("ij,ij->i", cross @ self.explained, cross)
        return np.asarray(np.maximum(self.kernel.diagonal(points) - known, 0))


def _inverse(lower: Array) -> Array:
    return np.asarray(linalg.solve_triangular(lower, np.eye(len(lower)), lower=True))
