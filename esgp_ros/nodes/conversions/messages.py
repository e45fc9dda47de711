"""Stamps, points and poses, to and from messages.

Numbers go in through `tolist()`: an int or a float32 in a float64 field is sent as garbage.
"""

from typing import Any

import numpy as np
from builtin_interfaces.msg import Duration, Time
from geometry_msgs.msg import Point, PointStamped, Pose, PoseWithCovarianceStamped, Quaternion
from numpy.typing import ArrayLike
from std_msgs.msg import Header

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpError
from esgp_ros.live.timeline import NANOSECONDS


def nanoseconds(stamp: Any) -> int:
    """Of a Time or a Duration."""
    return int(stamp.sec * NANOSECONDS + stamp.nanosec)


def to_stamp(stamp_ns: int) -> Time:
    seconds, rest = divmod(int(stamp_ns), NANOSECONDS)
    return Time(sec=seconds, nanosec=rest)


def to_duration(seconds: float) -> Duration:
    whole, rest = divmod(round(float(seconds) * NANOSECONDS), NANOSECONDS)
    return Duration(sec=whole, nanosec=rest)


def to_header(stamp_ns: int, frame: str = "") -> Header:
    return Header(stamp=to_stamp(stamp_ns), frame_id=frame)


def floats(values: ArrayLike) -> list[float]:
    flat: list[float] = np.asarray(values, dtype=float).ravel().tolist()
    return flat


def to_point(position: ArrayLike) -> Point:
    """From (x, y, z), or from a pixel (u, v)."""
    x, y, z, *_ = *floats(position), 0.0
    return Point(x=x, y=y, z=z)


def to_point_stamped(header: Header, position: ArrayLike) -> PointStamped:
    return PointStamped(header=header, point=to_point(position))


def to_pose(values: ArrayLike) -> Pose:
    """From (x, y, z), or (x, y, z, qx, qy, qz, qw)."""
    x, y, z, *turn = floats(values)
    qx, qy, qz, qw = turn or (0.0, 0.0, 0.0, 1.0)
    return Pose(position=Point(x=x, y=y, z=z), orientation=Quaternion(x=qx, y=qy, z=qz, w=qw))


def to_pose_with_covariance(
    header: Header, values: ArrayLike, covariance: Array
) -> PoseWithCovarianceStamped:
    """`covariance` is (3, 3) for a position, whose orientation block stays zero, or (6, 6)."""
    full = np.zeros((6, 6))
    full[: len(covariance), : len(covariance)] = covariance
    message = PoseWithCovarianceStamped(header=header)
    message.pose.pose = to_pose(values)
    message.pose.covariance = full.ravel()
    return message


def from_point(point: Any) -> Array:
    return np.array([point.x, point.y, point.z])


def from_pose(pose: Any) -> Array:
    """(x, y, z, qx, qy, qz, qw)."""
    position, turn = pose.position, pose.orientation
    return np.array([position.x, position.y, position.z, turn.x, turn.y, turn.z, turn.w])


def joint_positions(message: Any) -> dict[str, float]:
    """Of a JointState, by name."""
    if len(message.position) != len(message.name):
        raise EsgpError(f"it has {len(message.name)} names but {len(message.position)} positions")
    return dict(zip(message.name, message.position, strict=True))


def covariance_of(message: Any) -> Array:
    """The (6, 6) covariance of a PoseWithCovarianceStamped."""
    return np.array(message.pose.covariance, dtype=float).reshape(6, 6)
