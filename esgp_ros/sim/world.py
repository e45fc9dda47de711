"""The running simulation: a robot under physics, and what its stereo cameras see."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpError
from esgp_ros.geometry.obstacles import Cylinder
from esgp_ros.geometry.transform import Transform
from esgp_ros.sim.building import CAMERAS, COARSE, OUT_OF_VIEW, RobotModel
from esgp_ros.sim.controller import TrajectoryController
from esgp_ros.sim.engine import RENDERING_ADVICE, mujoco
from esgp_ros.sim.scenes import RATE
from esgp_ros.vision.camera import Camera
from esgp_ros.vision.stereo import StereoRig

FRAME_NS = round(1e9 / RATE)
CONTROL_PERIOD = 0.005
OUT_OF_SIGHT = np.array([5.0, 0.0, -5.0])
_SENSOR_NOISE = 3.0
_OPTICAL_AXES = np.diag([1.0, -1.0, -1.0])


class World:
    """A robot, with its arm at `home`. Close it to free the renderer.

    Attributes:
        stamp: the simulated time in nanoseconds, which `step` advances.
        controller, gripper: take trajectories for the arm's joints, and for the gripper's.
        trace: (n, n_joints) the arm after each `CONTROL_PERIOD` of the last frame.
        collisions: the periods so far in which something touched what it must not.
        marker: (3,) on the person's hand, if that is in sight.
    """

    frames_an_image, is_monochrome = 1, False

    def __init__(self, robot: RobotModel, home: Array, seed: int) -> None:
        self.robot, self.model, self.home = robot, robot.compiled, home
        self.data = mujoco.MjData(self.model)
        self.stamp, self.collisions = FRAME_NS, 0
        self.marker: Array | None = None
        self.obstacles: tuple[Cylinder, ...] = ()
        self._arm = self.model.actuator_trnid[: len(home), 0]
        self.data.qpos[self._arm] = self._setpoint = home
        self.controller = TrajectoryController(robot.chain.names, home, seed=seed)
        self.gripper = TrajectoryController(robot.gripper, np.zeros(len(robot.gripper)))
        self._renderer = self.renderer(CAMERAS[0])
        self._options = mujoco.MjvOption()
        self._options.geomgroup[[OUT_OF_VIEW, COARSE]] = False, True
        self._rng = np.random.default_rng(seed)
        # Drawing fresh noise would cost more than rendering, so each image takes a random slice.
        pixels = 3 * self._renderer.width * self._renderer.height
        self._noise = self._rng.normal(0, _SENSOR_NOISE, 2 * pixels).round().astype(np.int8)
        for body in np.flatnonzero(self.model.body_mocapid >= 0):
            self.place(self.model.body(body).name, OUT_OF_SIGHT)
        # The arm sags under its weight until the servos hold it.
        for _ in range(10):
            self.step()

    def close(self) -> None:
        self._renderer.close()

    def renderer(self, camera: str) -> Any:
        width, height = self.camera(camera).size
        try:
            renderer = mujoco.Renderer(self.model, height=height, width=width, max_geom=100)
        except Exception as error:  # Each OpenGL back end raises errors of its own.
            raise EsgpError(f"MuJoCo cannot render here ({error}); {RENDERING_ADVICE}") from error
        renderer.scene.flags[mujoco.mjtRndFlag.mjRND_SHADOW] = False
        return renderer

    @property
    def seconds(self) -> float:
        return self.stamp / 1e9

    @property
    def joint_positions(self) -> dict[str, float]:
        names = (*self.robot.chain.names, *self.robot.gripper)
        return dict(zip(names, self.data.actuator_length.tolist(), strict=True)) | self.robot.welded

    @property
    def tip(self) -> Transform:
        """The pose of the robot's palm or tool."""
        body = self.data.body(self.robot.tip)
        return Transform(body.xmat.reshape(3, 3).copy(), body.xpos.copy())

    @property
    def rig(self) -> StereoRig:
        left, right = CAMERAS
        baseline = np.linalg.norm(self.model.camera(left).pos - self.model.camera(right).pos)
        return StereoRig(self.camera(left), self.camera(right, float(baseline)))

    @property
    def has_image(self) -> bool:
        """Whether the cameras take one in this frame."""
        return self.stamp // FRAME_NS % self.frames_an_image == 0

    def camera(self, name: str, offset: float = 0.0) -> Camera:
        """A pinhole, `offset` metres to the right in its rig."""
        own = self.model.camera(name)
        width, height = self.model.cam_resolution[own.id].tolist()
        focal = height / 2 / np.tan(np.radians(own.fovy[0]) / 2)
        matrix = np.array([[focal, 0, (width - 1) / 2], [0, focal, (height - 1) / 2], [0, 0, 1]])
        from_rig = Transform(translation=np.array([-offset, 0.0, 0.0]))
        return Camera((width, height), matrix, from_rig=from_rig)

    def camera_pose(self, name: str = CAMERAS[0]) -> Transform:
        """From a camera's optical frame to the robot's base."""
        camera = self.data.camera(name)
        return Transform(camera.xmat.reshape(3, 3) @ _OPTICAL_AXES, camera.xpos.copy())

    def step(self) -> None:
        """Advance by one frame."""
        model, data = self.model, self.data
        times = self.seconds + CONTROL_PERIOD * np.arange(round(1 / RATE / CONTROL_PERIOD))
        # The lead cancels the drag of the servo's damping, as velocity feed-forward does.
        lead = (model.actuator_biasprm[:, 2] / model.actuator_biasprm[:, 1])[: len(self._arm)]
        openings = self.gripper.advance(times)[0] if self.robot.gripper else times[:, None][:, :0]
        self.trace = np.empty((len(times), len(self._arm)))
        for time, opening, reached in zip(times, openings, self.trace, strict=True):
            self.controller.measured = data.qpos[self._arm], data.qvel[self._arm]
            [position], [velocity] = self.controller.advance([time])
            self._setpoint = position
            data.ctrl[:] = np.append(position + lead * velocity, opening)
            mujoco.mj_step(model, data, round(CONTROL_PERIOD / model.opt.timestep))
            reached[:] = data.qpos[self._arm]
            self.collisions += self._is_in_collision()
        self.stamp += FRAME_NS
        mujoco.mj_forward(model, data)

    def look(self) -> tuple[Array, Array]:
        """The left and right images, in BGR, with sensor noise."""
        mujoco.mj_kinematics(self.model, self.data)
        left, right = (self._image(camera) for camera in CAMERAS)
        return left, right

    def guide(self, poses: Array) -> None:
        """Take the arm through `poses` (n, n_joints), one a frame, as a person's hand would."""
        velocities = np.gradient(poses, axis=0) * RATE
        velocities[-1] = 0.0
        times = np.arange(1, len(poses) + 1) / RATE
        self.controller.send(self.seconds, 0.0, self.robot.chain.names, times, poses, velocities)

    def go_home(self, seconds: float) -> None:
        """Command the arm back to where the scene starts."""
        # From where it is measured, the setpoint would step by the arm's sag.
        names, poses = self.robot.chain.names, np.array([self._setpoint, self.home])
        self.controller.send(self.seconds, 0.0, names, [0.0, seconds], poses, 0 * poses)

    def place(self, name: str, position: ArrayLike, quaternion: ArrayLike = (0, 0, 0, 1)) -> None:
        """Put a body that is not simulated somewhere."""
        index = self.model.body(name).mocapid[0]
        self.data.mocap_pos[index], self.data.mocap_quat[index] = position, np.roll(quaternion, 1)

    def _is_in_collision(self) -> bool:
        return bool(self.data.ncon)

    def _image(self, camera: str) -> Array:
        self._renderer.update_scene(self.data, camera, self._options)
        conversion = cv2.COLOR_RGB2GRAY if self.is_monochrome else cv2.COLOR_RGB2BGR
        image = cv2.cvtColor(self._renderer.render(), conversion)
        first = self._rng.integers(image.size)
        noise = self._noise[first : first + image.size].reshape(image.shape)
        noisy: Array = cv2.add(image, noise, dtype=cv2.CV_8U)
        return cv2.cvtColor(noisy, cv2.COLOR_GRAY2BGR) if self.is_monochrome else noisy
