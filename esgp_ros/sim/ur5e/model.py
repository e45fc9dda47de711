"""Builds the MuJoCo model: the UR5e and the Robotiq 2F-85 of `airo-models`, at a table.

The block is a free body, which only friction holds between the fingers.
"""

import re
from functools import cache
from pathlib import Path
from typing import Any

import airo_models
import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from esgp_ros.execution.urdf import parse_chain
from esgp_ros.geometry.transform import Transform
from esgp_ros.sim import building
from esgp_ros.sim.building import CAMERAS, COARSE, OUT_OF_VIEW, UNSEEN, RobotModel, Shape
from esgp_ros.sim.engine import mujoco
from esgp_ros.sim.scenes import TAGS, UR5E_CAMERA_POSE, UR5E_EXECUTOR, UR5E_GRIPPER

# In metres.
BLOCK_SIDE = 0.045
TRAY_SIDE, TRAY_FLOOR, _TRAY_RIM, _TRAY_WALL = 0.12, 0.004, 0.025, 0.006
OBSTACLE_RADIUS, OBSTACLE_HEIGHT = 0.035, 0.2
_FLANGE_TO_FINGERTIPS = 0.155
_BASELINE = 0.2
_TIMESTEP = 0.0025
# In N m at the knuckle, which gives about 30 N at each pad.
_GRIP_TORQUE = 3.0
_FIXED = {"contype": 0, "conaffinity": 1}


def urdf_text() -> str:
    """The arm with the gripper on its flange, and the link `tcp` between the fingertips."""
    gripper = _parts("robotiq_2f_85").replace('"base_link', '"gripper_base')
    mounts = [
        f'<joint name="{child}_mount" type="fixed"><parent link="tool0"/><child link="{child}"/>'
        f'<origin xyz="0 0 {height}"/></joint>'
        for child, height in (("gripper_base", 0.0), ("tcp", _FLANGE_TO_FINGERTIPS))
    ]
    return (
        f'<robot name="ur5e">{_parts("ur5e")}{gripper}<link name="tcp"/>{"".join(mounts)}</robot>'
    )


@cache
def build(is_filmed: bool) -> RobotModel:
    """The fine meshes are slow to load, and only the animation shows them."""
    urdf, tip = urdf_text(), UR5E_EXECUTOR.tip_link
    chain = parse_chain(urdf, UR5E_EXECUTOR.base_link, tip)
    option = f'<mujoco><compiler discardvisual="{str(not is_filmed).lower()}"/></mujoco></robot>'
    spec = building.from_urdf(urdf.replace("file://", "").replace("</robot>", option), _TIMESTEP)
    # These keep a grasped object from creeping out of the fingers.
    spec.option.cone, spec.option.impratio = mujoco.mjtCone.mjCONE_ELLIPTIC, 10
    _finish_robot(spec, chain.names)
    _add_cameras(spec)
    building.add_overview(spec, (0.37, 0.08, 0.25), tilt=56, azimuth=68, distance=2.15)
    building.add_table(spec, (0.35, 0, 0), (0.5, 0.7))
    _add_objects(spec)
    spec.visual.headlight.ambient = [0.6] * 3
    return RobotModel(spec.compile(), urdf, chain, tip, {}, (UR5E_GRIPPER,))


def _parts(name: str) -> str:
    """A URDF's links and joints. The files use XML prefixes that they do not declare."""
    path = Path(airo_models.get_urdf_path(name))
    [parts] = re.findall(r"<robot [^>]*>(.*)</robot>", path.read_text("utf-8"), re.DOTALL)
    return str(parts).replace('filename="', f'filename="file://{path.parent}/')


def _finish_robot(spec: Any, arm: tuple[str, ...]) -> None:
    for body in spec.bodies[1:]:
        body.gravcomp = 1
    for geom in spec.geoms:
        name = geom.parent.name
        is_in_view = not name.startswith(("base", "shoulder", "upper_arm"))
        geom.group = (COARSE if is_in_view else UNSEEN) if geom.contype else OUT_OF_VIEW
        geom.contype, geom.conaffinity = int(geom.contype and name != "base_link_inertia"), 0
        is_gripper = name.startswith(("gripper", "left", "right"))
        is_joint = name.startswith(("shoulder", "wrist"))
        geom.rgba = (0.2, 0.2, 0.22, 1) if is_gripper else (0.72, 0.73, 0.75, 1)
        if is_joint:
            geom.rgba = (0.55, 0.62, 0.68, 1)
    for joint in spec.joints:
        # The geared motor's inertia, in kg m².
        joint.armature = 1.0 if joint.name in arm else 0.005
    for name in arm:
        # Gains go by the motor's torque, so that a step of the setpoint does not saturate it.
        torque = spec.joint(name).actfrcrange[1]
        building.add_servo(spec, name, stiffness=130 * torque, damping=4 * torque)
    fingers = building.add_servo(spec, UR5E_GRIPPER, stiffness=100.0, damping=1.0)
    fingers.forcelimited, fingers.forcerange = True, (-_GRIP_TORQUE, _GRIP_TORQUE)
    for coupling in spec.equalities:
        coupling.solref, coupling.solimp[:2] = (2 * _TIMESTEP, 1), (0.95, 0.99)


def _add_cameras(spec: Any) -> None:
    left = Transform.from_values(UR5E_CAMERA_POSE)
    turn = Rotation.from_matrix(left.rotation * [1, -1, -1])
    for name, offset in zip(CAMERAS, (0.0, _BASELINE), strict=True):
        position = left.apply(np.array([offset, 0.0, 0.0]))
        building.add_camera(spec.worldbody, name, position, turn, (640, 220), fovy=20.0)


def _add_objects(spec: Any) -> None:
    box, half = Shape.mjGEOM_BOX, BLOCK_SIDE / 2
    block = spec.worldbody.add_body(name="block", pos=(0.5, -0.25, half))
    block.add_freejoint(name="block")
    block.add_geom(type=box, size=[half] * 3, mass=0.1, rgba=(0.95, 0.55, 0.1, 1))
    _add_tag(spec, block, half, BLOCK_SIDE)

    tray = spec.worldbody.add_body(name="tray", mocap=True)
    plastic = {"type": box, "rgba": (0.15, 0.55, 0.3, 1), **_FIXED}
    tray.add_geom(size=(TRAY_SIDE / 2, TRAY_SIDE / 2, TRAY_FLOOR), **plastic)
    for across in np.array([(1, 0), (-1, 0), (0, 1), (0, -1)]):
        size = np.where(across, _TRAY_WALL / 2, TRAY_SIDE / 2 + _TRAY_WALL)
        centre = across * (TRAY_SIDE + _TRAY_WALL) / 2
        tray.add_geom(pos=(*centre, 0), size=(*size, _TRAY_RIM), **plastic)
    _add_tag(spec, tray, TRAY_FLOOR, 0.065)

    spec.worldbody.add_body(name="obstacle", mocap=True).add_geom(
        name="obstacle",
        type=Shape.mjGEOM_CYLINDER,
        size=(OBSTACLE_RADIUS, OBSTACLE_HEIGHT / 2, 0),
        rgba=(0.5, 0.33, 0.25, 1),
        **_FIXED,
    )


def _add_tag(spec: Any, body: Any, height: float, side: float) -> None:
    """An ArUco marker that faces up. `side` includes its white margin."""
    dictionary = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_50)
    bits = np.unpackbits(dictionary.bytesList[TAGS[body.name]].ravel()[:2]).reshape(4, 4)
    cells = np.pad(np.pad(bits, 1), 1, constant_values=1)
    sheet = np.kron(25 + 225 * cells, np.ones((16, 16))).astype(np.uint8)
    texture = spec.add_texture(
        name=body.name, type=mujoco.mjtTexture.mjTEXTURE_2D, width=128, height=128, nchannel=3
    )
    texture.data = np.repeat(sheet, 3).tobytes()
    spec.add_material(name=body.name).textures[mujoco.mjtTextureRole.mjTEXROLE_RGB] = body.name
    size = (side / 2, side / 2, 0.0002)
    building.add_decoration(
        body, type=Shape.mjGEOM_BOX, pos=(0, 0, height), size=size, material=body.name
    )
