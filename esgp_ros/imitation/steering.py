"""What a user asks of a forecast: checked, put in a skill's coordinates, and met."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from esgp_ros.arrays import LARGEST, Array, finite_array
from esgp_ros.errors import EsgpError
from esgp_ros.geometry import quaternions
from esgp_ros.geometry.space import Kind, Space
from esgp_ros.model import bending, keypoints
from esgp_ros.model.curves import squared_norm
from esgp_ros.model.normalization import Normalization
from esgp_ros.model.protocol import Model, Motion, Target
from esgp_ros.model.trajectory import Trajectory

MAX_STEPS = 50_000
NO_END = "a rhythmic skill has no end to put at a goal; use a via-point"
_SLOWEST, _FASTEST = 0.01, 100.0
# A goal may be so many path lengths away, and a via-point may ask for so many times the top speed.
_FURTHEST_GOAL, _FASTEST_VIA = 10.0, 5.0
# A stop that lasts so many seconds, or works a gripper, may be shifted by so many sizes.
DWELL, _SLIGHT = 0.7, 0.015

Via = Sequence[tuple[float, ArrayLike]]


@dataclass(frozen=True, eq=False)
class Steering:
    """Points are in the user's units, and times in steps at `rate`."""

    rate: float
    goal: Array | None = None
    vias: tuple[tuple[float, Array], ...] = ()
    speed: float = 1.0
    horizon: int | None = None
    # Via-points are refused when they are asked for, and never later as their time draws near.
    is_accepted: bool = False

    @classmethod
    def checked(
        cls,
        space: Space,
        rate: float,
        goal: ArrayLike | None,
        via: Via | None,
        speed: float,
        horizon: float | None,
    ) -> "Steering":
        speed = float(finite_array(speed, "the speed", ()))
        if not _SLOWEST <= speed <= _FASTEST:
            raise EsgpError(f"the speed is {speed:g}; it must be {_SLOWEST:g} to {_FASTEST:g}")
        steps = None if horizon is None else max(1, round(_steps(horizon, "the horizon", rate)))
        vias = _vias(via, space, rate)
        if steps and vias and vias[-1][0] > steps:
            raise EsgpError(f"a via-point at {vias[-1][0] / rate:g} s is past the horizon")
        point = None if goal is None else _point(goal, "the goal", space)
        return cls(rate, point, vias, speed, steps)

    def later(self, steps: int) -> "Steering":
        """The via-points keep their moments, and those that have passed are dropped."""
        if not self.vias:
            return self
        vias = tuple((step - steps, point) for step, point in self.vias if step - steps > 0.5)
        return replace(self, vias=vias)

    def target(self, units: Normalization, model: Model) -> Target | None:
        """The goal, if the model has an end to put there."""
        if self.goal is None or model.end is None:
            return None
        return _target(self.goal, units, model.end)

    def trajectory(
        self, units: Normalization, model: Model, motion: Motion, is_plan: bool
    ) -> Trajectory:
        """The rest of `motion`, as asked."""
        goal, steps = self.target(units, model), self._steps_wanted(model)
        if self.goal is not None and goal is None:
            raise EsgpError(NO_END)
        if units.observed and (goal or self.vias):
            raise EsgpError(
                "a response takes its aim from the partner; it has no goal or via-point"
            )
        path = motion.plan(goal, steps) if is_plan else motion.forecast(goal, steps)
        if not is_plan and (goal or self.vias):
            path = replace(path, keypoints=motion.plan(goal, steps).keypoints)
        if goal:
            _check_reach(goal, motion.position, model)
            path = bending.to_goal(path, goal, model.top_speed)
        if path.length / self.speed > 2 * MAX_STEPS:
            raise EsgpError(f"at speed {self.speed:g} the motion is over {MAX_STEPS:,} steps long")
        # The path must not depend on the speed: it may have been taught round an obstacle.
        path = motion.joined(path).stretched(1 / self.speed)
        if self.vias:
            path = self._through_vias(path, units, model, is_plan)
        return path.at(np.arange(self.horizon + 1.0)) if self.horizon else path

    def _steps_wanted(self, model: Model) -> int:
        """Of a motion with no end, which takes a whole cycle to come back from a via-point."""
        if model.end is not None:
            return 0
        back = model.duration / self.speed
        wanted = max([self.horizon or 0, *(step + back for step, _ in self.vias)]) * self.speed
        if wanted > MAX_STEPS:
            raise EsgpError(f"the horizon times the speed is over the limit of {MAX_STEPS:,} steps")
        return math.ceil(wanted) + 1

    def _through_vias(
        self, path: Trajectory, units: Normalization, model: Model, is_plan: bool
    ) -> Trajectory:
        last = self.vias[-1][0]
        room = path.length - (self.goal is not None)
        if last > room + 1e-6 and not self.is_accepted:
            raise EsgpError(
                f"a via-point at {last / self.rate:g} s comes too late, since the motion ends at "
                f"{path.length / self.rate:g} s; move it, or lower the speed"
            )
        if last > room + 1e-6:
            path = path.stretched((last + 2) / path.length)
        vias = [
            (step, _target(point, units, path.points[round(step)])) for step, point in self.vias
        ]
        bent = bending.through(path, vias, model.duration / self.speed)
        if is_plan:
            self._check_stops(path, bent, units.arm)
        added = np.sqrt(squared_norm(np.diff(bent.points - path.points, axis=0)).max())
        added /= model.top_speed * max(self.speed, 1)
        if added > _FASTEST_VIA and not self.is_accepted:
            raise EsgpError(
                f"the via-points need {added:.3g} times the fastest demonstrated speed; "
                "bring them nearer to the path, or give them more time"
            )
        return bent

    def _check_stops(self, path: Trajectory, bent: Trajectory, arm: Array) -> None:
        """A via-point may move a brief halt, but not a dwell or a gripper's work."""
        for first, last in path.keypoints.tolist():
            span = slice(math.ceil(first), int(last) + 1)
            if not 0 < span.start < span.stop < path.length:
                continue
            is_working = keypoints.is_working(path.points[span], arm)
            is_dwell = (last - first) * self.speed > DWELL * self.rate
            shift = squared_norm((bent.points[span] - path.points[span]) * arm).max() ** 0.5
            if (is_working or is_dwell) and shift > _SLIGHT:
                raise EsgpError(
                    f"a via-point would move the stop at {first / self.rate:.3g} to "
                    f"{last / self.rate:.3g} s, which may be a grasp; give it another time"
                )


def _check_reach(goal: Target, position: Array, model: Model) -> None:
    distance = np.linalg.norm((goal.point - position) * goal.axes)
    if distance > _FURTHEST_GOAL * max(model.top_speed * model.duration / bending.PEAK_SPEED, 1.0):
        raise EsgpError(
            f"the goal is over {_FURTHEST_GOAL:g} times as far as the demonstrations went; "
            "check its units and frame"
        )


def _steps(seconds: float, what: str, rate: float) -> float:
    steps = float(finite_array(seconds, what, ())) * rate
    if not 0 < steps <= MAX_STEPS:
        raise EsgpError(
            f"{what} is {steps / rate:g} s; it must be above 0, to {MAX_STEPS / rate:g}"
        )
    return round(steps, 6)


def _vias(via: Via | None, space: Space, rate: float) -> tuple[tuple[float, Array], ...]:
    try:
        pairs = [(seconds, point) for seconds, point in (() if via is None else via)]
    except (TypeError, ValueError) as error:
        raise EsgpError("via must be a list of (seconds, point) pairs") from error
    vias = [
        (_steps(seconds, "a via-point's time", rate), _point(point, "a via-point", space))
        for seconds, point in pairs
    ]
    vias.sort(key=lambda via: via[0])
    if (np.diff([0, *(step for step, _ in vias)]) < 1 - 1e-6).any():
        raise EsgpError(f"via-points must be {1 / rate:g} s or more from the start and each other")
    return tuple(vias)


def _point(values: ArrayLike, what: str, space: Space) -> Array:
    """Every channel, or the positions alone."""
    point = finite_array(values, what, (None,))
    sizes = sorted({len(space.names), len(space.columns(Kind.POSITION))} - {0})
    if len(point) not in sizes:
        raise EsgpError(f"{what} has {len(point)} numbers, not {' or '.join(map(str, sizes))}")
    if np.abs(point).max() > LARGEST:
        raise EsgpError(f"{what} holds a number over the limit of {LARGEST:g}")
    for columns in space.quaternions if len(point) == len(space.names) else ():
        quaternions.normalized(point[columns])
    return point


def _target(point: Array, units: Normalization, near: Array) -> Target:
    whole, axes = units.points(near), np.ones(len(near), bool)
    if len(point) == len(whole):
        whole = point
    else:
        whole[units.space.columns(Kind.POSITION)] = point
        axes = np.isin(np.arange(len(near)), units.axes(Kind.POSITION))
    return Target(units.flatten(whole[None], near)[0], axes)
