"""Five ways to reach for an object, after the grasping study of Chatzis and Demiris (2011).

The paper gives pictures and no coordinates, so these are reconstructions. Points are in metres in
the iCub's root frame: x backward, y to its right, z up. The demonstrator faces it across a table.
"""

from dataclasses import dataclass

from esgp_ros.execution.settings import ExecutorSettings

Point = tuple[float, float, float]

FRAME = "root_link"
TABLE_HEIGHT = -0.02
# x, y, z, qx, qy, qz, qw of the left eye's optical frame, with the head bent to the table.
LEFT_EYE_POSE = (-0.0918, -0.034, 0.3088, -0.60816, -0.60816, 0.36075, 0.36075)
ARM_JOINTS = (
    "l_shoulder_pitch",
    "l_shoulder_roll",
    "l_shoulder_yaw",
    "l_elbow",
    "l_wrist_prosup",
    "l_wrist_pitch",
    "l_wrist_yaw",
)

# The iCub is the size of a small child. It repeats the motion from its own side of the table.
ICUB_EXECUTOR = ExecutorSettings(
    base_link=FRAME,
    tip_link="l_hand_dh_frame",
    joints=ARM_JOINTS,
    scale=0.6,
    rotation=(0.0, 0.0, 3.14159),
    translation=(-0.61, -0.13, 0.025),
    max_speed=0.5,
    max_joint_speed=2.0,
    max_joint_acceleration=10.0,
    workspace_min=(-0.38, -0.34, 0.03),
    workspace_max=(-0.12, 0.04, 0.25),
)


@dataclass(frozen=True)
class Scene:
    """Where the marker on the hand starts, what it passes, and where it ends, beside the object.

    `approach` is the direction in which the hand arrives.
    """

    start: Point
    via: Point
    target: Point
    approach: Point
    via_is_waypoint: bool = False


SCENES = {
    "front": Scene((-0.68, 0.04, 0.06), (-0.59, 0.04, 0.11), (-0.49, 0.04, 0.06), (1, 0, 0)),
    "side": Scene((-0.66, 0.20, 0.06), (-0.53, 0.14, 0.10), (-0.50, -0.04, 0.06), (0, -1, 0)),
    "across": Scene((-0.66, -0.14, 0.06), (-0.63, 0.03, 0.11), (-0.50, 0.11, 0.06), (1, 0, 0)),
    "above": Scene((-0.52, 0.18, 0.06), (-0.56, 0.02, 0.17), (-0.57, -0.11, 0.06), (0, 0, -1)),
    "waypoint": Scene(
        (-0.50, -0.14, 0.06), (-0.65, 0.02, 0.08), (-0.52, 0.17, 0.06), (1, 0, 0), True
    ),
}
