"""How well a motion fits a skill: which skill it is, and whether it is any."""

from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp

from esgp_ros.arrays import Array
from esgp_ros.imitation.dynamics.curves import squared_norm
from esgp_ros.imitation.dynamics.exemplars import Exemplars
from esgp_ros.imitation.dynamics.watch import Watch

# The share of a motion over which a fit is remembered.
_MEMORY = 0.06
# What the start counts for beside the present position.
_START_WEIGHT = 0.3

# The density is a kernel on each exemplar, which is narrower than their spread by this factor.
# A velocity misses by these shares of the mean speed and of its own.
_BANDWIDTH, _SPEED_TOLERANCE, _RELATIVE_TOLERANCE = 0.32, 0.15, 0.2
_DEGREES_OF_FREEDOM = 4.0

# Added to the spreads, the second for one demonstration, so that a few do not make a skill fussy.
_LENIENCE, _SCARCITY_LENIENCE = 0.1, 1.0
_VELOCITY_WEIGHT = 1.5
# A start between the demonstrated ones adds at most this, which is never unfamiliar by itself.
_NEW_START = 0.6


def student_density(squares: Array, variance: Array | float, dims: int) -> Array:
    """The log density, less a constant, of offsets with squared length `squares`."""
    tail = np.log1p(dims * squares / (_DEGREES_OF_FREEDOM * variance))
    return np.asarray(-(_DEGREES_OF_FREEDOM + dims) / 2 * tail - dims / 2 * np.log(variance))


@dataclass(frozen=True, eq=False)
class Fit:
    """Fading means for each exemplar: of the squared misfit in spreads, and of the log density."""

    strays: Array
    densities: Array
    weight: float

    @classmethod
    def of(cls, watch: Watch) -> "Fit":
        match, hand = watch.match, watch.hand
        course, exemplars = match.course, match.course.exemplars
        dims, start_spread = len(hand.position), exemplars.variation.spread[0]
        squares = squared_norm((hand.position - course.positions) @ watch.lens)
        offsets = (match.phase_belief * squares).sum(axis=1)
        spreads = (match.phase_belief * exemplars.cell_spread).sum(axis=1)
        starts = squared_norm(watch.start - exemplars.paths[:, 0])
        velocity = hand.velocity @ watch.lens
        expected = match.paces[:, None] * match.velocities @ watch.lens
        speed, jitter = float(hand.velocity @ hand.velocity), dims * hand.covariance[1, 1]

        lenience = _LENIENCE + _SCARCITY_LENIENCE / len(exemplars)
        strays = offsets / (spreads + lenience) ** 2 + _start_strays(starts, exemplars, lenience)
        # To slow down, or to stop, is nothing strange.
        slowed = np.clip(expected @ velocity / (squared_norm(expected) + 1e-24), 0, 1)[:, None]
        swerves = squared_norm(velocity - slowed * expected)
        strays += _VELOCITY_WEIGHT * swerves / (exemplars.speed**2 + speed + 10 * jitter)

        width = _BANDWIDTH**2 * (spreads**2 + _START_WEIGHT * start_spread**2)
        tolerance = (_SPEED_TOLERANCE * exemplars.speed) ** 2 + _RELATIVE_TOLERANCE**2 * speed
        densities = student_density(offsets + _START_WEIGHT * starts, width, dims)
        densities += student_density(squared_norm(velocity - expected), tolerance + jitter, dims)
        return cls(strays, densities, 1.0)

    def after(self, watch: Watch) -> "Fit":
        latest = Fit.of(watch)
        weight = self.weight * np.exp(-1 / (_MEMORY * watch.match.course.exemplars.duration)) + 1
        return Fit(
            self.strays + (latest.strays - self.strays) / weight,
            self.densities + (latest.densities - self.densities) / weight,
            weight,
        )

    @property
    def stray(self) -> float:
        """How many spreads the motion is from the nearest exemplar."""
        return float(np.sqrt(self.strays.min()))

    @property
    def log_density(self) -> float:
        return float(logsumexp(self.densities) - np.log(len(self.densities)))


def _start_strays(squares: Array, exemplars: Exemplars, lenience: float) -> Array:
    """By the spread of all starts and, where they come in clusters, by the gaps within those."""
    by_spread = squares / (exemplars.variation.spread[0] + lenience) ** 2
    by_gap = squares / (squares + (2 * exemplars.start_gap + lenience) ** 2)
    return np.asarray(_START_WEIGHT * by_spread + _NEW_START * by_gap)
