"""The way that the arm has come, which it can safely take back."""

from collections import deque

import numpy as np

from esgp_ros.arrays import Array

# Radians between the points that are kept, and how many are.
_SPACING, _LENGTH = 0.02, 5_000
# An arm that is this many radians from the trail's end has been moved by something else.
_STRAYED = 3 * _SPACING


class Trail:
    def __init__(self) -> None:
        self._poses: deque[Array] = deque(maxlen=_LENGTH)

    @property
    def poses(self) -> Array:
        return np.array(self._poses)

    @property
    def end(self) -> Array | None:
        return self._poses[-1] if self._poses else None

    def extend(self, pose: Array) -> None:
        """The executor has moved the arm to `pose`."""
        if not self._poses or np.abs(pose - self._poses[-1]).max() >= _SPACING:
            self._poses.append(pose)

    def rest_at(self, pose: Array) -> None:
        """The executor is not moving the arm. If that has gone elsewhere, its way is unknown."""
        if not self._poses or np.abs(pose - self._poses[-1]).max() > _STRAYED:
            self._poses.clear()
            self._poses.append(pose)

    def way_back(self, pose: Array, distances: Array, within: float) -> Array | None:
        """Poses (k, n_joints) from `pose` back to where the arm was last near a place.

        `distances` are from each of `poses` to that place. Loops are left out.
        """
        near = np.flatnonzero(distances <= within)
        if len(near) == 0:
            return None
        visit = near[np.flatnonzero(np.diff(near, prepend=-2) > 1)[-1] :]
        poses = self.poses[visit[distances[visit].argmin()] :]
        way, index = [pose], len(poses)
        while index:
            is_here = np.abs(poses[:index] - way[-1]).max(axis=1) < _SPACING / 2
            index = int(is_here.argmax()) if is_here.any() else index
            if index:
                index -= 1
                way.append(poses[index])
        return np.array(way) if len(way) > 1 else None
