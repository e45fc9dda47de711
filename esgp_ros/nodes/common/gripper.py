"""A gripper's opening, from `joint_states`, at the stamp of each point."""

from collections import deque
from typing import Any

from sensor_msgs.msg import JointState

from esgp_ros.arrays import finite_array
from esgp_ros.errors import EsgpError
from esgp_ros.nodes.common import qos
from esgp_ros.nodes.common.base import EsgpNode
from esgp_ros.nodes.conversions.messages import joint_positions, nanoseconds


class Gripper:
    def __init__(self, node: EsgpNode, joint: str) -> None:
        self._node = node
        self._joint = joint
        self._openings: deque[tuple[int, float]] = deque(maxlen=qos.STREAM_DEPTH)
        self._topic = node.listen(JointState, "joint_states", self._on_joints)

    def opening_at(self, stamp: int) -> float:
        """The last one up to `stamp`, or the latest if the gripper keeps a clock of its own."""
        self._node.drain(self._topic)
        openings = self._openings
        if not openings:
            raise EsgpError(f"joint_states has not yet given {self._joint!r}")
        while len(openings) > 1 and openings[1][0] <= stamp:
            openings.popleft()
        return openings[0 if openings[0][0] <= stamp else -1][1]

    def _on_joints(self, message: Any) -> None:
        opening = joint_positions(message).get(self._joint)
        if opening is None:
            return
        finite_array(opening, "the gripper's opening", ())
        stamp = nanoseconds(message.header.stamp)
        if self._openings and stamp < self._openings[-1][0]:
            self._openings.clear()
        self._openings.append((stamp, opening))
