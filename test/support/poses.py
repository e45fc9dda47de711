"""A simulated reach with the tool pointing down, in each form that logs hold a pose in."""

import numpy as np

from esgp_ros import Space

TIMES = np.arange(21) / 20
PLACES = np.c_[0.4 + 0.2 * TIMES**2, 0.1 + 0.1 * np.sin(3 * TIMES), 0.3 - 0.1 * TIMES]
# The roll passes π, where it wraps.
RPY = np.c_[(2.9 + 0.5 * TIMES + np.pi) % (2 * np.pi) - np.pi, 0.2 - 0.3 * TIMES, 1 + 0.2 * TIMES]


def _about(axis, angle):
    turn, (first, second) = np.eye(3), ((axis + 1) % 3, (axis + 2) % 3)
    turn[first, first] = turn[second, second] = np.cos(angle)
    turn[second, first], turn[first, second] = np.sin(angle), -np.sin(angle)
    return turn


ROTATIONS = np.array([_about(2, y) @ _about(1, p) @ _about(0, r) for r, p, y in RPY])
_ANGLES = np.arccos((np.trace(ROTATIONS, axis1=1, axis2=2) - 1) / 2)[:, None]
_AXES = (ROTATIONS - ROTATIONS.transpose(0, 2, 1))[:, [2, 0, 1], [1, 2, 0]] / 2 / np.sin(_ANGLES)
VECTORS = _AXES * _ANGLES
QUATERNIONS = np.c_[_AXES * np.sin(_ANGLES / 2), np.cos(_ANGLES / 2)]


def assert_is_the_pose(motion, extras=()):
    assert motion.space == Space.pose(extras=extras)
    np.testing.assert_allclose(motion.times, TIMES, atol=1e-6)
    np.testing.assert_allclose(motion.points[:, :3], PLACES, atol=1e-6)
    alike = np.abs(np.sum(motion.points[:, 3:7] * QUATERNIONS, axis=1))
    np.testing.assert_allclose(alike, 1, atol=1e-6)
