"""A stretch of the tool's path whose two ends must not move."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.geometry.obstacles import Obstacles
from esgp_ros.model.curves import travelled


@dataclass(frozen=True, eq=False)
class Leg:
    """A station is a distance along it.

    Attributes:
        path: (n, 3) in metres.
        is_blocked: (n - 1,) whether each step comes within the clearance.
        reach: the furthest that a detour may stray. The search's grain is a share of it.
        margin: the metres to keep beyond the clearance, for the corners that sampling cuts.
    """

    path: Array
    is_blocked: Array
    obstacles: Obstacles
    reach: float
    margin: float

    @cached_property
    def stations(self) -> Array:
        return travelled(self.path)

    @cached_property
    def clearances(self) -> Array:
        """(solids,) what to keep from each. There is less margin if an end has less."""
        least = self.obstacles.clearance
        spare = self.obstacles.distances(self.path[[0, -1]]).min(axis=1) - least
        return np.asarray(least + np.minimum(self.margin, spare / 2))

    def at(self, stations: Array) -> Array:
        return np.column_stack([np.interp(stations, self.stations, x) for x in self.path.T])

    def headroom(self, points: Array) -> Array:
        """How far its `points` (n, 3) may sink: never below an end, where a table may be."""
        return np.asarray(np.maximum(points[:, 2] - self.path[[0, -1], 2].max(), 0))
