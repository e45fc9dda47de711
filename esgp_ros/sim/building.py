"""What the robots' MuJoCo models have in common. Each `spec` is an MjSpec."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from esgp_ros.execution.chain import Chain
from esgp_ros.sim.engine import mujoco

CAMERAS = ("left", "right")
OVERVIEW_SIZE = (640, 360)
# Only what the stereo cameras can see is drawn for them, which is many times faster. They
# alone see a `COARSE` geom, which stands in for a finer one.
IN_VIEW, OUT_OF_VIEW, COARSE, UNSEEN = 0, 1, 3, 4
Shape = mujoco.mjtGeom


class RobotModel(NamedTuple):
    """Attributes:
    compiled: MuJoCo's model. Its actuators are the servos of `chain`, then of `gripper`.
    chain: from the base to the link `tip`, with only the joints that are driven.
    welded: the position of each joint that cannot move.
    """

    compiled: Any
    urdf: str
    chain: Chain
    tip: str
    welded: dict[str, float]
    gripper: tuple[str, ...] = ()


def from_urdf(urdf: str, timestep: float) -> Any:
    spec = mujoco.MjSpec.from_string(urdf)
    spec.compiler.fusestatic = spec.compiler.discardvisual = spec.strippath = False
    spec.option.timestep = timestep
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    spec.visual.global_.offwidth, spec.visual.global_.offheight = 640, 480
    spec.visual.headlight.ambient, spec.visual.headlight.diffuse = [0.45] * 3, [0.5] * 3
    spec.visual.headlight.specular = [0.1] * 3
    spec.visual.quality.numslices, spec.visual.quality.numstacks = 16, 10
    return spec


def add_servo(spec: Any, joint: str, stiffness: float, damping: float) -> Any:
    servo = spec.add_actuator(name=joint, target=joint, trntype=mujoco.mjtTrn.mjTRN_JOINT)
    servo.set_to_position(kp=stiffness, kv=damping)
    return servo


def add_camera(
    body: Any, name: str, position: ArrayLike, turn: Rotation, size: tuple[int, int], fovy: float
) -> None:
    """It looks along the -z of `turn`, with y up. `fovy` is its vertical field, in degrees."""
    quaternion = np.roll(turn.as_quat(), 1)
    body.add_camera(name=name, pos=position, quat=quaternion, resolution=size, fovy=fovy)


def add_overview(
    spec: Any, centre: ArrayLike, tilt: float, azimuth: float, distance: float
) -> None:
    """The animation's camera, `tilt` degrees from the vertical, and a white floor for it."""
    turn = Rotation.from_euler("xz", (tilt, azimuth), degrees=True)
    position = turn.apply([0, 0, distance]) + centre
    add_camera(spec.worldbody, "overview", position, turn, OVERVIEW_SIZE, 26.0)
    floor = {"pos": (0, 0, -0.65), "size": (20, 20, 1), "rgba": (1, 1, 1, 1)}
    add_decoration(spec.worldbody, type=Shape.mjGEOM_PLANE, group=OUT_OF_VIEW, **floor)


def add_table(spec: Any, top: ArrayLike, half_size: tuple[float, float]) -> None:
    """Geoms with a `contype` of 1 collide with it."""
    spec.worldbody.add_geom(
        name="table",
        type=Shape.mjGEOM_BOX,
        pos=np.subtract(top, (0, 0, 0.015)),
        size=(*half_size, 0.015),
        rgba=(0.8, 0.78, 0.74, 1),
        contype=0,
        conaffinity=1,
    )


def add_decoration(body: Any, **geom: Any) -> None:
    """A geom that is only seen."""
    body.add_geom(contype=0, conaffinity=0, density=0, **geom)
