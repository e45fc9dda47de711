"""Gibbs sampling of the discrete latent input: which of two correlated experts has each point.

The kernel sees a point's label, 0 or 1, as one more input (eq. 1). Changing a label changes one
row and column of K, so K⁻¹ follows by two rank-one updates and a sweep costs O(n³), not O(n⁴).
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import linalg, special

from esgp_ros.arrays import Array
from esgp_ros.core.gp import factorize
from esgp_ros.core.kernels import Kernel
from esgp_ros.core.latent.augmented import augmented

PriorOdds = Callable[[int, Array], float]
"""A point's index and all labels -> the prior log odds that its label is 1."""


class Sweep(NamedTuple):
    labels: Array  # (n_points,) booleans
    shares: Array  # (n_points,) π: the chance of label 1 at the point's turn, under an even prior


def gibbs_sweep(
    kernel: Kernel,
    noise: float,
    inputs: Array,
    targets: Array,
    labels: Array,
    rng: np.random.Generator,
    prior_odds: PriorOdds = lambda index, labels: 0.0,
) -> Sweep:
    """Draw each label in turn, given all the others. `kernel` must be stationary."""
    labels = labels.copy()
    within = kernel(augmented(inputs, 0), augmented(inputs, 0))
    across = kernel(augmented(inputs, 0), augmented(inputs, 1))
    inverse = precision_matrix(np.where(labels[:, None] == labels, within, across), noise)
    gap = within - across
    np.fill_diagonal(gap, 0)
    thresholds, log_odds = rng.logistic(size=len(labels)), np.empty(len(labels))
    for index in rng.permutation(len(labels)):
        change = np.where(labels == labels[index], -gap[index], gap[index])
        staying, leaving = _left_out(inverse, index, change, noise)
        gain = leaving.log_likelihood(targets) - staying.log_likelihood(targets)
        log_odds[index] = -gain if labels[index] else gain
        if (log_odds[index] + prior_odds(index, labels) > thresholds[index]) != labels[index]:
            labels[index] = not labels[index]
            inverse = leaving.added_to(staying.added_to(inverse, sign=-1), sign=1)
    return Sweep(labels, special.expit(log_odds))


def precision_matrix(matrix: Array, noise: float) -> Array:
    """(K + σ²I)⁻¹, in the memory order that BLAS updates in place."""
    lower = linalg.lapack.dpotri(factorize(matrix, noise), lower=True)[0]
    return np.asfortranarray(lower + np.tril(lower, -1).T)


class _LeftOut(NamedTuple):
    """The prediction of one point from the others: its error is `contrast` · y."""

    contrast: Array  # (n_points,), 1 at the point itself
    variance: float

    def log_likelihood(self, targets: Array) -> float:
        error = self.contrast @ targets
        return -0.5 * float(error @ error / self.variance + len(error) * np.log(self.variance))

    def added_to(self, inverse: Array, sign: int) -> Array:
        """K⁻¹ with the point is K⁻¹ without it, plus contrast contrastᵀ / variance."""
        scale = sign / self.variance
        return np.asarray(
            linalg.blas.dger(scale, self.contrast, self.contrast, a=inverse, overwrite_a=True)
        )


def _left_out(inverse: Array, index: int, change: Array, noise: float) -> tuple[_LeftOut, _LeftOut]:
    """The point's prediction now, and after its column of K has moved by `change`.

    Working from the change, not the new column, keeps the rounding small when K is ill-conditioned.
    """
    column = inverse[:, index]
    variance = 1 / column[index]
    contrast = column * variance
    overlap = contrast @ change
    response = inverse @ change - overlap * column
    moved_variance = max(variance + 2 * overlap - change @ response, noise)
    return _LeftOut(contrast, variance), _LeftOut(contrast - response, moved_variance)
