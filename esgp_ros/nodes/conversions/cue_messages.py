"""A recording's point or object, as the messages of every input topic that can carry some of it."""

from typing import Any

import numpy as np
from geometry_msgs.msg import PoseArray, PoseStamped
from sensor_msgs.msg import JointState

from esgp_ros.arrays import Array
from esgp_ros.geometry.space import Kind, Space
from esgp_ros.io.replay.playlist import Cue
from esgp_ros.live.partner import as_sensed, parts_of
from esgp_ros.nodes.conversions import messages

_UNKNOWN_NOISE = np.zeros((6, 6))


def cue_messages(cue: Cue, space: Space, observed: tuple[str, ...]) -> dict[str, Any]:
    """A partner, whom `observed` names, takes the tracker's topics, and the robot the others."""
    point, header = np.asarray(cue.content), messages.to_header(cue.stamp, space.frame)
    if cue.topic:
        # A quaternion of zeros says that the object has only a position.
        pose = messages.to_pose(np.pad(point, (0, 7 - len(point))))
        return {cue.topic: PoseStamped(header=header, pose=pose)}
    if not observed:
        found = _of_a_robot(header, point, space) | _of_a_tracker(header, point, space)
        return {topic: found[topic] for topic in found if topic != "pose" or space.quaternions}
    robot, partner = parts_of(space, observed)
    found = _of_a_robot(header, robot.take(point, space), as_sensed(robot))
    return found | _of_a_tracker(header, partner.take(point, space), partner)


def _of_a_robot(header: Any, point: Array, space: Space) -> dict[str, Any]:
    found: dict[str, Any] = {}
    if values := space.columns(Kind.JOINT) + space.columns(Kind.PLAIN):
        names, positions = [space.names[at] for at in values], messages.floats(point[values])
        found["joint_states"] = JointState(header=header, name=names, position=positions)
    if Kind.POSITION in space.kinds:
        found["pose"] = PoseStamped(header=header, pose=messages.to_pose(_first_pose(point, space)))
    return found


def _of_a_tracker(header: Any, point: Array, space: Space) -> dict[str, Any]:
    places = point[space.columns(Kind.POSITION)].reshape(-1, 3)
    found: dict[str, Any] = {}
    if len(places):
        pose = _first_pose(point, space)
        found["marker"] = messages.to_point_stamped(header, places[0])
        found["marker/pose"] = messages.to_pose_with_covariance(header, pose, _UNKNOWN_NOISE)
    if len(places) > 1:
        found["markers"] = PoseArray(header=header, poses=list(map(messages.to_pose, places)))
    return found


def _first_pose(point: Array, space: Space) -> Array:
    return point[space.columns(Kind.POSITION)[:3] + space.columns(Kind.ORIENTATION)[:4]]
