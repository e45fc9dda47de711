"""How a path moves with its objects. A layout (j, 7) holds the pose of each.

    μ(s) = m(s) + Σⱼ aⱼ(s) (pⱼ - p̄ⱼ) + bⱼ(s) (Rⱼ R̄ⱼᵀ - I) (m(s) - p̄ⱼ),    0 ≤ bⱼ ≤ aⱼ, Σⱼ aⱼ ≤ 1

m is the mean path in the central layout (p̄, R̄), and μ is that path in the layout (p, R). A point
near m keeps its offset, turned by exp Σⱼ bⱼ log(Rⱼ R̄ⱼᵀ). An orientation turns by shares of its own.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from esgp_ros.arrays import Array
from esgp_ros.geometry import quaternions
from esgp_ros.geometry.space import Kind, Space
from esgp_ros.model.curves import at_steps, squared_norm
from esgp_ros.model.objects.anchors import visits

# An object whose place or turn varies by less is still: the rest is its sensor's noise.
_STILL, _UNTURNED = 0.008, np.radians(4)


class Layouts(NamedTuple):
    """`taught` (k, j, 7) about `centre` (j, 7). The rest (j,) say what the takes vary or state."""

    taught: Array
    centre: Array
    moved: Array
    turned: Array
    posed: Array

    @classmethod
    def of(cls, given: Array, posed: Array) -> "Layouts":
        turns = [Rotation.from_quat(own).mean().as_quat() for own in given[..., 3:].swapaxes(0, 1)]
        centre = np.hstack([given[..., :3].mean(axis=0), turns])
        moved = squared_norm(given[..., :3] - centre[:, :3]).mean(axis=0) > _STILL**2
        angles = quaternions.difference(given[..., 3:], centre[:, 3:])
        turned = squared_norm(angles).mean(axis=0) > _UNTURNED**2
        varies = np.repeat(np.column_stack([moved, turned]), [3, 4], axis=1)
        return cls(np.where(varies, given, centre), centre, moved, turned, posed)


@dataclass(frozen=True, eq=False)
class Frames:
    """For s stations, and a space with p positions and o orientations.

    Attributes:
        centre: (j, 7) the layout in which the model is learned.
        path: (s, p, 3) m, in metres.
        shifts, swings: (s, p, j) a and b.
        turns: (s, o, j) the share of each object's turn that each orientation makes.
    """

    centre: Array
    path: Array
    shifts: Array
    swings: Array
    turns: Array

    def at(self, stations: Array) -> "Frames":
        fields = ("path", "shifts", "swings", "turns")
        return replace(self, **{name: _at(getattr(self, name), stations) for name in fields})

    def displacements(self, layout: Array) -> tuple[Array, Array, Array]:
        """Each object's shift (j, 3), what its turn adds to m (s, p, j, 3), and the turn (j, 3)."""
        turn = quaternions.difference(layout[:, 3:], self.centre[:, 3:])
        levers = self.path[:, :, None] - self.centre[:, :3]
        swung = quaternions.rotate(quaternions.exp(turn), levers) - levers
        return layout[:, :3] - self.centre[:, :3], swung, turn

    def placement(self, layout: Array, space: Space) -> "Placement":
        shift, swung, turn = self.displacements(layout)
        moved = self.path + self.shifts @ shift + np.einsum("spj,spjd->spd", self.swings, swung)
        return Placement(space, self.path, moved, self.swings @ turn, self.turns @ turn)

    @property
    def followed(self) -> Array:
        """(s, j) the largest share of each object's shift."""
        return np.asarray(self.shifts.max(axis=1))

    @cached_property
    def is_followed(self) -> Array:
        """(j,) whether the object's place changes anything."""
        return np.asarray(self.shifts.any(axis=(0, 1)))

    @cached_property
    def contacts(self) -> Array:
        """(j, 2) the first and last station of the tool's first visit to each followed object."""
        spans = []
        for shares, place in zip(self.shifts.transpose(2, 1, 0), self.centre, strict=True):
            part = shares.max(axis=1).argmax()
            own = np.flatnonzero(shares[part] >= shares.max() / 2)
            spans.append(own[visits(self.path[own, part], place[:3])[0]])
        return np.array(spans)

    @cached_property
    def is_turning(self) -> Array:
        """(j,) whether the object's turn changes anything."""
        return np.asarray(np.concatenate([self.swings, self.turns], axis=1).any(axis=(0, 1)))


@dataclass(frozen=True, eq=False)
class Placement:
    """At each station, a rigid move of each position from one layout to another.

    Attributes:
        source, target: (s, p, 3) the mean path in each.
        swings, turns: (s, p, 3) and (s, o, 3) rotation vectors, of offsets and of orientations.
    """

    space: Space
    source: Array
    target: Array
    swings: Array
    turns: Array

    def inverse(self) -> "Placement":
        return Placement(self.space, self.target, self.source, -self.swings, -self.turns)

    def apply(self, points: Array, stations: Array) -> Array:
        """`points` (..., n, d) in the user's units, each at its own of `stations` (n,)."""
        columns, moved = self.space.columns(Kind.POSITION), points.copy()
        offsets = positions(points, self.space) - _at(self.source, stations)
        if self.swings.any():
            offsets = quaternions.rotate(quaternions.exp(_at(self.swings, stations)), offsets)
        moved[..., columns] = (_at(self.target, stations) + offsets).reshape(*moved.shape[:-1], -1)
        for index, part in enumerate(self.space.quaternions):
            turn = quaternions.exp(at_steps(self.turns[:, index], stations))
            moved[..., part] = quaternions.multiply(turn, points[..., part])
        return moved

    def rotations(self, stations: Array) -> Array:
        """(n, p + o, 4) of each position's offsets, and then of each orientation."""
        return quaternions.exp(_at(np.concatenate([self.swings, self.turns], axis=1), stations))


def positions(points: Array, space: Space) -> Array:
    """(..., p, 3) of `points` (..., d)."""
    return points[..., space.columns(Kind.POSITION)].reshape(*points.shape[:-1], -1, 3)


def _at(values: Array, stations: Array) -> Array:
    flat = at_steps(values.reshape(len(values), values[0].size), stations)
    return flat.reshape(len(stations), *values.shape[1:])
