"""A gripper behind a GripperCommand or a ParallelGripperCommand action."""

from collections.abc import Callable
from typing import Any

from action_msgs.msg import GoalStatus
from rclpy.action import ActionClient
from rclpy.node import Node

from esgp_ros.errors import EsgpError
from esgp_ros.execution.gripper import GripperCommand

try:
    import control_msgs.action as actions
except ModuleNotFoundError:
    actions = None


class GripperAction:
    """`answer` is given each command that has ended, "" or what went wrong, and if it stalled."""

    def __init__(
        self,
        node: Node,
        name: str,
        effort: float,
        answer: Callable[[GripperCommand, str, bool], None],
    ) -> None:
        if actions is None:
            raise EsgpError(
                "gripper_action needs the package control_msgs; install it, or leave the "
                "parameter empty and give the gripper a joint trajectory controller"
            )
        self._node, self._name, self._effort, self._answer = node, name, effort, answer
        self._client: Any = None
        self._kind = ""
        self._awaited: GripperCommand | None = None
        self._goal: Any = None

    def connect(self) -> None:
        """Make a client of the type that the server has, once there is a server."""
        if self._client:
            return
        service = self._node.resolve_service_name(self._name) + "/_action/send_goal"
        for offered in dict(self._node.get_service_names_and_types()).get(service, ()):
            kind = offered.removeprefix("control_msgs/action/").removesuffix("_SendGoal")
            if kind in ("GripperCommand", "ParallelGripperCommand") and hasattr(actions, kind):
                self._kind = kind
                self._client = ActionClient(self._node, getattr(actions, kind), self._name)

    def check(self) -> None:
        self.connect()
        if not (self._client and self._client.server_is_ready()):
            raise EsgpError(f"no gripper serves the action {self._name!r}")

    def cancel_unless(self, awaited: GripperCommand | None) -> None:
        """Fingers must not go on closing after their run has ended."""
        if awaited is not self._awaited:
            if self._goal:
                self._goal.cancel_goal_async()
            self._awaited, self._goal = awaited, None

    def send(self, command: GripperCommand) -> None:
        self.check()
        if len(command.names) > 1:
            raise EsgpError(
                f"a gripper's action takes one joint; choose it from {', '.join(command.names)} "
                "with gripper_joints"
            )
        goal, position = getattr(actions, self._kind).Goal(), float(command.positions[0])
        if self._kind == "GripperCommand":
            goal.command.position, goal.command.max_effort = position, self._effort
        else:
            goal.command.name, goal.command.position = list(command.names), [position]
            goal.command.effort = [self._effort] if self._effort else []

        def on_result(future: Any) -> None:
            reply = future.result()
            # Unless it allows stalling, a controller aborts when it has closed on an object.
            is_good = reply.status == GoalStatus.STATUS_SUCCEEDED or reply.result.stalled
            if command is self._awaited:
                self._goal = None
            self._answer(command, "" if is_good else "its action was aborted", reply.result.stalled)

        def on_reply(future: Any) -> None:
            handle = future.result()
            if not handle.accepted:
                self._answer(command, "its action was rejected", False)
            elif command is self._awaited:
                self._goal = handle
                handle.get_result_async().add_done_callback(on_result)
            else:
                handle.cancel_goal_async()

        self.cancel_unless(command)
        self._client.send_goal_async(goal).add_done_callback(on_reply)
