"""Covariance functions, with reverse-mode derivatives.

A kernel never builds one derivative matrix for each parameter. `linearize` gives K and a function
that turns dL/dK into the gradient of L, at the cost of two matrix products in all. A kernel that
transforms its inputs gets its own gradient by chaining through another's `Gradients.left`/`right`.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeAlias

import numpy as np

from esgp_ros.arrays import Array

# How far a positive parameter may move from where a fit starts it, as a factor.
SEARCH_RANGE = 1e3


class Gradients(NamedTuple):
    """Of a scalar L(K(left, right)). Where both are one array, its gradient is their sum."""

    parameters: Array  # (n_parameters,)
    left: Array  # (n_left, n_dims)
    right: Array  # (n_right, n_dims)


Pullback: TypeAlias = Callable[[Array], Gradients]


class Kernel(ABC):
    """An immutable covariance function of points given as rows."""

    @property
    @abstractmethod
    def parameters(self) -> Array:
        """What a fit may change, as one vector; positive quantities are given as logarithms."""

    @abstractmethod
    def with_parameters(self, parameters: Array) -> "Kernel":
        """The same kind of kernel with other `parameters`."""

    @abstractmethod
    def linearize(self, left: Array, right: Array) -> tuple[Array, Pullback]:
        """K (n_left, n_right), and the function from dL/dK to the gradients of L."""

    @abstractmethod
    def diagonal(self, points: Array) -> Array:
        """The prior variance (n_points,) at each point."""

    def __call__(self, left: Array, right: Array) -> Array:
        return self.linearize(left, right)[0]

    def bounds(self) -> Array:
        """The lowest and highest value (n_parameters, 2) for a fit that starts from this kernel."""
        limits: Array = self.parameters[:, None] + np.log(SEARCH_RANGE) * np.array([-1.0, 1.0])
        return limits


@dataclass(frozen=True, eq=False)
class ScaledKernel(Kernel):
    """k(x, x') = amplitude² f(x / l, x' / l), with one length scale l or one for each input."""

    amplitude: float = 1.0
    length_scales: Array | float = 1.0

    @property
    def parameters(self) -> Array:
        """The log amplitude, then the log length scales."""
        logarithms: Array = np.log(np.append(self.amplitude, self.length_scales))
        return logarithms

    def with_parameters(self, parameters: Array) -> "ScaledKernel":
        values = np.exp(parameters)
        return replace(self, amplitude=float(values[0]), length_scales=values[1:])

    def _unscale(
        self, amplitude: float, points: tuple[Array, Array], slopes: tuple[Array, Array]
    ) -> Gradients:
        """Chain the gradients `slopes` at the scaled `points` back to scales and raw points."""
        scales = -(points[0] * slopes[0]).sum(axis=0) - (points[1] * slopes[1]).sum(axis=0)
        if np.size(self.length_scales) == 1:
            scales = scales.sum()
        left, right = (slope / self.length_scales for slope in slopes)
        return Gradients(np.append(amplitude, scales), left, right)


class Linear(ScaledKernel):
    """f = x·x' (eq. 25), whose GP mean is that of ridge regression."""

    def linearize(self, left: Array, right: Array) -> tuple[Array, Pullback]:
        first, second = left / self.length_scales, right / self.length_scales
        variance = self.amplitude**2
        matrix = variance * (first @ second.T)

        def pullback(weights: Array) -> Gradients:
            slopes = variance * (weights @ second), variance * (weights.T @ first)
            return self._unscale(2 * float(np.vdot(weights, matrix)), (first, second), slopes)

        return matrix, pullback

    def diagonal(self, points: Array) -> Array:
        variance: Array = self.amplitude**2 * np.square(points / self.length_scales).sum(axis=1)
        return variance


class Stationary(ScaledKernel):
    """f depends on the squared distance s = |x - x'|² alone."""

    @abstractmethod
    def profile(self, squared: Array) -> Array:
        """f(s), as a new array."""

    @abstractmethod
    def log_slope(self, squared: Array) -> Array | float:
        """f'(s) / f(s), which spares the gradient a second exponential."""

    def linearize(self, left: Array, right: Array) -> tuple[Array, Pullback]:
        # Far from the origin, |x|² + |x'|² - 2 x·x' would cancel.
        centre = right.mean(axis=0) if len(right) else 0.0
        first, second = (left - centre) / self.length_scales, (right - centre) / self.length_scales
        squared = squared_distances(first, second)
        matrix = self.profile(squared)
        matrix *= self.amplitude**2

        def pullback(weights: Array) -> Gradients:
            pull = weights * matrix
            amplitude = 2 * float(pull.sum())
            pull *= 2 * self.log_slope(squared)
            slopes = (
                pull.sum(axis=1)[:, None] * first - pull @ second,
                pull.sum(axis=0)[:, None] * second - pull.T @ first,
            )
            return self._unscale(amplitude, (first, second), slopes)

        return matrix, pullback

    def diagonal(self, points: Array) -> Array:
        return np.full(len(points), self.amplitude**2)


class RBF(Stationary):
    """f = exp(-s / 2) (eq. 26)."""

    def profile(self, squared: Array) -> Array:
        values: Array = -0.5 * squared
        np.exp(values, out=values)
        return values

    def log_slope(self, squared: Array) -> float:
        return -0.5


class Matern32(Stationary):
    """f = (1 + r) exp(-r), with r = √(3s): functions with one derivative."""

    def profile(self, squared: Array) -> Array:
        distance = np.sqrt(3 * squared)
        values: Array = (1 + distance) * np.exp(-distance)
        return values

    def log_slope(self, squared: Array) -> Array:
        slope: Array = -1.5 / (1 + np.sqrt(3 * squared))
        return slope


class Matern52(Stationary):
    """f = (1 + r + r²/3) exp(-r), with r = √(5s): functions with two derivatives."""

    def profile(self, squared: Array) -> Array:
        distance = np.sqrt(5 * squared)
        values: Array = (1 + distance + 5 / 3 * squared) * np.exp(-distance)
        return values

    def log_slope(self, squared: Array) -> Array:
        linear = 1 + np.sqrt(5 * squared)
        slope: Array = -5 / 6 * linear / (linear + 5 / 3 * squared)
        return slope


KERNELS: dict[str, type[ScaledKernel]] = {
    "linear": Linear,
    "rbf": RBF,
    "matern32": Matern32,
    "matern52": Matern52,
}


def squared_distances(left: Array, right: Array) -> Array:
    """|x - x'|² (n_left, n_right) by one matrix product, for points near the origin."""
    squared: Array = (-2 * left) @ right.T
    squared += np.einsum("ij,ij->i", left, left)[:, None]
    squared += np.einsum("ij,ij->i", right, right)
    np.maximum(squared, 0, out=squared)
    return squared
