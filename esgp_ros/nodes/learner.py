"""The learner node: demonstrations in, skills out."""

import os
import time
from array import array
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future
from std_msgs.msg import UInt8MultiArray
from std_srvs.srv import Trigger

from esgp_ros.errors import EsgpError
from esgp_ros.imitation.settings import SkillSettings
from esgp_ros.imitation.skill import Skill
from esgp_ros.live.journal import name_for_now
from esgp_ros.live.outliers import Reason
from esgp_ros.live.recorder import Recorder
from esgp_ros.live.segmentation import CutSettings, Episode
from esgp_ros.live.teaching import Teaching
from esgp_ros.nodes.common import qos
from esgp_ros.nodes.common.background_fit import Fit
from esgp_ros.nodes.common.base import EsgpNode, run_node
from esgp_ros.nodes.common.sources import Source
from esgp_ros.settings import Settings, setting

# Seconds of silence that end a motion, as when the hand leaves the cameras' view.
_SILENCE = 3.0
# A service call can overtake points that were sent before it. It looks for them in windows of
# this many seconds, for as long as they come faster than real time, up to a limit.
_WINDOW = 0.2
_MAX_WINDOWS = 25
_OF_ONE_SKILL = ("rhythmic", "latent_input")


@dataclass(frozen=True)
class LearnerSettings(Settings):
    model: str = setting(
        "", "a .esgp file or a library's folder, taught further if it exists; empty makes a folder"
    )
    skill: str = setting("", "the name to record under; empty is the only one there, or 'skill'")
    cut_by_rest: bool = setting(True, "cut by rest and movement, until ~/start is first called")
    train_after: int = setting(
        0, "train after each demonstration, from this many on; 0 waits for ~/train", minimum=0
    )


class Learner(EsgpNode):
    def __init__(self, **options: Any) -> None:
        super().__init__("learner", **options)
        self._settings = self.declare(LearnerSettings, ["skill"], self._rename)
        self._skill_settings = self.declare(SkillSettings, _OF_ONE_SKILL, self._retune)
        self._teaching = Teaching(_model_path(self._settings.model))
        self._skill = self._teaching.skill_name(self._settings.skill)
        self._recorder = Recorder(
            self._teaching.space, self.declare(CutSettings), self._settings.cut_by_rest
        )
        self._heard_at = time.monotonic()
        self._last_outcome = ""
        self._fit: Fit | None = None
        self._train_again = False

        self._skills = self.advertise(UInt8MultiArray, "skills", qos.latched())
        self._source = Source(self, lambda: self._recorder.stream.wanted, self._on_message)
        self.serve("~/start", self._start)
        self.serve("~/stop", self._stop)
        self.serve("~/discard", self._discard)
        # The reply waits for the fit, so this callback must not hold up the others.
        self.create_service(
            Trigger, "~/train", self._on_train, callback_group=ReentrantCallbackGroup()
        )
        self.every(0.05, self._watch, steady=True)
        self._publish()
        self.get_logger().info(
            f"teaching {self._skill!r} in {self._teaching.model}; "
            f"demonstrations so far: {self._teaching.count(self._skill)}"
        )

    def describe(self) -> tuple[str, dict[str, object]]:
        state = "recording" if self._recorder.is_recording else "training" if self._fit else "idle"
        return state, {
            "skill": self._skill,
            "demonstrations": self._teaching.count(self._skill),
            "model": self._teaching.model,
        }

    def _rename(self, settings: LearnerSettings) -> None:
        name = self._teaching.skill_name(settings.skill)
        if not self._recorder.is_started:
            self._end_silent_motion()
        self._skill = name

    def _retune(self, settings: SkillSettings) -> None:
        self._skill_settings = settings

    def _on_message(self, message: Any) -> None:
        if reading := self._source.read(message):
            self._heard_at = time.monotonic()
            self._keep(self._recorder.observe(reading))

    def _keep(self, episodes: list[Episode]) -> None:
        for demonstration, reason in episodes:
            seconds = demonstration.times[-1]
            asked_for = self._skill_settings.rhythmic or not self._recorder.by_rest
            if reason == Reason.TOO_LONG and not asked_for:
                raise EsgpError(f"a motion went on for {seconds:.0f} s, and was not kept")
            self._teaching.add(self._skill, demonstration, self._skill_settings)
            count = self._teaching.count(self._skill)
            self._last_outcome = f"demonstration {count} of {self._skill!r} took {seconds:.1f} s"
            if reason in (Reason.REST, Reason.END):
                self.get_logger().info(self._last_outcome)
            else:
                self._last_outcome += f"; it ended because {reason}, and ~/discard takes it back"
                self.get_logger().warning(self._last_outcome)
            self._train_again |= 0 < self._settings.train_after <= count

    def _start(self) -> str:
        self._source.drain()
        self._recorder.start()
        self._last_outcome = ""
        return f"recording a demonstration of {self._skill!r}"

    def _stop(self) -> str:
        self._catch_up()
        episodes = self._recorder.stop()
        self._keep(episodes)
        outcome, self._last_outcome = self._last_outcome, ""
        if not outcome or (self._recorder.by_rest and not episodes):
            raise EsgpError("nothing was recorded: call ~/start, and check that points arrive")
        return outcome

    def _discard(self) -> str:
        if not self._recorder.is_started:
            self._end_silent_motion()
        if self._recorder.is_started:
            self._catch_up()
            self._recorder.abandon()
            return "discarded the demonstration that was being recorded"
        name = self._teaching.discard(self._skill)
        return f"discarded {name}; {self._skill!r} now has {self._teaching.count(self._skill)}"

    async def _on_train(self, _: Any, response: Any) -> Any:
        with self.guard("~/train", response):
            if self._recorder.is_started:
                self._stop()
            self._end_silent_motion()
            # A fit that is under way lacks what has been shown since it began.
            while self._fit:
                await self._fit.outcome
            fit = self._train()
            response.success, response.message = await fit.outcome if fit else (True, "up to date")
        return response

    def _train(self) -> Fit | None:
        self._train_again = False
        lessons = self._teaching.lessons(self._skill, self._skill_settings)
        if lessons:
            self.get_logger().info(f"learning {', '.join(repr(one.name) for one in lessons)}")
            self._fit = Fit(lessons, Future(executor=self.executor))
        elif not self._teaching.count(self._skill):
            raise EsgpError(f"{self._skill!r} has no demonstrations; show it a motion first")
        return self._fit

    def _watch(self) -> None:
        if self._fit and not self._fit.is_alive():
            fit, self._fit = self._fit, None
            replies = [self._adopt(name, result) for name, result in fit.results.items()]
            summary = "\n".join(reply.message for reply in replies)
            fit.outcome.set_result((all(reply.success for reply in replies), summary))
        if self._train_again and not self._fit:
            self._train()
        silent = time.monotonic() - self._heard_at > _SILENCE
        if silent and self._recorder.by_rest and not self._source.drain():
            self._keep(self._recorder.stop(Reason.GAP))

    def _adopt(self, name: str, result: Skill | Exception) -> Any:
        reply = Trigger.Response()
        with self.guard("the old model stays", reply):
            if isinstance(result, Exception):
                raise result
            self._teaching.adopt(name, result)
            self._publish()
            count = len(result.demonstrations)
            reply.success = True
            reply.message = f"learned {name!r} from {count} demonstration{'s' * (count > 1)}"
            reply.message += f"\n{result.report}"
            self.get_logger().info(reply.message)
        return reply

    def _publish(self) -> None:
        if self._teaching.library:
            content = array("B", self._teaching.library.to_bytes())
            self._skills.publish(UInt8MultiArray(data=content))

    def _end_silent_motion(self) -> None:
        """A recording that has been played to its end may stop short of a rest."""
        if not self._catch_up():
            self._keep(self._recorder.stop())

    def _catch_up(self) -> bool:
        """Take in the points that were sent before this call. Returns whether more are coming."""
        stream = self._recorder.stream
        self._source.drain()
        for _ in range(_MAX_WINDOWS):
            before, began = stream.latest, time.monotonic()
            time.sleep(_WINDOW)
            if not self._source.drain():
                return False
            advance = stream.latest.time - before.time if before and stream.latest else -1.0
            if 0 <= advance < 2 * (time.monotonic() - began):
                break
        return True


def _model_path(parameter: str) -> Path:
    """With no parameter, a folder of its own, so that no earlier teaching is mixed in unasked."""
    home = os.environ.get("ROS_HOME") or "~/.ros"
    return Path(parameter or Path(home, "esgp_ros", name_for_now())).expanduser().absolute()


def main() -> int:
    return run_node(Learner)
