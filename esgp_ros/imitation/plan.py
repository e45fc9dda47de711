"""One whole motion for a robot to make."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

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
        keypoints: (j, 2) the first and last second at each place that must not move, such as a
            grasp.
        contacts: for each object that the plan follows, the second at which the tool reaches it.
            From then on the robot may be moving it. It is 0 once that has passed.
    """

    times: Array
    points: Array
    covariance: Array
    status: Status
    keypoints: Array = field(default_factory=lambda: np.zeros((0, 2)))
    contacts: Mapping[str, float] = field(default_factory=dict)
