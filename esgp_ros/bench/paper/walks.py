"""The paper's CMU walks, prepared as in Wang's GPDM experiments, and their way back to a body."""

import re
from dataclasses import dataclass

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.bench.downloads import data_file
from esgp_ros.io.skeleton import SkeletonMotion
from esgp_ros.io.skeleton_bvh import read_bvh

# The first and last frame of each. The BVH files begin with an added pose, so row k is frame k.
TRAINING = {"35_02": (55, 338), "10_04": (222, 499), "12_01": (22, 328), "16_15": (62, 342)}
TESTS = ("35_03", "12_02", "16_21", "12_03", "07_01", "07_02", "08_02", "08_01")
_EVERY = 4
_EXTREMITIES = re.compile("Hand|Finger|Thumb|Toe")
_METRES = 0.0254 / 0.45


@dataclass(frozen=True, eq=False)
class Walks:
    """A pose is the root's step since the last frame, then angles in degrees, less their mean."""

    motions: dict[str, SkeletonMotion]
    channels: Array  # the columns of a motion that a pose keeps
    centre: Array  # the training walks' mean of those

    @classmethod
    def load(cls) -> "Walks":
        motions = {name: _read("train", name, *frames) for name, frames in TRAINING.items()}
        taught = np.vstack([_stepped(motion) for motion in motions.values()])
        names = next(iter(motions.values())).skeleton.channels
        wanted = np.array([not _EXTREMITIES.search(name) for name in names])
        channels = np.flatnonzero(wanted & (np.ptp(taught, axis=0) > 0))
        motions |= {name: _read("test", name, 1, None) for name in TESTS}
        return cls(motions, channels, taught[:, channels].mean(axis=0))

    @property
    def names(self) -> list[str]:
        every = next(iter(self.motions.values())).skeleton.channels
        return [every[column] for column in self.channels]

    def poses(self, name: str) -> Array:
        return np.asarray(_stepped(self.motions[name])[:, self.channels] - self.centre)

    def limbs(self, name: str, poses: Array) -> Array:
        """Each bone's ends (n_frames, n_bones, 2, 3) for `poses` that stand for the walk's last.

        They are in metres, with x forwards and z up.
        """
        motion = self.motions[name]
        before = motion.values[-len(poses) - 1]
        values = np.tile(before, (len(poses), 1))
        values[:, self.channels] = poses + self.centre
        values[:, :3] = before[:3] + values[:, :3].cumsum(axis=0)
        joints = motion.skeleton.positions(values)[..., [2, 0, 1]] * _METRES
        return np.asarray(joints[:, motion.skeleton.bones])


def _read(folder: str, name: str, first: int, last: int | None) -> SkeletonMotion:
    motion = read_bvh(data_file(f"cmu/bvh/{folder}/{name}.bvh"))
    values = motion.values[first : last and last + 1 : _EVERY]
    return SkeletonMotion(motion.skeleton, values, motion.rate / _EVERY)


def _stepped(motion: SkeletonMotion) -> Array:
    values = motion.values.copy()
    values[1:, :3] = np.diff(values[:, :3], axis=0)
    values[0, :3] = values[1, :3]
    return values
