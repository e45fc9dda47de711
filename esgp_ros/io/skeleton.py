"""A motion-capture skeleton, its motion, and the forward kinematics that BVH and ASF share."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpError


@dataclass(frozen=True, eq=False)
class SkeletonJoint:
    name: str
    parent: int  # the index of an earlier joint, or -1 for a root
    offset: Array  # (3,) from the parent, in the parent's frame
    channels: tuple[str, ...] = ()  # in the file's order, from tx, ty, tz, rx, ry, rz
    # BVH turns about each moved axis in turn; ASF about fixed ones, the columns of `axes`.
    intrinsic: bool = True
    axes: Array = field(default_factory=lambda: np.eye(3))

    def transform(self, values: Array) -> tuple[Array, Array]:
        """Position (n, 3) and rotation (n, 3, 3) in the parent, for its channels' `values`."""
        position = np.tile(self.offset, (len(values), 1))
        rotation = np.tile(np.eye(3), (len(values), 1, 1))
        for (kind, axis), column in zip(map(tuple, self.channels), values.T, strict=True):
            if kind == "t":
                position[:, "xyz".index(axis)] = column
            else:
                turn = Rotation.from_euler(axis, column[:, None], degrees=True).as_matrix()
                rotation = rotation @ turn if self.intrinsic else turn @ rotation
        return position, self.axes @ rotation @ self.axes.T


@dataclass(frozen=True, eq=False)
class Skeleton:
    joints: tuple[SkeletonJoint, ...]  # parents first; a limb's tip is a joint named "<parent>_end"

    @property
    def channels(self) -> list[str]:
        """A name such as "Hips.rz" for each column of a motion."""
        return [f"{joint.name}.{channel}" for joint in self.joints for channel in joint.channels]

    @property
    def bones(self) -> Array:
        """Pairs (n_bones, 2) of a parent's index and its child's."""
        pairs = [(joint.parent, index) for index, joint in enumerate(self.joints)]
        return np.array([pair for pair in pairs if pair[0] >= 0], dtype=int).reshape(-1, 2)

    def positions(self, values: Array) -> Array:
        """Each joint's place (n_frames, n_joints, 3), in the file's axes and unit of length."""
        ends = np.cumsum([len(joint.channels) for joint in self.joints])
        places: list[Array] = []
        rotations: list[Array] = []
        for joint, own in zip(self.joints, np.split(values, ends[:-1], axis=1), strict=True):
            place, rotation = joint.transform(own)
            if joint.parent >= 0:
                above = rotations[joint.parent]
                place = places[joint.parent] + np.einsum("nij,nj->ni", above, place)
                rotation = above @ rotation
            places.append(place)
            rotations.append(rotation)
        return np.stack(places, axis=1)


@dataclass(frozen=True, eq=False)
class SkeletonMotion:
    skeleton: Skeleton
    values: Array  # (n_frames, n_channels): degrees, and the file's unit of length
    rate: float  # frames a second


def read_lines(path: str | os.PathLike[str]) -> list[tuple[int, list[str]]]:
    """The number and the words of each line that is neither blank nor a comment."""
    try:
        text = Path(path).read_text(encoding="utf-8-sig", errors="replace")
    except OSError as error:
        raise EsgpError(f"cannot read {path}: {error.strerror}") from error
    lines = enumerate((line.split() for line in text.splitlines()), start=1)
    return [(number, words) for number, words in lines if words and words[0][0] != "#"]


def read_numbers(words: Sequence[str], count: int, where: str) -> Array:
    if len(words) != count:
        raise EsgpError(f"{where} has {len(words)} values where {count} are expected")
    try:
        numbers = np.array(words, dtype=float)
    except ValueError as error:
        raise EsgpError(f"{where}: {error}") from error
    if not np.isfinite(numbers).all():
        raise EsgpError(f"{where} holds NaN or infinity")
    return numbers
