"""The input of the learner and the generator: one of six topics, as readings in one frame."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
from geometry_msgs.msg import PointStamped, PoseArray, PoseStamped, PoseWithCovarianceStamped
from scipy.linalg import block_diag
from sensor_msgs.msg import JointState

from esgp_ros.arrays import Array, finite_array
from esgp_ros.errors import EsgpError
from esgp_ros.geometry.space import MAX_CHANNELS, Kind, Space
from esgp_ros.geometry.transform import Transform
from esgp_ros.live.stream import Reading
from esgp_ros.live.timeline import Timeline
from esgp_ros.nodes.common import qos
from esgp_ros.nodes.common.base import EsgpNode
from esgp_ros.nodes.common.frames import FrameLookup, FrameSettings
from esgp_ros.nodes.common.gripper import Gripper
from esgp_ros.nodes.conversions import messages
from esgp_ros.settings import Settings, setting

MESSAGES = {
    "marker": PointStamped,
    "marker/pose": PoseWithCovarianceStamped,
    "markers": PoseArray,
    "pose": PoseStamped,
    "tool_pose": PoseStamped,
    "joint_states": JointState,
}


@dataclass(frozen=True)
class SourceSettings(Settings):
    source: str = setting("marker", "the topic that carries the motion", choices=list(MESSAGES))
    names: tuple[str, ...] = setting(
        (), "the joints to use, or the markers' names in order; empty takes the skills', or all"
    )
    gripper: str = setting("", "a joint on joint_states whose position goes beside each point")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.names and self.source not in ("markers", "joint_states"):
            raise EsgpError(f"names is for the sources markers and joint_states, not {self.source}")
        if self.gripper and self.source == "joint_states":
            raise EsgpError("with the source joint_states, a gripper is one of the joints in names")


@dataclass(frozen=True)
class PartnerSettings(Settings):
    partner: str = setting(
        "", "the topic of a person whom the robot answers; source is then the robot's"
    )

    def check(self, source: str) -> None:
        choices = [name for name in ("marker", "marker/pose", "markers", "pose") if name != source]
        if self.partner not in ("", *choices):
            raise EsgpError(
                f"partner is {self.partner!r}; with the source {source}, choose one of "
                + ", ".join(choices)
            )


class Source:
    """`wanted` gives the space that the node needs, or None while any will do.

    With `robot`, this is the source of a partner, who shares that one's clock and frames.

    Attributes:
        space, stamp: of the latest reading.
    """

    def __init__(
        self,
        node: EsgpNode,
        wanted: Callable[[], Space | None],
        on_message: Callable[[Any], None],
        depth: int = qos.STREAM_DEPTH,
        robot: "Source | None" = None,
    ) -> None:
        self.timeline: Timeline = robot.timeline if robot else Timeline()
        self.space: Space | None = None
        self.stamp = 0
        self._node, self._robot = node, robot
        self._wanted = wanted
        own = node.declare(SourceSettings)
        self._settings = SourceSettings(node.declare(PartnerSettings).partner) if robot else own
        frame_settings = node.declare(FrameSettings)
        self.frames: FrameLookup = robot.frames if robot else FrameLookup(node, frame_settings)
        self._frame = frame_settings.frame
        self._heard_own_joints = False
        self._gripper = Gripper(node, self._settings.gripper) if self._settings.gripper else None
        self.topic = topic = self._settings.source
        self._topic = node.listen(MESSAGES[topic], topic, on_message, qos.sensor(depth))

    def partner(
        self, wanted: Callable[[], Space | None], on_message: Callable[[Any], None]
    ) -> "Source | None":
        """The second source, if the node has been given one."""
        settings, depth = self._node.declare(PartnerSettings), self._topic.qos_profile.depth
        settings.check(self.topic)
        return Source(self._node, wanted, on_message, depth, self) if settings.partner else None

    def drain(self, until: float = math.inf) -> int:
        """Handle the points that are queued, up to the stamp `until`, and return their number."""
        return self._node.drain(self._topic, lambda: self.stamp >= until)

    def read(self, message: Any) -> Reading | None:
        """None for a JointState that is about other joints."""
        stamp = messages.nanoseconds(message.header.stamp)
        if reading := self._read(message, stamp, self._wanted()):
            self.space, self.stamp = reading.space, stamp
        return reading

    def _read(self, message: Any, stamp: int, wanted: Space | None) -> Reading | None:
        if isinstance(message, JointState):
            return self._read_joints(message, self.timeline.seconds(stamp), wanted)
        point, space, covariance = self._read_place(message, wanted)
        point = finite_array(point, "a point", (None,))
        frame, transform = self.transform(message.header, wanted)
        if transform:
            point = moved(point, space, transform)
            covariance = None if covariance is None else transform.apply_to_covariance(covariance)
        if self._gripper:
            point = np.append(point, self._gripper.opening_at(stamp))
            covariance = None if covariance is None else block_diag(covariance, 0.0)
        space = _completed(space, frame, self._settings.gripper)
        return Reading(self.timeline.seconds(stamp), point, space, covariance)

    def transform(self, header: Any, wanted: Space | None) -> tuple[str, Transform | None]:
        """The frame in which to take this message, and the way there if it is in another."""
        robots = self._robot.space.frame if self._robot and self._robot.space else ""
        frame = (wanted.frame if wanted else "") or self._frame or robots or header.frame_id
        if frame == header.frame_id or not (header.frame_id or self._frame):
            return frame, None
        return frame, self.frames.lookup(frame, header.frame_id, messages.nanoseconds(header.stamp))

    def _read_place(self, message: Any, wanted: Space | None) -> tuple[Array, Space, Array | None]:
        if isinstance(message, PointStamped):
            return messages.from_point(message.point), _POSITION, None
        if isinstance(message, PoseArray):
            space = self._marker_space(len(message.poses), wanted)
            return np.ravel([messages.from_point(p.position) for p in message.poses]), space, None
        has_noise = isinstance(message, PoseWithCovarianceStamped)
        pose = messages.from_pose(message.pose.pose if has_noise else message.pose)
        noise = _noise(messages.covariance_of(message)) if has_noise else None
        # The tracker gives a coloured marker, which has no orientation, the identity.
        if wanted.quaternions if wanted else not has_noise or pose[3:6].any():
            return pose, _POSE, noise
        return pose[:3], _POSITION, None if noise is None else noise[:3, :3]

    def _marker_space(self, count: int, wanted: Space | None) -> Space:
        if not 0 < count <= MAX_CHANNELS // 3:
            raise EsgpError(f"it holds {count} markers; 1 to {MAX_CHANNELS // 3} are allowed")
        if self._settings.names:
            space = Space.markers(self._settings.names)
        elif wanted and (columns := wanted.columns(Kind.POSITION)):
            names = tuple(wanted.names[column] for column in columns)
            space = Space(names, (Kind.POSITION,) * len(names))
        else:
            space = Space.markers([f"marker{number}" for number in range(count)])
        if len(space.names) != 3 * count:
            raise EsgpError(f"it holds {count} markers, but {len(space.names) // 3} are needed")
        return space

    def _read_joints(self, message: Any, time: float, wanted: Space | None) -> Reading | None:
        positions = messages.joint_positions(message)
        taught = wanted.names if wanted and not wanted.is_bare else ()
        names = self._settings.names or taught or tuple(positions)
        missing = [name for name in names if name not in positions]
        if missing:
            # Another publisher on the same topic is no fault, unless ours is never heard.
            if len(missing) == len(names) and self._heard_own_joints:
                return None
            raise EsgpError(f"the joints {', '.join(missing)} are not among {', '.join(positions)}")
        self._heard_own_joints = True
        return Reading(time, np.array([positions[name] for name in names]), Space.joints(names))


_POSITION, _POSE = Space.position(), Space.pose()


def moved(point: Array, space: Space, transform: Transform) -> Array:
    result, positions = point.copy(), space.columns(Kind.POSITION)
    result[positions] = transform.apply(point[positions].reshape(-1, 3)).ravel()
    for columns in space.quaternions:
        result[columns] = transform.apply_to_orientation(point[columns])
    return result


@lru_cache(maxsize=16)
def _completed(space: Space, frame: str, gripper: str) -> Space:
    if gripper:
        return Space((*space.names, gripper), (*space.kinds, Kind.PLAIN), frame)
    return replace(space, frame=frame)


def _noise(covariance: Array) -> Array | None:
    """ROS marks an unknown covariance by zeros, or by -1 in the first place."""
    if not covariance.any() or covariance[0, 0] == -1:
        return None
    covariance = finite_array(covariance, "the covariance", (6, 6))
    symmetric: Array = (covariance + covariance.T) / 2
    if np.linalg.eigvalsh(symmetric)[0] < -1e-9 * np.abs(symmetric).max():
        raise EsgpError("the covariance has a negative variance")
    return symmetric
