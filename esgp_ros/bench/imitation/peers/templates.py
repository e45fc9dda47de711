"""Methods that replay one path, blended in from where the hand is: nearest, mean and GMR."""

from functools import partial
from itertools import product

import numpy as np
from gmr import GMM
from scipy.interpolate import interp1d
from sklearn.mixture import GaussianMixture

from esgp_ros.arrays import Array
from esgp_ros.bench.imitation.peers.tuning import (
    Forecaster,
    PeerForecast,
    left_out_error,
    spread,
    tuned,
)
from esgp_ros.evaluation.metrics import held

# How strongly the clock, against the hand's place, says where a path is joined.
_CLOCK_WEIGHTS = (0.1, 1.0, 1e6)
# The offset from the path fades as (share of the path left) ** power.
_FADING_POWERS = (1, 3)
_GMR_COMPONENTS = (4, 8, 12)
_GMR_KNOTS = 50


def nearest_demonstration(motions: list[Array], seed: int) -> Forecaster:
    def learn(clock_weight: float, power: int, taught: list[Array]) -> Forecaster:
        return lambda prefix: _blended(
            PeerForecast(taught[nearest(taught, prefix)]), clock_weight, power, prefix
        )

    grid = product(_CLOCK_WEIGHTS, _FADING_POWERS)
    return tuned([partial(learn, *setting) for setting in grid], motions)


def mean_demonstration(motions: list[Array], seed: int) -> Forecaster:
    return partial(_blended, PeerForecast(mean_path(motions)), *_best_blend(motions))


def gmr(motions: list[Array], seed: int) -> Forecaster:
    """Gaussian mixture regression on the phase, with the number of components chosen by BIC."""
    scale = spread(motions)
    data = np.vstack([np.column_stack([phases(len(path)), path / scale]) for path in motions])
    mixtures = [
        GaussianMixture(count, reg_covar=1e-4, random_state=seed).fit(data)
        for count in _GMR_COMPONENTS
    ]
    best = min(mixtures, key=lambda mixture: mixture.bic(data))
    model = GMM(best.n_components, best.weights_, best.means_, best.covariances_)
    knots = [model.condition([0], [phase]).to_mvn() for phase in phases(_GMR_KNOTS)]
    steps = mean_length(motions)
    path = PeerForecast(
        stretched(np.array([knot.mean for knot in knots]), steps) * scale,
        stretched(np.array([knot.covariance for knot in knots]), steps) * scale**2,
    )
    return partial(_blended, path, *_best_blend(motions))


def phases(steps: int) -> Array:
    return np.linspace(0.0, 1.0, steps)


def stretched(path: Array, steps: int) -> Array:
    return np.asarray(interp1d(phases(len(path)), path, axis=0)(phases(steps)))


def mean_length(motions: list[Array]) -> int:
    return round(float(np.mean([len(motion) for motion in motions])))


def mean_path(motions: list[Array]) -> Array:
    steps = mean_length(motions)
    return np.asarray(np.mean([stretched(motion, steps) for motion in motions], axis=0))


def nearest(motions: list[Array], prefix: Array) -> int:
    """The index of the motion that began most like `prefix`."""
    return int(np.argmin([np.sum((held(path, len(prefix)) - prefix) ** 2) for path in motions]))


def joining_step(path: Array, prefix: Array, clock_weight: float) -> int:
    """The step of `path`, short of its last, that the end of `prefix` stands for."""
    distances = np.sum((path[:-1] - prefix[-1]) ** 2, axis=1) / path.var(axis=0).sum()
    delays = (np.arange(len(path) - 1) - (len(prefix) - 1)) / len(path)
    return int(np.argmin(distances + clock_weight * delays**2))


def _best_blend(motions: list[Array]) -> tuple[float, int]:
    def learn(clock_weight: float, power: int, taught: list[Array]) -> Forecaster:
        return partial(_blended, PeerForecast(mean_path(taught)), clock_weight, power)

    grid = list(product(_CLOCK_WEIGHTS, _FADING_POWERS))
    return min(grid, key=lambda setting: left_out_error(partial(learn, *setting), motions))


def _blended(path: PeerForecast, clock_weight: float, power: int, prefix: Array) -> PeerForecast:
    step = joining_step(path.mean, prefix, clock_weight)
    fading = (1 - phases(len(path.mean) - step))[1:, None] ** power
    mean = path.mean[step + 1 :] + fading * (prefix[-1] - path.mean[step])
    return PeerForecast(mean, None if path.covariance is None else path.covariance[step + 1 :])
