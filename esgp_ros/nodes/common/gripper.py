"""A gripper's opening, from `joint_states`, at the stamp of each point."""

from collections import deque
from typing import Any

from sensor_msgs.msg import JointState

from esgp_ros.arrays import finite_array
from esgp_ros.errors import EsgpError
from esgp_ros.nodes.common.base import EsgpNode
from esgp_ros.nodes.conversions.messages import joint_positions, nanoseconds

# A minute at 1 kHz.
_DEPTH = 60_000


class Openings:
    """The openings that no point has passed yet, up to `depth` of them. Stamps are in ns."""

    def __init__(self, depth: int = _DEPTH) -> None:
        self._kept: deque[tuple[int, float]] = deque(maxlen=depth)
        self._first_stamp = 0
        self._has_own_clock = False

    def __len__(self) -> int:
        return len(self._kept)

    def add(self, stamp: int, opening: float) -> None:
        if not self._kept or stamp < self._kept[-1][0]:
            self._kept.clear()
            self._first_stamp = stamp
        self._kept.append((stamp, opening))

    def at(self, stamp: int) -> float:
        """The last one up to `stamp`, or the latest if the gripper keeps a clock of its own.

        Raises if that one has been pushed out.
        """
        kept = self._kept
        while len(kept) > 1 and kept[1][0] <= stamp:
            kept.popleft()
        if kept[0][0] <= stamp:
            self._has_own_clock = False
            return kept[0][1]
        self._has_own_clock |= stamp < self._first_stamp
        if len(kept) == kept.maxlen and not self._has_own_clock:
            late = (kept[-1][0] - stamp) / 1e9
            raise EsgpError(f"a point is {late:.0f} s late, and its gripper's opening is forgotten")
        return kept[-1][1]


class Gripper:
    def __init__(self, node: EsgpNode, joint: str) -> None:
        self._node = node
        self._joint = joint
        self._openings = Openings()
        self._topic = node.listen(JointState, "joint_states", self._on_joints)

    def opening_at(self, stamp: int) -> float:
        self._node.drain(self._topic)
        if not self._openings:
            raise EsgpError(f"joint_states has not yet given {self._joint!r}")
        return self._openings.at(stamp)

    def _on_joints(self, message: Any) -> None:
        opening = joint_positions(message).get(self._joint)
        if opening is not None:
            finite_array(opening, "the gripper's opening", ())
            self._openings.add(nanoseconds(message.header.stamp), opening)
