"""Other ways to move a path with its objects. Each is told which object is handled first.

The takes are aligned where the hand leaves that object's place, and the gripper follows their mean.
"""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np
from gmr import GMM
from movement_primitives.dmp import DMP
from scipy.special import softmax
from scipy.stats import multivariate_normal

from esgp_ros.arrays import Array
from esgp_ros.bench.imitation.peers.templates import mean_path, phases, stretched
from esgp_ros.geometry.objects import Objects
from esgp_ros.imitation.demonstration import Demonstration
from esgp_ros.model.objects.anchors import visits

Planner: TypeAlias = Callable[[Array, Objects], Array]
"""Takes the start (4,) and the objects, and gives a path (n, 4) at the bench's speed."""

RATE, SPEED = 20.0, 2 / 3
HANDLED, GOAL = "first", "target"
_WEIGHTS = 30
# These did best on teaching layouts. The variance, in square metres, is added to each component's.
_COMPONENTS, _VARIANCE, _EM_ROUNDS = 16, 1e-5, 30


def blind(takes: Sequence[Demonstration]) -> Planner:
    path = _slowed(_aligned(takes)[0].mean(axis=0))
    return lambda start, objects: path


def dmp(takes: Sequence[Demonstration]) -> Planner:
    """Two of movement_primitives': one is given the handled object's place, and one the goal."""
    paths, junction = _aligned(takes)
    mean = _slowed(paths.mean(axis=0))
    junction = round(junction / SPEED)
    legs = {HANDLED: mean[: junction + 1, :3], GOAL: mean[junction:, :3]}

    def plan(start: Array, objects: Objects) -> Array:
        path = start[None, :3]
        for name, leg in legs.items():
            shift = objects[name] - np.mean([take.objects[name] for take in takes], axis=0)
            times = np.arange(len(leg)) / RATE
            primitive = DMP(3, times[-1], 1 / RATE, _WEIGHTS, 0.1 / RATE)
            primitive.imitate(times, leg)
            primitive.configure(start_y=path[-1], goal_y=leg[-1] + shift)
            path = np.vstack([path, stretched(primitive.open_loop()[1], len(leg))[1:]])
        return np.hstack([path, mean[:, 3:]])

    return plan


def tp_gmm(takes: Sequence[Demonstration]) -> Planner:
    """A task-parameterised GMM (Calinon 2016), in the frames of the start and of both objects."""
    paths = _aligned(takes)[0]
    clock = phases(paths.shape[1])
    origins = np.array([_origins(take.points[0], take.objects) for take in takes])
    views = paths[None, :, :, :3] - origins.swapaxes(0, 1)[:, :, None]
    samples = [np.column_stack([np.tile(clock, len(takes)), np.concatenate(own)]) for own in views]
    steps = [[one.condition([0], [now]).to_mvn() for now in clock] for one in _mixtures(samples)]
    means = np.array([[step.mean for step in own] for own in steps])
    precisions = np.linalg.inv([[step.covariance for step in own] for own in steps])

    def plan(start: Array, objects: Objects) -> Array:
        pulls = precisions @ (means + _origins(start, objects)[:, None])[..., None]
        path = np.linalg.solve(precisions.sum(axis=0), pulls.sum(axis=0))[..., 0]
        return _slowed(np.hstack([path, paths.mean(axis=0)[:, 3:]]))

    return plan


def _origins(start: Array, objects: Objects) -> Array:
    return np.array([start[:3], objects[HANDLED], objects[GOAL]])


def _mixtures(samples: list[Array]) -> list[GMM]:
    """One for each frame's `samples` (n, 4), by EM with shared responsibilities."""
    weights = np.eye(_COMPONENTS)[(samples[0][:, 0] * (_COMPONENTS - 1e-9)).astype(int)].T
    for _ in range(_EM_ROUNDS):
        priors, mixtures = weights.mean(axis=1), []
        logs = np.log(priors)[:, None] + 0 * weights
        for own in samples:
            means = np.array([np.average(own, 0, row) for row in weights])
            spreads = np.array([np.cov(own.T, aweights=row, ddof=0) for row in weights])
            spreads += _VARIANCE * np.eye(own.shape[1])
            logs += [
                multivariate_normal.logpdf(own, *one) for one in zip(means, spreads, strict=True)
            ]
            mixtures.append(GMM(_COMPONENTS, priors, means, spreads))
        weights = softmax(logs, axis=0) + 1e-12
    return mixtures


def _aligned(takes: Sequence[Demonstration]) -> tuple[Array, int]:
    """(k, n, 4), and the step at which they are aligned."""
    halves = []
    for take in takes:
        last = visits(take.points[:, :3], take.objects[HANDLED])[0, 1]
        junction = int(np.clip(last, 3, len(take.points) - 4))
        halves.append((take.points[: junction + 1], take.points[junction:]))
    before, after = (len(mean_path(list(own))) for own in zip(*halves, strict=True))
    paths = [np.vstack([stretched(a, before), stretched(b, after)[1:]]) for a, b in halves]
    return np.array(paths), before - 1


def _slowed(path: Array) -> Array:
    return stretched(path, round(len(path) / SPEED))
