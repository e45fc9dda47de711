"""The path that the arm is on, and how far along it the arm has come."""

from dataclasses import dataclass

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.errors import EsgpError
from esgp_ros.geometry import quaternions
from esgp_ros.geometry.space import Space

MAX_POINTS = 20_000
# An arm that has fallen behind a live demonstrator may go this much faster than they did.
_CATCH_UP = 1.5
# The route's clock runs at full pace up to a load of 1, and stands still from this load on.
_STALL_LOAD = 4 / 3


@dataclass(frozen=True, eq=False)
class Course:
    """A forecast's mean: `points` (n, channels) at `times` (n,) seconds after `stamp`, in ns."""

    stamp: int
    times: Array
    points: Array
    space: Space


class Route:
    """Courses in the robot's terms, joined end to end.

    It has a clock of its own, which slows when the arm cannot keep up. A slow robot therefore
    takes the demonstrated path later, and does not cut across it.
    """

    def __init__(self, course: Course) -> None:
        self.space = course.space
        self._origin = self.newest = course.stamp
        self._times, self._points = course.times, course.points
        self._clock, self._top_pace = 0.0, 1.0

    @property
    def at_end(self) -> bool:
        return bool(self._clock >= self._times[-1])

    def continues_with(self, course: Course) -> bool:
        return course.space == self.space and course.stamp >= self.newest

    def splice(self, course: Course, is_live: bool) -> None:
        """Replace the future with `course`, and keep what the arm has yet to pass before it."""
        times = course.times + (course.stamp - self._origin) / 1e9
        first = max(int(np.searchsorted(self._times, self._clock)) - 1, 0)
        kept = slice(first, np.searchsorted(self._times, times[0] - 1e-6))
        self._times = np.concatenate([self._times[kept], times])
        self._points = np.concatenate([self._points[kept], course.points])
        self.newest, self._top_pace = course.stamp, _CATCH_UP if is_live else 1.0
        if len(self._times) > 2 * MAX_POINTS:
            raise EsgpError("the arm has fallen too far behind the demonstrator")

    def target(self, ahead: float) -> Array:
        """The point `ahead` seconds further on."""
        index = np.interp(self._clock + ahead, self._times, np.arange(len(self._times)))
        before, after = self._points[int(index)], self._points[int(np.ceil(index))].copy()
        for columns in self.space.quaternions:
            after[columns] = quaternions.facing(after[columns], before[columns])
        point: Array = before + (index % 1) * (after - before)
        return point

    def advance(self, seconds: float, load: float, now: int) -> None:
        """Let `seconds` pass, or fewer under a heavy `load`, but never get ahead of `now`."""
        pace = np.clip((_STALL_LOAD - load) / (_STALL_LOAD - 1), 0, self._top_pace)
        self._clock = min(self._clock + seconds * float(pace), (now - self._origin) / 1e9)
