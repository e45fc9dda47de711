"""One measure of distance for every kind of channel."""

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.geometry import angles, quaternions
from esgp_ros.geometry.space import METRES_PER_RADIAN as METRES_PER_RADIAN
from esgp_ros.geometry.space import Kind, Space


class Metric:
    """Distances in metres between points of any space. A radian counts as `METRES_PER_RADIAN`.

    With `wraps`, joints that differ by a whole turn are in the same place. That suits a comparison
    with what was taught, but not a move that an arm must make.
    """

    def __init__(self, space: Space, plain: bool = True, wraps: bool = False) -> None:
        self._space, self._wraps = space, wraps
        markers = max(1, len(space.columns(Kind.POSITION)) // 3)
        lengths = {Kind.POSITION: 1.0, Kind.JOINT: METRES_PER_RADIAN, Kind.PLAIN: float(plain)}
        self._weights = np.array([lengths.get(kind, 0.0) for kind in space.kinds]) / markers**0.5
        self._quaternions = space.quaternions

    def __call__(self, points: Array, reference: Array) -> Array:
        if self._wraps:
            points = angles.unwrapped_to(points, reference, self._space)
        squares = np.sum(((points - reference) * self._weights) ** 2, axis=-1)
        for columns in self._quaternions:
            turn = quaternions.difference(points[..., columns], reference[..., columns])
            squares = squares + METRES_PER_RADIAN**2 * np.sum(turn**2, axis=-1)
        distances: Array = np.sqrt(squares)
        return distances

    def coordinates(self, points: Array) -> Array:
        """Rows (n, k) that can be averaged, and whose Euclidean distances are about this metric."""
        turns = [orientation_coordinates(points[:, columns]) for columns in self._quaternions]
        return np.hstack([(points * self._weights)[:, self._weights > 0], *turns])


def orientation_coordinates(orientations: Array) -> Array:
    """Rows (n, 16) in metres, which are the same for q and -q."""
    return METRES_PER_RADIAN * quaternions.products(orientations)
