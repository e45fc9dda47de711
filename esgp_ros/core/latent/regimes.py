"""A first guess at where the data changes regime, from which both latent-input models start.

The evidence has many maxima, and a random start rarely lies near the one that follows a jump.
So several splits are read off the stationary fit's errors, each is improved by Gibbs sweeps
under a prior that neighbours agree, and the poorer ones are dropped along the way.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import linalg, spatial

from esgp_ros.arrays import Array
from esgp_ros.core.evidence import Hyperparameters
from esgp_ros.core.gp import factorize
from esgp_ros.core.kernels import Kernel
from esgp_ros.core.latent.assignments import gibbs_sweep, precision_matrix
from esgp_ros.core.latent.augmented import MIN_NOISE, augmented, refit, with_latent_scale

NEIGHBOURS = 8
DISAGREEMENT_COST = 0.5  # In nats, for two points that are each other's neighbours.
SURVIVORS = (5, 4, 3, 3)  # The splits that go into each round.


class Partition(NamedTuple):
    labels: Array  # (n_points,) booleans
    fit: Hyperparameters  # of a kernel over the inputs and the label
    score: float  # the log evidence, less the cost of the border


def find_splits(
    stationary: Hyperparameters, inputs: Array, targets: Array, rng: np.random.Generator
) -> list[Partition]:
    """Ways to part the points into two regimes, the best first."""
    stationary = stationary._replace(noise=max(stationary.noise, MIN_NOISE))
    links = _neighbour_links(inputs / np.exp(stationary.kernel.parameters[1:]))

    def fitted(labels: Array, kernel: Kernel, noise: float) -> Partition:
        fit = refit(kernel, noise, augmented(inputs, labels), targets, iterations=6)
        border = labels @ links @ ~labels
        return Partition(labels, fit, fit.log_evidence - DISAGREEMENT_COST * border)

    def prior_odds(index: int, labels: Array) -> float:
        return DISAGREEMENT_COST * float(links[index] @ (2 * labels - 1))

    def improved(split: Partition) -> Partition:
        labels, (kernel, noise, _), _ = split
        for _ in range(2):
            labels = gibbs_sweep(kernel, noise, inputs, targets, labels, rng, prior_odds).labels
        return fitted(labels, kernel, noise)

    smoother = with_latent_scale(stationary.kernel, 1.0, stretch=2.0)
    guesses = map(_two_means, _guesses(stationary, inputs, targets, links))
    splits = [fitted(labels, smoother, stationary.noise) for labels in guesses]
    for count in SURVIVORS:
        splits = [improved(split) for split in _ranked(splits)[:count]]
    return _ranked(splits)


def _ranked(splits: list[Partition]) -> list[Partition]:
    """The best first, and each way to part the points only once."""
    distinct: dict[bytes, Partition] = {}
    for split in sorted(splits, key=lambda split: -split.score):
        distinct.setdefault((split.labels ^ split.labels[0]).tobytes(), split)
    return list(distinct.values())


def _neighbour_links(points: Array) -> Array:
    """(n, n): 1 where two points are each other's near neighbours, ½ where only one is."""
    distances = spatial.distance.cdist(points, points)
    np.fill_diagonal(distances, np.inf)
    nearest = np.argsort(distances, axis=1)[:, : min(NEIGHBOURS, len(points) - 1)]
    links = np.zeros_like(distances)
    np.put_along_axis(links, nearest, 0.5, axis=1)
    return np.asarray(links + links.T)


def _guesses(
    stationary: Hyperparameters, inputs: Array, targets: Array, links: Array
) -> Iterator[Array]:
    """Values (n_points,) that may be high in one regime and low in the other."""
    kernel, noise, _ = stationary
    inverse = precision_matrix(kernel(inputs, inputs), noise)
    errors = inverse @ targets / np.diag(inverse)[:, None]
    yield _main_component(targets)
    yield from _weak_cuts(links, errors)
    yield from _weak_cuts(links, targets)
    smoother = precision_matrix(kernel(inputs / 2, inputs / 2), noise)
    yield _main_component(_steps(links, smoother, noise, targets))


def _steps(links: Array, inverse: Array, noise: float, targets: Array) -> Array:
    """The piecewise constant part of the targets, where the rest is a GP with K⁻¹ = `inverse`.

    Reweighted least squares: a link that already spans a step costs less in the next pass.
    """
    gaps = np.full_like(links, noise)
    for _ in range(12):
        stiffness = _laplacian(0.1 * links / (gaps + 1e-3 * noise)) + 1e-3 * np.eye(len(links))
        steps = linalg.cho_solve((factorize(inverse + stiffness, 0.0), True), inverse @ targets)
        gaps = spatial.distance.cdist(steps, steps, "sqeuclidean")
    return np.asarray(steps)


def _weak_cuts(links: Array, values: Array) -> Array:
    """The two slowest modes of the neighbour graph, whose links are weak where `values` differ."""
    gaps = spatial.distance.cdist(values, values, "sqeuclidean")
    usual = np.median(gaps[links > 0]) + 1e-12
    laplacian = _laplacian(links * (np.exp(-gaps / (6 * usual)) + 0.01))
    return np.asarray(linalg.eigh(laplacian, subset_by_index=(1, 2))[1].T)


def _laplacian(weights: Array) -> Array:
    return np.asarray(np.diag(weights.sum(axis=1)) - weights)


def _main_component(values: Array) -> Array:
    return np.asarray(linalg.svd(values - values.mean(axis=0), full_matrices=False)[0][:, 0])


def _two_means(values: Array) -> Array:
    """The threshold that leaves the least variance on its two sides."""
    ordered = np.sort(values)
    below = np.arange(1, len(values))
    sums = np.cumsum(ordered - ordered.mean())[:-1]
    return np.asarray(values > ordered[np.argmax(sums**2 / (below * below[::-1]))])
