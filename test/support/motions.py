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


GRASP, RELEASE = np.array([0.45, -0.15, 0.03]), np.array([0.45, 0.2, 0.05])


def legs(waypoints, seconds):
    """From rest to rest at each waypoint, at 20 Hz. A leg of one step is a jump."""
    parts = [
        start + progress(max(round(20 * time), 1) + 1)[1:] * np.subtract(end, start)
        for start, end, time in zip(waypoints, waypoints[1:], seconds, strict=False)
    ]
    return np.vstack([waypoints[0], *parts])


def pick_and_place(seed, noise=0.0):
    """A position and a gripper's opening. Takes agree on the grasp and the release to 1 mm."""
    rng = np.random.default_rng(seed)
    grasp, release = (place + rng.uniform(-0.0006, 0.0006, 3) for place in (GRASP, RELEASE))
    start, over, away = rng.normal([[0.25, 0, 0.25], [0.45, 0, 0.2], [0.35, 0.2, 0.2]], 0.02)
    places = [start, *[grasp] * 4, over, *[release] * 4, away]
    openings = np.array([1, 1, 1, 0, 0, 0, 0, 0, 1, 1, 1]) * 0.08
    seconds = np.array([2, 0.6, 0, 0.6, 1.2, 1.2, 0.5, 0, 0.5, 1]) * rng.lognormal(0, 0.2, 10)
    motion = legs(np.column_stack([places, openings]), seconds)
    motion[:, :3] += rng.normal(0, noise, (len(motion), 3))
    return motion
