"""A plan that is being played, and that can change course with no jump."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpError
from esgp_ros.geometry import quaternions
from esgp_ros.geometry.space import Kind, Space
from esgp_ros.imitation.plan import Plan
from esgp_ros.live.metric import Metric
from esgp_ros.live.reports import (
    NO_RUN,
    WAITS_FOR_APPROACH,
    ExecutorReport,
    ExecutorState,
    GeneratorState,
    Result,
)
from esgp_ros.live.request import Request
from esgp_ros.live.stamped_motion import StampedMotion

# A change of course adds at most about this speed, in m/s, and takes at least this many seconds.
_FADE_SPEED = 0.25
_SHORTEST_FADE = 0.5
# Seconds without a word from an executor that has taken the run. Solving a long plan takes a few.
_PATIENCE = 10.0
# Seconds of a plan that an executor may already have sent on, and that a change leaves alone.
_COMMITTED = 0.6
# Each version of a plan needs a stamp of its own.
_STAMP_STEP = 1e-6


class Playback:
    """It goes by the arm's progress once an executor has taken the run, and else by the ticks.

    `planner` gives the whole plan for a request. Its times count from `time`, which is `seen`
    seconds after the warm-up.

    Attributes:
        state: playing, finished or stopped.
        stamped: the plan, from its last change on.
        may_wait: whether it may wait for `~/approach`, or else fails.
    """

    def __init__(
        self,
        skill: str,
        planner: Callable[[Request], Plan],
        request: Request,
        time: float,
        space: Space,
        seen: float = 0.0,
    ) -> None:
        self.skill = skill
        self.state = GeneratorState.PLAYING
        self.may_wait = True
        self._run, self._awaits_executor = NO_RUN, False
        self._heard: ExecutorReport | None = None
        self._planner, self._request, self._space, self._seen = planner, request, space, seen
        self._plan = planner(request)
        self._period = float(self._plan.times[0])
        self._whole_length = len(self._plan.times)
        # Of the whole plan's steps, this many come before the first of `_plan`. Its first
        # `_kept` steps are still those of an earlier plan.
        self._behind = self._kept = self._played = self._silent_ticks = 0
        # The share of a step by which the last of those is beyond the whole plan's step.
        self._beyond = 0.0
        self._is_led = self._is_offered = self._has_begun = False
        self._origin = time
        self.stamped = StampedMotion(time, self._plan, space)

    @property
    def point(self) -> Array:
        """Where it has got to."""
        point: Array = self._plan.points[max(self._played - 1, 0)]
        return point

    @property
    def can_resume(self) -> bool:
        return self.state is GeneratorState.STOPPED and self._has_begun

    def begin(self, run: int, awaits_executor: bool) -> None:
        self._run, self._awaits_executor = run, awaits_executor
        self._is_led, self._silent_ticks, self._heard = False, 0, None
        self.state = GeneratorState.PLAYING

    def stop(self) -> None:
        self.state = GeneratorState.STOPPED

    def verdict(self) -> str | None:
        """The reply to its request: None until an executor has decided. Raises if that refused."""
        heard = self._heard
        if self.state is GeneratorState.STOPPED:
            reason = heard.reason if heard else "the executor does not answer"
            if heard and heard.state is ExecutorState.DISABLED:
                reason = f"the executor is disabled: {reason}"
            raise EsgpError(f"the arm cannot play {self.skill!r}: {reason}")
        if heard and heard.awaits_approach:
            return f"{self.skill!r} {WAITS_FOR_APPROACH}: {heard.reason}"
        return None if self._awaits_executor else f"playing {self.skill!r}"

    def tick(self) -> int | None:
        """The step of `stamped` that is due now, if any."""
        if self.state is not GeneratorState.PLAYING:
            return None
        if self._is_led or self._awaits_executor:
            self._silent_ticks += 1
            if self._silent_ticks * self._period > _PATIENCE:
                self.state = GeneratorState.STOPPED
            return min(self._played, len(self._plan.times) - 1) if self._is_led else None
        if self._played == len(self._plan.times):
            self.state = GeneratorState.FINISHED
            return None
        self._played += 1
        return self._played - 1

    def hear(self, report: ExecutorReport) -> None:
        if self.state is not GeneratorState.PLAYING:
            return
        # An enabled executor may set off before it has said so.
        is_refused = report.run == self._run and report.result is Result.FAILED
        self._is_offered = report.state is not ExecutorState.DISABLED and not is_refused
        if report.run != self._run:
            # An executor that had the run has been restarted.
            if self._is_led:
                self.stop()
            return
        self._heard, self._silent_ticks = report, 0
        if report.result in (Result.RUNNING, Result.SUCCEEDED):
            self._is_led, self._awaits_executor = True, False
        if self._is_led:
            steps = (self._origin + report.elapsed - self.stamped.time) / self._period
            self._played = min(max(math.floor(steps + 0.01), 0), len(self._plan.times))
            self._has_begun |= self._played > 0
        is_refused |= report.awaits_approach and not self.may_wait
        if report.result is Result.SUCCEEDED:
            self.state = GeneratorState.FINISHED
        # If no executor will take a hand's motion, the setpoints go on without one.
        elif is_refused and (self._is_led or self._awaits_executor):
            self.stop()

    def resume(self, time: float) -> None:
        """Keep what is left, for a new run whose times count from `time`."""
        passed = min(max(self._played - 1, 0), len(self._plan.times) - 1)
        self._adopt(_rest_of(self._plan, np.arange(passed, len(self._plan.times))), time)
        self._behind, self._kept = self._behind + passed, self._kept - passed
        self._origin = time

    def steer(self, request: Request) -> None:
        """Change to the plan for `request`. Raises, and changes nothing, if there is none."""
        is_moving = (self._is_led or self._is_offered) and self.state is GeneratorState.PLAYING
        ahead = self._played + is_moving * math.ceil(_COMMITTED / self._period)
        junction = min(max(ahead, self._kept), len(self._plan.times))
        behind, old, new = self._behind + junction, self._request.settings, request.settings
        request.check_via(self._request, self._space, self._seen + behind * self._period)
        whole = self._planner(request)
        goals = [one.goal_for(self.skill) for one in (self._request, request)]
        has_new_goal = not np.array_equal(goals[0], goals[1])
        # A horizon or a via-point fixes times. Otherwise a new goal stretches the plan as a whole.
        is_stretched = has_new_goal and not (old.horizon or new.horizon or new.via)
        stretch = len(whole.times) / self._whole_length if is_stretched else old.speed / new.speed
        here = np.take(self._plan.points, junction, axis=0, mode="clip")
        there = _point_at(whole, (behind + 1) * stretch - 1)
        # It goes on with the very next step: to skip one cuts a corner, and to repeat one may undo
        # a grip.
        reached = (behind + self._beyond * (junction == self._kept)) * stretch
        behind = math.floor(reached + 1e-6)
        if behind and (has_new_goal or new.via != old.via):
            onward = self._faded(whole, behind, here, there)
        else:
            onward = _rest_of(whole, np.arange(behind, max(len(whole.times), behind + 1)))
        kept = slice(self._played, junction)
        points = np.concatenate([self._plan.points[kept], onward.points])
        covariance = np.concatenate([self._plan.covariance[kept], onward.covariance])
        times = self._period * np.arange(1, len(points) + 1)
        self._kept = len(points) - len(onward.points)
        time = self.stamped.time + self._played * self._period + _STAMP_STEP
        self._adopt(replace(whole, times=times, points=points, covariance=covariance), time)
        self._request, self._whole_length = request, len(whole.times)
        self._behind, self._beyond = behind - self._kept, reached - behind

    def _faded(self, whole: Plan, behind: int, here: Array, there: Array) -> Plan:
        """`whole` after that many steps, shifted at first as from `there` to `here`."""
        seconds = float(Metric(self._space, plain=False)(here, there)) / _FADE_SPEED
        needed = math.ceil(seconds / self._period)
        steps = np.arange(max(len(whole.times) - behind, needed, 1))
        share = np.minimum(
            (steps + 1) / min(len(steps), max(needed, _SHORTEST_FADE / self._period)), 1
        )
        left = ((1 - share) ** 2 * (1 + 2 * share))[:, None]
        plan = _rest_of(whole, behind + steps)
        is_smooth = [kind != Kind.PLAIN or self._space.is_bare for kind in self._space.kinds]
        points = plan.points + left * (here - there) * is_smooth
        for columns in self._space.quaternions:
            turn = quaternions.exp(left * quaternions.difference(here[columns], there[columns]))
            points[:, columns] = quaternions.multiply(turn, plan.points[:, columns])
        return replace(plan, points=points)

    def _adopt(self, plan: Plan, time: float) -> None:
        self._plan, self._played = plan, 0
        self.stamped = StampedMotion(time, plan, self._space)


def _point_at(plan: Plan, step: float) -> Array:
    return np.array([np.interp(step, range(len(column)), column) for column in plan.points.T])


def _rest_of(plan: Plan, steps: Array) -> Plan:
    """These steps of a plan that holds its last point for ever."""
    return replace(
        plan,
        times=plan.times[0] * np.arange(1, len(steps) + 1),
        points=np.take(plan.points, steps, axis=0, mode="clip"),
        covariance=np.take(plan.covariance, steps, axis=0, mode="clip"),
    )
