"""From an outlook to a bundle: the mean, and rollouts with a drawn exemplar and pace."""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from esgp_ros.arrays import Array
from esgp_ros.imitation.dynamics.bundle import FEWEST_STEPS, Bundle, strata
from esgp_ros.imitation.dynamics.curves import squared_norm
from esgp_ros.imitation.dynamics.outlook import Outlook
from esgp_ros.imitation.dynamics.smoothing import Hand

# A forecast lasts until this many standard deviations past the expected end, in logs.
_END_DEVIATIONS, _END_DOUBT = 1.8, 0.1
# The mean averages paces this many doubts apart, but stays this near to the exemplars' shape.
_BLUR, _MOST_BLUR = 0.55, 0.12
# A rollout's log pace is drawn from Student's t, with this scale in doubts.
_PACE_SCALE, _PACE_DEGREES = 1.15, 7.0
# Rollouts trust the match less than the mean does: this much at first, and this much later.
_FIRST_TRUST, _TRUST, _TRUST_RISE = 0.4, 0.75, 0.1
# The share of a motion over which the hand's present velocity lasts.
_INERTIA = 0.133

# A rollout's wander, by how much the likely exemplars differ, and by how much all of them do.
_BY_SCATTER, _BY_VARIATION = 0.6, 0.28
# The same by the hand's offset, the GP's standard deviation, and the scarcity of demonstrations.
_BY_OFFSET, _BY_NOVELTY, _BY_SCARCITY = 0.28, 0.15, 0.1
# The wander builds up over this share of a motion.
_WANDER_RISE = 0.2
# Where the demonstrations' variance is below this share of its mean they meet, as at a fixed goal.
# The wander's variance then falls to the second share.
_PINCH, _PINCHED = 0.04, 0.25
# For so many steps, the hand is also uncertain by this share of a usual acceleration.
_EARLY_STEPS, _BY_ACCELERATION = 3.0, 0.28


class _Mean(NamedTuple):
    """At each step: the position, the progress, and the exemplars' variance about their shape."""

    path: Array
    progress: Array
    scatter: Array


def roll_out(
    outlook: Outlook, weights: Array, route: int, hand: Hand, novelty: float, seed: int
) -> Bundle:
    """The mean follows the exemplars on `route`; the rollouts may take any, by their `weights`."""
    exemplars = outlook.exemplars
    chosen = (weights + 1e-300) * (exemplars.variation.routes == route)
    chosen /= chosen.sum()
    length = _length(outlook, chosen)
    mean = _mean(outlook, chosen, length)

    chances = weights ** np.interp(mean.progress[0], [0, _TRUST_RISE], [_FIRST_TRUST, _TRUST])
    drawn = np.searchsorted(np.cumsum(chances / chances.sum()).round(9), strata(seed, 0))
    deviates = _PACE_SCALE * stdtrit(_PACE_DEGREES, strata(seed, 1))
    paths = np.concatenate([mean.path[None], outlook.paths(drawn, deviates, length)[0]])

    strangeness = _BY_OFFSET**2 * chosen @ squared_norm(outlook.offsets) + _BY_NOVELTY**2 * novelty
    spread = _wander(outlook, mean, hand, strangeness)
    duration = float(np.exp(chosen @ np.log(exemplars.durations / outlook.paces)))
    return Bundle(paths, spread, duration, _INERTIA * exemplars.duration)


def _length(outlook: Outlook, weights: Array) -> int:
    logs = np.log(outlook.due / outlook.paces + 1)
    deviation = np.sqrt(weights @ (logs - weights @ logs) ** 2 + _END_DOUBT**2)
    return max(FEWEST_STEPS, round(float(np.exp(weights @ logs + _END_DEVIATIONS * deviation))))


def _mean(outlook: Outlook, weights: Array, length: int) -> _Mean:
    kept = np.flatnonzero(weights > 1e-4)
    shares = weights[kept] / weights[kept].sum()
    paths, progress = outlook.paths(kept.repeat(3), np.tile([-_BLUR, 0, _BLUR], len(kept)), length)
    blurred, usual = (np.tensordot(shares.repeat(3) / 3, rows, 1) for rows in (paths, progress))
    # Averaging over timings has the least error, but cuts corners.
    abreast = outlook.abreast(kept, (usual - usual[0] + 1e-12) / (1 - usual[0] + 1e-12))
    shape = np.tensordot(shares, abreast, 1)
    slack = np.sqrt(1 + squared_norm(blurred - shape) / _MOST_BLUR**2)[:, None]
    return _Mean(shape + (blurred - shape) / slack, usual, shares @ squared_norm(abreast - shape))


def _wander(outlook: Outlook, mean: _Mean, hand: Hand, strangeness: float) -> Array:
    """(n + 1, d) how far a new motion strays from any mix of the exemplars."""
    exemplars, variation = outlook.exemplars, outlook.exemplars.variation
    local = variation.variance_at(mean.progress)
    meeting = 1 / (1 + local / (_PINCH * variation.variance.mean() + 1e-6))
    settled = (
        _BY_VARIATION**2 * local
        + (1 - (1 - _PINCHED) * meeting) * strangeness
        + (_BY_SCARCITY / len(exemplars)) ** 2
    )
    steps = np.arange(len(local))
    rise = (steps / (_WANDER_RISE * exemplars.duration)) ** 3
    wander = _BY_SCATTER**2 * mean.scatter + settled * rise / (1 + rise)

    soon = steps / np.hypot(1, steps / _EARLY_STEPS)
    sensed = exemplars.noise + hand.covariance[0, 0] + soon**2 * hand.covariance[1, 1]
    sensed += (_BY_ACCELERATION * soon**2) ** 2 * exemplars.acceleration
    return np.asarray(
        np.sqrt(wander + len(hand.position) * sensed)[:, None] * variation.axis_shares
    )
