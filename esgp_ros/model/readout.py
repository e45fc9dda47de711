"""One sparse GP on ψ, trained on prefixes of the variations, that reads out the whole future.

Its outputs are the way from the last point to where the hand will be at each knot, for each route,
and the motion's latent variables. Nothing is fed back, so no error compounds. A response to a
partner has no last point, so its way is from the origin.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.interpolate import CubicSpline

from esgp_ros.arrays import Array
from esgp_ros.core.sparse import InducingPoints, SparsePosterior
from esgp_ros.model.curves import main_axes, squared_norm
from esgp_ros.model.features import Features
from esgp_ros.model.parameters import Parameters
from esgp_ros.model.protocol import WARM_UP
from esgp_ros.model.takes import Takes
from esgp_ros.model.variations import Variations

# Knots crowd at the near future by this power, and their number grows as the root of the horizon.
# A quick motion has as many bends as a slow one, so it needs no fewer.
_KNOT_POWER, _KNOTS_A_ROOT, _FEWEST_KNOTS = 1.5, 2.0, 32
_LONGEST = 3.0  # durations
_MOST_RESIDUALS, _MOST_SEARCHED, _SEARCH_AXES = 4_000_000, 3_200, 12


class Latent(NamedTuple):
    """`tempo` is the log of the duration over that of the takes, mixed by `coefficients` (k,)."""

    progress: float
    tempo: float
    coefficients: Array


class Prefixes(NamedTuple):
    """Of some training prefixes: ψ in brief, residuals (m, knots, d), the route, the steps left and
    the GP's variance."""

    features: Array
    residuals: Array
    routes: Array
    remaining: Array
    variances: Array


@dataclass(frozen=True, eq=False)
class Readout:
    """
    Attributes:
        knots: (j,) steps ahead, from 0.
        future_weights: (routes, basis, j d).
        latents: the posterior of the latent variables, whose variance tells what is novel.
        prefixes: whose residuals give the uncertainty.
        stages: of progress, each with a linear kernel of its own for the future.
        axes: (p, few) the principal axes of ψ, along which they are searched.
    """

    inducing: InducingPoints
    knots: Array
    future_weights: Array
    latents: SparsePosterior
    prefixes: Prefixes
    stages: int
    axes: Array

    def futures(self, basis: Array) -> Array:
        """(routes, j, d) from the last point, at one prefix's `basis`."""
        basis = _staged(basis, self.inducing, self.latents, self.stages)
        return (basis @ self.future_weights).reshape(len(self.future_weights), len(self.knots), -1)

    def latent(self, basis: Array) -> Latent:
        values = basis @ self.latents.weights
        return Latent(float(values[0]), float(values[1]), values[2:])

    def novelty(self, basis: Array, near: Prefixes) -> float:
        """The GP's variance, over the geometric mean of that of `near` and of all the prefixes."""
        usual = (float(near.variances.sum()) / len(near.variances) * self._usual_variance) ** 0.5
        return float(self.latents.variance(basis) / usual)

    def nearest(self, features: Array, count: int) -> Prefixes:
        """The training prefixes that are most like the one with ψ = `features` (p,)."""
        gaps = self._squares - self.prefixes.features @ (2 * features @ self.axes).astype(
            np.float32
        )
        rows = gaps.argpartition(min(count, len(gaps)) - 1)[:count]
        rows.sort()
        return Prefixes(*(field.take(rows, axis=0) for field in self.prefixes))

    @cached_property
    def _usual_variance(self) -> float:
        return float(self.prefixes.variances.mean())

    @cached_property
    def _squares(self) -> Array:
        return squared_norm(self.prefixes.features)

    @cached_property
    def spline(self) -> Array:
        """(steps + 1, j) from values at the knots to those at every step."""
        knots = self.knots
        return np.asarray(CubicSpline(knots, np.eye(len(knots)))(np.arange(knots[-1] + 1)))


def train(
    takes: Takes,
    variations: Variations,
    observed: Array,
    features: Features,
    parameters: Parameters,
    rng: np.random.Generator,
) -> Readout:
    ends = np.minimum(variations.clocks[:, -1], _LONGEST * takes.duration)
    shown = replace(variations, shapes=variations.shapes.compress(observed, axis=2))
    inputs, times, seen = _prefixes(takes.along(observed), shown, ends, features, parameters, rng)
    horizon = max(int(np.ceil(np.quantile(ends, 0.97))), WARM_UP + 1)
    count = max(int(_KNOTS_A_ROOT * horizon**0.5) + 1, _FEWEST_KNOTS)
    knots = np.unique(np.ceil(np.linspace(0, 1, count) ** _KNOT_POWER * horizon))
    ahead = variations.points_at((times[..., None] + knots).reshape(len(times), -1))
    ahead = ahead.reshape(len(seen), len(knots), -1)
    ahead[:, 1:, observed] -= seen[:, None]
    ahead[:, 0, observed] = 0
    futures = ahead.reshape(len(seen), -1)
    routes = np.repeat(variations.routes, times.shape[1])

    chosen = rng.choice(len(inputs), min(parameters.inducing, len(inputs)), replace=False)
    inducing = InducingPoints(inputs[chosen], parameters.linear_variance)
    basis = inducing.basis(inputs)
    targets = np.hstack([futures, _latents(takes, variations, times)])
    # However many the variations, they know only what the takes do.
    usual = parameters.noise_variance / len(takes)
    first = inducing.condition(basis, targets, np.full(len(basis), usual))
    first_weights, latent_weights = np.split(first.weights, [futures.shape[1]], axis=1)
    latents = first._replace(weights=latent_weights.copy())
    noise = usual * _relative_noise(futures - basis @ first_weights, parameters.robustness)
    staged, future_weights = _staged(basis, inducing, latents, parameters.stages), []
    for route in range(routes.max() + 1):
        own = routes == route
        future_weights.append(inducing.condition(staged[own], futures[own], noise[own]).weights)
        futures[own] -= staged[own] @ future_weights[-1]

    kept = rng.permutation(len(inputs))[: min(_MOST_RESIDUALS // futures.shape[1], _MOST_SEARCHED)]
    axes = main_axes(inputs, _SEARCH_AXES)
    prefixes = Prefixes(
        (inputs[kept] @ axes).astype(np.float32),
        futures[kept].reshape(len(kept), len(knots), -1).astype(np.float32),
        routes[kept],
        (ends[:, None] - times).ravel()[kept],
        first.variance(basis)[kept],
    )
    weights = np.array(future_weights)
    return Readout(inducing, knots, weights, latents, prefixes, parameters.stages, axes)


def _staged(basis: Array, inducing: InducingPoints, latents: SparsePosterior, stages: int) -> Array:
    """`basis` (..., b), then its linear part times a hat function of progress for each stage.

    Early on, velocity tells where a partner is heading. Later it only tells of a sensor's glitches.
    """
    if not stages:
        return basis
    places = np.minimum(np.maximum(basis @ latents.weights[:, :1], 0), 1) * (stages - 1)
    hats = np.maximum(1 - np.abs(places - np.arange(stages)), 0)
    products = hats[..., None] * basis[..., None, len(inducing.points) :]
    return np.concatenate([basis, products.reshape(*basis.shape[:-1], -1)], axis=-1)


def _prefixes(
    takes: Takes,
    variations: Variations,
    ends: Array,
    features: Features,
    parameters: Parameters,
    rng: np.random.Generator,
) -> tuple[Array, Array, Array]:
    """ψ (v m, p) of prefixes as a sensor sees them, their times (v, m) and last points (v m, d).

    A pause lies in a prefix alone: nobody can tell that one is to come, or when it will end.
    """
    count = len(ends)
    pause_at = (ends * rng.uniform(-0.3, 1.2, count).clip(0, 1))[:, None]
    pauses = (features.patience * (rng.random(count) < parameters.pause_share))[:, None]
    within = rng.random((count, 1))
    strata = (np.arange(parameters.prefixes) + within) / parameters.prefixes
    cuts = (WARM_UP - 1 + strata * (ends[:, None] + pauses)).astype(int)
    # A forecast often starts from the warm-up, and a plan from one point.
    cuts[:, 0], cuts[::4, 1] = WARM_UP - 1, 0
    # A hand that has arrived stays there, and must not be sent on.
    cuts[1::4, -1] = (ends[:, None] + pauses + features.patience * within)[1::4, 0]
    steps = np.arange(cuts.max() + 1.0)
    times = steps - np.clip(steps - pause_at, 0, pauses)
    along_axes = replace(variations, shapes=variations.shapes @ features.axes)
    paths = along_axes.points_at(times)
    variance = (takes.noise + parameters.sensor_noise**2) * takes.moving @ features.axes**2
    noise = np.sqrt(variance) * rng.standard_normal(paths.shape)
    rows = np.arange(count)[:, None]
    seen = variations.points_at(times[rows, cuts]) + noise[rows, cuts] @ features.axes.T
    return features.at_steps(paths + noise, cuts), times[rows, cuts], np.concatenate(seen)


def _relative_noise(residuals: Array, robustness: float) -> Array:
    """From a first fit's residuals: early prefixes and odd variations are noisier targets."""
    sizes = np.linalg.norm(residuals, axis=1) + 1e-9
    precision = (sizes + 0.3 * sizes.mean()) ** -robustness
    return np.asarray(precision.mean() / precision)


def _latents(takes: Takes, variations: Variations, times: Array) -> Array:
    stations = variations.stations_at(times).ravel()
    progress = np.interp(stations, np.arange(len(takes.progress)), takes.progress)
    logs = np.log(takes.intervals.sum(axis=1))
    tempo = np.log(variations.clocks[:, -1]) - variations.coefficients @ logs
    constant = np.column_stack([tempo, variations.coefficients])
    return np.column_stack([progress, np.repeat(constant, times.shape[1], axis=0)])
