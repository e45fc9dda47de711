"""Simulated people, who differ from each other and never repeat themselves exactly."""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import CubicSpline

from esgp_ros.arrays import Array
from esgp_ros.model.curves import minimum_jerk
from esgp_ros.sim.scenes import RATE, Reach

# Standard deviations, in metres. A hand on a table varies little in height.
_START_SPREAD = np.array([0.015, 0.015, 0.002])
_SWING_SPREAD = np.array([0.015, 0.015, 0.01])
_WAYPOINT_SPREAD = 0.008
_GRASP_SPREAD = 0.004
_TREMOR = 0.0004
_REST_BEFORE, _REST_AFTER = 0.5, 1.0


@dataclass(frozen=True, eq=False)
class Demonstrator:
    """One person's habits.

    Attributes:
        duration: seconds that a reach usually takes. The paper's took 1 to 2.5 s.
        hurry: below 1, the hand is fastest early in the reach, and homes in slowly.
        swing: (3,) how far to one side of the usual path this person goes, in metres.
    """

    duration: float
    hurry: float
    swing: Array

    @classmethod
    def random(cls, rng: np.random.Generator) -> "Demonstrator":
        return cls(rng.uniform(1.2, 2.3), rng.uniform(0.8, 1.05), rng.normal(0, _SWING_SPREAD))

    def perform(self, reach: Reach, rng: np.random.Generator) -> Array:
        """(n, 3) the marker at `RATE`: at rest, reaching, and at rest at the object."""
        duration = self.duration * rng.uniform(0.9, 1.1)
        times = np.arange(-_REST_BEFORE, duration + _REST_AFTER, 1 / RATE)
        phase = np.clip(times / duration, 0, 1) ** self.hurry
        least_jerk = minimum_jerk(phase)
        points: Array = self._path(reach, rng)(least_jerk)
        return points + rng.normal(0, _TREMOR, points.shape)

    def _path(self, reach: Reach, rng: np.random.Generator) -> CubicSpline:
        swing = self.swing + rng.normal(0, _SWING_SPREAD / 2)
        if reach.via_is_waypoint:
            swing = rng.normal(0, _WAYPOINT_SPREAD, 3)
        offsets = [rng.normal(0, _START_SPREAD), swing, rng.normal(0, _GRASP_SPREAD, 3)]
        knots = np.array([reach.start, reach.via, reach.target]) + offsets
        first, second = np.linalg.norm(np.diff(knots, axis=0), axis=1)
        arrival = (1, (first + second) * np.array(reach.approach))
        return CubicSpline([0, first / (first + second), 1], knots, bc_type=("natural", arrival))
