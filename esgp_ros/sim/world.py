"""The running simulation: physics, the demonstrator's arm, and what the cameras see."""

from typing import Any

import cv2
import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpError
from esgp_ros.execution import ik
from esgp_ros.execution.mapping import map_positions
from esgp_ros.execution.urdf import parse_chain
from esgp_ros.geometry.transform import Transform
from esgp_ros.sim import icub
from esgp_ros.sim.controller import TrajectoryController
from esgp_ros.sim.demonstrators import RATE
from esgp_ros.sim.engine import RENDERING_ADVICE, mujoco
from esgp_ros.sim.scenes import ARM_JOINTS, FRAME, ICUB_EXECUTOR, TABLE_HEIGHT, Scene
from esgp_ros.vision.camera import Camera
from esgp_ros.vision.stereo import StereoRig

FRAME_NS = round(1e9 / RATE)
_STEPS_A_FRAME = round(1 / RATE / icub.TIMESTEP)
_SENSOR_NOISE = 3.0
_OUT_OF_SIGHT = np.array([5.0, 0.0, -5.0])
_SHOULDER = np.array([-0.9, 0.1, 0.26])
_PALM_OFFSET = np.array([-0.01, 0.0, -0.032])
_OBJECT_OFFSET = np.array([0.015, -0.05, 0.0])
_OPTICAL_AXES = np.diag([1.0, -1.0, -1.0])


class World:
    """The iCub and a demonstrator at a table. Close it to free the renderer.

    Attributes:
        stamp: the simulated time in nanoseconds, which `step` advances.
        trace: (n, 7) the arm's joints after each step of the physics in the last frame.
    """

    def __init__(self, scene: Scene, seed: int = 0) -> None:
        self.model, self._welded = icub.build()
        self.data = mujoco.MjData(self.model)
        self.stamp = FRAME_NS
        chain = parse_chain(icub.urdf_text(), FRAME, ICUB_EXECUTOR.tip_link).locked(self._welded)
        start = map_positions(np.array(scene.start), ICUB_EXECUTOR)
        self.data.qpos[:] = self._home = ik.solve(chain, icub.HOME, start).positions
        self.controller = TrajectoryController(ARM_JOINTS, self._home, seed=seed)
        self.scene = scene
        self._eyes = self.renderer(icub.EYE_SIZE)
        self._eye_options = mujoco.MjvOption()
        self._eye_options.geomgroup[icub.HIDDEN_FROM_EYES] = False
        self._rng = np.random.default_rng(seed)
        # Drawing fresh noise would cost more than rendering, so each image takes a random slice.
        pixels = 3 * icub.EYE_SIZE[0] * icub.EYE_SIZE[1]
        self._noise = self._rng.normal(0, _SENSOR_NOISE, 2 * pixels).round().astype(np.int8)
        self._lay_table()
        self.place_hand(None)
        # The arm sags under its weight until the servos hold it.
        for _ in range(10):
            self.step()

    def close(self) -> None:
        self._eyes.close()

    def renderer(self, size: tuple[int, int]) -> Any:
        try:
            renderer = mujoco.Renderer(self.model, height=size[1], width=size[0], max_geom=100)
        except Exception as error:  # Each OpenGL back end raises errors of its own.
            raise EsgpError(f"MuJoCo cannot render here ({error}); {RENDERING_ADVICE}") from error
        renderer.scene.flags[mujoco.mjtRndFlag.mjRND_SHADOW] = False
        return renderer

    @property
    def joint_positions(self) -> dict[str, float]:
        return {**dict(zip(ARM_JOINTS, self.data.qpos.tolist(), strict=True)), **self._welded}

    @property
    def hand(self) -> Array:
        """(3,) the robot's palm."""
        return np.array(self.data.body(ICUB_EXECUTOR.tip_link).xpos)

    @property
    def target(self) -> Array:
        """(3,) where the robot's palm should end in this scene."""
        return map_positions(np.array(self.scene.target), ICUB_EXECUTOR)

    @property
    def rig(self) -> StereoRig:
        matrix = pinhole(icub.EYE_SIZE, icub.EYE_FIELD_OF_VIEW)
        right = Transform(translation=np.array([-icub.EYE_BASELINE, 0.0, 0.0]))
        return StereoRig(
            Camera(icub.EYE_SIZE, matrix), Camera(icub.EYE_SIZE, matrix, from_rig=right)
        )

    def camera_pose(self, name: str = icub.EYES[0]) -> Transform:
        """From a camera's optical frame to the robot's root."""
        camera = self.data.camera(name)
        return Transform(camera.xmat.reshape(3, 3) @ _OPTICAL_AXES, camera.xpos.copy())

    def step(self) -> None:
        """Advance by one camera frame."""
        times = self.stamp / 1e9 + icub.TIMESTEP * np.arange(_STEPS_A_FRAME)
        self.trace = np.empty((len(times), len(ARM_JOINTS)))
        for time, reached in zip(times, self.trace, strict=True):
            self.controller.measured = self.data.qpos.copy(), self.data.qvel.copy()
            [position], [velocity] = self.controller.advance([time])
            # The lead cancels the drag of the servo's damping, as velocity feed-forward does.
            self.data.ctrl[:] = position + icub.DAMPING / icub.STIFFNESS * velocity
            mujoco.mj_step(self.model, self.data)
            reached[:] = self.data.qpos
        self.stamp += FRAME_NS
        mujoco.mj_forward(self.model, self.data)

    def look(self) -> tuple[Array, Array]:
        """The left and right eyes' images, in BGR, with sensor noise."""
        mujoco.mj_kinematics(self.model, self.data)
        left, right = (self._image(eye) for eye in icub.EYES)
        return left, right

    def go_home(self, seconds: float) -> None:
        """Command the arm back to where the scene starts."""
        now = self.stamp / 1e9
        self.controller.send(now, 0.0, ARM_JOINTS, [seconds], [self._home], [0 * self._home])

    def place_hand(self, marker: Array | None) -> None:
        """Put the demonstrator's marker at a point (3,), or take their arm out of sight."""
        self.marker = marker
        if marker is None:
            for part in ("marker", "palm", "forearm", "upper_arm", "torso", "face"):
                self._place(part, _OUT_OF_SIGHT)
            return
        wrist = marker + _PALM_OFFSET - (0.04, 0.0, 0.0)
        elbow = _elbow(wrist)
        self._place("torso", _SHOULDER - (0.02, 0.13, 0.2))
        self._place("face", _SHOULDER - (0.0, 0.13, -0.13))
        self._place("marker", marker)
        self._place("palm", marker + _PALM_OFFSET)
        self._place("forearm", (wrist + elbow) / 2, elbow - wrist)
        self._place("upper_arm", (elbow + _SHOULDER) / 2, _SHOULDER - elbow)

    def _lay_table(self) -> None:
        """The demonstrator's object and waypoint, and the robot's own copies."""
        scene = self.scene
        points = np.array([scene.target + _OBJECT_OFFSET, scene.via])
        for owner, (ball, patch) in (
            ("person", points),
            ("robot", map_positions(points, ICUB_EXECUTOR)),
        ):
            self._place(f"{owner}_object", np.array([*ball[:2], TABLE_HEIGHT + 0.025]))
            on_table = np.array([*patch[:2], TABLE_HEIGHT])
            self._place(f"{owner}_waypoint", on_table if scene.via_is_waypoint else _OUT_OF_SIGHT)

    def _place(self, name: str, position: Array, along: Array | None = None) -> None:
        index = self.model.body(name).mocapid[0]
        self.data.mocap_pos[index] = position
        if along is not None:
            mujoco.mju_quatZ2Vec(self.data.mocap_quat[index], along)

    def _image(self, eye: str) -> Array:
        self._eyes.update_scene(self.data, eye, self._eye_options)
        image = cv2.cvtColor(self._eyes.render(), cv2.COLOR_RGB2BGR)
        first = self._rng.integers(image.size)
        noise = self._noise[first : first + image.size].reshape(image.shape)
        noisy: Array = cv2.add(image, noise, dtype=cv2.CV_8U)
        return noisy


def pinhole(size: tuple[int, int], field_of_view: float) -> Array:
    """The matrix of a MuJoCo camera, whose vertical `field_of_view` is in degrees."""
    focal = size[1] / 2 / np.tan(np.radians(field_of_view) / 2)
    return np.array([[focal, 0, (size[0] - 1) / 2], [0, focal, (size[1] - 1) / 2], [0, 0, 1]])


def _elbow(wrist: Array) -> Array:
    """Where two limbs of equal length meet between the shoulder and `wrist`, hanging outward."""
    half = (wrist - _SHOULDER) / 2
    outward = np.array([-0.5, 1.0, -0.5])
    outward -= half * (outward @ half) / (half @ half)
    height = np.sqrt(max(icub.LIMB_LENGTH**2 - half @ half, 0.0))
    elbow: Array = _SHOULDER + half + height * outward / np.linalg.norm(outward)
    return elbow
