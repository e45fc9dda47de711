"""One recorded motion."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from esgp_ros.arrays import Array, finite_array
from esgp_ros.errors import EsgpError
from esgp_ros.geometry.objects import Objects, checked_objects
from esgp_ros.geometry.space import Space
from esgp_ros.imitation.resampling import resample


@dataclass(frozen=True, eq=False, init=False)
class Demonstration:
    """`points` (n, channels) at increasing `times` (n,), in seconds. The steps may be uneven.

    `objects` says where each was when the motion began.
    """

    times: Array
    points: Array
    space: Space
    name: str
    objects: Objects

    def __init__(
        self,
        times: ArrayLike,
        points: ArrayLike,
        space: Space | None = None,
        name: str = "",
        objects: Mapping[str, ArrayLike] | None = None,
    ) -> None:
        what = f"demonstration {name!r}" if name else "a demonstration"
        points = finite_array(points, what, (None, len(space.names) if space else None))
        times = finite_array(times, f"the time column of {what}", (len(points),))
        if len(points) == 0:
            raise EsgpError(f"{what} has no points")
        backward = np.flatnonzero(np.diff(times) <= 0)
        if len(backward):
            step = backward[0]
            raise EsgpError(
                f"in {what}, time {times[step + 1]} follows {times[step]}; it must rise"
            )
        times.flags.writeable = points.flags.writeable = False
        object.__setattr__(self, "times", times)
        object.__setattr__(self, "points", points)
        object.__setattr__(self, "space", space or Space.plain(points.shape[1]))
        object.__setattr__(self, "name", name)
        object.__setattr__(self, "objects", checked_objects(objects))

    def resampled(self, rate: float) -> "Demonstration":
        """This motion at `rate` Hz, exactly as a live session would see it."""
        times, points = resample(self.times, self.points, rate, self.space)
        return Demonstration(times, points, self.space, self.name, self.objects)
