"""The gating network: a GP classifier that learns from probabilities, not labels (eq. 3).

A point that belongs to class 1 with probability π has the likelihood π Φ(ξ) + (1 - π) Φ(-ξ) of
the classifier's latent function ξ, so a point with π = ½ is ignored. Inference is by expectation
propagation (EP), which stands a Gaussian site in for each likelihood.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import linalg, special

from esgp_ros.arrays import Array
from esgp_ros.core.evidence import gaussian_evidence, maximize
from esgp_ros.core.gp import factorize
from esgp_ros.core.kernels import Kernel

DAMPING = 0.6
# Eq. 3 is not log-concave, so a site may ask for a negative precision. It gets this one.
MIN_PRECISION = 1e-8


class Sites(NamedTuple):
    precision: Array  # (n_points,)
    shift: Array  # (n_points,), the precision times the mean


@dataclass(frozen=True, eq=False)
class Gate:
    """The approximate posterior of ξ."""

    kernel: Kernel
    inputs: Array  # (n_points, n_dims)
    sites: Sites
    cholesky: Array  # of I + S K S, where S² holds the sites' precisions
    weights: Array  # (n_points,), which give the mean

    @classmethod
    def condition(
        cls, kernel: Kernel, inputs: Array, shares: Array, sweeps: int, sites: Sites | None = None
    ) -> "Gate":
        """Fit to `shares`, each point's π, by `sweeps` updates of all the sites at once."""
        matrix = kernel(inputs, inputs)
        sites = sites or Sites(np.full(len(inputs), MIN_PRECISION), np.zeros(len(inputs)))
        gate = cls(kernel, inputs, sites, *_solve(matrix, sites))
        for _ in range(sweeps):
            sites = _matched_sites(sites, *gate._moments(matrix, np.diag(matrix)), shares)
            gate = cls(kernel, inputs, sites, *_solve(matrix, sites))
        return gate

    def improved(self, shares: Array) -> "Gate":
        """One step up EP's evidence in the kernel's parameters, then a fit to `shares`."""
        return self.condition(self._better_kernel(), self.inputs, shares, 3, self.sites)

    def __call__(self, points: Array) -> Array:
        """The probability (n_points,) of class 1."""
        mean, variance = self._moments(
            self.kernel(points, self.inputs), self.kernel.diagonal(points)
        )
        return np.asarray(special.ndtr(mean / np.sqrt(1 + variance)))

    def left_out_odds(self) -> Array:
        """The log odds of class 1 at each training point, judged by the other points alone."""
        matrix = self.kernel(self.inputs, self.inputs)
        mean, variance = _cavity(self.sites, *self._moments(matrix, np.diag(matrix)))
        z = mean / np.sqrt(1 + variance)
        return np.asarray(special.log_ndtr(z) - special.log_ndtr(-z))

    def _moments(self, cross: Array, prior_variance: Array) -> tuple[Array, Array]:
        scaled = cross * np.sqrt(self.sites.precision)
        whitened = linalg.solve_triangular(self.cholesky, scaled.T, lower=True, check_finite=False)
        variance = prior_variance - np.einsum("ij,ij->j", whitened, whitened)
        return cross @ self.weights, np.maximum(variance, 1e-12)

    def _better_kernel(self) -> Kernel:
        """With the sites fixed, EP's evidence is that of a regression on the sites' means."""
        root = np.sqrt(self.sites.precision)
        heard = self.sites.precision > 100 * MIN_PRECISION
        if not heard.any():
            return self.kernel
        inputs, scale = self.inputs[heard], np.outer(root[heard], root[heard])
        targets = (self.sites.shift / root)[heard, None]

        def evidence(parameters: Array) -> tuple[float, Array]:
            matrix, pullback = self.kernel.with_parameters(parameters).linearize(inputs, inputs)
            value, slope, _ = gaussian_evidence(scale * matrix, 1.0, targets)
            return value / len(inputs), pullback(scale * slope).parameters / len(inputs)

        # The sites stand for the likelihood only near the kernel that they were matched under.
        start = self.kernel.parameters
        near = start[:, None] + np.array([-0.7, 0.7])
        return self.kernel.with_parameters(maximize(evidence, start, near, iterations=4)[0])


def _solve(matrix: Array, sites: Sites) -> tuple[Array, Array]:
    root = np.sqrt(sites.precision)
    cholesky = factorize(root[:, None] * matrix * root, 1.0)
    explained = linalg.cho_solve((cholesky, True), root * (matrix @ sites.shift))
    return cholesky, sites.shift - root * explained


def _cavity(sites: Sites, mean: Array, variance: Array) -> tuple[Array, Array]:
    """The mean and variance of ξ at each point, with the point's own site taken out."""
    cavity_variance = 1 / np.maximum(1 / variance - sites.precision, 1e-12)
    return cavity_variance * (mean / variance - sites.shift), cavity_variance


def _matched_sites(sites: Sites, mean: Array, variance: Array, shares: Array) -> Sites:
    """Move each site towards the one with the moments of its cavity times its true likelihood."""
    cavity_mean, cavity_variance = _cavity(sites, mean, variance)
    width = np.sqrt(1 + cavity_variance)
    z = cavity_mean / width
    mass = shares * special.ndtr(z) + (1 - shares) * special.ndtr(-z)
    ratio = (2 * shares - 1) * np.exp(-(z**2) / 2) / (np.sqrt(2 * np.pi) * (mass + 1e-300))
    slope, curvature = ratio / width, ratio * (z + ratio) / width**2
    precision = np.maximum(curvature / (1 - cavity_variance * curvature), MIN_PRECISION)
    # This shift matches the mean even where the precision was clipped.
    shift = slope + precision * (cavity_mean + cavity_variance * slope)
    return Sites(
        sites.precision + DAMPING * (precision - sites.precision),
        sites.shift + DAMPING * (shift - sites.shift),
    )
