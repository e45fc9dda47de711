"""The generator node: the first points of a motion in, the rest of it out."""

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus
from std_msgs.msg import UInt8MultiArray

from esgp_ros.errors import EsgpError
from esgp_ros.geometry.space import Space
from esgp_ros.imitation.library import SkillLibrary
from esgp_ros.live.follower import Follower
from esgp_ros.live.follower_settings import FollowSettings, SteeringSettings
from esgp_ros.live.partner import as_sensed
from esgp_ros.live.reports import GeneratorState
from esgp_ros.live.responder import Responder
from esgp_ros.live.stamped_motion import StampedMotion
from esgp_ros.live.timeline import NANOSECONDS
from esgp_ros.nodes.common import qos
from esgp_ros.nodes.common.base import EsgpNode, run_node
from esgp_ros.nodes.common.early_points import EarlyPoints
from esgp_ros.nodes.common.generator_outputs import Outputs
from esgp_ros.nodes.common.goal_input import GoalInput
from esgp_ros.nodes.common.lag import Lag
from esgp_ros.nodes.common.scene_input import SceneInput
from esgp_ros.nodes.common.sources import Source
from esgp_ros.nodes.conversions import status_messages
from esgp_ros.settings import Settings, setting

# A longer queue would only make the outputs late.
_QUEUE = 512
_RATE_WITH_NO_SKILL = 20.0
_BUSY = (GeneratorState.WARMING_UP, GeneratorState.FOLLOWING, GeneratorState.PLAYING)
_LEVELS = {
    GeneratorState.STALE: DiagnosticStatus.STALE,
    GeneratorState.UNFAMILIAR: DiagnosticStatus.WARN,
}
# Seconds between previews and between repeats of a lost plan, and for an executor to decide.
_REPEAT, _PATIENCE = 0.25, 15.0


@dataclass(frozen=True)
class GeneratorSettings(Settings):
    model: str = setting("", "a .esgp file or a library's folder; the skills topic replaces it")


class Generator(EsgpNode):
    def __init__(self, **options: Any) -> None:
        super().__init__("generator", **options)
        model = self.declare(GeneratorSettings).model
        self._settings = self.declare(FollowSettings)
        self._steering = self.declare(
            SteeringSettings, ["skill", "via", "speed", "horizon"], self._steer
        )
        self._follower: Follower | None = None
        self._early = EarlyPoints(self._settings.max_gap, _QUEUE)
        self._lag = Lag()
        self._loader = ThreadPoolExecutor(max_workers=1)
        self._loading: Future[SkillLibrary] | None = None
        self._published: StampedMotion | None = None
        self._rate, self._ticked_at = _RATE_WITH_NO_SKILL, 0

        self._status = self.advertise(DiagnosticStatus, "~/status")
        self.listen(UInt8MultiArray, "skills", self._on_skills, qos.latched(), watched=False)
        self._source = Source(self, self._robot_space, self._on_source, _QUEUE)
        self._partner = self._source.partner(self._observed_space, self._on_message)
        self._observed = self._partner or self._source
        self._goal = GoalInput(self, self._source, self._on_goal)
        self._surroundings = SceneInput(self, self._source)
        self._outputs = Outputs(self, self._source.timeline)
        self._reports = self.listen(
            DiagnosticStatus, "executor/status", self._on_executor, qos.sensor(16), watched=False
        )
        self._timer = self.every(1 / self._rate, self._tick)
        self.every(_REPEAT, self._repeat, steady=True)
        if model:
            self._use(SkillLibrary.load(Path(model).expanduser())).steer(self._steering)
        self.serve("~/reset", self._reset)
        self.serve_later("~/run", self._run)

    def describe(self) -> tuple[str, dict[str, object]]:
        follower = self._follower
        if follower is None:
            return GeneratorState.NO_SKILL.value, {"tick": self._ticked_at}
        observer, report = follower.observer, follower.report
        figures: dict[str, object] = {"mode": follower.mode, "skills": ", ".join(observer.library)}
        figures |= {"refusals": report.refusals, "reason": report.reason, "tick": self._ticked_at}
        if observer.next_library:
            figures["next skills"] = ", ".join(observer.next_library)
        if follower.output:
            figures |= {**status_messages.generator_values(report), "skill": follower.skill}
            figures |= {f"probability/{name}": p for name, p in follower.probabilities.items()}
        return report.state.value, figures

    def _observed_space(self) -> Space | None:
        space = self._follower.observer.space if self._follower else None
        return as_sensed(space) if space and self._partner else space

    def _robot_space(self) -> Space | None:
        if isinstance(self._follower, Responder):
            return as_sensed(self._follower.robot_space)
        return self._observed_space()

    def _on_skills(self, message: Any) -> None:
        # Points that were sent before these skills are no part of a motion for them.
        self._observed.drain()
        self._collect_skills(wait=True)
        self._loading = self._loader.submit(SkillLibrary.from_bytes, message.data.tobytes())
        self._collect_skills(wait=self._follower is None or self._follower.state not in _BUSY)

    def _collect_skills(self, wait: bool = False) -> None:
        """Loading takes tens of milliseconds a skill, for which a motion must not be held up."""
        if self._loading is None or not (wait or self._loading.done()):
            return
        loading, self._loading = self._loading, None
        with self.guard("the new skills were refused"):
            self._use(loading.result())
            for early in self._early.take():
                with self.guard():
                    self._on_message(early)

    def _use(self, library: SkillLibrary) -> Follower:
        self._surroundings.objects.listen(library.objects)
        if self._follower:
            self._follower.offer(library)
        else:
            kind = Responder if self._partner else Follower
            self._follower = kind(
                library,
                self._settings,
                self._steering,
                self._observed.topic,
                self._source.timeline,
                self.now,
                scene=self._surroundings.scene,
            )
        self.get_logger().info(f"skills: {', '.join(map(repr, library))}")
        return self._follower

    def _on_source(self, message: Any) -> None:
        if not self._partner:
            self._on_message(message)
        elif isinstance(self._follower, Responder) and (reading := self._source.read(message)):
            self._follower.observe_robot(reading)

    def _on_message(self, message: Any) -> None:
        follower = self._follower
        if follower is None:
            self._early.add(message)
        elif reading := self._observed.read(message):
            if self._partner:
                # No further, or a replay that is ahead would show the robot's future.
                self._source.drain(until=self._partner.stamp)
            self._surroundings.objects.drain()
            self._goal.drain()
            self._goal.apply(
                follower, reading.matched_to(self._observed_space() or reading.space).space
            )
            self._lag.count(reading.time)
            follower.observe(reading)
            self._publish()
            if self._lag.is_large and not follower.observer.is_catching_up:
                self._catch_up(follower)

    def _catch_up(self, follower: Follower) -> None:
        # A replay on simulated time must give the same forecasts on any machine.
        if not self.get_parameter("use_sim_time").value:
            with follower.observer.catching_up():
                self._observed.drain()
            self._publish()
        self._lag.clear()

    def _on_goal(self) -> None:
        # A goal that is sent once a run has ended must not be taken for that run's.
        self.drain(self._reports)
        follower = self._follower
        if follower and (follower.observer.space.frame or follower.observer.latest):
            self._goal.apply(follower, follower.observer.space)
            self._publish()

    def _on_executor(self, status: Any) -> None:
        if self._follower:
            self._follower.hear(status_messages.to_executor_report(status))
            self.send_replies()

    def _steer(self, steering: SteeringSettings) -> None:
        if self._follower:
            self._follower.steer(steering)
        self._steering = steering

    def _reset(self) -> str:
        self._observed.drain()
        self._goal.drain()
        self._collect_skills(wait=True)
        self._goal.forget()
        self._early.take()
        if self._follower:
            self._follower.reset()
        self._publish()
        return "the motion and the goal are forgotten"

    def _run(self) -> Callable[[], str | None]:
        self._observed.drain()
        self._goal.drain()
        self._surroundings.drain()
        self.drain(self._reports)
        self._collect_skills(wait=True)
        if self._follower is None:
            raise EsgpError("there is no skill yet; train the learner, or set model")
        has_executor = self.count_publishers(self._reports.topic_name) > 0
        try:
            playback = self._follower.run(has_executor, self._goal.check)
        except EsgpError:
            # The executor should hear of it before the caller can allow another approach.
            self._publish_status()
            raise
        deadline = time.monotonic() + _PATIENCE
        self._publish()
        self._timer.reset()

        def reply() -> str | None:
            if playback.verdict() is None and time.monotonic() > deadline:
                playback.stop()
            return playback.verdict()

        return reply

    def _tick(self) -> None:
        self._ticked_at = self.now()
        self._lag.tick()
        self._collect_skills()
        follower = self._follower
        step = follower.tick() if follower else None
        self._publish()
        if follower and follower.output and step is not None:
            self._outputs.send_setpoint(follower.output, step)
        self._publish_status()
        if follower and follower.observer.library.rate != self._rate:
            self._rate = follower.observer.library.rate
            self._timer.timer_period_ns = round(NANOSECONDS / self._rate)

    def _repeat(self) -> None:
        self.send_replies()
        if follower := self._follower:
            if follower.is_unheard:
                self._published = None
                self._publish()
            if follower.mode == "on_request":
                self._outputs.preview(follower.preview)
            elif reason := follower.report.reason:
                self.get_logger().warning(reason, throttle_duration_sec=5.0)

    def _publish(self) -> None:
        follower = self._follower
        if follower is None or follower.output is self._published:
            return
        self._published = output = follower.output
        if output:
            self._outputs.publish(output)
        self._publish_status()
        if follower.mode != "on_request":
            self._outputs.draw(lambda: output)

    def _publish_status(self) -> None:
        status = self.status()
        status.level = _LEVELS.get(status.message, status.level)
        self._status.publish(status)


def main() -> int:
    return run_node(Generator)
