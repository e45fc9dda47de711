"""The `executor` node: plans and forecasts in, commands for the arm and its gripper out."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Path
from sensor_msgs.msg import JointState
from std_msgs.msg import String
from std_srvs.srv import SetBool
from trajectory_msgs.msg import JointTrajectory

from esgp_ros.errors import EsgpError
from esgp_ros.execution.chain import Chain
from esgp_ros.execution.command import Command
from esgp_ros.execution.gripper import GripperCommand
from esgp_ros.execution.inbox import Unreadable
from esgp_ros.execution.joint_states import JointStates
from esgp_ros.execution.settings import ExecutorSettings
from esgp_ros.execution.state_machine import Execution
from esgp_ros.execution.urdf import parse_chain, read_chain
from esgp_ros.geometry.transform import Transform
from esgp_ros.live.reports import ExecutorReport, ExecutorState, StampedTrajectory
from esgp_ros.nodes.common import qos
from esgp_ros.nodes.common.base import EsgpNode, run_node
from esgp_ros.nodes.common.gripper_action import GripperAction
from esgp_ros.nodes.conversions import messages, motion_messages, status_messages

# A backlog of old forecasts is of no use to a robot.
_DEPTH = 8
# Nanoseconds between two of the tool's poses. Joint states may come at 1 kHz.
_POSE_PERIOD = 10_000_000
_NO_URDF = "there is no URDF yet; set `urdf`, or publish robot_description"


class Executor(EsgpNode):
    def __init__(self, **options: Any) -> None:
        super().__init__("executor", **options)
        self._settings = settings = self.declare(ExecutorSettings)
        self._execution: Execution | None = None
        self._reported = ExecutorReport(ExecutorState.DISABLED)
        self._ticked_at = self._posed_at = 0
        self._action: GripperAction | None = None
        if settings.gripper_action:
            name, effort = settings.gripper_action, settings.gripper_effort
            self._action = GripperAction(self, name, effort, self._on_gripper)
            self.every(0.5, self._action.connect, steady=True)
        if settings.urdf:
            self._use(read_chain(settings.urdf, settings.base_link, settings.tip_link))
        else:
            self.listen(String, "robot_description", self._on_urdf, qos.latched(), watched=False)
        self._commands = self.advertise(JointTrajectory, "joint_trajectory", qos.reliable(1))
        self._gripper = self.advertise(JointTrajectory, "gripper_trajectory", qos.reliable(1))
        self._status = self.advertise(DiagnosticStatus, "~/status")
        self._tool_pose = self.advertise(PoseStamped, "tool_pose")
        self._inputs = [
            self.listen(JointState, "joint_states", self._on_joint_state, qos.sensor(_DEPTH))
        ]
        for kind, topic, read in (
            (Path, "trajectory", motion_messages.trajectory_from_path),
            (JointTrajectory, "trajectory/joints", motion_messages.trajectory_from_joints),
        ):
            take = partial(self._on_trajectory, read)
            self._inputs.append(self.listen(kind, topic, take, qos.sensor(_DEPTH), watched=False))
        self._inputs.append(
            self.listen(DiagnosticStatus, "generator/status", self._on_report, qos.sensor(_DEPTH))
        )
        self.serve("~/enable", self._enable, SetBool)
        self.serve("~/stop", self._stop)
        self.serve("~/approach", self._approach)
        self.serve_later("~/wait", self._wait)
        self.every(1 / settings.rate, self._tick)

    def describe(self) -> tuple[str, Mapping[str, object]]:
        report = self._report
        figures = status_messages.executor_values(report)
        return report.state.value, {**figures, "tick": self._ticked_at}

    @property
    def _report(self) -> ExecutorReport:
        if self._execution is None:
            return ExecutorReport(ExecutorState.DISABLED, _NO_URDF)
        return self._execution.report

    def _use(self, chain: Chain) -> None:
        check = self._action.check if self._action else lambda: None
        self._execution = Execution(
            chain, self._settings, self._send, self.now, check_gripper=check
        )
        joints = self._execution.joints
        self.get_logger().info(
            f"from {chain.base} to {self._settings.tip_link}, driving {', '.join(joints.driven)}"
        )
        self.get_logger().info(self._settings.describe_limits(joints.chain))

    def _send(self, command: Command | GripperCommand) -> None:
        if isinstance(command, Command):
            self._commands.publish(motion_messages.to_trajectory(command))
        elif self._action:
            self._action.send(command)
        else:
            self._gripper.publish(motion_messages.to_gripper_trajectory(command))

    def _on_gripper(self, command: GripperCommand, failure: str, is_stalled: bool) -> None:
        if self._execution:
            self._execution.gripper_answered(command, failure, is_stalled)

    def _on_urdf(self, message: Any) -> None:
        if self._report.state is not ExecutorState.DISABLED:
            raise EsgpError("a new URDF is ignored while the executor is enabled")
        self._use(parse_chain(message.data, self._settings.base_link, self._settings.tip_link))

    def _on_joint_state(self, message: Any) -> None:
        if self._execution:
            stamp = messages.nanoseconds(message.header.stamp)
            self._execution.joints.observe(message.name, message.position, stamp, self.now())
            self._publish_tool_pose(self._execution.joints)

    def _publish_tool_pose(self, joints: JointStates) -> None:
        is_due = not 0 <= joints.stamp - self._posed_at < _POSE_PERIOD
        if is_due and self._tool_pose.get_subscription_count() and not joints.fault():
            self._posed_at, chain = joints.stamp, joints.chain
            tip = chain.forward(joints.positions())
            pose = messages.to_pose(Transform(tip[:3, :3], tip[:3, 3]).values)
            header = messages.to_header(joints.stamp, chain.base)
            self._tool_pose.publish(PoseStamped(header=header, pose=pose))

    def _on_trajectory(self, read: Callable[[Any], StampedTrajectory], message: Any) -> None:
        trajectory: StampedTrajectory | Unreadable
        try:
            trajectory = read(message)
        except EsgpError as error:
            trajectory = Unreadable(messages.nanoseconds(message.header.stamp), str(error))
        if self._execution:
            self._execution.offer(trajectory, self.now())
            self._publish_result()

    def _on_report(self, status: Any) -> None:
        if self._execution:
            try:
                self._execution.hear(status_messages.to_generator_report(status), self.now())
            except EsgpError as error:
                self._execution.refuse(str(error))
            self._publish_result()

    def _publish_result(self) -> None:
        # `~/run` waits for this, and simulated time may wait for `~/run`.
        if (self._report.run, self._report.result) != (self._reported.run, self._reported.result):
            self._publish_status()

    def _up_to_date(self) -> Execution:
        """The state machine, once it has all that came before now."""
        if self._execution is None:
            raise EsgpError(_NO_URDF)
        # Joint states go last too, as the others may bring a plan that is slow to solve.
        for subscription in (*self._inputs, self._inputs[0]):
            self.drain(subscription)
        return self._execution

    def _enable(self, on: bool) -> str:
        if not on:
            return self._stop()
        self._up_to_date().enable(self.now())
        return "enabled: the arm will move with the next run"

    def _stop(self) -> str:
        if self._execution:
            self._execution.disable("it was stopped")
            self._publish_status()
        return "stopped: the arm stays still until it is enabled, and asked again"

    def _approach(self) -> str:
        self._up_to_date().approach(self.now())
        return "the arm may make one straight move to a distant start"

    def _wait(self) -> Callable[[], str | None]:
        return self._up_to_date().waiter()

    def _tick(self) -> None:
        self._ticked_at = self.now()
        if self._execution:
            # Solving a long plan holds the node up, and that is no silence of the others.
            self._up_to_date().tick(self.now())
        self._publish_status()

    def _publish_status(self) -> None:
        report, before = self._report, self._reported
        self._reported = report
        if self._action and self._execution:
            self._action.cancel_unless(self._execution.awaited_grip)
        if report.reason and (report.state, report.reason) != (before.state, before.reason):
            news = f"{report.state}: {report.reason}"
            if before.result.is_open and report.state is not ExecutorState.MOVING:
                self.complain(news)
            else:
                self.get_logger().info(news, throttle_duration_sec=0.5)
        self._status.publish(self.status())
        self.send_replies()


def main() -> int:
    return run_node(Executor)
