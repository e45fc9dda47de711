"""Watching one motion, point by point."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from esgp_ros.arrays import Array, finite_array
from esgp_ros.errors import EsgpError
from esgp_ros.geometry.objects import GivenObjects, Objects, checked_objects
from esgp_ros.geometry.obstacles import CLEARANCE, Obstacle, Obstacles
from esgp_ros.geometry.space import Kind
from esgp_ros.imitation.candidates import Candidates
from esgp_ros.imitation.forecast import Forecast
from esgp_ros.imitation.grips import MovedTooLateError, has_escaped
from esgp_ros.imitation.plan import Plan
from esgp_ros.imitation.resampling import Resampler
from esgp_ros.imitation.steering import NO_END, Steering, Via
from esgp_ros.model.protocol import WARM_UP

# A longer silence is no gap in one motion, and bridging it would stall a live node.
_MAX_GAP_STEPS = 2_000


class Session:
    """What changes while one motion is watched. Get one from `session()`, for each motion.

    Attributes:
        time: the moment that the latest forecast's times count from.
    """

    def __init__(self, candidates: Candidates, warm_up: int, objects: GivenObjects) -> None:
        if warm_up < WARM_UP:
            raise EsgpError(f"the warm-up is {warm_up} points; it must be at least {WARM_UP}")
        self.time = 0.0
        self._skills, self._objects = candidates, checked_objects(objects)
        self._candidates = candidates.placed(objects)
        # Kept only if an object can move, since the points are then seen anew.
        self._seen: list[tuple[Array, Array | None]] = []
        self._space, self._rate = candidates.observed_space, candidates.rate
        self._resampler = Resampler(self._rate, self._space)
        self._steering = Steering(self._rate)
        self._awaited = warm_up
        self._forecast: Forecast | None = None
        self._is_stale = False

    @property
    def probabilities(self) -> dict[str, float]:
        """Of each skill, given that the motion is one of them."""
        return dict.fromkeys(self._skills.forecasters, 0.0) | self._candidates.probabilities

    @property
    def skill_name(self) -> str:
        """The likeliest skill, which the forecast follows."""
        return self._candidates.likeliest

    @property
    def objects(self) -> Objects:
        """The places that the forecast is for. It is replaced, and never changed."""
        return self._objects

    @property
    def finished(self) -> bool:
        """Whether the hand has all but done the demonstrated motion, wherever the goal is."""
        motions = self._candidates.motions
        return bool(motions) and motions[self.skill_name].finished

    def observe(
        self, time: float, point: ArrayLike, covariance: ArrayLike | None = None
    ) -> Forecast | None:
        """The forecast after `point` (d,) at `time` seconds, or None while warming up.

        Points may come at any rate; between the skill's steps the last forecast is given again.
        `covariance` is the sensor's, of every axis or of the positions alone. A point that is
        refused changes nothing.
        """
        return self.observe_all([(time, point, covariance)])

    def observe_all(
        self, observations: Iterable[tuple[float, ArrayLike, ArrayLike | None]]
    ) -> Forecast | None:
        """`observe` each (time, point, covariance) in turn, but forecast only after the last."""
        for observation in observations:
            self._take(*observation)
        return self._adopt(self._steering) if self._is_stale else self._forecast

    def steer(
        self,
        goal: ArrayLike | None = None,
        via: Via | None = (),
        speed: float = 1.0,
        horizon: float | None = None,
    ) -> Forecast | None:
        """Apply the options of `Skill.forecast` from now on, in place of earlier ones.

        A via-point's time counts from now, or from the first forecast if there has been none.
        """
        forecasters = self._candidates.forecasters.values()
        if goal is not None and all(one.model.end is None for one in forecasters):
            raise EsgpError(NO_END)
        space = self._skills.space
        return self._adopt(Steering.checked(space, self._rate, goal, via, speed, horizon))

    def update_objects(self, objects: GivenObjects) -> Forecast | None:
        """Some objects have moved. One that the hand has reached may be in it, and is ignored.

        Raises, and changes nothing, if that one has moved away before the gripper has closed on it.
        """
        if not (moved := self._unreached(checked_objects(objects))):
            return self._forecast
        candidates = self._skills.placed({**self._objects, **moved})
        for points, noise in self._seen:
            candidates = candidates.after(points, noise)
        self._candidates, self._objects = candidates, {**self._objects, **moved}
        return self._adopt(self._steering)

    def plan(
        self, *, obstacles: Iterable[Obstacle] | None = (), clearance: float = CLEARANCE
    ) -> Plan:
        """The likeliest skill's plan from the points so far, steered as the forecasts are."""
        if not self._candidates.motions:
            raise EsgpError("a plan needs a point to start from")
        return self._candidates.plan(self._steering, Obstacles.checked(obstacles, clearance))

    def _unreached(self, moves: Objects) -> Objects:
        if not (moves and self._seen):
            return moves
        plan = self._candidates.plan(Steering(self._rate), Obstacles.checked((), CLEARANCE))
        seen = np.vstack([points for points, _ in self._seen])
        reached = [name for name in moves if plan.contacts.get(name) == 0]
        for name in reached:
            if has_escaped(seen, plan.points, self._space, self._objects[name], moves[name]):
                raise MovedTooLateError(name)
        return {name: place for name, place in moves.items() if name not in reached}

    def _take(self, time: float, point: ArrayLike, covariance: ArrayLike | None) -> None:
        point = self._candidates.checked(point, "a point")
        time = float(finite_array(time, "a point's time", ()))
        noise = None if covariance is None else self._checked_covariance(covariance)
        if self._candidates.motions and (time - self.time) * self._rate > _MAX_GAP_STEPS:
            raise EsgpError(
                f"time {time} comes over {_MAX_GAP_STEPS:,} steps after the last point; "
                "times must be in seconds, and a new motion needs a new session"
            )
        ticks = self._resampler.push(time, point)
        if not ticks:
            return
        points = np.array([tick.point for tick in ticks])
        self._candidates = self._candidates.after(points, noise)
        if self._skills.objects:
            self._seen.append((points, noise))
        self.time = ticks[-1].time
        self._awaited -= len(ticks)
        if self._forecast:
            self._steering = self._steering.later(len(ticks))
        self._is_stale = True

    def _adopt(self, steering: Steering) -> Forecast | None:
        if self._awaited <= 0:
            self._forecast = self._candidates.forecast(steering)
            steering = steering if steering.is_accepted else replace(steering, is_accepted=True)
        self._steering, self._is_stale = steering, False
        return self._forecast

    def _checked_covariance(self, covariance: ArrayLike) -> Array:
        matrix = finite_array(covariance, "a point's covariance", (None, None))
        sizes = sorted({len(self._space.tangent_names), len(self._space.columns(Kind.POSITION))})
        if matrix.shape not in [(size, size) for size in sizes if size]:
            raise EsgpError(
                f"a point's covariance has shape {matrix.shape}, not {(sizes[-1], sizes[-1])}"
            )
        if matrix.diagonal().min() < 0:
            raise EsgpError("a point's covariance has a negative variance")
        return matrix
