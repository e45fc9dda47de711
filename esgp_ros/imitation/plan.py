"""One whole motion for a robot to make."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

from esgp_ros.arrays import Array
from esgp_ros.imitation.forecast import Status


@dataclass(frozen=True, eq=False)
class Plan:
    """It passes through whatever the demonstrations agree on, and keeps their dwells.

    Attributes:
        times: (n,) seconds after the last point of the start.
        points: (n, d).
        status: whether the start is like a demonstrated one.
    """

    times: Array
    points: Array
    status: Status
    _covariance: Callable[[], Array] = field(repr=False)

    @cached_property
    def covariance(self) -> Array:
        """(n, t, t) the demonstrations' spread about it at equal progress, whatever the timing."""
        return self._covariance()
