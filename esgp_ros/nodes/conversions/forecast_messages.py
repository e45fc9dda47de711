"""A forecast or a plan, to and from the generator's messages.

Each message's header holds the stamp of the last observed point, from which the times count.
"""

from array import array
from typing import Any, NamedTuple

import numpy as np
from geometry_msgs.msg import PoseStamped, PoseWithCovarianceStamped
from nav_msgs.msg import Path
from sensor_msgs.msg import PointCloud2, PointField
from std_msgs.msg import Header
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpError
from esgp_ros.live.stamped_motion import StampedMotion
from esgp_ros.live.timeline import NANOSECONDS
from esgp_ros.nodes.conversions import messages

# RViz draws float32 coordinates only. `time` is in seconds after the header's stamp.
_CLOUD = np.dtype(
    [("x", "<f4"), ("y", "<f4"), ("z", "<f4"), ("time", "<f4"), ("covariance", "<f8", (9,))]
)


class MarkerPath(NamedTuple):
    """One moving point: `poses` (n, 3) or (n, 7), and `covariance` (n, 3, 3) or (n, 6, 6)."""

    times: Array
    poses: Array
    covariance: Array


def tracks(stamped: StampedMotion) -> list[MarkerPath]:
    """Each marker of a forecast or a plan. The first has the orientation, if there is one."""
    space, motion, found = stamped.space, stamped.motion, []
    for columns in stamped.markers:
        axes = [space.tangent_names.index(space.names[column]) for column in columns[:6]]
        covariance = motion.covariance[:, axes][:, :, axes]
        found.append(MarkerPath(motion.times, stamped.points[:, columns], covariance))
    return found


def to_path(header: Header, times: Array, poses: Array) -> Path:
    start = messages.nanoseconds(header.stamp)
    stamped = [
        PoseStamped(
            header=messages.to_header(start + round(time * NANOSECONDS), header.frame_id),
            pose=messages.to_pose(pose),
        )
        for time, pose in zip(times.tolist(), poses, strict=True)
    ]
    return Path(header=header, poses=stamped)


def from_path(path: Any) -> tuple[Array, Array]:
    """Seconds after the header's stamp (n,), and poses (n, 7)."""
    start = messages.nanoseconds(path.header.stamp)
    times = [(messages.nanoseconds(pose.header.stamp) - start) / NANOSECONDS for pose in path.poses]
    poses = [messages.from_pose(pose.pose) for pose in path.poses]
    return np.array(times), np.reshape(poses, (-1, 7))


def to_cloud(header: Header, markers: list[MarkerPath]) -> PointCloud2:
    """One row a marker, and one column a step."""
    cloud = np.zeros((len(markers), len(markers[0].times)), _CLOUD)
    for row, track in zip(cloud, markers, strict=True):
        row["x"], row["y"], row["z"] = track.poses[:, :3].T
        row["time"] = track.times
        row["covariance"] = track.covariance[:, :3, :3].reshape(-1, 9)
    fields = [
        PointField(name=name, offset=4 * place, datatype=PointField.FLOAT32, count=1)
        for place, name in enumerate(("x", "y", "z", "time"))
    ]
    fields.append(PointField(name="covariance", offset=16, datatype=PointField.FLOAT64, count=9))
    return PointCloud2(
        header=header,
        height=cloud.shape[0],
        width=cloud.shape[1],
        fields=fields,
        point_step=_CLOUD.itemsize,
        row_step=_CLOUD.itemsize * cloud.shape[1],
        data=array("B", cloud.tobytes()),
        is_dense=True,
    )


def from_cloud(cloud: Any) -> MarkerPath:
    """The first marker of a `trajectory/uncertainty` message."""
    if cloud.point_step != _CLOUD.itemsize or len(cloud.data) < cloud.width * _CLOUD.itemsize:
        raise EsgpError("this point cloud is not a forecast's uncertainty")
    row = np.frombuffer(cloud.data, _CLOUD, count=cloud.width)
    positions = np.column_stack([row["x"], row["y"], row["z"]]).astype(float)
    return MarkerPath(row["time"].astype(float), positions, row["covariance"].reshape(-1, 3, 3))


def to_joint_trajectory(header: Header, stamped: StampedMotion) -> JointTrajectory | None:
    """The joints, and plain channels such as a gripper's opening. None if there are neither."""
    columns, times = stamped.joints, stamped.motion.times
    if not columns:
        return None
    points = [
        JointTrajectoryPoint(positions=positions, time_from_start=messages.to_duration(time))
        for time, positions in zip(times, stamped.points[:, columns].tolist(), strict=True)
    ]
    names = [stamped.space.names[column] for column in columns]
    return JointTrajectory(header=header, joint_names=names, points=points)


def to_setpoint(header: Header, track: MarkerPath, step: int) -> PoseWithCovarianceStamped:
    """One step of a track, stamped with the time at which it is due."""
    due = messages.nanoseconds(header.stamp) + round(float(track.times[step]) * NANOSECONDS)
    return messages.to_pose_with_covariance(
        messages.to_header(due, header.frame_id), track.poses[step], track.covariance[step]
    )
