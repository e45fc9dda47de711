"""The shares w(s) that best explain how the takes differ, by non-negative least squares.

    minimise  ∫ log(|y - Σ_f w_f x_f|² + precision²) + log(|w - prior|² + doubt²) ds + roughness

y is a take's deviation from the mean, and x_f is how frame f would move it. The logarithms let the
places where the takes are exact decide, and keep the prior exactly unless the takes contradict it.
The shares are B-splines in the distance travelled, so they stay still through a dwell.
"""

from typing import NamedTuple

import numpy as np
from scipy import linalg, optimize
from scipy.interpolate import BSpline

from esgp_ros.arrays import Array
from esgp_ros.model.curves import runs, squared_norm
from esgp_ros.model.parameters import Parameters

_DEGREE, _ROUNDS = 2, 5
_KNOT_SPACING, _FEWEST_KNOTS, _MOST_KNOTS = 0.025, 12, 40
# The weight that makes the shares, with the world's, add up to 1, over that of the data.
_CONSTRAINT = 1e3
# Where the prior gives one frame over this share, the takes must beat it by so many nats.
_WHOLLY, _EVIDENCE = 0.95, 2.0


class Shares(NamedTuple):
    """`values` (s, f), and their negative log posterior."""

    values: Array
    cost: float


def fit(moved: Array, frames: Array, prior: Array, arc: Array, parameters: Parameters) -> Shares:
    """From the takes `moved` (k, s, 3) and `frames` (k, s, f, 3), in metres, with `prior` (s, f).

    `arc` (s,) is the distance travelled.
    """
    count, stations, width, _ = frames.shape
    if not width:
        frames, prior = np.zeros((count, stations, 1, 3)), np.zeros((stations, 1))
    # The last frame is the world. As the shares add up to 1, the residual is linear in them.
    errors = moved[:, :, None] - np.pad(frames, [(0, 0), (0, 0), (0, 1), (0, 0)])
    errors -= errors.mean(axis=0)
    moments = np.einsum("ksfd,ksgd->sfg", errors, errors)
    basis, abscissae = _splines(arc)
    whole = np.column_stack([prior, 1 - prior.sum(axis=1)])
    start = np.column_stack([np.interp(abscissae, arc, column) for column in whole.T])
    knots, size = start.shape
    freedom = 3 * (count - 1)
    per_station, per_knot = parameters.stretches / stations, parameters.stretches / knots
    steps = np.diff(np.eye(knots), axis=0)
    roughness = steps.T @ steps * knots / parameters.share_drift**2

    def spreads(weights: Array) -> tuple[Array, Array]:
        shares = basis @ weights
        squares = np.einsum("sf,sfg,sg->s", shares, moments, shares) / max(freedom, 1)
        return (
            squares + parameters.precision**2,
            squared_norm(weights - start) + parameters.share_doubt**2,
        )

    def cost(weights: Array) -> float:
        noise, doubt = spreads(weights)
        data = per_station * freedom * np.log(noise).sum()
        pull = parameters.prior_weight * per_knot * np.log(doubt / parameters.share_doubt**2).sum()
        return float(data + pull + np.sum((weights - start) * (roughness @ (weights - start)))) / 2

    weights, noise, doubt = start, spreads(start)[0], np.ones(knots)
    pairs = (basis[:, :, None] * basis[:, None]).reshape(stations, -1)
    for _ in range(_ROUNDS if freedom and width else 0):
        data = pairs.T @ (moments.reshape(stations, -1) * (per_station / noise)[:, None])
        data = data.reshape(knots, knots, size, size).swapaxes(1, 2).reshape(start.size, -1)
        pull = np.kron(
            np.diag(parameters.prior_weight * per_knot / doubt) + roughness, np.eye(size)
        )
        weights = _on_simplex(data + pull, pull @ start.ravel(), size)
        noise, doubt = spreads(weights)
    least = cost(weights)
    # Few takes let another object explain a grasp's own error, and the prior's pull fades far off.
    for frame in range(width):
        for first, last in runs(start[:, frame] > _WHOLLY):
            simpler = weights.copy()
            simpler[first : last + 1] = start[first : last + 1]
            if cost(simpler) < cost(weights) + _EVIDENCE:
                weights = simpler
    return Shares((basis @ weights)[:, :width], min(least, cost(weights)))


def _splines(arc: Array) -> tuple[Array, Array]:
    """The basis (s, knots), and the distance at which each of its functions peaks."""
    count = int(np.clip(arc[-1] / _KNOT_SPACING, _FEWEST_KNOTS, _MOST_KNOTS))
    knots = np.pad(np.linspace(0, arc[-1], count), _DEGREE, "edge")
    abscissae = np.convolve(knots[1:-1], np.ones(_DEGREE) / _DEGREE, "valid")
    return BSpline(knots, np.eye(len(abscissae)), _DEGREE)(arc), abscissae


def _on_simplex(hessian: Array, pull: Array, size: int) -> Array:
    """(knots, size) w ≥ 0 that minimises wᵀ H w / 2 - pull·w, with each row adding up to 1."""
    sums = np.kron(np.eye(len(pull) // size), np.ones(size))
    firmness = np.sqrt(_CONSTRAINT * sums @ hessian.diagonal())
    root = linalg.cholesky(hessian)
    wanted = np.append(linalg.solve_triangular(root, pull, trans="T"), firmness)
    rows = np.vstack([root, firmness[:, None] * sums])
    weights = optimize.nnls(rows, wanted, maxiter=30 * len(pull))[0].reshape(-1, size)
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))
