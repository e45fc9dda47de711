"""Solids that the tool must keep away from, in metres, in the motion's frame."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from esgp_ros.arrays import LARGEST, Array, finite_array
from esgp_ros.errors import EsgpError
from esgp_ros.geometry.transform import Transform

# Metres from the tool's point: half of a small gripper's width, and a little for tracking error.
CLEARANCE = 0.05
MAX_OBSTACLES = 256
# A path is checked at points so many metres apart, unless that would need too many.
_SPACING, _MOST_POINTS = 0.002, 200_000


class Obstacle(ABC):
    """A convex solid about `pose`: x, y, z, or those and qx, qy, qz, qw. `name` is for errors."""

    def __init__(self, pose: ArrayLike, name: str) -> None:
        self.name = name
        self._kind = type(self).__name__.lower()
        values = finite_array(pose, f"a {self._kind}'s pose", (None,))
        if len(values) not in (3, 7) or abs(values).max() > LARGEST:
            raise EsgpError(
                f"a {self._kind}'s pose is {values.tolist()}; "
                "give x, y, z in metres, or those and qx, qy, qz, qw"
            )
        is_turned = len(values) == 7
        self.pose = Transform.from_values(values) if is_turned else Transform(translation=values)

    def __str__(self) -> str:
        centre = np.round(self.pose.translation, 3).tolist()
        return f"the {self._kind} {self.name!r}" if self.name else f"the {self._kind} at {centre}"

    def away(self, points: Array) -> Array:
        """(..., 3) the vector to each of `points` from the solid's nearest point: 0 inside."""
        local = (points - self.pose.translation) @ self.pose.rotation
        return np.asarray((local - self._nearest(local)) @ self.pose.rotation.T)

    def distance(self, points: ArrayLike) -> Array:
        """(...) from each of `points` (..., 3) to the solid: 0 inside."""
        return _length(self.away(np.asarray(points, float)))

    @abstractmethod
    def _nearest(self, local: Array) -> Array:
        """The solid's nearest points, in its own frame."""

    def _size(self, values: ArrayLike, what: str, shape: tuple[int, ...] = ()) -> Array:
        size = finite_array(values, f"a {self._kind}'s {what}", shape)
        if size.min() < 0 or not 0 < size.max() <= LARGEST:
            raise EsgpError(f"the {what} of {self} is {size.tolist()}; it must be above 0")
        return size


class Sphere(Obstacle):
    def __init__(self, pose: ArrayLike, radius: float, name: str = "") -> None:
        super().__init__(pose, name)
        self.radius = float(self._size(radius, "radius"))

    def _nearest(self, local: Array) -> Array:
        return _within(local, self.radius)


class Box(Obstacle):
    """`size` is its whole length along its own x, y and z."""

    def __init__(self, pose: ArrayLike, size: ArrayLike, name: str = "") -> None:
        super().__init__(pose, name)
        self.size = self._size(size, "size", (3,))

    def _nearest(self, local: Array) -> Array:
        return np.asarray(np.minimum(np.maximum(local, -self.size / 2), self.size / 2))


class Cylinder(Obstacle):
    """Its axis is its own z, and `pose` is half way up."""

    def __init__(self, pose: ArrayLike, radius: float, height: float, name: str = "") -> None:
        super().__init__(pose, name)
        self.radius = float(self._size(radius, "radius"))
        self.height = float(self._size(height, "height"))

    def _nearest(self, local: Array) -> Array:
        along = np.minimum(np.maximum(local[..., 2:], -self.height / 2), self.height / 2)
        return np.concatenate([_within(local[..., :2], self.radius), along], axis=-1)


@dataclass(frozen=True, eq=False)
class Obstacles:
    """Solids, and the metres that the tool keeps from each. False if there are none."""

    solids: tuple[Obstacle, ...] = ()
    clearance: float = CLEARANCE

    @classmethod
    def checked(cls, given: Iterable[Obstacle] | None, clearance: float = CLEARANCE) -> "Obstacles":
        clearance = float(finite_array(clearance, "the clearance", ()))
        if not 0 <= clearance <= LARGEST:
            raise EsgpError(f"the clearance is {clearance:g}; it must be 0 m or more")
        solids = tuple(given) if isinstance(given, Iterable) else () if given is None else (None,)
        kept = tuple(solid for solid in solids if isinstance(solid, Obstacle))
        if len(kept) < len(solids):
            raise EsgpError("obstacles must be a list of Sphere, Box and Cylinder")
        if len(kept) > MAX_OBSTACLES:
            raise EsgpError(f"{len(kept)} obstacles are over the limit of {MAX_OBSTACLES}")
        return cls(kept, clearance)

    def __bool__(self) -> bool:
        return bool(self.solids)

    def distances(self, points: Array) -> Array:
        """(solids, ...) from each solid to each of `points` (..., 3)."""
        return np.array([solid.distance(points) for solid in self.solids])

    def gaps(self, path: Array) -> Array:
        """(solids, n) how near each straight step of `path` (n + 1, 3) comes, or a hair less."""
        lengths = _length(np.diff(path, axis=0))
        spacing = max(_SPACING, lengths.sum() / _MOST_POINTS)
        ends = np.append(0, np.cumsum(lengths // spacing + 1)).astype(int)
        fine = np.column_stack([np.interp(np.arange(ends[-1] + 1), ends, x) for x in path.T])
        steps = _length(np.diff(fine, axis=0))
        distances = (solid.distance(fine) for solid in self.solids)
        gaps = [np.minimum.reduceat(least_gap(d[:-1], d[1:], steps), ends[:-1]) for d in distances]
        return np.reshape(gaps, (len(self.solids), len(lengths)))

    def blocking(self, path: Array) -> Obstacle | None:
        """The first solid whose clearance `path` (n, 3) enters, at its points or between them."""
        _, solids = np.nonzero(self.clearance >= self.gaps(np.vstack([path, path[-1]])).T)
        return self.solids[solids[0]] if len(solids) else None


def least_gap(first: Array, second: Array, length: Array) -> Array:
    """The nearest that anything can be to a segment, if its ends are so far from everything.

    The balls about the two ends are empty, so it is the radius of the circle where they meet.
    """
    foot = (first**2 - second**2 + length**2) / np.maximum(2 * length, 1e-12)
    waist = np.sqrt(np.maximum(first**2 - foot**2, 0))
    return np.where((foot > 0) & (foot < length), waist, np.minimum(first, second))


def _length(vectors: Array) -> Array:
    return np.asarray(np.sqrt(np.einsum("...d,...d->...", vectors, vectors)))


def _within(vectors: Array, radius: float) -> Array:
    return np.asarray(vectors * (radius / np.maximum(_length(vectors), radius))[..., None])
