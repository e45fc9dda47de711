"""The iCub's table, and the person across it."""

import numpy as np
from numpy.typing import ArrayLike

from esgp_ros.arrays import Array
from esgp_ros.execution import ik
from esgp_ros.sim.engine import mujoco
from esgp_ros.sim.icub import model
from esgp_ros.sim.world import OUT_OF_SIGHT, World

_PALM_OFFSET = np.array([-0.01, 0.0, -0.032])


class IcubWorld(World):
    """The robot's palm is at `start` (3,), and the person's shoulder at `shoulder` (3,)."""

    def __init__(self, start: Array, shoulder: ArrayLike, seed: int = 0) -> None:
        robot = model.build()
        self._shoulder = np.array(shoulder)
        super().__init__(robot, ik.solve(robot.chain, model.HOME, start).positions, seed)

    def place_hand(self, marker: Array | None) -> None:
        """Put the person's marker at a point (3,), or take them out of sight."""
        self.marker, shoulder = marker, self._shoulder
        if marker is None:
            for part in ("marker", "palm", "forearm", "upper_arm", "torso", "face"):
                self.place(part, OUT_OF_SIGHT)
            return
        wrist = marker + _PALM_OFFSET - (0.04, 0.0, 0.0)
        elbow = _elbow(shoulder, wrist)
        self.place("torso", shoulder - (0.02, 0.13, 0.2))
        self.place("face", shoulder - (0.0, 0.13, -0.13))
        self.place("marker", marker)
        self.place("palm", marker + _PALM_OFFSET)
        for limb, start, end in (("forearm", wrist, elbow), ("upper_arm", elbow, shoulder)):
            turn = np.zeros(4)
            mujoco.mju_quatZ2Vec(turn, end - start)
            self.place(limb, (start + end) / 2, np.roll(turn, -1))


def _elbow(shoulder: Array, wrist: Array) -> Array:
    """Where two limbs of equal length meet between them, hanging outward."""
    half = (wrist - shoulder) / 2
    outward = np.array([-0.5, 1.0, -0.5])
    outward -= half * (outward @ half) / (half @ half)
    height = np.sqrt(max(model.LIMB_LENGTH**2 - half @ half, 0.0))
    elbow: Array = shoulder + half + height * outward / np.linalg.norm(outward)
    return elbow
