"""The timing of a gripper that the takes work on the way to an object."""

from dataclasses import replace

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.model.keypoints import is_working
from esgp_ros.model.trajectory import Trajectory


def with_taught_lead(
    plan: Trajectory, clock: Array, contacts: Array, gripper: Array, longest: float
) -> Trajectory:
    """`plan`, with the axes `gripper` (d,) worked as many steps before each contact as was taught.

    Fingers close no slower in a slower plan, so they would be shut before they got there. `clock`
    (s,) is the taught step at each station, and `contacts` (j, 2) are stations. A change that leads
    by over `longest` steps, or that only prepares for one at the object, stays in its place.
    """
    points, taught = plan.points.copy(), np.interp(plan.stations, np.arange(len(clock)), clock)
    for first, last in np.searchsorted(plan.stations, contacts).tolist():
        if first >= plan.length or is_working(points[first : last + 1], ~gripper):
            continue
        steps = np.flatnonzero(taught[: first + 1] >= taught[first] - longest)
        wanted = np.minimum(taught[first] - (first - steps), taught[steps])
        for axis in np.flatnonzero(gripper):
            points[steps, axis] = np.interp(wanted, taught[steps], points[steps, axis])
    return replace(plan, points=points)
