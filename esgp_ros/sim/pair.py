"""The generator's and the executor's state machines, joined in one process as in a graph."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial

from esgp_ros.errors import EsgpError
from esgp_ros.execution.state_machine import Execution
from esgp_ros.geometry.space import Space
from esgp_ros.imitation.library import SkillLibrary
from esgp_ros.live.follower import Follower
from esgp_ros.live.follower_settings import FollowSettings, SteeringSettings
from esgp_ros.live.playback import Playback
from esgp_ros.live.reports import StampedTrajectory
from esgp_ros.live.responder import Responder
from esgp_ros.live.stamped_motion import StampedMotion
from esgp_ros.live.stream import Reading
from esgp_ros.live.timeline import Timeline


class Pair:
    """`now` gives the time in nanoseconds, by which silence is measured too.

    Attributes:
        is_linked: whether their messages reach each other.
    """

    def __init__(
        self,
        library: SkillLibrary,
        settings: FollowSettings,
        source: str,
        execution: Execution,
        now: Callable[[], int],
    ) -> None:
        self.execution, self.timeline, self.is_linked = execution, Timeline(), True
        self._now = now
        self._published: StampedMotion | None = None
        kind = Follower if library.observed_space == library.space else Responder
        self._new_follower = partial(
            kind, library, settings, SteeringSettings(), source, self.timeline, now
        )
        self.restart_generator()

    def restart_generator(self) -> None:
        self.follower = self._new_follower(lambda: self._now() / 1e9)

    def tick(self, readings: Iterable[Reading] = ()) -> None:
        """As between the nodes, the executor's tick comes before this frame's forecast."""
        self.execution.tick(self._now())
        self._tell_generator()
        self.follower.tick()
        for reading in readings:
            with suppress(EsgpError):
                self.follower.observe(reading)
        self._tell_executor()

    def run(self) -> Playback:
        """The generator's `~/run`. Raises if it is refused at once."""
        self._tell_generator()
        try:
            playback = self.follower.run(has_executor=True)
        finally:
            self._tell_executor()
        self._tell_generator()
        playback.verdict()
        return playback

    def _tell_generator(self) -> None:
        if self.is_linked:
            self.follower.hear(self.execution.report)

    def _tell_executor(self) -> None:
        output, report, now = self.follower.output, self.follower.report, self._now()
        is_due = output is not self._published or self.follower.is_unheard
        self._published = output
        if not self.is_linked:
            return
        for part in _parts(output, report.stamp) if output and is_due else ():
            self.execution.offer(part, now)
        self.execution.hear(report, now)


def _parts(output: StampedMotion, stamp: int) -> list[StampedTrajectory]:
    """What `trajectory` and `trajectory/joints` carry."""
    space = output.space
    parts = [
        (columns, (Space.pose if len(columns) > 3 else Space.position)(space.frame))
        for columns in output.markers[:1]
    ]
    if output.joints:
        parts.append((output.joints, Space.joints([space.names[at] for at in output.joints])))
    times = output.motion.times
    return [
        StampedTrajectory(stamp, times, output.points[:, columns], own) for columns, own in parts
    ]
