"""The places of a motion that matter: where it stops or works a gripper, and where takes meet."""

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.model.curves import runs, squared_norm

# A gripper is at work if it moves so many times as fast as the arm usually does.
_GRIPPER_SPEED = 2.0
# The sizes by which it must move in a stop.
WORK = 0.2
# Takes meet where their spread is this share of what it is both before and after, in sizes.
_NARROWING, _LEAST_SPREAD = 1 / 3, 0.02


def stops(shape: Array, intervals: Array, arm: Array, stop_speed: float) -> Array:
    """(m, 2) the first and last station of each stop of `shape` (s, d). `arm` (d,) is a mask."""
    moves = np.diff(shape, axis=0)
    distances = np.sqrt(squared_norm(moves * arm))
    speeds = distances / intervals
    usual = speeds @ distances / (distances.sum() + 1e-12)
    is_gripping = np.sqrt(squared_norm(moves * ~arm)) / intervals > _GRIPPER_SPEED * usual
    return np.asarray(runs((speeds <= stop_speed * usual) | is_gripping) + np.array([0, 1]))


def is_working(points: Array, arm: Array) -> bool:
    """Whether a gripper opens or closes in the course of `points` (n, d)."""
    return bool(np.ptp(points * ~arm, axis=0).max() > WORK)


def narrows(spread: Array) -> Array:
    """(m, 2) likewise, of each stretch in which the takes' `spread` (s,) narrows for a while."""
    before, after = np.maximum.accumulate(spread), np.maximum.accumulate(spread[::-1])[::-1]
    spans = runs(spread + _LEAST_SPREAD < _NARROWING * np.minimum(before, after))
    narrowest = [first + spread[first : last + 1].argmin() for first, last in spans]
    return np.repeat(narrowest, 2).reshape(-1, 2).astype(int)


def stopping_places(shape: Array, intervals: Array, arm: Array, stop_speed: float) -> Array:
    """The station at which each stop is slowest, but for the start's, and the last station."""
    speeds = squared_norm(np.diff(shape, axis=0) * arm) / intervals**2
    spans = stops(shape, intervals, arm, stop_speed)
    inner = spans[(spans[:, 0] > 0) & (spans[:, 1] < len(intervals))]
    return np.array([*(a + speeds[a:b].argmin() for a, b in inner), len(intervals)])
