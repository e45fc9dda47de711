"""Simulated people who reach across a table for a cup, each in a manner of their own.

The world is in metres, with z up from the table.
"""

from dataclasses import dataclass

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.model.curves import minimum_jerk

CUP = np.array([0.0, 0.2, 0.08])
_USUAL_START = np.array([0.05, -0.2, 0.04])


@dataclass(frozen=True, eq=False)
class ReachStyle:
    start: Array  # (3,)
    arc: Array  # (3,) how far the hand swings from the straight line, half-way
    duration: float

    @classmethod
    def random(cls, rng: np.random.Generator) -> "ReachStyle":
        start = _USUAL_START + rng.normal(size=3) * [0.04, 0.03, 0.008]
        arc = np.array([0.05, 0.0, 0.13]) + rng.normal(size=3) * [0.015, 0.0, 0.015]
        return cls(start, arc, 2.0 * float(np.exp(0.05 * rng.normal())))

    def reach(self, rng: np.random.Generator, rate: float) -> Array:
        """One minimum-jerk reach (n, 3) from rest to rest. No two are quite the same."""
        start, arc, end = np.array([self.start, self.arc, CUP]) + rng.normal(size=(3, 3)) * [
            [0.01],
            [0.006],
            [0.002],
        ]
        steps = round(self.duration * float(np.exp(0.03 * rng.normal())) * rate)
        phase = np.linspace(0, 1, steps + 1)[:, None]
        progress = minimum_jerk(phase)
        points: Array = start + progress * (end - start) + np.sin(np.pi * progress) * arc
        return points


def with_rests(points: Array, steps: int) -> Array:
    """The motion, with the hand held still for `steps` before and after it."""
    return np.pad(points, ((steps, steps), (0, 0)), mode="edge")
