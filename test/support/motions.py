"""Simulated motions of several shapes, for the tests of skills."""

import numpy as np
from scipy.spatial.transform import Rotation


def progress(count):
    """Minimum jerk, from 0 to 1."""
    phase = np.linspace(0, 1, count)[:, None]
    return phase**3 * (10 - 15 * phase + 6 * phase**2)


def arc(seed, count=None, swing=0.08, end=(0.3, 0.0, 0.0)):
    """A 30 cm reach along x, which swings out along y."""
    rng = np.random.default_rng(seed)
    share = progress(count or int(rng.integers(38, 46)))
    start = rng.normal(0, 0.01, 3)
    bow = np.array([0, swing, 0.02]) + rng.normal(0, 0.008, 3)
    return start + share * (end - start) + np.sin(np.pi * share) * bow


def arcs(count=6, **options):
    return [arc(seed, **options) for seed in range(count)]


def turning(seed, degrees=250):
    """A pose and a gripper's opening: the arc, while the hand turns about z and closes."""
    positions = arc(seed)
    share = progress(len(positions))
    angles = np.radians(degrees + 3 * (seed % 3)) * share * [0, 0, 1]
    turns = Rotation.from_rotvec(angles) * Rotation.from_euler("x", 40, degrees=True)
    return np.hstack([positions, turns.as_quat(), 0.08 * (1 - share**4)])


def wiping(steps, period=27.3, phase=0.0):
    """A figure 8, which crosses itself."""
    angles = 2 * np.pi * (np.asarray(steps) / period + phase)
    return np.column_stack([0.2 * np.sin(angles), 0.08 * np.sin(2 * angles)])


def rmse(mean, truth):
    held = mean[np.minimum(np.arange(len(truth)), len(mean) - 1)]
    return np.sqrt(np.mean(np.sum((held - truth) ** 2, axis=1)))


def spread(forecast):
    return np.sqrt(np.trace(forecast.covariance, axis1=1, axis2=2))


def step_lengths(points):
    return np.linalg.norm(np.diff(points, axis=0), axis=1)


def touching(seed):
    """A longer arc that meets a wall, and slides along it."""
    return np.minimum(arc(seed, 40, end=(0.45, 0.1, 0)), [0.2, 1, 1])
