"""New plausible motions, drawn from the takes. All prior knowledge of motion is here.

    shape = Σ cᵢ shapeᵢ + spread · smooth noise
    log pace = Σ c'ᵢ log paceᵢ + smooth noise + tempo

The coefficients put together a route's mean, a part of one take's deviation from it, and a
Gaussian mix of every take's deviation.
"""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d

from esgp_ros.arrays import Array
from esgp_ros.core.kernels import Matern32
from esgp_ros.model.curves import at_steps, each_at_steps, running_sum, squared_norm
from esgp_ros.model.parameters import Parameters
from esgp_ros.model.takes import Takes

_NOISE_NODES = 48
# Large takes get fewer variations, so that memory grows no faster than the takes.
_MOST_VALUES, _FEWEST_PAIRS = 12_000_000, 16
# Spreads of the log duration: the least, that assumed of a single take, and that of an odd tempo.
_LEAST_TEMPO, _GUESSED_TEMPO, _ODD_TEMPO = 0.03, 0.05, 0.5


@dataclass(frozen=True, eq=False)
class Variations:
    """
    Attributes:
        coefficients: (v, k) of the takes. Those of its own route add up to 1, and the others to 0.
        routes: (v,) the label of each.
        shapes: (v, s, d) at the stations.
        clocks: (v, s) the step at which each station is passed.
    """

    coefficients: Array
    routes: Array
    shapes: Array
    clocks: Array

    def stations_at(self, times: Array) -> Array:
        """The fractional stations (v, m) at `times` (v, m)."""
        stations = np.arange(self.clocks.shape[1])
        return np.array([np.interp(*own, stations) for own in zip(times, self.clocks, strict=True)])

    def points_at(self, times: Array) -> Array:
        return each_at_steps(self.shapes, self.stations_at(times))


def draw(
    takes: Takes, arm: Array, observed: Array, parameters: Parameters, rng: np.random.Generator
) -> Variations:
    """In antithetic pairs, so that the noise adds up to nothing. The masks are (d,)."""
    count = len(takes)
    if not parameters.variations:
        return Variations(np.eye(count), takes.routes, takes.shapes, running_sum(takes.intervals))
    affordable = max(_MOST_VALUES // (2 * takes.shapes[0].size), _FEWEST_PAIRS, count)
    pairs = min(parameters.variations // 2, affordable)
    parents = np.tile(np.arange(pairs) * count // pairs, 2)

    def blend(chosen: Array) -> Array:
        mix = _paired(rng.standard_normal((pairs, count))) / np.sqrt(max(count - 1, 1))
        own = parameters.own_deviation * np.eye(count)[chosen]
        return np.asarray(own + parameters.mixed_deviation * mix)

    # In a few takes, shape and pace go together by chance, so each is in part drawn by itself.
    of_shape, link = blend(parents), count / (count + parameters.pace_doubt)
    of_pace = link**0.5 * of_shape + (1 - link) ** 0.5 * blend(rng.permutation(parents))
    coefficients, shapes = _shapes(takes, parents, of_shape, parameters, rng)
    clocks = _clocks(takes, parents, of_pace, parameters, rng)
    if not observed.all():
        shapes += _linked_noise(takes, arm & observed, arm & ~observed, pairs, parameters, rng)
    return Variations(coefficients, takes.routes[parents], shapes, clocks)


def _shapes(
    takes: Takes, parents: Array, blend: Array, parameters: Parameters, rng: np.random.Generator
) -> tuple[Array, Array]:
    """The coefficients (v, k) and the shapes (v, s, d)."""
    (count, stations, dims), pairs = takes.shapes.shape, len(parents) // 2
    centring, link = np.eye(count) - takes.route_means, count / (count + parameters.shape_doubt)
    coefficients = takes.route_means[parents] + link**0.5 * blend @ centring
    shapes = np.tensordot(coefficients, takes.shapes, 1)
    # Likewise for two far parts of the path: this part of the mix changes on the way.
    mix = _smooth_noise(takes.progress, parameters.shape_length, pairs, count, rng)
    deviations = np.tensordot(centring, takes.shapes, 1) * np.sqrt((1 - link) / max(count - 1, 1))
    shapes += (mix.swapaxes(0, 1) @ deviations.swapaxes(0, 1)).swapaxes(0, 1)

    spread = gaussian_filter1d(takes.spread, stations / 16) + parameters.least_spread / count
    axes = takes.moving / np.sqrt(max(takes.moving.sum(), 1))
    noise = _smooth_noise(takes.progress, parameters.shape_length, pairs, dims, rng)
    return coefficients, shapes + parameters.shape_noise * spread[:, None] * axes * noise


def _linked_noise(
    takes: Takes,
    partner: Array,
    robot: Array,
    pairs: int,
    parameters: Parameters,
    rng: np.random.Generator,
) -> Array:
    """(2 pairs, s, d) noise on a partner's arm, and as much of it on the robot's as takes show.

    The link is one rotation (Procrustes), with a gain at each station. That has few enough numbers
    for a few takes to fix, and it carries over to directions in which they did not differ.
    """
    deviations = takes.shapes - np.tensordot(takes.route_means, takes.shapes, 1)
    theirs, ours = deviations[..., partner], deviations[..., robot]
    left, _, right = np.linalg.svd(np.einsum("ksa,ksb->ab", theirs, ours), full_matrices=False)
    turned, width = theirs @ left @ right, len(takes.progress) / 20
    shared, own = (
        gaussian_filter1d(np.einsum("ksd,ksd->s", turned, one), width) for one in (ours, turned)
    )
    spread = np.sqrt(gaussian_filter1d(squared_norm(theirs).mean(axis=0), width) / partner.sum())
    moves = _smooth_noise(takes.progress, parameters.shape_length, pairs, partner.sum(), rng)
    moves *= parameters.link_noise * spread[:, None] * takes.moving[partner]
    noise = np.zeros((2 * pairs, *takes.shapes.shape[1:]))
    noise[..., partner] = moves
    noise[..., robot] = moves @ left @ right * (shared / (own + 1e-12))[:, None]
    return noise


def _clocks(
    takes: Takes, parents: Array, blend: Array, parameters: Parameters, rng: np.random.Generator
) -> Array:
    count, pairs, means = len(takes), len(parents) // 2, takes.route_means
    durations = takes.intervals.sum(axis=1)
    paces = (means[parents] + blend - blend @ means) @ np.log(takes.intervals / durations[:, None])
    noise = _smooth_noise(takes.progress[1:], parameters.pace_length, pairs, 1, rng)[..., 0]
    clocks = running_sum(np.exp(paces + parameters.pace_noise * noise))
    # People differ in tempo whatever their route, and now and then by a lot.
    logs = np.log(durations / takes.duration)
    tempo = (parameters.tempo_noise * logs.std() if count > 1 else _GUESSED_TEMPO) + _LEAST_TEMPO
    tempos = np.where(rng.random(pairs) < parameters.odd_share, _ODD_TEMPO, tempo)
    stretches = np.exp(blend @ logs + _paired(tempos * rng.standard_normal(pairs)))
    onsets = parameters.onset_noise * _paired(rng.standard_normal((pairs, 1)))
    return np.asarray(takes.duration * stretches[:, None] * (clocks / clocks[:, -1:] + onsets))


def _smooth_noise(
    progress: Array, length: float, pairs: int, dims: int, rng: np.random.Generator
) -> Array:
    """(2 pairs, len(progress), dims) draws of a Matérn process of unit variance."""
    nodes = np.linspace(0, 1 / length, _NOISE_NODES)[:, None]
    root = np.linalg.cholesky(Matern32()(nodes, nodes) + 1e-8 * np.eye(_NOISE_NODES))
    basis = at_steps(root, progress * (_NOISE_NODES - 1))
    return _paired(basis @ rng.standard_normal((pairs, _NOISE_NODES, dims)))


def _paired(values: Array) -> Array:
    return np.concatenate([values, -values])
