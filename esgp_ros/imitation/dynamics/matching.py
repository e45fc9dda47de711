"""Matching a motion, step by step, against every exemplar."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.imitation.dynamics.curves import at_phases, squared_norm
from esgp_ros.imitation.dynamics.exemplars import Exemplars
from esgp_ros.imitation.dynamics.phase import PACES
from esgp_ros.imitation.dynamics.smoothing import Hand

# Successive points are far from independent: a whole motion counts as so many observations.
_POSITION_WEIGHT, _VELOCITY_WEIGHT = 48.0, 54.0
# A velocity misses by these shares of the mean speed and of its own.
_SPEED_TOLERANCE, _RELATIVE_TOLERANCE, _TOLERANCE_COST = 0.2, 0.167, 0.154
# The share of a motion over which a match is remembered.
_MEMORY = 0.171
_MATCH_TRUST, _START_TRUST = 0.3, 0.5
_PACE_TERMS = np.column_stack([np.ones_like(PACES), -2 * PACES, PACES**2])


@dataclass(frozen=True, eq=False)
class Course:
    """The exemplars as they would go from one start: whole, and on the phase filter's grid."""

    exemplars: Exemplars
    paths: Array
    positions: Array
    velocities: Array
    start_misfits: Array

    @classmethod
    def starting_at(cls, start: Array, exemplars: Exemplars) -> "Course":
        paths, rows = exemplars.started_at(start), np.arange(len(exemplars))
        step = 1 / exemplars.lengths[:, None]
        phases = np.tile(exemplars.phase_model.phases, (len(rows), 1))
        later = np.maximum(phases, step)
        velocities = at_phases(paths, rows, later) - at_phases(paths, rows, later - step)
        velocities[:, -1] = 0
        misfits = squared_norm(start - exemplars.paths[:, 0]) / exemplars.variation.spread[0] ** 2
        return cls(exemplars, paths, at_phases(paths, rows, phases), velocities, misfits)

    def log_likelihood(self, hand: Hand, lens: Array) -> Array:
        """Of the hand's position and velocity, for each exemplar, pace and phase. Heavy-tailed."""
        exemplars = self.exemplars
        offsets = squared_norm((hand.position - self.positions) @ lens) / exemplars.cell_spread**2
        velocity, velocities = hand.velocity @ lens, self.velocities @ lens
        squares = squared_norm(velocities)
        tolerance = _RELATIVE_TOLERANCE**2 * squares + (
            (_SPEED_TOLERANCE * exemplars.speed) ** 2 + len(velocity) * hand.covariance[1, 1]
        )
        unpaced = _POSITION_WEIGHT / _VELOCITY_WEIGHT * np.log1p(offsets)
        unpaced -= (1 - _TOLERANCE_COST) * np.log(tolerance)
        # This is the hottest loop: tolerance + |v - pace v'|² for every pace is one product.
        terms = np.stack([tolerance + velocity @ velocity, velocities @ velocity, squares], axis=1)
        costs = _PACE_TERMS @ terms
        np.log(np.maximum(costs, tolerance[:, None], out=costs), out=costs)
        costs += unpaced[:, None]
        costs *= -_VELOCITY_WEIGHT / exemplars.duration
        return np.asarray(costs)


@dataclass(frozen=True, eq=False)
class Match:
    """How the motion so far lines up with each exemplar.

    Attributes:
        belief: over each exemplar's pace and phase.
        scores: (k,) the recent log evidence for each.
        first_phases: (k,) where the count of `elapsed` steps began.
    """

    course: Course
    belief: Array
    scores: Array
    first_phases: Array
    elapsed: int

    @classmethod
    def beginning(cls, course: Course, phases: Array) -> "Match":
        belief = course.exemplars.phase_model.starting_at(phases)
        return cls(course, belief, np.zeros(len(phases)), phases, 0)

    def after(self, hand: Hand, lens: Array) -> "Match":
        exemplars = self.course.exemplars
        likelihood = self.course.log_likelihood(hand, lens)
        belief, evidence = exemplars.phase_model.after(self.belief, likelihood)
        scores = self.scores * np.exp(-1 / (_MEMORY * exemplars.duration)) + evidence
        return replace(self, belief=belief, scores=scores, elapsed=self.elapsed + 1)

    @cached_property
    def phase_belief(self) -> Array:
        return np.asarray(self.belief.sum(axis=1))

    @cached_property
    def phases(self) -> Array:
        return np.asarray(self.phase_belief @ self.course.exemplars.phase_model.phases)

    @property
    def progress(self) -> Array:
        """(k,) how much of each exemplar is done, at its phase."""
        tables = self.course.exemplars.progress[..., None]
        return at_phases(tables, np.arange(len(tables)), self.phases[:, None])[:, 0, 0]

    @property
    def velocities(self) -> Array:
        """(k, d) each exemplar's own, at its phase."""
        return np.asarray((self.phase_belief[:, None] @ self.course.velocities)[:, 0])

    @property
    def paces(self) -> Array:
        """How much faster than each exemplar the hand is going just now."""
        return np.asarray(self.belief.sum(axis=2) @ PACES)

    @cached_property
    def weights(self) -> Array:
        start = _START_TRUST * np.log1p(self.course.start_misfits)
        logs = _MATCH_TRUST * self.scores - start
        chances = np.exp(logs - logs.max())
        return np.asarray(chances / chances.sum())
