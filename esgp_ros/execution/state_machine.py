"""The executor's state machine: when the arm may move, and when it must hold."""

import math
import time
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from enum import Enum
from typing import NamedTuple

import numpy as np

from esgp_ros.errors import EsgpError
from esgp_ros.execution.arm import Arm
from esgp_ros.execution.chain import Chain
from esgp_ros.execution.command import Command
from esgp_ros.execution.joint_states import JointStates
from esgp_ros.execution.route import Course, Route
from esgp_ros.execution.settings import ExecutorSettings
from esgp_ros.geometry.space import Kind, Space

_RUNNING = ("following", "playing")
_PENDING_COURSES = 8
# An arm this near its last command, in radians, has only sagged. It has not been moved by hand.
_SAG = 0.02


class State(str, Enum):
    DISABLED = "disabled"
    READY = "ready"
    MOVING = "moving"
    HOLDING = "holding"


class Outlook(NamedTuple):
    """What the generator says of itself, and of its forecast with this `stamp`, in ns."""

    state: str
    stamp: int
    familiar: bool
    has_orientation: bool
    position_spread: float
    angle_spread: float


class Execution:
    """Takes forecasts and joint states, and gives a command on each tick while the arm moves.

    Every `now` is the ROS time in nanoseconds. Silence is timed by `steady_clock`, in seconds.
    """

    def __init__(
        self,
        chain: Chain,
        settings: ExecutorSettings,
        steady_clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self.state, self.reason = State.DISABLED, "it has not been enabled"
        self.joints = JointStates(chain, settings, steady_clock)
        self._settings = settings
        self._period = round(1e9 / settings.rate)
        self._steady_clock = steady_clock
        self._generator_heard_at = self._up_to_date_at = -math.inf
        self._outlook: Outlook | None = None
        self._pending: deque[Course] = deque(maxlen=_PENDING_COURSES)
        self._route: Route | None = None
        self._route_is_whole = False
        self._command: Command | None = None
        self._must_brake = False

    def enable(self) -> None:
        """Act on forecasts from now on. Those that came before are never played."""
        self.joints.check_fresh()
        if self.state is State.DISABLED:
            self.state, self.reason = State.READY, ""

    def disable(self, reason: str) -> None:
        """The next tick, which may be called at once, brakes the arm."""
        self._halt(State.DISABLED, reason)

    def offer(self, course: Course, now: int) -> None:
        """A forecast's mean. It waits for the outlook with its stamp, unless that came first."""
        if self.state is State.DISABLED:
            return
        if Kind.JOINT in course.space.kinds and not set(course.space.names) & set(
            self.joints.driven
        ):
            # A pose skill sends its gripper this way, which is no reason to hold.
            if self.state is State.READY:
                self.reason = "a joint forecast named none of the arm's joints"
            return
        self._pending.append(course)
        self._take_pending(now)

    def hear(self, outlook: Outlook, now: int) -> None:
        self._outlook, self._generator_heard_at = outlook, self._steady_clock()
        self._take_pending(now)
        if self._route is None or self._route_is_whole:
            return
        if outlook.stamp == self._route.newest:
            self._up_to_date_at = self._generator_heard_at
        if outlook.state == "finished":
            self._route_is_whole = True
        elif outlook.state not in _RUNNING:
            self._halt(State.HOLDING, f"the generator is {outlook.state.replace('_', ' ')}")

    def refuse(self, reason: str) -> None:
        """Hold for a bad forecast. The end of an earlier motion that was good is still played."""
        if self.state is not State.DISABLED and not self._route_is_whole:
            self._halt(State.HOLDING, reason)

    def tick(self, now: int) -> Command | None:
        """The command to send, if the controller needs a new one."""
        if self._command is not None and now < self._command.stamp:
            self._command = None
            self.disable("the clock jumped back")
        try:
            if self._route is not None and self._follow(self._route, now):
                self._must_brake = True
                return self._command
        except EsgpError as error:
            self._halt(State.HOLDING, str(error))
        return self._brake(now)

    def _take_pending(self, now: int) -> None:
        outlook = self._outlook
        courses = [course for course in self._pending if outlook and course.stamp == outlook.stamp]
        if outlook is None or not courses:
            return
        # Those that came before it are out of date.
        while self._pending.popleft() is not courses[-1]:
            pass
        try:
            self._check(outlook, now)
            self._accept(courses[-1], outlook)
        except EsgpError as error:
            self.refuse(str(error))

    def _check(self, outlook: Outlook, now: int) -> None:
        settings, age = self._settings, (now - outlook.stamp) / 1e9
        if not outlook.familiar:
            raise EsgpError("the motion is unfamiliar")
        if outlook.state not in (*_RUNNING, "finished"):
            raise EsgpError(f"the generator is {outlook.state.replace('_', ' ')}")
        if abs(age) > settings.max_age:
            raise EsgpError(
                f"the forecast is stale: its stamp is {age:.3g} s old; is there one clock?"
            )
        for spread, limit, unit in (
            (outlook.position_spread, settings.max_position_spread, "m"),
            (outlook.angle_spread, settings.max_angle_spread, "rad"),
        ):
            if not 0 <= spread <= limit:
                raise EsgpError(
                    f"the forecast is too uncertain: {spread:.3g} {unit}, over {limit:g}"
                )

    def _accept(self, course: Course, outlook: Outlook) -> None:
        if course.space.quaternions and not outlook.has_orientation:
            course = replace(
                course, points=course.points[:, :3], space=Space.position(course.space.frame)
            )
        self.joints.check_fresh()
        course = Arm(self.joints.chain, self._settings).admit(course)
        if self._route is None or self._route_is_whole or not self._route.continues_with(course):
            self._route, self._route_is_whole = Route(course), False
        else:
            self._route.splice(course, is_live=outlook.state == "following")
        self._up_to_date_at = self._steady_clock()
        self.state, self.reason = State.MOVING, ""

    def _follow(self, route: Route, now: int) -> bool:
        """Decide the next step, unless the motion is over."""
        self.joints.check_fresh()
        oldest = self._steady_clock() - self._settings.timeout
        if self._generator_heard_at < oldest:
            raise EsgpError("the forecast is stale: the generator has fallen silent")
        # A long path can be lost on a network that still carries the short status.
        if self._up_to_date_at < oldest and not self._route_is_whole:
            raise EsgpError("the forecast is stale: the generator's newer ones do not arrive")
        committed = self._committed(now)
        errors = np.abs(self.joints.positions - committed.positions[0])
        if errors.max() > self._settings.max_tracking_error:
            name = self.joints.driven[errors.argmax()]
            self.disable(
                f"{name} is {errors.max():.3g} from its command; is the controller active?"
            )
            return False
        command = Arm(self.joints.chain, self._settings).step(committed, route)
        if command is None:
            self._halt(State.READY, "")
            return False
        self._command = command
        return True

    def _committed(self, now: int) -> Command:
        """What the arm will do for the next tick, whatever is decided now.

        A new command repeats that much of the last one, which gives it time to arrive.
        """
        last = self._command
        if last is not None and now + self._period // 2 <= last.end:
            return last.between(now, now + self._period // 2)
        pose = self.joints.positions
        if last is not None:
            ended = last.end + self._settings.max_age * 1e9 < now
            if not ended or np.abs(pose - last.positions[-1]).max() < _SAG:
                pose = last.positions[-1]
        return Command.at_rest(self.joints.driven, now, self._period, pose)

    def _brake(self, now: int) -> Command | None:
        must_brake, self._must_brake = self._must_brake, False
        if not must_brake or self._command is None or now >= self._command.end:
            return None
        limits = Arm(self.joints.chain, self._settings).limits
        self._command = limits.brake(self._command.between(now, now))
        return self._command

    def _halt(self, state: State, reason: str) -> None:
        self.state, self.reason = state, reason
        self._route, self._route_is_whole = None, False
        if state is State.DISABLED:
            self._pending.clear()
