"""How well a motion fits a skill: which skill it is, and whether it is any."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import logsumexp

from esgp_ros.arrays import Array
from esgp_ros.imitation.dynamics.curves import squared_norm
from esgp_ros.imitation.dynamics.exemplars import Exemplars
from esgp_ros.imitation.dynamics.phase import PACES
from esgp_ros.imitation.dynamics.watch import Watch

_BATCH = 16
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
    """Fading sums over the steps, for each exemplar. Steps wait, to be measured many at a time.

    Attributes:
        sums: (3, k) of the squared misfit in spreads, of the log density, and of 1.
    """

    sums: Array
    waiting: tuple[Watch, ...]

    @classmethod
    def of(cls, watch: Watch) -> "Fit":
        return cls(np.zeros((3, 1)), (watch,))

    def after(self, watch: Watch) -> "Fit":
        if len(self.waiting) < _BATCH and np.array_equal(watch.lens, self.waiting[-1].lens):
            return Fit(self.sums, (*self.waiting, watch))
        return Fit(self._totals, (watch,))

    @property
    def stray(self) -> float:
        """How many spreads the motion is from the nearest exemplar."""
        return float(np.sqrt((self._totals[0] / self._totals[2]).min()))

    @property
    def log_density(self) -> float:
        densities = self._totals[1] / self._totals[2]
        return float(logsumexp(densities) - np.log(len(densities)))

    @cached_property
    def _totals(self) -> Array:
        memory = _MEMORY * self.waiting[0].match.course.exemplars.duration
        fades = np.exp(-np.arange(len(self.waiting), -1, -1) / memory)
        return np.asarray(fades[0] * self.sums + fades[1:] @ _measures(self.waiting))


def _measures(watches: tuple[Watch, ...]) -> Array:
    """(3, n, k) what `Fit` sums, at n steps of one motion that share a lens."""
    course, lens, start = watches[0].match.course, watches[0].lens, watches[0].start
    exemplars, dims = course.exemplars, len(start)
    beliefs = np.array([watch.match.belief for watch in watches])
    paces, by_phase = beliefs.sum(axis=3) @ PACES, beliefs.sum(axis=2).transpose(1, 0, 2)

    def expectation(table: Array) -> Array:
        return np.asarray((by_phase @ table).transpose(1, 0, 2))

    places = course.positions @ lens
    centres = expectation(places)
    blur = np.maximum(
        expectation(squared_norm(places)[..., None])[..., 0] - squared_norm(centres), 0
    )
    positions = np.array([[watch.hand.position] for watch in watches])
    offsets = squared_norm(positions @ lens - centres) + blur
    spreads = expectation(exemplars.cell_spread[..., None])[..., 0]
    starts = squared_norm(start - exemplars.paths[:, 0])
    velocities = np.array([[watch.hand.velocity] for watch in watches])
    seen, expected = velocities @ lens, paces[..., None] * expectation(course.velocities @ lens)
    speeds = squared_norm(velocities)
    jitter = dims * np.array([[watch.hand.covariance[1, 1]] for watch in watches])

    lenience = _LENIENCE + _SCARCITY_LENIENCE / len(exemplars)
    strays = offsets / (spreads + lenience) ** 2 + _start_strays(starts, exemplars, lenience)
    # To slow down, or to stop, is nothing strange.
    slowed = np.clip((expected * seen).sum(axis=2) / (squared_norm(expected) + 1e-24), 0, 1)
    swerves = squared_norm(seen - slowed[..., None] * expected)
    strays += _VELOCITY_WEIGHT * swerves / (exemplars.speed**2 + speeds + 10 * jitter)

    width = _BANDWIDTH**2 * (spreads**2 + _START_WEIGHT * exemplars.variation.spread[0] ** 2)
    tolerance = (_SPEED_TOLERANCE * exemplars.speed) ** 2 + _RELATIVE_TOLERANCE**2 * speeds
    densities = student_density(offsets + _START_WEIGHT * starts, width, dims)
    densities += student_density(squared_norm(seen - expected), tolerance + jitter, dims)
    return np.array([strays, densities, np.ones_like(strays)])


def _start_strays(squares: Array, exemplars: Exemplars, lenience: float) -> Array:
    """By the spread of all starts and, where they come in clusters, by the gaps within those."""
    by_spread = squares / (exemplars.variation.spread[0] + lenience) ** 2
    by_gap = squares / (squares + (2 * exemplars.start_gap + lenience) ** 2)
    return np.asarray(_START_WEIGHT * by_spread + _NEW_START * by_gap)
