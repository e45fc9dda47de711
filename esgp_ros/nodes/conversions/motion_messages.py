"""The executor's inputs and commands, to and from messages."""

from typing import Any

from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from esgp_ros.arrays import Array, finite_array
from esgp_ros.errors import EsgpError
from esgp_ros.execution.command import Command
from esgp_ros.execution.gripper import GripperCommand
from esgp_ros.execution.route import MAX_POINTS
from esgp_ros.geometry.space import Space
from esgp_ros.live.reports import StampedTrajectory
from esgp_ros.live.timeline import NANOSECONDS
from esgp_ros.nodes.conversions import messages
from esgp_ros.nodes.conversions.forecast_messages import from_path


def trajectory_from_path(path: Any) -> StampedTrajectory:
    _check_length(path.poses)
    stamp = messages.nanoseconds(path.header.stamp)
    return StampedTrajectory(stamp, *from_path(path), Space.pose(path.header.frame_id))


def trajectory_from_joints(trajectory: Any) -> StampedTrajectory:
    stamp, space = (
        messages.nanoseconds(trajectory.header.stamp),
        Space.joints(trajectory.joint_names),
    )
    return StampedTrajectory(
        stamp, point_times(trajectory), point_values(trajectory, "positions"), space
    )


def point_times(trajectory: Any) -> Array:
    """(n,) seconds after the stamp of a JointTrajectory."""
    _check_length(trajectory.points)
    times = [messages.nanoseconds(point.time_from_start) for point in trajectory.points]
    return finite_array(times, "the trajectory's time", (None,)) / NANOSECONDS


def point_values(trajectory: Any, field: str) -> Array:
    """(n, n_joints) the positions or the velocities of a JointTrajectory."""
    values = [getattr(point, field) for point in trajectory.points]
    return finite_array(values, f"the trajectory's {field}", (None, len(trajectory.joint_names)))


def to_trajectory(command: Command) -> JointTrajectory:
    knots = zip(command.times, command.positions.tolist(), command.velocities.tolist(), strict=True)
    points = [
        JointTrajectoryPoint(
            positions=positions, velocities=velocities, time_from_start=messages.to_duration(time)
        )
        for time, positions, velocities in knots
    ]
    header = messages.to_header(command.stamp)
    return JointTrajectory(header=header, joint_names=list(command.names), points=points)


def to_gripper_trajectory(command: GripperCommand) -> JointTrajectory:
    point = JointTrajectoryPoint(
        positions=command.positions.tolist(), time_from_start=messages.to_duration(command.seconds)
    )
    return JointTrajectory(joint_names=list(command.names), points=[point])


def _check_length(points: list[Any]) -> None:
    if not 0 < len(points) <= MAX_POINTS:
        raise EsgpError(f"a trajectory has 1 to {MAX_POINTS:,} points, not {len(points):,}")
