"""Telling a motion from its sensor's noise: white acceleration, seen through white noise.

A whole demonstration is smoothed at once (Whittaker); a live motion by the Kalman filter of the
same model. With no noise, both leave the points as they are.
"""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import linalg

from esgp_ros.arrays import Array

# A sixth difference all but cancels a smooth motion, and its median ignores corners and steps.
_ORDER = 6
_MEDIAN_OF_CHI_SQUARED = 0.455
_LEAST_VARIANCE = 1e-12
_CERTAIN = np.zeros((2, 2))
_TAPS = np.diff(np.eye(_ORDER + 1), _ORDER)[:, 0] / math.comb(2 * _ORDER, _ORDER) ** 0.5
# The differences from which a live sensor's noise is measured.
_FEWEST_RECENT, _RECENT = 5, 19


def noise_variance(motions: Sequence[Array]) -> Array:
    """(d,) the variance of the noise on each axis, or 0 if the motions are too short to tell."""
    differences = np.concatenate([np.diff(motion, _ORDER, axis=0) for motion in motions])
    if not len(differences):
        return np.zeros(differences.shape[1])
    gain = math.comb(2 * _ORDER, _ORDER) * _MEDIAN_OF_CHI_SQUARED
    return np.asarray(np.median(differences**2, axis=0) / gain)


def acceleration_variance(motions: Sequence[Array], period: float = np.inf) -> Array:
    """(d,) that of the model's acceleration, from strides long enough to hide the noise."""
    variances = []
    for motion in motions:
        lag = max(1, int(min(len(motion) / 16, period / 16, 8)))
        bends = motion[2 * lag :] - 2 * motion[lag:-lag] + motion[: -2 * lag]
        variances.append(np.mean(bends**2, axis=0) / lag**4)
    return np.asarray(np.mean(variances, axis=0) + _LEAST_VARIANCE)


def smoothed(motion: Array, stiffness: Array) -> Array:
    """On each axis, minimise |path - motion|² + stiffness |second differences of path|²."""
    rows = np.ones(len(motion) - 2)
    bends = np.array([np.convolve(rows, taps) for taps in ([0, 0, 1], [0, -2, -2], [1, 4, 1])])
    columns = [
        linalg.solveh_banded(weight * bends + [[0], [0], [1]], column)
        for weight, column in zip(stiffness, motion.T, strict=True)
    ]
    return np.column_stack(columns)


class NoiseMeter(NamedTuple):
    """`noise_variance` for a live motion, over its last second or so and all its axes."""

    points: tuple[Array, ...] = ()
    squares: tuple[float, ...] = ()

    def after(self, point: Array) -> "NoiseMeter":
        points = (*self.points[-_ORDER:], point)
        if len(points) <= _ORDER:
            return NoiseMeter(points)
        difference = _TAPS @ points
        square = float(difference @ difference) / len(point)
        return NoiseMeter(points, (*self.squares[1 - _RECENT :], square))

    @property
    def variance(self) -> float:
        """A little low, since so few points give a rough figure."""
        return statistics.median(self.squares) if len(self.squares) >= _FEWEST_RECENT else 0.0


@dataclass(frozen=True, eq=False)
class KalmanState:
    """The position and the last step, with their covariance (2, 2), alike on every axis."""

    position: Array
    velocity: Array
    covariance: Array

    def after(self, point: Array, noise: float, acceleration: float) -> "KalmanState":
        """One step later, having seen `point`. `noise` and `acceleration` are variances."""
        if not noise:
            return KalmanState(point, point - self.position, _CERTAIN)
        advance = np.array([[1.0, 1.0], [0.0, 1.0]])
        expected = advance @ self.covariance @ advance.T + acceleration
        gain = expected[0] / (expected[0, 0] + noise)
        surprise = point - self.position - self.velocity
        # Written so that rounding leaves no variance below 0.
        shared, left = noise * gain[1], max(expected[1, 1] - gain[1] * expected[0, 1], 0.0)
        return KalmanState(
            self.position + self.velocity + gain[0] * surprise,
            self.velocity + gain[1] * surprise,
            np.array([[noise * gain[0], shared], [shared, left]]),
        )
