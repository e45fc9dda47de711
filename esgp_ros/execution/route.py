"""A run's trajectories in the robot's terms, joined end to end."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpError
from esgp_ros.execution.joint_path import subdivided
from esgp_ros.geometry import quaternions
from esgp_ros.geometry.space import Space
from esgp_ros.live.metric import Metric

MAX_POINTS = 20_000
# Points of a route are at most this many metres apart, and this many seconds.
_STRIDE, _INTERVAL = 0.02, 0.1
# A binomial filter, with its taps in seconds.
_FILTER_SHIFTS, _FILTER_WEIGHTS = (-0.1, -0.05, 0.0, 0.05, 0.1), (1, 4, 6, 4, 1)


@dataclass(frozen=True, eq=False)
class Route:
    """The places that the arm is to pass, and its gripper's openings there.

    Attributes:
        phases: (n,) seconds after `origin`, the run's first stamp.
        points: (n, d) in `space`: the arm's joints, or the tip's position or pose in the base.
        openings: (n, g) of the gripper's joints, which are `gripper`.
    """

    phases: Array
    points: Array
    space: Space
    openings: Array
    gripper: tuple[str, ...] = ()
    origin: int = 0

    @property
    def start(self) -> float:
        return float(self.phases[0])

    @property
    def end(self) -> float:
        return float(self.phases[-1])

    def spliced(self, later: "Route", since: float) -> "Route":
        """This route from the phase `since`, with its future replaced by `later`."""
        if (later.space, later.gripper) != (self.space, self.gripper):
            raise EsgpError("the trajectory's channels changed in the middle of a run")
        first = max(int(np.searchsorted(self.phases, since)) - 1, 0)
        kept = slice(first, int(np.searchsorted(self.phases, later.start - 1e-3)))
        phases = np.concatenate([self.phases[kept], later.phases])
        if len(phases) > 2 * MAX_POINTS:
            raise EsgpError("the arm has fallen too far behind the demonstrator")
        points = np.concatenate([self.points[kept], later.points])
        openings = np.concatenate([self.openings[kept], later.openings])
        return replace(self, phases=phases, points=points, openings=openings)

    def at(self, phases: Array) -> Array:
        """(k, d) the points at `phases` (k,). Before and after the route, they are its ends."""
        index = np.interp(phases, self.phases, np.arange(len(self.phases)))
        before, after = self.points[index.astype(int)], self.points[np.ceil(index).astype(int)]
        for columns in self.space.quaternions:
            after[:, columns] = quaternions.facing(after[:, columns], before[:, columns])
        points: Array = before + (index % 1)[:, None] * (after - before)
        return points

    def smoothed_at(self, phases: Array) -> Array:
        """`at`, with a tracker's noise filtered out."""
        taps = np.array([self.at(phases + shift) for shift in _FILTER_SHIFTS])
        for columns in self.space.quaternions:
            taps[..., columns] = quaternions.facing(taps[..., columns], taps[0, :, columns])
        points: Array = np.average(taps, axis=0, weights=_FILTER_WEIGHTS)
        return points

    def phases_between(self, first: float, last: float) -> Array:
        """From `first` to `last`: the route's own, and more where those are far apart."""
        margin = min(0.01, (last - first) / 4)
        inner = self.phases[(self.phases > first + margin) & (self.phases < last - margin)]
        phases = np.concatenate([[first], inner, [last]])
        points = self.at(phases)
        strides = Metric(self.space)(points[1:], points[:-1]) / _STRIDE
        indices = subdivided(np.maximum(strides, np.diff(phases) / _INTERVAL))
        dense: Array = np.interp(indices, np.arange(len(phases)), phases)
        return dense

    @cached_property
    def travel(self) -> Array:
        """(n,) the length of the way to each point, in metres."""
        return np.append(0.0, np.cumsum(Metric(self.space)(self.points[1:], self.points[:-1])))
