"""A plan that is being played, and that changes with the request and the scene."""

import math
from collections.abc import Callable
from copy import copy
from dataclasses import replace
from typing import NamedTuple

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpError
from esgp_ros.geometry.objects import Objects
from esgp_ros.imitation.grips import MovedTooLateError
from esgp_ros.imitation.library import SkillLibrary
from esgp_ros.imitation.plan import Plan
from esgp_ros.live.contacts import PoisedWatch, heeded, open_contacts
from esgp_ros.live.remaining_plan import RemainingPlan
from esgp_ros.live.reports import (
    NO_RUN,
    WAITS_FOR_APPROACH,
    ExecutorReport,
    ExecutorState,
    GeneratorState,
    Result,
)
from esgp_ros.live.request import Request
from esgp_ros.live.scene import Scene
from esgp_ros.live.stamped_motion import StampedMotion
from esgp_ros.live.stream import Reading

# Seconds without a word from an executor that has taken the run. Solving a long plan takes a few.
_PATIENCE = 10.0
# Seconds of a plan that an executor may already have sent on, and that a change leaves alone.
_COMMITTED = 0.6
# Each version of a plan needs a stamp of its own.
_STAMP_STEP = 1e-6
# Seconds between two changes for an object that keeps moving, and after which it has stopped.
_REPLANNING, _SETTLING = 0.25, 1.0


class Planner(NamedTuple):
    """`plan` gives the one skill's whole plan from `start`, `seen` seconds after the warm-up."""

    library: SkillLibrary
    plan: Callable[[Request, Objects], Plan]
    start: Reading
    seen: float = 0.0


class Playback:
    """It goes by the arm's progress once an executor has taken the run, and else by the ticks.

    Attributes:
        state: playing, finished or stopped.
        reason: why it has stopped itself, if it has.
        stamped: the plan, from its last change on.
        objects: the places that it is for.
        may_wait: whether it may wait for `~/approach`, or else fails.
    """

    def __init__(self, planner: Planner, request: Request, objects: Objects, scene: Scene) -> None:
        [self.skill] = self.library = planner.library
        self.objects = objects
        self.state, self.reason = GeneratorState.PLAYING, ""
        self.may_wait = True
        self._run, self._awaits_executor = NO_RUN, False
        self._heard: ExecutorReport | None = None
        self._planner, self._request, self._scene = planner, request, scene
        self._fixed = set(scene.given)
        self._last_moves: Objects = {}
        self._poised_watch, self._missed = PoisedWatch(scene), ""
        self._played = self._silent_ticks = self._unchanged_ticks = 0
        self._is_led = self._is_offered = self._has_begun = False
        start = planner.start
        whole = RemainingPlan.of(planner.plan(request, objects), start.point, start.space)
        self._period, self._origin = whole.period, start.time
        self._adopt(self._cleared(whole, request), start.time)

    @property
    def point(self) -> Array:
        """Where it has got to."""
        point: Array = self._remaining.plan.points[max(self._played - 1, 0)]
        return point

    @property
    def can_resume(self) -> bool:
        return self.state is GeneratorState.STOPPED and self._has_begun

    def begin(self, run: int, awaits_executor: bool) -> None:
        self._run, self._awaits_executor = run, awaits_executor
        self._is_led, self._silent_ticks, self._heard = False, 0, None
        self.state, self.reason = GeneratorState.PLAYING, ""

    def stop(self, reason: str = "") -> None:
        self.state, self.reason = GeneratorState.STOPPED, reason

    def verdict(self) -> str | None:
        """The reply to its request: None until an executor has decided. Raises if that refused."""
        heard = self._heard
        if self.state is GeneratorState.STOPPED:
            reason = self.reason or (heard.reason if heard else "the executor does not answer")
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
        try:
            self._heed_scene()
        except EsgpError as error:
            self._missed = error.name if isinstance(error, MovedTooLateError) else ""
            self.stop(str(error))
            return None
        if self._is_led or self._awaits_executor:
            self._silent_ticks += 1
            if self._silent_ticks * self._period > _PATIENCE:
                self.state = GeneratorState.STOPPED
            return min(self._played, len(self._remaining) - 1) if self._is_led else None
        if self._played == len(self._remaining):
            self.state = GeneratorState.FINISHED
            return None
        self._played, self._has_begun = self._played + 1, True
        return self._played - 1

    def hear(self, report: ExecutorReport) -> None:
        # An arm that brakes still makes progress.
        if self.reason and self._is_led and report.run == self._run:
            self._note_progress(report)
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
            self._note_progress(report)
        is_refused |= report.awaits_approach and not self.may_wait
        if report.result is Result.SUCCEEDED:
            self.state = GeneratorState.FINISHED
        # If no executor will take a hand's motion, the setpoints go on without one.
        elif is_refused and (self._is_led or self._awaits_executor):
            self.stop()

    def resumed(self, time: float) -> "Playback":
        """What is left, for a new run whose times count from `time`. Raises if it cannot be."""
        rest = copy(self)
        rest._origin, rest._fixed = time, self._fixed | set(self._scene.given)
        rest._adopt(self._remaining.after(max(self._played - 1, 0)), time)
        rest._poised_watch, rest._missed = PoisedWatch(self._scene), ""
        contacts = open_contacts(rest._remaining, 0, self.objects)
        ahead = {name: one for name, one in contacts.items() if one.is_ahead}
        self._scene.check_known(name for name, one in ahead.items() if not one.may_be_hidden)
        given = self._scene.given_anew(self.objects)
        for name in sorted({*given, self._missed} - {*ahead, ""}):
            raise _already_reached(name)
        try:
            moves = rest._real_moves()
        except MovedTooLateError as error:
            raise _already_reached(error.name) from error
        rest._change(self._request, {**moves, **given})
        return rest

    def steer(self, request: Request) -> None:
        """Change to the plan for `request`. Raises, and changes nothing, if there is none."""
        self._change(request, {})

    def _note_progress(self, report: ExecutorReport) -> None:
        steps = (self._origin + report.elapsed - self.stamped.time) / self._period
        self._played = min(max(math.floor(steps + 0.01), 0), len(self._remaining))
        self._has_begun |= self._played > 0

    def _heed_scene(self) -> None:
        self._unchanged_ticks += 1
        is_due = self._unchanged_ticks * self._period >= _REPLANNING
        moves = self._real_moves() if is_due else {}
        if moves or self._scene.all_obstacles() is not self._obstacles:
            self._change(self._request, moves)

    def _real_moves(self) -> Objects:
        """The new places of the objects that have moved, and not by the tool's doing."""
        contacts = open_contacts(self._remaining, self._played, self.objects)
        watched = {name: one for name, one in contacts.items() if name not in self._fixed}
        moves = self._scene.moved({name: self.objects[name] for name in watched})
        self._poised_watch.check(moves, watched)
        moving = self._last_moves if self._unchanged_ticks * self._period < _SETTLING else {}
        return heeded(moves, watched, self._remaining.steps[self._junction], moving)

    @property
    def _junction(self) -> int:
        """The first step that a change may alter."""
        is_moving = (self._is_led or self._is_offered) and self.state is GeneratorState.PLAYING
        ahead = self._played + is_moving * math.ceil(_COMMITTED / self._period)
        return min(max(ahead, self._remaining.kept), len(self._remaining))

    def _change(self, request: Request, moves: Objects) -> None:
        played, old, new = min(self._played, len(self._remaining) - 1), self._request, request
        remaining = rest = self._remaining.after(played)
        junction = self._junction - played
        objects = {**self.objects, **moves} if moves else self.objects
        if moves or not new.gives_same_plan(old, self.skill):
            passed = self._planner.seen + rest.steps[junction] * self._period
            new.check_via(old, rest.space, passed)
            whole = self._planner.plan(new, objects)
            has_new_aim = bool(moves) or not new.has_same_goal(old, self.skill)
            # A horizon or a via-point fixes times. Else a new aim stretches the plan as it needs.
            is_timed = old.settings.horizon or new.settings.horizon or new.settings.via
            stretch = old.settings.speed / new.settings.speed
            fades = has_new_aim or new.settings.via != old.settings.via
            remaining = rest.switched(
                whole, junction, None if has_new_aim and not is_timed else stretch, fades
            )
        elif rest.blocking(self._scene.all_obstacles()):
            remaining = replace(rest, kept=junction)
        remaining = self._cleared(remaining, new)
        self._request, self.objects = new, objects
        if remaining is not rest:
            self._last_moves = moves
            self._adopt(remaining, self.stamped.time + played * self._period + _STAMP_STEP)

    def _cleared(self, remaining: RemainingPlan, request: Request) -> RemainingPlan:
        obstacles = self._scene.all_obstacles()
        if obstacles:
            asked = request.steering(remaining.space, 1 / self._period, self._planner.seen)
            remaining = remaining.clear_of(obstacles, asked)
        self._obstacles = obstacles
        return remaining

    def _adopt(self, remaining: RemainingPlan, time: float) -> None:
        self._remaining, self._played, self._unchanged_ticks = remaining, 0, 0
        self.stamped = StampedMotion(time, remaining.plan, remaining.space)


def _already_reached(name: str) -> EsgpError:
    return EsgpError(
        f"the stopped run has already reached {name!r}, so it cannot go on with that "
        "elsewhere; to start afresh, call the generator's ~/reset"
    )
