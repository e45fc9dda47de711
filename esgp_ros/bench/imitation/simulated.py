"""Simulated demonstrations, made to be hard in the ways that real ones are.

A motion is a spline through waypoints that its maker misses a little, in a way that is partly a
habit. The hand slows in bends by the two-thirds power law, starts and stops smoothly, and has its
own tempo, which drifts. It may hesitate before it starts, and it trembles.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.integrate import cumulative_trapezoid
from scipy.interpolate import CubicSpline
from scipy.ndimage import gaussian_filter1d

from esgp_ros.arrays import Array
from esgp_ros.bench.imitation.datasets import RATE, Split, at_rate

_TESTED = 30
_FINE = np.linspace(0, 1, 400)
# In metres.
_WAYPOINT_MISS, _GOAL_MISS, _TREMOR = 0.015, 0.004, 0.0005


@dataclass(frozen=True)
class SimulatedTask:
    """`routes` are waypoints in cm, taken in turn. `start_spread` is a deviation in cm too."""

    taught: int
    seconds: float
    routes: list[list[tuple[int, ...]]]
    start_spread: float = 2.0
    tempo_spread: float = 0.2
    pause: float = 0.0


TASKS = {
    "spread-2d": SimulatedTask(8, 3.0, [[(-45, 10), (-22, 18), (-4, 14), (0, 0)]], start_spread=18),
    "spread-3d": SimulatedTask(
        12, 3.5, [[(-45, 0, 25), (-20, 5, 28), (-2, 0, 14), (0, 0, 0)]], start_spread=16
    ),
    "loops-2d": SimulatedTask(
        7,
        5.0,
        [[(0, 0), (16, 12), (14, 28), (7, 14), (20, 0), (36, 12), (34, 28), (27, 14), (42, 0)]],
    ),
    "knot-3d": SimulatedTask(
        5,
        5.0,
        [[(0, 0, 0), (20, 15, 8), (35, 0, 15), (20, -12, 12), (16, 14, 8), (40, 25, 0)]],
    ),
    "routes-2d": SimulatedTask(
        10, 3.0, [[(0, 0), (12, 3 * side), (30, 17 * side), (55, 0)] for side in (-1, 1)]
    ),
    "routes-3d": SimulatedTask(
        18,
        3.5,
        [
            [(0, 0, 0), (12, y // 5, 4 + z // 5), (30, y, z), (55, 0, 0)]
            for y, z in ((-20, 4), (20, 4), (0, 24))
        ],
    ),
    "three-2d": SimulatedTask(3, 3.5, [[(30, 35), (8, 33), (6, 21), (26, 13), (22, 1), (0, 0)]]),
    "three-3d": SimulatedTask(
        3, 3.0, [[(0, 0, 0), (6, 3, 18), (32, 18, 20), (40, 24, 2)]], start_spread=5
    ),
    "tempo-3d": SimulatedTask(
        20,
        5.0,
        [[(0, 0, 20), (20, -12, 14), (26, -15, 0), (26, 2, 18), (30, 28, 2)]],
        start_spread=4,
        tempo_spread=0.4,
        pause=0.9,
    ),
    "return-3d": SimulatedTask(
        6, 4.0, [[(0, 0, 0), (18, 2, 12), (40, 5, 10), (19, 4, 13), (1, 1, 0)]], pause=0.5
    ),
}


def simulated(name: str, draw: str = "") -> Split:
    """One of `TASKS`. It is the same every time; another `draw` shares no motion with it."""
    task = TASKS[name]
    random = np.random.default_rng(list((name + draw).encode()))
    routes = [np.array(route) / 100 for route in task.routes]
    motions = [
        _motion(task, routes[turn % len(routes)], random) for turn in range(task.taught + _TESTED)
    ]
    return Split(name, motions[: task.taught], motions[task.taught :])


def _motion(task: SimulatedTask, route: Array, random: np.random.Generator) -> Array:
    waypoints = _missed(route, task.start_spread / 100, random)
    path = _spline(waypoints)(_FINE)
    # People take only a little longer over a longer way.
    stretch = (_chords(waypoints)[-1] / _chords(route)[-1]) ** 0.4
    seconds = task.seconds * stretch * random.lognormal(0, task.tempo_spread)
    times = seconds * _timing(path, task.pause * random.uniform(), random)
    hesitation = min(random.exponential(0.1), 0.5)
    times = np.concatenate([[0], times + hesitation + 1e-6, [seconds + hesitation + 2 / RATE]])
    points = gaussian_filter1d(
        at_rate(times, np.vstack([path[0], path, path[-1]])), 1.0, axis=0, mode="nearest"
    )
    return np.asarray(points + random.normal(0, _TREMOR, points.shape))


def _missed(route: Array, start_spread: float, random: np.random.Generator) -> Array:
    left = np.linspace(1, 0, len(route))[:, None]
    dims = route.shape[1]
    start = random.uniform(-1, 1, dims) * np.sqrt(3) * start_spread * left**2
    habit = (route - route[-1]) @ random.normal(0, 0.06, (dims, dims))
    misses = random.normal(0, _WAYPOINT_MISS, route.shape)
    misses[-1] *= _GOAL_MISS / _WAYPOINT_MISS
    return np.asarray(route + start + habit + gaussian_filter1d(misses, 0.4, axis=0))


def _chords(points: Array) -> Array:
    return np.append(0, np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1)))


def _spline(waypoints: Array) -> Callable[[Array], Array]:
    knots = _chords(waypoints)
    spline: Callable[[Array], Array] = CubicSpline(knots / knots[-1], waypoints, bc_type="natural")
    return spline


def _timing(path: Array, pause: float, random: np.random.Generator) -> Array:
    """When each point of `path` is reached, from 0 to 1. A `pause` comes at the sharpest bend."""
    lengths = _chords(path)
    tangents = np.gradient(path, lengths, axis=0)
    curvature = np.linalg.norm(np.gradient(tangents, lengths, axis=0), axis=1)
    drift = CubicSpline(np.linspace(0, 1, 5), random.normal(0, 0.2, 5))(_FINE)
    # At either end, the speed of a minimum-jerk reach grows as the distance to the power 2/3.
    ends = (np.tanh(6 * _FINE + 0.01) * np.tanh(6 * (1 - _FINE) + 0.01)) ** (2 / 3)
    slowness = (curvature + 2) ** (1 / 3) * np.exp(drift) / ends
    times = cumulative_trapezoid(slowness, lengths, initial=0)
    times = times / times[-1] + pause / 4 * (np.arange(len(path)) > curvature.argmax())
    return np.asarray(times / times[-1])
