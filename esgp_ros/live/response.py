"""The robot's part of one motion with a partner: from where it is, and in step with them."""

import math
from collections import deque
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.geometry import angles
from esgp_ros.geometry.space import Space
from esgp_ros.imitation.forecast import Status
from esgp_ros.imitation.plan import Plan
from esgp_ros.live import taught
from esgp_ros.live.live_motion import LiveMotion
from esgp_ros.live.metric import Metric
from esgp_ros.live.remaining_plan import FADE_SPEED, rows_of, shifted
from esgp_ros.live.stamped_motion import StampedMotion

# Seconds in which a difference between two plans falls by a factor e, and metres left of it.
_FADING, _FADED = 0.2, 0.0005
# A partner who stays within the rest radius for so many seconds is still. A stop that the skill
# expects to last so many more was taught, and any other is a wait.
_STILL, _TAUGHT_STOP = 0.3, 0.5
# The share of a partner's way, or of a gripper's stroke, within which it is at an end.
_NEAR_END = 0.15


class Response:
    """To `motion`, in the channels of `space`. Joints other than the `arm`'s are a gripper.

    Attributes:
        output: the latest trajectory. Each begins where the one before has led by then.
    """

    def __init__(
        self, motion: LiveMotion, space: Space, rest_radius: float, arm: Collection[str]
    ) -> None:
        self.motion, self.space = motion, space
        self.output: StampedMotion | None = None
        whole = motion.library.space
        self._own = [whole.names.index(name) for name in space.names]
        self._theirs = [whole.names.index(name) for name in motion.space.names]
        self._axes = [whole.tangent_names.index(name) for name in space.tangent_names]
        self._period, self._radius = 1 / motion.library.rate, rest_radius
        self._distance = Metric(space, plain=False, wraps=True)
        self._partners_distance = Metric(motion.space, plain=motion.space.is_bare)
        self._arrived = _NEAR_END * taught.least_extent(motion.library, motion.space)
        self._strokes = {
            name: taught.strokes(taught.narrowed(motion.library, name), space, arm)
            for name in motion.library
        }
        self._recent: deque[Array] = deque(maxlen=2 * math.ceil(_STILL / self._period / 2))
        self._familiar_at = motion.point
        self._stopped_at: Array | None = None
        self._during_stop: StampedMotion | None = None

    def start(self, robot: Array | None, reach: float) -> None:
        """Begin anew at the `robot`'s point, if that is within `reach` metres of its part."""
        self.output = None
        target = self._target()
        if robot is not None and self._distance(robot, target.points[0]) <= reach:
            target = self._joined(target, robot)
        self.output = self._stamped(target)

    def go_on(self) -> None:
        """Change to the motion's latest forecast, with no jump."""
        assert self.output
        self.output = self._stamped(self._joined(self._target(), self._rest(self.output).points[0]))

    def _target(self) -> Plan:
        """Where the taught robot would go for this partner, or else where to wait."""
        motion, whole, is_still = self.motion, self.motion.session.plan(), self._is_still()
        is_familiar, motion.is_waiting = whole.status == Status.OK, False
        if is_familiar:
            self._familiar_at = motion.point
        if not (self.output and is_still):
            self._during_stop = None
        elif self._partners_distance(self._familiar_at, motion.point) < 2 * self._radius:
            if is_familiar and (steps := self._steps_of_stop(whole)):
                self._during_stop = self._stamped(self._own_part(whole, steps))
            # A robot that has not made its part must not seem to have finished.
            motion.is_waiting = bool(self._during_stop) or not motion.session.finished
        if not self.output or (is_familiar and not is_still):
            return self._own_part(whole, len(whole.times))
        if self._during_stop:
            return self._rest(self._during_stop)
        return rows_of(self._rest(self.output), np.zeros(1))

    def _steps_of_stop(self, whole: Plan) -> int:
        """How far the takes' robot went on while their partner stopped here. 0 if none did."""
        away = self._partners_distance(whole.points[:, self._theirs], self.motion.point)
        steps = int(np.append(away > 2 * self._radius, True).argmax())
        if self.motion.session.finished or steps == len(away) or self._has_arrived(away):
            return len(away)
        return steps if steps * self._period > _TAUGHT_STOP else 0

    def _has_arrived(self, away: Array) -> bool:
        """Whether the partner is among the takes' ends, with no trip to make before that end.

        The plan leads to a usual end, and so overrates the way left to a near one.
        """
        motion = self.motion
        skill = taught.narrowed(motion.library, motion.session.skill_name)
        is_near = taught.distance_to_end_region(motion.point, skill, motion.space) < self._arrived
        return is_near and bool(away.max() < away[-1] + self._arrived)

    def _own_part(self, whole: Plan, steps: int) -> Plan:
        points = whole.points[:steps, self._own]
        # The estimate of an opening wavers, and a gripper that is nearly closed holds nothing.
        for column, ends in self._strokes[self.motion.session.skill_name].items():
            for end in ends:
                points[np.abs(points[:, column] - end) < _NEAR_END * np.ptp(ends), column] = end
        covariance = whole.covariance[:steps, self._axes][:, :, self._axes]
        return Plan(whole.times[:steps], points, covariance, whole.status)

    def _is_still(self) -> bool:
        """Takes in the partner's latest point. One who creeps on is still only now and then."""
        recent = self._recent
        recent.append(self._partners_distance.coordinates(self.motion.point[None])[0])
        if len(recent) != recent.maxlen:
            return False
        earlier, later = np.reshape(recent, (2, len(recent) // 2, -1)).mean(axis=1)
        if self._stopped_at is None and math.dist(earlier, later) < self._radius / 2:
            self._stopped_at = later
        elif self._stopped_at is not None and math.dist(self._stopped_at, later) > self._radius:
            self._stopped_at = None
            recent.clear()
        return self._stopped_at is not None

    def _joined(self, target: Plan, here: Array) -> Plan:
        """`target`, shifted at first so that it begins `here`."""
        there = target.points[0]
        here = angles.unwrapped_to(here, there, self.space)
        left = [float(self._distance(here, there)) + _FADED]
        while left[-1] >= _FADED:
            left.append(left[-1] - min(left[-1] / _FADING, FADE_SPEED) * self._period)
        plan = rows_of(target, np.arange(max(len(target.times), len(left))))
        shares = np.interp(range(len(plan.times)), range(len(left)), [*left[:-1], 0]) / left[0]
        points = shifted(plan.points, here, there, shares, self.space)
        # The shift, on top of a closing, would squeeze harder than the takes did.
        for column, ends in self._strokes[self.motion.session.skill_name].items():
            points[:, column] = points[:, column].clip(*ends)
        return replace(plan, points=points)

    def _rest(self, earlier: StampedMotion) -> Plan:
        """What is left of it now."""
        assert isinstance(earlier.motion, Plan)
        passed = round((self.motion.session.time - earlier.time) / self._period)
        return rows_of(earlier.motion, np.arange(passed, max(len(earlier.points), passed + 1)))

    def _stamped(self, plan: Plan) -> StampedMotion:
        return StampedMotion(self.motion.session.time, plan, self.space)
