"""One whole motion for a robot to make."""

from dataclasses import dataclass

from esgp_ros.arrays import Array
from esgp_ros.imitation.forecast import Status


@dataclass(frozen=True, eq=False)
class Plan:
    """It passes through whatever the demonstrations agree on, and keeps their dwells.

    Attributes:
        times: (n,) seconds after the last point of the start.
        points: (n, d).
        covariance: (n, t, t) how the demonstrations spread about it at equal progress, with no
            doubt about timing. Its axes are those of a forecast's.
        status: whether the start is like a demonstrated one.
    """

    times: Array
    points: Array
    covariance: Array
    status: Status
