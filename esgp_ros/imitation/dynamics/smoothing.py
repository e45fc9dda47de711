"""Telling a motion from its sensor's noise: white acceleration, seen through white noise.

A whole demonstration is smoothed at once (Whittaker); a live motion by the Kalman filter of the
same model. With no noise, both leave the points as they are.
"""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import linalg

from esgp_ros.arrays import Array
from esgp_ros.imitation.dynamics.curves import squared_norm

# A fourth difference all but cancels a smooth motion, and has 70 times the noise's variance.
_FOURTH_DIFFERENCE_GAIN = 70
# The median square of a fourth difference is about this share of the mean, and ignores corners.
_MEDIAN_SHARE = 0.7
_LEAST_VARIANCE = 1e-12
# Accelerations last for many steps, so white ones must be this much larger to explain them.
_PERSISTENCE = 4.0


def noise_variance(motions: Sequence[Array]) -> float:
    """The variance of the noise on one axis, or 0 if the motions are too short to tell."""
    differences = np.concatenate([np.diff(motion, 4, axis=0) for motion in motions])
    if not len(differences):
        return 0.0
    typical = statistics.median(squared_norm(differences).tolist()) / differences.shape[1]
    return float(typical / _MEDIAN_SHARE / _FOURTH_DIFFERENCE_GAIN)


def acceleration_variance(motions: Sequence[Array], period: float = np.inf) -> float:
    """That of the model's acceleration on one axis, from strides long enough to hide the noise."""
    variances = []
    for motion in motions:
        lag = max(1, int(min(len(motion) / 16, period / 16, 8)))
        bends = motion[2 * lag :] - 2 * motion[lag:-lag] + motion[: -2 * lag]
        variances.append(np.mean(bends**2) / lag**4)
    return float(_PERSISTENCE * np.mean(variances)) + _LEAST_VARIANCE


def smoothed(motion: Array, stiffness: float) -> Array:
    """Minimise |path - motion|² + stiffness |second differences of path|²."""
    rows = np.ones(len(motion) - 2)
    bands = stiffness * np.array(
        [
            np.convolve(rows, [0, 0, 1]),
            np.convolve(rows, [0, -2, -2]),
            np.convolve(rows, [1, 4, 1]),
        ]
    )
    bands[-1] += 1
    path: Array = linalg.solveh_banded(bands, motion)
    return path


@dataclass(frozen=True, eq=False)
class Hand:
    """Where the hand is and its last step, with their covariance (2, 2), alike on every axis."""

    position: Array
    velocity: Array
    covariance: Array

    def after(self, point: Array, noise: float, acceleration: float) -> "Hand":
        """One step later, having seen `point`. `noise` and `acceleration` are variances."""
        advance = np.array([[1.0, 1.0], [0.0, 1.0]])
        expected = advance @ self.covariance @ advance.T + acceleration
        gain = expected[0] / (expected[0, 0] + noise)
        surprise = point - self.position - self.velocity
        return Hand(
            self.position + self.velocity + gain[0] * surprise,
            self.velocity + gain[1] * surprise,
            expected - np.outer(gain, expected[0]),
        )
