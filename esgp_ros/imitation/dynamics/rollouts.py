"""From an outlook to a bundle: the mean, and rollouts with a drawn exemplar and pace."""

import numpy as np
from scipy.special import ndtri

from esgp_ros.arrays import Array
from esgp_ros.imitation.dynamics.bundle import FEWEST_STEPS, SAMPLES, Bundle, strata
from esgp_ros.imitation.dynamics.curves import squared_norm
from esgp_ros.imitation.dynamics.outlook import Outlook
from esgp_ros.imitation.dynamics.smoothing import Hand

# A forecast lasts until this many standard deviations past the expected end, in logs.
_END_DEVIATIONS, _END_DOUBT = 1.3, 0.1
# The mean averages these paces, in doubts, and a rollout's is drawn with this deviation.
_BLUR, _PACE_DEVIATION = 0.37, 1.0
_MOST_BLUR = 0.12
# Rollouts trust the match less than the mean does.
_TEMPERING = 0.5
_INERTIA = 0.133
# A rollout's wander, by the local spread, the mean spread, the hand's offset, the GP's variance and
# the scarcity of demonstrations. It is reached over this share of a motion, by this power of time.
_BY_SPREAD, _BY_MEAN_SPREAD, _BY_OFFSET, _BY_NOVELTY, _BY_SCARCITY = 0.6, 0.1, 0.5, 0.05, 0.1
_WANDER_RISE, _WANDER_POWER = 0.2, 1.2
# The first step is uncertain by this share of the acceleration.
_BY_ACCELERATION = 0.5


def roll_out(
    outlook: Outlook, weights: Array, route: int, hand: Hand, novelty: float, seed: int
) -> Bundle:
    """The mean follows the exemplars on `route`; the rollouts may take any, by their `weights`."""
    exemplars = outlook.exemplars
    chosen = (weights + 1e-300) * (exemplars.variation.routes == route)
    chosen /= chosen.sum()
    length = _length(outlook, chosen)

    kept = np.flatnonzero(chosen > 1e-4)
    chances = weights**_TEMPERING
    drawn = np.searchsorted(np.cumsum(chances / chances.sum()).round(9), strata(seed, 0))
    deviates = [np.tile([-_BLUR, 0, _BLUR], len(kept)), _PACE_DEVIATION * ndtri(strata(seed, 1))]
    rows = np.concatenate([kept.repeat(3), drawn])
    paths, progress = outlook.paths(rows, np.concatenate(deviates), length)

    shares = chosen[kept] / chosen[kept].sum()
    blurred = np.tensordot(shares.repeat(3) / 3, paths[:-SAMPLES], 1)
    usual = shares.repeat(3) / 3 @ progress[:-SAMPLES]
    # Averaging over timings cuts corners, so the mean may go only so far from the average shape.
    done = (usual - usual[0] + 1e-12) / (1 - usual[0] + 1e-12)
    shape = np.tensordot(shares, outlook.abreast(kept, done), 1)
    slack = squared_norm(blurred - shape) / _MOST_BLUR**2
    mean = shape + (blurred - shape) / np.sqrt(1 + slack)[:, None]
    offset = float(chosen @ squared_norm(outlook.offsets))
    spread = _wander(outlook, usual, hand, offset, novelty)
    duration = float(np.exp(chosen @ np.log(exemplars.durations / outlook.paces)))
    paths = np.concatenate([mean[None], paths[-SAMPLES:]])
    return Bundle(paths, spread, duration, _INERTIA * exemplars.duration)


def _length(outlook: Outlook, weights: Array) -> int:
    logs = np.log(outlook.due / outlook.paces + 1)
    deviation = np.sqrt(weights @ (logs - weights @ logs) ** 2 + _END_DOUBT**2)
    return max(FEWEST_STEPS, round(float(np.exp(weights @ logs + _END_DEVIATIONS * deviation))))


def _wander(outlook: Outlook, progress: Array, hand: Hand, offset: float, novelty: float) -> Array:
    """(n + 1, d) how far a new motion strays from any mix of the exemplars."""
    exemplars, variation = outlook.exemplars, outlook.exemplars.variation
    settled = (
        _BY_SPREAD**2 * variation.variance_at(progress)
        + _BY_MEAN_SPREAD**2 * variation.variance.mean()
        + _BY_OFFSET**2 * offset
        + _BY_NOVELTY**2 * novelty
        + (_BY_SCARCITY / len(exemplars)) ** 2
    )
    steps = np.arange(len(progress))
    rise = (steps / (_WANDER_RISE * exemplars.duration)) ** (2 * _WANDER_POWER)
    early = np.minimum(steps, 3) ** 2 * (
        hand.covariance[1, 1] + _BY_ACCELERATION**2 * exemplars.acceleration
    )
    sensed = exemplars.noise + hand.covariance[0, 0] + early
    variance = settled * rise / (1 + rise) + len(hand.position) * sensed
    return np.asarray(np.sqrt(variance)[:, None] * variation.axis_shares)
