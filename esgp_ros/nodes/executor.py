"""The `executor` node: forecasts in, commands for a joint trajectory controller out."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus
from nav_msgs.msg import Path
from sensor_msgs.msg import JointState
from std_msgs.msg import String
from std_srvs.srv import SetBool
from trajectory_msgs.msg import JointTrajectory

from esgp_ros.errors import EsgpError
from esgp_ros.execution.chain import Chain
from esgp_ros.execution.settings import ExecutorSettings
from esgp_ros.execution.state_machine import Execution, State
from esgp_ros.execution.urdf import parse_chain, read_chain
from esgp_ros.nodes.common import qos
from esgp_ros.nodes.common.base import EsgpNode, run_node
from esgp_ros.nodes.conversions import motion_messages

# A backlog of old forecasts is of no use to a robot.
_DEPTH = 8


class Executor(EsgpNode):
    def __init__(self, **options: Any) -> None:
        super().__init__("executor", **options)
        self._settings = settings = self.declare(ExecutorSettings)
        self._execution: Execution | None = None
        self._reported = ("", "")
        if settings.urdf:
            self._use(read_chain(settings.urdf, settings.base_link, settings.tip_link))
        else:
            self.listen(String, "robot_description", self._on_urdf, qos.latched(), watched=False)
        self._commands = self.advertise(JointTrajectory, "joint_trajectory", qos.reliable(1))
        self._status = self.advertise(DiagnosticStatus, "~/status")
        self.listen(JointState, "joint_states", self._on_joint_state, qos.sensor(_DEPTH))
        for kind, topic, read in (
            (Path, "trajectory", motion_messages.course_from_path),
            (JointTrajectory, "trajectory/joints", motion_messages.course_from_joints),
        ):
            take = partial(self._take, read, Execution.offer)
            self.listen(kind, topic, take, qos.sensor(_DEPTH), watched=False)
        hear = partial(self._take, motion_messages.outlook_from_status, Execution.hear)
        self.listen(DiagnosticStatus, "generator/status", hear, qos.sensor(_DEPTH))
        self.serve("~/enable", self._enable, SetBool)
        self.serve("~/stop", self._stop)
        self.every(1 / settings.rate, self._tick)

    def describe(self) -> tuple[str, Mapping[str, object]]:
        if self._execution is None:
            return State.DISABLED.value, {"reason": "no usable URDF has come on robot_description"}
        return self._execution.state.value, {"reason": self._execution.reason}

    @property
    def _now(self) -> int:
        return int(self.get_clock().now().nanoseconds)

    def _use(self, chain: Chain) -> None:
        self._execution = Execution(chain, self._settings)
        driven = ", ".join(self._execution.joints.driven)
        self.get_logger().info(f"from {chain.base} to {self._settings.tip_link}, driving {driven}")

    def _on_urdf(self, message: Any) -> None:
        if self._execution and self._execution.state is not State.DISABLED:
            raise EsgpError("a new URDF is ignored while the executor is enabled")
        self._use(parse_chain(message.data, self._settings.base_link, self._settings.tip_link))

    def _on_joint_state(self, message: Any) -> None:
        if self._execution:
            self._execution.joints.observe(message.name, message.position)

    def _take(self, read: Callable[[Any], Any], give: Callable[..., None], message: Any) -> None:
        if self._execution:
            try:
                give(self._execution, read(message), self._now)
            except EsgpError as error:
                self._execution.refuse(str(error))

    def _enable(self, on: bool) -> str:
        if not on:
            return self._stop()
        if self._execution is None:
            raise EsgpError("there is no URDF yet; set `urdf`, or publish robot_description")
        self._execution.enable()
        return "enabled: the arm will move with the next forecast"

    def _stop(self) -> str:
        if self._execution:
            self._execution.disable("it was stopped")
            self._tick()
        return "stopped: the arm stays still until it is enabled"

    def _tick(self) -> None:
        if self._execution and (command := self._execution.tick(self._now)):
            self._commands.publish(motion_messages.to_trajectory(command))
        self._report_change()
        self._status.publish(self.status())

    def _report_change(self) -> None:
        state, figures = self.describe()
        now = (state, str(figures["reason"]))
        if now != self._reported and now[1]:
            if self._reported[0] == State.MOVING or state == State.HOLDING:
                self.complain(": ".join(now))
            else:
                self.get_logger().info(": ".join(now))
        self._reported = now


def main() -> int:
    return run_node(Executor)
