"""The flat, unit-free coordinates in which a model works."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpError
from esgp_ros.geometry import angles, quaternions
from esgp_ros.geometry.space import Kind, Space

# Among channels of other kinds, one that barely moves must not have its jitter blown up.
_LEAST_SCALE = {Kind.POSITION: 0.02, Kind.ORIENTATION: 0.5, Kind.JOINT: 0.05, Kind.PLAIN: 1e-3}
_MAX_TURN_DEGREES = 330
# Drivers mark an unknown axis with a huge variance, which must not blind a skill to the others.
_MOST_VARIANCE = 0.1


@dataclass(frozen=True, eq=False)
class Normalization:
    """coordinates = (flat - centre) / scale, in which the demonstrations have about unit spread.

    `flat` is a point with each quaternion q replaced by the rotation vector log(q r⁻¹). The
    reference r is the middle of the demonstrated turn, so these hold nearly a full turn to
    either side of it.

    Attributes:
        centre, scale: (t,) for each tangent axis.
        references: (orientations, 4) r for each orientation.
        starts: (orientations, 4) where motions start, which settles the sign of a new one.
        observed: the channels of a partner, to whom the others respond; none in a plain skill.
    """

    space: Space
    centre: Array
    scale: Array
    references: Array
    starts: Array
    observed: tuple[str, ...] = ()

    @classmethod
    def around(
        cls, motions: Sequence[Array], space: Space, observed: tuple[str, ...] = ()
    ) -> "Normalization":
        frames = [_start_and_middle([m[:, part] for m in motions]) for part in space.quaternions]
        pairs: Array = np.array(frames).reshape(-1, 2, 4)
        starts, references = pairs[:, 0], pairs[:, 1]
        size = len(space.tangent_names)
        unscaled = cls(space, np.zeros(size), np.ones(size), references, starts, observed)
        flat = np.concatenate([unscaled.flatten_motion(motion) for motion in motions])
        for axes in unscaled.rotation_axes:
            if np.degrees(np.linalg.norm(flat[:, axes], axis=1).max()) > _MAX_TURN_DEGREES:
                raise EsgpError(
                    f"an orientation turns over {_MAX_TURN_DEGREES} degrees away from the middle "
                    "of the motion; teach it in parts, or in joint space"
                )
        scale, seen = np.ones(size), unscaled.is_observed
        scale[seen] = _scales(flat[:, seen], unscaled.seen.space)
        if observed:
            scale[~seen] = _scales(flat[:, ~seen], unscaled.response.space)
        return replace(unscaled, centre=flat.mean(axis=0), scale=scale)

    @cached_property
    def is_observed(self) -> Array:
        """(t,) which axes a prefix holds."""
        return np.isin(self.space.tangent_names, self.observed or self.space.names)

    @cached_property
    def seen(self) -> "Normalization":
        """Of a prefix."""
        return self._only(self.observed) if self.observed else self

    @cached_property
    def response(self) -> "Normalization":
        """Of what the robot does."""
        rest = [name for name in self.space.names if name not in self.observed]
        return self._only(rest) if self.observed else self

    @cached_property
    def rotation_axes(self) -> list[slice]:
        starts = [part.start - earlier for earlier, part in enumerate(self.space.quaternions)]
        return [slice(start, start + 3) for start in starts]

    def axes(self, kind: Kind) -> list[int]:
        return [axis for axis, own in enumerate(_tangent_kinds(self.space)) if own == kind]

    @property
    def arm(self) -> Array:
        """(t,) which axes say where the arm is, and the partner's."""
        return np.isin(self.space.tangent_names, [*self.seen._arm(), *self.response._arm()])

    @property
    def measure(self) -> Array:
        """(t,) the scale that gives a distance of the robot's arm in `unit`; 0 on other axes."""
        return np.asarray(self.scale * np.isin(self.space.tangent_names, self.response._arm()))

    @property
    def unit(self) -> str:
        kinds = self.response.space.kinds
        return "m" if Kind.POSITION in kinds else "rad" if Kind.JOINT in kinds else ""

    def flatten_motion(self, points: Array) -> Array:
        """Coordinates (n, t) of a whole motion (n, d), whatever the signs of its quaternions."""
        return self.flatten(points, near=None)

    def flatten(self, points: Array, near: Array | None) -> Array:
        """Coordinates (n, t) of points (n, d) that go on from the coordinates `near` (t,)."""
        if near is not None and Kind.JOINT in self.space.kinds:
            points = angles.unwrapped_to(points, self.points(near), self.space)
        flat = points[:, self._kept_columns]
        for index, (part, axes) in enumerate(self._orientations):
            turn = quaternions.continuous(quaternions.normalized(points[:, part]))
            before = self.starts[index] if near is None else self.points(near)[part]
            turn *= 1.0 if turn[0] @ before >= 0 else -1.0
            back = quaternions.inverse(self.references[index])
            flat[:, axes] = quaternions.log(quaternions.multiply(turn, back))
        coordinates: Array = (flat - self.centre) / self.scale
        return coordinates

    def points(self, coordinates: Array) -> Array:
        """Points (..., d) at coordinates (..., t)."""
        flat: Array = coordinates * self.scale + self.centre
        if not len(self.references):
            return flat
        points = np.empty((*flat.shape[:-1], len(self.space.names)))
        points[..., self._kept_columns] = flat
        for reference, (part, axes) in zip(self.references, self._orientations, strict=True):
            points[..., part] = quaternions.multiply(quaternions.exp(flat[..., axes]), reference)
        return points

    def covariance(self, coordinates: Array, covariance: Array) -> Array:
        """A covariance (n, t, t) about coordinates (n, t), in the user's units and frame."""
        result: Array = covariance * self.scale * self.scale[:, None]
        for axes in self.rotation_axes:
            jacobian = _left_jacobian((coordinates * self.scale + self.centre)[:, axes])
            result[:, axes, :] = jacobian @ result[:, axes, :]
            result[:, :, axes] = result[:, :, axes] @ jacobian.transpose(0, 2, 1)
        return result

    def variance(self, covariance: Array) -> float:
        """That of one coordinate, from a sensor's covariance of every axis or of the positions."""
        whole = len(covariance) == len(self.scale)
        scales = self.scale if whole else self.scale[self.axes(Kind.POSITION)]
        return min(float(np.mean(covariance.diagonal() / scales**2)), _MOST_VARIANCE)

    def _arm(self) -> list[str]:
        axes = self.axes(Kind.POSITION) or self.axes(Kind.JOINT) or range(len(self.scale))
        return [self.space.tangent_names[axis] for axis in axes]

    def _only(self, channels: Sequence[str]) -> "Normalization":
        axes = np.isin(self.space.tangent_names, channels)
        turns = [self.space.names[part.start] in channels for part in self.space.quaternions]
        return Normalization(
            self.space.only(channels),
            self.centre[axes],
            self.scale[axes],
            self.references[turns],
            self.starts[turns],
        )

    @cached_property
    def _orientations(self) -> list[tuple[slice, slice]]:
        return list(zip(self.space.quaternions, self.rotation_axes, strict=True))

    @cached_property
    def _kept_columns(self) -> Array:
        return np.array([self.space.names.index(name) for name in self.space.tangent_names])


def _tangent_kinds(space: Space) -> list[Kind]:
    return [space.kinds[space.names.index(name)] for name in space.tangent_names]


def _start_and_middle(turns: list[Array]) -> tuple[Array, Array]:
    turns = [quaternions.continuous(quaternions.normalized(turn)) for turn in turns]
    firsts = np.array([turn[0] for turn in turns])
    start = np.linalg.eigh(firsts.T @ firsts)[1][:, -1]
    start *= np.sign(start[np.abs(start).argmax()])
    middle = np.zeros(4)
    for turn in turns:
        travelled = np.append(0, np.linalg.norm(np.diff(turn, axis=0), axis=1).cumsum())
        halfway = turn[np.searchsorted(travelled, travelled[-1] / 2)]
        middle += halfway if turn[0] @ start >= 0 else -halfway
    length = np.linalg.norm(middle)
    return start, middle / length if length > 1e-6 else start


def _scales(flat: Array, space: Space) -> Array:
    """One scale a kind, which keeps distances true. Plain channels among others each get theirs."""
    variances = flat.var(axis=0)
    kinds = _tangent_kinds(space)
    if len(set(kinds)) == 1:
        return np.full(len(kinds), np.sqrt(variances.sum()) or 1.0)
    scales = []
    for kind, variance in zip(kinds, variances, strict=True):
        # Doubled, so that a gripper's sudden close does not outweigh the arm.
        shared = 4 * variance if kind == Kind.PLAIN else variances[[k == kind for k in kinds]].sum()
        scales.append(max(np.sqrt(shared), _LEAST_SCALE[kind]))
    return np.array(scales)


def _left_jacobian(vectors: Array) -> Array:
    """J (n, 3, 3) with exp(v + dv) = exp(J dv) exp(v)."""
    angle = np.maximum(np.linalg.norm(vectors, axis=1), 1e-4)[:, None, None]
    skew = np.cross(np.eye(3), vectors[:, None, :])
    first, second = (1 - np.cos(angle)) / angle**2, (angle - np.sin(angle)) / angle**3
    jacobian: Array = np.eye(3) + first * skew + second * skew @ skew
    return jacobian
