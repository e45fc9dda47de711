"""The generator's state machine for skills with a partner, whose motion begins each run."""

import math
import time
from collections.abc import Callable
from dataclasses import replace

from esgp_ros.arrays import finite_array
from esgp_ros.errors import EsgpError
from esgp_ros.geometry.space import Space
from esgp_ros.imitation.library import SkillLibrary
from esgp_ros.live import taught
from esgp_ros.live.follower import Follower
from esgp_ros.live.follower_settings import FollowSettings, SteeringSettings
from esgp_ros.live.live_motion import LiveMotion
from esgp_ros.live.partner import as_part, parts_of
from esgp_ros.live.playback import Playback
from esgp_ros.live.reports import ExecutorReport
from esgp_ros.live.request import Request
from esgp_ros.live.response import Response
from esgp_ros.live.scene import Scene
from esgp_ros.live.stamped_motion import StampedMotion
from esgp_ros.live.stream import Reading
from esgp_ros.live.timeline import Timeline


class Responder(Follower):
    """`observe` takes the partner's points, from `source`, and `observe_robot` the robot's."""

    def __init__(
        self,
        library: SkillLibrary,
        settings: FollowSettings,
        steering: SteeringSettings,
        source: str,
        timeline: Timeline,
        now: Callable[[], int],
        steady_clock: Callable[[], float] = time.monotonic,
        scene: Scene | None = None,
    ) -> None:
        if settings.mode not in ("auto", "follow"):
            raise EsgpError(f"with a partner the mode is follow, and cannot be {settings.mode}")
        settings = replace(settings, mode="follow", max_pause=settings.max_wait)
        super().__init__(library, settings, steering, source, timeline, now, steady_clock, scene)
        self._may_be_robot = False
        self._robot: Reading | None = None
        self._response: Response | None = None
        self._has_executor = False
        self.steer(steering)

    @staticmethod
    def check(library: SkillLibrary) -> None:
        if library.observed_space == library.space:
            raise EsgpError("partner is set, but these skills were taught with none")

    @property
    def robot_space(self) -> Space:
        """The robot's part of the skills' space."""
        library = self.observer.library
        return parts_of(library.space, library.observed_space.names).robot

    @property
    def output(self) -> StampedMotion | None:
        """The robot's part of the latest forecast."""
        motion, response = self._motion, self._response
        robot = self._robot
        # New skills may be of other joints than the last reading was.
        if not (
            motion and motion.forecast and robot and robot.space.names == self.robot_space.names
        ):
            return None
        if response is None or response.motion is not motion:
            radius, arm = self._settings.rest_radius, self._executor.joints
            response = self._response = Response(motion, robot.space, radius, arm)
        if response.output is None or response.output.time != motion.forecast.time:
            if self._run:
                response.go_on()
            else:
                response.start(robot.point, self._reach(motion, response.space))
        return response.output

    def observe(self, reading: Reading) -> None:
        super().observe(as_part(reading, self.observer.space))

    def observe_robot(self, reading: Reading) -> None:
        finite_array(reading.point, "a point", (None,))
        self._robot = as_part(reading, self.robot_space)

    def hear(self, report: ExecutorReport) -> None:
        self._has_executor = True
        super().hear(report)

    def _reach(self, motion: LiveMotion, space: Space) -> float:
        """A longer way to the robot's part is the executor's, which keeps to known ground."""
        near = 3 * self._settings.min_travel + taught.start_scatter(motion.library, space)
        return near if self._has_executor else math.inf

    def _set_off(self, motion: LiveMotion) -> None:
        robot, latest = self._robot, motion.session.time
        if robot and abs(latest - robot.time) <= self._settings.stale_after:
            super()._set_off(motion)
        else:
            self._abandon("the robot's place is not known; is its source heard, and on one clock?")

    def _next_playback(self, has_executor: bool) -> Playback:
        raise EsgpError("these skills answer a partner, so they begin when the partner moves")

    def _adopt(self, request: Request) -> None:
        if request.goal is not None or replace(request.settings, skill="") != SteeringSettings():
            raise EsgpError(
                "a response takes its aim and pace from the partner, so it cannot be steered"
            )
        super()._adopt(request)
