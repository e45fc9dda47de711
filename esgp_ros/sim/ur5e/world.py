"""The UR5e's table, on which a block, a tray and an obstacle are laid out."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from esgp_ros.arrays import Array
from esgp_ros.execution import ik
from esgp_ros.geometry.obstacles import Cylinder
from esgp_ros.sim.engine import mujoco
from esgp_ros.sim.ur5e import model
from esgp_ros.sim.world import OUT_OF_SIGHT, World

HOME = np.array([0.4, 0.0, 0.34])
_ELBOW_UP = np.array([-0.3, -1.7, 1.6, -1.5, -np.pi / 2, -0.3])
# The ranges of x and y, in metres, and of the yaw, in radians.
_BLOCK = np.array([(0.40, -0.32, -0.5), (0.60, -0.17, 0.5)])
_TRAY = np.array([(0.40, 0.17, -0.5), (0.60, 0.32, 0.5)])
_OFF_THE_MIDDLE = 0.02


def facing_down(yaws: Array) -> Rotation:
    """The tool's orientations, with its fingers across an object that has this yaw."""
    return Rotation.from_euler("xz", np.column_stack([np.full(len(yaws), np.pi), yaws - np.pi / 2]))


class Layout(NamedTuple):
    """x, y and yaw of the block and of the tray; x and y of the obstacle, if there is one."""

    block: Array
    tray: Array
    obstacle: Array | None

    @classmethod
    def random(cls, rng: np.random.Generator, is_obstructed: bool) -> "Layout":
        block, tray = rng.uniform(*_BLOCK), rng.uniform(*_TRAY)
        middle = (block + tray)[:2] / 2 + rng.uniform(-_OFF_THE_MIDDLE, _OFF_THE_MIDDLE, 2)
        return cls(block, tray, middle if is_obstructed else None)


class Ur5eWorld(World):
    # A pair in colour would overflow Fast DDS's shared memory, and be lost on a busy computer.
    frames_an_image, is_monochrome = 10, True

    def __init__(self, seed: int = 0, is_filmed: bool = False) -> None:
        robot = model.build(is_filmed)
        home = ik.solve(robot.chain, _ELBOW_UP, HOME, facing_down(np.zeros(1))[0], 100).positions
        self._block_geom = robot.compiled.body("block").geomadr[0]
        self._obstacle_geom = robot.compiled.geom("obstacle").id
        self._is_fixed = robot.compiled.geom_contype == 0
        super().__init__(robot, home, seed)

    @property
    def block_in_tray(self) -> Array:
        """(3,) where the block's centre is, in the tray's frame."""
        tray = self.data.body("tray")
        place: Array = (self.data.body("block").xpos - tray.xpos) @ tray.xmat.reshape(3, 3)
        return place

    @property
    def is_block_in_tray(self) -> bool:
        """Whether it lies on the tray's floor, within the rim, and the fingers have let it go."""
        *across, height = self.block_in_tray
        is_down = abs(height - model.TRAY_FLOOR - model.BLOCK_SIDE / 2) < 0.002
        pairs = self.data.contact.geom
        touched = pairs[(pairs == self._block_geom).any(axis=1)]
        is_free = self._is_fixed[touched].any(axis=1).all()
        return bool(is_down and is_free and np.abs(across).max() < model.TRAY_SIDE / 2)

    def lay(self, layout: Layout) -> None:
        block, tray = Rotation.from_euler("z", [layout.block[2:], layout.tray[2:]]).as_quat()
        joint = self.data.joint("block")
        joint.qpos, joint.qvel = [*layout.block[:2], model.BLOCK_SIDE / 2, *np.roll(block, 1)], 0.0
        self.place("tray", [*layout.tray[:2], 0.0], tray)
        self.place("obstacle", OUT_OF_SIGHT)
        self.obstacles = ()
        if layout.obstacle is not None:
            centre = [*layout.obstacle, model.OBSTACLE_HEIGHT / 2]
            self.place("obstacle", centre)
            self.obstacles = (Cylinder(centre, model.OBSTACLE_RADIUS, model.OBSTACLE_HEIGHT),)
        mujoco.mj_forward(self.model, self.data)

    def _is_in_collision(self) -> bool:
        """Nothing may touch the obstacle, and the robot may touch only the block."""
        pairs = self.data.contact.geom
        has_block = (pairs == self._block_geom).any(axis=1)
        return bool(not has_block.all() or (pairs == self._obstacle_geom).any())
