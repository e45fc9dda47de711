"""A serial chain of joints, and its forward kinematics."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpError

# The cross product as a tensor. On a few vectors, `np.cross` is several times slower.
_CROSS = np.cross(np.eye(3)[:, None], np.eye(3))


@dataclass(frozen=True, eq=False)
class Joint:
    """One degree of freedom. Its limits are in radians, or in metres if it slides.

    Attributes:
        origin: (4, 4) its frame at position zero, in the moving frame of the joint before it.
        axis: (3,) a unit vector in its own frame.
    """

    name: str
    origin: Array
    axis: Array
    slides: bool
    lower: float
    upper: float
    max_speed: float

    @property
    def is_continuous(self) -> bool:
        """Whether it turns for ever, so that positions a whole turn apart are the same."""
        return not self.slides and self.upper - self.lower == np.inf

    @cached_property
    def terms(self) -> Array:
        """(3, 4, 4) its transform is  terms[0] + a terms[1] + (1 - cos q) terms[2].

        Here a is sin q, or q if it slides.
        """
        twist = np.zeros((4, 4))
        if self.slides:
            twist[:3, 3] = self.axis
        else:
            x, y, z = self.axis
            twist[:3, :3] = [[0, -z, y], [z, 0, -x], [-y, x, 0]]
        terms: Array = self.origin @ np.array([np.eye(4), twist, twist @ twist])
        return terms

    def transform(self, position: float) -> Array:
        """(4, 4) its moving frame at `position`, in that of the joint before it."""
        return _transforms(self.terms, np.array(self.slides), np.array(position))


@dataclass(frozen=True, eq=False)
class Chain:
    """The joints from the link `base` to a tip, whose frame is `tip` (4, 4) in the last one's."""

    base: str
    joints: tuple[Joint, ...]
    tip: Array
    locked_names: tuple[str, ...] = ()

    @classmethod
    def of(cls, base: str, parts: Sequence[Joint | Array]) -> "Chain":
        """Join joints and fixed (4, 4) transforms, given in order from the base."""
        joints, fixed = [], np.eye(4)
        for part in parts:
            if isinstance(part, Joint):
                joints.append(replace(part, origin=fixed @ part.origin))
                fixed = np.eye(4)
            else:
                fixed = fixed @ part
        return cls(base, tuple(joints), fixed)

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(joint.name for joint in self.joints)

    @cached_property
    def lower(self) -> Array:
        return np.array([joint.lower for joint in self.joints])

    @cached_property
    def upper(self) -> Array:
        return np.array([joint.upper for joint in self.joints])

    def locked(self, positions: Mapping[str, float]) -> "Chain":
        """This chain with the named joints held still at `positions`."""
        parts: list[Joint | Array] = [
            joint.transform(positions[joint.name]) if joint.name in positions else joint
            for joint in self.joints
        ]
        return replace(Chain.of(self.base, [*parts, self.tip]), locked_names=tuple(positions))

    def narrowed(self, margin: float) -> "Chain":
        """This chain with each limit moved in by `margin`, or by 1% of its range if less."""
        margins = np.minimum(margin, (self.upper - self.lower) / 100).tolist()
        joints = tuple(
            replace(joint, lower=joint.lower + inward, upper=joint.upper - inward)
            for joint, inward in zip(self.joints, margins, strict=True)
        )
        return replace(self, joints=joints)

    def forward(self, positions: ArrayLike) -> Array:
        """(..., 4, 4) the tip's pose in the base, for joint positions (..., n)."""
        pose: Array = self._frames(positions)[..., -1, :, :] @ self.tip
        return pose

    def linearize(self, positions: ArrayLike) -> tuple[Array, Array]:
        """The tip's pose (..., 4, 4) and its Jacobian (..., 6, n).

        The Jacobian's rows are the tip's velocity, then its angular velocity, in the base.
        """
        frames = self._frames(positions)
        pose = frames[..., -1, :, :] @ self.tip
        _, slides, local_axes = self._stacked
        axes = np.einsum("...jab,jb->...ja", frames[..., :3, :3], local_axes)
        levers = pose[..., None, :3, 3] - frames[..., :3, 3]
        swings = np.einsum("abc,...b,...c->...a", _CROSS, axes, levers)
        columns = [np.where(slides[:, None], axes, swings), np.where(slides[:, None], 0.0, axes)]
        return pose, np.concatenate(columns, axis=-1).swapaxes(-1, -2)

    def out_of_reach(self, points: Array) -> Array:
        """(...) a lower bound on how far the tip must stay from each point (..., 3)."""
        offsets = [*(joint.origin for joint in self.joints[1:]), self.tip]
        length = sum(float(np.linalg.norm(offset[:3, 3])) for offset in offsets)
        length += sum(max(-joint.lower, joint.upper) for joint in self.joints if joint.slides)
        distances = np.linalg.norm(points - self.joints[0].origin[:3, 3], axis=-1)
        beyond: Array = np.maximum(distances - length, 0.0)
        return beyond

    def _frames(self, positions: ArrayLike) -> Array:
        """(..., n, 4, 4) each joint's moving frame, in the base."""
        positions = np.asarray(positions, dtype=float)
        if positions.shape[-1:] != (len(self.joints),):
            raise EsgpError(
                f"the chain has {len(self.joints)} joints ({', '.join(self.names)}), "
                f"but the positions have shape {positions.shape}"
            )
        terms, slides, _ = self._stacked
        frames = _transforms(terms, slides, positions)
        for column in range(1, len(self.joints)):
            frames[..., column, :, :] = frames[..., column - 1, :, :] @ frames[..., column, :, :]
        return frames

    @cached_property
    def _stacked(self) -> tuple[Array, Array, Array]:
        """Of every joint: its terms, whether it slides, and its axis."""
        parts = [(joint.terms, joint.slides, joint.axis) for joint in self.joints]
        terms, slides, axes = map(np.array, zip(*parts, strict=True))
        return terms, slides, axes


def _transforms(terms: Array, slides: Array, positions: Array) -> Array:
    first = np.where(slides, positions, np.sin(positions))[..., None, None]
    second = (1 - np.cos(positions))[..., None, None]
    moved: Array = terms[..., 0, :, :] + first * terms[..., 1, :, :] + second * terms[..., 2, :, :]
    return moved
