"""How far a forecast is from what really happened, and how honest its uncertainty is.

A forecast and its `truth` both start one step after the prefix, at the same rate, and are
(n_steps, n_dims). Their lengths may differ: a forecast that ends sooner holds its last point.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy.special import chdtr

from esgp_ros.arrays import Array
from esgp_ros.geometry import quaternions
from esgp_ros.geometry.space import Kind, Space

COVERAGE_LEVELS = {"coverage_50": 0.5, "coverage_80": 0.8, "coverage_95": 0.95}
# A constant channel has no variance. This keeps its rounding errors from counting as misses.
_SMALLEST_VARIANCE = 1e-18
_SHARES = np.arange(1, 200) / 200

Radius: TypeAlias = Callable[[Array], Array]
"""From shares of the truth to the Mahalanobis radii that hold them."""


class ForecastFit(NamedTuple):
    """How each true point sits in the forecast's Gaussian for its time. Both are (n_steps,)."""

    levels: Array
    """The probability inside the smallest ellipsoid that holds the point: uniform, if honest."""
    log_densities: Array

    def coverage(self, level: float) -> float:
        """The share of true points inside the ellipsoid of probability `level`."""
        return float(np.mean(self.levels <= level))

    @property
    def log_score(self) -> float:
        """The mean log density of the true points, in nats. Higher is better."""
        return float(np.mean(self.log_densities))

    @property
    def scores(self) -> dict[str, float]:
        coverages = {name: self.coverage(level) for name, level in COVERAGE_LEVELS.items()}
        return coverages | {"log_score": self.log_score}


def held(values: Array, steps: int) -> Array:
    """The first `steps` of `values`, with the last one repeated if there are fewer."""
    return values[np.minimum(np.arange(steps), len(values) - 1)]


def rmse(mean: Array, truth: Array) -> float:
    """The root mean square distance at equal times, over the whole of `truth`."""
    return float(np.sqrt(np.mean(np.sum((held(mean, len(truth)) - truth) ** 2, axis=1))))


def end_error(mean: Array, truth: Array) -> float:
    """The distance between the two last points, whenever each is reached."""
    return float(np.linalg.norm(mean[-1] - truth[-1]))


def dtw_distance(first: Array, second: Array) -> float:
    """The mean distance between two paths under their best alignment in time.

    Sakoe and Chiba's symmetric form: a diagonal step counts twice, so that the weights of every
    alignment add up to the sum of the two lengths.
    """
    return float(dtw_distances(*sorted([first, second], key=len))[-1])


def dtw_distances(first: Array, second: Array) -> Array:
    """`dtw_distance` from the whole of `first` to each beginning of `second`."""
    totals = np.append(0.0, np.full(len(second), np.inf))
    for point in first:
        costs = np.linalg.norm(second - point, axis=1)
        entries = np.minimum(totals[1:] + costs, totals[:-1] + 2 * costs)
        # Steps along the row add up, so the best place to enter it is a running minimum.
        along = np.cumsum(costs)
        totals[0], totals[1:] = np.inf, along + np.minimum.accumulate(entries - along)
    return np.asarray(totals[1:] / (len(first) + np.arange(1, len(second) + 1)))


def orientation_error(mean: Array, truth: Array) -> float:
    """The root mean square angle at equal times, in radians, between quaternions (n, ..., 4)."""
    turns = quaternions.difference(truth, held(mean, len(truth)))
    return float(np.sqrt(np.mean(np.sum(turns**2, axis=-1))))


def residuals(mean: Array, truth: Array, space: Space) -> Array:
    """The truth less the mean at equal times, on the axes of the forecast's covariance."""
    mean = held(mean, len(truth))
    differences = truth - mean
    for columns in space.quaternions:
        turns = quaternions.difference(truth[:, columns], mean[:, columns])
        differences[:, columns.start : columns.stop - 1] = turns
    return np.delete(differences, space.columns(Kind.ORIENTATION)[3::4], axis=1)


def gaussian_fit(errors: Array, covariance: Array, radius: Radius | None = None) -> ForecastFit:
    """Place `errors` (n, d) in the zero-mean Gaussians of `covariance` (any length, d, d).

    A forecast that states the `radius` of each region is held to that, and not to a Gaussian's.
    """
    variances, axes = np.linalg.eigh(held(covariance, len(errors)))
    variances = np.maximum(variances, _SMALLEST_VARIANCE)
    squares = np.sum(np.einsum("nd,nda->na", errors, axes) ** 2 / variances, axis=1)
    log_densities = -(squares + np.log(2 * np.pi * variances).sum(axis=1)) / 2
    if radius:
        return ForecastFit(np.interp(np.sqrt(squares), radius(_SHARES), _SHARES), log_densities)
    return ForecastFit(chdtr(errors.shape[1], squares), log_densities)


def response_space(space: Space, observed: Space) -> Space:
    """The channels that a skill answers with: all of them, unless it has a partner."""
    rest = [name for name in space.names if name not in observed.names]
    return space.only(rest) if rest else space


def distance_columns(space: Space) -> list[int]:
    """The channels that distances are measured in: those of one kind, so that they have a unit."""
    return space.columns(Kind.POSITION) or space.columns(Kind.JOINT) or space.columns(Kind.PLAIN)


def score(
    mean: Array,
    covariance: Array | None,
    truth: Array,
    space: Space | None = None,
    radius: Radius | None = None,
) -> dict[str, float]:
    """Every metric that applies, by name. With no `space`, the channels are plain."""
    space = space or Space.plain(truth.shape[1])
    scores = {}
    if columns := distance_columns(space):
        paths = mean[:, columns], truth[:, columns]
        scores = {"rmse": rmse(*paths), "dtw": dtw_distance(*paths), "end_error": end_error(*paths)}
    if columns := space.columns(Kind.ORIENTATION):
        turns = (path[:, columns].reshape(len(path), -1, 4) for path in (mean, truth))
        scores["orientation_error"] = orientation_error(*turns)
    if covariance is not None:
        scores |= gaussian_fit(residuals(mean, truth, space), covariance, radius).scores
    return scores
