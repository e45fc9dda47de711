"""How well a model explains a motion: its own predictive density, by the chain rule.

    log p = log p(first point) + Σ log p(the point a stride later | the points so far)

Any skill can forecast one step, so the chain takes longer strides, once it has seen the hand
move. Rests are passed over.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from esgp_ros.arrays import Array
from esgp_ros.model.density import student_density
from esgp_ros.model.protocol import WARM_UP, Model, Motion

_STRIDE = 20
# The share of the evidence that is kept after each stride, so that a false start is forgiven.
_KEPT = 0.9


@dataclass(frozen=True, eq=False)
class _Stride:
    """The next stride from `motion`, worked out when it is first needed."""

    motion: Motion
    observed: Array
    length: int

    def log_density(self, steps: int, point: Array, scale: float) -> float:
        points, covariances = self._moments
        error, covariance = point - points[steps], scale * covariances[steps]
        squares = error @ np.linalg.solve(covariance, error)
        return float(student_density(squares, np.linalg.slogdet(covariance)[1], len(point)))

    @cached_property
    def _moments(self) -> tuple[Array, Array]:
        whole = self.motion.joined(self.motion.forecast(None, self.length))
        stride = whole.at(np.arange(self.length + 1.0))
        seen = self.observed
        return stride.points[:, seen], stride.covariance()[:, seen][:, :, seen]


@dataclass(frozen=True, eq=False)
class Evidence:
    """
    Attributes:
        settled: the log density of the strides that are over.
        expected: the forecast from their end, which was `steps` before `point`.
        scale: what calibration multiplies a covariance by.
        log_volume: that of a unit cube, in the user's units.
    """

    settled: float
    expected: _Stride
    steps: int
    point: Array
    scale: float
    log_volume: float

    @classmethod
    def of(cls, model: Model, motion: Motion, scale: float, log_volume: float) -> "Evidence":
        first = model.start_density(motion.seen) - log_volume
        stride = _Stride(motion, model.observed, WARM_UP)
        return cls(first, stride, 0, motion.seen, scale, log_volume)

    @property
    def log_density(self) -> float:
        """In the user's units, so that skills can be compared."""
        if not self.steps:
            return self.settled
        latest = self.expected.log_density(self.steps, self.point, self.scale) - self.log_volume
        return self.settled + latest

    def after(self, motion: Motion, is_resting: bool) -> "Evidence":
        observed = self.expected.observed
        if is_resting:
            return replace(self, expected=_Stride(motion, observed, WARM_UP), steps=0)
        later = replace(self, steps=self.steps + 1, point=motion.seen)
        if later.steps < self.expected.length:
            return later
        stride = _Stride(motion, observed, _STRIDE)
        return replace(later, settled=_KEPT * later.log_density, expected=stride, steps=0)
