"""A serial chain of joints, and its forward kinematics."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpError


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

    def transform(self, position: ArrayLike) -> Array:
        """(..., 4, 4) its moving frame at `position` (...), in that of the joint before it."""
        position = np.asarray(position)[..., None, None]
        twist = np.zeros((4, 4))
        if self.slides:
            twist[:3, 3] = self.axis
            motion = position * twist
        else:
            x, y, z = self.axis
            twist[:3, :3] = [[0, -z, y], [z, 0, -x], [-y, x, 0]]
            motion = np.sin(position) * twist + (1 - np.cos(position)) * (twist @ twist)
        moved: Array = self.origin + self.origin @ motion
        return moved


@dataclass(frozen=True, eq=False)
class Chain:
    """The joints from the link `base` to a tip, whose frame is `tip` (4, 4) in the last one's."""

    base: str
    joints: tuple[Joint, ...]
    tip: Array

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

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(joint.name for joint in self.joints)

    @property
    def lower(self) -> Array:
        return np.array([joint.lower for joint in self.joints])

    @property
    def upper(self) -> Array:
        return np.array([joint.upper for joint in self.joints])

    def locked(self, positions: Mapping[str, float]) -> "Chain":
        """This chain with the named joints held still at `positions`."""
        parts: list[Joint | Array] = [
            joint.transform(positions[joint.name]) if joint.name in positions else joint
            for joint in self.joints
        ]
        return Chain.of(self.base, [*parts, self.tip])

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
        pose: Array = self._frames(positions)[-1] @ self.tip
        return pose

    def linearize(self, positions: ArrayLike) -> tuple[Array, Array]:
        """The tip's pose (..., 4, 4) and its Jacobian (..., 6, n).

        The Jacobian's rows are the tip's velocity, then its angular velocity, in the base.
        """
        frames = np.stack(self._frames(positions), axis=-3)
        pose = frames[..., -1, :, :] @ self.tip
        local_axes = np.array([joint.axis for joint in self.joints])
        axes = np.einsum("...jab,jb->...ja", frames[..., :3, :3], local_axes)
        levers = pose[..., None, :3, 3] - frames[..., :3, 3]
        slides = np.array([[joint.slides] for joint in self.joints])
        columns = [np.where(slides, axes, np.cross(axes, levers)), np.where(slides, 0.0, axes)]
        return pose, np.concatenate(columns, axis=-1).swapaxes(-1, -2)

    def out_of_reach(self, points: Array) -> Array:
        """(...) a lower bound on how far the tip must stay from each point (..., 3)."""
        offsets = [*(joint.origin for joint in self.joints[1:]), self.tip]
        length = sum(float(np.linalg.norm(offset[:3, 3])) for offset in offsets)
        length += sum(max(-joint.lower, joint.upper) for joint in self.joints if joint.slides)
        distances = np.linalg.norm(points - self.joints[0].origin[:3, 3], axis=-1)
        beyond: Array = np.maximum(distances - length, 0.0)
        return beyond

    def _frames(self, positions: ArrayLike) -> list[Array]:
        positions = np.asarray(positions, dtype=float)
        if positions.shape[-1:] != (len(self.joints),):
            raise EsgpError(
                f"the chain has {len(self.joints)} joints ({', '.join(self.names)}), "
                f"but the positions have shape {positions.shape}"
            )
        frames = [np.eye(4)]
        for column, joint in enumerate(self.joints):
            frames.append(frames[-1] @ joint.transform(positions[..., column]))
        return frames[1:]
