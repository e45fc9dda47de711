"""The generator's state machine: what begins a run, and what the robot is given to play.

docs/nodes.md draws it. A run begins on request, or with a hand that has really begun to move.
"""

import time
from collections.abc import Callable
from dataclasses import replace

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpError
from esgp_ros.imitation.library import SkillLibrary
from esgp_ros.live.follower_settings import ROBOT_SOURCES, FollowSettings, SteeringSettings
from esgp_ros.live.live_motion import LiveMotion
from esgp_ros.live.objects import SeenObjects
from esgp_ros.live.observer import Awaited, Observer
from esgp_ros.live.outliers import Reason
from esgp_ros.live.planning import is_as_left, on_cue, on_request
from esgp_ros.live.playback import Playback
from esgp_ros.live.reports import ExecutorReport, ExecutorState, GeneratorReport, GeneratorState
from esgp_ros.live.request import Request
from esgp_ros.live.run_record import RunRecord
from esgp_ros.live.scene import Scene
from esgp_ros.live.stamped_motion import StampedMotion
from esgp_ros.live.stream import Reading
from esgp_ros.live.timeline import Timeline


class Follower:
    """Give it each point and each executor's report, and call `tick` at the skills' rate.

    `now` gives the ROS time in nanoseconds. Silence is timed by `steady_clock`, in seconds.
    """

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
        self.check(library)
        self._settings = replace(settings, mode=settings.mode_for(source))
        self.scene = scene or Scene(SeenObjects(timeline), now)
        self.observer = Observer(library, self._settings, Request(steering), self.scene)
        self._may_be_robot = source in ROBOT_SOURCES
        self._timeline, self._now, self._steady_clock = timeline, now, steady_clock
        self._heard_at = steady_clock()
        self._executor = ExecutorReport(ExecutorState.DISABLED)
        self._run = RunRecord(timeline, now)
        self._motion: LiveMotion | None = None
        self._playback: Playback | None = None
        self._stopped: Playback | None = None
        self._stopped_at: Reading | None = None
        self._setpoint: tuple[StampedMotion | None, int] = (None, 0)

    @staticmethod
    def check(library: SkillLibrary) -> None:
        if library.observed_space != library.space:
            raise EsgpError("these skills answer a partner; set partner to the person's topic")

    @property
    def mode(self) -> str:
        return self._settings.mode

    @property
    def output(self) -> StampedMotion | None:
        """The plan that is played, or else the latest forecast."""
        if self._playback:
            return self._playback.stamped
        return self._motion.forecast if self._motion else None

    @property
    def skill(self) -> str:
        """The one that `output` is of."""
        if self._playback:
            return self._playback.skill
        return self._motion.session.skill_name if self._motion else ""

    @property
    def probabilities(self) -> dict[str, float]:
        if self._playback or not self._motion:
            return {self.skill: 1.0}
        return self._motion.session.probabilities

    @property
    def state(self) -> GeneratorState:
        if self._playback:
            return self._playback.state
        return self.observer.state(self._steady_clock() - self._heard_at)

    @property
    def report(self) -> GeneratorReport:
        reason = self._playback.reason if self._playback else self.observer.reason
        report = self._run.report(self.state, self.output)
        return replace(report, obstacles=self.scene.obstacles, reason=reason)

    @property
    def is_unheard(self) -> bool:
        """Whether an executor that has this run lacks the latest plan."""
        is_open = self._executor.run == self._run.identity and self._executor.result.is_open
        return bool(self._playback) and is_open and self._executor.stamp != self.report.stamp

    def reset(self) -> None:
        """Forget the motion and the goal. The next point begins a new motion."""
        self.observer.request = Request(self.observer.request.settings)
        self.observer.restart()
        self._drop_run()
        self._update()

    def offer(self, library: SkillLibrary) -> None:
        """Use these skills from the next motion on, or now if there is none under way."""
        self.check(library)
        self._stopped = None
        self.observer.offer(library, is_finished=self.state is GeneratorState.FINISHED)
        self._update()

    def steer(self, settings: SteeringSettings) -> None:
        """Raises `EsgpError`, and changes nothing, if they cannot be met."""
        self._adopt(replace(self.observer.request, settings=settings))

    def aim(self, goal: Array | None) -> None:
        """Set the goal, a position or a pose, of the skill that is playing or is chosen.

        If there is neither, it is for the skill of the next run. Raises as `steer` does.
        """
        settings = self.observer.request.settings
        skill = self.skill if self.state is GeneratorState.PLAYING else settings.skill
        self._adopt(Request(settings, goal, skill))

    def observe(self, reading: Reading) -> None:
        """Raises `EsgpError` for a malformed point, and warns of one that is rejected."""
        was_accepted, broken = self.observer.observe(reading)
        if was_accepted:
            self._heard_at = self._steady_clock()
        # A plan needs no input, so only a rewound recording ends it.
        if broken == Reason.REWIND:
            self._drop_run()
        self._update()

    def hear(self, report: ExecutorReport) -> None:
        self._executor = report
        if self._playback:
            self._playback.hear(report)
        is_idle = not self._run and self.observer.awaited is not Awaited.PLAYBACK
        # The arm's own motion is never a cue.
        if self._may_be_robot and report.is_moving and is_idle and self.mode != "on_request":
            self.observer.awaited = Awaited.REST
        self._update()

    def tick(self) -> int | None:
        """The step of `output` to send as a setpoint now, if any."""
        if not self._playback:
            self.observer.heed_scene()
            self._update()
        observer, output, step = self.observer, self.output, None
        if self._playback:
            step = self._playback.tick()
        elif output and self.state is GeneratorState.FOLLOWING and self.mode == "follow":
            step = self._setpoint[1] + 1 if output is self._setpoint[0] else 0
            self._setpoint = output, step
            return step if step < len(output.points) else None
        # Points that are meant for skills of another space could never end the old motion.
        elif observer.next_library and observer.next_library.space != observer.library.space:
            observer.clear()
        self._update()
        return step

    def preview(self) -> StampedMotion | None:
        """The plan that is being played, or else that `run` would play now, if there is one."""
        if self.state is GeneratorState.PLAYING:
            return self.output
        try:
            return self._next_playback(has_executor=True).stamped
        except EsgpError:
            return None

    def run(self, has_executor: bool, check: Callable[[], None] = lambda: None) -> Playback:
        """Play a skill from the latest point, or go on with the one that was stopped.

        `check` raises if the caller has a reason of its own to refuse.
        """
        try:
            check()
            self._check_is_free(has_executor)
            self.observer.swap_library()
            playback = self._next_playback(has_executor)
        except EsgpError:
            self._run.refusals += 1
            raise
        self._play(playback, has_executor)
        return playback

    def _check_is_free(self, has_executor: bool) -> None:
        is_playing = self.state is GeneratorState.PLAYING and not self._executor.awaits_approach
        if is_playing or (has_executor and self._executor.state is ExecutorState.MOVING):
            raise EsgpError("a motion is being played; wait for its end, or stop it")

    def _next_playback(self, has_executor: bool) -> Playback:
        observer, time = self.observer, self._timeline.seconds(self._now())
        if observer.latest is None:
            raise EsgpError("no point has been observed yet, so there is nowhere to start from")
        self.scene.check_given(observer.library)
        start = observer.latest._replace(time=time)
        request, stopped = observer.request, self._stopped
        if stopped and request.settings.skill in ("", stopped.skill):
            then, arm = self._stopped_at, self._executor.joints
            if not self._may_be_robot or is_as_left(stopped, then, start, self._settings, arm):
                return stopped.resumed(time)
        executor = self._executor if has_executor else None
        return on_request(observer.library, request, self.scene, start, self._settings, executor)

    def _adopt(self, request: Request) -> None:
        observer, playback = self.observer, self._playback or self._stopped
        request.check(observer.library, observer.space)
        if playback and playback.state is not GeneratorState.FINISHED:
            playback.steer(request)
        observer.steer(request)

    def _update(self) -> None:
        """Make the transitions that the observer and the playback now call for."""
        observer, playback = self.observer, self._playback
        is_over = playback and playback.state is not GeneratorState.PLAYING
        if playback and is_over and observer.awaited is Awaited.PLAYBACK:
            self._stopped = playback if playback.can_resume else None
            self._stopped_at = observer.latest
            observer.awaited = Awaited.REST
            observer.swap_library()
        if observer.motion is not self._motion:
            self._motion, self._playback = observer.motion, None
            self._run.end()
        motion = self._motion
        if motion and self._run and observer.awaited is Awaited.MOVEMENT and not self._playback:
            observer.claim_goal(motion.session.skill_name)
        if motion and not self._run and self.mode != "on_request" and observer.has_set_off:
            self._set_off(motion)
            self._run.head_start = min(motion.travel, 2 * self._settings.min_travel)
        if playback := self._playback:
            self._run.cover(playback.library, observer.space, playback.objects)
        elif motion and self._run and (output := self.output):
            self._run.cover(motion.library, output.space, motion.objects)
            # A forecast keeps in step with a person, so it is not bent round an obstacle.
            if observer.awaited is Awaited.NOTHING and (reason := self.scene.obstruction(output)):
                self._abandon(reason)

    def _set_off(self, motion: LiveMotion) -> None:
        if self.mode != "complete":
            self._stopped = None
            self._run.begin(self.output)
            return
        try:
            self._play(on_cue(motion, self.observer.request, self.scene), has_executor=False)
        except EsgpError as error:
            self._abandon(str(error))

    def _play(self, playback: Playback, has_executor: bool) -> None:
        self._playback, self._stopped = playback, None
        self.observer.awaited, self.observer.reason = Awaited.PLAYBACK, ""
        playback.begin(self._run.begin(playback.stamped), has_executor)
        self._run.cover(playback.library, self.observer.space, playback.objects)
        playback.hear(self._executor)
        self.observer.claim_goal(playback.skill)

    def _abandon(self, reason: str) -> None:
        self.observer.abandon(reason)
        self._motion = None
        self._run.end()

    def _drop_run(self) -> None:
        self._playback = self._stopped = None
        self._run.end()
