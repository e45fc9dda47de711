"""Builds the MuJoCo model: the iCub of `icub-models` at a table, and a demonstrator's arm.

The left arm has position servos. The other joints are welded, with the head bent to the table.
"""

from functools import cache
from typing import Any

import icub_models
import numpy as np
from scipy.spatial.transform import Rotation

from esgp_ros.execution.urdf import parse_chain
from esgp_ros.sim import building
from esgp_ros.sim.building import CAMERAS, IN_VIEW, OUT_OF_VIEW, RobotModel, Shape
from esgp_ros.sim.engine import mujoco
from esgp_ros.sim.scenes import ARM_JOINTS, FRAME, ICUB_EXECUTOR, TABLE_HEIGHT

LIMB_LENGTH, BALL_RADIUS = 0.26, 0.025
_EYE_BASELINE = 0.068

POSTURE = {
    "neck_pitch": -0.5,
    "l_shoulder_pitch": -0.3,
    "l_shoulder_roll": 0.6,
    "l_elbow": 1.45,
    "r_shoulder_roll": 0.25,
    "r_elbow": 0.4,
}
HOME = np.array([POSTURE.get(name, 0.0) for name in ARM_JOINTS])
_SEEN_BY_EYES = ("l_forearm", "l_hand")
_SKIN, _SLEEVE = (0.87, 0.68, 0.57, 1), (0.35, 0.4, 0.5, 1)


@cache
def build() -> RobotModel:
    urdf = str(icub_models.get_model_file("iCubGazeboV2_5").read_text(encoding="utf-8"))
    share = icub_models.get_models_path().parent.parent
    spec = building.from_urdf(urdf.replace("package://", f"{share}/"), timestep=0.005)
    _sort_meshes(spec)
    _add_eyes(spec)
    welded = _weld_all_but_the_arm(spec)
    for name in ARM_JOINTS:
        building.add_servo(spec, name, stiffness=400.0, damping=20.0)
    building.add_overview(spec, (-0.44, -0.03, 0.16), tilt=52, azimuth=-12, distance=1.5)
    building.add_table(spec, (-0.48, 0, TABLE_HEIGHT), (0.31, 0.45))
    _add_objects(spec)
    _add_demonstrator(spec)
    tip = ICUB_EXECUTOR.tip_link
    chain = parse_chain(urdf, FRAME, tip).locked(welded)
    return RobotModel(spec.compile(), urdf, chain, tip, welded)


def _sort_meshes(spec: Any) -> None:
    for geom in spec.geoms:
        in_view = geom.parent.name in _SEEN_BY_EYES
        geom.group = IN_VIEW if in_view else OUT_OF_VIEW
        # The forearm and the hand can hit the table. Nothing else collides.
        geom.contype, geom.conaffinity = int(in_view), 0


def _add_eyes(spec: Any) -> None:
    upright = spec.copy().compile()
    data = mujoco.MjData(upright)
    mujoco.mj_kinematics(upright, data)
    head = data.body("head")
    to_head = head.xmat.reshape(3, 3).T
    forward = Rotation.from_matrix(to_head @ np.array([[0, 0, 1], [1, 0, 0], [0, 1, 0]]))
    for name, side in zip(CAMERAS, (-1, 1), strict=True):
        position = to_head @ (np.array([-0.056, side * _EYE_BASELINE / 2, 0.341]) - head.xpos)
        building.add_camera(spec.body("head"), name, position, forward, (320, 240), fovy=55.0)


def _weld_all_but_the_arm(spec: Any) -> dict[str, float]:
    welded = {}
    for joint in list(spec.joints):
        if joint.name not in ARM_JOINTS:
            angle = welded[joint.name] = POSTURE.get(joint.name, 0.0)
            turn, body = np.zeros(4), joint.parent
            mujoco.mju_axisAngle2Quat(turn, joint.axis, angle)
            mujoco.mju_mulQuat(body.quat, body.quat.copy(), turn)
            spec.delete(joint)
    return welded


def _add_objects(spec: Any) -> None:
    """The tracker looks for the person's ball, so the robot's has another colour."""
    for owner, colour in (("person", (0.95, 0.9, 0.1, 1)), ("robot", (0.5, 0.5, 0.5, 1))):
        size = (BALL_RADIUS, 0, 0)
        _add_prop(spec, f"{owner}_ball", type=Shape.mjGEOM_SPHERE, size=size, rgba=colour)
        patch = {"size": (0.03, 0.03, 0.001), "rgba": (0.1, 0.1, 0.1, 1)}
        _add_prop(spec, f"{owner}_waypoint", type=Shape.mjGEOM_BOX, **patch)


def _add_demonstrator(spec: Any) -> None:
    _add_prop(spec, "marker", type=Shape.mjGEOM_SPHERE, size=(0.014, 0, 0), rgba=(0.1, 0.8, 0.1, 1))
    _add_prop(spec, "palm", type=Shape.mjGEOM_ELLIPSOID, size=(0.035, 0.05, 0.016), rgba=_SKIN)
    _add_prop(spec, "torso", type=Shape.mjGEOM_ELLIPSOID, size=(0.09, 0.17, 0.27), rgba=_SLEEVE)
    _add_prop(spec, "face", type=Shape.mjGEOM_ELLIPSOID, size=(0.07, 0.06, 0.085), rgba=_SKIN)
    for name, radius, colour in (("forearm", 0.024, _SKIN), ("upper_arm", 0.034, _SLEEVE)):
        size = (radius, LIMB_LENGTH / 2, 0)
        _add_prop(spec, name, type=Shape.mjGEOM_CAPSULE, size=size, rgba=colour)


def _add_prop(spec: Any, name: str, **geom: Any) -> None:
    """A body that is placed, not simulated."""
    building.add_decoration(spec.worldbody.add_body(name=name, mocap=True), **geom)
