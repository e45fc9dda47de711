"""The generator's `goal` topic."""

from collections.abc import Callable
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseStamped

from esgp_ros.arrays import Array, finite_array
from esgp_ros.errors import EsgpError
from esgp_ros.geometry.space import Kind, Space
from esgp_ros.live.follower import Follower
from esgp_ros.nodes.common import qos
from esgp_ros.nodes.common.base import EsgpNode
from esgp_ros.nodes.common.sources import Source, moved
from esgp_ros.nodes.conversions import messages

# A message whose orientation was left out has one of these.
_NO_ORIENTATION = ([0.0, 0.0, 0.0, 1.0], [0.0, 0.0, 0.0, 0.0])


class GoalInput:
    """A goal waits until there is a skill, and the frame that it is needed in is known."""

    def __init__(self, node: EsgpNode, source: Source, on_goal: Callable[[], None]) -> None:
        self._node, self._source, self._on_goal = node, source, on_goal
        self._waiting: Any = None
        self._refusal = ""
        self._topic = node.listen(PoseStamped, "goal", self._receive, qos.sensor(1), watched=False)

    def drain(self) -> None:
        self._node.drain(self._topic)

    def forget(self) -> None:
        self._waiting, self._refusal = None, ""

    def check(self) -> None:
        """Raises if the latest goal was refused: a run without it would end somewhere else."""
        if self._refusal:
            raise EsgpError(f"the goal was refused: {self._refusal}; send another, or reset")

    def apply(self, follower: Follower, space: Space) -> None:
        """Give `follower` the goal that waits, if one does."""
        message, self._waiting = self._waiting, None
        if message is None:
            return
        try:
            follower.aim(self._goal_in(space, message))
        except EsgpError as error:
            self._refusal = str(error)
            self._node.complain(f"goal: {error}")

    def _receive(self, message: Any) -> None:
        self._waiting, self._refusal = message, ""
        self._on_goal()

    def _goal_in(self, space: Space, message: Any) -> Array:
        pose = finite_array(messages.from_pose(message.pose), "the goal", (7,))
        if not space.columns(Kind.POSITION):
            raise EsgpError("a goal needs a skill with a position, but this one has only joints")
        has_orientation = not any(np.array_equal(pose[3:], none) for none in _NO_ORIENTATION)
        _, transform = self._source.transform(message.header, space)
        pose = moved(pose, Space.pose(), transform) if transform else pose
        return pose if has_orientation else pose[:3]
