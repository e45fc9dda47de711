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
from esgp_ros.imitation.chart import Chart
from esgp_ros.imitation.dynamics import bending
from esgp_ros.imitation.dynamics.bundle import Bundle
from esgp_ros.imitation.dynamics.curves import squared_norm
from esgp_ros.imitation.dynamics.motion import Motion, Target
from esgp_ros.imitation.dynamics.rhythm import Rhythm
from esgp_ros.imitation.dynamics.stroke import Stroke

MAX_STEPS = 50_000
NO_END = "a rhythmic skill has no end to put at a goal; use a via-point"
_SLOWEST, _FASTEST = 0.01, 100.0
# A goal may be so many path lengths away, and a via-point may ask for so many times the top speed.
_FURTHEST_GOAL, _FASTEST_VIA = 10.0, 5.0
# A smooth move's top speed over its mean.
_PEAK = 1.5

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
        vias = tuple((step - steps, point) for step, point in self.vias if step - steps > 0.5)
        return replace(self, vias=vias)

    def target(self, chart: Chart, model: Stroke | Rhythm) -> Target | None:
        """The goal, if the model has an end to put there."""
        if self.goal is None or isinstance(model, Rhythm):
            return None
        return _target(self.goal, chart, model.exemplars.paths[:, -1].mean(axis=0))

    def bundle(self, chart: Chart, model: Stroke | Rhythm, motion: Motion) -> Bundle:
        """The rest of `motion`, as asked."""
        goal, hand, top_speed = self.target(chart, model), motion.hand, model.top_speed
        if self.goal is not None and goal is None:
            raise EsgpError(NO_END)
        # A rhythm takes a whole cycle to come back from a via-point.
        back = model.period / self.speed if isinstance(model, Rhythm) else 1
        wanted = max([self.horizon or 0, *(step + back for step, _ in self.vias)])
        if isinstance(model, Rhythm) and wanted * self.speed > MAX_STEPS:
            raise EsgpError(f"the horizon times the speed is over the limit of {MAX_STEPS:,} steps")
        bundle = motion.bundle(goal, math.ceil(wanted * self.speed) + 1)
        stretch = 1 / self.speed
        if goal:
            stretch *= _time_to_reach(goal, bundle, hand.position, top_speed)
        if bundle.length * stretch > 2 * MAX_STEPS:
            raise EsgpError(f"at speed {self.speed:g} the motion is over {MAX_STEPS:,} steps long")
        bundle = bending.stretched(bundle, stretch)
        if goal:
            bundle = bending.to_goal(bundle, goal)
        bundle = bundle.joined(hand)
        if self.vias:
            bundle = self._through_vias(bundle, chart, top_speed * max(self.speed, 1))
        return bundle.at(np.arange(self.horizon + 1.0)) if self.horizon else bundle

    def _through_vias(self, bundle: Bundle, chart: Chart, top_speed: float) -> Bundle:
        last = self.vias[-1][0]
        room = bundle.length - (self.goal is not None)
        if last > room + 1e-6 and not self.is_accepted:
            raise EsgpError(
                f"a via-point at {last / self.rate:g} s comes too late, since the motion ends at "
                f"{bundle.length / self.rate:g} s; move it, or lower the speed"
            )
        if last > room + 1e-6:
            bundle = bending.stretched(bundle, (last + 2) / bundle.length)
        vias = [
            (step, _target(point, chart, bundle.mean[round(step)])) for step, point in self.vias
        ]
        bent = bending.through(bundle, vias)
        added = np.sqrt(squared_norm(np.diff(bent.mean - bundle.mean, axis=0)).max()) / top_speed
        if added > _FASTEST_VIA and not self.is_accepted:
            raise EsgpError(
                f"the via-points need {added:.3g} times the fastest demonstrated speed; "
                "bring them nearer to the path, or give them more time"
            )
        return bent


def _time_to_reach(goal: Target, bundle: Bundle, position: Array, top_speed: float) -> float:
    """The factor by which the motion must last longer, if its goal is not to make it race."""
    distance = np.linalg.norm((goal.point - position) * goal.axes)
    if distance > _FURTHEST_GOAL * max(top_speed * bundle.duration / _PEAK, 1.0):
        raise EsgpError(
            f"the goal is over {_FURTHEST_GOAL:g} times as far as the demonstrations went; "
            "check its units and frame"
        )
    shift = np.linalg.norm((goal.point - bundle.mean[-1]) * goal.axes)
    return float(max(1.0, _PEAK * min(shift, distance) / top_speed / bundle.length))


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


def _target(point: Array, chart: Chart, near: Array) -> Target:
    whole, axes = chart.points(near), np.ones(len(near), bool)
    if len(point) == len(whole):
        whole = point
    else:
        whole[chart.space.columns(Kind.POSITION)] = point
        axes = np.isin(np.arange(len(near)), chart.axes(Kind.POSITION))
    return Target(chart.flatten(whole[None], near)[0], axes)
