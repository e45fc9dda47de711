"""The executor's state machine: when the arm may move, and when it must hold.

docs/robot.md draws it. It acts on a run only if that began while it was enabled, and only until
the run has a result.
"""

import math
import time
from collections import deque
from collections.abc import Callable

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpError
from esgp_ros.execution.arm import Arm
from esgp_ros.execution.chain import Chain
from esgp_ros.execution.command import Command
from esgp_ros.execution.gripper import GripperCommand, GripperMove
from esgp_ros.execution.inbox import Inbox, Unreadable
from esgp_ros.execution.joint_states import JointStates
from esgp_ros.execution.run import Run
from esgp_ros.execution.settings import ExecutorSettings
from esgp_ros.execution.stream import CommandStream, TrackingError
from esgp_ros.execution.trail import Trail
from esgp_ros.execution.traversal import Traversal
from esgp_ros.live.reports import (
    NO_RUN,
    ExecutorReport,
    ExecutorState,
    GeneratorReport,
    GeneratorState,
    Result,
    StampedTrajectory,
)

_PAUSED = "the arm makes no progress; is the controller active, or is it paused?"
# Seconds after which a stall is reported, and that a generator may take to offer a plan.
_NOTICED_STALL, _PLANNING = 1.0, 10.0


class Execution:
    """Takes the generator's trajectories and reports, and joint states. Gives commands.

    Every `now` is the ROS time of an event in nanoseconds, and `clock` gives that of a command.
    Silence is timed by `steady_clock`, in seconds. `send` takes each command, for the arm or for
    the gripper. `check_gripper` raises if there is none to take them.
    """

    def __init__(
        self,
        chain: Chain,
        settings: ExecutorSettings,
        send: Callable[[Command | GripperCommand], object],
        clock: Callable[[], int],
        steady_clock: Callable[[], float] = time.monotonic,
        check_gripper: Callable[[], None] = lambda: None,
    ) -> None:
        self.joints = JointStates(chain, settings, steady_clock)
        self._settings, self._send, self._check_gripper = settings, send, check_gripper
        self._names = tuple(chain.names)
        self._inbox = Inbox(settings, steady_clock)
        self._stream = CommandStream(self.joints.chain, settings, clock)
        self._trail = Trail()
        self._disabled_because = "it has not been enabled"
        self._run: Run | None = None
        self._next: Run | None = None
        self._heard_of: deque[int] = deque(maxlen=64)
        self._gripping: GripperMove | None = None
        self._gripped: GripperMove | None = None
        self._unfinished_grip: GripperMove | None = None
        self._hold, self._held_since = "", 0
        self._may_approach = self._has_heard_since_enabling = False
        self._now = self._enabled_at = 0

    @property
    def report(self) -> ExecutorReport:
        state, reason = self._state()
        is_moving, joints = not self._stream.is_at_rest, self._names
        if (run := self._run) is None:
            return ExecutorReport(state, reason, is_moving=is_moving, joints=joints)
        awaits = run.awaits_approach and run.result.is_open
        figures = run.stamp, run.elapsed, run.progress, awaits, is_moving, joints
        return ExecutorReport(state, reason, run.identity, run.result, *figures)

    @property
    def awaited_grip(self) -> GripperCommand | None:
        return self._gripping.command if self._gripping else None

    def waiter(self) -> Callable[[], str | None]:
        """A function that gives None until the latest run has ended, and raises if that failed."""
        run = self._next or self._run
        if run is None:
            raise EsgpError("no motion has been asked for")
        return run.outcome

    def enable(self, now: int) -> None:
        """Act on runs that begin from now on."""
        if fault := self.joints.fault():
            raise EsgpError(fault)
        if self._disabled_because:
            self._disabled_because, self._run, self._enabled_at = "", None, now
            self._has_heard_since_enabling = False
            self._stream.forget_link()

    def disable(self, reason: str) -> None:
        """Brake at once, and end every run."""
        self._disabled_because, self._may_approach = reason, False
        self._fail(self._next or self._run, reason)
        self._fail(self._run, reason)

    def approach(self, now: int) -> None:
        """Allow one straight move to a distant start: of the run that waits, or else the next."""
        if self._disabled_because:
            raise EsgpError(f"the executor is disabled: {self._disabled_because}")
        self._may_approach = True
        if self._run and self._run.result.is_open and self._run.awaits_approach:
            self._run.result, self._held_since = Result.PENDING, now
            self._settle(now)

    def offer(self, trajectory: StampedTrajectory | Unreadable, now: int) -> None:
        """It waits for the report with its stamp, unless that came first."""
        self._inbox.add(trajectory)
        self._settle(now)

    def hear(self, report: GeneratorReport, now: int) -> None:
        if self._inbox.is_refusal(report):
            self._may_approach = False
        self._inbox.hear(report)
        for run in filter(None, (self._next, self._run)):
            run.hear(report)
            if run.result.is_open and not run.is_whole:
                if report.run != run.identity:
                    state = str(report.state).replace("_", " ")
                    self._fail(
                        run,
                        report.reason or f"the generator has dropped the run, and is {state}",
                    )
                elif report.state is GeneratorState.STOPPED:
                    self._fail(
                        run, report.reason or run.reason or "the generator has stopped the run"
                    )
                elif report.state is GeneratorState.FINISHED:
                    run.is_whole = True
        if report.run != NO_RUN and report.run not in self._heard_of:
            self._heard_of.append(report.run)
            self._open(report, now)
        self._has_heard_since_enabling = True
        self._settle(now)

    def refuse(self, reason: str) -> None:
        """A report could not be read. The end of a motion that was good is still played."""
        if self._run is None or not self._run.result.is_open:
            self._run = Run(GeneratorReport(GeneratorState.IDLE), self._settings)
        if not self._run.is_whole:
            self._fail(self._run, reason)

    def gripper_answered(self, command: GripperCommand, failure: str, is_stalled: bool) -> None:
        """The gripper's action has ended, with "" or with what went wrong."""
        if self._gripping and self._gripping.command is command:
            self._gripping.answer(failure, is_stalled)

    def tick(self, now: int) -> None:
        if now < self._now:
            self._stream.abandon()
            self.disable("the clock jumped back")
        self._now = now
        try:
            self._watch_arm(now)
            self._settle(now)
            run = self._run
            if run and run.result.is_open and not self._must_hold(run, now) and run.traversal:
                self._move(run, run.traversal, now)
        except TrackingError as error:
            self.disable(f"{error}; is the controller active?")
            self._stream.abandon()
        except EsgpError as error:
            self._fail(self._run, str(error))

    def _state(self) -> tuple[ExecutorState, str]:
        run = self._run
        if self._disabled_because:
            return ExecutorState.DISABLED, self._disabled_because
        if run and run.result is Result.FAILED:
            return ExecutorState.HOLDING, run.reason
        if run is None or run.result is Result.SUCCEEDED:
            return ExecutorState.READY, self.joints.fault()
        if self._hold or run.awaits_approach:
            return ExecutorState.HOLDING, self._hold or run.reason
        if run.result is Result.PENDING:
            return ExecutorState.READY, ""
        if self._stream.stalled_for > _NOTICED_STALL:
            return ExecutorState.MOVING, _PAUSED
        return ExecutorState.MOVING, "it waits for the gripper" if self._gripping else ""

    def _open(self, report: GeneratorReport, now: int) -> None:
        run, age = Run(report, self._settings), (now - report.run) / 1e9
        # A plan takes time to make.
        max_age, patience = self._settings.max_age, min((now - self._enabled_at) / 1e9, _PLANNING)
        patience *= report.state is GeneratorState.PLAYING
        if self._next:
            self._fail(self._next, "a later run has replaced it")
        if self._run and self._run.awaits_approach:
            self._fail(self._run, "a later run has replaced it")
        if self._run and self._run.result.is_open:
            self._next = run
        else:
            self._begin(run, now)
        if self._disabled_because:
            self._fail(run, f"the executor is disabled: {self._disabled_because}")
        elif not -max_age <= age <= max_age + patience:
            doubt = "is the generator short of processor time, or on another clock?"
            self._fail(run, f"the run is stale: it is {age:.3g} s old; {doubt}")
        # The clocks may differ a little, so they decide only if the reports' order cannot.
        elif report.run < self._enabled_at and not self._has_heard_since_enabling:
            self._fail(run, "the run began before the executor was enabled")

    def _begin(self, run: Run, now: int) -> None:
        self._run, self._next, self._gripping = run, None, None
        self._hold, self._held_since = "", now

    def _settle(self, now: int) -> None:
        """Take what the inbox has, and decide whether the arm can play a pending run."""
        if self._next and not (self._run and self._run.result.is_open):
            self._begin(self._next, now)
        latest = self._next or self._run
        if latest is None or not latest.result.is_open or self.joints.is_silent:
            return
        try:
            self._inbox.deliver(latest, self._arm, now)
            is_free = latest is self._run and self._stream.is_at_rest and not self.joints.fault()
            if latest.result is Result.PENDING and latest.route and is_free and not latest.doubt:
                if latest.route.gripper:
                    self._check_gripper()
                self._trail.rest_at(self._rest_pose())
                with latest.attempt():
                    latest.prepare(self._rest_pose(), self._trail, self._may_approach)
                    self._may_approach = False
        except EsgpError as error:
            self._fail(latest, str(error))

    def _arm(self, report: GeneratorReport) -> Arm:
        return Arm(self.joints.chain, self._settings, report, self._rest_pose())

    def _rest_pose(self) -> Array:
        return self._stream.rest_pose(self.joints.positions)

    def _watch_arm(self, now: int) -> None:
        stream = self._stream
        if self.joints.fault():
            return
        pose = self.joints.positions(stream.pose if stream.is_at_rest else self._trail.end)
        if stream.is_at_rest:
            self._trail.rest_at(pose)
        else:
            self._trail.extend(pose)
        try:
            stream.observe(self.joints.stamp, pose)
        finally:
            self._note_progress()
        if not (self._run and self._run.result.is_open):
            stream.note_idle()
        if stream.stalled_for > self._settings.max_stall:
            raise TrackingError(f"the arm has made no progress for {self._settings.max_stall:g} s")

    def _must_hold(self, run: Run, now: int) -> bool:
        """Brake for what may pass. Raises once it has lasted too long."""
        settings, hold = self._settings, self.joints.fault() or self._inbox.fault(run)
        waited = (now - self._held_since) / 1e9
        self._hold = hold
        if run.awaits_approach and waited > settings.max_stall:
            raise EsgpError(run.reason)
        if hold and waited > settings.max_hold:
            raise EsgpError(hold)
        if run.route is None and waited > settings.max_hold:
            raise EsgpError("the run's trajectory did not arrive")
        if hold:
            self._brake()
        elif run.result is Result.RUNNING and not run.awaits_approach:
            self._held_since = now
            return False
        return True

    def _move(self, run: Run, way: Traversal, now: int) -> None:
        stream, command = self._stream, None
        way.check_approach()
        try:
            command = way.go_on(stream, now)
        except EsgpError:
            # The arm's own speed may be to blame, so the route is judged again from rest.
            self._brake()
        if stream.is_at_rest and not self._grips(run, way, now / 1e9):
            if way.is_done and (run.is_whole or not run.is_live):
                run.result = Result.SUCCEEDED
            elif stream.can_start:
                with run.attempt():
                    command = way.set_off(stream, self._rest_pose(), now)
        if command:
            self._send(command)

    def _grips(self, run: Run, way: Traversal, seconds: float) -> bool:
        """Work the gripper, and say whether the arm must wait for it."""
        measured, settings = self.joints.others(way.route.gripper), self._settings
        if self._gripping and self._gripping.is_over(seconds, measured):
            self._gripped, self._gripping, self._unfinished_grip = self._gripping, None, None
        opening = self._gripped.opening(way.route.gripper, measured) if self._gripped else measured
        if self._unfinished_grip:
            cancelled = self._unfinished_grip.cancelled_opening(way.route)
            opening = opening if cancelled is None else cancelled
        # A forecast only guesses at a grip. The hand must have been seen to make it.
        known = (
            (run.stamp - way.route.origin) / 1e9 if run.is_live and not run.is_whole else math.inf
        )
        if not self._gripping and (grip := way.due_grip(self._rest_pose(), opening, known)):
            timeout, is_action = settings.gripper_timeout, bool(settings.gripper_action)
            self._gripping = GripperMove(
                grip.command, seconds, measured, timeout, is_action, self._unfinished_grip
            )
            self._send(grip.command)
        return self._gripping is not None

    def _fail(self, run: Run | None, reason: str) -> None:
        if run is self._run:
            self._unfinished_grip, self._gripping = self._gripping or self._unfinished_grip, None
            self._brake()
        if run and run.result.is_open:
            run.result, run.reason, self._may_approach = Result.FAILED, reason, False
            if run is self._next:
                self._next = None

    def _brake(self) -> None:
        # With no readings the link may be down, and a command that came late would be a jump.
        if self.joints.is_silent and not self._disabled_because:
            return
        if command := self._stream.brake():
            self._send(command)
        self._note_progress()

    def _note_progress(self) -> None:
        if self._run and self._run.traversal:
            self._run.traversal.follow(self._stream)
