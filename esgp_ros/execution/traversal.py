"""The arm's way through one run: to its start, then along its route, with a stop for each grip."""

import math

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpError
from esgp_ros.execution.arm import FADE, Arm
from esgp_ros.execution.command import Command
from esgp_ros.execution.gripper import Grip, next_grip
from esgp_ros.execution.joint_path import JointPath
from esgp_ros.execution.route import Route
from esgp_ros.execution.stream import HORIZON, CommandStream
from esgp_ros.execution.trail import Trail

# An arm that has fallen behind a live demonstrator may go this much faster than they did.
_CATCH_UP = 1.5
# Seconds of a route that are solved at a time, once the arm is on it.
_WINDOW = 2.5
# Metres within which the arm is at a place, and radians beyond which it has left its path.
_THERE, _STRAYED = 0.002, 0.05
_EPSILON = 1e-6


class Traversal:
    """From the joints at `pose`. Making one raises if the arm cannot play the route.

    A hand's `head_start` lengthens the straight move to the start only if there is no way back.

    Attributes:
        route: may be replaced, and the arm then fades into the new one.
        gap: metres of the way to the start that are a straight line.
    """

    def __init__(
        self,
        arm: Arm,
        route: Route,
        is_live: bool,
        pose: Array,
        trail: Trail,
        max_approach: float,
        head_start: float,
    ) -> None:
        self._arm, self._is_live = arm, is_live
        start, space, reach = route.points[0], route.space, max_approach + head_start
        self._approach: list[JointPath] = []
        if arm.distance(pose[None], start, space)[0] > max_approach:
            way = trail.way_back(pose, arm.distance(trail.poses, start, space), reach)
            if way is not None:
                self._approach, pose = [arm.through(way)], way[-1]
        self.gap = float(arm.distance(pose[None], start, space)[0])
        if self.gap > (reach if is_live else _THERE):
            self._approach.append(arm.straight(pose, start, space))
            pose = self._approach[-1].poses[-1]
        elif self.gap > _THERE:
            # To stop at the start would leave the arm further behind the person.
            route = arm.led_in(route, pose)
        self.check_approach()
        self.route = self._solved_for = route
        self._phase = route.start
        self._path = self._solved(route.start, pose, seconds=_WINDOW if is_live else math.inf)
        self._leg: JointPath | None = None
        self._opening: Array | None = None
        self._gripped_until = self._corrected_at = -math.inf

    @property
    def elapsed(self) -> float:
        """The phase from which a new run could go on: a grip that has begun counts as made."""
        has_begun = self._phase > self.route.start
        return max(self._phase * has_begun, self._gripped_until, 0.0)

    @property
    def is_done(self) -> bool:
        """Whether an arm at rest has nothing left to do on the route as it now is."""
        is_last = not self._approach and not self._is_outdated(self._phase)
        return is_last and self._phase >= self._path.end - _EPSILON and self._next_grip() is None

    def check_approach(self) -> None:
        """Raises if an obstacle is in the way to the start."""
        for leg in self._approach:
            self._arm.check_clear(leg)

    def follow(self, stream: CommandStream) -> None:
        """Note how far the arm has come."""
        if self._leg is not None and not self._approach:
            self._phase = stream.phase

    def due_grip(self, pose: Array, measured: Array | None, known_until: float) -> Grip | None:
        """The grip at which the arm, being at rest, has arrived. It is then taken as made.

        `measured` is the gripper's opening. Beyond the phase `known_until`, grips are guesses.
        """
        route = self.route
        if self._approach or not route.gripper:
            return None
        if self._opening is None:
            self._opening = route.openings[0] if measured is None else measured
        grip = self._next_grip()
        if grip is None or grip.phase > self._phase + _EPSILON or grip.until > known_until:
            return None
        # A route that has just changed may have left the arm beside the place.
        [place] = route.at(np.array([grip.phase]))
        is_beside = self._arm.distance(pose[None], place, route.space)[0] > _THERE
        if is_beside and self._corrected_at != grip.phase and not self._is_live:
            self._approach = [self._arm.straight(pose, place, route.space)]
            self._phase = self._corrected_at = grip.phase
            self._adopt(self._solved(grip.phase, self._approach[0].poses[-1]))
            return None
        self._opening, self._gripped_until = grip.command.positions, grip.until
        return grip

    def set_off(self, stream: CommandStream, pose: Array, now: int) -> Command | None:
        """The command with which the arm leaves its rest at `pose`, if it has anywhere to go."""
        leg = self._approach[0] if self._approach else self._path
        phase = self._phase if not self._approach else stream.phase if leg is self._leg else 0.0
        stray = np.abs(leg.at(phase) - pose).max()
        if stray > _STRAYED:
            raise EsgpError("the arm has been moved off its path")
        if self._approach and phase >= leg.end - _EPSILON:
            self._approach, self._leg = self._approach[1:], None
            return None
        if self._approach and stray > _EPSILON:
            leg = self._approach[0] = self._arm.rejoined(leg, phase, pose)
        elif not self._approach and (stray > _EPSILON or self._is_outdated(phase)):
            leg = self._adopt(self._solved(phase, pose, now=now))
        if (until := self._until(leg)) <= phase + _EPSILON:
            return None
        self._leg = leg
        return stream.start(leg, phase, until)

    def go_on(self, stream: CommandStream, now: int) -> Command | None:
        """The command that replaces the one under way, if it is time for one."""
        junction, leg = stream.junction(), self._leg
        if junction is None or leg is None:
            return None
        if not self._approach and self._is_outdated(junction.phase):
            leg = self._solved(junction.phase, junction.pose, leg.at(junction.phase, 1), now)
        command = stream.replace(junction, leg, self._until(leg))
        if command and leg is not self._leg:
            self._leg = self._adopt(leg)
        return command

    def _is_outdated(self, phase: float) -> bool:
        is_short = self._path.end < min(self.route.end, phase + 1.5 * HORIZON)
        return is_short or self.route is not self._solved_for

    def _solved(
        self,
        phase: float,
        pose: Array,
        slope: Array | None = None,
        now: int | None = None,
        seconds: float = _WINDOW,
    ) -> JointPath:
        route, top_pace = self.route, 1.0
        if self._is_live and now is not None:
            behind = (now - route.origin) / 1e9 + FADE / 2 - phase
            top_pace = min(max(1 + behind / HORIZON, 1 / _CATCH_UP), _CATCH_UP)
        phases = route.phases_between(phase, max(min(route.end, phase + seconds), phase + FADE))
        poses = self._arm.solve(route, phases, pose, self._is_live)
        path = self._arm.path(phases, poses, pose, slope, top_pace)
        if self._is_live:
            self._arm.check_clear(path)
        return path

    def _adopt(self, path: JointPath) -> JointPath:
        self._path, self._solved_for = path, self.route
        return path

    def _until(self, leg: JointPath) -> float:
        grip = None if self._approach else self._next_grip()
        return min(grip.phase, leg.end) if grip else leg.end

    def _next_grip(self) -> Grip | None:
        if self._opening is None:
            return None
        return next_grip(self.route, self._gripped_until, self._opening, self._arm.strokes)
