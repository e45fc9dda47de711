"""Builds the MuJoCo model: the iCub of `icub-models` at a table, and a demonstrator's arm.

The left arm has position servos. The other joints are welded, with the head bent to the table.
"""

from functools import cache
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from esgp_ros.sim.engine import icub_models, mujoco
from esgp_ros.sim.scenes import ARM_JOINTS, TABLE_HEIGHT

EYES = ("left", "right")
EYE_SIZE = (320, 240)
EYE_BASELINE = 0.068
EYE_FIELD_OF_VIEW = 55.0
OVERVIEW_SIZE = (640, 360)
OVERVIEW_FIELD_OF_VIEW = 26.0
STIFFNESS, DAMPING = 400.0, 20.0
TIMESTEP = 0.005
# Only what the eyes can see is drawn for them, which is ten times faster than the whole robot.
SEEN_BY_EYES, HIDDEN_FROM_EYES = 0, 1
LIMB_LENGTH = 0.26

POSTURE = {
    "neck_pitch": -0.5,
    "l_shoulder_pitch": -0.3,
    "l_shoulder_roll": 0.6,
    "l_elbow": 1.45,
    "r_shoulder_roll": 0.25,
    "r_elbow": 0.4,
}
HOME = np.array([POSTURE.get(name, 0.0) for name in ARM_JOINTS])
_IN_VIEW = ("l_forearm", "l_hand")
_SKIN, _SLEEVE, _BALL = (0.87, 0.68, 0.57, 1), (0.35, 0.4, 0.5, 1), (0.95, 0.55, 0.1, 1)


def urdf_text() -> str:
    return str(icub_models.get_model_file("iCubGazeboV2_5").read_text(encoding="utf-8"))


@cache
def build() -> tuple[Any, dict[str, float]]:
    """The compiled model, and the position of each welded joint."""
    share = icub_models.get_models_path().parent.parent
    spec = mujoco.MjSpec.from_string(urdf_text().replace("package://", f"{share}/"))
    spec.compiler.fusestatic = spec.compiler.discardvisual = spec.strippath = False
    spec.option.timestep = TIMESTEP
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    spec.visual.global_.offwidth, spec.visual.global_.offheight = OVERVIEW_SIZE
    spec.visual.headlight.ambient, spec.visual.headlight.diffuse = [0.45] * 3, [0.5] * 3
    spec.visual.headlight.specular = [0.1] * 3
    spec.visual.quality.numslices, spec.visual.quality.numstacks = 16, 10
    _sort_meshes(spec)
    _add_eyes(spec)
    welded = _weld_all_but_the_arm(spec)
    _add_servos(spec)
    _add_overview(spec)
    _add_table(spec)
    _add_demonstrator(spec)
    return spec.compile(), welded


def _sort_meshes(spec: Any) -> None:
    for geom in spec.geoms:
        in_view = geom.parent.name in _IN_VIEW
        geom.group = SEEN_BY_EYES if in_view else HIDDEN_FROM_EYES
        # The forearm and the hand can hit the table. Nothing else collides.
        geom.contype, geom.conaffinity = int(in_view), 0


def _add_eyes(spec: Any) -> None:
    upright = spec.copy().compile()
    data = mujoco.MjData(upright)
    mujoco.mj_kinematics(upright, data)
    head = data.body("head")
    to_head = head.xmat.reshape(3, 3).T
    # A MuJoCo camera looks along its -z, with its y up.
    forward = Rotation.from_matrix(to_head @ np.array([[0, 0, 1], [1, 0, 0], [0, 1, 0]]))
    for name, side in zip(EYES, (-1, 1), strict=True):
        spec.body("head").add_camera(
            name=name,
            pos=to_head @ (np.array([-0.056, side * EYE_BASELINE / 2, 0.341]) - head.xpos),
            quat=np.roll(forward.as_quat(), 1),
            fovy=EYE_FIELD_OF_VIEW,
        )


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


def _add_servos(spec: Any) -> None:
    for name in ARM_JOINTS:
        servo = spec.add_actuator(name=name, target=name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
        servo.set_to_position(kp=STIFFNESS, kv=DAMPING)


def _add_overview(spec: Any) -> None:
    tilt = Rotation.from_euler("xz", (52, -12), degrees=True)
    spec.worldbody.add_camera(
        name="overview",
        pos=np.array([-0.44, -0.03, 0.16]) + tilt.apply([0, 0, 1.5]),
        quat=np.roll(tilt.as_quat(), 1),
        fovy=OVERVIEW_FIELD_OF_VIEW,
    )
    floor = {"pos": (0, 0, -0.65), "size": (4, 4, 1), "rgba": (1, 1, 1, 1)}
    plane = mujoco.mjtGeom.mjGEOM_PLANE
    spec.worldbody.add_geom(type=plane, group=HIDDEN_FROM_EYES, contype=0, conaffinity=0, **floor)


def _add_table(spec: Any) -> None:
    box, ball = mujoco.mjtGeom.mjGEOM_BOX, mujoco.mjtGeom.mjGEOM_SPHERE
    spec.worldbody.add_geom(
        name="table",
        type=box,
        pos=(-0.48, 0, TABLE_HEIGHT - 0.015),
        size=(0.31, 0.45, 0.015),
        rgba=(0.8, 0.78, 0.74, 1),
        contype=0,
        conaffinity=1,
    )
    for owner in ("person", "robot"):
        _add_prop(spec, f"{owner}_object", type=ball, size=(0.025, 0, 0), rgba=_BALL)
        patch = {"size": (0.03, 0.03, 0.001), "rgba": (0.1, 0.1, 0.1, 1)}
        _add_prop(spec, f"{owner}_waypoint", type=box, **patch)


def _add_demonstrator(spec: Any) -> None:
    shape = mujoco.mjtGeom
    _add_prop(spec, "marker", type=shape.mjGEOM_SPHERE, size=(0.014, 0, 0), rgba=(0.1, 0.8, 0.1, 1))
    _add_prop(spec, "palm", type=shape.mjGEOM_ELLIPSOID, size=(0.035, 0.05, 0.016), rgba=_SKIN)
    _add_prop(spec, "torso", type=shape.mjGEOM_ELLIPSOID, size=(0.09, 0.17, 0.27), rgba=_SLEEVE)
    _add_prop(spec, "face", type=shape.mjGEOM_ELLIPSOID, size=(0.07, 0.06, 0.085), rgba=_SKIN)
    for name, radius, colour in (("forearm", 0.024, _SKIN), ("upper_arm", 0.034, _SLEEVE)):
        size = (radius, LIMB_LENGTH / 2, 0)
        _add_prop(spec, name, type=shape.mjGEOM_CAPSULE, size=size, rgba=colour)


def _add_prop(spec: Any, name: str, **geom: Any) -> None:
    """A body that is placed, not simulated."""
    spec.worldbody.add_body(name=name, mocap=True).add_geom(contype=0, conaffinity=0, **geom)
