"""The learner node: demonstrations in, skills out."""

import time
from array import array
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.callback_groups import MutuallyExclusiveCallbackGroup, ReentrantCallbackGroup
from rclpy.task import Future
from std_msgs.msg import UInt8MultiArray
from std_srvs.srv import Trigger

from esgp_ros.errors import EsgpError
from esgp_ros.imitation.library import SkillLibrary
from esgp_ros.imitation.settings import SkillSettings
from esgp_ros.live.learner_settings import LearnerSettings
from esgp_ros.live.objects import ObjectSettings
from esgp_ros.live.segmentation import CutSettings
from esgp_ros.live.stream import Reading
from esgp_ros.live.teaching_session import TeachingSession
from esgp_ros.nodes.common import qos
from esgp_ros.nodes.common.background_fit import BackgroundFit
from esgp_ros.nodes.common.base import EsgpNode, run_node
from esgp_ros.nodes.common.object_input import ObjectInput
from esgp_ros.nodes.common.paired_source import PairedSource
from esgp_ros.nodes.conversions.status_messages import to_executor_report

# Seconds of silence after which a motion is saved, as when the hand leaves the cameras' view.
_SILENCE = 3.0
# A service call can overtake points that were sent before it. It looks for them in windows of
# this many seconds, for as long as they come faster than real time, up to a limit.
_WINDOW = 0.25
_MAX_WINDOWS = 20
_OF_ONE_SKILL = ("rhythmic", "latent_input")


class Learner(EsgpNode):
    def __init__(self, **options: Any) -> None:
        super().__init__("learner", **options)
        self._session = session = TeachingSession(
            self.declare(LearnerSettings, ["skill"], self._select),
            learning=self.declare(SkillSettings, _OF_ONE_SKILL, self._retune),
            cutting=(cutting := self.declare(CutSettings)),
            log=self.get_logger(),
        )
        self._heard_at: float | None = None
        self._fit: BackgroundFit | None = None
        self._published: SkillLibrary | None = None
        self._waiting: list[tuple[float, Any]] = []

        self._skills = self.advertise(UInt8MultiArray, "skills", qos.latched())
        skills = list((session.teaching.library or {}).values())
        observed = skills[0].settings.observed if skills else ()
        self._source = PairedSource(
            self, lambda: session.recorder.stream.wanted, observed, self._observe, cutting.max_gap
        )
        self._retune(session.learning)
        objects = self.declare(ObjectSettings, ["objects"], self._name_objects)
        self._objects = ObjectInput(self, self._source.robot, objects.object_timeout)
        session.seen = self._objects.seen
        self._name_objects(objects)
        self.listen(
            DiagnosticStatus, "executor/status", self._on_executor, qos.sensor(1), watched=False
        )
        # A request waits in a group of its own, so points flow meanwhile. Requests about a take
        # keep their order, and a fit holds up none of them.
        in_turn = MutuallyExclusiveCallbackGroup()
        self._serve_in(in_turn, "~/start", self._start)
        self._serve_in(in_turn, "~/stop", self._stop)
        self._serve_in(in_turn, "~/discard", self._discard)
        self._serve_in(ReentrantCallbackGroup(), "~/train", self._train)
        self.every(0.05, self._tick, steady=True)
        self._publish()
        self.get_logger().info(
            f"teaching {session.skill!r} in {session.teaching.model}; "
            f"demonstrations so far: {session.count}"
        )

    def describe(self) -> tuple[str, dict[str, object]]:
        session = self._session
        idle = "training" if self._fit else "idle"
        return "recording" if session.recorder.is_recording else idle, {
            "skill": session.skill,
            "demonstrations": session.count,
            "model": session.teaching.model,
        }

    def destroy_node(self) -> None:
        """Ctrl-C must not cost the take that was shown just before it."""
        try:
            self._session.close()
        except EsgpError as error:
            self.get_logger().warning(str(error))
        super().destroy_node()

    def _serve_in(self, group: Any, name: str, handler: Callable[[], Awaitable[str]]) -> None:
        async def respond(_: Any, response: Any) -> Any:
            with self.guard(name, response):
                response.message = await handler()
                response.success = True
            return response

        self.create_service(Trigger, name, respond, callback_group=group)

    def _select(self, settings: LearnerSettings) -> None:
        self._source.drain()
        self._session.select(settings.skill)
        self._objects.listen(self._session.objects)

    def _name_objects(self, settings: ObjectSettings) -> None:
        if settings.objects and self._source.observed:
            raise EsgpError("a skill follows objects or answers a partner; set only one of the two")
        self._objects.listen(settings.objects)
        self._session.named_objects = settings.objects
        self._objects.listen(self._session.objects)

    def _retune(self, settings: SkillSettings) -> None:
        observed = self._source.observed or settings.observed
        self._session.learning = replace(settings, observed=observed)

    def _observe(self, reading: Reading) -> None:
        self._heard_at = time.monotonic()
        self._objects.drain()
        self._session.observe(reading)

    def _on_executor(self, status: Any) -> None:
        # Points that were sent before this status may be the end of a take.
        self._source.drain()
        is_robot = bool(self._source.observed) or self._source.robot.topic == "tool_pose"
        self._session.hear(to_executor_report(status), is_robot)

    async def _start(self) -> str:
        self._source.drain()
        return self._session.start()

    async def _stop(self) -> str:
        await self._catch_up()
        return self._session.stop()

    async def _discard(self) -> str:
        await self._catch_up()
        return self._session.discard()

    async def _train(self) -> str:
        self._session.prepare_to_train(is_streaming=await self._catch_up())
        # A fit that is under way lacks what has been shown since it began.
        while self._fit:
            await self._fit.outcome
        fit = self._begin_fit()
        success, report = await fit.outcome if fit else (True, "up to date")
        # A fit that another writer overtook has asked for the next.
        if success and not report:
            return await self._train()
        if not success:
            raise EsgpError(report)
        return str(report)

    def _begin_fit(self) -> BackgroundFit | None:
        training_sets = self._session.training_sets()
        self._publish()
        if training_sets:
            self.get_logger().info(f"learning {', '.join(repr(one.name) for one in training_sets)}")
            self._fit = BackgroundFit(training_sets, Future(executor=self.executor))
        return self._fit

    def _tick(self) -> None:
        now = time.monotonic()
        while self._waiting and self._waiting[0][0] <= now:
            self._waiting.pop(0)[1].set_result(None)
        if self._fit and not self._fit.is_alive():
            fit, self._fit = self._fit, None
            fit.outcome.set_result(self._adopt(fit))
        if self._session.wants_training and not self._fit:
            self._begin_fit()
        if self._heard_at and now - self._heard_at > _SILENCE and not self._source.drain():
            self._heard_at = None
            self._session.save_pending()

    def _adopt(self, fit: BackgroundFit) -> tuple[bool, str]:
        """Whether all went well, and the reports. There are none if a skill needs another fit."""
        replies = []
        for training in fit.training_sets:
            replies.append(reply := Trigger.Response(success=True))
            with self.guard("the old model stays", reply):
                if isinstance(skill := fit.results[training.name], Exception):
                    raise skill
                reply.message = self._session.adopt(training, skill)
                self._publish()
                self.get_logger().info(reply.message or "another writer changed the model")
        reports, success = [one.message for one in replies], all(one.success for one in replies)
        return success, "" if success and not all(reports) else "\n".join(filter(None, reports))

    def _publish(self) -> None:
        library = self._session.teaching.library
        if library and library is not self._published:
            self._skills.publish(UInt8MultiArray(data=array("B", library.to_bytes())))
            self._published = library
            self._objects.listen(self._session.objects)

    async def _catch_up(self) -> bool:
        """Take in the points that were sent before this call. Returns whether more are coming."""
        stream = self._session.recorder.stream
        self._source.drain()
        for _ in range(_MAX_WINDOWS):
            before, began = stream.latest, time.monotonic()
            self._waiting.append((began + _WINDOW, window := Future(executor=self.executor)))
            await window
            self._source.drain()
            self._objects.drain()
            if stream.latest is before:
                return False
            advance = stream.latest.time - before.time if before and stream.latest else -1.0
            if 0 <= advance < 2 * (time.monotonic() - began):
                break
        return True


def main() -> int:
    return run_node(Learner)
