"""The rest of a motion, with its uncertainty."""

from dataclasses import dataclass
from enum import Enum

from esgp_ros.arrays import Array


class Status(str, Enum):
    OK = "ok"
    UNFAMILIAR = "unfamiliar"
    """The points seen so far fit no demonstration. The forecast is finite, but is no guide."""

    def __str__(self) -> str:
        return self.value


@dataclass(frozen=True, eq=False)
class Forecast:
    """What follows the last observed point, for at least one step.

    Attributes:
        times: (n,) seconds after the last observed point.
        mean: (n, d) the expected motion, which ends when the motion does.
        covariance: (n, t, t) where the real motion will be at each time. An orientation has three
            axes here, a small rotation about the frame's x, y and z, so t is d less one for each.
        samples: (n_samples, n, d) whole plausible motions.
        status: whether the forecast can be trusted.
    """

    times: Array
    mean: Array
    covariance: Array
    samples: Array
    status: Status
