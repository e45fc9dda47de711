"""The rest of a motion, with its uncertainty."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from esgp_ros.arrays import Array, finite_array
from esgp_ros.errors import EsgpError
from esgp_ros.model.calibration import Calibration


class Status(str, Enum):
    OK = "ok"
    UNFAMILIAR = "unfamiliar"
    """The points seen so far fit no demonstration. The forecast is finite, but is no guide."""

    def __str__(self) -> str:
        return self.value


@dataclass(frozen=True, eq=False)
class Forecast:
    """Where the hand will be at each time after the last observed point, for at least one step.

    Attributes:
        times: (n,) seconds after the last observed point.
        mean: (n, d) the expected motion. It averages over timings, so it cuts corners: a robot
            should play a `Plan`.
        status: whether the forecast can be trusted.
    """

    times: Array
    mean: Array
    status: Status
    _covariance: Callable[[], Array] = field(repr=False)
    _samples: Callable[[], Array] = field(repr=False)
    _calibration: Calibration = field(repr=False)

    @cached_property
    def covariance(self) -> Array:
        """(n, t, t) where the real motion will be at each time.

        An orientation has three axes here, a small rotation about the frame's x, y and z, so t is
        d less one for each.
        """
        return self._covariance()

    @cached_property
    def samples(self) -> Array:
        """(64, n, d) whole plausible motions, drawn when they are first asked for."""
        return self._samples()

    def radius(self, share: ArrayLike) -> Any:
        """The Mahalanobis radius, under `covariance`, that holds this share of the truth.

        It is a float, or an array for an array of shares.
        """
        shares = finite_array(share, "the share", (None,) * np.ndim(share))
        if not ((shares > 0) & (shares < 1)).all():
            raise EsgpError(f"the share is {shares}; it must be between 0 and 1, such as 0.95")
        return self._calibration.radius(shares)[()]
