"""The generator node: the first points of a motion in, the rest of it out."""

from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseStamped
from std_msgs.msg import UInt8MultiArray

from esgp_ros.arrays import Array, finite_array
from esgp_ros.errors import EsgpError
from esgp_ros.geometry.space import Kind, Space
from esgp_ros.imitation.library import SkillLibrary
from esgp_ros.live.follower import Follower, State
from esgp_ros.live.follower_settings import FollowSettings, Wishes
from esgp_ros.live.playback import Plan
from esgp_ros.nodes.common import qos
from esgp_ros.nodes.common.base import EsgpNode, run_node
from esgp_ros.nodes.common.early_points import EarlyPoints
from esgp_ros.nodes.common.generator_outputs import Outputs
from esgp_ros.nodes.common.lag import Lag
from esgp_ros.nodes.common.sources import Source, moved
from esgp_ros.nodes.conversions import messages
from esgp_ros.settings import Settings, setting

# A longer queue would only make the outputs late.
_QUEUE = 512
_RATE_WITH_NO_SKILL = 20.0
_BUSY = (State.WARMING_UP, State.FOLLOWING, State.PLAYING)


@dataclass(frozen=True)
class GeneratorSettings(Settings):
    model: str = setting("", "a .esgp file or a library's folder; the skills topic replaces it")


class Generator(EsgpNode):
    def __init__(self, **options: Any) -> None:
        super().__init__("generator", **options)
        model = self.declare(GeneratorSettings).model
        self._settings = self.declare(FollowSettings)
        self._wishes = self.declare(Wishes, ["skill", "via", "speed", "horizon"], self._rewish)
        self._follower: Follower | None = None
        self._early = EarlyPoints(self._settings.max_gap, _QUEUE)
        self._lag = Lag()
        self._loader = ThreadPoolExecutor(max_workers=1)
        self._loading: Future[SkillLibrary] | None = None
        self._goal: Any = None
        self._published: Plan | None = None
        self._rate = _RATE_WITH_NO_SKILL

        self._outputs = Outputs(self)
        self._status = self.advertise(DiagnosticStatus, "~/status")
        self._goals = self.listen(PoseStamped, "goal", self._on_goal, qos.sensor(1), watched=False)
        self.listen(UInt8MultiArray, "skills", self._on_skills, qos.latched(), watched=False)
        self._source = Source(self, self._space, self._on_message, _QUEUE)
        self._timer = self.every(1 / self._rate, self._tick)
        if model:
            library = SkillLibrary.load(Path(model).expanduser())
            self._use(library).steer(self._wishes, None)
        self.serve("~/reset", self._reset)
        self.serve("~/run", self._run)

    def describe(self) -> tuple[str, dict[str, object]]:
        follower = self._follower
        if follower is None:
            return "no_skill", {}
        figures: dict[str, object] = {"skills": ", ".join(follower.library)}
        if follower.next_library:
            figures["next skills"] = ", ".join(follower.next_library)
        if follower.motion and (plan := follower.plan):
            session = follower.motion.session
            figures |= {
                "stamp": self._stamp(plan),
                "forecast": plan.forecast.status,
                "orientation": str(bool(plan.space.quaternions)).lower(),
                "position_spread": plan.spread(Kind.POSITION),
                "angle_spread": plan.spread(Kind.ORIENTATION, Kind.JOINT),
                "skill": session.skill_name,
                **{f"probability/{name}": p for name, p in session.probabilities.items()},
            }
        return str(follower.state), figures

    def _space(self) -> Space | None:
        return self._follower.space if self._follower else None

    def _on_skills(self, message: Any) -> None:
        # Points that were sent before these skills are no part of a motion for them.
        self._source.drain()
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
        if self._follower:
            self._follower.offer(library)
        else:
            self._follower = Follower(library, self._settings, self._wishes)
        self.get_logger().info(f"skills: {', '.join(map(repr, library))}")
        return self._follower

    def _on_message(self, message: Any) -> None:
        if self._follower is None:
            self._early.add(message)
        elif reading := self._source.read(message):
            self.drain(self._goals)
            if self._goal is not None and self._follower.goal is None:
                waiting, self._goal = self._goal, None
                with self.guard("goal"):
                    space = reading.matched_to(self._follower.space).space
                    self._steer_to(waiting, self._follower, space)
            self._lag.count(reading.time)
            self._follower.observe(reading)
            self._publish()
            if self._lag.is_large and not self._follower.is_catching_up:
                self._catch_up(self._follower)

    def _catch_up(self, follower: Follower) -> None:
        # A replay on simulated time must give the same forecasts on any machine.
        if not self.get_parameter("use_sim_time").value:
            with follower.catching_up():
                self._source.drain()
            self._publish()
        self._lag.clear()

    def _on_goal(self, message: Any) -> None:
        finite_array(messages.from_pose(message.pose), "the goal", (7,))
        follower = self._follower
        if follower is None or not (follower.space.frame or follower.motion):
            # The frame that the goal is needed in will be known with the first point.
            self._goal = message
            if follower:
                follower.steer(self._wishes, None)
        elif follower.goal is None or _differ(message, self._goal):
            self._steer_to(message, follower, follower.space)
            self._publish()

    def _steer_to(self, message: Any, follower: Follower, space: Space) -> None:
        follower.steer(self._wishes, self._goal_in(space, message))
        self._goal = message

    def _goal_in(self, space: Space, message: Any) -> Array:
        if not space.columns(Kind.POSITION):
            raise EsgpError("a goal needs a skill with a position, but this one has only joints")
        pose = messages.from_pose(message.pose)
        _, transform = self._source.transform(message.header, space)
        pose = moved(pose, Space.pose(), transform) if transform else pose
        return pose if space.quaternions and np.any(pose[3:]) else pose[:3]

    def _rewish(self, wishes: Wishes) -> None:
        if self._follower:
            self._follower.steer(wishes, self._follower.goal)
        self._wishes = wishes

    def _reset(self) -> str:
        self._source.drain()
        self._collect_skills(wait=True)
        self._goal = None
        self._early.take()
        if self._follower:
            self._follower.reset()
        self._publish()
        return "the motion and the goal are forgotten"

    def _run(self) -> str:
        self._source.drain()
        self.drain(self._goals)
        if self._follower is None:
            raise EsgpError("there is no skill yet; train the learner, or set model")
        now = self._source.timeline.seconds(self.get_clock().now().nanoseconds)
        motion = self._follower.run(now)
        self._publish()
        self._timer.reset()
        return f"playing {motion.session.skill_name!r}"

    def _tick(self) -> None:
        self._lag.tick()
        self._collect_skills()
        follower = self._follower
        step = follower.tick() if follower else None
        self._publish()
        if follower and follower.plan and step is not None:
            self._outputs.send_setpoint(follower.plan, self._stamp(follower.plan), step)
        self._publish_status()
        if follower and follower.library.rate != self._rate:
            self._rate = follower.library.rate
            self._timer.timer_period_ns = round(messages.NANOSECONDS / self._rate)

    def _publish(self) -> None:
        plan = self._follower.plan if self._follower else None
        if plan is self._published:
            return
        self._published = plan
        stamp = self._stamp(plan) if plan else 0
        if plan:
            self._outputs.publish(plan, stamp)
        self._publish_status()
        self._outputs.draw(plan, stamp)

    def _publish_status(self) -> None:
        status = self.status()
        if status.message == State.STALE:
            status.level = DiagnosticStatus.STALE
        elif status.message == State.UNFAMILIAR:
            status.level = DiagnosticStatus.WARN
        self._status.publish(status)

    def _stamp(self, plan: Plan) -> int:
        return self._source.timeline.stamp(plan.time)


def _differ(goal: Any, other: Any) -> bool:
    return bool(goal.pose != other.pose or goal.header.frame_id != other.header.frame_id)


def main() -> int:
    return run_node(Generator)
