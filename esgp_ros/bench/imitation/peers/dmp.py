"""movement_primitives' DMPs, taken up in mid-motion from the hand's position and velocity."""

from functools import partial
from itertools import product
from typing import Any

import numpy as np
from movement_primitives.dmp import DMP, CartesianDMP

from esgp_ros.arrays import Array
from esgp_ros.bench.imitation.datasets import RATE
from esgp_ros.bench.imitation.peers.templates import joining_step, mean_path, nearest
from esgp_ros.bench.imitation.peers.tuning import (
    Forecaster,
    Loss,
    PeerForecast,
    forecast_rmse,
    tuned,
)
from esgp_ros.evaluation.metrics import held
from esgp_ros.geometry import quaternions

_WEIGHTS = 20
# A DMP only nears its goal in the demonstrated time, and may swing past it. It runs on until it is
# this near, in metres, for up to this many times as long again.
_ARRIVED, _SETTLING = 0.001, 2
# A DMP has one demonstration: the nearest or the mean. Its gain is the library's, or a soft one
# that keeps the hand's offset for longer. It is joined by the hand's place, or by the clock.
_GRID = list(product((True, False), (25.0, 6.0), (0.1, 1e6)))
_TO_W_FIRST, _TO_W_LAST = [0, 1, 2, 6, 3, 4, 5], [0, 1, 2, 4, 5, 6, 3]


class PositionDMP:
    def __init__(
        self, use_nearest: bool, gain: float, clock_weight: float, motions: list[Array]
    ) -> None:
        self._paths = motions if use_nearest else [self._mean(motions)]
        self._goal = self._mean([motion[-2:] for motion in motions])[-1]
        self._gain, self._clock_weight = gain, clock_weight

    def __call__(self, prefix: Array, goal: Array | None = None) -> PeerForecast:
        path = self._paths[nearest(self._paths, prefix)]
        step = joining_step(path, prefix, self._clock_weight)
        return PeerForecast(self._play(path, step, prefix, self._goal if goal is None else goal))

    def _mean(self, motions: list[Array]) -> Array:
        return mean_path(motions)

    def _play(self, path: Array, step: int, prefix: Array, goal: Array) -> Array:
        primitive = self._imitate(partial(DMP, path.shape[1]), path, goal)
        velocity = (prefix[-1] - prefix[-3]) * RATE / 2
        # The library's Runge-Kutta step reads the forcing term one step ahead, which at 20 Hz would
        # cost it a centimetre or so. Its clock must stay past zero, or it goes back to the start.
        primitive.t = max(step - 1, 1e-6) / RATE
        return _steps(primitive, len(path) - step - 1, prefix[-1], velocity)

    def _imitate(self, kind: Any, path: Array, goal: Array) -> Any:
        times = np.arange(len(path)) / RATE
        gains = {"alpha_y": self._gain, "beta_y": self._gain / 4}
        primitive = kind(times[-1], 1 / RATE, _WEIGHTS, 0.1 / RATE, smooth_scaling=True, **gains)
        primitive.imitate(times, path)
        primitive.configure(goal_y=goal)
        return primitive


class PoseDMP(PositionDMP):
    """The library's CartesianDMP, on poses whose quaternions share one hemisphere."""

    def _mean(self, motions: list[Array]) -> Array:
        path = mean_path(motions)
        path[:, 3:] /= np.linalg.norm(path[:, 3:], axis=1, keepdims=True)
        return path

    def _play(self, path: Array, step: int, prefix: Array, goal: Array) -> Array:
        primitive = self._imitate(CartesianDMP, path[:, _TO_W_FIRST], goal[_TO_W_FIRST])
        turn = quaternions.difference(prefix[-1, 3:], prefix[-3, 3:])
        velocity = np.append(prefix[-1, :3] - prefix[-3, :3], turn) * RATE / 2
        primitive.t = step / RATE
        poses = _steps(primitive, len(path) - step - 1, prefix[-1, _TO_W_FIRST], velocity)
        # Its positions are an ordinary DMP's, and are a step early unless they are played as above.
        positions = super()._play(path[:, :3], step, prefix[:, :3], goal[:3])
        return np.hstack([held(positions, len(poses)), poses[:, _TO_W_LAST[3:]]])


def dmp(
    motions: list[Array],
    seed: int,
    loss: Loss = forecast_rmse,
    kind: type[PositionDMP] = PositionDMP,
) -> Forecaster:
    return tuned([partial(kind, *setting) for setting in _GRID], motions, per_fold=1, loss=loss)


def _steps(primitive: Any, left: int, point: Array, velocity: Array) -> Array:
    """The `left` steps of the demonstrated time, and then those that it takes to arrive."""
    primitive.initialized = True
    primitive.current_y, primitive.current_yd = point.copy(), velocity.copy()
    points = []
    for _ in range(left + round(_SETTLING * primitive.execution_time_ * RATE)):
        point, velocity = primitive.step(point, velocity)
        points.append(point)
        if len(points) >= left and np.linalg.norm(point - primitive.goal_y) < _ARRIVED:
            break
    return np.array(points)
