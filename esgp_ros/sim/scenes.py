"""The scenes, and the robots' settings in them. This imports no MuJoCo.

The five reaches follow the grasping study of Chatzis and Demiris (2011). The paper gives pictures
and no coordinates, so they are reconstructions. Their points are in metres in the iCub's root
frame: x backward, y to its right, z up. The demonstrator faces it across a table.
"""

from dataclasses import dataclass, replace

from esgp_ros.execution.settings import ExecutorSettings

Point = tuple[float, float, float]

# Frames a second.
RATE = 20.0
PICK_AND_PLACE, HANDOVER = "pick_and_place", "handover"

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
# In a handover the motion is the robot's own, so nothing is mapped.
HANDOVER_EXECUTOR = replace(
    ICUB_EXECUTOR,
    scale=1.0,
    rotation=ExecutorSettings.rotation,
    translation=ExecutorSettings.translation,
    follow_orientation=False,
)

UR5E_EXECUTOR = ExecutorSettings(base_link="base_link", tip_link="tcp")
UR5E_GRIPPER = "finger_joint"
# The left camera's optical frame, which faces the arm from across the table.
UR5E_CAMERA_POSE = (0.92, -0.1, 0.9, 0.69035, 0.69035, -0.15305, -0.15305)
# The ArUco marker on each object.
TAGS = {"block": 1, "tray": 2}


@dataclass(frozen=True)
class Reach:
    """Where the marker on the hand starts, what it passes, and where it ends, beside the object.

    `approach` is the direction in which the hand arrives. The object is at its usual place.
    """

    start: Point
    via: Point
    target: Point
    approach: Point
    via_is_waypoint: bool = False


REACHES = {
    "front": Reach((-0.68, 0.04, 0.06), (-0.59, 0.04, 0.11), (-0.49, 0.04, 0.06), (1, 0, 0)),
    "side": Reach((-0.66, 0.20, 0.06), (-0.53, 0.14, 0.10), (-0.50, -0.04, 0.06), (0, -1, 0)),
    "across": Reach((-0.66, -0.14, 0.06), (-0.63, 0.03, 0.11), (-0.50, 0.11, 0.06), (1, 0, 0)),
    "above": Reach((-0.52, 0.18, 0.06), (-0.56, 0.02, 0.17), (-0.57, -0.11, 0.06), (0, 0, -1)),
    "waypoint": Reach(
        (-0.50, -0.14, 0.06), (-0.65, 0.02, 0.08), (-0.52, 0.17, 0.06), (1, 0, 0), True
    ),
}
SCENES = (*REACHES, PICK_AND_PLACE, HANDOVER)
