"""movement_primitives' ProMP, conditioned on the prefix and averaged over durations.

A ProMP has to be told how long the motion lasts. Each of a range of durations is tried, and
weighted by how well it explains the prefix. The conditioning is the library's, done for all the
points and durations at once.
"""

from functools import cache, partial
from itertools import product

import numpy as np
from movement_primitives.promp import ProMP
from scipy.interpolate import interp1d
from scipy.special import softmax

from esgp_ros.arrays import Array
from esgp_ros.bench.imitation.peers.templates import phases
from esgp_ros.bench.imitation.peers.tuning import (
    Forecaster,
    Loss,
    PeerForecast,
    forecast_rmse,
    spread,
    tuned,
)

BASES = 15
# The observation noise, and the deviation added to each weight, as shares of the data's spread.
_GRID = list(product((0.03, 0.1, 0.3), (0.03, 0.15)))
_DURATION_DEVIATIONS = np.linspace(-2.5, 2.5, 15)
_SMALLEST_LOG_DURATION_SPREAD = 0.1
_GOAL_NOISE = 1e-3


class ConditionedProMP:
    def __init__(self, noise: float, slack: float, motions: list[Array]) -> None:
        self._dims, self._scale = motions[0].shape[1], spread(motions)
        self._noise = noise * self._scale
        self._centre = np.vstack(motions).mean(axis=0)
        weights = np.array([_weights(motion - self._centre) for motion in motions])
        padding = (slack * self._scale) ** 2 * np.eye(weights.shape[1])
        self.primitive = ProMP(self._dims, BASES).from_weight_distribution(
            weights.mean(axis=0), np.cov(weights.T) + padding
        )
        logs = np.log([len(motion) - 1 for motion in motions])
        width = max(logs.std(ddof=1), _SMALLEST_LOG_DURATION_SPREAD)
        self._durations = np.exp(logs.mean() + width * _DURATION_DEVIATIONS)

    def __call__(self, prefix: Array, goal: Array | None = None) -> PeerForecast:
        primitive = self.primitive
        if goal is not None:
            tolerance = (_GOAL_NOISE * self._scale) ** 2 * np.eye(self._dims)
            primitive = primitive.condition_position(goal - self._centre, tolerance, t=1.0)
        steps = np.arange(max(int(self._durations[-1]), len(prefix)) + 1)
        bases = basis(np.minimum(steps / self._durations[:, None], 1))
        past, future = np.split(bases, [len(prefix)], axis=1)
        means, covariances, evidence = condition(
            primitive, past, prefix - self._centre[: prefix.shape[1]], self._noise
        )
        shares = softmax(evidence - _DURATION_DEVIATIONS**2 / 2)
        mean, covariance = _mixed_paths(shares, future, means, covariances)
        return PeerForecast(mean + self._centre, covariance + self._noise**2 * np.eye(self._dims))


def promp(motions: list[Array], seed: int, loss: Loss = forecast_rmse) -> Forecaster:
    return tuned([partial(ConditionedProMP, *setting) for setting in _GRID], motions, loss=loss)


def basis(phase: Array) -> Array:
    """The library's basis functions (..., BASES) at any phases."""
    return np.asarray(_basis_table()(phase))


def condition(
    primitive: ProMP, bases: Array, points: Array, noise: float
) -> tuple[Array, Array, Array]:
    """For each of `bases` (durations, n, BASES): the weights' mean, covariance and log evidence.

    `points` may hold the first channels alone, which makes this an interaction ProMP.
    """
    shown, dims = points.shape[1], primitive.n_dims
    errors = points - bases @ primitive.weight_mean.reshape(dims, BASES)[:shown].T
    errors = np.pad(errors, [(0, 0), (0, 0), (0, dims - shown)])
    pull = (errors.transpose(0, 2, 1) @ bases).reshape(len(bases), -1) / noise**2
    grams = np.kron(np.diag(np.arange(dims) < shown), bases.transpose(0, 2, 1) @ bases)
    precisions = np.linalg.inv(primitive.weight_cov) + grams / noise**2
    covariances = np.linalg.inv(precisions)
    shifts = np.einsum("mij,mj->mi", covariances, pull)
    misfits = np.sum(errors**2, axis=(1, 2)) / noise**2 - np.sum(shifts * pull, axis=1)
    evidence = -(misfits + np.linalg.slogdet(precisions)[1]) / 2
    return primitive.weight_mean + shifts, covariances, evidence


def _mixed_paths(
    shares: Array, bases: Array, means: Array, covariances: Array
) -> tuple[Array, Array]:
    count, steps, _ = bases.shape
    paths = bases @ means.reshape(count, -1, BASES).transpose(0, 2, 1)
    dims = paths.shape[2]
    mean = np.tensordot(shares, paths, 1)
    blocks = covariances.reshape(count, dims, BASES, -1).transpose(0, 2, 1, 3)
    halves = (bases @ blocks.reshape(count, BASES, -1)).reshape(count, steps, -1, BASES)
    within = (halves @ bases[..., None]).reshape(count, steps, dims, dims)
    between = (paths - mean)[..., None] * (paths - mean)[..., None, :]
    return mean, np.tensordot(shares, within + between, 1)


def _weights(motion: Array) -> Array:
    """`ProMP.weights`, without its block-diagonal matrices: the dimensions share one basis."""
    bases = basis(phases(len(motion)))
    weights = np.linalg.solve(bases.T @ bases + 1e-6 * np.eye(BASES), bases.T @ motion)
    return np.asarray(weights.T.ravel())


@cache
def _basis_table() -> interp1d:
    primitive = ProMP(1, BASES)
    columns = [primitive.trajectory_from_weights(phases(1001), unit) for unit in np.eye(BASES)]
    return interp1d(phases(1001), np.hstack(columns), axis=0)
